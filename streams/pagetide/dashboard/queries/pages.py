"""Pages, their content and their fetches."""

import json
from math import inf
from typing import Any

import msgspec

from pagetide.dashboard import parameters, shapes
from pagetide.dashboard.actions import Watched
from pagetide.dashboard.mirror.search import forms, searchable
from pagetide.dashboard.queries.base import (
    NotFound,
    Queries,
    between,
    equal,
    holding,
    tagged,
    unpack,
)
from pagetide.dashboard.queries.elements import named_element
from pagetide.dashboard.queries.figures import ChangeElements, figures_of
from pagetide.dashboard.queries.highlighting import highlight
from pagetide.dashboard.queries.items import page_items
from pagetide.dashboard.queries.selection import select
from pagetide.dashboard.shapes import Listing
from pagetide.model.names import composed
from pagetide.model.profiles import Outline, Profile
from pagetide.model.times import DAY, HOUR, MINUTE, to_datetime
from pagetide.model.urls import canonical_url

_ALERTS_OF_CHANGE = (
    "FROM inbox a WHERE a.url = changes.url AND a.at = changes.at AND a.seq = changes.seq"
)
_PAGE_COLUMNS = (
    "url, title, category, health, fetches, last_change, rate, rate_is_lower_bound, shape, knot, "
    "visitors, peak, class, intent, changes, interval, NULL, watch, tags"
)
_AWAITED = (None, None, None, 0, *[None] * 5, 0, None, None, None, 0, *[None] * 4)
# A page with no knot shows its shape.
_SORT_COLUMNS = {"title": ("name",), "knot": ("knot", "shape")}
_MOST_STEPS = 160
_STEPS_S = (1.0, MINUTE, 10 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY)
_CHARTED_CHANGES = 500


class PageQueries(Queries):
    def pages(self, query: parameters.PagesQuery) -> Listing[shapes.PageRow]:
        """The pages. Those that await their first fetch come first, and those that lack the value
        to sort by last."""
        conditions = holding(query.q) + tagged(query.tag)
        conditions += equal(intent=query.intent, health=query.health, **{"class": query.class_})
        columns = _SORT_COLUMNS.get(query.sort, (query.sort,))
        order = "".join(f"{column} {query.order} NULLS LAST, " for column in columns) + "url"
        awaited = [] if query.intent or query.health or query.class_ else self._awaited(query)
        first, end = awaited[query.offset :][: query.limit], query.offset + query.limit
        rest = parameters.Paging(
            limit=query.limit - len(first), offset=max(query.offset - len(awaited), 0)
        )
        known = self._list("pages", _PAGE_COLUMNS, conditions, order, rest, _page_row)
        rows = [_page_row(url, *_AWAITED) for url in first] + known.items
        if self._actions.pages:
            for row, watch in zip(rows, self._watched([row.url for row in rows]), strict=True):
                row.watched, row.paused = watch.watched, watch.settings.get("paused", False)
                if watch.watched:
                    row.name, row.tags = watch.settings.get("name"), watch.settings.get("tags", [])
        total = len(awaited) + known.total
        return Listing(rows, total, end if end < total else None)

    def watches(self, query: parameters.Paging) -> Listing[Watched]:
        """The pages on this server's list, with their settings."""
        urls, end = self._listed(), query.offset + query.limit
        found = self._watched(urls[query.offset : end])
        return Listing(found, len(urls), end if end < len(urls) else None)

    def watched(self, query: parameters.PageQuery) -> Watched:
        """Whether this server fetches a page, and how. Only `pagetide watch` fetches any."""
        return self._watched([canonical_url(query.url)])[0]

    def _listed(self) -> list[str]:
        return self._actions.pages(lambda pages: pages.listed()) if self._actions.pages else []

    def _watched(self, urls: list[str]) -> list[Watched]:
        if self._actions.pages:
            return self._actions.pages(lambda pages: pages.watched(urls))
        return [Watched(url, False) for url in urls]

    def _awaited(self, query: parameters.PagesQuery) -> list[str]:
        """The listed pages that have no profile yet."""
        unknown = "SELECT value FROM json_each(?) WHERE value NOT IN (SELECT url FROM pages)"
        urls = [url for (url,) in self._db.execute(unknown, (json.dumps(self._listed()),))]
        if not (query.q or query.tag):
            return urls

        def fits(watch: Watched) -> bool:
            tags = watch.settings.get("tags", [])
            words = searchable([watch.url], [watch.settings.get("name"), *tags])
            is_found = all(any(form in words for form in word) for word in forms(query.q))
            return is_found and (query.tag is None or composed(query.tag) in tags)

        return [watch.url for watch in self._watched(urls) if fits(watch)]

    def page(self, query: parameters.PageQuery) -> Profile:
        """A page's profile."""
        if profile := self._latest("pages", query.url, Profile):
            return profile
        raise NotFound(f"there is no profile of {query.url}")

    def outline(self, query: parameters.PageQuery) -> Outline:
        """A page's blocks in reading order, with their rates."""
        if outline := self._latest("outlines", query.url, Outline):
            return outline
        raise NotFound(f"there is no outline of {query.url}")

    def selection(self, query: parameters.SelectionQuery) -> shapes.Selection:
        """The blocks that change near an interval, also as selectors and as a rule."""
        return select(self.page(query), self.outline(query), query)

    def element(self, query: parameters.ElementQuery) -> shapes.NamedElement:
        """One element of a page as a selector and as a rule."""
        return named_element(self.outline(query), query)

    def figures(self, query: parameters.PageQuery) -> list[shapes.Figure]:
        """The values of each figure that is edited in place, in the page's latest 500 changes."""
        return figures_of(self._latest_changes(query.url))

    def items(self, query: parameters.ItemsQuery) -> Listing[shapes.PageItem]:
        """A page's items, the last to change first, with their part in its latest 500 changes."""
        changes, end = self._latest_changes(query.url), query.offset + query.limit
        outline = self._latest("outlines", query.url, Outline)
        found = page_items(outline, changes, query.q) if outline else []
        return Listing(found[query.offset : end], len(found), end if end < len(found) else None)

    def _latest_changes(self, url: str) -> list[tuple[ChangeElements, float | None]]:
        """Oldest first, each with the time of the good fetch before it."""
        rows = self._db.execute(
            "SELECT record, (SELECT max(at) FROM changes b WHERE b.url = a.url AND b.at < a.at "
            "AND b.kind IN ('new', 'unchanged', 'invisible', 'visible')) "
            "FROM changes a WHERE url = ? AND kind = 'visible' ORDER BY at DESC LIMIT ?",
            (self._known(url), _CHARTED_CHANGES),
        )
        return [(unpack(record, ChangeElements), before) for record, before in rows][::-1]

    def changes(self, query: parameters.ChangesQuery) -> Listing[shapes.MarkedChange]:
        """A page's change records, newest first, each with its alerts."""
        url = self._known(query.url)
        outline = self._latest("outlines", url, Outline)
        muted = {b.path: b.muted for b in outline.blocks if b.muted} if outline else {}

        def item(record: bytes, alerts: str) -> shapes.MarkedChange:
            change = unpack(record, shapes.MarkedChange)
            change.alerts = msgspec.json.decode(alerts)
            change.marked = [
                highlight(element, muted.get(element.path)) for element in change.elements
            ]
            return change

        conditions = equal(url=url, kind=query.kind) + between(query.since, query.until)
        if query.alerted is not None:
            conditions.append((f"EXISTS (SELECT 1 {_ALERTS_OF_CHANGE}) = ?", query.alerted))
        columns = f"record, (SELECT json_group_object(id, type) {_ALERTS_OF_CHANGE})"
        return self._list("changes", columns, conditions, "at DESC, seq DESC", query, item)

    def timeline(self, query: parameters.PageQuery) -> shapes.Timeline:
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


def _page_row(*columns: Any) -> shapes.PageRow:
    row = shapes.PageRow(*columns)
    row.last_change_at = columns[5] and to_datetime(columns[5])
    row.tags = [*filter(None, (columns[-1] or "").split("\n"))]
    row.rate_is_lower_bound = bool(row.rate_is_lower_bound)
    row.interval_s = None if row.interval_s == inf else row.interval_s
    return row
