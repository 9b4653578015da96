"""What depends on all pages: the mean revisitation curve, and the price of a fetch."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from pagetide.audience.recrawl import solve_price
from pagetide.audience.revisits import MeanCurve
from pagetide.engine.state.records import Records
from pagetide.engine.state.schema import (
    PUBLISHED_STATISTICS,
    SUMMARY,
    PageContribution,
    PartitionTotals,
    PublishedStatistics,
)
from pagetide.model.settings import Settings

# A page's fetches a day are added up as whole numbers of this many, so taking them out is exact.
FETCH_UNITS = 1000
# When the mean curve or the price has moved by this much, pages are published again.
_CURVE_MOVED = 0.005
_PRICE_MOVED = 0.1


class GlobalStatistics:
    """The sum of every partition's summary."""

    def __init__(self, summaries: list[PartitionTotals], settings: Settings) -> None:
        self._summaries, self._settings = summaries, settings

    @cached_property
    def mean(self) -> MeanCurve:
        return MeanCurve.of(_total([s.units for s in self._summaries]), self._settings.horizon_s)

    @cached_property
    def price(self) -> float | None:
        arriving = sum(summary.fetch_units for summary in self._summaries) / FETCH_UNITS
        budget = self._settings.recrawl_budget or arriving
        return solve_price(_total([s.cells for s in self._summaries]), budget, self._settings)

    def reference(self, last: PublishedStatistics) -> PublishedStatistics:
        """`last`, or that of a new epoch if the statistics have moved since."""
        shares, price = list(self.mean.shares), self.price
        if (
            len(shares) == len(last.shares)
            and all(abs(a / b - 1) < _CURVE_MOVED for a, b in zip(shares, last.shares, strict=True))
            and (
                price == last.price
                or (price and last.price and abs(price / last.price - 1) < _PRICE_MOVED)
            )
        ):
            return last
        return PublishedStatistics(last.epoch + 1, shares, price)


class PartitionStatistics:
    """The global statistics as one partition knows them: its own part and those it has heard."""

    def __init__(self, records: Records, settings: Settings) -> None:
        self._records, self._settings = records, settings
        self._own = records.copy(SUMMARY) or PartitionTotals()
        self._heard: dict[int, bytes] = {}
        self._others: list[PartitionTotals] = []
        self._current: GlobalStatistics | None = None
        self._reference = records.get(PUBLISHED_STATISTICS) or PublishedStatistics()
        self._compared: GlobalStatistics | None = None
        self._is_saved = True

    @property
    def current(self) -> GlobalStatistics:
        if self._current is None:
            self._current = GlobalStatistics(
                [SUMMARY.copy(self._own), *self._others], self._settings
            )
        return self._current

    @property
    def epoch(self) -> int:
        """Goes up when the statistics have moved enough to change what is published."""
        if self._compared is not self.current:
            self._compared = self.current
            self._reference = self.current.reference(self._reference)
        return self._reference.epoch

    def hear(self, summaries: dict[int, bytes]) -> None:
        if summaries != self._heard:
            self._others = [SUMMARY.decode(summary) for summary in summaries.values()]
            self._heard, self._current = summaries, None

    def exchange(self, old: PageContribution, new: PageContribution) -> None:
        """Replace one page's part in this partition's summary."""
        if (old.units, old.cell, old.fetch_units) == (new.units, new.cell, new.fetch_units):
            return
        for contribution, sign in ((old, -1), (new, 1)):
            _add(self._own.units, contribution.units, sign)
            _add(self._own.cells, {contribution.cell: 1} if contribution.cell else {}, sign)
            self._own.fetch_units += sign * contribution.fetch_units
        self._current, self._is_saved = None, False

    def save(self) -> None:
        if not self._is_saved:
            self._records.put(SUMMARY, b"", SUMMARY.copy(self._own))
            self._is_saved = True
        # A partition with no pages has nothing to publish again, and so writes nothing.
        has_pages = self._own.cells or self._own.units
        if has_pages and self._reference != (
            self._records.get(PUBLISHED_STATISTICS) or PublishedStatistics()
        ):
            self._records.put(PUBLISHED_STATISTICS, b"", self._reference)
        self._records.keep()


def _add(totals: dict[int, int], part: Mapping[int, int], sign: int) -> None:
    for key, count in part.items():
        if total := totals.get(key, 0) + sign * count:
            totals[key] = total
        else:
            del totals[key]


def _total(parts: list[dict[int, int]]) -> dict[int, int]:
    total: Counter[int] = Counter()
    for part in parts:
        total.update(part)
    return dict(sorted(total.items()))
