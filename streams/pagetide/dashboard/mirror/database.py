"""The dashboard's copy of the output records: SQLite on disk, so that memory stays flat.

One thread writes. Requests read through connections of their own, and never wait for it.
"""

import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from math import inf
from pathlib import Path

import msgspec

from pagetide.dashboard.mirror.rows import ARRIVALS, CLEARING, FORMAT_2, SCHEMA, Rows
from pagetide.dashboard.mirror.search import folded
from pagetide.local.folders import FolderProblem, open_database
from pagetide.local.reading import OutputMessage
from pagetide.model.outputs import ALL_COMPACTED, OutputTopic
from pagetide.model.times import DAY

_FILE = "copy-1.sqlite"
# A compacted topic keeps its tombstones for a week, so a copy that is older may have missed some.
_LONGEST_ABSENCE_S = 6 * DAY
# Topics arrive in no order among themselves, and a page that is fetched again has its new profile
# well within this time.
_ERASE_AFTER_S = 600


class _MirrorInfo(msgspec.Struct):
    """`current_at` is when the copy last had all that the topics held. The first release left
    accents in the words that are searched, and so its copy is not `is_folded`."""

    source: str = ""
    topics: dict[OutputTopic, str] = {}
    places: dict[str, int] = {}
    current_at: float = 0.0
    records: int = 0
    unreadable: int = 0
    is_folded: bool = False


class Mirror:
    """Holds at most `keep` change records, and as many alerts and notices: the oldest go first.
    `revision` differs whenever its content does."""

    def __init__(self, folder: Path, keep: int) -> None:
        self.path, self._keep, self.revision = folder / _FILE, keep, time.time_ns() // 10**6
        self.about = _MirrorInfo()
        try:
            self._open()
        except (FolderProblem, sqlite3.DatabaseError, ValueError):
            for file in folder.glob(f"{_FILE}*"):
                with suppress(OSError):
                    file.unlink()
            self._open()
        self._tidied_at, self._was_current = -inf, False

    def close(self) -> None:
        self._db.close()

    def adopt(self, source: str, topics: Mapping[OutputTopic, str], resumes: bool) -> None:
        """Let go of what came from other topics than these, or of all unless reading `resumes`."""
        about = self.about
        anew = {topic for topic, id_ in about.topics.items() if topics.get(topic, id_) != id_}
        if source != about.source or not resumes:
            anew = {*CLEARING, *about.topics}
        with self._db as db:
            for topic in anew & CLEARING.keys():
                self._clear(topic)
            if "pages" in anew:
                db.execute("DELETE FROM forgotten")
            if anew >= about.topics.keys():
                about = self.about = _MirrorInfo(source, current_at=time.time(), is_folded=True)
            if time.time() - about.current_at > _LONGEST_ABSENCE_S:
                db.execute("REPLACE INTO forgotten SELECT url, ? FROM pages", (time.time(),))
                for topic in CLEARING.keys() & set(ALL_COMPACTED):
                    self._clear(topic)
                about.current_at = time.time()
            about.topics = about.topics | dict(topics)
            self._count()
            self._save()
        self.revision += 1

    def add(self, messages: Iterable[OutputMessage], places: Mapping[str, int] = {}) -> None:
        """With the places that come after them, so that each is taken in once."""
        about, rows = self.about, Rows(self._db, self._was_current)
        with self._db as db:
            for message in messages:
                about.records += 1
                about.unreadable += not rows.add(message)
            self._held += rows.added
            for table, held in self._held.items():
                if held > self._keep:
                    oldest = f"SELECT rowid FROM {table} ORDER BY at LIMIT {held - self._keep}"
                    db.execute(f"DELETE FROM {table} WHERE rowid IN ({oldest})")
                    self._held[table] = self._keep
            about.places.update(places)
            self._save()
        self.revision += 1

    def note_current(self) -> None:
        """All that the topics hold has been added. Now and then, erase what was forgotten."""
        self._was_current = True
        if time.monotonic() - self._tidied_at < _ERASE_AFTER_S:
            return
        self._tidied_at, self.about.current_at = time.monotonic(), time.time()
        before = time.time() - _ERASE_AFTER_S
        gone = "url IN (SELECT url FROM forgotten WHERE at < ?)"
        with self._db as db:
            for table in ("changes", "inbox"):
                erased = db.execute(f"DELETE FROM {table} WHERE {gone}", (before,))
                self._held[table] -= erased.rowcount
            self._save()

    def _open(self) -> None:
        self._db = db = open_database(self.path, SCHEMA, FORMAT_2)
        try:
            db.executescript("PRAGMA cache_size = -32000; PRAGMA secure_delete = FAST")
            db.execute(ARRIVALS)
            (stored,) = db.execute("SELECT json FROM about").fetchone() or (b"{}",)
            self.about = msgspec.json.decode(stored, type=_MirrorInfo)
            if not self.about.is_folded:
                db.create_function("folded", 1, folded)
                with db:
                    for table in ("pages", "inbox"):
                        db.execute(f"UPDATE {table} SET words = folded(words)")
                    self.about.is_folded = True
                    self._save()
            self._count()
        except (sqlite3.DatabaseError, ValueError):
            db.close()
            raise

    def _count(self) -> None:
        self._held = Counter[str]()
        for table in ("changes", "inbox"):
            (self._held[table],) = self._db.execute(f"SELECT count(*) FROM {table}").fetchone()

    def _clear(self, topic: OutputTopic) -> None:
        for statement in CLEARING[topic]:
            self._db.execute(statement)
        places = self.about.places.items()
        self.about.places = {key: n for key, n in places if not key.split()[0].endswith(topic)}

    def _save(self) -> None:
        self._db.execute("REPLACE INTO about VALUES (1, ?)", (msgspec.json.encode(self.about),))
