"""The collector's public routes against an empty aiohttp route: python -m benchmarks.collector

One process serves both, and its CPU time is what counts, since the client shares the machine.
"""

import asyncio
import multiprocessing
import socket
from typing import NamedTuple
from urllib.parse import urlencode

import aiohttp
import psutil
from aiohttp import web
from msgspec.structs import replace

from pagetide.collecting.app import collector
from pagetide.collecting.news import PublicNews
from pagetide.collecting.options import CollectOptions
from pagetide.devtools.processes import LOOPBACK
from pagetide.devtools.simulation.site import simulate
from pagetide.engine.embedded import Engine
from pagetide.local.listening import address_of, listen, serving
from pagetide.model.events import Event
from pagetide.model.outputs import OutputTopic, encode_record

_ORIGIN = "https://news.example"
_PAGES, _REQUESTS, _CLIENTS, _ROUNDS = 10_000, 5000, 20, 3


class _Message(NamedTuple):
    url: str
    value: bytes
    topic: OutputTopic = "outlines"
    sent_at: float | None = None


async def _serve(empty: socket.socket, own: socket.socket) -> None:
    """Each page is the simulated one, with twelve headlines that are news."""

    async def nothing(_: web.Request) -> web.Response:
        return web.Response()

    async def send(_: Event) -> None:
        raise AssertionError("no visit is sent")

    site, engine = simulate(pages=1, days=2), Engine()
    for fetch in site.fetches(site.pages[0]):
        engine.process(fetch)
    outline = engine.outline(f"{_ORIGIN}/")
    assert outline
    options = CollectOptions(frozenset([_ORIGIN]), 10**9, 10**9, public=("*",))
    news, value = PublicNews(options), encode_record(replace(outline, blocks=[], items=[]))
    news.take(_Message(f"{_ORIGIN}/{n}", value) for n in range(_PAGES))
    news.is_current = True
    (bare := web.Application()).add_routes([web.get("/", nothing)])
    async with serving(bare, empty), serving(collector(options, send, news), own):
        await asyncio.Future()


async def _ask(urls: list[str], has: bytes) -> None:
    async def client(some: list[str]) -> None:
        for url in some:
            async with session.get(url, headers={"Origin": _ORIGIN}) as response:
                if response.status != 200 or has not in await response.read():
                    raise SystemExit(f"{url} gave status {response.status}, or no news")

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(client(urls[n::_CLIENTS]) for n in range(_CLIENTS)))


def main() -> None:
    empty, own = listen(LOOPBACK, 0), listen(LOOPBACK, 0)
    server = multiprocessing.get_context("fork").Process(
        target=lambda: asyncio.run(_serve(empty, own)), daemon=True
    )
    server.start()
    process = psutil.Process(server.pid)
    queries = (urlencode({"url": f"{_ORIGIN}/{n}", "t": 10**9 + n}) for n in range(_PAGES))
    routes = {
        "An empty route": ([address_of(empty)] * _REQUESTS, b""),
        "/since": ([f"{address_of(own)}since?{query}" for query in queries], b'"text"'),
        "/new": ([f"{address_of(own)}new?t={10**9 + n}" for n in range(_REQUESTS // 5)], b'"text"'),
        "/new as Atom": ([f"{address_of(own)}new?format=atom"] * (_REQUESTS // 20), b"<entry>"),
    }
    asyncio.run(_ask(routes["/new"][0][:1], b""))
    spent = dict.fromkeys(routes, 0.0)
    for name, (urls, has) in [*routes.items()] * _ROUNDS:
        before = sum(process.cpu_times()[:2])
        asyncio.run(_ask(urls, has))
        spent[name] += (sum(process.cpu_times()[:2]) - before) / len(urls) / _ROUNDS
    server.kill()
    for name, each_s in spent.items():
        share = spent["An empty route"] / each_s
        wanted = " (wanted: 0.2)" if name == "/since" else ""
        print(f"{name}: {1 / each_s:,.0f} requests a second, {share:.2f} of the empty one{wanted}")


if __name__ == "__main__":
    main()
