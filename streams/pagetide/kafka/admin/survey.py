"""What a reader can find out about a deployment: its topics' ids, and whether its workers work."""

import time

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient

from pagetide.kafka.admin.replay import Workers
from pagetide.kafka.cluster import Place, connect
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.errors import KafkaProblem, Unreachable
from pagetide.model.names import counted
from pagetide.model.outputs import ALL_TYPES, OutputTopic
from pagetide.model.times import MINUTE

_TIMEOUT_S = 5.0
_STALL_S = 30.0
_NOT_THERE = (KafkaError.UNKNOWN_TOPIC_OR_PART, KafkaError.TOPIC_AUTHORIZATION_FAILED)


class Survey:
    """Use it from one thread at a time."""

    def __init__(self, config: KafkaConfig) -> None:
        self._config = config
        self._admin: AdminClient | None = None
        self._workers: Workers | None = None
        self._ask_from = 0.0
        # For each partition with a lag: the offset that it stands at, and since when.
        self._standing: dict[Place, tuple[int, float]] = {}

    def topic_ids(self) -> dict[OutputTopic, str]:
        """Of the output topics that exist and may be read. Raises Unreachable."""
        self._admin = self._admin or connect(self._config)
        self._admin.poll(0)
        names = {self._config.topic(topic): topic for topic in ALL_TYPES}
        answers = self._admin.describe_topics(TopicCollection([*names]), request_timeout=_TIMEOUT_S)
        ids = {}
        for name, answer in answers.items():
            try:
                ids[names[name]] = str(answer.result().topic_id)
            except KafkaException as failure:
                if failure.args[0].code() not in _NOT_THERE:
                    self._admin = None  # a new one says why
                    raise Unreachable(f"cannot reach Kafka at {self._config.bootstrap}") from None
        return ids

    def stall(self) -> str | None:
        """None also where the ACLs hide the workers' group or their input."""
        if (now := time.monotonic()) < self._ask_from:
            return None
        try:
            workers = self._workers = self._workers or Workers(self._config)
            lags = workers.progress.lags(applied := workers.progress.applied())
            is_running = workers.running()
        except KafkaProblem:
            self._ask_from = now + MINUTE
            return None
        before, self._standing = self._standing, {}
        for place in filter(lags.__getitem__, lags):
            offset, since = before.get(place, (applied[place], now))
            self._standing[place] = applied[place], since if offset == applied[place] else now
        if not is_running:
            waiting = sum(lags.values())
            return "no worker is running" + f", with {counted(waiting, 'message')} waiting" * bool(
                waiting
            )
        stuck = [lags[place] for place, (_, at) in self._standing.items() if now - at > _STALL_S]
        return (
            f"the workers have stalled, with {counted(sum(stuck), 'message')} waiting"
            if stuck
            else None
        )
