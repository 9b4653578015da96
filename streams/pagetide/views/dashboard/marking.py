"""Which words of an element changed."""

from collections.abc import Iterable

from pagetide.change.excerpts import spots
from pagetide.model.records import ElementChange
from pagetide.views.dashboard.shapes import Marked, Span


def mark(element: ElementChange, muted: str | None = None) -> Marked:
    """
    >>> marked = mark(ElementChange("p", "changed", "Open in May", "Open in June"))
    >>> [(span.text, span.changed) for span in marked.after]
    [('Open in ', False), ('June', True)]
    """
    before, after = element.before or "", element.after or ""
    found = [] if before == after else list(spots(before, after))
    return Marked(
        _spans(before, ((spot.start, spot.stop) for spot in found)),
        _spans(after, ((spot.new_start, spot.new_stop) for spot in found)),
        muted,
    )


def _spans(text: str, changed: Iterable[tuple[int, int]]) -> list[Span]:
    spans, at = [], 0
    for start, stop in changed:
        if words := text[start:stop].rstrip():
            spans += [Span(text[at:start], False), Span(words, True)]
            at = start + len(words)
    return [span for span in (*spans, Span(text[at:], False)) if span.text]
