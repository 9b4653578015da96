"""Keeping one sound browser at hand: a new one after a crash, a hang, or many pages."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pagetide.fetching.browser.options import BrowserOptions, NoBrowser
from pagetide.fetching.browser.process import Chromium
from pagetide.model.times import MINUTE

log = logging.getLogger(__name__)

# Chromium and Playwright both grow a little with each page.
_MOST_PAGES = 250
_LONGEST_IDLE_S = 2 * MINUTE
_RETRY_S = 10.0


class BrowserPool:
    def __init__(self, options: BrowserOptions) -> None:
        self._options, self._lock = options, asyncio.Lock()
        self._current: Chromium | None = None
        self._running: set[Chromium] = set()
        self._closing: set[asyncio.Task[None]] = set()
        self._idle: asyncio.TimerHandle | None = None
        self._failure, self._retry_at = "", 0.0

    @asynccontextmanager
    async def lease(self) -> AsyncIterator[Chromium]:
        """Raises NoBrowser."""
        async with self._lock:
            if self._idle:
                self._idle.cancel()
            if self._current and (self._current.is_broken or self._current.pages >= _MOST_PAGES):
                if self._current.is_broken:
                    log.warning("The browser has crashed or hung, and is replaced")
                self._retire()
            browser = self._current = self._current or await self._start()
        browser.pages, browser.open = browser.pages + 1, browser.open + 1
        try:
            yield browser
        finally:
            browser.open -= 1
            if browser is not self._current:
                self._close_unused()
            elif not browser.open:
                self._idle = asyncio.get_running_loop().call_later(_LONGEST_IDLE_S, self._retire)

    async def close(self) -> None:
        if self._idle:
            self._idle.cancel()
        await asyncio.gather(*(each.close() for each in self._running), *self._closing)

    async def _start(self) -> Chromium:
        if time.monotonic() < self._retry_at:
            raise NoBrowser(self._failure)
        try:
            self._running.add(browser := await Chromium(self._options).start())
        except NoBrowser as failure:
            if str(failure) != self._failure:
                log.warning("Pages can't be rendered: %s", failure)
            self._failure, self._retry_at = str(failure), time.monotonic() + _RETRY_S
            raise
        self._failure = ""
        return browser

    def _retire(self) -> None:
        """Its open pages may finish."""
        self._current = None
        self._close_unused()

    def _close_unused(self) -> None:
        for browser in [each for each in self._running - {self._current} if not each.open]:
            self._running.remove(browser)
            self._closing.add(task := asyncio.create_task(browser.close()))
            task.add_done_callback(self._closing.discard)
