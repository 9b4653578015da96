"""The engine's state and its records in one SQLite file, so that both are committed as one."""

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from pagetide.engine.state.store import Batch
from pagetide.local.folders import open_database
from pagetide.local.reading import decode
from pagetide.model.outputs import (
    COMPACTED_TOPICS,
    RECORD_TYPES,
    OutputTopic,
    Record,
    encode_record,
)
from pagetide.model.times import DAY

_SCHEMA = """
CREATE TABLE state (key BLOB PRIMARY KEY, value BLOB);
CREATE TABLE records (
    id INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT, url TEXT, value BLOB, sent_at REAL
);
CREATE INDEX records_of_page ON records (url, topic);
CREATE INDEX records_in_order ON records (topic, id)
"""
FILE = "engine.sqlite"
KEPT_RECORDS = 200_000
_AT_ONCE = 500
_TOMBSTONE_LIFE_S = DAY


class LocalStore:
    """As on Kafka, a page has only its latest profile, outline and hint. The engine erases its
    versions and passages. Of each other topic the latest `keep` records stay. A page that is
    forgotten loses all of its records."""

    def __init__(self, path: Path, keep: int = KEPT_RECORDS) -> None:
        self._db, self._keep = open_database(path, _SCHEMA), keep
        self._db.execute("PRAGMA secure_delete = FAST")

    def close(self) -> None:
        self._db.close()

    def get(self, key: bytes, /) -> bytes | None:
        row = self._db.execute("SELECT value FROM state WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def scan(self, start: bytes, stop: bytes, limit: int, /) -> list[tuple[bytes, bytes]]:
        query = "SELECT * FROM state WHERE key >= ? AND key < ? ORDER BY key LIMIT ?"
        return self._db.execute(query, (start, stop, limit)).fetchall()

    def commit(self, batch: Batch) -> None:
        with self._db as db:
            for key, value in batch.writes.items():
                if value is None:
                    db.execute("DELETE FROM state WHERE key = ?", (key,))
                else:
                    db.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, value))
            for output in batch.outputs:
                topic, url, record = output.topic, output.url, output.value
                if topic in COMPACTED_TOPICS:
                    db.execute("DELETE FROM records WHERE url = ? AND topic = ?", (url, topic))
                if record is None and topic == "pages":
                    told = "('changes', 'alerts', 'items')"
                    db.execute(f"DELETE FROM records WHERE url = ? AND topic IN {told}", (url,))
                row = topic, url, None if record is None else encode_record(record)
                db.execute("INSERT INTO records VALUES (NULL, ?, ?, ?, ?)", (*row, time.time()))

    def trim(self) -> None:
        oldest = "SELECT id FROM records WHERE topic = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2"
        with self._db as db:
            for topic in RECORD_TYPES.keys() - set(COMPACTED_TOPICS):
                statement = f"DELETE FROM records WHERE topic = ?1 AND id <= ({oldest})"
                db.execute(statement, (topic, self._keep))
            erased = "topic IN ('versions', 'passages') AND value IS NULL AND sent_at < ?"
            db.execute(f"DELETE FROM records WHERE {erased}", (time.time() - _TOMBSTONE_LIFE_S,))


def records_of(path: Path, topic: OutputTopic, url: str) -> Iterator[Record]:
    """One page's, in a store that may be in use. Raises sqlite3.Error."""
    # A version's key is the URL, a space and a number. No URL has a space, or sorts between.
    query = "SELECT value FROM records WHERE url >= ?1 AND url < ?1 || '!' AND +topic = ?2"
    address = f"{path.absolute().as_uri()}?mode=ro"
    with closing(sqlite3.connect(address, uri=True, timeout=60)) as db:
        rows = db.execute(f"{query} AND value NOT NULL", (url, topic))
        yield from filter(None, (decode(topic, value) for (value,) in rows))


class Stored(NamedTuple):
    topic: OutputTopic
    url: str
    value: bytes | None
    sent_at: float


class StoreReader:
    def __init__(
        self, path: Path, topics: Sequence[OutputTopic], places: Mapping[str, int], from_end: bool
    ) -> None:
        self._db = sqlite3.connect(path, timeout=60, check_same_thread=False)
        self._topics = topics
        (self._end,) = self._db.execute("SELECT coalesce(max(id), 0) FROM records").fetchone()
        self._place = "local " + " ".join(topics)
        self._last = min(places.get(self._place, self._end if from_end else 0), self._end)
        self.caught_up = False

    def places(self) -> dict[str, int]:
        return {self._place: self._last}

    def poll(self, timeout_s: float) -> list[Stored]:
        one = "SELECT id, topic, url, value, sent_at FROM records WHERE topic = ?{} AND id > ?1"
        each = " UNION ALL ".join(one.format(n + 2) for n in range(len(self._topics)))
        rows = self._db.execute(f"{each} ORDER BY 1 LIMIT {_AT_ONCE}", (self._last, *self._topics))
        found = rows.fetchall()
        self._last = found[-1][0] if found else self._last
        self.caught_up |= len(found) < _AT_ONCE or self._last >= self._end
        if not found:
            time.sleep(timeout_s)
        return [Stored(*row[1:]) for row in found]

    def to_end(self) -> Iterator[Stored]:
        while not self.caught_up:
            yield from self.poll(0)

    def close(self) -> None:
        self._db.close()
