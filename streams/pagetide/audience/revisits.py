"""A page's audience: its counts, revisitation curve, peak and class."""

from collections.abc import Sequence
from itertools import pairwise
from math import inf, log2
from typing import NamedTuple

from msgspec import Struct

from pagetide.audience import gaps
from pagetide.audience.gaps import LAST_FAST_BIN, LAST_MEDIUM_BIN, Bins, Gaps
from pagetide.model.profiles import GapBin, RevisitClass, RevisitProfile

LEAST_GAPS = 20
LEAST_VISITORS = 3
# A bin with a smaller share can't be the peak, however rare such gaps are on other pages.
_PEAK_SHARE = 0.05
# A hybrid curve has this share of its gaps or more at each end, and a peak at each that stands
# above the mean of all pages and above all between.
_HYBRID_SHARE = 0.2
# The flat prior weighs as much as this many pages.
PRIOR_PAGES = 16
# Each page's shares are added to the mean as whole numbers, so that taking them out is exact.
SHARE_UNITS = 10_000


class MeanCurve(NamedTuple):
    """The mean of all pages' shares, by bin."""

    shares: Sequence[float]

    @classmethod
    def of(cls, units: dict[int, int], horizon_s: float) -> "MeanCurve":
        bins = max([gaps.bin_of(horizon_s), *units]) + 1
        prior = PRIOR_PAGES * SHARE_UNITS
        total = sum(units.values()) + prior
        return cls([(units.get(index, 0) + prior / bins) / total for index in range(bins)])

    def share(self, index: int) -> float:
        return self.shares[min(index, len(self.shares) - 1)]


class Habit(NamedTuple):
    """How an audience returns, pogo-sticking aside."""

    peak_s: float
    median_s: float

    @property
    def is_slow(self) -> bool:
        return gaps.bin_of(self.peak_s) > LAST_MEDIUM_BIN


class VisitCounts(Struct, array_like=True):
    """`arrivals` counts the visitors that had no record, and `returned` those of them who had
    had one. `since` is when, by the driver's clock, counting began."""

    gaps: Gaps
    last_at: float
    since: int
    visits: int = 0
    robots: int = 0
    arrivals: int = 0
    returned: float = 0.0
    visitors: int = 0

    def arrive(self, returning: float) -> None:
        self.arrivals += 1
        self.returned += returning
        self.visitors = max(self.visitors, round(self.arrivals - self.returned))

    def units(self) -> dict[int, int]:
        """This page's part of the mean curve."""
        bins = self.gaps.all
        if not self._is_enough(bins):
            return {}
        units = ((index, round(share * SHARE_UNITS)) for index, share in gaps.shares(bins).items())
        return {index: unit for index, unit in units if unit}

    def habit(self, mean: MeanCurve) -> Habit | None:
        bins = self.gaps.returns
        shares = gaps.shares(bins) if self._is_enough(bins) else {}
        if (median_s := gaps.median_s(bins, shares)) is None:
            return None
        heights = _heights(shares, mean)
        return Habit(round(bins[max(heights, key=heights.__getitem__)].mean_s, 1), median_s)

    def profile(self, mean: MeanCurve, habit: Habit | None) -> RevisitProfile:
        bins = self.gaps.all
        total, shares = gaps.count(bins), gaps.shares(bins)
        curve = []
        for index in range(min(bins, default=0), max(bins, default=-1) + 1):
            share, count = shares.get(index, 0.0), bins[index].count if index in bins else 0
            normalised = round(share / mean.share(index), 4)
            curve.append(GapBin(*gaps.edges(index), count, round(share, 4), normalised))
        revisits = self.visits - self.visitors
        return RevisitProfile(
            visits=self.visits,
            visitors=self.visitors,
            robots=self.robots,
            gaps=total,
            per_visitor=round(revisits / self.visitors, 3) if self.visitors else None,
            median_interval_s=gaps.median_s(bins, shares),
            pogo_share=round(gaps.count(self.gaps.pogo) / total, 4) if total else None,
            curve=curve,
            peak_s=habit.peak_s if habit else None,
            class_=_classify(shares, mean) if self._is_enough(bins) else None,
        )

    def observed_over_expected(self, edges: Sequence[float], mean: MeanCurve) -> list[float | None]:
        """For the gaps between each two edges, pogo-sticking aside. None where next to none are
        expected."""
        shares, last = gaps.shares(self.gaps.returns), len(mean.shares) - 1
        ratios: list[float | None] = []
        for low_s, high_s in pairwise(edges):
            observed = expected = 0.0
            first = gaps.bin_of(low_s)
            final = last if high_s == inf else min(gaps.bin_of(high_s), last)
            for index in range(first, final + 1):
                part = 1.0 if first < index < final else _part_in(index, low_s, high_s)
                observed += part * shares.get(index, 0.0)
                expected += part * mean.shares[index]
            ratios.append(round(observed / expected, 4) if expected >= 1e-3 else None)
        return ratios

    def _is_enough(self, bins: Bins) -> bool:
        return self.visitors >= LEAST_VISITORS and gaps.count(bins) >= LEAST_GAPS


def _heights(shares: dict[int, float], mean: MeanCurve) -> dict[int, float]:
    """The normalised curve, over the bins that can be a peak."""
    least = min(_PEAK_SHARE, max(shares.values()))
    return {index: share / mean.share(index) for index, share in shares.items() if share >= least}


def _classify(shares: dict[int, float], mean: MeanCurve) -> RevisitClass:
    """The three lists are of fast, medium and slow gaps."""
    heights, tops, totals = _heights(shares, mean), [0.0] * 3, [0.0] * 3
    for index, share in shares.items():
        part = (index > LAST_FAST_BIN) + (index > LAST_MEDIUM_BIN)
        tops[part], totals[part] = max(tops[part], heights.get(index, 0.0)), totals[part] + share
    (fast, medium, slow), top = tops, max(tops)
    if min(totals[0], totals[2]) >= _HYBRID_SHARE and min(fast, slow) > max(medium, 1.0):
        return "hybrid"
    return "fast" if top == fast else "slow" if top == slow else "medium"


def _part_in(index: int, low_s: float, high_s: float) -> float:
    """How much of a bin lies in a range, on the curve's own doubling scale."""
    start, stop = gaps.edges(index)
    low, high = max(start, low_s), min(stop, high_s)
    if low >= high:
        return 0.0
    return log2(high / low) if index else (high - low) / stop
