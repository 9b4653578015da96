"""The worker on made-up volume: visits, many pages, a long backlog, and a restore."""

import random
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from benchmarks.worker.rig import Rig, metric
from pagetide.kafka.topics import VISITS
from pagetide.model.events import Fetch, Visit

_START = datetime(2024, 1, 1, tzinfo=UTC)
_VISITS = 300_000
_LINKS = 20
_MIXED_EVENTS = 10_000
_FEW_PAGES, _SPREAD_PAGES, _SPREAD_ROUNDS = 50, 6000, 3


def visits(rig: Rig, sample: Sequence[Fetch]) -> Iterator[str]:
    """On 100 pages, by 20,000 visitors who each keep to five of them."""

    def log() -> Iterator[Visit]:
        rng = random.Random(1)
        for second in range(_VISITS):
            visitor = rng.randrange(20_000)
            url = _url((visitor + rng.randrange(5)) % 100)
            yield Visit(url, f"visitor-{visitor}", _START + timedelta(seconds=second))

    empty_s = 0.0
    for name, packed in (("Single", False), ("Packed", True)):
        with rig.deployment() as deployment:
            deployment.send_all(log(), packed=packed)
            if not packed:
                config = deployment.config
                where = [
                    config.bootstrap,
                    config.topic(VISITS),
                    "100000",
                    str(rig.folder / "faust"),
                ]
                command = [sys.executable, "-m", "benchmarks.worker.empty_agent", *where]
                empty_s = float(subprocess.run(command, check=True, capture_output=True).stdout)
                yield f"An empty Faust agent: {empty_s * 1e6:.0f} µs of CPU for a message"
            cost = deployment.work_off()
        each_s = cost.cpu_s / _VISITS
        yield (
            f"{name} visits: {each_s * 1e6:.0f} µs each, {empty_s / each_s:.1f} times that rate; "
            f"{cost.changelog_bytes / _VISITS:.0f} bytes of changelog each"
        )


def spread(rig: Rig, sample: Sequence[Fetch]) -> Iterator[str]:
    """As many visits as there are pages: all to a few pages, and then one to each. Every page has
    a history and an audience, and the worker has nothing in memory."""
    with rig.deployment() as deployment:
        deployment.send_all(history(_SPREAD_PAGES), packed=True)
        deployment.work_off_profiles(_SPREAD_PAGES)
        costs = dict.fromkeys((_FEW_PAGES, _SPREAD_PAGES), 0.0)
        for hour, pages in enumerate([*costs] * _SPREAD_ROUNDS, 8):
            at = _START + timedelta(hours=hour)
            deployment.send_all(
                Visit(_url(n % pages), f"v{n // pages}", at) for n in range(_SPREAD_PAGES)
            )
            before = deployment.profiles()
            costs[pages] += deployment.work_off().cpu_s / _SPREAD_PAGES / _SPREAD_ROUNDS
            if deployment.profiles() - before < pages:
                raise SystemExit("the worker stopped before it had published every profile")
    dense, thin = costs.values()
    yield (
        f"A visit among {_SPREAD_PAGES:,} pages: {thin * 1e6:.0f} µs; among {_FEW_PAGES}: "
        f"{dense * 1e6:.0f} µs. That is {thin / dense:.1f} times (wanted: 4)"
    )


def clicks(rig: Rig, sample: Sequence[Fetch]) -> Iterator[str]:
    """The same visits without and with a referrer. Each page links to the next twenty."""

    def page(number: int, pages: int) -> Fetch:
        fetch, numbers = _fetch(number, 0, 12), range(number + 1, number + _LINKS + 1)
        links = "".join(f'<li><a href="{_url(n % pages)}">Article {n}</a>' for n in numbers)
        return replace(fetch, body=str(fetch.body).replace("</main>", f"<ul>{links}</ul></main>"))

    def log(pages: int, count: int, day: int, has_referrer: bool) -> Iterator[Visit]:
        rng = random.Random(1)
        for n in range(count):
            referrer = _url((n - rng.randint(1, _LINKS)) % pages) if has_referrer else None
            at = _START + timedelta(days=day, seconds=n / 10)
            yield Visit(_url(n % pages), f"visitor-{rng.randrange(200)}", at, referrer)

    for pages, count in ((100, _VISITS // 3), (_SPREAD_PAGES // 2, _SPREAD_PAGES // 2)):
        with rig.deployment() as deployment:
            deployment.send_all(page(number, pages) for number in range(pages))
            deployment.send_all(log(pages, max(count, 25 * pages), 0, True), packed=True)
            deployment.work_off_profiles(pages)
            costs = {False: 0.0, True: 0.0}
            for day, has_referrer in enumerate([*costs] * 2, 1):
                deployment.send_all(log(pages, count, day, has_referrer))
                costs[has_referrer] += deployment.work_off().cpu_s / count / 2
        plain, clicked = costs.values()
        yield (
            f"{count:,} visits to {pages:,} pages: {plain * 1e6:.0f} µs each, and with a referrer "
            f"{clicked * 1e6:.0f} µs. That is {clicked / plain:.2f} times (wanted: 2)"
        )


def history(pages: int) -> Iterator[Fetch | Visit]:
    """Four versions and four answers of 304, and three visitors who come each time."""
    for hour in range(8):
        at = _START + timedelta(hours=hour)
        for page in range(pages):
            yield Fetch(_url(page), at, "", 304) if hour % 2 else _fetch(page, hour, 12)
            yield from (Visit(_url(page), f"v{visitor}", at) for visitor in range(3))


def many_pages(rig: Rig, sample: Sequence[Fetch]) -> Iterator[str]:
    """The same mix of edits and visits on small pages, picked at random from all that are known."""
    with rig.deployment() as deployment:
        known, rng, costs = 0, random.Random(1), []
        for pages in (10_000, 300_000):
            deployment.send_all(_fetch(page, 0, 12) for page in range(known, pages))
            peak_mb, known = deployment.work_off().peak_mb, pages
            deployment.work_off_profiles(_MIXED_EVENTS)
            picked = rng.sample(range(pages), _MIXED_EVENTS)
            at = _START + timedelta(hours=pages)
            deployment.send_all(
                _fetch(page, pages // 10_000, 12) if n % 2 else Visit(_url(page), f"v{n}", at)
                for n, page in enumerate(picked)
            )
            cost = deployment.work_off()
            costs.append(cost.cpu_s / _MIXED_EVENTS)
            yield (
                f"With {pages:,} pages: {costs[-1] * 1e6:.0f} µs for an event, "
                f"{costs[-1] / costs[0]:.2f} times; at most {max(peak_mb, cost.peak_mb):.0f} MB"
            )
        worker = deployment.worker()
        on_disk = sum(file.stat().st_size for file in worker.data.glob("*/*.sst"))
        shutil.rmtree(worker.data)
        with worker:
            took_s = metric(worker, "pagetide_restore_seconds")
    yield f"Restoring {known:,} pages, {on_disk / 1e6:.0f} MB on disk, from nothing: {took_s:.1f} s"


def far_behind(rig: Rig, sample: Sequence[Fetch]) -> Iterator[str]:
    pages, rounds, paragraphs = 300, 4, 6000
    with rig.deployment() as deployment:
        deployment.send_all(
            _fetch(p, hour, paragraphs) for hour in range(rounds) for p in range(pages)
        )
        cost = deployment.work_off()
    size = len(_fetch(0, 0, paragraphs).body) / 1e6
    yield f"Behind by {pages * rounds:,} fetches of {size:.1f} MB: at most {cost.peak_mb:.0f} MB"


def _url(page: int) -> str:
    return f"https://example.org/articles/{page}"


_WORDS = ["".join(random.Random(n).choices("etaoinshrdlucmfw", k=2 + n % 7)) for n in range(5000)]
_SENTENCES = [" ".join(random.Random(n).choices(_WORDS, k=26)) for n in range(10_000)]


def _fetch(page: int, hour: int, paragraphs: int) -> Fetch:
    """Each hour, another paragraph of the page has been rewritten."""
    texts = random.Random(page).sample(_SENTENCES, paragraphs)
    texts[hour % paragraphs] += f" and so it was at hour {hour}"
    body = "".join(f"<p>{text}.</p>\n" for text in texts)
    html = f"<!doctype html><title>Article {page}</title><main>{body}</main></html>"
    return Fetch(_url(page), _START + timedelta(hours=hour), html, content_type="text/html")
