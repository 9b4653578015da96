"""The topics as the state knows them, and refusing those that have changed under it."""

import hashlib
import logging
import threading
from collections.abc import Mapping
from typing import Any

import msgspec
from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient, ConfigResource  # type: ignore[attr-defined]

from pagetide.engine.state.store import DRIVER_PREFIX, NewerFormat, Store
from pagetide.kafka.cluster import CONNECT_TIMEOUT_S, Place, connect, log_offsets, patiently
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.errors import Refused
from pagetide.kafka.topics import CONSUMED, COPARTITIONED, STATE
from pagetide.kafka.worker.inputs.extents import read_extents
from pagetide.kafka.worker.inputs.feed import Extent
from pagetide.kafka.worker.options import WorkerOptions
from pagetide.kafka.worker.sizes.topic_limits import TopicLimits, read_limits

log = logging.getLogger(__name__)

TOPIC_SET_KEY = DRIVER_PREFIX + b"layout"
OFFSETS_KEY = DRIVER_PREFIX + b"offsets"
# While `pagetide repartition` fills a partition: the prefix that it copies from.
COPYING_KEY = DRIVER_PREFIX + b"copying"
# Format 1 had no site reports.
FORMAT = 2
_NEW_COUNT = "Pages can't move in place: `pagetide repartition` copies them to another --prefix"


class TopicSet(msgspec.Struct, frozen=True):
    """`ids` are Kafka's own for the topics, by short name: a topic made again has a new one."""

    partitions: int
    ids: dict[str, str]
    visitor_key: str
    format: int = FORMAT


def read_topic_set(admin: AdminClient, options: WorkerOptions, partitions: int) -> TopicSet:
    """The topics that the cluster has now. Raises Refused if the count is not `partitions`."""
    config = options.kafka
    ids = {}
    names = TopicCollection([config.topic(name) for name in COPARTITIONED])

    def describe() -> list[Any]:
        answers = admin.describe_topics(names, request_timeout=CONNECT_TIMEOUT_S)
        return [answers[config.topic(name)].result() for name in COPARTITIONED]

    for name, topic in zip(COPARTITIONED, patiently("describe the topics", describe), strict=True):
        if (count := len(topic.partitions)) != partitions:
            change = f"{topic.name} went from {partitions} to {count} partitions"
            raise Refused(f"{change}. {_NEW_COUNT}")
        # Kafka's base64, in a form that suits a folder's name.
        ids[name] = str(topic.topic_id).replace("/", "_").replace("+", "-")
    # Enough to notice another key, and too little to check guesses with.
    fingerprint = hashlib.sha256(options.settings.visitor_key.encode()).hexdigest()[:4]
    return TopicSet(partitions, ids, fingerprint)


class TopicWatch:
    """Asks the cluster about topics that must stay as `known`. Its calls block."""

    def __init__(self, options: WorkerOptions, known: TopicSet, limits: TopicLimits) -> None:
        self.limits = limits
        self.extents: dict[Place, Extent] = {}
        self._reading_extents = threading.Lock()
        self._options, self._known = options, known
        self._admin: AdminClient | None = None

    def ends(self, places: list[Place]) -> dict[Place, int]:
        """The next offsets of these partitions. Raises Refused if the topics have changed.
        It also brings `extents` up to date, which are those of other programs' topics."""
        # A client that failed is not kept: it goes on waiting for a controller that is lost.
        admin, self._admin = self._admin or connect(self._options.kafka), None
        for name, found in read_topic_set(admin, self._options, self._known.partitions).ids.items():
            if found != self._known.ids[name]:
                raise _recreated(self._options.kafka, name)
        ends = log_offsets(admin, places, "latest") if places else {}
        # One at a time, since an older answer would look like messages that the brokers lost.
        with self._reading_extents:
            for place, extent in read_extents(admin, self._options).items():
                if self.extents.get(place, extent).topic_id != extent.topic_id:
                    raise Refused(f"{place[0]} was created again: start with --accept-recreated")
                self.extents[place] = extent
        self._admin = admin
        return ends

    def lower_limits(self, refused: TopicLimits) -> None:
        """A message within these limits was too large."""
        if self.limits == refused:
            config = self._options.kafka
            found = read_limits(connect(config), config)
            sizes = {name: min(size, found.sizes[name]) for name, size in refused.sizes.items()}
            self.limits = (
                refused.halved() if sizes == refused.sizes else found._replace(sizes=sizes)
            )


def check_changelog(admin: AdminClient, config: KafkaConfig) -> None:
    """Someone else may have created it, with settings that lose state."""
    topic = config.topic(STATE)
    (answer,) = admin.describe_configs([ConfigResource("topic", topic)]).values()
    try:
        settings = answer.result()
    except KafkaException as failure:
        error: KafkaError = failure.args[0]
        log.warning("Could not check the settings of %s: %s", topic, error.str())
        return
    if settings["cleanup.policy"].value != "compact":
        raise Refused(f"{topic} would lose state as it ages: set its cleanup.policy to compact")


def resume_offsets(
    store: Store,
    options: WorkerOptions,
    topic_set: TopicSet,
    ends: Mapping[str, int],
    reported: Mapping[str, int],
) -> dict[str, int]:
    """Where a restored partition goes on in each input. Raises Refused where none is right.

    `ends` are the inputs' next offsets, and `reported` those that the consumer group has.
    """
    config = options.kafka
    if (origin := store.get(COPYING_KEY)) is not None:
        raise Refused(
            f"the copy of {origin.decode()}* is unfinished: let `pagetide repartition` end, or run "
            "it again"
        )
    if (raw := store.get(TOPIC_SET_KEY)) is None:
        if any(reported.values()) and not options.accept_recreated:
            raise _recreated(config, STATE)
        return dict(reported)
    fields: dict[str, Any] = msgspec.json.decode(raw)
    if fields["format"] > FORMAT:
        raise NewerFormat(f"its layout has format {fields['format']}")
    stored = msgspec.convert(fields, TopicSet)
    if stored.partitions != topic_set.partitions:
        raise Refused(
            f"the topics have {topic_set.partitions} partitions, but the state was made with "
            f"{stored.partitions}. {_NEW_COUNT}"
        )
    if stored.visitor_key != topic_set.visitor_key:
        log.warning("The visitor key is not the state's: every visitor will count as a new one")
    offsets = msgspec.json.decode(store.get(OFFSETS_KEY) or b"{}", type=dict[str, int])
    for name in CONSUMED:
        if name not in stored.ids:
            offsets[name] = 0  # the topic is newer than the state
        elif stored.ids[name] != topic_set.ids[name]:
            if not options.accept_recreated:
                raise _recreated(config, name)
            offsets[name] = 0
        elif offsets[name] > ends[name]:
            if not options.accept_recreated:
                raise Refused(
                    f"{config.topic(name)} ends before what has been read of it: the brokers lost "
                    "messages. Start once with --accept-recreated to go on from its end"
                )
            offsets[name] = ends[name]
    return offsets


def _recreated(config: KafkaConfig, name: str) -> Refused:
    effect = "with empty state" if name == STATE else "from its start, with the state as it is"
    return Refused(
        f"{config.topic(name)} was deleted and created again. Start once with --accept-recreated "
        f"to go on {effect}, or start a new deployment under another --prefix"
    )
