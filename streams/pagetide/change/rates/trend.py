"""How a page's text changes over time: its summary, rates and curve."""

from statistics import median

from msgspec import Struct, field

from pagetide.change.rates.curve import Curve
from pagetide.change.rates.fading import added_bins, fade
from pagetide.change.rates.knot import find_knot
from pagetide.change.rates.rate import Rate
from pagetide.model.profiles import ChangeProfile, Knot, Shape
from pagetide.model.times import DAY, to_datetime

_RECENT_INTERVALS = 15


class Summary(Struct, array_like=True):
    """The resonance study's three measures. They are totals and never fade.

    >>> summary = Summary()
    >>> for hour, dice in ((1, 0.2), (5, 0.9), (7, 0.7)):
    ...     summary.add(hour * 3600, dice)
    >>> summary.count, summary.mean_interval_s / 3600, summary.mean_dice
    (3, 3.0, 0.8)
    """

    count: int = 0
    first_at: float = 0.0
    last_at: float = 0.0
    dice_total: float = 0.0
    dice_count: int = 0

    def add(self, at: float, dice: float | None) -> None:
        # The first fetch is not a change, so the first pair is left out.
        if not self.count:
            self.first_at = at
        elif dice is not None:
            self.dice_total += dice
            self.dice_count += 1
        self.count += 1
        self.last_at = at

    def __add__(self, later: "Summary") -> "Summary":
        return Summary(
            self.count + later.count,
            self.first_at or later.first_at,
            later.last_at or self.last_at,
            self.dice_total + later.dice_total,
            self.dice_count + later.dice_count,
        )

    @property
    def mean_interval_s(self) -> float | None:
        return (self.last_at - self.first_at) / (self.count - 1) if self.count > 1 else None

    @property
    def mean_dice(self) -> float | None:
        return round(self.dice_total / self.dice_count, 6) if self.dice_count else None


class Fitted(Struct, array_like=True, frozen=True):
    """What a page's records need of its trend after `fetches` good ones. It is slow to work out,
    and no visit changes it. `shape` and `knot` are there for a page with no words too."""

    fetches: int
    profile: ChangeProfile
    shape: Shape | None
    knot: Knot | None
    first_at: float
    last_at: float
    changed_at: float
    fetch_interval_s: float | None
    # The changes that are not noise: their rate a second, and the time that it rests on.
    mattering: tuple[float, float]


class Trend(Struct, array_like=True):
    """Updated with each good fetch. `mattering` is the rate of the changes that are not noise.
    `visible_at` is the latest change of any kind, where `summary` has only those of the words."""

    first_at: float
    last_at: float
    seed: int
    vocabulary: int = 0
    intervals: list[float] = []
    summary: Summary = field(default_factory=Summary)
    text: Rate = field(default_factory=Rate)
    mattering: Rate = field(default_factory=Rate)
    curve: Curve = field(default_factory=Curve)
    visible_at: float = 0.0

    def observe(
        self, at: float, horizon_s: float, *, changed: bool = False, mattered: bool = False
    ) -> None:
        self._fade(at, horizon_s)
        if (interval := at - self.last_at) > 0:
            self.intervals = [*self.intervals[1 - _RECENT_INTERVALS :], interval]
        self.text.add(interval, changed)
        self.mattering.add(interval, mattered)
        self.curve.sample(at, self.vocabulary, horizon_s, self.seed)
        self.last_at = at

    def after(self, earlier: "Trend", horizon_s: float) -> "Trend":
        """With a trend that ends where this one begins, which is used up."""
        earlier._fade(self.last_at, horizon_s)
        return Trend(
            earlier.first_at,
            self.last_at,
            self.seed,
            self.vocabulary,
            [*earlier.intervals, *self.intervals][-_RECENT_INTERVALS:],
            earlier.summary + self.summary,
            earlier.text + self.text,
            earlier.mattering + self.mattering,
            Curve(self.curve.anchors, added_bins(earlier.curve.bins, self.curve.bins)),
            self.changed_at or earlier.changed_at,
        )

    def _fade(self, at: float, horizon_s: float) -> None:
        factor = fade(self.last_at - self.first_at, at - self.first_at, horizon_s)
        if factor < 1:
            for statistic in (self.text, self.mattering, self.curve):
                statistic.fade(factor)

    @property
    def fetch_interval_s(self) -> float | None:
        return median(self.intervals) if self.intervals else None

    @property
    def changed_at(self) -> float:
        """0 if it never has. Format 1 lacks `visible_at`."""
        return self.visible_at or self.summary.last_at

    def fitted(self, fetches: int, visible_changes: int) -> Fitted:
        watched_s = self.last_at - self.first_at
        points, summary, rate = self.curve.points(), self.summary, self.text.per_second()
        shape, knot = find_knot(points, summary.count)
        profile = ChangeProfile(
            count=summary.count,
            last_at=to_datetime(self.changed_at) if self.changed_at else None,
            mean_interval_s=summary.mean_interval_s,
            mean_dice=summary.mean_dice,
            rate_per_day=None if rate is None else float(f"{rate * DAY:.6g}"),
            rate_is_lower_bound=self.text.is_lower_bound,
            intervals=self.text.intervals,
            curve=points if self.vocabulary else [],
            shape=shape if self.vocabulary else None,
            knot=knot if self.vocabulary else None,
            observed_interval_s=round(watched_s / visible_changes, 1) if visible_changes else None,
        )
        times = self.first_at, self.last_at, self.changed_at, self.fetch_interval_s
        mattering = self.mattering.per_second() or 0.0, self.mattering.observed_s
        return Fitted(fetches, profile, shape, knot, *times, mattering)
