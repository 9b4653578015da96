"""The fetcher in a thread of the test's own process."""

import asyncio
import socket
import threading
from contextlib import closing, suppress

from aiohttp.abc import AbstractResolver

from pagetide import Engine
from pagetide.fetching.fetcher import Fetcher, FetchOptions
from pagetide.fetching.http import Client
from pagetide.fetching.schedule import Schedule
from pagetide.fetching.sites import SiteOptions, Sites
from tests.support.kafka import wait_until

# Tests reach nothing but loopback, so one of its addresses plays the public internet.
PUBLIC = "127.0.0.2"


class StubResolver(AbstractResolver):
    def __init__(self, names):
        self.names = names

    async def resolve(self, host, port=0, family=socket.AF_INET):
        if host not in self.names:
            raise socket.gaierror(socket.EAI_NONAME, "not known")
        found = {"hostname": host, "host": self.names[host], "port": port}
        return [found | {"family": socket.AF_INET, "proto": 0, "flags": 0}]

    async def close(self):
        pass


class Rig:
    """`fetches` are the events. If `hints` is on, an engine takes them and gives hints back."""

    def __init__(self, folder, urls, *, names=None, sites=None, site=None, hints=False, **options):
        self.fetches, self.records, self.hints, self.engine = [], [], hints, Engine()
        self._folder, self._urls, self._names = folder, urls, names or {}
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

    async def _run(self):
        self._loop, self._task = asyncio.get_running_loop(), asyncio.current_task()
        client = Client("tests", StubResolver(self._names), lambda address: address == PUBLIC)
        with (
            closing(Schedule(self._folder / "schedule")) as schedule,
            suppress(asyncio.CancelledError),
        ):
            async with client:
                self.fetcher = Fetcher(self._options, self._sites, schedule, client, self._send)
                self.fetcher.set_listed(dict.fromkeys(self._urls))
                self._started.set()
                await self.fetcher.run()

    async def _send(self, fetch):
        if self.hints:
            self.records += self.engine.process(fetch)
            self.fetcher.hear(fetch.url, self.engine.recrawl_hint(fetch.url))
        self.fetches.append(fetch)
