"""What does a rendered fetch cost, does memory stay flat, and do plain pages pay for it?

python -m benchmarks.browser [cost] [plain] [memory] [busy]

The sites are on loopback, made with libraries from npm. CPU time is that of this process and all
that it starts, but for the server. `memory` and `busy` take long, and run only if they are named.
"""

import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from playwright.sync_api import sync_playwright

from pagetide.devtools.simulation.prose import blurb
from pagetide.fetching.browser.options import system_browser
from pagetide.fetching.sites import SiteOptions
from pagetide.pictures.store import Pictures
from tests.fetching.rig import Rig
from tests.support.apps import REACT, Shop, are_right, watch_edits
from tests.support.browser import QUIET

GOODS, ROUNDS, VISITS = 60, 3, 10
LONG_RUN, WINDOW, PLAIN_FETCHES = 1000, 250, 1500
_PLAIN = "<script src=a.js></script>" + "".join(f"<p>{blurb(Random(n))}" for n in range(1000))
_servers: set[int] = set()


def serve(addresses: "multiprocessing.Queue[str]") -> None:
    """A shop in which one price differs at each fetch, so that each takes a screenshot."""
    with Shop(REACT) as shop:
        prices = count(100)
        goods = [{"name": f"Pot {n}", "about": blurb(Random(n)), "price": n} for n in range(GOODS)]
        shop.answers["/api/goods"] = shop.data(
            lambda: [goods[0] | {"price": next(prices)}, *goods[1:]]
        )
        shop.answers["/api/good"] = shop.data(lambda: [goods[0] | {"price": next(prices)}])
        shop.answers["/short"] = REACT.replace("/api/goods", "/api/good")
        shop.answers["/plain"] = 200, {"Set-Cookie": "seen=1"}, _PLAIN
        addresses.put(shop.url)
        time.sleep(24 * 3600)


def family() -> list[psutil.Process]:
    own = psutil.Process()
    return [each for each in (own, *own.children(recursive=True)) if each.pid not in _servers]


def summed(figure: Callable[[psutil.Process], float]) -> float:
    total = 0.0
    for process in family():
        with suppress(psutil.Error):
            total += figure(process)
    return total


def measured(visit: Callable[[], object]) -> tuple[float, float]:
    """Seconds of CPU and of the clock for one, after two that warm it up."""

    def cpu_s() -> float:
        time.sleep(1)  # until the last tab's process has ended
        return summed(lambda process: sum(process.cpu_times()[:4]))

    visit(), visit()
    before_s, began = cpu_s(), time.monotonic()
    for _ in range(VISITS):
        visit()
    took_s = time.monotonic() - began
    return (cpu_s() - before_s) / VISITS, took_s / VISITS


@contextmanager
def fetcher(*urls: str, **options: object) -> Iterator[Rig]:
    with (
        TemporaryDirectory() as name,
        Rig(Path(name), urls, pictures=Pictures(Path(name, "pictures")), **options) as rig,
    ):
        yield rig


def bare(url: str) -> tuple[float, float]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=system_browser(), args=QUIET)

        def visit() -> None:
            with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
                (page := context.new_page()).goto(url, wait_until="networkidle")
                page.get_by_text("Pot 59").wait_for()  # on a busy machine it is not drawn by then
                page.content()
                page.screenshot(full_page=True, type="jpeg", quality=70)

        return measured(visit)


def rendered(url: str) -> tuple[float, float]:
    with fetcher() as rig:
        found = measured(lambda: rig.fetch(url))
        assert len({fetch.picture for fetch in rig.fetches} - {None}) == len(rig.fetches)
        return found


def cost(site: str) -> None:
    rounds = [(*bare(f"{site}/"), *rendered(f"{site}/")) for _ in range(ROUNDS)]
    bare_s, bare_took_s, own_s, took_s = map(median, zip(*rounds, strict=True))
    print(f"A React page of {GOODS} cards; the median of {ROUNDS} rounds of {VISITS}")
    print(f"A bare visit with a screenshot: {bare_s:.2f} s of CPU, in {bare_took_s:.2f} s")
    print(f"A rendered fetch with one: {own_s:.2f} s of CPU, in {took_s:.2f} s")
    print(f"{own_s / bare_s:.2f} times the CPU (wanted: 1.3), {took_s / bare_took_s:.2f} the time")


def plain(site: str) -> None:
    """With an engine that has confirmed the page, as after its first fetch."""

    def cpu_s(render: str, cookies: bool) -> float:
        options = SiteOptions(0, 20, "", render=render, cookies=cookies)
        with fetcher(f"{site}/plain", site=options, every_s=0.001, hints=True) as rig:
            rig.wait(20)
            began_s, before = time.process_time(), len(rig.fetches)
            rig.wait(before + PLAIN_FETCHES)
            return (time.process_time() - began_s) / (len(rig.fetches) - before)

    rounds = [(cpu_s("never", False), cpu_s("auto", True)) for _ in range(ROUNDS)]
    without_s, own_s = map(median, zip(*rounds, strict=True))
    print(f"A plain page of {len(_PLAIN) // 1000} KB, with a script and a cookie, and its engine:")
    print(f"{own_s * 1000:.2f} ms, {own_s / without_s:.2f} times that with no browser or cookies")


def memory(site: str) -> None:
    samples: list[list[float]] = [[] for _ in range(LONG_RUN // WINDOW)]
    with fetcher() as rig:
        for n in range(LONG_RUN):
            assert rig.fetch(f"{site}/short").rendered
            rig.fetches.clear()
            if n % 10 == 5:
                samples[n // WINDOW].append(
                    summed(lambda each: each.memory_full_info().pss) / 2**20
                )
                print(n, round(samples[n // WINDOW][-1]), end="\r", file=sys.stderr)
    print(f"MiB of all processes over {LONG_RUN:,} fetches, median and most of each {WINDOW}:")
    print(", ".join(f"{median(window):.0f} ({max(window):.0f})" for window in samples))


def spin() -> None:
    until = time.monotonic() + 3600
    while time.monotonic() < until:
        pass


def busy(_: str) -> None:
    loops = 2 * len(os.sched_getaffinity(0))
    with ExitStack() as stack:
        for _ in range(loops):
            (process := multiprocessing.get_context("spawn").Process(target=spin)).start()
            stack.callback(process.kill)
        rig = stack.enter_context(fetcher(site=SiteOptions(0, 30, ""), hints=True))
        sites = watch_edits(rig, quiet_rounds=20, with_swagger=True)
    failed = sum(fetch.error is not None for fetch in rig.fetches)
    print(f"Beside {loops} busy loops, React, Vue, Lit and Swagger UI at once: {failed} of")
    print(f"{len(rig.fetches)} fetches failed; right alerts: {[*map(are_right, sites)]}")


def main() -> None:
    context = multiprocessing.get_context("spawn")
    server = context.Process(target=serve, args=(addresses := context.Queue(),), daemon=True)
    server.start()
    _servers.add(server.pid or 0)
    site = addresses.get(timeout=300)
    parts = {part.__name__: part for part in (cost, plain, memory, busy)}
    for name in sys.argv[1:] or ("cost", "plain"):
        parts[name](site)


if __name__ == "__main__":
    main()
