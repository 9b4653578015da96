"""A click's way from the page that was opened to the page that has the link."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from pagetide.audience.clicks import Clicks, ClickShares, Counts, click_of
from pagetide.audience.links import Links, PageParts
from pagetide.engine.page import Page
from pagetide.engine.state.schema import (
    CLICKS,
    CONTRIBUTION,
    HEAD,
    LINKS,
    URL,
    Head,
    PageContribution,
)
from pagetide.model.events import Visit
from pagetide.page.items.view import Items
from pagetide.page.layout import Layout
from pagetide.sites.reports import SiteReport

# A page's clicks are also settled each time that it has gained so many counts.
_SETTLED_EVERY = 256
_PAGE_BYTES = 400


class GatheredClicks:
    """The clicks since the last drain, so that each page gets one report of them."""

    def __init__(self) -> None:
        self._pages: defaultdict[str, Counter[tuple[int, int]]] = defaultdict(Counter)

    @property
    def bytes(self) -> int:
        return _PAGE_BYTES * len(self._pages)

    def add(self, visit: Visit) -> None:
        if click := click_of(visit):
            self._pages[click.page][click.target, click.at] += 1

    def take(self, only: str | None = None) -> Iterator[SiteReport]:
        for url in list(self._pages) if only is None else self._pages.keys() & {only}:
            yield SiteReport(url, url, clicks=dict(self._pages.pop(url)))


def count(page: Page, more: Counts, now: float) -> bool:
    """Whether the page has content. Until then its clicks wait, since its fetches may be behind."""
    records, head = page.records, page.records.get(HEAD, page.id)
    if records.get(URL, page.id) is None:
        records.put(URL, page.id, page.url)
        # By this it expires, should it never be fetched or visited.
        records.put(CONTRIBUTION, page.id, PageContribution(seen_at=int(now)))
    known = records.get(CLICKS, page.id) or Clicks()
    clicks = known.plus(more)
    if len(clicks.links) // _SETTLED_EVERY > len(known.links) // _SETTLED_EVERY:
        fetched_at = head.latest_at if head else 0
        clicks = clicks.settled(_links(page, head), fetched_at, page.settings.horizon_s)
    records.put(CLICKS, page.id, clicks)
    return bool(head and head.content_seq)


def shares(page: Page, head: Head | None) -> ClickShares:
    clicks = page.records.get(CLICKS, page.id)
    if head and clicks and (links := _links(page, head)):
        return clicks.shares(links, head.latest_at, page.settings.horizon_s)
    return ClickShares()


def settle(page: Page, head: Head) -> ClickShares:
    """Before a new version is stored, which may push past links out."""
    if known := page.records.get(CLICKS, page.id):
        clicks = known.settled(_links(page, head), head.latest_at, page.settings.horizon_s)
        if clicks != known:
            page.records.put(CLICKS, page.id, clicks)
    return shares(page, head)


def rename(page: Page, tracks: Mapping[int, int]) -> None:
    """After these tracks have been given other ids."""
    if clicks := page.records.get(CLICKS, page.id):
        parts = Counter[tuple[int, int]]()
        for (part, at), units in clicks.parts.items():
            parts[tracks.get(part, part), at] += units
        page.records.put(CLICKS, page.id, replace(clicks, parts=dict(parts)))


def _links(page: Page, head: Head | None) -> Links | None:
    if head is None or not head.content_seq:
        return None
    links = page.records.get(LINKS, page.id)
    if links is None or links.content_seq != head.content_seq:
        content = page.content()
        items = Items(Layout(content.snapshot), content.inventory.columns)
        parts = PageParts(items, content.inventory, content.history)
        links = parts.links(page.url, content.past_links, head.content_seq)
        page.records.put(LINKS, page.id, links)
    return links
