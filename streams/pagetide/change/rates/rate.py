"""The Poisson change rate of Cho and Garcia-Molina, which allows for changes between fetches."""

from math import expm1, floor, log, log2, sqrt

from msgspec import Struct

from pagetide.change.rates.fading import added_bins

# Intervals in one bin differ by under a fifth, and stand in the equation as their mean.
_BINS_PER_DOUBLING = 4


class Rate(Struct, array_like=True):
    """
    >>> rate = Rate()
    >>> for hours, changed in ((6, True), (4, False), (3, True), (7, False)):
    ...     rate.add(hours * 3600, changed)
    >>> round(rate.per_second() * 3600, 5)
    0.13329
    """

    # By bin of the interval: the weight of the intervals that showed a change, and their sum.
    changed: dict[int, tuple[float, float]] = {}
    unchanged_s: float = 0.0
    intervals: int = 0

    def add(self, interval_s: float, changed: bool) -> None:
        if interval_s <= 0:
            return
        self.intervals += 1
        if changed:
            key = floor(_BINS_PER_DOUBLING * log2(max(interval_s, 1.0)))
            weight, total = self.changed.get(key, (0.0, 0.0))
            self.changed[key] = weight + 1, total + interval_s
        else:
            self.unchanged_s += interval_s

    def fade(self, factor: float) -> None:
        faded = ((key, w * factor, total * factor) for key, (w, total) in self.changed.items())
        self.changed = {key: (w, total) for key, w, total in faded if w > 1e-6}
        self.unchanged_s *= factor

    def __add__(self, other: "Rate") -> "Rate":
        changed = added_bins(self.changed, other.changed)
        return Rate(changed, self.unchanged_s + other.unchanged_s, self.intervals + other.intervals)

    @property
    def weight(self) -> float:
        return sum(weight for weight, _ in self.changed.values())

    @property
    def observed_s(self) -> float:
        return self.unchanged_s + sum(total for _, total in self.changed.values())

    @property
    def is_lower_bound(self) -> bool:
        """Whether every fetch showed a change, or all but some that have faded away."""
        weight = self.weight
        return weight > 0 and self.unchanged_s < 1e-3 * self.observed_s / weight

    def per_second(self) -> float | None:
        if not self.intervals:
            return None
        if not (weight := self.weight):
            return 0.0
        if self.is_lower_bound:
            # The equation has no root. This is their estimate with half an unchanged interval.
            return log(2 * weight + 1) * weight / self.observed_s
        bins = [(w, total / w) for w, total in self.changed.values()]
        low, high = weight / self.observed_s / 2, weight / self.unchanged_s
        while high > low * (1 + 1e-7):
            rate = sqrt(low * high)
            if sum(w * t / expm1(min(rate * t, 700)) for w, t in bins) > self.unchanged_s:
                low = rate
            else:
                high = rate
        return high
