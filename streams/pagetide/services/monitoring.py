"""Probes and metrics for `fetch` and `notify`.

Neither ends when Kafka can't be reached, and an idle one would not notice. So each asks the cluster
every few seconds, and is ready only while that is answered.
"""

import asyncio
import logging
import socket
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from math import inf
from pathlib import Path

from prometheus_client import Counter, Gauge

from pagetide.delivery.queues import backlogs
from pagetide.kafka.cluster import Place, connect, log_offsets
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.reading import Received
from pagetide.kafka.topics import FETCHES
from pagetide.local.listening import address_of, serving
from pagetide.local.probes import STUCK_S, new_registry, probes
from pagetide.model.events import Event, Fetch
from pagetide.model.outputs import OutputTopic
from pagetide.model.records import Reject
from pagetide.services.fetch_part import FetchPart
from pagetide.services.notify_part import NotifyPart
from pagetide.services.on_kafka import KafkaPipeline, KafkaReader

log = logging.getLogger(__name__)

_ASK_EVERY_S, _ANSWER_WITHIN_S = 2.0, 15.0


class Monitor:
    """`role` is in each metric's name, so that no rule takes this for a worker."""

    def __init__(self, role: str, config: KafkaConfig) -> None:
        self.registry, self._role, self._config = new_registry(), role, config
        self._beat_at: float | None = None
        self._answered_at = -inf
        self._gauge("ready", "1 while it works and reaches Kafka").set_function(self.is_ready)

    def beat(self) -> None:
        """Its loop has come round."""
        self._beat_at = time.monotonic()

    def is_alive(self) -> bool:
        return self._beat_at is None or time.monotonic() < self._beat_at + STUCK_S

    def is_ready(self) -> bool:
        has_kafka = time.monotonic() < self._answered_at + _ANSWER_WITHIN_S
        return has_kafka and self._beat_at is not None and self.is_alive()

    async def run(self, listener: socket.socket | None) -> None:
        if listener:
            log.info("Serving /healthz, /readyz and /metrics at %s", address_of(listener))
            async with serving(probes(self.registry, self.is_ready, self.is_alive), listener):
                # A stop does not wait for an answer from a cluster that is away.
                threading.Thread(target=self._keep_asking, daemon=True).start()
                await asyncio.Event().wait()

    def _places(self) -> list[Place]:
        raise NotImplementedError

    def _note_ends(self, ends: Mapping[Place, int]) -> None:
        pass

    def _keep_asking(self) -> None:
        admin, has_warned = None, False
        while True:
            try:
                admin = admin or connect(self._config)
                self._note_ends(log_offsets(admin, self._places(), "latest"))
                self._answered_at, has_warned = time.monotonic(), False
            except KafkaProblem as problem:
                if not has_warned:
                    log.warning("Not ready: %s", problem)
                admin, has_warned = None, True
            time.sleep(_ASK_EVERY_S)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"pagetide_{self._role}_{name}", meaning, labels, registry=self.registry)

    def _counter(self, name: str, meaning: str, label: str, *values: str) -> Counter:
        counter = Counter(f"pagetide_{self._role}_{name}", meaning, [label], registry=self.registry)
        for value in values:
            counter.labels(value)  # from 0, so that Prometheus sees the first increase
        return counter


class FetcherMonitor(Monitor):
    def __init__(self, config: KafkaConfig) -> None:
        super().__init__("fetcher", config)
        self._pages = self._gauge("pages", "Pages in the schedule")
        self._overdue = self._gauge("overdue", "1 while pages are not fetched as often as asked")
        self._fetches = self._counter("fetches", "Fetches made", "outcome", "good", "failed")

    def pipeline(self) -> KafkaPipeline:
        return _CountingPipeline(self._config, self._fetches)

    def watch(self, part: FetchPart) -> None:
        def on_count(pages: int) -> None:
            self._pages.set(pages)
            self._overdue.set(bool(part.troubles()))
            self.beat()

        part.on_count = on_count

    def _places(self) -> list[Place]:
        return [(self._config.topic(FETCHES), 0)]


class NotifierMonitor(Monitor):
    def __init__(self, config: KafkaConfig) -> None:
        super().__init__("notifier", config)
        self._readers: list[KafkaReader] = []
        self._lag = self._gauge("lag_messages", "Records not yet read")
        self._waiting = self._gauge("waiting", "Records queued for receivers")
        self._failing = self._gauge("failing_receivers", "Receivers whose last delivery failed")
        self._records = self._counter("records", "Records read", "topic", "alerts", "notices")

    def read(
        self, topics: Sequence[OutputTopic], places: Mapping[str, int] = {}, from_end: bool = False
    ) -> KafkaReader:
        self._readers.append(reader := _HeardReader(self._config, topics, places, from_end))
        reader.on_poll = self._note_poll
        return reader

    def watch(self, part: NotifyPart, folder: Path) -> None:
        self._waiting.set_function(part.waiting)
        self._failing.set_function(lambda: len(backlogs(folder)))

    def _note_poll(self, batch: list[Received]) -> None:
        for message in batch:
            self._records.labels(message.topic).inc()
        self.beat()

    def _places(self) -> list[Place]:
        return [place for reader in self._readers for place in reader.positions()]

    def _note_ends(self, ends: Mapping[Place, int]) -> None:
        positions = (each for reader in self._readers for each in reader.positions().items())
        self._lag.set(sum(max(0, ends.get(place, 0) - offset) for place, offset in positions))


class _CountingPipeline(KafkaPipeline):
    def __init__(self, config: KafkaConfig, fetches: Counter) -> None:
        super().__init__(config)
        self._fetches = fetches

    def send(self, event: Event | Reject) -> None:
        super().send(event)
        if isinstance(event, Fetch):
            is_good = event.error is None and (200 <= event.status < 300 or event.status == 304)
            self._fetches.labels("good" if is_good else "failed").inc()


class _HeardReader(KafkaReader):
    on_poll: Callable[[list[Received]], None]

    def poll(self, timeout_s: float = 0.2) -> list[Received]:
        self.on_poll(batch := super().poll(timeout_s))
        return batch
