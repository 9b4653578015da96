"""The document change study's Table 1: which pages two consecutive crawls share.

Fetches arrive as a stream, so a crawl here is a stretch of time.
"""

from collections.abc import Sequence
from datetime import datetime
from math import ceil
from statistics import median
from typing import NamedTuple

from msgspec import Struct

from pagetide.model.records import Change
from pagetide.model.times import HOUR, to_datetime

_STUDY_INTERVAL_S = 12 * HOUR
_GOOD = ("new", "unchanged", "invisible", "visible")


class FetchTimes(NamedTuple):
    """When one page was fetched, in Unix seconds."""

    first_at: float
    last_at: float
    interval_s: float | None


class CrawlCounts(Struct):
    first: int
    second: int
    deleted: int
    inserted: int
    common: int
    unchanged: int


class CrawlTable(Struct):
    """The second crawl ends at `end_at`, and the first `length_s` earlier."""

    end_at: datetime
    length_s: float
    yours: CrawlCounts
    paper: CrawlCounts


_PAPER = CrawlCounts(6042, 6248, 2788, 2994, 3254, 1940)


class Crawls:
    """By default the last two crawls, each a whole number of rounds of fetches, and as near to the
    study's 12 hours as the data allows."""

    def __init__(
        self, schedules: Sequence[FetchTimes], length_s: float | None, end_at: float | None
    ) -> None:
        latest = max((page.last_at for page in schedules), default=0.0)
        span_s = latest - min((page.first_at for page in schedules), default=0.0)
        repeated = [page for page in schedules if page.interval_s]
        round_s = median([page.interval_s or 0.0 for page in repeated] or [_STUDY_INTERVAL_S])
        rounds = min(ceil(_STUDY_INTERVAL_S / round_s), (round(span_s / round_s) + 1) // 2)
        self._length_s = length_s or round_s * max(rounds, 1)
        # A crawler may rest between rounds. The edges then fall in the middle of its rests.
        ages = (latest - page.last_at for page in repeated)
        busy_s = max((age for age in ages if age < 0.75 * round_s), default=round_s)
        self._end_at = latest + (round_s - busy_s) / 2 if end_at is None else end_at
        self._first: set[str] = set()
        self._second: set[str] = set()
        self._changed: set[str] = set()

    def add(self, change: Change) -> None:
        age_s = self._end_at - change.fetched_at.timestamp()
        if not 0 <= age_s < 2 * self._length_s:
            return
        crawl = self._second if age_s < self._length_s else self._first
        if change.kind == "gone":
            crawl.discard(change.url)
        elif change.kind in _GOOD:
            crawl.add(change.url)
        # A file with no words has no distance.
        if crawl is self._second and change.kind == "visible" and change.distance != 0:
            self._changed.add(change.url)

    def table(self) -> CrawlTable | None:
        first, second = self._first, self._second
        if not first or not second:
            return None
        common = first & second
        sets = first, second, first - second, second - first, common, common - self._changed
        counts = CrawlCounts(*map(len, sets))
        return CrawlTable(to_datetime(round(self._end_at)), self._length_s, counts, _PAPER)
