"""The fetcher's stored state: its pages and when each is due, hosts' pauses, and robots files."""

from collections.abc import Iterable, Iterator
from math import inf
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from pagetide.local.folders import open_database

# A page's `source` is one of these, or the URL of the sitemap or the crawl that has found it.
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
_FORMAT_2 = "; ".join(
    f"ALTER TABLE pages ADD COLUMN {column}"
    for column in (
        "every_s REAL",
        *(
            f"{name} INT DEFAULT 0"
            for name in ("depth", "crawled", "is_added", "is_removed", "misses")
        ),
    )
)


class ScheduledPage(Struct, gc=False):
    """`may_list` says that if it is a sitemap, its pages are fetched too. `latest_due` is when it
    would be due with no hint. `cuts` counts its downloads in a row that broke off.

    `etag` and `modified` are the validators that `final_url` has given since `validated_at`. They
    are sent only once the engine `is_confirmed` to hold that version. `conditionals` counts the
    304s since the last whole answer.

    `every_s` is its watch's own interval, and infinite while that is paused. In a section, `depth`
    counts the links that lead to it, and `crawled` is a hash of the settings that its own were read
    with. It `is_added` if it came after the first round, and `is_removed` once its sitemap lacks
    it. `misses` counts its fetches in a row that found it gone.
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
    every_s: float | None = None
    depth: int = 0
    crawled: int = 0
    is_added: bool = False
    is_removed: bool = False
    misses: int = 0


class HostLoad(NamedTuple):
    """When its first page is `due`, how many `pages` it has, and their mean interval."""

    host: str
    due: float
    pages: int
    every_s: float


# By name, so that the order of the fields is no part of the format.
_FIELDS = ScheduledPage.__struct_fields__
_COLUMNS = ", ".join(_FIELDS)
_PUT = f"INSERT OR REPLACE INTO pages ({_COLUMNS}) VALUES ({', '.join('?' * len(_FIELDS))})"


class Schedule:
    """A page that was removed is remembered as dropped, so that its hint does not bring it back."""

    def __init__(self, path: Path) -> None:
        self._db = open_database(path, _SCHEMA, _FORMAT_2)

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

    def hosts(self) -> list[str]:
        return [host for (host,) in self._db.execute("SELECT DISTINCT host FROM pages")]

    def loads(self, every_s: float) -> list[HostLoad]:
        """Of the pages that are to be fetched. `every_s` is for those with none of their own."""
        mean = "count(*) / max(sum(1.0 / coalesce(every_s, ?)), 1e-12)"
        query = f"SELECT host, min(due), count(*), {mean} FROM pages WHERE due < ? GROUP BY 1"
        return [HostLoad(*row) for row in self._db.execute(query, (every_s, inf))]

    def count(self, source: str | None = None) -> int:
        where = "WHERE source = ?" if source else "WHERE ? IS NULL"
        return int(self._db.execute(f"SELECT count(*) FROM pages {where}", (source,)).fetchone()[0])

    def urls_of(self, source: str) -> set[str]:
        rows = self._db.execute("SELECT url FROM pages WHERE source = ?", (source,))
        return {url for (url,) in rows}

    def discovered_on(self, host: str) -> list[str]:
        query = "SELECT url FROM pages WHERE host = ? AND source != ?"
        return [url for (url,) in self._db.execute(query, (host, LISTED))]

    def under(self, source: str) -> Iterator[ScheduledPage]:
        """The pages that it has found, and those that they have."""
        for page in filter(None, map(self.page, sorted(self.urls_of(source)))):
            yield page
            yield from self.under(page.url) if page.may_list else ()

    def count_under(self, source: str) -> int:
        """Without the sitemaps among them."""
        sources = "SELECT ?1 UNION SELECT url FROM pages WHERE source = ?1 AND may_list"
        query = f"SELECT count(*) FROM pages WHERE source IN ({sources}) AND NOT may_list"
        return int(self._db.execute(query, (source,)).fetchone()[0])

    def sources(self) -> set[str]:
        return {source for (source,) in self._db.execute("SELECT DISTINCT source FROM pages")}

    def listed(self) -> dict[str, tuple[str | None, float | None]]:
        """Each with its category and its own interval."""
        query = "SELECT url, category, every_s FROM pages WHERE source = ?"
        return {row[0]: row[1:] for row in self._db.execute(query, (LISTED,))}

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
            "WHERE fetches AND every_s IS NULL AND max(due, latest_due) > fetched_at + ?1",
            (every_s,),
        )

    def rewind(self, now: float) -> int:
        """Make the pages due that were fetched in the future, by a clock that has been set back."""
        update = "UPDATE pages SET due = ?1, latest_due = ?1, fetched_at = ?1, validated_at = ?1"
        ahead = "fetched_at > ?1 + 1 OR (NOT fetches AND due > ?1 + 1)"
        statement = f"{update}, is_confirmed = 0 WHERE ({ahead}) AND due < ?2"
        return self._db.execute(statement, (now, inf)).rowcount

    def doubt_sitemaps(self, conditionals: int) -> None:
        """Have each sitemap's next fetch be a whole one."""
        sitemaps = "url IN (SELECT source FROM pages WHERE NOT depth) OR (may_list AND source != ?)"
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
