"""Which words of two texts differ, as the dashboard and mail mark them."""

import re
from collections.abc import Iterable
from itertools import accumulate

from msgspec import Struct
from rapidfuzz.distance import Indel

from pagetide.change.spots import spots

_PIECE = re.compile(r"[^\W_]+|.", re.DOTALL)
# Targets that differ at more places only share their slashes and dashes.
_MOST_SPOTS = 4


class Span(Struct):
    """A stretch of text. `changed` says that the other version lacks it."""

    text: str
    changed: bool


def mark_texts(before: str, after: str) -> tuple[list[Span], list[Span]]:
    found = [] if before == after else list(spots(before, after))
    return (
        _spans(before, ((spot.start, spot.stop) for spot in found)),
        _spans(after, ((spot.new_start, spot.new_stop) for spot in found)),
    )


def mark_targets(before: str, after: str) -> tuple[list[Span], list[Span]]:
    """An address has no spaces, so each run of letters and each sign is a word.

    >>> [span.text for span in mark_targets("mailto:a@b.org.", "mailto:a@b.org")[0]]
    ['mailto:a@b.org', '.']
    """
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    at_old, at_new = ([*accumulate(map(len, side), initial=0)] for side in (old, new))
    steps = [step for step in Indel.opcodes(old, new).as_list() if step[0] != "equal"]
    if len(steps) > _MOST_SPOTS:
        steps = [("replace", steps[0][1], steps[-1][2], steps[0][3], steps[-1][4])]
    return (
        _spans(before, ((at_old[start], at_old[stop]) for _, start, stop, _, _ in steps)),
        _spans(after, ((at_new[start], at_new[stop]) for _, _, _, start, stop in steps)),
    )


def _spans(text: str, changed: Iterable[tuple[int, int]]) -> list[Span]:
    spans, at = [], 0
    for start, stop in changed:
        if words := text[start:stop].rstrip():
            spans += [Span(text[at:start], False), Span(words, True)]
            at = start + len(words)
    return [span for span in (*spans, Span(text[at:], False)) if span.text]
