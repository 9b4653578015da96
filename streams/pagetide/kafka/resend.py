"""Sending rejects to their input topics again, each of them once."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing
from typing import Literal

import msgspec
from confluent_kafka import Consumer, KafkaError, Message, Producer, TopicPartition

from pagetide.kafka.cluster import (
    REQUEST_TIMEOUT_S,
    Place,
    connect,
    log_offsets,
    patiently,
    plainly,
)
from pagetide.kafka.config import KafkaConfig, consumer_settings, producer_settings
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.topics import INPUTS, partition_counts
from pagetide.model.limits import MIB
from pagetide.model.records import Reject

Outcome = Literal["sent", "lost"]

_TRANSACTION_BYTES = 16 * MIB
_TRANSACTION_S = 10.0


def resend(
    config: KafkaConfig, reasons: Collection[str], *, dry_run: bool = False
) -> Counter[tuple[Outcome, str]]:
    """Send what was rejected for these reasons and has not been sent again yet.

    Counts by outcome and reason. A reject is `lost` if its original was too large to keep and is
    no longer in the input topic. Each reason has a consumer group, which remembers how far it got.
    """
    admin, topic = connect(config), config.topic("rejects")
    if (count := partition_counts(admin, config).get("rejects")) is None:
        raise KafkaProblem(f"there is no topic {topic}: check --prefix")
    places = [(topic, number) for number in range(count)]
    counts: Counter[tuple[Outcome, str]] = Counter()
    with plainly("send the rejects again"), ExitStack() as stack:

        def consumer(name: str) -> Consumer:
            settings = consumer_settings(config, f"{config.prefix}resend-{name}")
            extra = {"enable.partition.eof": True, "fetch.wait.max.ms": 50}
            return stack.enter_context(closing(Consumer(settings | extra)))

        groups = {reason: consumer(reason) for reason in reasons}
        # This first ends any earlier run, so that the offsets read next are final.
        sender = None if dry_run else _Sender(config, groups)
        done = {reason: _committed(group, places) for reason, group in groups.items()}
        starts = {place: min(each[place] for each in done.values()) for place in places}
        # What comes back as a reject during this run waits for the next.
        ends = log_offsets(admin, places, "latest")
        sources = consumer("source")
        for message in _read(consumer("reader"), starts, ends):
            place, offset = (topic, message.partition() or 0), message.offset() or 0
            reject = _decode(message, config)
            if reject is None or reject.reason not in done or offset < done[reject.reason][place]:
                continue
            original = _original(reject, sources)
            counts["lost" if original is None else "sent", reject.reason] += 1
            if sender:
                sender.send(reject, original, TopicPartition(*place, offset + 1))
        if sender:
            sender.commit()
    return counts


class _Sender:
    """Commits the messages together with the groups' offsets."""

    def __init__(self, config: KafkaConfig, groups: Mapping[str, Consumer]) -> None:
        self._groups = groups
        self._offsets: dict[str, dict[int, TopicPartition]] = {}
        self._bytes, self._due = 0, 0.0
        extra = {"transactional.id": f"{config.prefix}resend", "queue.buffering.max.messages": 0}
        self._producer = Producer(producer_settings(config) | extra)
        self._producer.init_transactions(REQUEST_TIMEOUT_S)

    def send(self, reject: Reject, original: bytes | None, after: TopicPartition) -> None:
        if not self._offsets:
            self._producer.begin_transaction()
            self._bytes, self._due = 0, time.monotonic() + _TRANSACTION_S
        self._offsets.setdefault(reject.reason, {})[after.partition] = after
        if original is not None:
            source = reject.source
            self._producer.produce(str(source.topic), original, partition=source.partition or 0)
            self._bytes += len(original)
        if self._bytes > _TRANSACTION_BYTES or time.monotonic() > self._due:
            self.commit()

    def commit(self) -> None:
        for reason, offsets in self._offsets.items():
            group = self._groups[reason].consumer_group_metadata()
            self._producer.send_offsets_to_transaction(list(offsets.values()), group)
        if self._offsets:
            self._producer.commit_transaction()
        self._offsets = {}


def _committed(group: Consumer, places: list[Place]) -> dict[Place, int]:
    asked = [TopicPartition(*place) for place in places]
    found = patiently(
        "read what was sent before", lambda: group.committed(asked, REQUEST_TIMEOUT_S)
    )
    return {(tp.topic, tp.partition): max(0, tp.offset) for tp in found}


def _read(
    consumer: Consumer, starts: Mapping[Place, int], ends: Mapping[Place, int]
) -> Iterator[Message]:
    """The committed messages between these offsets."""
    left = {place for place, end in ends.items() if starts[place] < end}
    consumer.assign([TopicPartition(*place, starts[place]) for place in left])
    while left:
        if (message := consumer.poll(REQUEST_TIMEOUT_S)) is None:
            raise KafkaProblem(f"Kafka sent nothing for {REQUEST_TIMEOUT_S:g} s")
        place, error = (str(message.topic()), message.partition() or 0), message.error()
        if error and error.code() != KafkaError._PARTITION_EOF:
            raise KafkaProblem(f"could not read {place[0]}: {error.str()}")
        if error or (message.offset() or 0) >= ends[place]:
            left.discard(place)
        elif place in left:
            yield message


def _decode(message: Message, config: KafkaConfig) -> Reject | None:
    """A reject of this deployment's inputs. Nothing is ever sent to another topic."""
    try:
        reject = msgspec.json.decode(message.value() or b"", type=Reject)
    except msgspec.DecodeError:
        return None
    return reject if reject.source.topic in [config.topic(name) for name in INPUTS] else None


def _original(reject: Reject, consumer: Consumer) -> bytes | None:
    if reject.original_base64 is not None:
        return reject.original_base64
    source = reject.source
    place, offset = (str(source.topic), source.partition or 0), source.offset or 0
    for message in _read(consumer, {place: offset}, {place: offset + 1}):
        value = message.value() or b""
        # The reject may stand for one item of an array, whose others have been applied.
        if message.offset() == offset and not value.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
            return value
    return None
