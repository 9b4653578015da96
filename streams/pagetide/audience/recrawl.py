"""When to fetch each page next: LambdaCrawl (Kolobov et al., NeurIPS 2019), under one budget."""

from collections.abc import Mapping
from math import log2, sqrt
from typing import NamedTuple

import numpy as np

from pagetide.model.settings import Settings
from pagetide.model.times import DAY

# A page that nobody visits still counts as one that is visited this often a day.
LEAST_IMPORTANCE = 1.0
_CELLS_PER_DOUBLING = 4
_CELL_OFFSET = 128
_BACK_OFF = 2
_GONE_BACK_OFF = 4


class Demand(NamedTuple):
    """A page's visits and changes that matter, each a day."""

    importance: float
    changes: float

    @classmethod
    def of(cls, visits_per_day: float, changes_per_s: float, observed_s: float) -> "Demand":
        # Half a change in half a day is assumed, so that no page is written off unseen.
        days = observed_s / DAY
        changes = (changes_per_s * DAY * days + 0.5) / (days + 0.5)
        return cls(max(visits_per_day, LEAST_IMPORTANCE), changes)

    @property
    def cell(self) -> int:
        """Pages of about the same demand share a cell, so all of them fit a small summary."""
        return _coordinate(self.importance) << 8 | _coordinate(self.changes)


def _coordinate(value: float) -> int:
    return min(max(round(_CELLS_PER_DOUBLING * log2(value)) + _CELL_OFFSET, 1), 255)


def solve_price(cells: Mapping[int, int], budget: float, settings: Settings) -> float | None:
    """The λ at which the fetches a day of the pages in `cells` add up to the budget."""
    if not cells or budget <= 0:
        return None
    keys, pages = np.array(list(cells)), np.array(list(cells.values()))
    importance, changes = (
        2.0 ** ((part - _CELL_OFFSET) / _CELLS_PER_DOUBLING) for part in (keys >> 8, keys & 255)
    )
    low, high = 1e-12, 1e15
    while high > 1.002 * low:
        price = sqrt(low * high)
        rates = (np.sqrt(changes**2 + 4 * importance * changes / price) - changes) / 2
        spent = pages @ rates.clip(DAY / settings.recrawl_max_s, DAY / settings.recrawl_min_s)
        low, high = (price, high) if spent > budget else (low, price)
    return high


def interval_s(demand: Demand, price: float | None, settings: Settings) -> float:
    """Before there is a price, a page is fetched as often as it is thought to change."""
    importance, changes = demand
    rate = (
        changes
        if price is None
        else (sqrt(changes**2 + 4 * importance * changes / price) - changes) / 2
    )
    return _clamped(DAY / max(rate, 1e-9), settings)


def backed_off(usual_s: float, is_gone: bool, streak: int, settings: Settings) -> float:
    factor = _GONE_BACK_OFF if is_gone else _BACK_OFF
    return _clamped(usual_s * factor ** min(streak, 32), settings)


def _clamped(seconds: float, settings: Settings) -> float:
    return float(round(min(max(seconds, settings.recrawl_min_s), settings.recrawl_max_s)))
