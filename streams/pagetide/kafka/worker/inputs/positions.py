"""How far other programs' topics have been read. That is kept in the state, as all offsets are."""

import zlib

import msgspec

from pagetide.engine.state.store import DRIVER_PREFIX
from pagetide.kafka.cluster import Place

_KEY = DRIVER_PREFIX + b"input/"


class InputPosition(msgspec.Struct, frozen=True):
    """The next offset in a partition of the topic that has this id."""

    topic_id: str
    offset: int


def position_key(place: Place) -> bytes:
    return b"%b%b/%d" % (_KEY, place[0].encode(), place[1])


def place_of_key(key: bytes) -> Place | None:
    if not key.startswith(_KEY):
        return None
    topic, number = key.removeprefix(_KEY).decode().split("/")
    return topic, int(number)


def reader_of(place: Place, partitions: int) -> int:
    """The deployment's partition that reads it. Topics with few partitions are spread out."""
    return (zlib.crc32(place[0].encode()) + place[1]) % partitions
