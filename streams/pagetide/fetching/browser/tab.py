"""One fetch's tab, in a context of its own: where it may go, and with which headers."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, TypeVar

import pybase64
from playwright.async_api import BrowserContext, Error

from pagetide.fetching.browser.capture import script
from pagetide.fetching.browser.gateway import Gateway
from pagetide.fetching.browser.lending import LentCookies, stored_state
from pagetide.fetching.browser.process import Chromium
from pagetide.fetching.browser.traffic import Traffic
from pagetide.fetching.download import Downloaded, Downloader
from pagetide.fetching.hosts import host_of, without_port
from pagetide.fetching.http import Client, Failed, Forbidden
from pagetide.fetching.logins.cookies import Cookies
from pagetide.fetching.sites import SiteOptions
from pagetide.fetching.turns import Paused
from pagetide.model.times import spell_duration

WIDTH, HEIGHT = 1280, 800
# Pixels. A page is scrolled, and its picture taken, this far down.
DEPTH = 8000
_MOST_NAVIGATIONS = 20
_LOOK_S, _GRACE_S = 0.25, 2.0
# Opening and closing a tab take this long only in a browser that hangs.
_HUNG_S = 20.0
_JPEG_QUALITY = 70
# The body is handed over decoded, and its cookies are among those that are lent.
_NOT_HANDED_OVER = (
    "content-disposition content-encoding content-length content-type set-cookie transfer-encoding"
).split()

T = TypeVar("T")


class Errand(NamedTuple):
    """What a tab is opened for. `site` is that of `url`."""

    url: str
    site: SiteOptions
    cookies: Cookies
    downloader: Downloader
    client: Client


@asynccontextmanager
async def open_tab(browser: Chromium, errand: Errand) -> AsyncIterator["Tab"]:
    tab, site = Tab(browser, errand), errand.site
    agents = (value for name, value in site.headers.items() if name.lower() == "user-agent")
    async with tab.gateway:
        context = None
        try:
            async with _unless_hung(browser):
                context = await browser.browser.new_context(
                    proxy={"server": tab.gateway.address, "bypass": "<-loopback>"},
                    viewport={"width": WIDTH, "height": HEIGHT},
                    user_agent=next(agents, errand.client.user_agent),
                    storage_state=stored_state(errand.cookies, errand.url) if site.steps else None,
                    accept_downloads=False,
                    service_workers="block",
                    reduced_motion="reduce",
                )
                await tab.open(context)
            yield tab
        finally:
            tab.stop()
            # When the fetcher is stopping, the whole browser is about to be closed.
            task = asyncio.current_task()
            if context and not browser.is_broken and not (task and task.cancelling()):
                with suppress(Error, Failed):
                    async with _unless_hung(browser):
                        # Also after a failure, since the site may have replaced its cookies.
                        with suppress(Error):
                            await tab.cookies.take_back()
                        await context.close()


@asynccontextmanager
async def _unless_hung(browser: Chromium) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_HUNG_S):
            yield
    except TimeoutError:
        browser.abandon()
        raise Failed("the browser hangs") from None


class Tab:
    """Its calls go through `bounded`, which raises Failed or Paused once it can't go on."""

    def __init__(self, browser: Chromium, errand: Errand) -> None:
        self._browser, self._errand, self._downloader = browser, errand, errand.downloader
        self.site, self._sites = errand.site, errand.downloader.sites
        self.gateway = Gateway(
            errand.client, browser.link, self._may_be_private, self._sites.proxy_for
        )
        self._is_private, self._is_secure, self._host = False, False, ""
        self._handed: Downloaded | None = None
        self._fault: Failed | Paused | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._navigations, self._began, self._opened_at = 0, 0.0, time.monotonic()
        self._is_in_line = False

    async def open(self, context: BrowserContext) -> None:
        self.cookies = LentCookies(context, self._errand.cookies)
        await context.add_init_script(script("start"))
        self.page = page = await context.new_page()
        self.traffic = Traffic(page, self.gateway.refusals, lambda why: self._fail(Failed(why)))
        page.set_default_timeout(0)
        page.on("crash", lambda _: self._crashed())
        context.on("page", lambda other: self._spawn(other.close()))
        # Unlike Playwright's routes, this sees each step of a redirect.
        self._session = session = await context.new_cdp_session(page)
        self._top = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        session.on("Fetch.requestPaused", lambda event: self._spawn(self._decide(event)))
        patterns = [{"resourceType": "Document"}, {"resourceType": "Media"}]
        every = ["*"] if self.site.headers else self.site.skip_requests
        await session.send("Fetch.enable", {"patterns": [*patterns, *map(_pattern, every)]})

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()

    @property
    def spent_s(self) -> float:
        """Of the work that is being `bounded`, without its waits for a host's turn."""
        return 0.0 if self._is_in_line else time.monotonic() - self._began

    async def bounded(self, work: Coroutine[Any, Any, T], more_s: float = 0.0) -> T:
        """A page that loops answers no call, so each is made within the site's timeout."""
        task, self._began = asyncio.create_task(work), time.monotonic()
        try:
            while not (self._fault or task.done()):
                if self.spent_s > self.site.timeout_s + more_s + _GRACE_S:
                    timeout = spell_duration(self.site.timeout_s)
                    raise Failed(f"its scripts were still busy after {timeout}")
                await asyncio.wait([task], timeout=_LOOK_S)
            if self._fault:
                raise self._fault
            return task.result()
        finally:
            task.cancel()
            task.add_done_callback(lambda done: done.cancelled() or done.exception())

    async def show(self, served: Downloaded, url: str) -> None:
        """Have it draw what was downloaded. With no body, it asks for that itself."""
        self._host, self._is_private = host_of(url), served.response.is_private
        self._handed = served if served.response.body else None
        await self.cookies.lend(url, self._sites.of(self._host), anew=True)
        if self.page.url.partition("#")[0] == url.partition("#")[0]:
            await self.page.goto("about:blank")  # or only the route would change
        with suppress(Error):  # it has gone on at once, or `bounded` will say why not
            await self.page.goto(url, wait_until="commit")

    def is_trusted(self, url: str) -> bool:
        """Whether the site's secrets may go there."""
        is_safe = url.startswith("https:") or (url.startswith("http:") and not self._is_secure)
        return is_safe and self._sites.of(host_of(url)) == self.site

    async def screenshot(self, height: int) -> bytes:
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": min(max(height, HEIGHT), DEPTH)}
        how = {"format": "jpeg", "quality": _JPEG_QUALITY, "clip": clip | {"scale": 1}}
        how |= {"captureBeyondViewport": height > HEIGHT}
        return pybase64.b64decode((await self._session.send("Page.captureScreenshot", how))["data"])

    def _may_be_private(self, host: str) -> bool:
        """As for a redirect: only from a private address, and only to a host that is listed."""
        return self._is_private and (host == self._host or self._downloader.scope.includes(host))

    async def _decide(self, event: dict[str, Any]) -> None:
        url, kind, which = event["request"]["url"], event["resourceType"], event["requestId"]
        method, how = "Fetch.continueRequest", dict[str, Any]()
        if kind == "Document" and event["frameId"] == self._top:
            self._is_secure |= url.startswith("https:")
            if handed := self._handed:
                self._handed, method, how = None, "Fetch.fulfillRequest", _answer(handed)
            elif not await self._admit(url):
                method, how = "Fetch.failRequest", {"errorReason": "Aborted"}
        elif kind == "Media" or any(_matches(each, url) for each in self.site.skip_requests):
            method, how = "Fetch.failRequest", {"errorReason": "BlockedByClient"}
        if not how and self.site.headers and self.is_trusted(url):
            headers = {name.lower(): value for name, value in event["request"]["headers"].items()}
            headers |= {name.lower(): value for name, value in self.site.headers.items()}
            how = {
                "headers": [{"name": n, "value": v} for n, v in headers.items() if n != "cookie"]
            }
        await self._session.send(method, how | {"requestId": which})

    async def _admit(self, url: str) -> bool:
        """Whether the page may lead there, by a script, a form or a redirect."""
        self._navigations += 1
        spent_s, self._is_in_line = self.spent_s, True
        try:
            if self._navigations > _MOST_NAVIGATIONS + len(self.site.steps):
                raise Failed(f"it goes on to another page more than {_MOST_NAVIGATIONS} times")
            await self._downloader.admit(url, public_only=not self._is_private)
        except (Failed, Paused) as refusal:
            self._fail(Failed(str(refusal)) if isinstance(refusal, Forbidden) else refusal)
            return False
        finally:
            self._began, self._is_in_line = time.monotonic() - spent_s, False
        if self._is_private and host_of(url) != self._host and await self._is_public(url):
            self._is_private = False
            self.gateway.drop_private()
        await self.cookies.lend(url, self._sites.of(host_of(url)))
        return True

    async def _is_public(self, url: str) -> bool:
        name, proxy = without_port(host_of(url)).strip("[]"), self._sites.proxy_for(url)
        try:
            await self._errand.client.addresses(name, bool(proxy), public_only=True)
        except Forbidden:
            return False
        except OSError:
            pass
        return True

    def _crashed(self) -> None:
        is_large = self._browser.ended_at >= self._opened_at
        self._fail(Failed("it takes too much memory" if is_large else "it has crashed its tab"))

    def _fail(self, fault: Failed | Paused) -> None:
        self._fault = self._fault or fault

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        def done(task: asyncio.Task[None]) -> None:
            self._tasks.discard(task)
            # Playwright's errors say that the request or the tab is gone.
            if not task.cancelled() and not isinstance(error := task.exception(), Error | None):
                self._fail(Failed(f"the browser has failed ({type(error).__name__})"))

        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(done)


def _answer(served: Downloaded) -> dict[str, Any]:
    status, headers, body, _, _ = served.response
    media = headers.get("Content-Type", "")
    media = media if "html" in media.lower() else "text/html"
    # A browser would take it for Latin-1, and a served page is not read so.
    if b"charset" not in (media.encode(errors="replace") + body[:4096]).lower():
        with suppress(UnicodeDecodeError):
            body.decode()
            media += "; charset=utf-8"
    kept = [pair for pair in headers.items() if pair[0].lower() not in _NOT_HANDED_OVER]
    fields = [
        {"name": name, "value": value.encode("ascii", "ignore").decode()}
        for name, value in [*kept, ("Content-Type", media)]
        if value.isprintable()
    ]
    encoded = pybase64.b64encode(body).decode()
    return {"responseCode": status, "responseHeaders": fields, "body": encoded}


def _pattern(text: str) -> dict[str, str]:
    return {"urlPattern": re.sub(r"[?\\]", r"\\\g<0>", text)}


def _matches(pattern: str, url: str) -> bool:
    """
    >>> _matches("*/poll?*", "https://a.org/poll?n=2"), _matches("*/poll", "https://a.org/polls")
    (True, False)
    """
    return fnmatchcase(url, pattern.replace("[", "[[]").replace("?", "[?]"))
