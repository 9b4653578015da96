"""How far the workers are behind their input."""

import time
from collections.abc import Callable

from confluent_kafka import Consumer, TopicPartition

from pagetide.kafka.cluster import REQUEST_TIMEOUT_S, Place, connect, log_offsets, patiently
from pagetide.kafka.config import KafkaConfig, consumer_settings
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.topics import CONSUMED, INPUTS, partition_counts, worker_group


class WorkerProgress:
    """Watches one deployment's workers through their consumer group."""

    def __init__(self, config: KafkaConfig) -> None:
        self._admin = connect(config)
        # It never joins the group. The admin client's own call for a group's offsets crashes
        # the process when the coordinator is moving (librdkafka 2.16).
        settings = consumer_settings(config, worker_group(config))
        self._group = Consumer(settings | {"isolation.level": "read_uncommitted"})
        counts = partition_counts(self._admin, config)
        if not all(name in counts for name in INPUTS):
            raise KafkaProblem(f"there are no input topics with the prefix {config.prefix!r}")
        self._places = [
            (config.topic(name), n) for name in CONSUMED for n in range(counts.get(name, 0))
        ]

    def applied(self) -> dict[Place, int]:
        """The next offset that the workers need of each input partition; negative before any."""
        places = [TopicPartition(*place) for place in self._places]
        offsets = patiently(
            "read the workers' offsets", lambda: self._group.committed(places, REQUEST_TIMEOUT_S)
        )
        return {(tp.topic, tp.partition): tp.offset for tp in offsets}

    def lag(self) -> int:
        """Messages not yet applied. At 0, the records of all that was sent are committed, except
        those that wait for a cooldown or for other pages of their site.

        Transaction markers count as messages, as they do in Kafka's own tools.
        """
        # Offsets first, so that the ends include all that the workers forwarded up to them.
        return sum(self.lags(self.applied()).values())

    def lags(self, done: dict[Place, int]) -> dict[Place, int]:
        """The messages of each partition that come after `done`."""
        starts = log_offsets(self._admin, self._places, "earliest")
        ends = log_offsets(self._admin, self._places, "latest")
        return {place: max(0, ends[place] - max(at, starts[place])) for place, at in done.items()}

    def wait(self, stall_s: float = 120, watch: Callable[[int], object] | None = None) -> None:
        """Return once the lag is 0. Raises KafkaProblem if it stands still for `stall_s`.

        `watch` gets each reading, and may raise to end the wait.
        """

        def watched_lag() -> int:
            lag = self.lag()
            if watch:
                watch(lag)
            return lag

        wait_for_zero(watched_lag, stall_s)


def wait_for_zero(lag: Callable[[], int], stall_s: float = 120, poll_s: float = 0.2) -> None:
    last, moved = -1, time.monotonic()
    while left := lag():
        if left != last:
            last, moved = left, time.monotonic()
        elif time.monotonic() - moved > stall_s:
            raise KafkaProblem(
                f"{left} messages have waited for {stall_s:g} s: is `pagetide worker` running "
                "with the same --prefix?"
            )
        time.sleep(poll_s)
