"""Which words of an element changed."""

from pagetide.dashboard.shapes import Marked
from pagetide.describe.marking import mark_targets, mark_texts
from pagetide.model.records import ElementChange


def highlight(element: ElementChange, muted: str | None = None) -> Marked:
    """
    >>> marked = highlight(ElementChange("p", "changed", "Open in May", "Open in June"))
    >>> [(span.text, span.changed) for span in marked.after]
    [('Open in ', False), ('June', True)]
    """
    before, after = element.before or "", element.after or ""
    targets = mark_targets(element.target_before or "", element.target_after or "")
    return Marked(*mark_texts(before, after), muted, *targets)
