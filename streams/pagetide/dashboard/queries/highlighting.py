"""Which words of an element changed."""

import re
from collections.abc import Iterable
from itertools import accumulate

from rapidfuzz.distance import Indel

from pagetide.change.spots import spots
from pagetide.dashboard.shapes import Marked, Span
from pagetide.model.records import ElementChange

_PIECE = re.compile(r"[^\W_]+|.", re.DOTALL)
# Targets that differ at more places only share their slashes and dashes.
_MOST_SPOTS = 4


def highlight(element: ElementChange, muted: str | None = None) -> Marked:
    """
    >>> marked = highlight(ElementChange("p", "changed", "Open in May", "Open in June"))
    >>> [(span.text, span.changed) for span in marked.after]
    [('Open in ', False), ('June', True)]
    """
    before, after = element.before or "", element.after or ""
    targets = _mark_targets(element.target_before or "", element.target_after or "")
    return Marked(*mark_texts(before, after), muted, *targets)


def mark_texts(before: str, after: str) -> tuple[list[Span], list[Span]]:
    found = [] if before == after else list(spots(before, after))
    return (
        _spans(before, ((spot.start, spot.stop) for spot in found)),
        _spans(after, ((spot.new_start, spot.new_stop) for spot in found)),
    )


def _mark_targets(before: str, after: str) -> tuple[list[Span], list[Span]]:
    """An address has no spaces, so each run of letters and each sign is a word.

    >>> [span.text for span in _mark_targets("mailto:a@b.org.", "mailto:a@b.org")[0]]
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
