"""The fetcher's loop. Each host is served by one task at a time, which fetches its first due page.

Pages are on disk. Memory holds only the time at which each host next has something to do.
"""

import asyncio
import gzip
import heapq
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any, NamedTuple

from msgspec.structs import replace

from pagetide.archive.keeper import Archiver
from pagetide.fetching import timing
from pagetide.fetching.browser.loader import PageLoader
from pagetide.fetching.download import Downloaded, Downloader, NotFollowed
from pagetide.fetching.hosts import host_of
from pagetide.fetching.http import Client, Failed, Forbidden
from pagetide.fetching.logins.cookies import CookieStore
from pagetide.fetching.overdue import overdue
from pagetide.fetching.pages import Pages
from pagetide.fetching.robots import Disallowed, RobotsUnavailable
from pagetide.fetching.schedule import HINTED, LISTED, Schedule, ScheduledPage
from pagetide.fetching.sitemaps import Sitemap, read_sitemap, unzipped
from pagetide.fetching.sites import Sites
from pagetide.fetching.turns import Paused
from pagetide.fetching.watches import sections
from pagetide.fetching.watches.watch import PLAIN, Watch
from pagetide.model.events import Fetch
from pagetide.model.limits import MAX_BODY_BYTES, MAX_LABEL_LENGTH
from pagetide.model.names import counted
from pagetide.model.profiles import RecrawlHint
from pagetide.model.times import HOUR, MINUTE, to_datetime

log = logging.getLogger(__name__)

_COMMIT_S = 0.5
# Beyond the requests that are under way, tasks wait for a host's turn or for the engine.
_TASKS_PER_REQUEST = 3
# A cut download is compared by its title only, so one that stays cut must be told as a failure.
_MOST_CUTS = 2
_GONE = (404, 410)
# By then the engine has told that a page is gone, however it flaps.
_MOST_MISSES = 12
_MOST_WARNINGS = 10
# Looking for overdue pages reads them all.
_LOOK_S, _LOOK_PAGE_S = 1.0, 0.0001
_CLOCK_STEP_S = 5.0


class FetchOptions(NamedTuple):
    """`budget` is in fetches a day."""

    every_s: float = HOUR
    allow: tuple[str, ...] = ()
    max_discovered: int = 100_000
    concurrency: int = 64
    budget: float | None = None


class Fetcher:
    """`send` returns once the event is on its way."""

    def __init__(
        self,
        options: FetchOptions,
        sites: Sites,
        schedule: Schedule,
        client: Client,
        cookies: CookieStore,
        loader: PageLoader,
        send: Callable[[Fetch], Awaitable[None]],
    ) -> None:
        self._options, self._schedule, self._send = options, schedule, send
        self.pages = Pages(schedule, options.allow, options.max_discovered, options.every_s)
        self.downloader = Downloader(
            client, sites, schedule, cookies, options.every_s, options.concurrency
        )
        self._loader = loader
        self.archiver: Archiver | None = None
        self._budget = timing.HintAllowance(options.every_s, options.budget, time.time())
        self._owns: Callable[[str], bool] = lambda host: True
        # A host's entry in the heap counts only if its time is the one in `_due`.
        self._heap: list[tuple[float, str]] = []
        self._due: dict[str, float] = {}
        self._serving: set[str] = set()
        self._wake = asyncio.Event()
        self._written: Mapping[str, str] = {}
        # Why pages are overdue or left out. Other threads may read it.
        self.warnings: dict[tuple[str, str], str] = {}
        self._looked_at, self._clock_s = -inf, time.time() - time.monotonic()
        self._rewind()
        schedule.cap_intervals(options.every_s)

    def set_listed(
        self,
        listed: Mapping[str, Watch],
        written: Mapping[str, str] = {},
        edited: Mapping[str, Mapping[str, Any]] = {},
    ) -> tuple[int, int]:
        """`written` has the addresses to ask for, where those are not the pages' URLs."""
        self._written = written
        changes = self.pages.set_listed(listed, edited)
        self.downloader.scope = self.pages.scope
        self._schedule.commit()
        self._looked_at = -inf
        self.set_share(self._owns)
        return changes

    def set_share(self, owns: Callable[[str], bool]) -> None:
        """From now on, fetch from these hosts only."""
        self._owns, self._heap, self._due = owns, [], {}
        for host, due, _, _ in self._schedule.loads(self._options.every_s):
            if owns(host):
                self._plan(host, due)

    def hear(self, url: str, hint: RecrawlHint | None) -> None:
        """Take in a recrawl hint, or with None that the page was forgotten."""
        page = self._schedule.page(url)
        if hint is None:
            if page:
                self.pages.forget(page)
        elif page := page or self.pages.add_hinted(url):
            if (
                due := timing.note_hint(page, hint, self._options.every_s, time.time())
            ) is not None:
                share = (page.due - due) / max(page.latest_due - page.fetched_at, 0.001)
                # A page that is to be tried again soon keeps that time.
                if hint.basis == "rate" and self._budget.spend(
                    share, self.pages.count, time.time()
                ):
                    page.due = due
            self._schedule.put(page)
            if self._owns(page.host):
                self._plan(page.host, page.due)

    def hasten(self, url: str, within_s: float) -> None:
        """Fetch it whole by then, also if it is paused."""
        if page := self._schedule.page(url):
            page.due = min(page.due, time.time() + within_s)
            page.conditionals = timing.MOST_CONDITIONALS
            self._schedule.put(page)
            self._plan(page.host, page.due)

    async def run(self) -> None:
        most_tasks, committed_at = _TASKS_PER_REQUEST * self._options.concurrency, time.time()
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._look_around()
                now, heap = time.time(), self._heap
                while heap and heap[0][0] <= now and self._at_work() < most_tasks:
                    due, host = heapq.heappop(heap)
                    if self._due.get(host) == due:
                        del self._due[host]
                        self._serving.add(host)
                        tasks.create_task(self._serve(host))
                if abs(now - committed_at) >= _COMMIT_S:
                    self._schedule.commit()
                    self.downloader.turns.tidy()
                    committed_at = now
                is_free = heap and self._at_work() < most_tasks
                self._wake.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(
                        min(heap[0][0] - now if is_free else inf, _COMMIT_S)
                    ):
                        await self._wake.wait()

    def _at_work(self) -> int:
        """Pages that wait for the browser must not keep the others from being fetched."""
        return len(self._serving) - self._loader.waiting

    def _look_around(self) -> None:
        was_s, self._clock_s = self._clock_s, time.time() - time.monotonic()
        if self._clock_s < was_s - _CLOCK_STEP_S:
            self._rewind(has_stepped=True)
        if time.monotonic() - self._looked_at < max(_LOOK_S, self.pages.count * _LOOK_PAGE_S):
            return
        self._looked_at = time.monotonic()
        loads = self._schedule.loads(self._options.every_s)
        found = dict(
            overdue([e for e in loads if self._owns(e.host)], self.downloader, time.time())
        )
        found |= {(root, "full"): why for root, why in self.pages.full.items()}
        new = [text for key, text in found.items() if key not in self.warnings]
        for text in new[:_MOST_WARNINGS]:
            log.warning("%s", text[0].upper() + text[1:])
        if more := len(new[_MOST_WARNINGS:]):
            log.warning("There are %s", counted(more, "more such warning"))
        self.warnings = found

    def _rewind(self, has_stepped: bool = False) -> None:
        if self._schedule.rewind(time.time()) or has_stepped:
            log.warning(
                "The clock has been set back. Pages that were dated in the future are due now"
            )
            self._schedule.end_pauses()
            self.downloader.turns.forget()
            self.set_share(self._owns)

    def _plan(self, host: str, due: float) -> None:
        due = max(due, self.downloader.turns.ready_at(host))
        if host not in self._serving and due < self._due.get(host, inf):
            self._due[host] = due
            heapq.heappush(self._heap, (due, host))
            self._wake.set()

    def _first(self, host: str) -> ScheduledPage | None:
        """Of another fetcher's host, only a page that it can't know of until that has a hint."""
        schedule = self._schedule
        return schedule.first(host) if self._owns(host) else schedule.first_new_of_a_sitemap(host)

    async def _serve(self, host: str) -> None:
        page = self._first(host)
        if page and max(page.due, self.downloader.turns.ready_at(host)) <= time.time():
            await self._fetch(page)
        self._serving.discard(host)
        self._wake.set()
        if page := self._first(host):
            self._plan(host, page.due)

    async def _fetch(self, asked: ScheduledPage) -> None:
        result: Downloaded | Failed | Paused
        sitemap = loaded = links = None
        watch, root = self.pages.watch_of(asked), self.pages.root_of(asked)
        if watch.crawl and asked.crawled != sections.settings_hash(watch):
            asked.is_confirmed = False
        if self.archiver and self.archiver.lacks(asked.url):
            asked.is_confirmed = False
        downloader = self.downloader.for_watch(host_of(root or asked.url), watch)
        address, cookies = self._written.get(asked.url, asked.url), downloader.cookies()
        try:
            loaded = await self._loader.load(downloader, asked, address, cookies)
            result = loaded.downloaded
            if result.response.body and result.response.is_whole:
                if asked.may_list:
                    result, sitemap = await asyncio.to_thread(_with_sitemap, result)
                if watch.crawl and not sitemap and (asked.depth or asked.source == LISTED):
                    links = await asyncio.to_thread(_links, result, watch, asked.depth)
        except (Failed, Paused) as problem:
            result = problem
        except Exception as error:
            log.exception("A fault in pagetide, while fetching %s", asked.url)
            result = Failed(f"a fault in pagetide ({type(error).__name__})")
        # A hint or a new list may have come meanwhile.
        if (page := self._schedule.page(asked.url)) is None:
            return
        if isinstance(result, Paused):
            page.due = result.until
            self._schedule.put(page)
            return
        if why := _unfit(page, result):
            self.pages.drop(page, why)
            return
        served = self._record(page, loaded.served) if loaded and loaded.served else None
        fetch = self._record(page, result)
        if loaded and loaded.drawing:
            timing.note_validators(page, None, {})
        settings, section = self._settings(page, fetch, bool(sitemap)), self.pages.section_of(page)
        page.misses = page.misses + 1 if fetch.status in _GONE or page.is_removed else 0
        if self.pages.watch_of(page).for_fetch() != watch.for_fetch():
            # It was fetched, and its links were chosen, by settings that are gone.
            page.due, page.is_confirmed, links = time.time(), False, None
        self._schedule.put(page)
        if isinstance(result, Downloaded) and (sitemap or links is not None):
            is_private = result.response.is_private
            for host in (
                self.pages.add_from_sitemap(page, sitemap, is_private)
                if sitemap
                else self.pages.add_linked(page, links or [], is_private)
            ):
                self._plan(host, 0.0)
        # One that is removed says so twice, in case an event is lost.
        if (page.is_removed and page.misses > 1) or (page.depth and page.misses >= _MOST_MISSES):
            self.pages.drop(page, "it has left its section")
        if section and page.misses == page.fetches:
            return  # a broken link, or one to a page that is still to be published
        tagged = partial(replace, watch=settings, authenticated=cookies.is_authenticated)
        if served:
            await self._send(tagged(served))
        if loaded and loaded.drawing:
            fetch = await self._loader.keep(fetch, loaded)
        if loaded and self.archiver:
            await self.archiver.keep(fetch, loaded.headers)
        await self._send(tagged(fetch))

    def _settings(
        self, page: ScheduledPage, fetch: Fetch, is_sitemap: bool
    ) -> dict[str, Any] | None:
        """Those that the engine is to have, or None to leave them as they are."""
        watch = self.pages.watch_of(page)
        if page.source == HINTED and watch is PLAIN:
            return None
        if watch.crawl and page.may_list and fetch.status == 304:
            return None
        if watch.crawl and is_sitemap:
            # What comes into it and goes is told page by page.
            return Watch(watch.name, watch.tags, rule=[{"alert": "never"}]).for_engine()
        place = {"section": self.pages.section_of(page), "added": bool(page.is_added)}
        place |= {"removed": bool(page.is_removed)}
        return watch.for_engine() | {k: v for k, v in place.items() if v and place["section"]}

    def _record(self, page: ScheduledPage, result: Downloaded | Failed) -> Fetch:
        """Bring the page up to date, and give the event."""
        at = max(time.time(), page.fetched_at + 0.01)
        timing.note_fetch(page, at, self._options.every_s)
        answer = result.response if isinstance(result, Downloaded) else None
        page.cuts = page.cuts + 1 if answer and not answer.is_whole else 0
        if page.cuts > _MOST_CUTS:
            result = Failed(f"its download broke off {page.cuts} times in a row")
        if isinstance(result, Failed):
            timing.note_validators(page, None, {})
            status = result.status if isinstance(result, NotFollowed | RobotsUnavailable) else 0
            return Fetch(
                page.url, to_datetime(at), "", status, None, False, page.category, str(result)
            )
        final_url, (status, headers, body, is_whole, _), retry_at, problem = result
        if status == 304 and not problem:
            page.conditionals += 1
        elif status == 200 and is_whole:
            timing.note_validators(page, final_url, headers)
        else:
            timing.note_validators(page, None, {})
        page.due = min(page.due, retry_at or inf, at + MINUTE if page.cuts else inf)
        media = (
            headers.get("Content-Type", "").encode("ascii", "ignore").decode()[:MAX_LABEL_LENGTH]
        )
        return Fetch(
            page.url,
            to_datetime(at),
            body,
            status,
            media or None,
            not is_whole,
            page.category,
            problem,
            final_url,
        )


def _with_sitemap(found: Downloaded) -> tuple[Downloaded, Sitemap | None]:
    body = unzipped(found.response.body)
    try:
        sitemap = read_sitemap(body)
    except ValueError as error:
        log.warning("%s: %s. Its earlier pages stay", found.final_url, error)
        return found, None
    if sitemap:
        # The engine unpacks a sitemap of any size that the protocol allows.
        body = body if len(body) <= MAX_BODY_BYTES else gzip.compress(body, 1, mtime=0)
        found = found._replace(response=found.response._replace(body=body))
    return found, sitemap


def _links(found: Downloaded, watch: Watch, depth: int) -> list[str] | None:
    """None if it is no version of the page."""
    if found.response.status != 200:
        return None
    media = found.response.headers.get("Content-Type")
    if depth >= watch.depth:
        return []
    links = sections.linked_pages(watch, found.final_url, found.response.body, media)
    return [link for link in links if link != found.final_url]


def _unfit(page: ScheduledPage, result: Downloaded | Failed) -> str | None:
    """Why a page that was discovered, and has never been fetched, is not one to watch."""
    if page.fetches:
        return None
    if isinstance(result, Forbidden) or (page.depth and isinstance(result, Disallowed)):
        return str(result)
    is_gone = isinstance(result, Downloaded) and result.response.status in _GONE
    return "it does not exist" if is_gone and page.source == HINTED else None
