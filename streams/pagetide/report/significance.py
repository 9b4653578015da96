"""The resonance study's tests. Each gives None where the data can't support it."""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean

import numpy as np
from msgspec import Struct
from scipy import stats

SIGNIFICANT = 0.05


class Significance(Struct):
    statistic: float
    p: float


def anova(groups: Sequence[Sequence[float]]) -> tuple[Significance | None, list[float | None]]:
    """One-way ANOVA over the groups of two or more, and for each of those the p of Tukey's HSD
    against the one before it."""
    tested = {n: np.asarray(group, float) for n, group in enumerate(groups) if len(group) > 1}
    tukey: list[float | None] = [None] * len(groups)
    if len(tested) < 2 or not any(np.ptp(group) for group in tested.values()):
        return None, tukey
    freedom = sum(map(len, tested.values())) - len(tested)
    within = sum(float(group.var()) * len(group) for group in tested.values()) / freedom
    # scipy's tukey_hsd integrates for every pair, which is slow, and only neighbours are needed.
    for before, n in zip(tested, [*tested][1:], strict=False):
        error = sqrt(within / 2 * (1 / len(groups[before]) + 1 / len(groups[n])))
        spread = abs(fmean(groups[before]) - fmean(groups[n])) / error
        tukey[n] = float(stats.studentized_range.sf(spread, len(tested), freedom))
    return Significance(*map(float, stats.f_oneway(*tested.values()))), tukey


def kruskal_wallis(first: Sequence[float], second: Sequence[float]) -> Significance | None:
    # Below five values a group, the statistic is far from its chi-squared distribution.
    if min(len(first), len(second)) < 5 or len({*first, *second}) < 2:
        return None
    return Significance(*map(float, stats.kruskal(first, second)))
