"""What a page tells its site.

A site's template is what its pages share outside their own content. A page reports hashes of its
blocks there, and its edits there. `site_changes` decides what the site makes of them.
"""

from xxhash import xxh32_intdigest

from pagetide.alerts.findings import Findings
from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE
from pagetide.judge.element_edits import ElementEdit
from pagetide.page.layout import Layout
from pagetide.page.snapshot import BODY
from pagetide.page.text import title_parts
from pagetide.sites.reports import OutsideEdit

MOST_EDITS = 50
MOST_BLOCKS = 512
# Every page has this among its hashes. It anchors an edit that has no neighbour.
ANY_PAGE = 0


def block_hashes(layout: Layout) -> list[int]:
    """Of the texts outside the page's own content. Past the cap, the same ones on every page."""
    page = layout.page
    outside = set(range(page.stops[BODY])).difference(layout.content)
    texts = set(map(page.texts.__getitem__, outside))
    texts.update(title_parts(page.title or ""))
    return sorted({ANY_PAGE, *map(xxh32_intdigest, map(str.encode, texts - {""}))})[:MOST_BLOCKS]


def outside_edits(findings: Findings) -> list[OutsideEdit]:
    """A fetch's edits that may be the template's, those that matter first."""
    keys = findings.outside_keys
    items = (item for item in findings.judged if item.change.lead in keys)
    ranked = sorted(items, key=lambda item: item.decision.noise is not None)
    return [
        OutsideEdit(
            keys[item.change.lead],
            *_anchors(findings.difference, item.change),
            findings.element(item),
            findings.template_slot(item),
        )
        for item in ranked[:MOST_EDITS]
    ]


def _anchors(difference: Difference, change: ElementEdit) -> tuple[list[int], list[int]]:
    """The hashes of what an edit replaced, and of its neighbours outside the content."""
    if difference.is_title(change.lead):
        were, are = (set(title_parts(text)) for text in (change.before, change.after))
        return sorted(map(_hash, (were - are or were) - {""})), []
    before = "" if change.lead.old == NONE else difference.old.page.texts[change.lead.old]
    layout, first = difference.side(change.edits[0])
    page = layout.page
    beside = (b for b in (first - 1, first + len(change.edits)) if 0 <= b < len(page.texts))
    outside = [b for b in beside if page.texts[b] and not layout.is_content(b)]
    neighbours = [_hash(page.texts[b]) for b in outside if page.traits[b] != "title"]
    return [_hash(before)] if before else [], neighbours or [ANY_PAGE]


def _hash(text: str) -> int:
    return xxh32_intdigest(text.encode())
