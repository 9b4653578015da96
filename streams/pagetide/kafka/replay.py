"""Sending recorded events to the input topics."""

import time
from collections import deque
from collections.abc import Callable, Mapping

from confluent_kafka import ConsumerGroupState

from pagetide.kafka.client.sender import Sender
from pagetide.kafka.cluster import REQUEST_TIMEOUT_S, Place, connect, patiently
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.pacing import event_time
from pagetide.kafka.progress import Progress, wait_for_zero
from pagetide.kafka.topics import FETCHES, INPUTS, VISITS, worker_group
from pagetide.model.events import Event, Visit
from pagetide.model.times import DAY, HOUR

_POLL_S = 0.02
_LOOK_FOR_WORKERS_S = 2.0
_NO_MEMBERS = (ConsumerGroupState.EMPTY, ConsumerGroupState.DEAD)


def default_skew(span_s: float) -> float:
    """Each such step costs a round trip to the workers, so a longer input takes longer ones.

    >>> [default_skew(days * DAY) / HOUR for days in (14, 100, 2000)]
    [6.0, 24.0, 168.0]
    """
    return min(max(span_s / 100, 6 * HOUR), 7 * DAY)


class Workers:
    """A deployment's workers, seen through their consumer group."""

    def __init__(self, config: KafkaConfig) -> None:
        self._admin, self._group = connect(config), worker_group(config)
        self._progress = Progress(config)

    def running(self) -> bool:
        def ask() -> bool:
            groups = self._admin.list_consumer_groups(request_timeout=REQUEST_TIMEOUT_S).result()
            return any(
                g.group_id == self._group and g.state not in _NO_MEMBERS for g in groups.valid
            )

        return patiently("look for workers", ask)

    def wait(self, ends: Mapping[Place, int], go_on: Callable[[int], bool]) -> None:
        """Until all before `ends` is applied, or `go_on`, given the messages left, says no."""

        def lag() -> int:
            applied = self._progress.applied()
            left = sum(max(0, end - max(applied[place], 0)) for place, end in ends.items())
            return left if left and go_on(left) else 0

        wait_for_zero(lag, poll_s=_POLL_S)


class Lockstep:
    """Keeps the two input topics within `skew_s` of each other in event time.

    The workers read each topic as fast as they can, and visits are far cheaper than fetches. Given
    a backlog, they would judge January's fetches with June's audience. So an event is held back
    until they have applied what the other topic holds from more than `skew_s` before it.
    """

    def __init__(
        self,
        config: KafkaConfig,
        sender: Sender,
        workers: Workers,
        skew_s: float,
        on_no_workers: Callable[[], None],
    ) -> None:
        self._config, self._sender, self._workers = config, sender, workers
        self._skew_s = skew_s
        self._on_no_workers: Callable[[], None] | None = on_no_workers
        self._running, self._looked = False, -_LOOK_FOR_WORKERS_S
        # Events go out in steps of half the skew, so that one is sent while the last is applied.
        self._step_start: float | None = None
        self._in_step: set[str] = set()
        # For each topic, its steps that may not be applied yet: their first time and end offsets.
        self._steps: dict[str, deque[tuple[float, dict[Place, int]]]] = {
            name: deque() for name in INPUTS
        }

    def admit(self, event: Event) -> None:
        """Return when the event may be sent."""
        if (at := event_time(event)) is None:
            return
        if self._step_start is None:
            self._step_start = at
        elif at - self._step_start >= self._skew_s / 2:
            self._end_step(self._step_start)
            self._step_start = at
        own, other = (VISITS, FETCHES) if isinstance(event, Visit) else (FETCHES, VISITS)
        self._in_step.add(own)
        ends = None
        while self._steps[other] and self._steps[other][0][0] < at - self._skew_s:
            ends = self._steps[other].popleft()[1]
        if ends and self._any_worker():
            self._workers.wait(ends, lambda left: self._any_worker())

    def _end_step(self, start: float) -> None:
        self._sender.flush()
        for name in self._in_step:
            topic = self._config.topic(name)
            ends = {place: end for place, end in self._sender.ends.items() if place[0] == topic}
            self._steps[name].append((start, ends))
        self._in_step.clear()

    def _any_worker(self) -> bool:
        if time.monotonic() - self._looked >= _LOOK_FOR_WORKERS_S:
            self._running, self._looked = self._workers.running(), time.monotonic()
        if not self._running and self._on_no_workers:
            self._on_no_workers()
            self._on_no_workers = None
        return self._running
