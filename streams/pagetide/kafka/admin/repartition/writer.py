"""Writing to the new deployment, in transactions of bounded size."""

import time

from confluent_kafka import Producer

from pagetide.kafka.cluster import REQUEST_TIMEOUT_S
from pagetide.kafka.config import KafkaConfig, producer_settings
from pagetide.kafka.topics import STATE
from pagetide.kafka.worker.sizes.topic_limits import TopicLimits
from pagetide.kafka.worker.storage import parts
from pagetide.model.limits import MIB

BY_KEY = -1

_TRANSACTION_BYTES = 16 * MIB
_TRANSACTION_S = 10.0


class Writer:
    """Making one shuts out any earlier run's, and ends its open transaction."""

    def __init__(self, config: KafkaConfig, limits: TopicLimits) -> None:
        self._config = config
        self._part_bytes = min(limits.room(STATE), parts.PART_BYTES)
        self._bytes, self._due = 0, 0.0
        settings = {
            "transactional.id": f"{config.prefix}repartition",
            "queue.buffering.max.messages": 0,
            "batch.size": min(self._part_bytes, *map(limits.room, limits.sizes)),
        }
        self._producer = Producer(producer_settings(config, settings))
        self._producer.init_transactions(REQUEST_TIMEOUT_S)

    def send(self, topic: str, partition: int, key: bytes, value: bytes | None) -> None:
        """To the topic with this short name."""
        if not self._due:
            self._producer.begin_transaction()
            self._due = time.monotonic() + _TRANSACTION_S
        self._producer.produce(self._config.topic(topic), value, key, partition)
        self._bytes += len(key) + len(value or b"")

    def send_state(self, partition: int, key: bytes, value: bytes | None) -> None:
        for record in parts.split({key: value}, lambda _: None, self._part_bytes).items():
            self.send(STATE, partition, *record)

    def commit_if_due(self) -> None:
        if self._bytes > _TRANSACTION_BYTES or time.monotonic() > self._due:
            self.commit()

    def commit(self) -> None:
        if self._due:
            self._producer.commit_transaction()
        self._bytes, self._due = 0, 0.0
