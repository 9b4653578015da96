"""The gaps between one visitor's visits to a page, counted in bins that double from a minute."""

from functools import cache

from msgspec import Struct

from pagetide.change.rates.fading import fade
from pagetide.model.times import DAY, MINUTE

# Bins up to here hold the gaps under 64 minutes, and up to the next those under 34 hours.
LAST_FAST_BIN = 6
LAST_MEDIUM_BIN = 11


def bin_of(gap_s: float) -> int:
    """
    >>> [bin_of(gap) for gap in (59, 60, 119, 120, 86400)]
    [0, 1, 1, 2, 11]
    """
    return int(gap_s // MINUTE).bit_length()


@cache
def edges(index: int) -> tuple[float, float]:
    return (MINUTE * 2 ** (index - 1) if index else 0.0), MINUTE * 2**index


class Bin(Struct, array_like=True, frozen=True, gc=False):
    """`count` never fades. `weight` does, and `total_s` is the sum of the gaps so weighted."""

    count: int = 0
    weight: float = 0.0
    total_s: float = 0.0

    @property
    def mean_s(self) -> float:
        return self.total_s / self.weight

    def __add__(self, other: "Bin") -> "Bin":
        return Bin(
            self.count + other.count, self.weight + other.weight, self.total_s + other.total_s
        )


Bins = dict[int, Bin]
_EMPTY = Bin()
# Fading rewrites every bin, so it is done in steps of this share of the horizon.
_FADE_STEP = 1 / 64


class Gaps(Struct, array_like=True):
    """Pogo-sticking is counted apart, because it is about a site's links and not its content."""

    first_at: float
    faded_at: float
    returns: Bins = {}
    pogo: Bins = {}
    # Faded too: all visits, and the time up to `faded_at` in which they came.
    visits: float = 0.0
    watched_s: float = 0.0

    def visit(self, at: float, horizon_s: float) -> None:
        if at - self.faded_at > horizon_s * _FADE_STEP:
            factor = fade(self.faded_at - self.first_at, at - self.first_at, horizon_s)
            self.returns, self.pogo = _faded(self.returns, factor), _faded(self.pogo, factor)
            self.visits *= factor
            self.watched_s = self.watched_s * factor + at - self.faded_at
            self.faded_at = at
        self.visits += 1

    def visits_per_day(self, now: float) -> float:
        return self.visits * DAY / max(self.watched_s + now - self.faded_at, DAY)

    def add(self, gap_s: float, is_pogo: bool) -> None:
        bins, index = self.pogo if is_pogo else self.returns, bin_of(gap_s)
        old = bins.get(index, _EMPTY)
        bins[index] = Bin(old.count + 1, old.weight + 1, old.total_s + gap_s)

    @property
    def all(self) -> Bins:
        if not self.pogo:
            return dict(sorted(self.returns.items()))
        indexes = sorted({*self.returns, *self.pogo})
        return {n: self.returns.get(n, _EMPTY) + self.pogo.get(n, _EMPTY) for n in indexes}


def _faded(bins: Bins, factor: float) -> Bins:
    # A floor keeps the mean of a bin that has all but faded away.
    factors = ((index, b, max(factor, 1e-9 / b.weight)) for index, b in bins.items())
    return {index: Bin(b.count, b.weight * f, b.total_s * f) for index, b, f in factors}


def count(bins: Bins) -> int:
    return sum([b.count for b in bins.values()])


def shares(bins: Bins) -> dict[int, float]:
    total = sum([b.weight for b in bins.values()])
    return {index: bins[index].weight / total for index in sorted(bins)}


def median_s(bins: Bins, own_shares: dict[int, float]) -> float | None:
    """Inside its bin, half of the gaps are taken to lie on each side of the bin's mean, spread
    as widely as the nearer edge allows."""
    below = 0.0
    for index, share in own_shares.items():
        if below + share >= 0.5:
            (low, high), mean = edges(index), bins[index].mean_s
            spread = 0 if bins[index].count == 1 else min(mean - low, high - mean)
            return round(mean + spread * (2 * (0.5 - below) / share - 1), 1)
        below += share
    return None
