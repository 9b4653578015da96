"""The resonance study's Table 1: how pages change, by how they are revisited."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple, get_args

from msgspec import Struct

from pagetide.model.profiles import RevisitClass
from pagetide.model.times import DAY, HOUR
from pagetide.report.significance import Significance, anova
from pagetide.report.subjects import Subject

# Fields of Subject, with the unit that the paper gives each in.
MEASURES = {"changes": 1, "interval_s": HOUR, "dice": 1, "knot_s": HOUR, "knot_dice": 1}


class Mean(Struct):
    """Over the `pages` that have the measure. `tukey_p` is against the bin before."""

    pages: int
    yours: float | None
    paper: float
    tukey_p: float | None


class GroupBin(Struct):
    label: str
    pages: int
    means: dict[str, Mean]


class Grouping(Struct):
    by: str
    bins: list[GroupBin]
    anova: dict[str, Significance | None]


class _Binning(NamedTuple):
    bin_of: Callable[[Subject], int | None]
    paper: dict[str, tuple[float, ...]]


_BINNINGS = {
    "visitors": _Binning(
        lambda page: bisect_right((3, 7, 37), page.visitors),
        {
            "up to 2": (184.93, 138.23, 0.80, 146.10, 0.76),
            "3 to 6": (211.86, 125.78, 0.83, 143.23, 0.77),
            "7 to 36": (232.44, 106.86, 0.83, 144.51, 0.75),
            "over 36": (254.65, 102.55, 0.82, 139.25, 0.73),
        },
    ),
    # The paper's "per-user revisits" count visits, the first one too.
    "per_visitor": _Binning(
        lambda page: bisect_right((2.5, 3.5, 4.5, 6.5), page.per_visitor + 1),
        {
            "up to 2": (172.91, 133.26, 0.82, 157.38, 0.78),
            "3": (200.51, 119.24, 0.82, 154.53, 0.77),
            "4": (234.32, 109.59, 0.81, 142.98, 0.74),
            "5 or 6": (269.63, 94.54, 0.82, 132.13, 0.71),
            "over 6": (341.43, 81.80, 0.81, 116.96, 0.68),
        },
    ),
    "median_interval": _Binning(
        lambda page: bisect_right((1, 7, 14, 28), page.gap_s / DAY),
        {
            "under 1 day": (214.17, 126.27, 0.82, 145.37, 0.75),
            "1 day +": (245.06, 108.01, 0.82, 133.14, 0.76),
            "1 week +": (289.34, 91.49, 0.82, 133.32, 0.72),
            "2 weeks +": (245.66, 88.06, 0.82, 141.81, 0.73),
            "4 weeks +": (211.77, 100.44, 0.80, 156.69, 0.74),
        },
    ),
    "class": _Binning(
        lambda page: (
            get_args(RevisitClass).index(page.revisit_class) if page.revisit_class else None
        ),
        {
            "fast": (182.21, 150.10, 0.78, 147.03, 0.74),
            "medium": (283.15, 93.66, 0.80, 127.82, 0.71),
            "slow": (212.66, 111.58, 0.81, 153.82, 0.75),
            "hybrid": (259.03, 109.88, 0.81, 137.04, 0.74),
        },
    ),
}


def groupings(pages: Sequence[Subject]) -> list[Grouping]:
    return [_grouping(by, binning, pages) for by, binning in _BINNINGS.items()] if pages else []


def _grouping(by: str, binning: _Binning, pages: Sequence[Subject]) -> Grouping:
    members: list[list[Subject]] = [[] for _ in binning.paper]
    for page in pages:
        if (index := binning.bin_of(page)) is not None:
            members[index].append(page)
    bins = [
        GroupBin(label, len(held), {}) for label, held in zip(binning.paper, members, strict=True)
    ]
    outcomes = {}
    for column, (measure, unit) in enumerate(MEASURES.items()):
        samples = [[v for p in held if (v := getattr(p, measure)) is not None] for held in members]
        outcomes[measure], tukey = anova(samples)
        for row, values, p in zip(bins, samples, tukey, strict=True):
            paper = round(binning.paper[row.label][column] * unit, 2)
            row.means[measure] = Mean(len(values), fmean(values) if values else None, paper, p)
    return Grouping(by, bins, outcomes)
