"""Sending rejects to their input topics again, each of them once."""

import time
from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack, closing
from typing import Literal, NamedTuple, cast

import msgspec
from confluent_kafka import Consumer, Message, Producer, TopicPartition

from pagetide.kafka.cluster import (
    REQUEST_TIMEOUT_S,
    Place,
    connect,
    log_offsets,
    patiently,
    plainly,
    topic_id,
)
from pagetide.kafka.config import KafkaConfig, producer_settings
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.input_topics import InputTopic
from pagetide.kafka.ranges import range_consumer, read_range
from pagetide.kafka.reading import TopicReader
from pagetide.kafka.topics import (
    CONSUMED,
    RESEND_OFFSETS,
    ensure_topics,
    input_of,
    partition_counts,
)
from pagetide.model.codec import encode_message, split_message
from pagetide.model.errors import BadInput
from pagetide.model.limits import MIB
from pagetide.model.outputs import OutputTopic, encode_record
from pagetide.model.records import Reject

Outcome = Literal["sent", "lost", "bad"]

_TRANSACTION_BYTES = 16 * MIB
_TRANSACTION_S = 10.0
_BY_KEY = -1


class _Again(NamedTuple):
    topic: str
    value: bytes
    key: bytes | None
    partition: int = _BY_KEY


class _Done(msgspec.Struct):
    """One reason's next offset in each partition of the rejects topic that has this id."""

    topic_id: str
    offsets: dict[int, int]

    def at(self, partition: int) -> int:
        return self.offsets.get(partition, 0)


def resend(
    config: KafkaConfig,
    reasons: Collection[str],
    *,
    dry_run: bool = False,
    of: InputTopic | None = None,
) -> Counter[tuple[Outcome, str]]:
    """Send what was rejected for these reasons and has not been sent again yet.

    Counts by outcome and reason. A reject is `lost` if its original was too large to keep and is
    no longer in the input topic. How far each reason has got is kept in `resend-offsets`.

    With `of`, it takes the rejects of that other program's topic instead. Their events go to our
    own inputs. One that is still `bad` becomes a new reject, for a later run.
    """
    names = {reason: f"{reason} {of.name}" if of else reason for reason in reasons}
    taken = [of.name] if of else [config.topic(name) for name in CONSUMED]
    admin, topic = connect(config), config.topic("rejects")
    topics = partition_counts(admin, config)
    if "rejects" not in topics:
        raise KafkaProblem(f"there is no topic {topic}: check --prefix")
    if RESEND_OFFSETS not in topics and not dry_run:
        ensure_topics(config)
    places = [(topic, number) for number in range(topics["rejects"])]
    rejects_id = topic_id(admin, topic)
    counts: Counter[tuple[Outcome, str]] = Counter()
    with plainly("send the rejects again"), ExitStack() as stack:

        def consumer(name: str) -> Consumer:
            return stack.enter_context(closing(range_consumer(config, f"resend-{name}")))

        # This first ends any earlier run, so that the offsets read next are final.
        sender = None if dry_run else _Resender(config)
        kept = _kept(config, rejects_id) if RESEND_OFFSETS in topics or sender else {}
        done = {
            name: kept.get(name)
            or _Done(rejects_id, {} if of else _committed(consumer(name), places))
            for name in names.values()
        }
        if sender:
            for reason in done.keys() - kept.keys():
                sender.note(reason, done[reason])
        starts = {place: min(each.at(place[1]) for each in done.values()) for place in places}
        # What comes back as a reject during this run waits for the next.
        ends = log_offsets(admin, places, "latest")
        sources = consumer("source")
        for message in read_range(consumer("reader"), starts, ends):
            partition, offset = message.partition() or 0, message.offset() or 0
            if (reject := _decode(message, taken)) is None or reject.reason not in names:
                continue
            if offset < done[name := names[reject.reason]].at(partition):
                continue
            outcome, again = _again(reject, _original(reject, sources), config, of)
            counts[outcome, reject.reason] += 1
            if sender:
                done[name].offsets[partition] = offset + 1
                sender.note(name, done[name])
                sender.send(again)
        if sender:
            sender.commit()
    return counts


class _Resender:
    """Commits the messages together with how far their reasons have got."""

    def __init__(self, config: KafkaConfig) -> None:
        self._offsets_topic = config.topic(RESEND_OFFSETS)
        self._done: dict[str, _Done] = {}
        self._bytes, self._due = 0, 0.0
        extra = {"transactional.id": f"{config.prefix}resend", "queue.buffering.max.messages": 0}
        self._producer = Producer(producer_settings(config, extra))
        self._producer.init_transactions(REQUEST_TIMEOUT_S)

    def note(self, reason: str, done: _Done) -> None:
        """Call this before each `send`."""
        if not self._done:
            self._producer.begin_transaction()
            self._bytes, self._due = 0, time.monotonic() + _TRANSACTION_S
        self._done[reason] = done

    def send(self, message: _Again | None) -> None:
        if message:
            self._producer.produce(*message)
            self._bytes += len(message.value)
        if self._bytes > _TRANSACTION_BYTES or time.monotonic() > self._due:
            self.commit()

    def commit(self) -> None:
        for reason, done in self._done.items():
            self._producer.produce(self._offsets_topic, msgspec.json.encode(done), reason, 0)
        if self._done:
            self._producer.commit_transaction()
        self._done = {}


def _kept(config: KafkaConfig, rejects_id: str) -> dict[str, _Done]:
    """By reason. Offsets of a rejects topic that has since been made again don't count."""
    with TopicReader(config, [cast(OutputTopic, RESEND_OFFSETS)]) as reader:
        latest = {message.url: message.value for message in reader.to_end()}
    try:
        kept = {key: msgspec.json.decode(raw, type=_Done) for key, raw in latest.items() if raw}
    except msgspec.DecodeError as error:
        raise KafkaProblem(f"{config.topic(RESEND_OFFSETS)} is damaged: {error}") from None
    return {reason: done for reason, done in kept.items() if done.topic_id == rejects_id}


def _committed(group: Consumer, places: list[Place]) -> dict[int, int]:
    """The first release kept its place in a consumer group, whose offsets Kafka expires."""
    asked = [TopicPartition(*place) for place in places]
    found = patiently(
        "read what was sent before", lambda: group.committed(asked, REQUEST_TIMEOUT_S)
    )
    return {tp.partition: tp.offset for tp in found if tp.offset > 0}


def _again(
    reject: Reject, original: bytes | None, config: KafkaConfig, of: InputTopic | None
) -> tuple[Outcome, _Again | None]:
    """Nothing is ever sent to a topic that is not this deployment's."""
    if original is None:
        return "lost", None
    if of is None:
        return "sent", _Again(
            str(reject.source.topic), original, None, reject.source.partition or 0
        )
    try:
        # A reject of an array stands for one of its items.
        event = of.event(next(iter(split_message(original)), None))
        return "sent", _Again(
            config.topic(input_of(event)), encode_message(event), event.url.encode()
        )
    except BadInput as error:
        anew = encode_record(Reject.of(error, reject.source, original))
        return "bad", _Again(config.topic("rejects"), anew, None, 0)


def _decode(message: Message, topics: Collection[str]) -> Reject | None:
    try:
        reject = msgspec.json.decode(message.value() or b"", type=Reject)
    except msgspec.DecodeError:
        return None
    return reject if reject.source.topic in topics else None


def _original(reject: Reject, consumer: Consumer) -> bytes | None:
    if reject.original_base64 is not None:
        return reject.original_base64
    source = reject.source
    place, offset = (str(source.topic), source.partition or 0), source.offset or 0
    for message in read_range(consumer, {place: offset}, {place: offset + 1}):
        value = message.value() or b""
        # The reject may stand for one item of an array, whose others have been applied.
        if message.offset() == offset and not value.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
            return value
    return None
