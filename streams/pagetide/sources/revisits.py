"""What each `revisit` record of an archive stands for, once every archive has been read.

A crawler writes one for a payload that it has stored before. That is mostly the page's latest, and
then the fetch is a 304. But a page may go back to an older version, or equal another page, and then
the fetch needs that body.
"""

import sqlite3
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from pagetide.model.errors import BadInput
from pagetide.model.events import Fetch
from pagetide.sources.reading import Capture
from pagetide.sources.spool import Blob

# Time, serial number, file and record.
Place = tuple[float, int, int, int]

_TABLE = """CREATE TABLE captures
    (url, time, serial, file, record, digest, record_id, status, body, revisited_at)"""
_INDEXES = """CREATE INDEX by_digest ON captures (digest) WHERE body NOT NULL;
    CREATE INDEX by_id ON captures (record_id) WHERE body NOT NULL"""
_IN_ORDER = "SELECT * FROM captures ORDER BY url, time, revisited_at NOT NULL, serial"
_ORIGINAL = "SELECT digest, body FROM captures WHERE body NOT NULL AND {} = ? LIMIT 1"


class Revisits:
    def __init__(self) -> None:
        # With no name, SQLite keeps a small cache and the rest in a temporary file.
        self._database = sqlite3.connect("")
        self._database.execute(_TABLE)
        self._any = False

    def add(self, capture: Capture, place: Place, body: Blob | None) -> None:
        fetch, pack = capture.fetch, msgspec.msgpack.encode
        if fetch.truncated:
            return
        self._any |= capture.revisit
        revisit = pack(fetch.fetched_at) if capture.revisit else None
        stored = pack(body) if body and fetch.status == 200 else None
        row = (fetch.url, *place, capture.digest, capture.record_id, fetch.status, stored, revisit)
        self._database.execute("INSERT INTO captures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def resolve(self) -> Iterator[tuple[Place, Fetch, Blob | BadInput | None]]:
        """Each revisit as a fetch, with the body that it needs or the reason why it has none."""
        if self._any:
            yield from self._resolve()
        self.close()  # a connection must not be carried across a fork

    def close(self) -> None:
        self._database.close()

    def _resolve(self) -> Iterator[tuple[Place, Fetch, Blob | BadInput | None]]:
        self._database.executescript(_INDEXES)
        page = latest = None
        for row in self._database.execute(_IN_ORDER):
            url, place, (digest, record_id, status, _, revisit) = row[0], row[1:5], row[5:]
            if url != page:
                page, latest = url, None
            if revisit is None:
                latest = digest if status == 200 else latest
                continue
            fetch = Fetch(url, msgspec.msgpack.decode(revisit), status=status)
            if status != 200:
                yield place, fetch, None
                continue
            digest, body = self._original(digest, record_id)
            if body and (latest is None or digest != latest):
                latest = digest
                yield place, fetch, body
            elif latest is None or digest in (None, latest):
                # With no earlier capture here, the baseline may have come in an earlier run.
                yield place, replace(fetch, status=304), None
            else:
                message = f"the revisit of {url:.200} repeats a record that is not in these files"
                yield place, fetch, BadInput("missing_field", f"{message}; add its archive")

    def _original(
        self, digest: str | None, record_id: str | None
    ) -> tuple[str | None, Blob | None]:
        for column, value in (("digest", digest), ("record_id", record_id)):
            if row := self._database.execute(_ORIGINAL.format(column), (value,)).fetchone():
                return row[0], msgspec.msgpack.decode(row[1], type=Blob)
        return digest, None
