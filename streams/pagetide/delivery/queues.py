"""What is still to be delivered, on disk: one queue for each route, and our place in the topics.

A record is queued in the transaction that moves that place past it, so a crash loses none.
"""

import json
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Literal, NamedTuple

from pagetide.delivery.contents import Muted
from pagetide.local.backlogs import Backlog, Waiting
from pagetide.local.folders import open_database
from pagetide.model.times import to_datetime

_SCHEMA = """
CREATE TABLE places (place TEXT PRIMARY KEY, next INT) WITHOUT ROWID;
CREATE TABLE routes (route TEXT PRIMARY KEY, digest_at REAL) WITHOUT ROWID;
CREATE TABLE queued (
    id INTEGER PRIMARY KEY AUTOINCREMENT, route TEXT, site TEXT, came_at REAL, not_before REAL,
    topic TEXT, record BLOB
);
CREATE INDEX queued_in_order ON queued (route, id);
CREATE INDEX queued_by_site ON queued (route, site, came_at, not_before);
CREATE TABLE muted (
    route TEXT, url TEXT, reason TEXT, count INT, PRIMARY KEY (route, url, reason)
) WITHOUT ROWID
"""
_FORMAT_2 = "CREATE TABLE failing (route TEXT PRIMARY KEY, name TEXT, why TEXT, since REAL)"
FILE = "deliveries.sqlite"
_MOST_LISTED = 50
_ENTRIES = "SELECT id, topic, record, site, not_before FROM queued WHERE route = ?"
# A site whose records keep coming is sent after this many of its route's waits.
_MOST_WAITS = 12

MutedCounts = Counter[tuple[str, str]]


class QueuedRecord(NamedTuple):
    """`not_before` is set on one that its receiver refuses."""

    id: int
    topic: Literal["alerts", "notices"]
    record: bytes
    site: str
    not_before: float = 0.0


class Queues:
    """Safe to share between threads."""

    def __init__(self, path: Path) -> None:
        self._db, self._lock = open_database(path, _SCHEMA, _FORMAT_2), threading.RLock()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def places(self) -> dict[str, int]:
        with self._open() as db:
            return dict(db.execute("SELECT * FROM places"))

    def add(
        self,
        entries: Iterable[tuple[str, QueuedRecord]],
        muted: Mapping[str, MutedCounts],
        places: Mapping[str, int],
        now: float,
    ) -> None:
        """`entries` and `muted` go by route. `muted` counts by URL and reason."""
        with self._open() as db:
            db.executemany(
                "INSERT INTO queued VALUES (NULL, ?, ?, ?, 0, ?, ?)",
                ((route, entry.site, now, entry.topic, entry.record) for route, entry in entries),
            )
            for route, counts in muted.items():
                self._count_muted(db, route, counts, 1)
            db.executemany("INSERT OR REPLACE INTO places VALUES (?, ?)", places.items())

    def sizes(self) -> dict[str, int]:
        with self._open() as db:
            return dict(db.execute("SELECT route, count(*) FROM queued GROUP BY route"))

    def oldest(self, route: str, most: int, now: float, after: int = 0) -> list[QueuedRecord]:
        query = f"{_ENTRIES} AND id > ? AND not_before <= ? ORDER BY id LIMIT ?"
        with self._open() as db:
            return [QueuedRecord(*row) for row in db.execute(query, (route, after, now, most))]

    def of_a_ready_site(
        self, route: str, most: int, now: float, wait_s: float, after: int = 0
    ) -> list[QueuedRecord]:
        """Of the site that has waited longest, among those whose wait is over."""
        ready = (
            "SELECT site FROM queued WHERE route = ?1 AND not_before <= ?2 AND id > ?3 "
            "GROUP BY site HAVING max(came_at) <= ?4 OR min(came_at) <= ?5 "
            # After the clock was set back.
            "OR max(came_at) > ?2 + 60 ORDER BY min(id) LIMIT 1"
        )
        query = f"{_ENTRIES}1 AND site = ({ready}) AND not_before <= ?2 AND id > ?3 ORDER BY id"
        values = route, now, after, now - wait_s, now - _MOST_WAITS * wait_s
        with self._open() as db:
            return [QueuedRecord(*row) for row in db.execute(f"{query} LIMIT {most}", values)]

    def of_a_digest(
        self, route: str, most: int, until: float, after: int = 0
    ) -> list[QueuedRecord]:
        query = f"{_ENTRIES} AND came_at <= ?2 AND not_before <= ?2 AND id > ? ORDER BY id LIMIT ?"
        with self._open() as db:
            return [QueuedRecord(*row) for row in db.execute(query, (route, until, after, most))]

    def remove(self, entries: Iterable[QueuedRecord]) -> None:
        with self._open() as db:
            db.executemany("DELETE FROM queued WHERE id = ?", ((entry.id,) for entry in entries))

    def put_off(self, entry: QueuedRecord, until: float) -> None:
        with self._open() as db:
            db.execute("UPDATE queued SET not_before = ? WHERE id = ?", (until, entry.id))

    def note_failure(self, route: str, name: str, why: str, now: float) -> None:
        with self._open() as db:
            insert = "INSERT INTO failing VALUES (?, ?, ?, ?)"
            db.execute(
                f"{insert} ON CONFLICT DO UPDATE SET why = excluded.why", (route, name, why, now)
            )

    def note_success(self, route: str) -> None:
        """It is still failing while it has refused a record."""
        refused = "SELECT 1 FROM queued WHERE route = ?1 AND not_before"
        with self._open() as db:
            db.execute(f"DELETE FROM failing WHERE route = ?1 AND NOT EXISTS ({refused})", (route,))

    def muted(self, route: str) -> MutedCounts:
        with self._open() as db:
            rows = db.execute("SELECT url, reason, count FROM muted WHERE route = ?", (route,))
            return Counter({(url, reason): count for url, reason, count in rows})

    def forget_muted(self, route: str, told: MutedCounts) -> None:
        with self._open() as db:
            self._count_muted(db, route, told, -1)
            db.execute("DELETE FROM muted WHERE route = ? AND count <= 0", (route,))

    def digest_times(self) -> dict[str, float]:
        """Each route that is known, and when its last digest was begun."""
        with self._open() as db:
            return dict(db.execute("SELECT * FROM routes"))

    def set_digest_time(self, route: str, at: float) -> None:
        with self._open() as db:
            db.execute("INSERT OR REPLACE INTO routes VALUES (?, ?)", (route, at))

    def forget_route(self, route: str) -> None:
        with self._open() as db:
            db.execute("DELETE FROM routes WHERE route = ?", (route,))
            db.execute("DELETE FROM muted WHERE route = ?", (route,))
            db.execute("DELETE FROM failing WHERE route = ?", (route,))

    @contextmanager
    def _open(self) -> Iterator[Connection]:
        with self._lock, self._db:
            yield self._db

    @staticmethod
    def _count_muted(db: Connection, route: str, counts: MutedCounts, sign: int) -> None:
        db.executemany(
            "INSERT INTO muted VALUES (?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET count = count + excluded.count",
            ((route, *key, sign * count) for key, count in counts.items()),
        )


def backlogs(folder: Path) -> list[Backlog]:
    """The failing receivers of a notifier that may be running, in another process too."""

    def waiting(topic: str, record: bytes) -> Waiting:
        fields = json.loads(record)
        return Waiting("alert" if topic == "alerts" else "notice", fields["id"], fields["summary"])

    found, address = [], f"{(folder / FILE).absolute().as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as db:
        for route, name, why, since in db.execute("SELECT * FROM failing").fetchall():
            (count,) = db.execute(
                "SELECT count(*) FROM queued WHERE route = ?", (route,)
            ).fetchone()
            rows = db.execute(f"{_ENTRIES} ORDER BY id LIMIT {_MOST_LISTED}", (route,))
            records = [waiting(topic, record) for _, topic, record, *_ in rows]
            found.append(Backlog(name, why, to_datetime(since), count, records))
    return found


def summed(counts: MutedCounts) -> Muted:
    reasons: Counter[str] = Counter()
    for (_, reason), count in counts.items():
        reasons[reason] += count
    return Muted(len({url for url, _ in counts}), reasons)
