"""One browser: starting it or connecting to it, bounding its memory, and ending it."""

import asyncio
import json
import os
import re
import socket
import time
from contextlib import suppress
from typing import Self
from urllib.parse import urlsplit

import psutil
from playwright.async_api import Browser, Error, ProxySettings, async_playwright

from pagetide.fetching.browser.gateway import BrowserLink
from pagetide.fetching.browser.options import (
    HOW_TO_GET_ONE,
    BrowserOptions,
    NoBrowser,
    system_browser,
)
from pagetide.model.limits import MIB

_START_S, _ANSWER_S, _END_S = 60.0, 10.0, 5.0
_LOOK_S = 0.5
# Outside a tab's own gateway there is only a proxy whose name does not resolve, as none does.
_NOWHERE: ProxySettings = {"server": "http://nowhere.invalid:9", "bypass": "<-loopback>"}
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--block-new-web-contents",
    "--disable-gpu",
    "--disable-quic",
    "--disable-domain-reliability",
    "--no-pings",
)
# The browser has no use for the variables that hold our secrets.
_VARIABLES = re.compile(
    r"PATH|HOME|USER|TZ|TMPDIR|TE?MP|LANG|LANGUAGE|LC_\w+|XDG_\w+|FONTCONFIG_\w+|LD_LIBRARY_PATH"
    r"|CHROME_\w+|SYSTEMROOT|WINDIR|USERPROFILE|(?:LOCAL)?APPDATA|PROGRAM\w+"
)
_NO_SANDBOX = (
    "the browser's sandbox does not work {}; if a container or the like confines it, "
    "give --no-browser-sandbox"
)


class Chromium:
    """Each has a Playwright of its own, so that nothing outlives it. `pages` counts those that it
    has opened, and `open` those that still are. `ended_at` is when it last ended a process for
    taking too much memory."""

    def __init__(self, options: BrowserOptions) -> None:
        self._options = options
        self._main: psutil.Process | None = None
        self._watching: asyncio.Task[None] | None = None
        self.link, self.pages, self.open = BrowserLink(), 0, 0
        self.ended_at, self._is_broken = -1.0, False

    async def start(self) -> Self:
        """Raises NoBrowser."""
        self._playwright = await async_playwright().start()
        try:
            async with asyncio.timeout(_START_S):
                self.browser = await (self._connect if self._options.is_remote else self._launch)()
                self._session = await self.browser.new_browser_cdp_session()
                if not self._options.is_remote:
                    self._main = psutil.Process(min(await self._processes("browser")))
                    self._watching = asyncio.create_task(self._watch_memory())
        except BaseException as error:
            await self.close()
            if isinstance(error, Error | OSError | psutil.Error):
                raise NoBrowser(self._why_not(error)) from None
            raise
        return self

    @property
    def is_broken(self) -> bool:
        return self._is_broken or not self.browser.is_connected()

    async def check(self) -> None:
        """Find out whether it is broken."""
        try:
            async with asyncio.timeout(_ANSWER_S):
                await self._session.send("Browser.getVersion")
        except Exception:  # a Playwright that has died raises the plain kind
            self.abandon()

    def abandon(self) -> None:
        self._is_broken = True
        if self._main:
            with suppress(psutil.Error):
                for process in [self._main, *self._main.children(recursive=True)]:
                    with suppress(psutil.Error):
                        process.kill()

    async def close(self) -> None:
        if self._watching:
            self._watching.cancel()
        with suppress(Exception):
            await asyncio.wait_for(self.browser.close(), _END_S)
        self.abandon()
        with suppress(Exception):
            await asyncio.wait_for(self._playwright.stop(), _END_S)

    async def _launch(self) -> Browser:
        options, chromium = self._options, self._playwright.chromium
        # With no path, Playwright takes its own, which is the one that it was made for.
        path = options.where or (
            None if os.path.exists(chromium.executable_path) else system_browser()
        )
        if path and options.has_sandbox and hasattr(os, "geteuid") and os.geteuid() == 0:
            raise NoBrowser(_NO_SANDBOX.format("as root"))
        return await chromium.launch(
            executable_path=path,
            args=[*_FLAGS, f"--js-flags=--max-old-space-size={options.memory // MIB}"],
            ignore_default_args=["--disable-popup-blocking"],
            chromium_sandbox=options.has_sandbox,
            proxy=_NOWHERE,
            env={name: value for name, value in os.environ.items() if _VARIABLES.fullmatch(name)},
            handle_sigint=False,
            handle_sigterm=False,
        )

    async def _connect(self) -> Browser:
        """To a Playwright server, or by the DevTools protocol."""
        where, chromium = self._options.where or "", self._playwright.chromium
        parts = urlsplit(where)
        self.link, address = await asyncio.to_thread(_link_to, parts.hostname or "")
        if parts.scheme.startswith("ws") and "/devtools/" not in parts.path:
            headers = {"x-playwright-launch-options": json.dumps({"proxy": _NOWHERE})}
            try:
                return await chromium.connect(where, headers=headers, timeout=_START_S * 500)
            except Error as error:
                if "version" in error.message.lower():
                    raise NoBrowser(
                        "the remote browser's Playwright has another version than ours"
                    ) from None
        elif parts.scheme in ("http", "ws") and ":" not in address:
            # Chromium answers only to an address, or to localhost.
            where = where.replace(parts.hostname or "", address, 1)
        return await chromium.connect_over_cdp(where)

    def _why_not(self, error: BaseException) -> str:
        said = str(error)
        if self._options.is_remote:
            return f"no browser answers at {urlsplit(self._options.where).hostname!s} (--browser)"
        if "Executable doesn't exist" in said:
            return f"there is no browser: {HOW_TO_GET_ONE}"
        if re.search(r"sandboxing failed|usable sandbox|without --no-sandbox|namespace", said):
            return _NO_SANDBOX.format("here")
        told = re.findall(r"\[err\] (.+)", said) or said.splitlines() or ["it does not answer"]
        return f"the browser does not start: {told[-1 if '[err]' in said else 0]:.200}"

    async def _processes(self, *kinds: str) -> dict[int, str]:
        found = (await self._session.send("SystemInfo.getProcessInfo"))["processInfo"]
        return {each["id"]: each["type"] for each in found if not kinds or each["type"] in kinds}

    async def _watch_memory(self) -> None:
        """The limit on the scripts' heap does not cover buffers, canvases or the document."""
        with suppress(Exception):
            while True:
                await asyncio.sleep(_LOOK_S)
                for pid, kind in (await self._processes()).items() if self.open else ():
                    with suppress(psutil.Error):
                        self._bound(psutil.Process(pid), kind)

    def _bound(self, process: psutil.Process, kind: str) -> None:
        is_shared = kind != "renderer"
        if process.memory_info().rss <= self._options.memory * (2 if is_shared else 1):
            return
        # Where the browser is confined, the ids that it gives may be those of other processes.
        if process == self._main or self._main in process.parents():
            self.ended_at = time.monotonic()
            self.abandon() if is_shared else process.kill()


def _link_to(name: str) -> tuple[BrowserLink, str]:
    """With the browser's address. Connecting a UDP socket sends nothing, and shows the route."""
    found = sorted(socket.getaddrinfo(name, 9, type=socket.SOCK_DGRAM), key=lambda each: each[0])
    with socket.socket(found[0][0], socket.SOCK_DGRAM) as probe:
        probe.connect(found[0][4])
        own = probe.getsockname()[0]
    peers = frozenset({own, *(str(each[4][0]) for each in found)})
    return BrowserLink(own, peers), str(found[0][4][0])
