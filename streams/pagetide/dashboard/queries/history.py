"""A page's kept versions."""

from datetime import datetime
from math import inf
from typing import NamedTuple

from msgspec.structs import asdict

from pagetide.change.difference import Difference
from pagetide.dashboard import parameters, shapes
from pagetide.dashboard.queries.base import NotFound, Queries, equal, seconds
from pagetide.dashboard.queries.base import unpack as unpack_record
from pagetide.dashboard.queries.highlighting import highlight
from pagetide.dashboard.queries.side_by_side import blocks_of, rows_of
from pagetide.describe.compare import described
from pagetide.engine.state.packing import unpack
from pagetide.model.records import Change
from pagetide.model.times import to_datetime
from pagetide.page.snapshot import Snapshot

_VERSIONS = "SELECT at, seq, first, base FROM versions WHERE serial = first AND url = ?"


class _Kept(NamedTuple):
    at: float
    seq: int
    first: int
    base: int | None


class HistoryQueries(Queries):
    def versions(self, query: parameters.VersionsQuery) -> shapes.Listing[shapes.VersionTime]:
        """A page's kept versions, newest first."""

        def item(at: float, seq: int) -> shapes.VersionTime:
            return shapes.VersionTime(to_datetime(at), seq)

        conditions = [("serial = first",), *equal(url=self._known(query.url))]
        return self._list("versions", "at, seq", conditions, "at DESC, seq DESC", query, item)

    def version(self, query: parameters.VersionQuery) -> shapes.Version:
        """The page as it was at a time: by default, its latest kept version."""
        url = self._known(query.url)
        page = self._snapshot(url, kept := self._at(url, query.at, "at"))
        around = _time(self._beside(url, kept, "<")), _time(self._beside(url, kept, ">"))
        return shapes.Version(
            to_datetime(kept.at),
            kept.seq,
            url,
            page.title,
            *around,
            blocks_of(page),
            self._outages(url, at=query.at),
        )

    def diff(self, query: parameters.DiffQuery) -> shapes.Diff:
        """The page at one time against the page at another. By default `to` is its latest kept
        version, and `from` the one before `to`."""
        url = self._known(query.url)
        new = self._at(url, query.to, "to")
        if query.from_ is None:
            old = self._beside(url, new, "<") or new
        else:
            old = self._at(url, query.from_, "from")
        difference = Difference(self._snapshot(url, old), self._snapshot(url, new), url)
        comparison = described(difference, title_4k_changed=False)
        comparison.title_4k_changed = None  # the bytes are not kept
        if old == new:
            comparison.kind = "unchanged"
        return shapes.Diff(
            url,
            to_datetime(old.at),
            to_datetime(new.at),
            _time(self._beside(url, old, "<")),
            _time(self._beside(url, new, ">")),
            [highlight(element) for element in comparison.elements],
            rows_of(difference),
            self._outages(url, **{"from": query.from_, "to": query.to}),
            **asdict(comparison),
        )

    def _at(self, url: str, text: str | None, name: str) -> _Kept:
        at = inf if text is None else seconds(text, name)
        row = self._one(f"{_VERSIONS} AND at <= ? ORDER BY at DESC, seq DESC LIMIT 1", url, at)
        if row is None and (first := self._one(f"{_VERSIONS} ORDER BY at LIMIT 1", url)):
            raise NotFound(f"the earliest kept version of {url} is of {_spelled(first[0])}")
        if row is None:
            raise NotFound(f"no version of {url} is kept: see --keep-versions")
        kept = _Kept(*row)
        later = "FROM changes WHERE url = ? AND kind = 'visible' AND at > ? AND at <= ?"
        (missed,) = self._one(f"SELECT max(at) {later}", url, kept.at, at)
        if missed and text is not None:
            raise NotFound(f"{url} changed at {_spelled(missed)}, and that version is not kept")
        return kept

    def _outages(self, url: str, **times: str | None) -> list[str]:
        found = []
        for at in (seconds(text, name) for name, text in times.items() if text is not None):
            fetches = "FROM changes WHERE url = ? AND at <= ? AND kind NOT IN ('late', 'probe')"
            row = self._one(
                f"SELECT kind, record {fetches} ORDER BY at DESC, seq DESC LIMIT 1", url, at
            )
            if row and row[0] in ("failed", "gone"):
                change = unpack_record(row[1], Change)
                state = (
                    "gone"
                    if change.kind == "gone"
                    else f"failing ({change.cause or change.reason})"
                )
                found.append(
                    f"at {_spelled(at)} the page was {state}, so an earlier version is shown"
                )
        return found

    def _beside(self, url: str, kept: _Kept, sign: str) -> _Kept | None:
        order = "at DESC, seq DESC" if sign == "<" else "at, seq"
        statement = f"{_VERSIONS} AND (at, seq) {sign} (?, ?) ORDER BY {order} LIMIT 1"
        return _Kept(*row) if (row := self._one(statement, url, kept.at, kept.seq)) else None

    def _snapshot(self, url: str, kept: _Kept) -> Snapshot:
        def packed(first: int) -> bytes:
            rows = self._db.execute(
                "SELECT data FROM versions WHERE url = ?1 AND serial >= ?2 AND serial < "
                "?2 + (SELECT parts FROM versions WHERE url = ?1 AND serial = ?2) ORDER BY serial",
                (url, first),
            )
            return b"".join(data for (data,) in rows)

        try:
            return unpack(packed(kept.first), None if kept.base is None else packed(kept.base))
        except ValueError:
            raise NotFound(
                f"the version of {_spelled(kept.at)} has not all arrived, or is expiring"
            ) from None


def _time(kept: _Kept | None) -> datetime | None:
    return to_datetime(kept.at) if kept else None


def _spelled(at: float) -> str:
    return f"{to_datetime(at):%Y-%m-%dT%H:%M:%SZ}"
