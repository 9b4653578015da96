"""Getting a page in the form that it is watched in: as it is served, or as a browser draws it."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from pagetide.fetching.browser.memory import Drawing, Memories, PageMemory
from pagetide.fetching.browser.options import (
    HOW_TO_GET_ONE,
    BrowserOptions,
    NoBrowser,
    has_playwright,
)
from pagetide.fetching.browser.shells import Reading, is_html, needs_tab
from pagetide.fetching.download import Downloaded, Downloader
from pagetide.fetching.hosts import host_of
from pagetide.fetching.http import Client
from pagetide.fetching.logins.cookies import Cookies
from pagetide.fetching.schedule import ScheduledPage
from pagetide.model.events import Fetch
from pagetide.pictures.store import PictureProblem, Pictures

if TYPE_CHECKING:
    from pagetide.fetching.browser.renderer import Renderer

log = logging.getLogger(__name__)

# Looking for a shell takes a parse, so a page that the engine can read is seldom looked at again.
_LOOK_EVERY = 100


class Loaded(NamedTuple):
    """`drawing` is there if a browser drew the page. `served` is the same page as it was served,
    where the last fetch was of that form."""

    downloaded: Downloaded
    drawing: Drawing | None = None
    memory: PageMemory = PageMemory()
    served: Downloaded | None = None

    @property
    def headers(self) -> Iterable[tuple[str, str]]:
        """Those that the server sent."""
        return (self.drawing or self.downloaded.response).headers.items()


class PageLoader:
    """`waiting` counts the fetches that wait for a tab."""

    def __init__(
        self, client: Client, options: BrowserOptions, folder: Path, pictures: Pictures | None
    ) -> None:
        self._client, self._options, self._pictures = client, options, pictures
        self._memories = Memories(folder / "renders.sqlite")
        self._tabs, self.waiting = asyncio.Semaphore(options.pages), 0
        self._has_playwright, self._problem = has_playwright(), ""
        self._started: Renderer | None = None
        # Hashes of the pages that were found to be no shells.
        self._plain: set[int] = set()

    async def start_browser(self) -> None:
        """Raises NoBrowser."""
        await self._renderer().start()

    async def aclose(self) -> None:
        self._memories.close()
        if self._started:
            await self._started.close()

    async def load(
        self, downloader: Downloader, page: ScheduledPage, url: str, cookies: Cookies
    ) -> Loaded:
        """`url` is the page's as it was listed. Raises Failed, or Paused."""
        site = downloader.sites.of(host_of(url))
        known = self._memories.get(page.url) if site.render != "never" else None
        memory = known or PageMemory()
        is_wanted = site.render == "always" or memory.is_shell
        # A shell's validators say nothing of what its scripts draw.
        whole = replace(page, is_confirmed=False)
        download = partial(downloader.download, whole if is_wanted else page, url, cookies)
        served = await download()
        if not is_wanted:
            is_due = site.render == "auto" and self._has_playwright
            if not (is_due and await self._is_shell(page, served)):
                return Loaded(served)
            memory = replace(memory, is_shell=True)
        if not needs_tab(served.response, site):
            return Loaded(served)
        try:
            renderer = self._renderer()
            from pagetide.fetching.browser.tab import Errand

            async with self._tab():
                errand = Errand(url, site, cookies, downloader, self._client)
                try:
                    drawn, drawing = await renderer.render(
                        errand, served, download, memory, self._pictures is not None
                    )
                finally:
                    downloader.rest(page.host)
        except NoBrowser as why:
            if is_wanted:
                raise
            is_blank = (await _read(served)).is_blank
            problem = f"it has no content until scripts draw it, and {why}"
            return Loaded(served._replace(problem=problem if is_blank else None))
        # Only a served fetch leaves validators. A change since that one must not be lost.
        if drawing and page.final_url and is_html(served.response):
            reading = await _read(served)
            if not (reading.is_blank or reading.is_gate):
                return Loaded(drawn, drawing, memory, served)
        return Loaded(drawn, drawing, memory)

    async def keep(self, fetch: Fetch, loaded: Loaded) -> Fetch:
        """Remember a rendered fetch, and give its event."""
        drawing, memory, at = loaded.drawing, loaded.memory, fetch.fetched_at.timestamp()
        assert drawing
        if drawing.screenshot and self._pictures:
            try:
                name = await asyncio.to_thread(
                    self._pictures.put, fetch.url, at, drawing.screenshot
                )
                memory, self._problem = replace(memory, picture=name, pictured=drawing.digest), ""
            except PictureProblem as problem:
                if not self._problem:
                    log.warning("Pages are watched without pictures for now: %s", problem)
                self._problem = str(problem)
        memory = replace(memory, precedent=drawing.precedent or memory.precedent)
        if memory != self._memories.get(fetch.url):
            self._memories.put(fetch.url, at, memory)
        is_pictured = self._pictures and memory.pictured == drawing.digest
        return replace(fetch, rendered=True, picture=memory.picture if is_pictured else None)

    def forget(self, url: str, before: float) -> None:
        self._memories.forget(url, before)

    async def _is_shell(self, page: ScheduledPage, served: Downloaded) -> bool:
        """A page is not confirmed while it is new, or failing."""
        key, body = hash(page.url), served.response.body
        if page.fetches % _LOOK_EVERY == 0 or not page.is_confirmed:
            self._plain.discard(key)
        if key in self._plain or not body:
            return False
        has_script = b"<script" in body or b"<SCRIPT" in body
        if has_script and is_html(served.response) and (await _read(served)).is_slight:
            return True
        self._plain.add(key)
        return False

    def _renderer(self) -> "Renderer":
        if not self._has_playwright:
            raise NoBrowser(f"there is no browser: {HOW_TO_GET_ONE}")
        from pagetide.fetching.browser.renderer import Renderer

        self._started = self._started or Renderer(self._options)
        return self._started

    @asynccontextmanager
    async def _tab(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            self.waiting += 1
            try:
                await stack.enter_async_context(self._tabs)
            finally:
                self.waiting -= 1
            yield


async def _read(served: Downloaded) -> Reading:
    response = served.response
    return await asyncio.to_thread(Reading.of, response.body, response.headers.get("Content-Type"))
