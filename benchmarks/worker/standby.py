"""How long pages go unserved when a worker is killed with its disk, with and without standbys."""

import base64
import random
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

from benchmarks.worker.rig import Deployment, Rig, metric
from pagetide.devtools.launch import LocalWorker
from pagetide.kafka.reading import TopicReader
from pagetide.kafka.topics import partition_for
from pagetide.model.events import Fetch

_START = datetime(2024, 1, 1, tzinfo=UTC)
_SESSION_S = 6
# For each of two workers, so that the one that is killed has this much.
_STATE_MB = 800
_PAGE_BYTES, _LINE_BYTES, _PAGES_AT_ONCE = 100_000, 3000, 500


def failover(rig: Rig, sample: Sequence[Fetch]) -> Iterator[str]:
    with rig.deployment() as deployment, ExitStack() as stack:

        def start(name: str, replicas: int) -> LocalWorker:
            options = f"--standby-replicas={replicas}", f"--session-timeout={_SESSION_S}s"
            worker = LocalWorker(
                deployment.config, deployment.folder / name, [*options, "--outlines=off"]
            )
            return stack.enter_context(worker)

        first, second = start("first", 1), start("second", 1)
        _until_shared(deployment, first, second, standbys=True)
        pages = 0
        while (lost_mb := metric(first, "pagetide_state_bytes") / 1e6) < _STATE_MB:
            deployment.send_all(map(_page, range(pages, pages + _PAGES_AT_ONCE)))
            pages += _PAGES_AT_ONCE
            deployment.wait(first, second)
        _until_shared(deployment, first, second, standbys=True)
        warm_s = _outage_s(deployment, first, 1)

        # The same partitions' worth again, for a worker that has no copy of them.
        second.stop()
        shutil.rmtree(second.data)
        first, second = start("first", 0), start("second", 0)
        _until_shared(deployment, first, second, standbys=False)
        cold_mb = metric(first, "pagetide_state_bytes") / 1e6
        cold_s = _outage_s(deployment, first, 2)
    yield (
        f"After a kill and the session timeout, a standby serves {lost_mb:.0f} MB again in "
        f"{warm_s:.1f} s, and a restore {cold_mb:.0f} MB in {cold_s:.1f} s: {cold_s / warm_s:.1f} "
        f"times as long ({pages:,} pages)"
    )


def _outage_s(deployment: Deployment, victim: LocalWorker, hour: int) -> float:
    """From the end of the session timeout until a subscriber has, of every partition, the change
    record of a fetch that was sent after the kill."""
    urls = {partition_for(url, deployment.partitions): url for url in map(_url, range(200))}
    waiting = set(urls.values())
    with TopicReader(deployment.config, ["changes"], "end") as reader:
        victim.kill()
        killed = time.monotonic()
        deployment.send_all(Fetch(url, _START + timedelta(hours=hour), "", 304) for url in waiting)
        shutil.rmtree(victim.data)
        while waiting:
            for message in reader.poll():
                assert b'"kind":"unchanged"' in (message.value or b""), "its state was lost"
                waiting.discard(message.url)
        return time.monotonic() - killed - _SESSION_S


def _until_shared(deployment: Deployment, *workers: LocalWorker, standbys: bool) -> None:
    """And until they have nothing left to do. Their readings are up to 5 s old."""

    def is_so(worker: LocalWorker) -> bool:
        worker.check()
        return (
            worker.ready()
            and metric(worker, "pagetide_partitions") == deployment.partitions / len(workers)
            and ("pagetide_standby_lag_messages{" in worker.get("/metrics")[1]) == standbys
            and metric(worker, "pagetide_standby_lag_messages") == 0
            and metric(worker, "pagetide_state_bytes") > 0
        )

    while not all(map(is_so, workers)):
        time.sleep(1)


def _url(page: int) -> str:
    return f"https://example.org/{page}"


def _page(number: int) -> Fetch:
    """Text that does not compress, which makes much state for little work."""
    text = base64.encodebytes(random.Random(number).randbytes(_PAGE_BYTES)).replace(b"\n", b"")
    lines = (text[at : at + _LINE_BYTES] for at in range(0, len(text), _LINE_BYTES))
    return Fetch(_url(number), _START, b"\n".join(lines).decode(), content_type="text/plain")
