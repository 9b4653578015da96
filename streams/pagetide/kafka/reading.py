"""Reading output topics: committed records only, and with no consumer group to disturb."""

import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple, Self

import msgspec
from confluent_kafka import Consumer, KafkaError, Message, TopicPartition

from pagetide.kafka.cluster import Place, connect, log_offsets, plainly
from pagetide.kafka.config import KafkaConfig, consumer_settings
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.topics import partition_counts
from pagetide.model.outputs import RECORD_TYPES, OutputTopic, Record
from pagetide.model.passages import DeletedPassage

# Longer than a dead worker's open transaction holds a partition back.
_STALL_S = 180.0
# librdkafka unpacks a whole fetch at once, and these records compress well, so small fetches keep
# memory flat. A larger record still comes whole.
SMALL_FETCHES = {
    "enable.partition.eof": True,
    "fetch.wait.max.ms": 100,
    "fetch.max.bytes": 1_000_000,
    "max.partition.fetch.bytes": 65_536,
    "queued.max.messages.kbytes": 16_384,
    "fetch.queue.backoff.ms": 10,
}
_DECODERS = {topic: msgspec.json.Decoder(kind) for topic, kind in RECORD_TYPES.items()}


class Received(NamedTuple):
    """One message. `url` is its key, and `value` its JSON or None for a tombstone."""

    topic: OutputTopic
    url: str
    value: bytes | None
    partition: int
    offset: int
    sent_at: float | None = None

    def record(self) -> Record | None:
        """Raises msgspec.DecodeError for what is not a record of its topic."""
        if self.value is None and self.topic == "passages":
            return DeletedPassage(self.url)
        return None if self.value is None else _DECODERS[self.topic].decode(self.value)


def require_topics(config: KafkaConfig, names: Iterable[str]) -> dict[str, int]:
    """The number of partitions of each topic. Raises KafkaProblem if one is missing."""
    counts = partition_counts(connect(config), config)
    for name in names:
        if name not in counts:
            raise KafkaProblem(
                f"there is no topic {config.topic(name)}: check the prefix and the ACLs, or start "
                "`pagetide worker`, which creates the topics"
            )
    return counts


def raise_unless_passing(error: KafkaError, doing: str) -> None:
    """librdkafka retries by itself, and reports most errors only for the record."""
    final = (
        KafkaError.TOPIC_AUTHORIZATION_FAILED,
        KafkaError.GROUP_AUTHORIZATION_FAILED,
        KafkaError.UNKNOWN_TOPIC_OR_PART,
        KafkaError._UNKNOWN_PARTITION,
    )
    if error.fatal() or error.code() in final:
        raise KafkaProblem(f"could not {doing}: {error.str()}")


class TopicReader:
    """Each page's records come in order within a topic. Use one reader from one thread.

    `resume` has offsets to go on from, and `expired` how far Kafka has deleted past each.
    """

    def __init__(
        self,
        config: KafkaConfig,
        topics: Iterable[OutputTopic],
        start: Literal["beginning", "end"] = "beginning",
        resume: Mapping[Place, int] = {},
    ) -> None:
        self._topics = {config.topic(name): name for name in topics}
        counts = require_topics(config, self._topics.values())
        self._admin = connect(config)
        places = [(topic, n) for topic, name in self._topics.items() for n in range(counts[name])]
        first = log_offsets(self._admin, places, "latest" if start == "end" else "earliest")
        self.expired = {
            place: first[place] - at for place, at in resume.items() if at < first[place]
        }
        self._next = {place: max(at, resume.get(place, 0)) for place, at in first.items()}
        self.mark_end()
        # The library wants a group's name and looks up its coordinator, but never joins it.
        settings = consumer_settings(config, config.prefix + "readers", SMALL_FETCHES)
        with plainly("read the topics"):
            self._consumer = Consumer(settings)
            self._consumer.assign([TopicPartition(*place, at) for place, at in self._next.items()])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._consumer.close()

    def positions(self) -> dict[Place, int]:
        """The offsets after all that has been polled."""
        return dict(self._next)

    def mark_end(self) -> None:
        """Make the topics' present end the one that `caught_up` and `to_end` go by."""
        self._ends = log_offsets(self._admin, self._next, "latest")

    @property
    def caught_up(self) -> bool:
        return all(self._next[place] >= end for place, end in self._ends.items())

    def poll(self, timeout_s: float = 0.2) -> list[Received]:
        """What has arrived, as soon as there is any."""
        with plainly("read the topics"):
            first = self._consumer.poll(timeout_s)
            messages = [] if first is None else [first, *self._consumer.consume(500, 0)]
        return [received for message in messages if (received := self._take(message))]

    def to_end(self) -> Iterator[Received]:
        """All up to the marked end, and perhaps a little that came after it."""
        moved = time.monotonic()
        while not self.caught_up:
            if batch := self.poll():
                yield from batch
                moved = time.monotonic()
            elif time.monotonic() - moved > _STALL_S:
                raise KafkaProblem(f"could not read {', '.join(self._topics)} to the end")

    def follow(self) -> Iterator[Received]:
        while True:
            yield from self.poll()

    def _take(self, message: Message) -> Received | None:
        error = message.error()
        if error and error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
            return None  # reading from given offsets needs no coordinator
        if error and error.code() != KafkaError._PARTITION_EOF:
            raise_unless_passing(error, f"read {', '.join(self._topics)}")
            return None
        topic, partition, offset = message.topic() or "", message.partition() or 0, message.offset()
        self._next[topic, partition] = (offset or 0) + (error is None)
        if error:
            return None
        url = (message.key() or b"").decode(errors="replace")
        sent_at = sent_ms / 1000 if (sent_ms := message.timestamp()[1]) > 0 else None
        return Received(self._topics[topic], url, message.value(), partition, offset or 0, sent_at)
