"""What the engine needs of a store, and what it hands back to its driver."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple, Protocol

from sortedcontainers import SortedDict

from pagetide.model.outputs import Output
from pagetide.sites.reports import SiteReport

# Keys that start with this byte are the driver's own; the engine never touches them.
DRIVER_PREFIX = b"_"


class Store(Protocol):
    """One partition's committed state. The engine only reads it."""

    def get(self, key: bytes, /) -> bytes | None: ...

    def scan(self, start: bytes, stop: bytes, limit: int, /) -> list[tuple[bytes, bytes]]:
        """The first `limit` entries with `start <= key < stop`, in key order."""


class Batch(NamedTuple):
    """All that the engine did since it was last drained, to be committed as one.

    A write of None deletes its key. `summary` is this partition's part of what depends on all
    pages, when it has changed. `counts` has fetches by verdict (`copy` too), `visit` and `robot`.
    `reports` are for the partitions of their sites.
    """

    writes: dict[bytes, bytes | None]
    outputs: list[Output]
    summary: bytes | None
    counts: Counter[str]
    reports: list[SiteReport]


class NewerFormat(Exception):
    """The store was written by a later release."""


class MemoryStore:
    def __init__(self) -> None:
        self.entries: SortedDict[bytes, bytes] = SortedDict()

    def get(self, key: bytes, /) -> bytes | None:
        return self.entries.get(key)

    def scan(self, start: bytes, stop: bytes, limit: int, /) -> list[tuple[bytes, bytes]]:
        keys = self.entries.irange(start, stop, inclusive=(True, False))
        return [(key, self.entries[key]) for key in islice(keys, limit)]

    def write(self, writes: Mapping[bytes, bytes | None]) -> None:
        for key, value in writes.items():
            if value is None:
                self.entries.pop(key, None)
            else:
                self.entries[key] = value
