"""Does the site stage's cost for a page stay flat as a site grows?

python -m benchmarks.sites

Every page of one site reports its blocks, and then the same edit to a banner.
"""

import time
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from pagetide import Fetch, Settings
from pagetide.engine.shard import Shard
from pagetide.engine.state.store import MemoryStore
from pagetide.sites.reports import SiteReport

SIZES = (1000, 100_000)
_BATCH = 200
_START = datetime(2026, 3, 1, tzinfo=UTC)


def one_pages_reports() -> list[SiteReport]:
    shard = Shard(Settings(), MemoryStore(), publishes=False, forwards_reports=True)
    menu = "".join(f"<li><a href=/{n}>Aisle {n}</a>" for n in range(100))
    for day, banner in enumerate(("Free delivery", "Closed on Friday")):
        body = f"<div>{banner}</div><nav>{menu}</nav><h1>Kettle</h1><p>It boils water.</p>"
        shard.apply(Fetch("https://shop.example/", _START + timedelta(days=day), body), time.time())
    return shard.take_reports()


def run(pages: int) -> tuple[float, int, list[str]]:
    """The CPU time for a report, the bytes stored, and the outputs' topics."""
    store, topics = MemoryStore(), []
    shard, reports, began = Shard(Settings(), store), one_pages_reports(), time.process_time()

    def commit() -> None:
        batch = shard.drain()
        store.write(batch.writes)
        topics.extend(output.topic for output in batch.outputs)

    for report in reports:
        for page in range(pages):
            url = f"{report.url}{page}"
            sightings = [
                replace(s, occasion=replace(s.occasion, url=url)) for s in report.sightings
            ]
            shard.apply_report(replace(report, url=url, sightings=sightings), report.at)
            if page % _BATCH == 0:
                commit()
    shard.release(reports[-1].at)
    commit()
    stored = sum(len(key) + len(value) for key, value in store.entries.items())
    return (time.process_time() - began) / pages / len(reports), stored, topics


def main() -> None:
    for pages in SIZES:
        cpu_s, stored, topics = run(pages)
        told = f"{topics.count('notices')} notice, {topics.count('alerts')} alerts"
        print(
            f"{pages:,} pages: {cpu_s * 1e6:.0f} µs a report, {stored / 1000:.0f} KB stored, {told}"
        )


if __name__ == "__main__":
    main()
