"""The clicks on a page's links, and the share of them that each of its parts gets.

Clicks are counted by target and hour. One goes to the stays of its link that are nearest in time,
in equal shares. Once no later fetch can change which those are, it is settled: it is then counted
with others, in less room. Counts are whole numbers, so no result depends on the order of events.
"""

from collections import Counter
from collections.abc import Mapping
from heapq import nlargest
from typing import NamedTuple

from msgspec import Struct

from pagetide.audience.links import STILL_THERE, Links, Stay, target_of
from pagetide.model.errors import BadInput
from pagetide.model.events import Visit
from pagetide.model.times import DAY, HOUR
from pagetide.model.urls import canonical_url, site_of

LEAST_CLICKS = 20
MOST_COUNTS = 4096
# A click can be shared equally among up to eight parts.
_UNITS, _MOST_SHARING = 840, 8
# Clicks leave the horizon in this many steps.
_STEPS = 5
# A click is not on a link that was seen only this long before or after it.
_REACH_S = 7 * DAY

# By a target or a part, and a time.
Counts = dict[tuple[int, int], int]


class Click(NamedTuple):
    """`page` is the URL that has the link. `at` is the middle of the click's hour."""

    page: str
    target: int
    at: int


def click_of(visit: Visit) -> Click | None:
    """None unless it came from another page of its site."""
    if not visit.referrer:
        return None
    try:
        page = canonical_url(visit.referrer)
    except BadInput:
        return None
    if page == visit.url or (target := target_of(visit.url, site_of(page))) is None:
        return None
    return Click(page, target, int((visit.visited_at.timestamp() // HOUR + 0.5) * HOUR))


class ClickShares(NamedTuple):
    """`by_part` is empty with too few clicks. Shares are rounded, so that they seldom move."""

    total: int = 0
    by_part: Mapping[int, float] = {}

    def of(self, part: int) -> float | None:
        return self.by_part.get(part, 0.0) if self.by_part else None


class Clicks(Struct, array_like=True, frozen=True):
    """`latest` is the time of the latest. `parts` has those whose links have left, in units."""

    latest: int = 0
    links: Counts = {}
    parts: Counts = {}

    def plus(self, more: Counts) -> "Clicks":
        links = self.links.copy()
        for key, count in more.items():
            links[key] = links.get(key, 0) + count
        return Clicks(max(self.latest, *(at for _, at in more)), links, self.parts)

    def settled(self, links: Links | None, fetched_at: float, horizon_s: float) -> "Clicks":
        """The same in less room, given the page's links as of its latest fetch."""
        oldest = self._oldest(fetched_at, horizon_s)
        parts = Counter({key: units for key, units in self.parts.items() if key[1] >= oldest})
        counts, firsts = Counter[tuple[int, int]](), dict[object, tuple[int, int]]()
        for key in sorted(key for key in self.links if key[1] >= oldest):
            (target, at), count = key, self.links[key]
            away_s, stays = _nearest(links.stays.get(target, []) if links else [], at)
            if links is None or at + away_s >= fetched_at:
                counts[key] += count
            elif any(stay.left == STILL_THERE for stay in stays):
                counts[firsts.setdefault((_step(at, horizon_s), *stays), key)] += count
            else:
                for part, units in _shared(stays, count).items():
                    parts[part, _step(at, horizon_s)] += units
        return Clicks(self.latest, _within_limit(counts, links, horizon_s), dict(parts))

    def shares(self, links: Links, fetched_at: float, horizon_s: float) -> ClickShares:
        """Of the clicks on links that the page has or had, in parts that it still has."""
        oldest, earned = self._oldest(fetched_at, horizon_s), Counter[int]()
        for (part, at), units in self.parts.items():
            earned[part] += units * (at >= oldest)
        for (target, at), count in self.links.items():
            if at >= oldest and (stays := links.stays.get(target)):
                earned.update(_shared(_nearest(stays, at)[1], count))
        by_part = Counter[int]()
        for number, units in earned.items():
            if part := number if number < 0 else links.parts.get(number, 0):
                by_part[part] += units
        if (count := (total := by_part.total()) // _UNITS) < LEAST_CLICKS:
            return ClickShares(count)
        return ClickShares(count, {p: round(by_part[p] / total, 2) for p in sorted(by_part)})

    def _oldest(self, fetched_at: float, horizon_s: float) -> int:
        return _step(max(self.latest, fetched_at) - horizon_s, horizon_s)


def _step(at: float, horizon_s: float) -> int:
    """The start of the step that holds a time."""
    return int(at) - int(at) % max(int(horizon_s / _STEPS), 1)


def _nearest(stays: list[Stay], at: int) -> tuple[float, list[Stay]]:
    away = [max(stay.came - at, at - stay.left, 0) for stay in stays]
    least = min([*away, _REACH_S])
    return least, [stay for stay, away_s in zip(stays, away, strict=True) if away_s == least]


def _shared(stays: list[Stay], count: int) -> dict[int, int]:
    parts = sorted({stay.part for stay in stays})[:_MOST_SHARING]
    return dict.fromkeys(parts, count * _UNITS // len(parts)) if parts else {}


def _within_limit(counts: Counts, links: Links | None, horizon_s: float) -> Counts:
    """Past it, a target's hours are taken together. Then those go that are not linked, and the
    least clicked."""
    if len(counts) <= MOST_COUNTS:
        return dict(counts)
    merged, firsts = Counter[tuple[int, int]](), dict[object, tuple[int, int]]()
    for key, count in counts.items():
        merged[firsts.setdefault((key[0], _step(key[1], horizon_s)), key)] += count
    linked = links.stays if links else {}
    kept = nlargest(MOST_COUNTS * 3 // 4, merged, lambda key: (key[0] in linked, merged[key]))
    return {key: merged[key] for key in kept}
