"""What a compacted partition comes to: the latest value of each key."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from confluent_kafka import Message

from pagetide.kafka.errors import KafkaProblem


class Latest:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, key: bytes) -> bytes | None:
        row = self._database.execute("SELECT value FROM latest WHERE key = ?", [key]).fetchone()
        return row[0] if row else None

    def items(self) -> Iterator[tuple[bytes, bytes]]:
        """In key order."""
        return self._database.execute("SELECT key, value FROM latest ORDER BY key")


@contextmanager
def latest_of(messages: Iterable[Message]) -> Iterator[Latest]:
    """Held in a temporary file, which no way of ending the process leaves behind."""
    try:
        with closing(sqlite3.connect("")) as database:
            database.execute("PRAGMA journal_mode = OFF")
            database.execute("CREATE TABLE latest (key BLOB PRIMARY KEY, value BLOB)")
            for message in messages:
                if (value := message.value()) is None:
                    database.execute("DELETE FROM latest WHERE key = ?", [message.key()])
                else:
                    database.execute("REPLACE INTO latest VALUES (?, ?)", [message.key(), value])
            yield Latest(database)
    except sqlite3.OperationalError as error:
        raise KafkaProblem(f"could not hold a partition in TMPDIR: {error}") from None
