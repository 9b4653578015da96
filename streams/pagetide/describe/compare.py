"""Comparing two versions that have no history."""

from pagetide.change.difference import Difference
from pagetide.change.groups import group_edits
from pagetide.describe.elements import MOST_ELEMENTS, comparison_of, describe
from pagetide.model.records import Comparison
from pagetide.page.body import Body, is_probed


def compare(
    old: str | bytes,
    new: str | bytes,
    *,
    content_type: str | None = None,
    url: str = "https://page.invalid/",
) -> Comparison:
    """Every two-version measure for two bodies. `url` is the page's, for its relative links.

    >>> result = compare("<p>The museum is open", "<p>The museum is closed")
    >>> result.kind, result.distance, result.elements[0].path
    ('visible', 0.25, 'body > p')
    """
    bodies = Body(old, content_type), Body(new, content_type)
    before, after = (body.snapshot for body in bodies)
    titles = {(b.reader.title or "") if is_probed(b.reader.title_end) else "" for b in bodies}
    comparison = described(Difference(before, after, url), len(titles) > 1)
    if bodies[0].digest == bodies[1].digest:
        comparison.kind = "unchanged"
    return comparison


def described(difference: Difference, title_4k_changed: bool) -> Comparison:
    groups = list(group_edits(difference, difference.edits))
    elements = [describe(difference, group) for group in groups[:MOST_ELEMENTS]]
    return comparison_of(difference, elements, len(groups) - len(elements), title_4k_changed)
