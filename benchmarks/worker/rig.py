"""Running workers on input that waits for them, and reading what that cost."""

import itertools
import resource
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil
from confluent_kafka import Producer
from prometheus_client.parser import text_string_to_metric_families

from pagetide.devtools.launch import LocalWorker
from pagetide.kafka.admin.progress import WorkerProgress
from pagetide.kafka.cluster import connect, log_offsets
from pagetide.kafka.config import KafkaConfig, producer_settings
from pagetide.kafka.topics import FETCHES, VISITS, delete_topics, ensure_topics, partition_for
from pagetide.model.codec import encode_event
from pagetide.model.events import Event, Fetch

VISITS_PER_PACK = 500


class Cost(NamedTuple):
    """`cpu_s` leaves out starting and stopping, and includes publishing every profile."""

    cpu_s: float
    peak_mb: float
    changelog_bytes: float


class Deployment:
    """Topics with the default settings, and a producer that keys by page."""

    def __init__(self, config: KafkaConfig, folder: Path) -> None:
        self.config, self.folder = config, folder
        self.partitions = ensure_topics(config)
        self._producer = Producer(producer_settings(config))

    def worker(self, name: str = "worker") -> LocalWorker:
        return LocalWorker(self.config, self.folder / name)

    def send(self, event: Event) -> None:
        topic = FETCHES if isinstance(event, Fetch) else VISITS
        self._produce(topic, partition_for(event.url, self.partitions), encode_event(event))

    def send_all(self, events: Iterable[Event], *, packed: bool = False) -> None:
        packs: list[list[bytes]] = [[] for _ in range(self.partitions)]
        for event in events:
            if isinstance(event, Fetch) or not packed:
                self.send(event)
                continue
            partition = partition_for(event.url, self.partitions)
            packs[partition].append(encode_event(event))
            if len(packs[partition]) == VISITS_PER_PACK:
                self._send_pack(partition, packs[partition])
        for partition, pack in enumerate(packs):
            if pack:
                self._send_pack(partition, pack)
        self._producer.flush()

    def wait(self, *workers: LocalWorker) -> None:
        def watch(_: int) -> None:
            for worker in workers:
                worker.check()

        WorkerProgress(self.config).wait(watch=watch)

    def profiles(self) -> int:
        """How many have been published, and a few more for the transactions' markers."""
        places = [(self.config.topic("pages"), n) for n in range(self.partitions)]
        return sum(log_offsets(connect(self.config), places, "latest").values())

    def work_off_profiles(self, pages: int) -> None:
        """A worker that stops publishes for a limited time, and leaves the rest to its next run."""
        before = -pages
        while (published := self.profiles()) > before + pages / 10:
            self._run()
            before = published

    def work_off(self) -> Cost:
        """Run one worker until all input is applied, and then one with nothing to do."""
        busy, idle = self._run(), self._run()
        return busy._replace(cpu_s=busy.cpu_s - idle.cpu_s)

    def _run(self) -> Cost:
        before, peak = children_cpu_s(), 0
        with self.worker() as worker:
            process = psutil.Process(worker.process.pid)

            def watch(_: int) -> None:
                nonlocal peak
                worker.check()
                peak = max(peak, process.memory_info().rss)

            WorkerProgress(self.config).wait(watch=watch)
            written = metric(worker, "pagetide_changelog_bytes_total")
        return Cost(children_cpu_s() - before, peak / 1e6, written)

    def _send_pack(self, partition: int, pack: list[bytes]) -> None:
        self._produce(VISITS, partition, b"[%b]" % b",".join(pack))
        pack.clear()

    def _produce(self, topic: str, partition: int, value: bytes) -> None:
        while True:
            try:
                self._producer.produce(self.config.topic(topic), value, partition=partition)
                return
            except BufferError:
                self._producer.poll(0.05)


class Rig:
    def __init__(self, bootstrap: str, folder: Path) -> None:
        self.folder = folder
        self._bootstrap = bootstrap
        self._numbers = itertools.count()

    @contextmanager
    def deployment(self) -> Iterator[Deployment]:
        name = f"bench-{next(self._numbers)}"
        config = KafkaConfig(self._bootstrap, f"{name}.")
        yield Deployment(config, self.folder / name)
        delete_topics(config)


def children_cpu_s() -> float:
    """Of the child processes that have ended, with all their threads. The broker has not."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def metric(worker: LocalWorker, name: str) -> float:
    families = text_string_to_metric_families(worker.get("/metrics")[1])
    return sum(s.value for family in families for s in family.samples if s.name == name)
