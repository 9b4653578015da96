"""The dashboard's copy of the output records: SQLite on disk, so that memory stays flat.

One thread writes. Requests read through connections of their own, and never wait for it.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec
import zstandard

from pagetide.model.profiles import Outline, Profile
from pagetide.model.records import Alert, Change, Reject
from pagetide.views.reading import Message, decode

# Change records and alerts outlive their page's tombstone on the topics, and topics arrive in no
# order among themselves. So a forgotten page's are hidden, until it has a profile again.
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -32000;
CREATE TABLE pages (
    url TEXT PRIMARY KEY, title TEXT, category TEXT, health TEXT, fetches INT, last_change REAL,
    rate REAL, rate_is_lower_bound INT, shape TEXT, knot REAL, visitors INT, peak REAL, class TEXT,
    intent TEXT, words TEXT
);
CREATE TABLE latest (topic TEXT, url TEXT, record BLOB, PRIMARY KEY (topic, url));
CREATE TABLE forgotten (url TEXT PRIMARY KEY);
CREATE TABLE changes (url TEXT, at REAL, seq INT, kind TEXT, record BLOB);
CREATE INDEX changes_of_page ON changes (url, at, seq, kind);
CREATE INDEX changes_by_age ON changes (at);
CREATE TABLE alerts (id TEXT UNIQUE, url TEXT, at REAL, seq INT, type TEXT, rule TEXT, record BLOB);
CREATE INDEX alerts_of_page ON alerts (url, at, seq, id);
CREATE INDEX alerts_by_age ON alerts (at, id, url, type, rule);
CREATE TABLE rejects (reason TEXT PRIMARY KEY, count INT, message TEXT, source BLOB);
"""


class Mirror:
    """Holds at most `keep` change records and as many alerts: the oldest go first."""

    def __init__(self, path: Path, keep: int) -> None:
        self.path = path
        self.records = self.unreadable = 0
        self._keep = keep
        self._held: Counter[str] = Counter()
        self._compress = zstandard.ZstdCompressor(level=1).compress
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add(self, messages: Iterable[Message]) -> None:
        count = 0
        with self._db:
            for message in messages:
                count += 1
                try:
                    self._add(message)
                except OverflowError:  # a number too large for SQLite
                    self.unreadable += 1
            for table, held in self._held.items():
                if held > self._keep:
                    oldest = f"SELECT rowid FROM {table} ORDER BY at LIMIT {held - self._keep}"
                    self._db.execute(f"DELETE FROM {table} WHERE rowid IN ({oldest})")
                    self._held[table] = self._keep
        self.records += count

    def _add(self, message: Message) -> None:
        topic, value = message.topic, message.value
        if value is None:
            self._db.execute("DELETE FROM latest WHERE topic = ? AND url = ?", (topic, message.url))
            if topic == "pages":
                self._db.execute("DELETE FROM pages WHERE url = ?", (message.url,))
                self._insert("forgotten", "REPLACE", message.url)
            return
        match record := decode(topic, value):
            case Profile():
                self._add_page(record)
                self._insert("latest", "REPLACE", topic, record.url, self._compress(value))
            case Outline():
                self._insert("latest", "REPLACE", topic, record.url, self._compress(value))
            case Change():
                place = record.url, record.fetched_at.timestamp(), record.seq
                row = *place, record.kind, self._compress(value)
                self._held[topic] += self._insert(topic, "IGNORE", *row)
            case Alert():
                place = record.url, record.fetched_at.timestamp(), record.seq
                rest = record.type, record.rule, self._compress(value)
                self._held[topic] += self._insert(topic, "IGNORE", record.id, *place, *rest)
            case Reject():
                # The original bytes may hold a visitor's id, so they are not copied.
                self._db.execute(
                    "INSERT INTO rejects VALUES (?, 1, ?, ?) ON CONFLICT (reason) DO UPDATE "
                    "SET count = count + 1, message = excluded.message, source = excluded.source",
                    (record.reason, record.message, msgspec.json.encode(record.source)),
                )
            case _:
                self.unreadable += 1

    def _add_page(self, page: Profile) -> None:
        change, revisit = page.change, page.revisit
        self._db.execute("DELETE FROM forgotten WHERE url = ?", (page.url,))
        self._insert(
            "pages",
            "REPLACE",
            page.url,
            page.title,
            page.category,
            page.health,
            page.fetches,
            change.last_at and change.last_at.timestamp(),
            change.rate_per_day,
            change.rate_is_lower_bound,
            change.shape,
            change.knot and change.knot.lag_s,
            revisit.visitors,
            revisit.peak_s,
            revisit.class_,
            page.resonance.intent,
            " ".join(filter(None, (page.url, page.title, page.category))).casefold(),
        )

    def _insert(self, table: str, on_conflict: str, *row: object) -> int:
        places = ", ".join("?" * len(row))
        statement = f"INSERT OR {on_conflict} INTO {table} VALUES ({places})"
        return self._db.execute(statement, row).rowcount
