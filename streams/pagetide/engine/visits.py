"""What one visit does to its page, and how visitors' records end."""

from collections import defaultdict
from hashlib import blake2b

from msgspec.structs import replace

from pagetide.audience.departed import Departed
from pagetide.audience.gaps import Gaps
from pagetide.audience.revisits import VisitCounts
from pagetide.audience.visits import is_pogo, is_robot
from pagetide.engine.state.records import Records
from pagetide.engine.state.schema import COUNTS, DEPARTED, ID_BYTES, URL, VISITOR, VISITOR_VALUE
from pagetide.model.events import Visit
from pagetide.model.settings import Settings

_HASH_BYTES = 8
_PAGE_END = len(VISITOR) + ID_BYTES


class Visitors:
    def __init__(self, records: Records, settings: Settings) -> None:
        self._records, self._horizon_s = records, settings.horizon_s
        key = blake2b(settings.visitor_key.encode()).digest()
        self._hasher = blake2b(key=key, digest_size=_HASH_BYTES)

    def apply(self, id_: bytes, visit: Visit, now: float) -> str:
        """Says what the visit was: "visit", "robot" or "visit_copy"."""
        records, at = self._records, visit.visited_at.timestamp()
        if (known := records.get(COUNTS, id_)) is None:
            counts = VisitCounts(Gaps(at, at), at, int(now))
            records.put(URL, id_, visit.url)
        else:
            gaps = replace(
                known.gaps, returns=known.gaps.returns.copy(), pogo=known.gaps.pogo.copy()
            )
            counts = replace(known, gaps=gaps, last_at=max(at, known.last_at))
        if visit.user_agent and is_robot(visit.user_agent):
            counts.robots += 1
            records.put(COUNTS, id_, counts)
            return "robot"

        key = self._key(id_, visit.visitor)
        stored = records.get_bytes(key)
        last_at, arrived = VISITOR_VALUE.unpack(stored) if stored else (0.0, -1)
        # A record from before counting began is one of a forgotten page, not yet swept away.
        is_known = arrived >= counts.since
        if is_known and at == last_at:
            return "visit_copy"
        counts.visits += 1
        counts.gaps.visit(at, self._horizon_s)
        if not is_known:
            departed = records.get(DEPARTED, id_)
            counts.arrive(departed.returning(_short(key)) if departed else 0.0)
        elif 0 < (gap_s := at - last_at) <= self._horizon_s:
            counts.gaps.add(gap_s, is_pogo(visit.url, visit.referrer, gap_s))
        if not is_known or at > last_at:
            records.put_bytes(key, VISITOR_VALUE.pack(at, max(int(now), counts.since)))
        records.put(COUNTS, id_, counts)
        return "visit"

    def erase(self, id_: bytes, visitor: str) -> None:
        key = self._key(id_, visitor)
        self._records.put_bytes(key, None)
        if departed := self._records.get(DEPARTED, id_):
            self._records.put(DEPARTED, id_, departed.without(_short(key)))

    def erase_page(self, id_: bytes, most: int) -> bool:
        """Whether that was all of them. If not, the next sweep takes the rest."""
        stored = [key for key, _ in self._records.scan(VISITOR + id_, b"", most)]
        for key in stored + self._records.uncommitted(VISITOR + id_):
            self._records.put_bytes(key, None)
        return len(stored) < most

    def sweep(self, after: bytes, most: int, now: float) -> bytes:
        """Expire records from key `after` on. Gives the key to go on from, or b"" at the end."""
        records = self._records
        entries = records.scan(VISITOR, after, most)
        expired: defaultdict[bytes, list[int]] = defaultdict(list)
        for key, value in entries:
            id_, arrived = key[len(VISITOR) : _PAGE_END], VISITOR_VALUE.unpack(value)[1]
            counts = records.get(COUNTS, id_)
            is_orphan = counts is None or arrived < counts.since
            if (is_orphan or arrived < now - self._horizon_s) and records.get_bytes(key) == value:
                records.put_bytes(key, None)
                if not is_orphan:
                    expired[id_].append(_short(key))
        for id_, hashes in expired.items():
            departed = records.get(DEPARTED, id_) or Departed()
            if (more := departed.plus(hashes)) != departed:
                records.put(DEPARTED, id_, more)
        return entries[-1][0] if len(entries) == most else b""

    def _key(self, id_: bytes, visitor: str) -> bytes:
        # The page is in the hash, so that records can't be linked from page to page.
        hasher = self._hasher.copy()
        hasher.update(id_ + visitor.encode())
        return VISITOR + id_ + hasher.digest()


def _short(key: bytes) -> int:
    return int.from_bytes(key[_PAGE_END : _PAGE_END + 4])
