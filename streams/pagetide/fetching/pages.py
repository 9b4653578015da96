"""Which pages are fetched, and with which settings: the listed ones, and those that sitemaps,
links and hints lead to. A page's *root* is the listed page that it is, or was found from."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from math import inf
from typing import Any

from msgspec.structs import replace

from pagetide.fetching import timing
from pagetide.fetching.hosts import Scope, host_of
from pagetide.fetching.schedule import HINTED, LISTED, Schedule, ScheduledPage
from pagetide.fetching.sitemaps import Sitemap
from pagetide.fetching.watches import sections
from pagetide.fetching.watches.watch import PLAIN, Watch
from pagetide.model.errors import BadInput
from pagetide.model.names import counted
from pagetide.model.urls import canonical_url

log = logging.getLogger(__name__)


class Pages:
    """`count` is of all pages. At most `most_discovered` of them are not listed. `full` has the
    roots whose sections have no room for further pages."""

    def __init__(
        self, schedule: Schedule, allowed: Iterable[str], most_discovered: int, every_s: float
    ) -> None:
        self._schedule, self._allowed, self._every_s = schedule, list(allowed), every_s
        self._most_discovered, self._is_full_told = most_discovered, False
        self.scope, self.count, self.full = Scope(self._allowed), 0, dict[str, str]()
        self._excluded: frozenset[str] = frozenset()
        self.listed: Mapping[str, Watch] = {}
        self._edited: Mapping[str, Mapping[str, Any]] = {}
        self._crawls: list[str] = []

    def exclude(self, urls: frozenset[str]) -> None:
        """Nothing brings these back. Call `set_listed` next."""
        self._excluded = urls
        pages = filter(None, map(self._schedule.page, urls))
        self._schedule.remove([page.url for page in pages if page.source != LISTED])

    def set_listed(
        self, listed: Mapping[str, Watch], edited: Mapping[str, Mapping[str, Any]] = {}
    ) -> tuple[int, int]:
        """`edited` has settings that outrank a page's watch, also for one that is not listed. Gives
        the numbers of pages added and removed."""
        schedule, before, were_edited = self._schedule, self.listed, self._edited
        self.listed = {u: replace(w, **edited[u]) if u in edited else w for u, w in listed.items()}
        self._edited, self._crawls = edited, [u for u, w in self.listed.items() if w.crawl]
        self.scope = Scope([*self._allowed, *map(host_of, listed)])
        stored, sources = schedule.listed(), schedule.sources()
        schedule.remove(gone := stored.keys() - listed.keys())
        self.full = {
            url: why for url, why in self.full.items() if self.listed.get(url) == before[url]
        }
        for url, watch in self.listed.items():
            was = before.get(url, watch)
            if url not in stored:
                self._tune(ScheduledPage(url, host_of(url), LISTED, time.time(), may_list=True))
            elif was is not watch and was.for_fetch() != watch.for_fetch():
                self._tune(schedule.page(url), is_due=True)
            elif stored[url] != (watch.category or None, watch.every_s):
                self._tune(schedule.page(url))
            if url in sources and watch != before.get(url):
                self._tune_found(url, watch)
        for url in {*edited, *were_edited} - listed.keys():
            self._tune(schedule.page(url))
        if schedule.count() > len(listed):
            for host in schedule.hosts():
                if not (self._most_discovered and self.scope.includes(host)):
                    schedule.discard(schedule.discovered_on(host))
        self.count = schedule.count()
        return len(listed) - len(stored) + len(gone), len(gone)

    def root_of(self, page: ScheduledPage) -> str | None:
        """A page that only a hint has brought has that of a section which would hold it."""
        at: ScheduledPage | None = page
        while at and at.source not in (LISTED, HINTED):
            at = self._schedule.page(at.source)
        if at and at.source == LISTED:
            return at.url
        own = (url for url in self._crawls if host_of(url) == page.host)
        return next((url for url in own if sections.covers(self.listed[url], page.url)), None)

    def watch_of(self, page: ScheduledPage) -> Watch:
        if page.source == LISTED:
            return self.listed.get(page.url, PLAIN)
        watch = self.listed.get(self.root_of(page) or "", PLAIN)
        return replace(watch, **self._edited[page.url]) if page.url in self._edited else watch

    def section_of(self, page: ScheduledPage) -> str | None:
        """The root of the section that it was found in. A sitemap is no page of one."""
        is_found = page.source not in (LISTED, HINTED) and not page.may_list
        return self.root_of(page) if is_found and self.watch_of(page).crawl else None

    def add_hinted(self, url: str) -> ScheduledPage | None:
        """A page that the engine knows and we don't: someone has visited it, or another fetcher
        found it."""
        host = host_of(url)
        is_unwanted = url in self._excluded or self._schedule.was_dropped(url)
        if not self.scope.includes(host) or is_unwanted or not self._has_room():
            return None
        self.count += 1
        page = ScheduledPage(url, host, HINTED, time.time(), not self.scope.names(host))
        self._tune(page)
        return page

    def add_from_sitemap(
        self, parent: ScheduledPage, sitemap: Sitemap, is_private: bool
    ) -> set[str]:
        """Make its pages those of `parent`. Gives the hosts whose pages are now due sooner."""
        if not self._most_discovered:
            return set()
        urls, watch = set(), self.watch_of(parent)
        for _, text in sitemap.entries:
            with suppress(BadInput):
                urls.add(canonical_url(text))
        urls -= self._excluded
        if watch.crawl and not sitemap.is_index:
            urls = {url for url in urls if sections.covers(watch, url)}
        within = {url for url in urls if self.scope.includes(host_of(url))}
        gone = self._take_off(parent, self._schedule.urls_of(parent.url) - within)
        added = self._take_in(parent, sorted(within), is_private, 0, sitemap.is_index)
        if added or gone:
            log.info("%s: %s added, %d removed", parent.url, counted(len(added), "page"), len(gone))
        if len(urls) > len(within) and (added or parent.fetches == 1):
            left_out = counted(len(urls) - len(within), "page")
            log.warning("%s: left out %s on other hosts (see --allow)", parent.url, left_out)
        return {*map(host_of, (*added, *gone))}

    def add_linked(self, parent: ScheduledPage, urls: Sequence[str], is_private: bool) -> set[str]:
        """Take in the pages of its section that it links to. Gives the hosts that have new ones."""
        within = [u for u in urls if u not in self._excluded and self.scope.includes(host_of(u))]
        if added := self._take_in(parent, within, is_private, parent.depth + 1):
            log.info("%s: %s added", parent.url, counted(len(added), "linked page"))
        return {*map(host_of, added)}

    def drop(self, page: ScheduledPage, why: str) -> None:
        # A link brings it back each time that it is seen.
        level = logging.DEBUG if page.depth or page.is_removed else logging.WARNING
        log.log(level, "%s is not watched: %s", page.url, why)
        self._schedule.remove([page.url])
        self.count -= 1

    def forget(self, page: ScheduledPage) -> None:
        """The engine has forgotten it. One that a list or a sitemap has starts anew."""
        if page.source == HINTED:
            self._schedule.discard([page.url])
            self.count -= 1
        else:
            page.is_confirmed = False
            self._schedule.put(page)

    def _tune(self, page: ScheduledPage | None, is_due: bool = False) -> None:
        """Store it with what its watch says now."""
        if page is None:
            return
        watch = self.watch_of(page)
        page.category = watch.category or None
        if page.every_s != watch.every_s:
            page.every_s = watch.every_s
            timing.plan(page, self._every_s)
        if is_due and page.due < inf:
            page.due, page.is_confirmed = min(page.due, time.time()), False
        self._schedule.put(page)

    def _tune_found(self, root: str, watch: Watch) -> None:
        for page in self._schedule.under(root):
            is_outside = (watch.crawl or page.depth) and not sections.covers(watch, page.url)
            if (is_outside and not page.may_list) or page.depth > watch.depth:
                self._schedule.remove([page.url])
            elif (page.category, page.every_s) != (watch.category or None, watch.every_s):
                self._tune(page)

    def _take_in(
        self,
        parent: ScheduledPage,
        urls: Sequence[str],
        is_private: bool,
        depth: int,
        is_index: bool = False,
    ) -> list[str]:
        """Gives those that are new. They count as added, unless this is the first reading of a
        parent that was there in the first round, or the first with other settings."""
        schedule, root, watch = self._schedule, self.root_of(parent), self.watch_of(parent)
        crawled = sections.settings_hash(watch) if watch.crawl else 0
        is_added = bool(crawled and parent.crawled == crawled) or (
            parent.is_added and not parent.crawled
        )
        room, added, is_cut = None, [], False
        for url in urls if root and self._most_discovered else ():
            page = schedule.page(url)
            if page and page.source != HINTED and not page.is_removed:
                if 0 < depth < page.depth:
                    schedule.put(replace(page, depth=depth))
                continue
            if crawled and root and not is_index and not (page and page.is_removed):
                room = watch.max_pages - self._size(root) if room is None else room
                if is_cut := (room := room - 1) < 0:
                    self.full[root] = (
                        f"further pages of {root} are left out: its max_pages is {watch.max_pages}"
                    )
                    break
            if page is None:
                if not self._has_room():
                    break
                page, self.count = ScheduledPage(url, host_of(url), "", time.time()), self.count + 1
                page.public_only = not is_private
                added.append(url)
            page.source, page.depth = root if depth and root else parent.url, depth
            page.may_list = is_index and parent.source == LISTED
            page.is_added, page.is_removed = is_added and not page.is_removed, False
            self._tune(page)
        if not is_cut:
            parent.crawled = crawled
            schedule.put(parent)
        return added

    def _take_off(self, sitemap: ScheduledPage, urls: set[str]) -> list[str]:
        """A section's page gets one more fetch, which says that it is removed. If another sitemap
        of the index may list it now, that waits for a round."""
        schedule, watch, gone = self._schedule, self.watch_of(sitemap), []
        for page in filter(None, map(schedule.page, sorted(urls))):
            if page.is_removed or page.depth:
                continue
            gone.append(page.url)
            wait_s = 0 if sitemap.source == LISTED and not page.may_list else self._round_s(page)
            last = [page, *schedule.under(page.url)] if watch.crawl else []
            schedule.remove([page.url])
            for each in (each for each in last if each.fetches and not each.may_list):
                due = time.time() + wait_s
                schedule.put(replace(each, source=sitemap.url, is_removed=True, due=due))
        if gone:
            # Another sitemap may list them now, and would not be read again after a 304.
            schedule.doubt_sitemaps(timing.MOST_CONDITIONALS)
        self.count = schedule.count()
        return gone

    def _round_s(self, page: ScheduledPage) -> float:
        return 2 * (page.every_s or self._every_s)

    def _size(self, root: str) -> int:
        self.full.pop(root, None)
        return self._schedule.count_under(root)

    def _has_room(self) -> bool:
        if self.count - len(self.listed) < self._most_discovered:
            return True
        if self._most_discovered and not self._is_full_told:
            log.warning("Further pages are left out: --max-discovered is %d", self._most_discovered)
        self._is_full_told = True
        return False
