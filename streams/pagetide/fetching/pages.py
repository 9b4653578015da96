"""Which pages are fetched: the listed ones, and those that sitemaps and hints lead to."""

import logging
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from pagetide.fetching.hosts import Scope, host_of
from pagetide.fetching.schedule import HINTED, LISTED, Schedule, ScheduledPage
from pagetide.fetching.sitemaps import Sitemap
from pagetide.fetching.timing import MOST_CONDITIONALS
from pagetide.model.errors import BadInput
from pagetide.model.names import counted
from pagetide.model.urls import canonical_url

log = logging.getLogger(__name__)


class Pages:
    """`count` is of all pages. At most `most_discovered` of them are not listed."""

    def __init__(self, schedule: Schedule, allowed: Iterable[str], most_discovered: int) -> None:
        self._schedule, self._allowed = schedule, list(allowed)
        self._most_discovered, self._is_full_told = most_discovered, False
        self.scope = Scope(self._allowed)
        self.count = self._listed = 0
        self._excluded: frozenset[str] = frozenset()

    def exclude(self, urls: frozenset[str]) -> None:
        """No sitemap or hint brings these back. Call `set_listed` next."""
        self._excluded = urls
        pages = filter(None, map(self._schedule.page, urls))
        self._schedule.remove([page.url for page in pages if page.source != LISTED])

    def set_listed(self, listed: Mapping[str, str | None]) -> tuple[int, int]:
        """Gives the numbers of pages added and removed."""
        schedule = self._schedule
        changes = schedule.set_listed(listed, time.time())
        self.scope, self._listed = Scope([*self._allowed, *map(host_of, listed)]), len(listed)
        if schedule.count() > len(listed):
            for host, _, _ in schedule.hosts():
                if not (self._most_discovered and self.scope.includes(host)):
                    schedule.discard(schedule.discovered_on(host))
        self.count = schedule.count()
        return changes

    def add_hinted(self, url: str) -> ScheduledPage | None:
        """A page that the engine knows and we don't: someone has visited it, or another fetcher
        found it."""
        host = host_of(url)
        is_unwanted = url in self._excluded or self._schedule.was_dropped(url)
        if not self.scope.includes(host) or is_unwanted or not self._has_room():
            return None
        self.count += 1
        return ScheduledPage(url, host, HINTED, time.time(), public_only=not self.scope.names(host))

    def add_from_sitemap(
        self, parent: ScheduledPage, sitemap: Sitemap, is_private: bool
    ) -> set[str]:
        """Make its pages those of `parent`. Gives the hosts that have new ones."""
        if not self._most_discovered:
            return set()
        urls = set()
        for _, text in sitemap.entries:
            with suppress(BadInput):
                urls.add(canonical_url(text))
        urls -= self._excluded
        within = {url for url in urls if self.scope.includes(host_of(url))}
        known, added = self._schedule.urls_of(parent.url), []
        self._schedule.remove(gone := known - within)
        if gone:
            # Another sitemap may list them now, and would not be read again after a 304.
            self._schedule.doubt_sitemaps(MOST_CONDITIONALS)
        self.count = self._schedule.count()
        for url in sorted(within - known):
            page = self._schedule.page(url)
            if page is None and self._has_room():
                added.append(
                    page := ScheduledPage(url, host_of(url), HINTED, time.time(), not is_private)
                )
                self.count += 1
            if page and page.source == HINTED:
                page.source, page.category = parent.url, parent.category
                page.may_list = sitemap.is_index and parent.source == LISTED
                self._schedule.put(page)
        if added or gone:
            log.info("%s: %s added, %d removed", parent.url, counted(len(added), "page"), len(gone))
        if len(urls) > len(within) and (added or parent.fetches == 1):
            left_out = counted(len(urls) - len(within), "page")
            log.warning("%s: left out %s on other hosts (see --allow)", parent.url, left_out)
        return {page.host for page in added}

    def drop(self, page: ScheduledPage, why: str) -> None:
        log.warning("%s is not watched: %s", page.url, why)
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

    def _has_room(self) -> bool:
        if self.count - self._listed < self._most_discovered:
            return True
        if self._most_discovered and not self._is_full_told:
            log.warning("Further pages are left out: --max-discovered is %d", self._most_discovered)
        self._is_full_told = True
        return False
