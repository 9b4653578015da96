"""Alerts and notices."""

from typing import Literal, TypeVar

from msgspec import Struct
from msgspec.structs import asdict

from pagetide.dashboard import parameters, shapes
from pagetide.dashboard.queries.base import (
    REMEMBERED,
    Condition,
    NotFound,
    Queries,
    between,
    equal,
    holding,
    seconds,
    tagged,
    unpack,
    where,
)
from pagetide.dashboard.queries.feed import atom
from pagetide.dashboard.queries.highlighting import highlight
from pagetide.dashboard.shapes import Entry, Listing
from pagetide.model.names import composed
from pagetide.model.records import Alert, Notice
from pagetide.model.times import to_datetime

_Marked = TypeVar("_Marked", shapes.MarkedAlert, shapes.MarkedNotice)
_Told = TypeVar("_Told", Alert, Notice)
_NEWEST_FIRST = "at DESC, id DESC"
_ENTRY = "id, kind, type, at, arrived, record"
# Times are given to the microsecond, and one that is sent back must not count as earlier.
_ROUNDING_S = 1e-6


class _Brief(Struct):
    summary: str
    url: str | None = None
    title: str | None = None
    site: str | None = None
    rule: str | None = None
    team: str | None = None
    name: str | None = None
    tags: list[str] = []


class InboxQueries(Queries):
    def inbox(self, query: parameters.InboxQuery) -> Listing[Entry]:
        """The alerts and notices in brief, newest first."""
        return self._list("inbox", _ENTRY, self._matching(query), _NEWEST_FIRST, query, _entry)

    def alerts(self, query: parameters.AlertsQuery) -> Listing[Alert]:
        """The alerts, newest first."""
        return self._records("alert", Alert, query)

    def notices(self, query: parameters.InboxQuery) -> Listing[Notice]:
        """The notices, newest first."""
        return self._records("notice", Notice, query)

    def feed(self, query: parameters.InboxQuery) -> shapes.Atom:
        """The alerts and notices as an Atom feed, the last to arrive first."""

        def entry(kind: str, arrived: float, packed: bytes) -> tuple[Alert | Notice, float]:
            return unpack(packed, Alert) if kind == "alert" else unpack(packed, Notice), arrived

        matching, order = self._matching(query), "arrived DESC, id DESC"
        listing = self._list("inbox", "kind, arrived, record", matching, order, query, entry)
        given = {key: value for key, value in asdict(query).items() if isinstance(value, str)}
        return shapes.Atom(atom(self._status.source, given, listing.items))

    def alert(self, query: parameters.IdQuery) -> shapes.MarkedAlert:
        """One alert, with what differs marked."""
        return self._marked("alert", shapes.MarkedAlert, query.id)

    def notice(self, query: parameters.IdQuery) -> shapes.MarkedNotice:
        """One notice, with what differs marked."""
        return self._marked("notice", shapes.MarkedNotice, query.id)

    def neighbours(self, query: parameters.NeighboursQuery) -> shapes.Neighbours:
        """The entries of the inbox on either side of an alert or notice."""
        if (row := self._one("SELECT at FROM inbox WHERE id = ?", query.id)) is None:
            raise NotFound(f"there is no alert or notice with the id {query.id!r:.100}")

        def next_to(sign: str, order: str) -> Entry | None:
            beyond = f"(at, id) {sign} (?, ?)", row[0], query.id
            matching, values = where("inbox", [*self._matching(query), beyond])
            found = self._one(f"SELECT {_ENTRY} {matching} ORDER BY {order} LIMIT 1", *values)
            return _entry(*found) if found else None

        matching, values = where("inbox", self._matching(query))
        counts = "count(*), total((at, id) >= (?, ?)), total(id = ?)"
        total, position, is_in = self._one(
            f"SELECT {counts} {matching}", row[0], query.id, query.id, *values
        )
        sides = next_to(">", "at, id"), next_to("<", _NEWEST_FIRST)
        return shapes.Neighbours(*sides, int(position) if is_in else None, total)

    def filters(self, query: parameters.Query) -> shapes.Filters:
        """The types, teams, rules, names and tags that the inbox can be filtered by."""
        rows = self._db.execute("SELECT DISTINCT type, team, rule FROM inbox").fetchall()
        watches = self._db.execute("SELECT DISTINCT tags, watch FROM inbox").fetchall()
        tags = {tag for stored, _ in watches for tag in (stored or "").split("\n")}
        found = [*({row[n] for row in rows} for n in range(3)), {name for _, name in watches}, tags]
        return shapes.Filters(*(sorted(filter(None, values)) for values in found))

    def _matching(self, query: parameters.InboxFilter) -> list[Condition]:
        rule, team, name = (n and composed(n) for n in (query.rule, query.team, query.name))
        conditions = [REMEMBERED, *equal(type=query.type, rule=rule, team=team, watch=name)]
        conditions += tagged(query.tag)
        if query.url is not None:
            conditions += equal(url=self._known(query.url))
        if query.arrived_after is not None:
            after = seconds(query.arrived_after, "arrived_after") + _ROUNDING_S
            conditions.append(("arrived > ?", after))
        return conditions + between(query.since, query.until) + holding(query.q)

    def _records(
        self, kind: str, shape: type[_Told], query: parameters.InboxQuery
    ) -> Listing[_Told]:
        conditions = [*equal(kind=kind), *self._matching(query)]
        return self._list(
            "inbox", "record", conditions, _NEWEST_FIRST, query, lambda r: unpack(r, shape)
        )

    def _marked(self, kind: str, shape: type[_Marked], id_: str) -> _Marked:
        matching, values = where("inbox", [REMEMBERED, *equal(kind=kind, id=id_)])
        if (row := self._one(f"SELECT record {matching}", *values)) is None:
            raise NotFound(f"there is no {kind} with the id {id_!r:.100}")
        record = unpack(row[0], shape)
        record.marked = [highlight(element) for element in record.elements]
        return record


def _entry(
    id_: str, kind: Literal["alert", "notice"], type_: str, at: float, arrived: float, record: bytes
) -> Entry:
    brief = unpack(record, _Brief)
    about = brief.url, brief.title, brief.site, brief.rule, brief.team, brief.name, brief.tags
    return Entry(id_, kind, type_, to_datetime(at), to_datetime(arrived), brief.summary, *about)
