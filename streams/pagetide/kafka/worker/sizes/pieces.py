"""Messages between partitions that are too large for their topic: forwarded events and site
reports. They go as pieces in one transaction, and the partition that gets them joins them.

A producer's compression can fit an event into a topic where the worker's would not. Pieces of
different senders may come between each other, and a commit too, so they wait in the state.
"""

import struct
from collections.abc import Iterator
from itertools import count, takewhile

from pagetide.engine.state.store import DRIVER_PREFIX, Store
from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_MESSAGE_BYTES

# Neither JSON nor a site report starts with this.
_MAGIC = b"\xffpiece"
# The sender's partition, the offset that the message had there, the piece's number, and how many.
_HEADER = struct.Struct(f">{len(_MAGIC)}sIqHH")
_KEY = DRIVER_PREFIX + b"pieces"


def cut(message: bytes, room: int, sender: int, offset: int = -1) -> Iterator[bytes]:
    """The message itself, if it fits."""
    if len(message) <= room:
        yield message
        return
    size = room - _HEADER.size
    starts = range(0, len(message), size)
    for number, at in enumerate(starts):
        yield _HEADER.pack(_MAGIC, sender, offset, number, len(starts)) + message[at : at + size]


def is_piece(message: bytes) -> bool:
    return message.startswith(_MAGIC) and len(message) > _HEADER.size


class Pieces:
    """Those that one partition holds."""

    def __init__(self, store: Store, partitions: int) -> None:
        self._store, self._partitions = store, partitions
        self._writes: dict[bytes, bytes | None] = {}
        self.pending_bytes = 0

    def add(self, topic: str, piece: bytes) -> tuple[bytes, int, int] | None:
        """With the last piece: the message, its sender's partition, and its offset there."""
        _, sender, offset, number, total = _HEADER.unpack_from(piece)
        prefix = b"%b %b %d " % (_KEY, topic.encode(), sender)
        is_next = not number or self._get(prefix + b"%d" % (number - 1)) is not None
        is_small = number * len(piece) <= 2 * MAX_MESSAGE_BYTES
        if not (is_next and is_small and number < total and sender < self._partitions):
            raise BadInput("not_an_event", "a piece of a message, without the pieces before it")
        if not number:
            self._take(prefix)  # what is left of a message whose end expired unread
        if number + 1 < total:
            self._writes[prefix + b"%d" % number] = piece
            self.pending_bytes += len(piece)
            return None
        pieces = [*self._take(prefix), piece]
        return b"".join(each[_HEADER.size :] for each in pieces), sender, offset

    def drain(self) -> dict[bytes, bytes | None]:
        writes, self._writes, self.pending_bytes = self._writes, {}, 0
        return writes

    def _take(self, prefix: bytes) -> list[bytes]:
        keys = list(takewhile(self._get, (prefix + b"%d" % number for number in count())))
        pieces = [self._get(key) or b"" for key in keys]
        self._writes.update(dict.fromkeys(keys))
        return pieces

    def _get(self, key: bytes) -> bytes | None:
        return self._writes[key] if key in self._writes else self._store.get(key)
