"""A site of simulated pages, crawled hourly and visited, with the truth about each."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from typing import Any

from pagetide.devtools.simulation.pages import (
    ADVERTISEMENT,
    BLOCK_PAGE,
    TARGETS,
    PageKind,
    SimulatedPage,
)
from pagetide.devtools.simulation.visitors import Crowd
from pagetide.model.codec import dump_json, encode_event
from pagetide.model.events import Fetch, Visit
from pagetide.model.times import DAY, HOUR, MINUTE, to_datetime

_START = datetime(2026, 1, 5, tzinfo=UTC)
_KINDS: tuple[PageKind, ...] = ("news", "deal", "shop")
_CATEGORIES: dict[PageKind, str] = {"news": "news", "deal": "deals", "shop": "shopping"}
_SHORTEST_PERIOD_S, _LONGEST_PERIOD_S = 6 * HOUR, 4 * DAY
_JITTER_S = 5 * MINUTE
# The chances, at each hour, that the crawler skips it, stops for hours, or is turned away.
_SKIPPED, _STOPPED, _ERROR, _BLOCKED = 0.02, 0.003, 0.003, 0.001


@dataclass(frozen=True)
class SimulatedSite:
    pages: list[SimulatedPage]
    crowds: list[Crowd]
    start: float
    stop: float

    def events(self) -> Iterator[Fetch | Visit]:
        """All fetches and visits, in time order."""
        streams: list[Iterator[Fetch | Visit]] = [self.fetches(page) for page in self.pages]
        streams += [crowd.visits(self.start, self.stop) for crowd in self.crowds]
        return heapq.merge(
            *streams, key=lambda e: e.fetched_at if isinstance(e, Fetch) else e.visited_at
        )

    def fetches(self, page: SimulatedPage) -> Iterator[Fetch]:
        random, hour = Random(f"{page.seed} crawl"), self.start
        while (at := round(hour + random.uniform(0, 2 * _JITTER_S))) < self.stop:
            luck = random.random() if hour > self.start else 1.0
            status, body = 200, page.html(at)
            if luck < _BLOCKED:
                body = BLOCK_PAGE
            elif luck < _BLOCKED + _ERROR:
                status, body = 503, "<h1>Service unavailable</h1>"
            content_type, category = "text/html; charset=utf-8", _CATEGORIES[page.kind]
            yield Fetch(page.url, to_datetime(at), body, status, content_type, category=category)
            luck = random.random()
            hour += HOUR * (random.randint(4, 12) if luck < _STOPPED else 1 + (luck < _SKIPPED))

    @property
    def truth(self) -> dict[str, dict[str, Any]]:
        """By URL. `target` selects what the page's visitors come for, and `clicked` the links
        that they follow."""
        return {
            page.url: {
                "kind": page.kind,
                "knot_s": page.period_s,
                "change_interval_s": page.step_s,
                "changes": page.version(self.stop) - page.version(self.start),
                "peak_s": crowd.gap_s,
                "class": crowd.revisit_class,
                "intent": "static" if page.kind == "shop" else "dynamic",
                "target": TARGETS[page.kind],
                "clicked": TARGETS[page.kind] if crowd.newest else None,
                "advertisement": None if page.kind == "shop" else ADVERTISEMENT,
            }
            for page, crowd in zip(self.pages, self.crowds, strict=True)
        }

    def write(self, folder: Path) -> tuple[int, int]:
        """Gives the number of fetches and of visits."""
        folder.mkdir(parents=True, exist_ok=True)
        counts = [0, 0]
        with (
            (folder / "fetches.jsonl").open("wb") as fetches,
            (folder / "visits.jsonl").open("wb") as visits,
        ):
            for event in self.events():
                is_visit = isinstance(event, Visit)
                (visits if is_visit else fetches).write(encode_event(event) + b"\n")
                counts[is_visit] += 1
        (folder / "truth.json").write_bytes(dump_json(self.truth) + b"\n")
        return counts[0], counts[1]


def simulate(
    pages: int = 3,
    days: float = 14,
    seed: int = 1,
    start: datetime | None = None,
    clicks: bool = False,
) -> SimulatedSite:
    """The first three pages turn over daily. The others take from 6 hours to 4 days. With `clicks`,
    the readers of news pages also open stories, which are not fetched."""
    made, crowds = [], []
    for number in range(pages):
        random, kind = Random(f"{seed} {number}"), _KINDS[number % 3]
        period_s, url = DAY, f"https://{kind}.example/"
        if number >= len(_KINDS):
            period_s = (
                _SHORTEST_PERIOD_S * (_LONGEST_PERIOD_S / _SHORTEST_PERIOD_S) ** random.random()
            )
            url += str(number)
        page = SimulatedPage(url, kind, period_s, random.random(), f"{seed} {number}")
        made.append(page)
        crowd = _crowd(page, random, may_pogo=number >= len(_KINDS))
        crowds.append(replace(crowd, newest=page.story) if clicks and kind == "news" else crowd)
    first = (start or _START).timestamp()
    return SimulatedSite(made, crowds, first, first + days * DAY)


def _crowd(page: SimulatedPage, random: Random, may_pogo: bool) -> Crowd:
    if page.kind == "news":
        return Crowd(
            page.url,
            page.step_s * random.uniform(0.8, 1.2),
            random.randint(4, 14),
            False,
            page.seed,
        )
    if page.kind == "deal":
        return Crowd(page.url, page.period_s, random.randint(5, 45), False, page.seed)
    gap_s = max(random.uniform(4, 8) * DAY, 2.5 * page.period_s)
    return Crowd(
        page.url, gap_s, random.randint(25, 90), may_pogo and random.random() < 0.3, page.seed
    )
