"""What the topics' settings ask of a worker: how large a message may be, and when to prod them."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient, ConfigResource  # type: ignore[attr-defined]

from pagetide.kafka.cluster import CONNECT_TIMEOUT_S, Place
from pagetide.kafka.config import MAX_RECORD_BYTES, KafkaConfig
from pagetide.kafka.errors import Refused
from pagetide.kafka.topics import (
    COPARTITIONED,
    OUTPUTS,
    STATE,
    TOMBSTONE_LIFE_S,
    VERSIONS,
    partition_counts,
)
from pagetide.model.limits import MIB
from pagetide.model.outputs import COMPACTED_TOPICS
from pagetide.model.times import HOUR

log = logging.getLogger(__name__)

# Any record fits this once its lists are empty.
LEAST_MESSAGE_BYTES = 64 * 1024
_WRITTEN = (*COPARTITIONED, *OUTPUTS, VERSIONS)
_ERASED = (STATE, *COMPACTED_TOPICS)
_PRODS_IN_LAG = 8


class TopicLimits(NamedTuple):
    """`sizes` has the largest batch that each topic takes, by its short name. The `compacted`
    partitions need a write every `prod_s`: Kafka closes a segment only on a write, and compacts
    only closed ones."""

    sizes: Mapping[str, int] = dict.fromkeys(_WRITTEN, MIB)
    compacted: tuple[Place, ...] = ()
    prod_s: float = HOUR

    def room(self, name: str, key: bytes = b"") -> int:
        """For a value. The rest is for framing, headers and a codec that makes it longer."""
        size = self.sizes[name]
        return size - size // 128 - 1024 - len(key)

    def halved(self) -> "TopicLimits":
        """For a cluster that refuses a size which its settings allow, or which hides them."""
        if (most := max(self.sizes.values())) <= LEAST_MESSAGE_BYTES:
            raise Refused(f"the topics refuse {most} bytes: raise their max.message.bytes")
        most = max(min(most // 2, MIB), LEAST_MESSAGE_BYTES)
        return self._replace(sizes={name: min(size, most) for name, size in self.sizes.items()})


def read_limits(admin: AdminClient, config: KafkaConfig) -> TopicLimits:
    """A topic whose settings can't be read is taken to have Kafka's default size."""
    counts, sizes, prod_s = partition_counts(admin, config), {}, float(HOUR)
    asked = {name: ConfigResource("topic", config.topic(name)) for name in _WRITTEN}
    answers = admin.describe_configs(list(asked.values()), request_timeout=CONNECT_TIMEOUT_S)
    for name, resource in asked.items():
        try:
            settings = {key: entry.value for key, entry in answers[resource].result().items()}
        except KafkaException as failure:
            log.warning("Could not read the settings of %s: %s", resource.name, failure.args[0])
            settings = {}
        size = int(settings.get("max.message.bytes") or MIB)
        sizes[name] = min(size, int(settings.get("segment.bytes") or size), MAX_RECORD_BYTES)
        if sizes[name] < LEAST_MESSAGE_BYTES:
            raise Refused(f"{resource.name} needs a max.message.bytes of {LEAST_MESSAGE_BYTES}")
        if name in _ERASED and (lag_ms := settings.get("max.compaction.lag.ms")):
            prod_s = min(prod_s, max(int(lag_ms) / 1000 / _PRODS_IN_LAG, 1))
            if int(lag_ms) / 1000 > TOMBSTONE_LIFE_S:
                log.warning("%s may keep forgotten pages: set max.compaction.lag.ms", resource.name)
    places = tuple((config.topic(name), n) for name in _ERASED for n in range(counts.get(name, 0)))
    return TopicLimits(sizes, places, prod_s)
