"""The resonance study's Figures 3 and 4: revisits and their peaks, against the knot."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from math import floor, log2, log10
from statistics import fmean, geometric_mean, linear_regression

from msgspec import Struct

from pagetide.model.times import DAY, HOUR
from pagetide.report.subjects import Subject

# The study's five intervals. A page counts for the one nearest to its median gap.
_STRATA = ("the same day", "2 days", "7 days", "14 days", "27 days")
_STRATA_EDGES_DAYS = (1, 4.5, 10.5, 20.5)
_POINTS_A_DOUBLING = 3
_LEAST_FOR_A_FIT = 3
STUDY_KNOTS_S = (56 * HOUR, 113 * HOUR)
_LEAST_IN_STUDY_RANGE = 10


class KnotPoint(Struct):
    """Pages with about the same knot, and the geometric mean of their revisits for each visitor."""

    knot_s: float
    per_visitor: float
    pages: int


class Fit(Struct):
    """log10(revisits for each visitor) = intercept + slope × the knot in days."""

    slope: float
    intercept: float


class Stratum(Struct):
    interval: str
    pages: int
    points: list[KnotPoint]
    fit: Fit | None


class PeakShares(Struct):
    before: float
    at: float
    after: float


class PeakBin(Struct):
    from_s: float
    to_s: float
    pages: int


class Peaks(Struct):
    """The revisitation peaks of the medium and slow pages whose knot lies in one range."""

    knot_from_s: float
    knot_to_s: float
    pages: int
    bins: list[PeakBin]
    yours: PeakShares
    paper: PeakShares


def doubling_of(time_s: float) -> int:
    """Which range a time lies in. The ranges double, and the study's knots are in number 0."""
    return floor(log2(time_s / STUDY_KNOTS_S[0]))


def strata(pages: Sequence[Subject]) -> list[Stratum]:
    members: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for page in pages:
        if page.knot_s and page.per_visitor > 0:
            index = bisect_right(_STRATA_EDGES_DAYS, page.gap_s / DAY)
            members[index].append((page.knot_s, page.per_visitor))
    return [_stratum(_STRATA[index], members[index]) for index in sorted(members)]


def _stratum(interval: str, pairs: list[tuple[float, float]]) -> Stratum:
    alike: dict[int, list[tuple[float, float]]] = defaultdict(list)
    for pair in sorted(pairs):
        alike[floor(_POINTS_A_DOUBLING * log2(pair[0]))].append(pair)
    points = [
        KnotPoint(fmean(k for k, _ in group), geometric_mean(r for _, r in group), len(group))
        for group in alike.values()
    ]
    fit = None
    if len(pairs) >= _LEAST_FOR_A_FIT and len(points) > 1:
        fit = Fit(*linear_regression([k / DAY for k, _ in pairs], [log10(r) for _, r in pairs]))
    return Stratum(interval, len(pairs), points, fit)


def peaks(pages: Sequence[Subject]) -> Peaks | None:
    """For the study's range of knots, or where that has few pages, for the fullest one."""
    pairs = [
        (page.knot_s, page.peak_s)
        for page in pages
        if page.knot_s and page.peak_s and page.revisit_class in ("medium", "slow")
    ]
    if not pairs:
        return None
    sizes = Counter(doubling_of(knot_s) for knot_s, _ in pairs)
    fullest = max(sorted(sizes), key=sizes.__getitem__)
    low, high = (
        s * 2.0 ** (0 if sizes[0] >= _LEAST_IN_STUDY_RANGE else fullest) for s in STUDY_KNOTS_S
    )
    found = [peak_s for knot_s, peak_s in pairs if low <= knot_s <= high]
    places = Counter((peak_s >= low) + (peak_s > high) for peak_s in found)
    counts = Counter(doubling_of(peak_s) for peak_s in found)
    starts = {n: STUDY_KNOTS_S[0] * 2.0**n for n in range(min(counts), max(counts) + 1)}
    bins = [PeakBin(start, 2 * start, counts[n]) for n, start in starts.items()]
    yours = PeakShares(*(places[place] / len(found) for place in range(3)))
    return Peaks(low, high, len(found), bins, yours, PeakShares(0.16, 0.12, 0.72))
