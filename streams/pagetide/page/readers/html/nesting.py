"""Refusing markup that would stall the parser, before it is parsed."""

from collections import Counter

import numpy as np
import turbohtml
from turbohtml import TokenType

from pagetide.model.budget import Budget
from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_ELEMENTS, MAX_NESTING

# With fewer tags than this, even the worst nesting parses in under half a second.
HARMLESS_TAGS = 40_000
# For an end tag that closes nothing, and for each open element that the parser tries it on.
_STRAY_WORK, _OPEN_WORK = 2, 0.0015
# Tags that never hold others, or that the next of their kind closes.
_DO_NOT_NEST = frozenset(
    "area base br col embed hr img input link meta param source track wbr a button caption "
    "colgroup dd dt form li nobr optgroup option p rp rt tbody td tfoot th thead tr".split()
)
_START, _END = TokenType.START_TAG, TokenType.END_TAG
_SHAPES = frozenset("circle ellipse g image line path polygon polyline rect stop use".split())


def _is_drawn(tag: str) -> bool:
    """Only in SVG does <tag/> close itself. In HTML it opens an element like any other."""
    return tag in _SHAPES or tag.startswith("fe")


def check_nesting(raw: bytes) -> None:
    if len(raw) < 3 * HARMLESS_TAGS:
        return
    if np.count_nonzero(np.frombuffer(raw, np.uint8) == ord("<")) <= HARMLESS_TAGS:
        return
    stack: list[str] = []
    is_open: Counter[str] = Counter()
    elements, budget = 0, Budget()
    for token in turbohtml.tokenize(raw.replace(b"\0", b"").decode("latin-1")):
        if (tag := token.tag) is None:
            continue
        if token.type is _START:
            elements += 1
            if elements > MAX_ELEMENTS:
                raise BadInput("too_complex", f"the page has over {MAX_ELEMENTS} elements")
            if not (tag in _DO_NOT_NEST and is_open[tag]) and not (
                token.self_closing and _is_drawn(tag)
            ):
                stack.append(tag)
                is_open[tag] += 1
            if len(stack) > MAX_NESTING:
                raise BadInput("too_complex", f"the page nests tags over {MAX_NESTING} deep")
        elif token.type is _END and is_open[tag]:
            while (closed := stack.pop()) != tag:
                is_open[closed] -= 1
            is_open[tag] -= 1
        elif token.type is _END:
            budget.spend(_STRAY_WORK + len(stack) * _OPEN_WORK)
