"""Reading what every partition says of its pages, for the figures that depend on all pages."""

import time

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition

from pagetide.kafka.config import KafkaConfig, consumer_settings
from pagetide.kafka.topics import SUMMARIES, worker_group

_FIRST_READ_S = 10.0


class Summaries:
    def __init__(self, config: KafkaConfig) -> None:
        self.latest: dict[int, bytes] = {}
        # It neither joins the group nor commits to it.
        settings = consumer_settings(config, worker_group(config))
        self._consumer = Consumer(settings | {"enable.partition.eof": True})
        self._consumer.assign([TopicPartition(config.topic(SUMMARIES), 0, OFFSET_BEGINNING)])
        self._at_end = False

    def catch_up(self) -> None:
        """Block until the end, so that a restart doesn't publish figures of too few pages."""
        deadline = time.monotonic() + _FIRST_READ_S
        while not self._at_end and time.monotonic() < deadline:
            self.poll(0.02)

    def poll(self, timeout_s: float = 0) -> bool:
        """Tell whether `latest` has changed."""
        changed = False
        for message in self._consumer.consume(10_000, timeout_s):
            key, value = message.key(), message.value()
            if error := message.error():
                self._at_end |= error.code() == KafkaError._PARTITION_EOF
            elif key and key.isdigit() and value:
                self.latest[int(key)] = value
                changed = True
        return changed
