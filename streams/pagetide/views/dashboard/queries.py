"""The answers to the API's requests, from the mirror."""

import sqlite3
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
import zstandard

from pagetide.model.profiles import Outline, Profile
from pagetide.model.records import Alert, Source
from pagetide.model.times import DAY, HOUR, MINUTE, to_datetime
from pagetide.model.urls import canonical_url
from pagetide.views.dashboard import shapes
from pagetide.views.dashboard.marking import mark
from pagetide.views.dashboard.selection import select
from pagetide.views.dashboard.shapes import Item, Listing

_Record = TypeVar("_Record")
# A condition in SQL, with the values for its question marks.
_Condition = tuple[Any, ...]

_REMEMBERED: _Condition = ("url NOT IN forgotten",)
_ALERTS_OF_CHANGE = (
    "FROM alerts a WHERE a.url = changes.url AND a.at = changes.at AND a.seq = changes.seq"
)
_PAGE_COLUMNS = (
    "url, title, category, health, fetches, last_change, rate, rate_is_lower_bound, shape, knot, "
    "visitors, peak, class, intent"
)
_MOST_STEPS = 160
_STEPS_S = (1.0, MINUTE, 10 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY)


class NotFound(LookupError):
    pass


class Queries:
    """Each public method is a route under /api/, and its docstring that route's description."""

    def __init__(self, db: sqlite3.Connection, status: shapes.Status) -> None:
        self._db, self._status = db, status

    def status(self, query: shapes.Query) -> shapes.Status:
        """Where the records come from, and whether all have been read."""
        return self._status

    def pages(self, query: shapes.PagesQuery) -> Listing[shapes.PageRow]:
        """The pages. Those that lack the value to sort by come last."""
        conditions = [("instr(words, ?)", word) for word in query.q.casefold().split()]
        conditions += _equal(intent=query.intent, health=query.health, **{"class": query.class_})
        order = f"{query.sort} {query.order} NULLS LAST, url"
        return self._list("pages", _PAGE_COLUMNS, conditions, order, query, _page_row)

    def page(self, query: shapes.PageQuery) -> Profile:
        """A page's profile."""
        if profile := self._latest("pages", query.url, Profile):
            return profile
        raise NotFound(f"there is no profile of {query.url}")

    def outline(self, query: shapes.PageQuery) -> Outline:
        """A page's blocks in reading order, with their rates."""
        if outline := self._latest("outlines", query.url, Outline):
            return outline
        raise NotFound(f"there is no outline of {query.url}")

    def selection(self, query: shapes.SelectionQuery) -> shapes.Selection:
        """The blocks that change near an interval, also as selectors and as a rule."""
        return select(self.page(query), self.outline(query), query)

    def changes(self, query: shapes.ChangesQuery) -> Listing[shapes.MarkedChange]:
        """A page's change records, newest first, each with its alerts."""
        url = self._known(query.url)
        outline = self._latest("outlines", url, Outline)
        muted = {b.path: b.muted for b in outline.blocks if b.muted} if outline else {}

        def item(record: bytes, alerts: str) -> shapes.MarkedChange:
            change = _unpack(record, shapes.MarkedChange)
            change.alerts = msgspec.json.decode(alerts)
            change.marked = [mark(element, muted.get(element.path)) for element in change.elements]
            return change

        conditions = _equal(url=url, kind=query.kind)
        if query.alerted is not None:
            conditions.append((f"EXISTS (SELECT 1 {_ALERTS_OF_CHANGE}) = ?", query.alerted))
        columns = f"record, (SELECT json_group_object(id, type) {_ALERTS_OF_CHANGE})"
        return self._list("changes", columns, conditions, "at DESC, seq DESC", query, item)

    def timeline(self, query: shapes.PageQuery) -> shapes.Timeline:
        """A page's fetches by verdict, counted in steps of time."""
        url = self._known(query.url)
        (span_s,) = self._one("SELECT max(at) - min(at) FROM changes WHERE url = ?", url)
        least_s = (span_s or 0) / _MOST_STEPS
        step_s = next((s for s in _STEPS_S if s >= least_s), (least_s // DAY + 1) * DAY)
        steps: dict[int, shapes.TimelineStep] = {}
        for number, kind, fetches, alerts in self._db.execute(
            "SELECT CAST(at / ? AS INT), kind, count(*), "
            f"sum((SELECT count(*) {_ALERTS_OF_CHANGE})) "
            "FROM changes WHERE url = ? GROUP BY 1, 2 ORDER BY 1",
            (step_s, url),
        ):
            step = steps.setdefault(
                number, shapes.TimelineStep(to_datetime(number * step_s), {}, 0)
            )
            step.verdicts[kind] = fetches
            step.alerts += alerts
        return shapes.Timeline(step_s, [*steps.values()])

    def alerts(self, query: shapes.AlertsQuery) -> Listing[Alert]:
        """The alerts, newest first."""
        url = None if query.url is None else self._known(query.url)
        conditions = [_REMEMBERED, *_equal(url=url, type=query.type, rule=query.rule)]
        return self._list(
            "alerts", "record", conditions, "at DESC, id DESC", query, lambda r: _unpack(r, Alert)
        )

    def alert(self, query: shapes.AlertQuery) -> shapes.MarkedAlert:
        """One alert, with the changed words marked."""
        row = self._one(f"SELECT record FROM alerts WHERE id = ? AND {_REMEMBERED[0]}", query.id)
        if row is None:
            raise NotFound(f"there is no alert with the id {query.id!r:.100}")
        alert = _unpack(row[0], shapes.MarkedAlert)
        alert.marked = [mark(element) for element in alert.elements]
        return alert

    def rejects(self, query: shapes.Paging) -> Listing[shapes.RejectCount]:
        """How much input was rejected for each reason, the most common first."""

        def item(reason: Any, count: int, message: str, source: bytes) -> shapes.RejectCount:
            return shapes.RejectCount(
                reason, count, message, msgspec.json.decode(source, type=Source)
            )

        return self._list("rejects", "*", [], "count DESC, reason", query, item)

    def _list(
        self,
        table: str,
        columns: str,
        conditions: list[_Condition],
        order: str,
        paging: shapes.Paging,
        item: Callable[..., Item],
    ) -> Listing[Item]:
        where = " AND ".join(condition[0] for condition in conditions)
        matching = f"FROM {table} WHERE {where}" if where else f"FROM {table}"
        values = [value for condition in conditions for value in condition[1:]]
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
        return _unpack(row[0], kind) if row else None

    def _known(self, url: str) -> str:
        """The canonical URL. Raises BadInput if there is none."""
        url = canonical_url(url)
        tables = ("pages", "changes", "alerts")
        seen = any(self._one(f"SELECT 1 FROM {table} WHERE url = ?", url) for table in tables)
        if not seen or self._one("SELECT 1 FROM forgotten WHERE url = ?", url):
            raise NotFound(f"there is no page {url}")
        return url


def _equal(**values: object) -> list[_Condition]:
    return [(f"{column} = ?", value) for column, value in values.items() if value is not None]


def _unpack(packed: bytes, kind: type[_Record]) -> _Record:
    return msgspec.json.decode(zstandard.decompress(packed), type=kind)


def _page_row(*columns: Any) -> shapes.PageRow:
    row = shapes.PageRow(*columns)
    row.last_change_at = columns[5] and to_datetime(columns[5])
    row.rate_is_lower_bound = bool(row.rate_is_lower_bound)
    return row
