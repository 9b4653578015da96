"""Values of state that are too large for one message of the changelog.

Such a value is stored as parts, each under the value's key with a suffix, and its own key holds a
header that counts them. One transaction writes them all, with tombstones for the parts that an
earlier, longer value left. The local database holds the same records as the changelog.
"""

import struct
from collections.abc import Callable, Mapping

from xxhash import xxh3_64_intdigest

# Also where the topic takes more, so that a copy of it fits a topic with Kafka's defaults.
PART_BYTES = 960_000

Get = Callable[[bytes], bytes | None]

_SUFFIX = b"\xff/part/"
_NUMBER_BYTES = 4
# No value of the engine's has both this start and this length.
_MAGIC = b"\xffparts"
_HEADER = struct.Struct(f">{len(_MAGIC)}sIQ")


class MissingPart(Exception):
    """The parts don't add up to the value that their header describes."""


def split(
    writes: Mapping[bytes, bytes | None], get: Get, part_bytes: int = PART_BYTES
) -> dict[bytes, bytes | None]:
    """The records that make these writes. `get` reads the records so far."""
    records: dict[bytes, bytes | None] = {}
    for key, value in writes.items():
        count = 0
        if value is not None and len(value) > part_bytes:
            for count, at in enumerate(range(0, len(value), part_bytes), 1):
                records[_part_key(key, count - 1)] = value[at : at + part_bytes]
            value = _HEADER.pack(_MAGIC, count, xxh3_64_intdigest(value))
        while get(stale := _part_key(key, count)) is not None:
            records[stale], count = None, count + 1
        records[key] = value
    return records


def join(key: bytes, stored: bytes, get: Get) -> bytes:
    """The whole value of the record with this key, which holds `stored`.

    >>> records = split({b"key": b"a long value"}, {}.get, 5)
    >>> len(records), join(b"key", records[b"key"], records.get)
    (4, b'a long value')
    """
    if len(stored) != _HEADER.size or not stored.startswith(_MAGIC):
        return stored
    _, count, digest = _HEADER.unpack(stored)
    value = b"".join(get(_part_key(key, number)) or b"" for number in range(count))
    if xxh3_64_intdigest(value) != digest:
        raise MissingPart(f"a value of {count} parts is not whole")
    return value


def is_part(key: bytes) -> bool:
    return key.endswith(_SUFFIX, 0, -_NUMBER_BYTES)


def _part_key(key: bytes, number: int) -> bytes:
    return key + _SUFFIX + number.to_bytes(_NUMBER_BYTES)
