"""From a page as it is served to the page as it is drawn."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from multidict import CIMultiDict, CIMultiDictProxy
from playwright.async_api import Error

from pagetide.fetching.browser.acting import due_steps, take_steps
from pagetide.fetching.browser.capture import CONTENT_TYPE
from pagetide.fetching.browser.memory import Drawing, PageMemory
from pagetide.fetching.browser.options import BrowserOptions
from pagetide.fetching.browser.pool import BrowserPool
from pagetide.fetching.browser.settling import SettledPage, settle
from pagetide.fetching.browser.shells import needs_tab
from pagetide.fetching.browser.tab import Errand, Tab, open_tab
from pagetide.fetching.download import Downloaded
from pagetide.fetching.hosts import with_route
from pagetide.fetching.http import Failed
from pagetide.fetching.logins.lockouts import Lockouts
from pagetide.fetching.turns import Paused
from pagetide.pictures.store import Screenshot

# A page may be lost with a browser that another has broken, and then once more.
_TRIES = 3
# A banner may stand before a login, and another after it.
_MOST_WALLS = 3
_HEADERS = CIMultiDictProxy(CIMultiDict({"Content-Type": CONTENT_TYPE}))

Download = Callable[[], Awaitable[Downloaded]]


class Renderer:
    def __init__(self, options: BrowserOptions) -> None:
        self._pool, self._lockouts = BrowserPool(options), Lockouts()

    async def start(self) -> None:
        """Raises NoBrowser."""
        async with self._pool.lease():
            pass

    async def close(self) -> None:
        await self._pool.close()

    async def render(
        self,
        errand: Errand,
        served: Downloaded,
        download: Download,
        memory: PageMemory,
        wants_picture: bool,
    ) -> tuple[Downloaded, Drawing | None]:
        """`download` gives the page anew, after a login. If that is no HTML, there is no drawing.
        Raises Failed, or Paused."""
        for _ in range(_TRIES):
            async with self._pool.lease() as browser:
                try:
                    async with open_tab(browser, errand) as tab:
                        found = await self._draw(tab, errand, served, download, memory)
                        if isinstance(found, Downloaded):
                            return found, None
                        return await _result(tab, served, found, memory, wants_picture)
                except Paused:
                    raise
                except Exception as error:
                    await browser.check()
                    if not browser.is_broken:
                        if isinstance(error, Error):
                            why = error.message.splitlines()[0]
                            raise Failed(f"the browser could not draw it: {why:.100}") from None
                        raise
        raise Failed(f"the browser has crashed or hung on it {_TRIES} times")

    async def _draw(
        self, tab: Tab, errand: Errand, served: Downloaded, download: Download, memory: PageMemory
    ) -> SettledPage | Downloaded:
        async def has_wall() -> bool:
            return bool(await due_steps(tab))

        async def show() -> SettledPage | None:
            await tab.bounded(tab.show(served, with_route(served.final_url, errand.url)))
            return await tab.bounded(settle(tab, memory.precedent, has_wall))

        found, has_logged_in = await show(), False
        for _ in range(_MOST_WALLS):
            if found:
                break
            steps, began_at = await tab.bounded(due_steps(tab)), tab.page.url
            if any(step.action == "fill" for step in steps):
                if has_logged_in:
                    raise Failed("its login form is still there after the site's steps")
                self._lockouts.attempt(errand.url, tab.site.steps, time.monotonic())
                has_logged_in = True
            await tab.bounded(take_steps(tab, steps), sum(step.pause_s for step in steps))
            # It may have gone on to any page, which says nothing of how ours should look.
            await tab.bounded(_rest(tab))
            await tab.bounded(tab.cookies.take_back(with_storage=True))
            is_there = tab.page.url == errand.url or (
                tab.page.url == began_at and not has_logged_in
            )
            is_there &= tab.traffic.status < 400
            if is_there and (found := await tab.bounded(settle(tab, memory.precedent, has_wall))):
                break
            if not needs_tab((served := await download()).response, tab.site):
                self._lockouts.succeed(errand.url)
                return served
            found = await show()
        if not found:
            raise Failed("what the site's steps are for is still there after them")
        if has_logged_in:
            self._lockouts.succeed(errand.url)
        if tab.site.steps:
            await tab.bounded(tab.cookies.take_back(with_storage=True))
        return found


async def _rest(tab: Tab) -> None:
    """Until what the steps have set off has ended, or for half of the timeout."""
    events = -1
    while tab.spent_s < tab.site.timeout_s / 2:
        if events == tab.traffic.events and tab.traffic.is_idle:
            return
        events = tab.traffic.events
        await asyncio.sleep(0.5)


async def _result(
    tab: Tab, served: Downloaded, found: SettledPage, memory: PageMemory, wants_picture: bool
) -> tuple[Downloaded, Drawing]:
    capture, status, shot = found.capture, tab.traffic.status, None
    if not tab.page.url.startswith("http"):
        raise Failed("it leads to no web page")
    is_page = status < 400 and not capture.reading.is_gate
    if wants_picture and is_page and capture.reading.digest != memory.pictured:
        # Its text is worth having without a picture.
        with suppress(Error, Failed):
            shot = Screenshot(await tab.bounded(tab.screenshot(capture.height)), capture.with_boxes)
    body = capture.html if status < 400 else b""
    response = served.response._replace(status=max(status, 200), headers=_HEADERS, body=body)
    precedent = found.precedent if is_page else None
    drawing = Drawing(precedent, capture.reading.digest, shot, served.response.headers)
    return Downloaded(tab.page.url, response), drawing
