"""Dealing the stored state of some partitions out to another number of them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from pagetide.engine.state import encoding, schema
from pagetide.engine.state.keys import page_of_key, site_of_key
from pagetide.engine.state.schema import ID_BYTES, PageContribution, PartitionTotals
from pagetide.engine.state.store import DRIVER_PREFIX, NewerFormat

# These describe a partition as a whole. The reference is worked out again from the summaries.
_LEFT_BEHIND = (
    schema.VERSION.letter,
    schema.SUMMARY.letter,
    schema.PUBLISHED_STATISTICS.letter,
    DRIVER_PREFIX,
)


class Placed(NamedTuple):
    partition: int
    key: bytes
    value: bytes


class Redistribution:
    """`home` gives the new partition of a URL or a site. Call `deal` for each old partition, and
    then `finish`."""

    def __init__(self, partitions: int, home: Callable[[str], int]) -> None:
        self.pages = 0
        self.partitions, self._home = partitions, home
        self._totals = [_Totals() for _ in range(partitions)]
        self._queued = [0] * partitions
        self._marked_sites: set[bytes] = set()

    def deal(
        self, entries: Iterable[tuple[bytes, bytes]], get: Callable[[bytes], bytes | None]
    ) -> Iterator[Placed]:
        """One old partition's entries, which `get` reads by key. Raises NewerFormat."""

        @lru_cache(maxsize=1024)
        def page_home(id_: bytes) -> int | None:
            url = get(schema.URL.letter + id_)
            return None if url is None else self._home(schema.URL.decode(url))

        def site_home(id_: bytes) -> int | None:
            site = get(schema.SITE.letter + id_)
            return None if site is None else self._home(schema.SITE.decode(site).name)

        if version := get(schema.VERSION.letter):
            schema.VERSION.decode(version)
        for key, value in entries:
            letter = key[:1]
            if id_ := (page := page_of_key(key)) or site_of_key(key):
                home = page_home(id_) if page else site_home(id_)
                # A forgotten page may have left visitors that were not swept away yet.
                if home is not None:
                    yield Placed(home, key, self._moved(letter, value, home))
            elif letter == schema.QUEUE:
                yield from self._requeue(value, page_home)
            elif letter == schema.SITE_MARKS.letter:
                if key not in self._marked_sites:
                    self._marked_sites.add(key)
                    yield from (Placed(n, key, value) for n in range(self.partitions))
            elif letter not in _LEFT_BEHIND:
                raise NewerFormat(f"it has records of the unknown kind {letter!r}")

    def finish(self) -> Iterator[Placed]:
        """The records that each new partition has one of."""
        for number, summary in enumerate(self.summaries()):
            yield Placed(number, schema.VERSION.letter, schema.VERSION.encode(encoding.FORMAT))
            yield Placed(number, schema.SUMMARY.letter, summary)

    def summaries(self) -> list[bytes]:
        """Each new partition's part of what depends on all pages."""
        return [totals.encoded() for totals in self._totals]

    def _moved(self, letter: bytes, value: bytes, home: int) -> bytes:
        self.pages += letter == schema.URL.letter
        if letter != schema.CONTRIBUTION.letter:
            return value
        contribution = schema.CONTRIBUTION.decode(value)
        self._totals[home].add(contribution)
        # Each partition counts its own epochs, from 1. So upkeep will publish the page again.
        return schema.CONTRIBUTION.encode(replace(contribution, epoch=0))

    def _requeue(self, ids: bytes, page_home: Callable[[bytes], int | None]) -> Iterator[Placed]:
        lots = defaultdict(list)
        for id_ in (ids[at : at + ID_BYTES] for at in range(0, len(ids), ID_BYTES)):
            if (home := page_home(id_)) is not None:
                lots[home].append(id_)
        for home, lot in lots.items():
            self._queued[home] += 1
            yield Placed(home, schema.QUEUE + self._queued[home].to_bytes(8), b"".join(lot))


class _Totals:
    def __init__(self) -> None:
        self._units: Counter[int] = Counter()
        self._cells: Counter[int] = Counter()
        self._fetch_units = 0

    def add(self, contribution: PageContribution) -> None:
        self._units.update(contribution.units)
        self._cells.update([contribution.cell] if contribution.cell else [])
        self._fetch_units += contribution.fetch_units

    def encoded(self) -> bytes:
        totals = PartitionTotals(dict(self._units), dict(self._cells), self._fetch_units)
        return schema.SUMMARY.encode(totals)
