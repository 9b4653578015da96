"""The topics of a deployment: their names and settings, and which partition holds a page."""

import time
from functools import lru_cache

from aiokafka.partitioner import murmur2
from confluent_kafka.admin import AdminClient

from pagetide.kafka.cluster import (
    CONNECT_TIMEOUT_S,
    REQUEST_TIMEOUT_S,
    connect,
    log_offsets,
    plainly,
)
from pagetide.kafka.config import MAX_RECORD_BYTES, KafkaConfig
from pagetide.kafka.errors import KafkaProblem, Refused
from pagetide.kafka.topic_creation import Wanted, create_topics
from pagetide.model.events import Event, Visit
from pagetide.model.limits import MIB
from pagetide.model.outputs import COMPACTED_TOPICS, RECORD_TYPES
from pagetide.model.times import DAY

FETCHES, VISITS = INPUTS = ("fetches", "visits")
OUTPUTS = tuple(RECORD_TYPES)
INTERNAL = ("state-changelog", "summaries", "site-reports", "versions")
STATE, SUMMARIES, SITE_REPORTS, VERSIONS = INTERNAL
# How far `pagetide resend` has got.
RESEND_OFFSETS = "resend-offsets"
# An input that every worker reads whole.
RULES = "rules"
TOPICS = (*INPUTS, RULES, *OUTPUTS, *INTERNAL, RESEND_OFFSETS)
# Each has an agent in the worker.
CONSUMED = (*INPUTS, SITE_REPORTS)
# Partition N of each of these belongs to the same pages and sites.
COPARTITIONED = (*CONSUMED, STATE)
_SMALL = (SUMMARIES, RULES, RESEND_OFFSETS)

DEFAULT_PARTITIONS = 8
# How long a compacted topic keeps a tombstone, and at most what the tombstone erases.
TOMBSTONE_LIFE_S = 7 * DAY


def worker_group(config: KafkaConfig) -> str:
    """The workers' consumer group."""
    return config.prefix + "workers"


def input_of(event: Event) -> str:
    return VISITS if isinstance(event, Visit) else FETCHES


@lru_cache(maxsize=16384)
def partition_for(url: str, partitions: int) -> int:
    """The partition of a canonical URL or a site: the one that Kafka's Java client picks for it.

    >>> partition_for("https://example.org/deals", 8)
    7
    """
    return int(murmur2(url.encode()) & 0x7FFFFFFF) % partitions


def topic_settings(name: str, replication: int = 1) -> dict[str, str]:
    """What a topic is created with. Retention is left to the broker."""
    # A majority, but one broker must be free to restart.
    in_sync = max(min(replication // 2 + 1, replication - 1), 1)
    settings = {"max.message.bytes": MAX_RECORD_BYTES, "min.insync.replicas": in_sync}
    if name not in (*COMPACTED_TOPICS, STATE, *_SMALL):
        return {"cleanup.policy": "delete"} | {key: str(value) for key, value in settings.items()}
    settings |= {
        # The open segment is never compacted, so a small one keeps a full read short.
        "segment.bytes": MIB * (4 if name in _SMALL else 128),
        "delete.retention.ms": int(TOMBSTONE_LIFE_S * 1000),
        # A day is left for the segment to be closed and the cleaner to come by.
        "max.compaction.lag.ms": int((TOMBSTONE_LIFE_S - DAY) * 1000),
    }
    if name in _SMALL:
        settings["max.message.bytes"] = MIB
    return {"cleanup.policy": "compact"} | {key: str(value) for key, value in settings.items()}


def partition_counts(admin: AdminClient, config: KafkaConfig) -> dict[str, int]:
    """How many partitions each of the deployment's topics has, by its short name, if it exists."""
    with plainly("list the topics"):
        found = admin.list_topics(timeout=REQUEST_TIMEOUT_S).topics
    topics = ((name, found.get(config.topic(name))) for name in TOPICS)
    return {name: len(topic.partitions) for name, topic in topics if topic and topic.partitions}


def ensure_topics(
    config: KafkaConfig,
    partitions: int | None = None,
    replication: int | None = None,
    *,
    timeout_s: float = CONNECT_TIMEOUT_S,
) -> int:
    """Create the topics that are missing, and return the number of partitions of the inputs.

    New topics follow those that exist. `replication` defaults to 3, or every broker if fewer.
    """
    admin = connect(config, timeout_s)
    counts = partition_counts(admin, config)
    awaited = {*INPUTS, *(name for name in TOPICS if name not in counts)}
    deadline = None
    # A topic exists a moment before it is listed, be it ours or one that another process made.
    while missing := [name for name in TOPICS if name not in counts]:
        if deadline and time.monotonic() > deadline:
            raise KafkaProblem(f"the topics {config.prefix}* were created but did not appear")
        count = _agreed(config, counts, partitions) or partitions or DEFAULT_PARTITIONS
        copies = replication or min(3, _broker_count(admin))
        create_topics(admin, [_wanted(config, name, count, copies) for name in missing])
        deadline = deadline or time.monotonic() + REQUEST_TIMEOUT_S
        time.sleep(0.05)
        counts = partition_counts(admin, config)
    # A new partition is listed before its leader takes messages, and a producer that starts in
    # between can lose its first ones without an error (KAFKA-15591). So wait for the leaders.
    log_offsets(admin, [(config.topic(n), p) for n in awaited for p in range(counts[n])], "latest")
    return _agreed(config, counts, partitions) or counts[FETCHES]


def delete_topics(config: KafkaConfig) -> None:
    """Delete the deployment's topics, and its workers' group if no worker is left in it."""
    admin = connect(config)
    names = [config.topic(name) for name in partition_counts(admin, config)]
    with plainly("delete the topics"):
        for deleted in admin.delete_topics(names).values() if names else ():
            deleted.result()
    for deleted in admin.delete_consumer_groups([worker_group(config)]).values():
        deleted.exception()  # Kafka drops a group without offsets by itself, in time


def _agreed(config: KafkaConfig, counts: dict[str, int], asked: int | None) -> int | None:
    found = {config.topic(name): counts[name] for name in COPARTITIONED if name in counts}
    listed = ", ".join(f"{topic} has {count}" for topic, count in found.items())
    if len(set(found.values())) > 1:
        raise Refused(
            f"these topics need the same number of partitions, but {listed}. Pages can't move "
            "in place: `pagetide repartition` copies them to another --prefix"
        )
    count = next(iter(found.values()), None)
    if count and asked and count != asked:
        raise Refused(
            f"--partitions is {asked}, but {listed}. The count can't change: leave the option "
            "out, or copy the state to another --prefix with `pagetide repartition`"
        )
    return count


def _broker_count(admin: AdminClient) -> int:
    with plainly("count the brokers"):
        return len(admin.list_topics(timeout=REQUEST_TIMEOUT_S).brokers)


def _wanted(config: KafkaConfig, name: str, count: int, replication: int) -> Wanted:
    ours = topic_settings(name, replication)
    # Without these, state would expire, or a worker's old copy bring back what was deleted.
    needed = ("cleanup.policy", "delete.retention.ms") if name == STATE else ("cleanup.policy",)
    given = _given_settings(config, name)
    required = {key: ours[key] for key in needed} | given
    return Wanted(
        config.topic(name),
        1 if name in _SMALL else count,
        replication,
        {key: value for key, value in required.items() if value},
        {key: value for key, value in ours.items() if key not in required},
    )


def _given_settings(config: KafkaConfig, name: str) -> dict[str, str]:
    """The user's settings for all topics, and over them those for this one."""
    given: dict[str, dict[str, str]] = {topic: {} for topic in ("", *TOPICS)}
    for key, value in config.topic_settings.items():
        topic, _, setting = key.rpartition(":")
        if topic not in given:
            raise KafkaProblem(f"the topic in {key} must be one of {', '.join(TOPICS)}")
        if setting == "cleanup.policy":
            raise KafkaProblem("cleanup.policy can't be set: each topic needs the one it has")
        given[topic][setting] = str(value)
    return given[""] | given[name]
