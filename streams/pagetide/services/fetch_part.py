"""The fetcher at work on a pipeline."""

import asyncio
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from pagetide.archive.keeper import Archiver
from pagetide.fetching.browser.loader import PageLoader
from pagetide.fetching.browser.options import BrowserOptions, NoBrowser
from pagetide.fetching.fetcher import Fetcher, FetchOptions
from pagetide.fetching.hosts import Scope
from pagetide.fetching.http import Client
from pagetide.fetching.logins.cookies import CookieStore
from pagetide.fetching.schedule import Schedule
from pagetide.fetching.sites import Sites
from pagetide.fetching.watches.lists import PageList, is_file, read_list
from pagetide.local.folders import FolderProblem
from pagetide.local.reading import OutputMessage, ViewProblem, decode
from pagetide.model.errors import BadInput
from pagetide.model.events import Fetch
from pagetide.model.names import counted
from pagetide.model.profiles import RecrawlHint
from pagetide.model.times import MINUTE
from pagetide.model.urls import canonical_url
from pagetide.pictures.store import Pictures
from pagetide.services.picture_upkeep import PictureUpkeep
from pagetide.services.pipeline import Owns, Pipeline, follow
from pagetide.services.running import in_thread, when_changed
from pagetide.services.watch_list import RunningList

log = logging.getLogger(__name__)

# With more pages than this, fetches are summed up each minute and not told one by one.
_FEW_PAGES = 50
_MOST_TROUBLES = 3
# Stored hints say what other fetchers have done, so they are read first, if that is quick.
_HEAD_START_S = 15.0
_LAST_WAIT_S = 10.0

T = TypeVar("T")


class FetchPlan(NamedTuple):
    """`listing` is what `arguments` held at the start. `pictures` are kept for `keep_s`."""

    arguments: Sequence[str]
    listing: PageList
    options: FetchOptions
    sites: Sites
    user_agent: str
    browser: BrowserOptions = BrowserOptions()
    pictures: Pictures | None = None
    keep_s: float = 0.0
    archiver: Archiver | None = None


class FetchPart:
    """`on_count` is told the number of pages, about once a second. Its other public members but
    `run` are for other threads."""

    def __init__(self, plan: FetchPlan, pipeline: Pipeline, folder: Path) -> None:
        self._list = RunningList(plan.listing, plan.options, folder)
        self._has_started, self._has_stopped = threading.Event(), threading.Event()
        self._plan, self._pipeline, self._folder = plan, pipeline, folder
        self.on_count: Callable[[int], None] = lambda count: None
        self._counts: Counter[str] = Counter()
        self._upkeep = PictureUpkeep(plan.pictures, plan.keep_s)

    @property
    def scope(self) -> Scope:
        return self._list.scope

    def troubles(self) -> list[str]:
        found = list(self._fetcher.warnings.values()) if self._has_started.is_set() else []
        found[:0] = self._plan.archiver.troubles() if self._plan.archiver else []
        more = len(found[_MOST_TROUBLES:])
        return found[:_MOST_TROUBLES] + [
            f"the log has {counted(more, 'more such warning')}"
        ] * bool(more)

    def with_list(self, work: Callable[[RunningList], T]) -> T:
        async def run() -> T:
            if self._has_stopped.is_set():
                raise ViewProblem("the fetcher has stopped")
            try:
                return work(self._list)
            except FolderProblem as problem:
                raise ViewProblem(str(problem)) from None

        if not self._has_started.wait(_LAST_WAIT_S):
            raise ViewProblem("the fetcher is not running")
        return asyncio.run_coroutine_threadsafe(run(), self._loop).result()

    async def run(self) -> None:
        plan, self._loop = self._plan, asyncio.get_running_loop()
        async with AsyncExitStack() as stack:
            schedule = stack.enter_context(closing(Schedule(self._folder / "schedule.sqlite")))
            self._schedule = schedule
            stack.callback(self._has_stopped.set)
            cookies = stack.enter_context(closing(CookieStore(self._folder / "cookies.sqlite")))
            client = await stack.enter_async_context(Client(plan.user_agent))
            pictures = plan.pictures if plan.keep_s else None
            self._loader = loader = PageLoader(client, plan.browser, self._folder, pictures)
            stack.push_async_callback(loader.aclose)
            await self._try_browser()
            async with asyncio.TaskGroup() as tasks:
                self._fetcher = Fetcher(
                    plan.options, plan.sites, schedule, client, cookies, loader, self._send
                )
                self._fetcher.archiver = plan.archiver
                self._fetcher.set_share(lambda host: False)
                self._list.start(self._fetcher, schedule)
                self._warn_of_unused_sites()
                self._has_started.set()
                files = [Path(argument) for argument in plan.arguments if is_file(argument)]
                tasks.create_task(when_changed(files, self._read_list, self._use_list))
                if plan.sites.file:
                    tasks.create_task(
                        when_changed(self._site_files, self._read_sites, self._use_sites)
                    )
                tasks.create_task(self._upkeep.run())
                tasks.create_task(self._keep_up())
                tasks.create_task(self._share())
                tasks.create_task(self._follow_hints(has_read := asyncio.Event()))
                with suppress(TimeoutError):
                    await asyncio.wait_for(has_read.wait(), _HEAD_START_S)
                await self._fetcher.run()

    async def _try_browser(self) -> None:
        """Where all pages need it, its failure ends the start. A remote one may yet come up."""
        if self._plan.sites.default.render == "always" and not self._plan.browser.is_remote:
            try:
                await self._loader.start_browser()
            except NoBrowser as problem:
                raise ViewProblem(f"--render always: {problem}") from None

    def _read_list(self) -> PageList:
        return read_list(self._plan.arguments)

    def _use_list(self, listing: PageList) -> None:
        self._list.use(listing)
        self._warn_of_unused_sites()

    def _site_files(self) -> list[Path]:
        return self._fetcher.downloader.sites.files

    def _read_sites(self) -> Sites:
        return Sites(self._plan.sites.default, self._plan.sites.file)

    def _use_sites(self, sites: Sites) -> None:
        self._fetcher.downloader.sites = sites
        log.info("Read %s again", sites.file)
        self._warn_of_unused_sites()

    def _warn_of_unused_sites(self) -> None:
        """One for a host that --allow has may be meant for a redirect."""
        sites, allowed = self._fetcher.downloader.sites, Scope(self._plan.options.allow)
        unused = sites.unused(self._schedule.hosts()) if sites.file else []
        for pattern in (each for each in unused if not allowed.includes(each)):
            log.warning("%s: the site %s matches no listed host", sites.file, pattern)

    async def _send(self, fetch: Fetch) -> None:
        is_good = fetch.error is None and (200 <= fetch.status < 300 or fetch.status == 304)
        self._counts["good" if is_good else "failed"] += 1
        level = logging.INFO if self._fetcher.pages.count <= _FEW_PAGES else logging.DEBUG
        if log.isEnabledFor(level):
            size = f", {len(fetch.body):,} bytes{', cut short' * fetch.truncated}" * bool(
                fetch.body
            )
            how = f"status {fetch.status}{size}{', rendered' * fetch.rendered}"
            log.log(level, "%s: %s", fetch.url, fetch.error or how)
        await asyncio.to_thread(self._pipeline.send, fetch)

    async def _keep_up(self) -> None:
        told_at = time.monotonic()
        while True:
            self.on_count(count := self._fetcher.pages.count)
            await asyncio.sleep(1)
            for url in self._pipeline.take_lost():
                self._fetcher.hasten(url, MINUTE)
            if time.monotonic() - told_at >= MINUTE:
                if count > _FEW_PAGES and self._counts:
                    fetches = counted(self._counts.total(), "fetch", "fetches")
                    log.info("%s in the last minute; %d failed", fetches, self._counts["failed"])
                self._counts, told_at = Counter(), time.monotonic()

    async def _share(self) -> None:
        loop = asyncio.get_running_loop()

        def tell(owns: Owns) -> None:
            loop.call_soon_threadsafe(self._fetcher.set_share, owns)

        await in_thread(lambda stop: self._pipeline.share(lambda: self._list.work, tell, stop))

    async def _follow_hints(self, has_read: asyncio.Event) -> None:
        async def hear(messages: Sequence[OutputMessage], is_all: bool) -> None:
            for message in messages:
                if message.value is None:
                    self._fetcher.hear(message.url, None)
                    # An old tombstone is read again at each start, and the page may be back.
                    self._loader.forget(message.url, at := message.sent_at or time.time())
                    self._upkeep.forget(message.url, at)
                elif isinstance(hint := decode("recrawl", message.value), RecrawlHint):
                    with suppress(BadInput):
                        self._fetcher.hear(canonical_url(hint.url), hint)
            if is_all:
                has_read.set()

        await follow(self._pipeline, ["recrawl"], hear)
