"""The mirror's tables, and what each record becomes in them."""

import sqlite3
import time
from collections import Counter
from math import inf

import msgspec
import zstandard

from pagetide.dashboard.mirror.search import searchable
from pagetide.local.reading import OutputMessage, decode
from pagetide.model.outputs import OutputTopic
from pagetide.model.profiles import Outline, Profile
from pagetide.model.records import Alert, Change, Notice, Reject
from pagetide.model.versions import VersionPart, read_part_key

# Change records and alerts outlive their page's tombstone on the topics, and topics arrive in no
# order among themselves. So a forgotten page's are hidden, until it has a profile again.
SCHEMA = """
CREATE TABLE about (id INTEGER PRIMARY KEY, json BLOB);
CREATE TABLE pages (
    url TEXT PRIMARY KEY, title TEXT, category TEXT, health TEXT, fetches INT, last_change REAL,
    rate REAL, rate_is_lower_bound INT, shape TEXT, knot REAL, visitors INT, peak REAL, class TEXT,
    intent TEXT, changes INT, interval REAL, fetch_interval REAL, name TEXT, words TEXT
);
CREATE TABLE latest (topic TEXT, url TEXT, record BLOB, PRIMARY KEY (topic, url));
CREATE TABLE forgotten (url TEXT PRIMARY KEY, at REAL);
CREATE TABLE changes (url TEXT, at REAL, seq INT, kind TEXT, record BLOB);
CREATE INDEX changes_of_page ON changes (url, at, seq, kind);
CREATE INDEX changes_by_age ON changes (at);
CREATE TABLE inbox (
    id TEXT UNIQUE, kind TEXT, url TEXT, at REAL, arrived REAL, seq INT, type TEXT, rule TEXT,
    team TEXT, words TEXT, record BLOB
);
CREATE INDEX inbox_of_page ON inbox (url, at, seq, id);
CREATE INDEX inbox_by_age ON inbox (at, id, kind, url, type, rule, team, arrived);
CREATE INDEX inbox_by_arrival ON inbox (arrived);
CREATE INDEX inbox_by_route ON inbox (type, team, rule);
CREATE TABLE rejects (reason TEXT PRIMARY KEY, count INT, first_at REAL, last_at REAL);
CREATE TABLE reject_messages (
    reason TEXT, message TEXT, at REAL, source BLOB, UNIQUE (reason, message)
);
CREATE TABLE versions (
    url TEXT, serial INT, first INT, at REAL, seq INT, parts INT, base INT, data BLOB,
    PRIMARY KEY (url, serial)
);
CREATE INDEX versions_by_age ON versions (url, at, seq, serial) WHERE serial = first
"""
# A watch's tags are stored each between two line breaks.
FORMAT_2 = """
ALTER TABLE pages ADD COLUMN watch TEXT; ALTER TABLE pages ADD COLUMN tags TEXT;
ALTER TABLE inbox ADD COLUMN watch TEXT; ALTER TABLE inbox ADD COLUMN tags TEXT;
CREATE INDEX inbox_by_watch ON inbox (tags, watch)
"""
# What is read anew keeps its time of arrival.
ARRIVALS = "CREATE TEMP TABLE arrivals (id TEXT PRIMARY KEY, at REAL)"
_REMEMBER = "REPLACE INTO arrivals SELECT id, arrived FROM inbox"
CLEARING: dict[OutputTopic, tuple[str, ...]] = {
    "pages": ("DELETE FROM pages", "DELETE FROM latest WHERE topic = 'pages'"),
    "outlines": ("DELETE FROM latest WHERE topic = 'outlines'",),
    "changes": ("DELETE FROM changes",),
    "alerts": (_REMEMBER, "DELETE FROM inbox WHERE kind = 'alert'"),
    "notices": (_REMEMBER, "DELETE FROM inbox WHERE kind = 'notice'"),
    "rejects": ("DELETE FROM rejects", "DELETE FROM reject_messages"),
    "versions": ("DELETE FROM versions",),
}
_MESSAGES_OF_A_REASON = 5


class Rows:
    """`added` counts the new rows of the tables whose size is bounded. With `is_live`, all that was
    there at the start has been read, and what comes now arrives after that, whatever its date."""

    def __init__(self, db: sqlite3.Connection, is_live: bool) -> None:
        self._db, self._is_live, self.added = db, is_live, Counter[str]()
        self._compress = zstandard.ZstdCompressor(level=1).compress

    def add(self, message: OutputMessage) -> bool:
        """False if it can't be read."""
        if message.value is None:
            self._erase(message.topic, message.url)
            return True
        try:
            return self._add(message.topic, message.value, message.sent_at)
        except OverflowError:  # a number too large for SQLite
            return False

    def _erase(self, topic: OutputTopic, key: str) -> None:
        self._db.execute("DELETE FROM latest WHERE topic = ? AND url = ?", (topic, key))
        if topic == "pages":
            self._db.execute("DELETE FROM pages WHERE url = ?", (key,))
            self._insert("forgotten", "REPLACE", key, time.time())
        elif topic == "versions" and (part := read_part_key(key)):
            self._db.execute("DELETE FROM versions WHERE url = ? AND serial = ?", part)

    def _add(self, topic: OutputTopic, value: bytes, sent_at: float | None) -> bool:
        match record := decode(topic, value):
            case Profile():
                self._add_page(record)
                self._insert("latest", "REPLACE", topic, record.url, self._compress(value))
            case Outline():
                self._insert("latest", "REPLACE", topic, record.url, self._compress(value))
            case Change():
                place = record.url, record.fetched_at.timestamp(), record.seq
                row = *place, record.kind, self._compress(value)
                self.added[topic] += self._insert(topic, "IGNORE", *row)
            case Alert() | Notice():
                self._add_to_inbox(record, value, sent_at)
            case Reject():
                self._add_reject(record, sent_at)
            case VersionPart():
                where = record.url, record.serial, record.first, record.fetched_at.timestamp()
                self._insert(
                    topic, "REPLACE", *where, record.seq, record.parts, record.base, record.data
                )
            case _:
                return False
        return True

    def _add_page(self, page: Profile) -> None:
        change, revisit, changes = page.change, page.revisit, page.verdicts.get("visible", 0)
        interval_s = change.observed_interval_s
        # The first release's profiles lack it.
        if changes and interval_s is None and page.first_fetch_at and page.last_fetch_at:
            interval_s = (page.last_fetch_at - page.first_fetch_at).total_seconds() / changes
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
            changes,
            inf if change.intervals and not changes else interval_s,
            page.fetch_interval_s,
            (page.name or page.title or page.url).casefold(),
            searchable([page.url], [page.title, page.category, page.name, *page.tags]),
            page.name,
            _stored(page.tags),
        )

    def _add_to_inbox(self, record: Alert | Notice, value: bytes, sent_at: float | None) -> None:
        at = record.fetched_at.timestamp()
        arrived = self._arrival(record.id, sent_at or at)
        texts = [record.summary, record.rule, record.team, record.name, *record.tags]
        for each in record.elements:
            texts += each.before, each.after, each.context, each.target_before, each.target_after
        if isinstance(record, Alert):
            texts += (item.title for item in record.items)
            place: tuple[object, ...] = "alert", record.url, at, arrived, record.seq
            words = searchable([record.url], [record.title, *texts])
        else:
            # One that quotes a page of its own is erased with that.
            url = record.urls[0] if record.type.startswith("page_") and record.urls else ""
            place = "notice", url, at, arrived, None
            words = searchable(record.urls, [record.site, *texts])
        rest = record.type, record.rule, record.team or "", words, self._compress(value)
        watch = record.name, _stored(record.tags)
        self.added["inbox"] += self._insert("inbox", "IGNORE", record.id, *place, *rest, *watch)

    def _arrival(self, id_: str, sent_at: float) -> float:
        if not self._is_live:
            return sent_at
        known = "SELECT at FROM arrivals WHERE id = ?"
        latest = "coalesce((SELECT max(arrived) FROM inbox), 0) + 0.001"
        statement = f"SELECT coalesce(({known}), max(?, {latest}, ?))"
        return float(self._db.execute(statement, (id_, sent_at, time.time())).fetchone()[0])

    def _add_reject(self, reject: Reject, at: float | None) -> None:
        """The original bytes may hold a visitor's id, so they are not copied."""
        self._db.execute(
            "INSERT INTO rejects VALUES (?1, 1, ?2, ?2) ON CONFLICT (reason) DO UPDATE "
            "SET count = count + 1, first_at = min(first_at, ?2), last_at = max(last_at, ?2)",
            (reject.reason, at or time.time()),
        )
        row = reject.reason, reject.message, at or time.time(), msgspec.json.encode(reject.source)
        self._insert("reject_messages", "REPLACE", *row)
        self._db.execute(
            "DELETE FROM reject_messages WHERE rowid IN (SELECT rowid FROM reject_messages "
            "WHERE reason = ? ORDER BY at DESC, rowid DESC LIMIT -1 OFFSET ?)",
            (reject.reason, _MESSAGES_OF_A_REASON),
        )

    def _insert(self, table: str, on_conflict: str, *row: object) -> int:
        places = ", ".join("?" * len(row))
        statement = f"INSERT OR {on_conflict} INTO {table} VALUES ({places})"
        return self._db.execute(statement, row).rowcount


def _stored(tags: list[str]) -> str | None:
    return "\n".join(["", *tags, ""]) if tags else None
