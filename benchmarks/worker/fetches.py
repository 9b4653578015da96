"""The worker on the sample's fetches: CPU against `analyze`, bytes, latency and two workers."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from msgspec.structs import replace

from benchmarks.worker.rig import Deployment, Rig, children_cpu_s, metric
from pagetide.devtools.launch import LocalWorker
from pagetide.engine.shard import Shard
from pagetide.engine.state import patches
from pagetide.engine.state.encoding import framed
from pagetide.engine.state.schema import PATCH
from pagetide.engine.state.store import Batch, MemoryStore
from pagetide.kafka.reading import TopicReader
from pagetide.model.codec import encode_event
from pagetide.model.events import Fetch
from pagetide.model.records import Alert
from pagetide.model.settings import Settings

# The key and value with which each batch stores its input offsets, at their longest.
_OFFSETS_BYTES = 60


def against_analyze(rig: Rig, sample: Sequence[Fetch]) -> Iterator[str]:
    analyze_s = _analyze(rig.folder, sample) - _analyze(rig.folder, sample[:1])
    with rig.deployment() as deployment:
        deployment.send_all(sample)
        cost = deployment.work_off()
        files = [f for kind in ("sst", "log") for f in deployment.folder.glob(f"*/*/*.{kind}")]
        on_disk = sum(file.stat().st_size for file in files)
    each = 1000 / len(sample)
    yield (
        f"CPU for a fetch: worker {cost.cpu_s * each:.2f} ms, analyze {analyze_s * each:.2f} ms, "
        f"{cost.cpu_s / analyze_s:.2f} times; {cost.peak_mb:.0f} MB"
    )
    latest = {fetch.url: fetch.body for fetch in sample}.values()
    html = sum(len(body.encode() if isinstance(body, str) else body) for body in latest)
    yield f"State on disk: {on_disk / html:.2f} of the pages' HTML"


def changelog(rig: Rig, sample: Sequence[Fetch]) -> Iterator[str]:
    """At the worst, each fetch is a batch of its own and has its profile published."""
    store, now = MemoryStore(), time.time()
    shard = Shard(Settings(), store)
    sizes: dict[str, list[tuple[int, int]]] = {}

    def commit() -> tuple[Batch, int, int]:
        """The batch, its bytes, and its bytes with whole records in place of patches."""
        batch, size, whole = shard.drain(), _OFFSETS_BYTES, _OFFSETS_BYTES
        store.write(batch.writes)
        for key, value in batch.writes.items():
            record = patches.read(key[1:], store.get) if value and key.startswith(PATCH) else None
            size += len(key) + len(value or b"")
            whole += len(key) + len(framed(record[1]) if record else value or b"")
        return batch, size, whole

    for fetch in sample:
        shard.apply(fetch, now)
        batch, size, whole = commit()
        shard.settle(now)
        _, more, more_whole = commit()
        (verdict,) = (name for name in batch.counts if not name.startswith("gate_"))
        name = "unchanged or invisible" if verdict in ("unchanged", "invisible") else verdict
        sizes.setdefault(name, []).append((size + more, whole + more_whole))
    for verdict, found in sorted(sizes.items()):
        patched, unpatched = (
            f"median {statistics.median(each):,.0f}, mean {statistics.mean(each):,.0f}"
            for each in zip(*found, strict=True)
        )
        yield (
            f"Bytes of changelog for {len(found)} fetches that are {verdict}: {patched}; "
            f"with no patches: {unpatched}"
        )


def latency(rig: Rig, sample: Sequence[Fetch]) -> Iterator[str]:
    with rig.deployment() as deployment:
        deployment.send_all(sample)
        with deployment.worker() as worker:
            began = time.monotonic()
            deployment.wait(worker)
            top_rate = len(sample) / (time.monotonic() - began)
    with rig.deployment() as deployment, deployment.worker() as worker:
        before = _cpu_s(worker)
        waits = _waits(deployment, _in_turns(sample), top_rate / 2)
        each_s = (_cpu_s(worker) - before) / len(sample)
    cuts = statistics.quantiles(waits, n=100, method="inclusive")
    yield (
        f"Input to alert at {top_rate / 2:.0f} fetches/s, half the top rate: p50 "
        f"{cuts[49] * 1000:.0f} ms, p99 {cuts[98] * 1000:.0f} ms, of {len(waits)} alerts"
    )
    yield f"CPU for a fetch at that rate, with no idle run taken off: {each_s * 1000:.1f} ms"


def two_workers(rig: Rig, sample: Sequence[Fetch]) -> Iterator[str]:
    """Each page's first fetches under many URLs: a few pages would split by luck."""
    firsts = _in_turns(sample)[: 2 * len({fetch.url for fetch in sample})]
    copies = range(4000 // len(firsts) + 1)
    with rig.deployment() as deployment, deployment.worker() as a, deployment.worker("b") as b:
        while not all(
            w.ready() and metric(w, "pagetide_partitions") < deployment.partitions for w in (a, b)
        ):
            time.sleep(0.2)
        before = _cpu_s(a), _cpu_s(b)
        deployment.send_all(replace(f, url=f"{f.url}/{n}") for f in firsts for n in copies)
        deployment.wait(a, b)
        cpu = _cpu_s(a) - before[0], _cpu_s(b) - before[1]
        done = [metric(worker, "pagetide_fetches_total") for worker in (a, b)]
    yield (
        f"Two workers: the busier has {max(done) / sum(done):.0%} of the fetches and "
        f"{max(cpu) / sum(cpu):.0%} of the CPU time"
    )


def _cpu_s(worker: LocalWorker) -> float:
    return float(sum(psutil.Process(worker.process.pid).cpu_times()[:2]))


def _in_turns(sample: Sequence[Fetch]) -> list[Fetch]:
    """Each page's first fetch, then each page's second, as a crawler would bring them."""
    seen: dict[str, int] = {}
    turns: list[tuple[int, int]] = []
    for fetch in sample:
        seen[fetch.url] = seen.get(fetch.url, 0) + 1
        turns.append((seen[fetch.url], len(turns)))
    return [sample[index] for _, index in sorted(turns)]


def _waits(deployment: Deployment, sample: Sequence[Fetch], rate: float) -> list[float]:
    """From when a fetch was due to be sent until a subscriber has its alert."""
    with TopicReader(deployment.config, ["alerts"]) as reader, ThreadPoolExecutor(1) as pool:
        start = time.monotonic() + 1
        due = {(f.url, f.fetched_at): start + n / rate for n, f in enumerate(sample)}

        def send() -> None:
            for fetch in sample:
                time.sleep(max(0, due[fetch.url, fetch.fetched_at] - time.monotonic()))
                deployment.send(fetch)
            deployment.wait()
            time.sleep(1)

        sending, waits = pool.submit(send), []
        while not sending.done():
            for message in reader.poll():
                if isinstance(alert := message.record(), Alert):
                    waits.append(time.monotonic() - due[alert.url, alert.fetched_at])
        sending.result()
    return waits


def _analyze(folder: Path, sample: Sequence[Fetch]) -> float:
    file = folder / "sample.jsonl"
    with file.open("wb") as lines:
        lines.writelines(encode_event(fetch) + b"\n" for fetch in sample)
    before = children_cpu_s()
    command = [sys.executable, "-m", "pagetide", "analyze", str(file), "--out", str(folder / "out")]
    subprocess.run([*command, "--jobs", "1"], check=True, capture_output=True)
    return children_cpu_s() - before
