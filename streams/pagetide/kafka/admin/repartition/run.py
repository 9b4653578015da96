"""The steps of a repartition. The old deployment's topics are only read.

1. Make sure that all workers have stopped, and note where the old topics end.
2. Mark each new partition as being copied, which a worker refuses to run.
3. Erase what an earlier, unfinished run left: the old deployment may have run since.
4. Copy the state, and then the compacted topics.
5. Make sure that the old topics still end where they did.
6. In one transaction, take the flags away and note what was copied.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import msgspec
from confluent_kafka import Consumer, Message

from pagetide.engine.state.redistribution import Redistribution
from pagetide.engine.state.store import DRIVER_PREFIX, NewerFormat
from pagetide.kafka.admin.repartition.latest import Latest, latest_of
from pagetide.kafka.admin.repartition.writer import BY_KEY, Writer
from pagetide.kafka.admin.replay import Workers
from pagetide.kafka.cluster import connect, log_offsets, plainly, topic_id
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.errors import KafkaProblem, Refused
from pagetide.kafka.ranges import range_consumer, read_range
from pagetide.kafka.topics import (
    CONSUMED,
    RULES,
    STATE,
    SUMMARIES,
    ensure_topics,
    partition_counts,
    partition_for,
)
from pagetide.kafka.worker.commit import Transactions
from pagetide.kafka.worker.inputs.positions import place_of_key, reader_of
from pagetide.kafka.worker.record_batches import Interrupted
from pagetide.kafka.worker.sizes.topic_limits import read_limits
from pagetide.kafka.worker.storage import parts
from pagetide.kafka.worker.storage.topic_set import (
    COPYING_KEY,
    FORMAT,
    OFFSETS_KEY,
    TOPIC_SET_KEY,
    TopicSet,
)
from pagetide.model.outputs import COMPACTED_TOPICS

# In the first new partition: the old changelog's id and where the old topics ended.
_COPIED_KEY = DRIVER_PREFIX + b"copied"
_FLAGS = (COPYING_KEY, _COPIED_KEY)
_CARRIED_OVER = (RULES, *COMPACTED_TOPICS)


class _Deployment:
    """Its topics, up to where they ended when this was made."""

    def __init__(self, config: KafkaConfig, consumer: Consumer) -> None:
        self.config, self._consumer = config, consumer
        admin = connect(config)
        self.counts = partition_counts(admin, config)
        names = (STATE, *CONSUMED, *_CARRIED_OVER)
        places = [(config.topic(name), n) for name in names for n in self.partitions(name)]
        self._starts = log_offsets(admin, places, "earliest")
        self._ends = log_offsets(admin, places, "latest")
        self.position = msgspec.json.encode(
            [topic_id(admin, config.topic(STATE)), list(self._ends.values())]
        )

    def partitions(self, name: str) -> range:
        return range(self.counts.get(name, 0))

    def read(self, name: str, partition: int, start: int = 0) -> Iterator[Message]:
        place = (self.config.topic(name), partition)
        start = max(start, self._starts[place])
        return read_range(self._consumer, {place: start}, {place: self._ends[place]})


def repartition(
    old: KafkaConfig,
    new: KafkaConfig,
    partitions: int,
    replication: int | None = None,
    on_progress: Callable[[float], object] = lambda share: None,
) -> int | None:
    """Gives the number of pages copied, or None if an earlier run has copied all there is."""
    if old.prefix == new.prefix:
        raise Refused("the new prefix must differ from the old one")
    with plainly("copy the deployment"), closing(range_consumer(new, "repartition")) as consumer:
        _stop_writers(old)
        source = _Deployment(old, consumer)
        ensure_topics(new, partitions, replication)
        _require_stopped(new)
        writer = Writer(new, read_limits(connect(new), new))
        target = _Deployment(new, consumer)
        if _is_done(source, target):
            return None
        for number in range(partitions):
            writer.send_state(number, COPYING_KEY, old.prefix.encode())
        writer.commit()
        _erase(target, writer)
        pages = _copy(source, partitions, writer, on_progress)
        if _Deployment(old, consumer).position != source.position:
            raise Refused(
                f"{old.prefix}* was written to during the copy. Stop its producers, let its "
                "workers catch up, stop them, and run this again"
            )
        for number in range(partitions):
            writer.send_state(number, COPYING_KEY, None)
        writer.send_state(0, _COPIED_KEY, source.position)
        writer.commit()
    return pages


def _require_stopped(config: KafkaConfig) -> None:
    if Workers(config).running():
        raise Refused(f"workers are running on {config.prefix}*: stop them first")


def _stop_writers(config: KafkaConfig) -> None:
    """Fencing ends a killed worker's open transactions, and shuts out one that is only paused."""
    if (count := partition_counts(connect(config), config).get(STATE)) is None:
        raise KafkaProblem(f"there is no topic {config.topic(STATE)}: check --prefix")
    _require_stopped(config)

    def fence(number: int) -> None:
        with closing(Transactions(config, number)) as transactions:
            transactions.fence()

    try:
        with ThreadPoolExecutor(32) as pool:
            list(pool.map(fence, range(count)))
    except Interrupted as failure:
        raise KafkaProblem(str(failure)) from None


def _is_done(source: _Deployment, target: _Deployment) -> bool:
    """Raises Refused if the target holds state that is not ours to replace."""
    flags = {m.key(): m.value() for m in target.read(STATE, 0) if m.key() in _FLAGS}
    if flags.get(_COPIED_KEY) == source.position:
        return True
    if flags.get(COPYING_KEY) is None and any(
        _has_any(target.read(STATE, number)) for number in target.partitions(STATE)
    ):
        has_moved = f", and {source.config.prefix}* has changed since" * (_COPIED_KEY in flags)
        raise Refused(f"{target.config.prefix}* has state already{has_moved}: take another prefix")
    return False


def _erase(target: _Deployment, writer: Writer) -> None:
    if not _has_any(target.read(STATE, 0)):
        return  # a first run, before which someone may have applied rules
    for name in (STATE, *_CARRIED_OVER):
        for number in target.partitions(name):
            for message in target.read(name, number):
                if (key := message.key()) and key != COPYING_KEY and message.value() is not None:
                    writer.send(name, number, key, None)
                writer.commit_if_due()
    writer.commit()


def _copy(
    source: _Deployment, partitions: int, writer: Writer, on_progress: Callable[[float], object]
) -> int:
    dealer = Redistribution(partitions, lambda name: partition_for(name, partitions))
    steps = [(name, n) for name in (STATE, *_CARRIED_OVER) for n in source.partitions(name)]
    layouts: list[TopicSet | None] = []
    for done, (name, number) in enumerate(steps, 1):
        with latest_of(source.read(name, number)) as latest:
            if name == STATE:
                layouts.append(_copy_state(source, number, latest, dealer, writer))
            else:
                for key, value in latest.items():
                    writer.send(name, BY_KEY, key, value)
                    writer.commit_if_due()
        writer.commit()
        on_progress(done / len(steps))
    for placed in dealer.finish():
        writer.send_state(*placed)
    for number, summary in enumerate(dealer.summaries()):
        writer.send(SUMMARIES, 0, b"%d" % number, summary)
        if old := next(filter(None, layouts), None):
            # With no topic ids, a worker reads the new inputs from their start.
            topic_set = TopicSet(partitions, {}, old.visitor_key)
            writer.send_state(number, TOPIC_SET_KEY, msgspec.json.encode(topic_set))
    writer.commit()
    return dealer.pages


def _copy_state(
    source: _Deployment, number: int, latest: Latest, dealer: Redistribution, writer: Writer
) -> TopicSet | None:
    def get(key: bytes) -> bytes | None:
        stored = latest.get(key)
        return stored and parts.join(key, stored, latest.get)

    prefix = source.config.prefix
    if latest.get(COPYING_KEY) is not None:
        raise Refused(f"{prefix}* is itself an unfinished copy")
    _require_applied(source, number, get(OFFSETS_KEY))
    entries = (
        (key, parts.join(key, stored, latest.get))
        for key, stored in latest.items()
        if not parts.is_part(key)
    )
    try:
        fields = msgspec.json.decode(get(TOPIC_SET_KEY) or b"{}")
        if fields.get("format", FORMAT) > FORMAT:
            raise NewerFormat(f"its layout has format {fields['format']}")
        for key, stored in latest.items():
            if place := place_of_key(key):
                writer.send_state(reader_of(place, dealer.partitions), key, stored)
        for placed in dealer.deal(entries, get):
            writer.send_state(*placed)
            writer.commit_if_due()
    except NewerFormat as error:
        raise Refused(f"a later release wrote {prefix}* ({error}): run that one") from None
    return msgspec.convert(fields, TopicSet) if fields else None


def _require_applied(source: _Deployment, number: int, stored: bytes | None) -> None:
    """By the offsets in the state, since those of the group are only a report."""
    offsets = msgspec.json.decode(stored or b"{}", type=dict[str, int])
    for name in CONSUMED:
        if number in source.partitions(name) and _has_any(
            source.read(name, number, offsets.get(name, 0))
        ):
            raise Refused(
                f"{source.config.topic(name)} has input that no worker has applied. Stop the "
                "producers, and run the workers until their lag is 0"
            )


def _has_any(messages: Iterable[Message]) -> bool:
    return any(True for _ in messages)
