"""The fetcher's stored state: its pages and when each is due, hosts' pauses, and robots files."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import astuple

from pagetide.fetching.hosts import host_of
from pagetide.local.folders import open_database

# A page's `source` is one of these, or the URL of the sitemap that lists it.
LISTED, HINTED = "list", "hint"

_SCHEMA = """
CREATE TABLE pages (
    url TEXT PRIMARY KEY, host TEXT, source TEXT, due REAL, public_only INT, category TEXT,
    may_list INT, fetches INT, fetched_at REAL, latest_due REAL, cuts INT, final_url TEXT,
    etag TEXT, modified TEXT, validated_at REAL, is_confirmed INT, conditionals INT
) WITHOUT ROWID;
CREATE INDEX pages_by_turn ON pages (host, due);
CREATE INDEX pages_by_source ON pages (source, host, fetches);
CREATE TABLE dropped (url TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE pauses (host TEXT PRIMARY KEY, until REAL) WITHOUT ROWID;
CREATE TABLE robots (origin TEXT PRIMARY KEY, fetched_at REAL, text TEXT)
"""


class ScheduledPage(Struct, gc=False):
    """`may_list` says that if it is a sitemap, its pages are fetched too. `latest_due` is when it
    would be due with no hint. `cuts` counts its downloads in a row that broke off.

    `etag` and `modified` are the validators that `final_url` has given since `validated_at`. They
    are sent only once the engine `is_confirmed` to hold that version. `conditionals` counts the
    304s since the last whole answer.
    """

    url: str
    host: str
    source: str
    due: float
    public_only: bool = False
    category: str | None = None
    may_list: bool = False
    fetches: int = 0
    fetched_at: float = 0.0
    latest_due: float = 0.0
    cuts: int = 0
    final_url: str | None = None
    etag: str | None = None
    modified: str | None = None
    validated_at: float = 0.0
    is_confirmed: bool = False
    conditionals: int = 0


# By name, so that the order of the fields is no part of the format.
_FIELDS = ScheduledPage.__struct_fields__
_COLUMNS = ", ".join(_FIELDS)
_PUT = f"INSERT OR REPLACE INTO pages ({_COLUMNS}) VALUES ({', '.join('?' * len(_FIELDS))})"


class Schedule:
    """A page that was removed is remembered as dropped, so that its hint does not bring it back."""

    def __init__(self, path: Path) -> None:
        self._db = open_database(path, _SCHEMA)

    def commit(self) -> None:
        self._db.commit()

    def close(self) -> None:
        self._db.commit()
        self._db.close()

    def page(self, url: str) -> ScheduledPage | None:
        return self._one("url = ?", url)

    def put(self, page: ScheduledPage) -> None:
        self._db.execute(_PUT, astuple(page))

    def first(self, host: str) -> ScheduledPage | None:
        return self._one("host = ? ORDER BY due", host)

    def first_new_of_a_sitemap(self, host: str) -> ScheduledPage | None:
        return self._one("host = ? AND NOT fetches AND source LIKE 'http%'", host)

    def hosts(self) -> list[tuple[str, float, int]]:
        """Each with the time at which its first page is due, and the number of its pages."""
        return self._db.execute("SELECT host, min(due), count(*) FROM pages GROUP BY 1").fetchall()

    def count(self, source: str | None = None) -> int:
        where = "WHERE source = ?" if source else "WHERE ? IS NULL"
        return int(self._db.execute(f"SELECT count(*) FROM pages {where}", (source,)).fetchone()[0])

    def urls_of(self, source: str) -> set[str]:
        rows = self._db.execute("SELECT url FROM pages WHERE source = ?", (source,))
        return {url for (url,) in rows}

    def discovered_on(self, host: str) -> list[str]:
        query = "SELECT url FROM pages WHERE host = ? AND source != ?"
        return [url for (url,) in self._db.execute(query, (host, LISTED))]

    def set_listed(self, pages: Mapping[str, str | None], now: float) -> tuple[int, int]:
        """Gives the numbers of pages added and removed."""
        rows = self._db.execute("SELECT url, category FROM pages WHERE source = ?", (LISTED,))
        were = dict(rows)
        for url, category in pages.items():
            if url not in were or were[url] != category:
                page = (self.page(url) if url in were else None) or ScheduledPage(
                    url, host_of(url), "", now
                )
                page.source, page.category, page.may_list = LISTED, category, True
                self.put(page)
        self.remove(gone := were.keys() - pages.keys())
        return len(pages) - len(were) + len(gone), len(gone)

    def remove(self, urls: Iterable[str]) -> None:
        """With the pages that they list."""
        for url in urls:
            self._db.execute("DELETE FROM pages WHERE url = ?", (url,))
            self._db.execute("INSERT OR IGNORE INTO dropped VALUES (?)", (url,))
            self.remove(self.urls_of(url))

    def was_dropped(self, url: str) -> bool:
        return bool(self._db.execute("SELECT 1 FROM dropped WHERE url = ?", (url,)).fetchone())

    def discard(self, urls: Iterable[str]) -> None:
        """Remove pages so that they can be discovered again."""
        for url in urls:
            self._db.execute("DELETE FROM pages WHERE url = ?", (url,))
            self.discard(self.urls_of(url))

    def cap_intervals(self, every_s: float) -> None:
        """For a start with a shorter --every than the last."""
        self._db.execute(
            "UPDATE pages SET due = min(due, fetched_at + ?1), latest_due = fetched_at + ?1 "
            "WHERE fetches AND max(due, latest_due) > fetched_at + ?1",
            (every_s,),
        )

    def rewind(self, now: float) -> int:
        """Make the pages due that were fetched in the future, by a clock that has been set back."""
        update = "UPDATE pages SET due = ?1, latest_due = ?1, fetched_at = ?1, validated_at = ?1"
        ahead = "fetched_at > ?1 + 1 OR (NOT fetches AND due > ?1 + 1)"
        return self._db.execute(f"{update}, is_confirmed = 0 WHERE {ahead}", (now,)).rowcount

    def doubt_sitemaps(self, conditionals: int) -> None:
        """Have each sitemap's next fetch be a whole one."""
        sitemaps = "url IN (SELECT DISTINCT source FROM pages) OR (may_list AND source != ?)"
        self._db.execute(
            f"UPDATE pages SET conditionals = ? WHERE {sitemaps}", (conditionals, LISTED)
        )

    def end_pauses(self) -> None:
        self._db.execute("DELETE FROM pauses")

    def pauses(self, now: float) -> dict[str, float]:
        self._db.execute("DELETE FROM pauses WHERE until <= ?", (now,))
        return dict(self._db.execute("SELECT * FROM pauses"))

    def pause(self, host: str, until: float) -> None:
        self._db.execute("INSERT OR REPLACE INTO pauses VALUES (?, ?)", (host, until))
        self.commit()

    def robots(self, origin: str) -> tuple[float, str] | None:
        query = "SELECT fetched_at, text FROM robots WHERE origin = ?"
        row: tuple[float, str] | None = self._db.execute(query, (origin,)).fetchone()
        return row

    def keep_robots(self, origin: str, at: float, text: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO robots VALUES (?, ?, ?)", (origin, at, text))

    def _one(self, where: str, value: str) -> ScheduledPage | None:
        row = self._db.execute(
            f"SELECT {_COLUMNS} FROM pages WHERE {where} LIMIT 1", (value,)
        ).fetchone()
        return ScheduledPage(*row) if row else None
