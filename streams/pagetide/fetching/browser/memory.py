"""What the fetcher remembers of the pages that it has rendered."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from pagetide.fetching.browser.doubts import Precedent
from pagetide.local.folders import open_private_database
from pagetide.pictures.store import Screenshot

_SCHEMA = "CREATE TABLE pages (url TEXT PRIMARY KEY, at REAL, memory BLOB) WITHOUT ROWID"


class PageMemory(msgspec.Struct, frozen=True):
    """A page that `is_shell` was found to need a browser. `picture` names its latest screenshot,
    and `pictured` is a digest of what that shows."""

    is_shell: bool = False
    precedent: Precedent | None = None
    picture: str | None = None
    pictured: int = 0


class Drawing(NamedTuple):
    """One rendering. An error page or a login form sets no `precedent`. `headers` are those that
    the page was served with."""

    precedent: Precedent | None
    digest: int
    screenshot: Screenshot | None
    headers: Mapping[str, str] = {}


class Memories:
    def __init__(self, path: Path) -> None:
        self._db = open_private_database(path, _SCHEMA)

    def close(self) -> None:
        self._db.close()

    def get(self, url: str) -> PageMemory | None:
        row = self._db.execute("SELECT memory FROM pages WHERE url = ?", (url,)).fetchone()
        return msgspec.msgpack.decode(row[0], type=PageMemory) if row else None

    def put(self, url: str, at: float, memory: PageMemory) -> None:
        with self._db as db:
            db.execute(
                "REPLACE INTO pages VALUES (?, ?, ?)", (url, at, msgspec.msgpack.encode(memory))
            )

    def forget(self, url: str, before: float) -> None:
        with self._db as db:
            db.execute("DELETE FROM pages WHERE url = ? AND at <= ?", (url, before))
