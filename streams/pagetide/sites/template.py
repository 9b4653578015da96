"""What a page tells its site.

A site's template is what its pages share outside their own content. A page reports hashes of its
blocks there, and its edits there. `site_changes` decides what the site makes of them.
"""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from ada_url import URL, HostType
from msgspec import Struct
from xxhash import xxh3_64_intdigest, xxh32_intdigest

from pagetide.alerts.drafts import Draft, Occasion
from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE
from pagetide.describe.excerpts import spots
from pagetide.judge.element_edits import ElementEdit
from pagetide.model.records import ElementChange
from pagetide.page.layout import Layout
from pagetide.rules.feedback import Mark

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

MOST_EDITS = 50
MOST_BLOCKS = 512
# Every page has this among its hashes. It anchors an edit that has no neighbour.
ANY_PAGE = 0
_TITLE_PARTS = re.compile(r" [-–—|·•:»/] |: |｜")


class OutsideEdit(Struct, array_like=True, frozen=True):
    """`key` is the same on every page that makes this edit. Pages that may make it have one of
    the `replaced` hashes or, failing that, one of the `neighbours`."""

    key: int
    replaced: list[int]
    neighbours: list[int]
    element: ElementChange | None = None


class RuleFault(Struct, array_like=True, frozen=True):
    """A rule that does not work on a page. `type` is that of its notice."""

    type: str
    rule: str
    team: str | None
    detail: str


class Sighting(Struct, array_like=True, frozen=True):
    """Edits that a page made after `after` and by `until`. `drafts` are alerts on nothing but such
    edits, which the site is to send or to replace by a notice. A sighting of a `fault` has
    one edit, which stands for it."""

    occasion: Occasion
    after: float
    until: float
    fetch_interval_s: float
    edits: list[OutsideEdit]
    drafts: list[Draft]
    fault: RuleFault | None = None


class SiteReport(Struct, array_like=True, frozen=True):
    """`blocks` is None where they are as before. A report with nothing in it says that the page
    was forgotten."""

    site: str
    url: str
    at: float = 0.0
    blocks: list[int] | None = None
    sightings: list[Sighting] = []
    # The page's feedback for its whole site. Such a report goes to every partition.
    marks: list[Mark] | None = None


@lru_cache(maxsize=4096)
def site_of(url: str) -> str:
    """The registrable domain by the Public Suffix List, or else the host.

    >>> site_of("https://shop.example.co.uk/a"), site_of("http://127.0.0.1:8000/")
    ('example.co.uk', '127.0.0.1:8000')
    """
    parsed = URL(url)
    is_name = parsed.host_type == HostType.DEFAULT
    return (is_name and _suffixes().privatesuffix(parsed.hostname)) or parsed.host


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def is_outside(layout: Layout, block: int) -> bool:
    return layout.page.marks[block] == "title" or not layout.is_content(block)


def block_hashes(layout: Layout) -> list[int]:
    """Of the texts outside the page's own content. Past the cap, the same ones on every page."""
    page, content = layout.page, set(layout.content)
    texts = {text for block, text in enumerate(page.shown_texts) if block not in content}
    texts.update(_TITLE_PARTS.split(page.title or ""))
    return sorted({ANY_PAGE, *map(_hash, texts - {""})})[:MOST_BLOCKS]


def fault_key(fault: RuleFault) -> int:
    return xxh3_64_intdigest(repr(fault).encode()) >> 1 or 1


def edit_key(difference: Difference, change: ElementEdit) -> int:
    before, after = change.before, change.after
    parts: list[object] = [before, after]
    if difference.is_title(change.lead):
        # Each page has its own title, with the site's name in it.
        edited = spots(before, after)
        parts = [(before[s.start : s.stop], after[s.new_start : s.new_stop]) for s in edited]
    elif difference.aspects[change.lead] != "text":
        parts += difference.targets(change.lead)
    return xxh3_64_intdigest(repr(parts).encode()) >> 1 or 1


def anchors(difference: Difference, change: ElementEdit) -> tuple[list[int], list[int]]:
    """The hashes of what an edit replaced, and of its neighbours outside the content."""
    if difference.is_title(change.lead):
        were, are = (set(_TITLE_PARTS.split(text)) for text in (change.before, change.after))
        return sorted(map(_hash, (were - are or were) - {""})), []
    before = "" if change.lead.old == NONE else difference.old.page.texts[change.lead.old]
    layout, first = difference.side(change.edits[0])
    page = layout.page
    beside = (b for b in (first - 1, first + len(change.edits)) if 0 <= b < len(page.texts))
    outside = [b for b in beside if page.texts[b] and not layout.is_content(b)]
    neighbours = [_hash(page.texts[b]) for b in outside if page.marks[b] != "title"]
    return [_hash(before)] if before else [], neighbours or [ANY_PAGE]


def _hash(text: str) -> int:
    return xxh32_intdigest(text.encode())
