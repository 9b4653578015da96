"""Sending recorded events to the input topics."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping

from confluent_kafka import ConsumerGroupState

from pagetide.audience.clicks import click_of
from pagetide.kafka.admin.progress import WorkerProgress, wait_for_zero
from pagetide.kafka.admin.turns import Item, turns
from pagetide.kafka.client.sender import Sender
from pagetide.kafka.cluster import REQUEST_TIMEOUT_S, Place, connect, log_offsets, patiently
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.topics import SITE_REPORTS, VISITS, worker_group

_POLL_S = 0.02
_LOOK_FOR_WORKERS_S = 2.0
_NO_MEMBERS = (ConsumerGroupState.EMPTY, ConsumerGroupState.DEAD)


class Workers:
    """A deployment's workers, seen through their consumer group."""

    def __init__(self, config: KafkaConfig) -> None:
        self._admin, self._group = connect(config), worker_group(config)
        self.progress, self._reports = WorkerProgress(config), config.topic(SITE_REPORTS)

    def running(self) -> bool:
        def ask() -> bool:
            groups = self._admin.list_consumer_groups(request_timeout=REQUEST_TIMEOUT_S).result()
            return any(
                g.group_id == self._group and g.state not in _NO_MEMBERS for g in groups.valid
            )

        return patiently("look for workers", ask)

    def report_ends(self) -> dict[Place, int]:
        """After all that the workers have sent each other so far."""
        places = [place for place in self.progress.applied() if place[0] == self._reports]
        return log_offsets(self._admin, places, "latest")

    def wait(self, ends: Mapping[Place, int], go_on: Callable[[int], bool]) -> None:
        """Until all before `ends` is applied, or `go_on`, given the messages left, says no."""

        def lag() -> int:
            applied = self.progress.applied()
            left = sum(max(0, end - max(applied[place], 0)) for place, end in ends.items())
            return left if left and go_on(left) else 0

        wait_for_zero(lag, poll_s=_POLL_S)


class Lockstep:
    """Keeps each page's fetches and visits in order, although they travel in two topics.

    The workers read each topic as fast as they can, and visits are far cheaper than fetches. Given
    a backlog, they would judge January's fetches with June's audience. So the topics take turns,
    and a turn is sent only when the workers have applied the other topic's last, and its clicks.
    """

    def __init__(
        self, sender: Sender, workers: Workers, skew_s: float, on_no_workers: Callable[[], None]
    ) -> None:
        self._sender, self._workers, self._skew_s = sender, workers, skew_s
        self._on_no_workers: Callable[[], None] | None = on_no_workers
        self._running, self._looked = False, -_LOOK_FOR_WORKERS_S

    def in_turn(self, items: Iterable[Item]) -> Iterator[Item]:
        """Each item when it may be sent. The caller sends it before it takes the next."""
        last, has_clicks = None, False
        for topic, turn in turns(items, self._skew_s):
            if last not in (None, topic) and self._any_worker():
                self._sender.flush()
                self._workers.wait(self._sender.ends, lambda left: self._any_worker())
                if has_clicks:
                    reports = self._workers.report_ends()
                    self._workers.wait(reports, lambda left: self._any_worker())
            has_clicks = topic == VISITS and any(click_of(item[0]) for item in turn)
            last = topic
            yield from turn

    def _any_worker(self) -> bool:
        if time.monotonic() - self._looked >= _LOOK_FOR_WORKERS_S:
            self._running, self._looked = self._workers.running(), time.monotonic()
        if not self._running and self._on_no_workers:
            self._on_no_workers()
            self._on_no_workers = None
        return self._running
