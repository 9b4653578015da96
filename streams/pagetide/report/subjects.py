"""The few figures of each page that the resonance study needs, so that profiles aren't held."""

from typing import NamedTuple

from msgspec.structs import astuple

from pagetide.model.profiles import Profile, RevisitClass


class Subject(NamedTuple):
    """A page that was both fetched and revisited."""

    url: str
    category: str | None
    visitors: int
    per_visitor: float
    gap_s: float
    peak_s: float | None
    revisit_class: RevisitClass | None
    changes: int
    interval_s: float | None
    dice: float | None
    knot_s: float | None
    knot_dice: float | None
    knot_bins: tuple[float | None, ...] | None


def subject_of(profile: Profile) -> Subject | None:
    change, revisit, bins = profile.change, profile.revisit, profile.resonance.bins
    if not change.intervals or revisit.median_interval_s is None or revisit.per_visitor is None:
        return None
    return Subject(
        profile.url,
        profile.category,
        revisit.visitors,
        revisit.per_visitor,
        revisit.median_interval_s,
        revisit.peak_s,
        revisit.class_,
        change.count,
        change.mean_interval_s,
        change.mean_dice,
        change.knot.lag_s if change.knot else None,
        change.knot.dice if change.knot else None,
        astuple(bins) if bins else None,
    )
