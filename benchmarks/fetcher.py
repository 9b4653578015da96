"""How fast is one `pagetide fetch` with a long list, and how large?

python -m benchmarks.fetcher

The hosts are ports on loopback, served by another process, and the events go to a local broker. The
baseline is a bare aiohttp client that downloads the same pages and does nothing with them.
"""

import asyncio
import gzip
import multiprocessing
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import aiohttp
import psutil
from aiohttp import web

from pagetide.devtools.broker import LocalBroker
from pagetide.devtools.processes import LOOPBACK
from pagetide.devtools.simulation.prose import blurb
from pagetide.kafka.cluster import connect, log_offsets
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.topics import ensure_topics

URLS, HOSTS, PARTITIONS = 100_000, 500, 8
_WARM_UP, _MEASURED_S, _LONGEST_S = 2000, 30, 300
_PAGE = "".join(f"<p>{blurb(Random(n))}</p>" for n in range(1000)).encode()[:100_000]


def serve(listeners: list[socket.socket]) -> None:
    body, headers = gzip.compress(_PAGE), {"Content-Encoding": "gzip"}

    async def answer(request: web.Request) -> web.Response:
        if request.path == "/robots.txt":
            return web.Response(text="User-agent: *\nDisallow: /private\n")
        return web.Response(body=body, headers=headers, content_type="text/html")

    app = web.Application()
    app.router.add_get("/{path}", answer)
    web.run_app(app, sock=listeners, print=None, access_log=None)


async def bare_cpu_s(urls: list[str]) -> float:
    async def download(session: aiohttp.ClientSession, some: list[str]) -> None:
        for url in some:
            async with session.get(url) as response:
                await response.read()

    began = time.process_time()
    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(download(session, urls[n::64]) for n in range(64)))
    return (time.process_time() - began) / len(urls)


def measure(kafka: KafkaConfig, fetcher: psutil.Process) -> tuple[float, float, int]:
    """Events a second, CPU time for each, and the peak of memory from the start."""
    admin, places = connect(kafka), [(kafka.topic("fetches"), n) for n in range(PARTITIONS)]
    samples: list[tuple[float, int, float]] = []
    peak = 0
    for _ in range(_LONGEST_S * 5):
        peak = max(peak, fetcher.memory_info().rss)
        if (count := sum(log_offsets(admin, places, "latest").values())) >= _WARM_UP:
            samples.append((time.monotonic(), count, sum(fetcher.cpu_times()[:2])))
            seconds, events, cpu_s = (b - a for a, b in zip(samples[0], samples[-1], strict=True))
            if seconds >= _MEASURED_S:
                return events / seconds, cpu_s / events, peak
        time.sleep(0.2)
    raise SystemExit(f"the fetcher sent only {count} events in {_LONGEST_S} s")


def main() -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        listeners = [socket.create_server((LOOPBACK, 0)) for _ in range(HOSTS)]
        ports = [listener.getsockname()[1] for listener in listeners]
        server = multiprocessing.get_context("fork").Process(target=serve, args=(listeners,))
        server.start()
        stack.callback(server.kill)
        urls = [f"http://{LOOPBACK}:{ports[n % HOSTS]}/page-{n}" for n in range(URLS)]
        (folder / "urls.txt").write_text("\n".join(urls))
        bare_s = asyncio.run(bare_cpu_s(urls[:5000]))

        kafka = KafkaConfig(stack.enter_context(LocalBroker(folder / "broker")).bootstrap)
        ensure_topics(kafka, PARTITIONS, None)
        command = [sys.executable, "-m", "pagetide", "fetch", "urls.txt", "--bootstrap"]
        fetcher = stack.enter_context(subprocess.Popen([*command, kafka.bootstrap], cwd=folder))
        stack.callback(fetcher.terminate)
        rate, cpu_s, peak = measure(kafka, psutil.Process(fetcher.pid))
    print(f"{URLS:,} URLs on {HOSTS} hosts, pages of {len(_PAGE) // 1000} KB, default options")
    print(f"{rate:.0f} fetches a second (wanted: 200; the delay allows {HOSTS})")
    print(f"{cpu_s * 1000:.2f} ms of CPU for each, {cpu_s / bare_s:.1f} times a bare client's")
    print(f"{peak / 1e6:.0f} MB at the peak (wanted: under 500)")


if __name__ == "__main__":
    main()
