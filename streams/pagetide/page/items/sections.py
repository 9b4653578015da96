"""Sections of prose: all that stands under a heading, up to the next of its rank."""

from bisect import bisect_right

from pagetide.page import traits
from pagetide.page.items.columns import FoundItem
from pagetide.page.layout import Layout
from pagetide.page.snapshot import BODY

# A heading inside one of these says nothing of what follows the element.
_PARTS = frozenset("aside main section article details li td".split())
_BOLD = f"{traits.SPAN}b{traits.TEXT}"
_LONGEST_BOLD_HEADING = 100


def sections(layout: Layout, others: list[FoundItem]) -> list[FoundItem]:
    """The `others` are in order. A heading inside one is that item's own, and no section's.

    >>> items("<h1>Terms</h1><p>Read them.<h2>Fees</h2><p>None.<p><b>Late fees</b><p>Some.")
    Terms (text: Read them.)
      Fees (text: None.)
        Late fees (text: Some.)
    """
    page, found, is_open = layout.page, list[FoundItem](), list[int]()
    starts = [item.start for item in others]
    for block, rank in _headings(layout):
        before = bisect_right(starts, block) - 1
        if (before >= 0 and block < others[before].stop) or layout.is_apart(page.firsts[block]):
            continue
        while is_open and (found[is_open[-1]].stop <= block or found[is_open[-1]].kind >= rank):
            ended = found[is_open.pop()]
            ended.stop = min(ended.stop, block)
        is_open.append(len(found))
        end = _end(layout, block, rank)
        found.append(FoundItem(block, end, layout.owner(block), "section", rank))
    return found


def _headings(layout: Layout) -> list[tuple[int, str]]:
    """A short paragraph that is all bold counts as a heading of the lowest rank."""
    page = layout.page
    bold = [
        (block, "strong")
        for block in layout.with_traits(_BOLD)
        if len(text := page.texts[block]) < _LONGEST_BOLD_HEADING
        and page.traits[block] == _BOLD + text.replace(" ", "")
        and not text.endswith((".", "!", "。"))
        and any(map(str.isalpha, text))
    ]
    return sorted([*((block, page.traits[block][:2]) for block in layout.headings), *bold])


def _end(layout: Layout, heading: int, rank: str) -> int:
    page = layout.page
    parts = (n for n in layout.lineage(page.firsts[heading]) if page.tags[n] in _PARTS)
    ends = (page.stops[n] for n in parts if page.stops[n] > heading + 1 and rank != "h1")
    return next(ends, page.stops[BODY])
