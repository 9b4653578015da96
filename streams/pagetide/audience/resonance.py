"""How a page, and each of its elements, resonates with the rate at which people come back."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from pagetide.audience.revisits import Habit, MeanCurve, VisitCounts
from pagetide.change.rates.tracks import Track
from pagetide.model.profiles import Knot, KnotBins, PageResonance, Shape
from pagetide.model.times import HOUR, spell_duration

# The one reason to mute an element that an audience can overrule.
NEW_AT_EVERY_FETCH = "new at every fetch"
# From here an element's rate is the audience's.
RESONANT = 0.5
# With this share of a page's clicks, an element is what people come for.
MOST_CLICKS = 0.5

_AT_KNOT = 1.5
_INNER_BIN_S = 30 * HOUR
# A value that lasts under this share of the usual gap is one that visitors hardly ever meet.
_FLEETING = 1 / 8
_LEAST_LIFETIMES = 3


def page_resonance(
    knot: Knot | None, counts: VisitCounts | None, habit: Habit | None, mean: MeanCurve
) -> PageResonance:
    if knot is None or counts is None or habit is None:
        return PageResonance()
    width = min(_INNER_BIN_S, knot.lag_s / 2)
    edges = (0, knot.lag_s - width, knot.lag_s, knot.lag_s + width, inf)
    bins = KnotBins(*counts.observed_over_expected(edges, mean))
    if _is_after(habit, knot):
        return PageResonance("after", "static", bins)
    return PageResonance(
        "at" if habit.peak_s >= knot.lag_s / _AT_KNOT else "before", "dynamic", bins
    )


def wants_fixed_parts(habit: Habit, shape: Shape | None, knot: Knot | None) -> bool:
    """A slow audience that returns long after the page has turned over, or when it never does."""
    return habit.is_slow and (shape == "flat" or (knot is not None and _is_after(habit, knot)))


def _is_after(habit: Habit, knot: Knot) -> bool:
    return habit.peak_s > _AT_KNOT * knot.lag_s


class AudienceModel(NamedTuple):
    """A page's visitors and its fetching, at one moment."""

    habit: Habit | None
    wants_fixed_parts: bool
    fetch_interval_s: float
    now: float
    watched_s: float
    horizon_s: float

    def pace_s(self, track: Track | None) -> float:
        return track.pace_s(self.now, self.watched_s, self.horizon_s) if track else inf

    def resonance(self, track: Track | None) -> float | None:
        """From 0 to 1, for an element with this track or none. None with too few visits."""
        if self.habit is None:
            return None
        # Nothing can be seen to change faster than it is fetched.
        pace = max(self.pace_s(track), self.fetch_interval_s)
        peak = max(self.habit.peak_s, self.fetch_interval_s, 1.0)
        if self.wants_fixed_parts and pace >= peak:
            return 1.0
        return round(min(pace, peak) / max(pace, peak), 4)

    def wants_churn(self, tracks: Iterable[tuple[Track, str | None]]) -> bool:
        """Whether people may come for a slot that is new at every fetch: nothing else on the page
        changes at anything like their rate. `tracks` come with their latest noise."""
        return self.habit is not None and not any(
            noise is None and track.changes > 1 and (self.resonance(track) or 0) >= RESONANT / 4
            for track, noise in tracks
        )

    def keeps_pace(self, track: Track | None) -> bool:
        return (self.resonance(track) or 0) >= RESONANT

    def muted(
        self, track: Track | None, noise: str | None, wants_churn: bool, click_share: float
    ) -> str | None:
        """Why an element raises no alerts as things stand, given why its latest edit was noise."""
        if noise not in (None, NEW_AT_EVERY_FETCH):
            return noise
        if track and not click_share and (reason := self.misses(track)):
            return reason
        is_wanted = click_share >= MOST_CLICKS or (wants_churn and self.keeps_pace(track))
        return None if is_wanted else noise

    def misses(self, track: Track, calm_s: float = 0.0, has_clock: bool = False) -> str | None:
        """Why visitors hardly ever meet an element's values, if so. `calm_s` is the time since its
        previous edit. Where a clock ticks in the element, that is the only measure of how long its
        values last."""
        if self.habit is None or track.lifetimes < _LEAST_LIFETIMES or track.lifetime_s is None:
            return None
        limit = _FLEETING * self.habit.median_s
        if max(track.lifetime_s, track.item_age_s) >= limit or calm_s >= self.habit.median_s / 2:
            return None
        if has_clock and calm_s >= limit:
            return None
        lasts, returns = spell_duration(track.lifetime_s), spell_duration(self.habit.median_s)
        return f"lasts {lasts}, and visitors return after {returns}"
