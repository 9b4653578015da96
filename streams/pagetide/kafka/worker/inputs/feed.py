"""One partition's share of other programs' topics.

They can have any number of partitions, so they are not dealt out by the group: each is read by
whoever runs the partition that `reader_of` names, and its events go on in that one's transactions.
"""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec
from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from pagetide.engine.state.store import Store
from pagetide.kafka.cluster import Place
from pagetide.kafka.config import consumer_settings
from pagetide.kafka.errors import KafkaProblem, Refused
from pagetide.kafka.reading import SMALL_FETCHES, raise_unless_passing
from pagetide.kafka.worker.inputs.positions import InputPosition, position_key, reader_of
from pagetide.kafka.worker.options import WorkerOptions
from pagetide.kafka.worker.record_batches import Interrupted
from pagetide.model.limits import MIB
from pagetide.model.records import Source

_POLL_S = 0.1
_MOST_BYTES, _MOST_MESSAGES = 4 * MIB, 2000
_REPORT_EVERY_S = 1.0
# The library would skip such a batch, or try it for ever.
_UNREADABLE = (KafkaError._BAD_COMPRESSION, KafkaError._BAD_MSG, KafkaError._NOT_IMPLEMENTED)


class Extent(NamedTuple):
    """A partition of the topic with this id: its first offset, and its next."""

    topic_id: str
    start: int
    end: int


class Fed(NamedTuple):
    """Messages, and the positions after them."""

    messages: list[tuple[Source, bytes]]
    positions: dict[Place, InputPosition]


class Feed:
    """Its calls block. `committed` has the positions that are safe in the changelog."""

    def __init__(
        self,
        partition: int,
        options: WorkerOptions,
        on_expired: Callable[[str, str, int, int], None],
    ) -> None:
        self.committed: dict[Place, InputPosition] = {}
        self._partition, self._options, self._on_expired = partition, options, on_expired
        self._next: dict[Place, InputPosition] = {}
        self._consumer: Consumer | None = None
        self._lock = threading.Lock()
        self._reported: dict[Place, InputPosition] = {}
        self._reported_at = 0.0

    def unread(self, extents: Mapping[Place, Extent], partitions: int) -> dict[Place, Extent]:
        """Those that are this partition's to read, and have not been added."""
        return {
            place: extent
            for place, extent in dict(extents).items()
            if place not in self.committed and reader_of(place, partitions) == self._partition
        }

    def starts(self, extents: Mapping[Place, Extent], store: Store) -> dict[Place, InputPosition]:
        """Where to go on in each. Raises Refused where no place is right."""
        starts = {}
        for place, extent in extents.items():
            topic, number = place
            start = self._start(topic, extent, store.get(position_key(place)))
            if start.offset < extent.start:
                where = f"{topic} partition {number}"
                self._on_expired(topic, where, start.offset, extent.start)
            starts[place] = InputPosition(start.topic_id, max(start.offset, extent.start))
        return starts

    def add(self, starts: Mapping[Place, InputPosition]) -> None:
        config = self._options.kafka
        with self._lock:
            if self._consumer is None:
                # It never joins the group, whose offsets are only a report for Kafka's tools.
                own = SMALL_FETCHES | {"auto.offset.reset": "error"}
                self._consumer = Consumer(consumer_settings(config, config.prefix + "inputs", own))
            self._next |= starts
            self.committed |= starts
            self._consumer.incremental_assign(
                [TopicPartition(*place, start.offset) for place, start in starts.items()]
            )

    def poll(self) -> Fed:
        fed, size = Fed([], {}), 0
        with self._lock:
            if (consumer := self._consumer) is None:
                time.sleep(_POLL_S)
                return fed
            self._report(consumer)
            while size < _MOST_BYTES and len(fed.messages) < _MOST_MESSAGES:
                if (message := consumer.poll(0 if fed.positions else _POLL_S)) is None:
                    break
                size += self._take(message, fed)
        return fed

    def close(self) -> None:
        with self._lock:
            consumer, self._consumer = self._consumer, None
        if consumer:
            # With no broker, closing waits for the last report.
            threading.Thread(target=consumer.close, daemon=True).start()

    def _start(self, topic: str, extent: Extent, stored: bytes | None) -> InputPosition:
        known = msgspec.json.decode(stored, type=InputPosition) if stored else None
        is_same = known and known.topic_id == extent.topic_id
        if known and is_same and known.offset <= extent.end:
            return known
        if known and not self._options.accept_recreated:
            what = "ends before what has been read of it" if is_same else "was created again"
            raise Refused(
                f"{topic} {what}. Start once with --accept-recreated to go on from its "
                f"{'end' if is_same else 'start'}"
            )
        return InputPosition(extent.topic_id, extent.end if is_same else extent.start)

    def _take(self, message: Message, fed: Fed) -> int:
        place = topic, number = message.topic() or "", message.partition() or 0
        error, offset = message.error(), message.offset() or 0
        if error and error.code() == KafkaError._AUTO_OFFSET_RESET:
            raise Interrupted("kafka", f"{topic} partition {number} lacks the next offset")
        if error and error.code() in _UNREADABLE:
            raise KafkaProblem(f"could not read {topic} partition {number}: {error.str()}")
        if error and error.code() != KafkaError._PARTITION_EOF:
            if error.code() != KafkaError.GROUP_AUTHORIZATION_FAILED:
                raise_unless_passing(error, f"read {topic or 'the input topics'}")
            return 0
        position = InputPosition(self._next[place].topic_id, offset + (error is None))
        if position.offset > self._next[place].offset:
            self._next[place] = fed.positions[place] = position
        # A tombstone is the other program's way to compact its topic, and is no event.
        if error or (value := message.value()) is None:
            return 0
        fed.messages.append((Source(topic, number, offset), value))
        return len(value)

    def _report(self, consumer: Consumer) -> None:
        committed = dict(self.committed)
        if committed != self._reported and time.monotonic() > self._reported_at + _REPORT_EVERY_S:
            self._reported, self._reported_at = committed, time.monotonic()
            offsets = [TopicPartition(*place, at.offset) for place, at in committed.items()]
            with suppress(KafkaException):
                consumer.commit(offsets=offsets, asynchronous=True)
