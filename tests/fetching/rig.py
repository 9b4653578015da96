"""The fetcher in a thread of the test's own process."""

import asyncio
import math
import socket
import threading
import time
from contextlib import aclosing, closing, suppress

from aiohttp.abc import AbstractResolver

from pagetide import Alert, Engine
from pagetide.fetching.browser.loader import PageLoader
from pagetide.fetching.browser.options import BrowserOptions
from pagetide.fetching.fetcher import Fetcher, FetchOptions
from pagetide.fetching.http import Client
from pagetide.fetching.logins.cookies import CookieStore
from pagetide.fetching.schedule import Schedule
from pagetide.fetching.sites import SiteOptions, Sites
from pagetide.fetching.watches.watch import PLAIN
from tests.support.kafka import wait_until

# Tests reach nothing but loopback, so one of its addresses plays the public internet.
PUBLIC = "127.0.0.2"
BROWSER = BrowserOptions(has_sandbox=False)


class StubResolver(AbstractResolver):
    def __init__(self, names):
        self.names, self.asked = names, set()

    async def resolve(self, host, port=0, family=socket.AF_INET):
        self.asked.add(host)
        if host not in self.names:
            raise socket.gaierror(socket.EAI_NONAME, "not known")
        found = {"hostname": host, "host": self.names[host], "port": port}
        return [found | {"family": socket.AF_INET, "proto": 0, "flags": 0}]

    async def close(self):
        pass


class Rig:
    """`fetches` are the events. If `hints` is on, an engine takes them and gives hints back."""

    def __init__(self, folder, urls, *, names=None, sites=None, site=None, hints=False, **options):
        self._browser, self.pictures = (
            options.pop("browser", BROWSER),
            options.pop("pictures", None),
        )
        self.fetches, self.records, self.hints, self.engine = [], [], hints, Engine()
        self._urls = urls if isinstance(urls, dict) else dict.fromkeys(urls, PLAIN)
        self._folder, self.resolver = folder, StubResolver(names or {})
        self._sites = Sites(site or SiteOptions(delay_s=0, timeout_s=20, proxy=""), sites)
        self._options = FetchOptions(**options)
        self._started = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run()))

    def __enter__(self):
        self._thread.start()
        assert self._started.wait(30)
        return self

    def __exit__(self, *_):
        self.call(self._task.cancel)
        self._thread.join()

    def call(self, function, *arguments):
        self._loop.call_soon_threadsafe(function, *arguments)

    def wait(self, count):
        wait_until(lambda: len(self.fetches) >= count, f"{count} fetches: {self.fetches}", 30)
        return self.fetches[:count]

    def configure(self, text):
        """As if --sites had this text now."""
        (file := self._folder / "sites.toml").write_text(text)
        self.fetcher.downloader.sites = Sites(self._sites.default, file)

    def fetch(self, *urls):
        """Lists the pages, and has each fetched once, now. Gives the last one's event."""

        def latest(url):
            return next((each for each in self.fetches[before:][::-1] if each.url == url), None)

        def begin():
            self._urls = dict.fromkeys(urls, PLAIN) | self._urls
            self.fetcher.set_listed(self._urls)
            for page in map(self._schedule.page, self._urls):
                page.due = time.time() if page.url in urls else math.inf
                self._schedule.put(page)
            self.fetcher.set_share(lambda host: True)

        before = len(self.fetches)
        self.call(begin)
        wait_until(lambda: all(map(latest, urls)) and not self.fetcher._serving, "it is fetched")
        return latest(urls[-1])

    def alerts(self, url):
        """Those of a page since this was last asked."""
        found = [each for each in self.records if isinstance(each, Alert) and each.url == url]
        self.records = [each for each in self.records if each not in found]
        return found

    async def _run(self):
        self._loop, self._task = asyncio.get_running_loop(), asyncio.current_task()
        client = Client("tests", self.resolver, lambda address: address == PUBLIC)
        with (
            closing(Schedule(self._folder / "schedule")) as schedule,
            closing(CookieStore(self._folder / "cookies")) as cookies,
            suppress(asyncio.CancelledError),
        ):
            loader = PageLoader(client, self._browser, self._folder, self.pictures)
            async with client, aclosing(loader):
                self.fetcher = Fetcher(
                    self._options, self._sites, schedule, client, cookies, loader, self._send
                )
                self._schedule = schedule
                self.fetcher.set_listed(self._urls)
                self._started.set()
                await self.fetcher.run()

    async def _send(self, fetch):
        if self.hints:
            self.records += self.engine.process(fetch) + self.engine.notices()
            self.fetcher.hear(fetch.url, self.engine.recrawl_hint(fetch.url))
        self.fetches.append(fetch)
