"""What all queries share."""

import sqlite3
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
import zstandard

from pagetide.dashboard.actions import Actions
from pagetide.dashboard.mirror.search import forms
from pagetide.dashboard.parameters import InboxQuery, Paging
from pagetide.dashboard.shapes import Item, Listing, Status
from pagetide.model.names import composed
from pagetide.model.times import parse_time
from pagetide.model.urls import canonical_url

_Record = TypeVar("_Record")
# A condition in SQL, with the values for its question marks.
Condition = tuple[Any, ...]

REMEMBERED: Condition = ("url NOT IN (SELECT url FROM forgotten)",)
# SQLite limits the depth of an expression.
_MOST_WORDS = 250


class NotFound(LookupError):
    pass


class Queries:
    """Each public method of a subclass is a route under /api/."""

    def __init__(self, db: sqlite3.Connection, status: Status, actions: Actions) -> None:
        self._db, self._status, self._actions = db, status, actions

    def _list(
        self,
        table: str,
        columns: str,
        conditions: list[Condition],
        order: str,
        paging: Paging | InboxQuery,
        item: Callable[..., Item],
    ) -> Listing[Item]:
        matching, values = where(table, conditions)
        (total,) = self._one(f"SELECT count(*) {matching}", *values)
        # Only the rows of this page are read whole.
        chosen = f"SELECT rowid {matching} ORDER BY {order} LIMIT ? OFFSET ?"
        rows = self._db.execute(
            f"SELECT {columns} FROM {table} WHERE rowid IN ({chosen}) ORDER BY {order}",
            (*values, paging.limit, paging.offset),
        )
        end = paging.offset + paging.limit
        return Listing([item(*row) for row in rows], total, end if end < total else None)

    def _one(self, statement: str, *values: object) -> Any:
        return self._db.execute(statement, values).fetchone()

    def _latest(self, topic: str, url: str, kind: type[_Record]) -> _Record | None:
        statement = "SELECT record FROM latest WHERE topic = ? AND url = ?"
        row = self._one(statement, topic, self._known(url))
        return unpack(row[0], kind) if row else None

    def _known(self, url: str) -> str:
        """The canonical URL. Raises BadInput if there is none."""
        url = canonical_url(url)
        tables = ("pages", "changes", "inbox")
        seen = any(self._one(f"SELECT 1 FROM {table} WHERE url = ?", url) for table in tables)
        if not seen or self._one("SELECT 1 FROM forgotten WHERE url = ?", url):
            raise NotFound(f"there is no page {url}")
        return url


def where(table: str, conditions: list[Condition]) -> tuple[str, list[object]]:
    clause = " AND ".join(condition[0] for condition in conditions)
    values = [value for condition in conditions for value in condition[1:]]
    return f"FROM {table} WHERE {clause}" if clause else f"FROM {table}", values


def equal(**values: object) -> list[Condition]:
    return [(f"{column} = ?", value) for column, value in values.items() if value is not None]


def tagged(tag: str | None) -> list[Condition]:
    return [] if tag is None else [("instr(tags, ?)", f"\n{composed(tag)}\n")]


def between(since: str | None, until: str | None) -> list[Condition]:
    limits = (("at >= ?", "since", since), ("at < ?", "until", until))
    return [(test, seconds(text, name)) for test, name, text in limits if text is not None]


def holding(search: str) -> list[Condition]:
    words = forms(search)[:_MOST_WORDS]
    return [(f"({' OR '.join(['instr(words, ?)'] * len(word))})", *word) for word in words]


def seconds(text: str, name: str) -> float:
    return parse_time(text, name).timestamp()


def unpack(packed: bytes, kind: type[_Record]) -> _Record:
    return msgspec.json.decode(zstandard.decompress(packed), type=kind)
