"""How fast one element, or one list, changes, and how long its values last."""

from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from pagetide.change.rates.fading import fade
from pagetide.model.times import DAY

_RECENT_INTERVALS = 15


class Track(Struct, array_like=True, frozen=True, gc=False):
    """
    >>> track = Track()
    >>> for hour in (1, 5, 7):
    ...     track = track.changed(hour * 3600.0, horizon_s=1e9)
    >>> track.changes, track.mean_interval_s / 3600
    (3, 3.0)
    """

    is_list: bool = False
    # For a list: a hash of where it stands, by which it is found again after it was empty.
    place: int = 0
    changes: int = 0
    first_at: float = 0.0
    last_at: float = 0.0
    # Faded counts and sums, of the intervals between changes and of lifetimes.
    intervals: float = 0.0
    intervals_s: float = 0.0
    lifetimes: float = 0.0
    lifetimes_s: float = 0.0
    recent_s: tuple[int, ...] = ()
    # For a list: the median age of its items when it last changed.
    item_age_s: float = 0.0

    def changed(self, at: float, horizon_s: float) -> "Track":
        if not self.changes:
            return replace(self, changes=1, first_at=at, last_at=at)
        factor = fade(self.last_at - self.first_at, at - self.first_at, horizon_s)
        interval = at - self.last_at
        return Track(
            self.is_list,
            self.place,
            self.changes + 1,
            self.first_at,
            at,
            self.intervals * factor + 1,
            self.intervals_s * factor + interval,
            self.lifetimes * factor,
            self.lifetimes_s * factor,
            (*self.recent_s[1 - _RECENT_INTERVALS :], round(interval)),
            self.item_age_s,
        )

    def after(self, earlier: "Track", horizon_s: float) -> "Track":
        """With the changes of a track that ended before this one began.

        >>> early, late = Track().changed(1.0, 1e9), Track().changed(5.0, 1e9).changed(7.0, 1e9)
        >>> late.after(early, 1e9) == early.changed(5.0, 1e9).changed(7.0, 1e9)
        True
        """
        if not (self.changes and earlier.changes):
            return self if self.changes else earlier
        old = earlier.changed(self.first_at, horizon_s)
        factor = fade(old.last_at - old.first_at, self.last_at - old.first_at, horizon_s)
        return replace(
            self,
            changes=earlier.changes + self.changes,
            first_at=old.first_at,
            intervals=old.intervals * factor + self.intervals,
            intervals_s=old.intervals_s * factor + self.intervals_s,
            lifetimes=old.lifetimes * factor + self.lifetimes,
            lifetimes_s=old.lifetimes_s * factor + self.lifetimes_s,
            recent_s=(*old.recent_s, *self.recent_s)[-_RECENT_INTERVALS:],
        )

    def outlived(self, lifetime_s: float) -> "Track":
        return replace(
            self, lifetimes=self.lifetimes + 1, lifetimes_s=self.lifetimes_s + lifetime_s
        )

    @property
    def mean_interval_s(self) -> float | None:
        return round(self.intervals_s / self.intervals, 1) if self.intervals else None

    @property
    def median_interval_s(self) -> float | None:
        """Of the latest 15 intervals."""
        return float(median(self.recent_s)) if self.recent_s else None

    @property
    def lifetime_s(self) -> float | None:
        return round(self.lifetimes_s / self.lifetimes, 1) if self.lifetimes else None

    def pace_s(self, now: float, watched_s: float, horizon_s: float) -> float:
        """The interval to compare with an audience's. One change in all the time watched, or a
        long silence since the last, says more than the mean."""
        mean, idle = self.mean_interval_s, now - self.last_at
        if mean is None:
            return watched_s
        return idle if idle > max(horizon_s / 2, 2 * mean) else mean

    def interval_s(self, now: float, horizon_s: float) -> float | None:
        """The mean interval, with a long silence since the last change as one more.

        >>> twice = Track().changed(0.0, 1e9).changed(3600.0, 1e9)
        >>> [twice.interval_s(hours * 3600, 1e9) / 3600 for hours in (5, 48)]
        [1.0, 24.0]
        """
        mean, idle = self.mean_interval_s, now - self.last_at
        if mean is None or idle <= max(mean, DAY):
            return mean
        return self.changed(now, horizon_s).mean_interval_s
