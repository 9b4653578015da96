"""The resonance view's filter: what changes near an interval, and how a rule would name it."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate
from math import inf, sqrt
from typing import Literal

from pagetide.audience.resonance import RESONANT, AudienceModel, wants_fixed_parts
from pagetide.audience.revisits import Habit
from pagetide.change.rates.tracks import Track
from pagetide.dashboard.parameters import SelectionQuery
from pagetide.dashboard.queries.selectors import inseparable, is_html, rule_of, selectors_of
from pagetide.dashboard.shapes import Selection
from pagetide.model.profiles import Outline, OutlineBlock, Profile
from pagetide.model.times import DAY


def select(profile: Profile, outline: Outline, query: SelectionQuery) -> Selection:
    """Scores each block as the engine would for an audience that returns at the interval."""
    first, last = profile.first_fetch_at, profile.last_fetch_at
    watched_s = (last - first).total_seconds() if first and last else 0.0
    interval_s, basis = _interval(profile, outline, query.interval_s, watched_s)
    habit = Habit(interval_s, interval_s)
    usual = wants_fixed_parts(habit, profile.change.shape, profile.change.knot)
    # With no audience to go by, a page shows what changes, unless nothing does.
    if basis == "elements":
        usual = not any(_track(block) and not block.muted for block in outline.blocks)
    fixed = usual if query.fixed is None else query.fixed
    audience = AudienceModel(habit, fixed, profile.fetch_interval_s or 0.0, 0.0, watched_s, inf)

    def resonance(block: OutlineBlock) -> float:
        # The engine's own figure also knows how long a block has been silent.
        if basis == "audience" and fixed == usual and block.resonance is not None:
            return block.resonance
        return audience.resonance(_track(block)) or 0.0

    near = [n for n, block in enumerate(outline.blocks) if resonance(block) >= RESONANT]
    kept = [n for n in near if query.muted or not outline.blocks[n].muted]
    rule = None
    if kept and is_html(outline):
        kept = inseparable(outline, kept)
        rule = rule_of(outline.url, selectors_of(outline, set(kept), own_text=True))
    selectors = selectors_of(outline, set(kept))
    return Selection(outline.as_of, interval_s, basis, fixed, near, kept, selectors, rule)


def _interval(
    profile: Profile, outline: Outline, chosen_s: float | None, watched_s: float
) -> tuple[float, Literal["audience", "elements", "chosen"]]:
    if chosen_s:
        return chosen_s, "chosen"
    if profile.revisit.peak_s:
        return profile.revisit.peak_s, "audience"
    heard = (block for block in outline.blocks if _track(block) and not block.muted)
    return max(_busiest(heard, watched_s), 1.0), "elements"


def _busiest(blocks: Iterable[OutlineBlock], watched_s: float) -> float:
    """The middle of the band of intervals that holds the most changes. A single change says
    nothing of a rate, so it counts only where nothing has changed twice."""
    changes: Counter[float] = Counter()
    for block in blocks:
        if block.mean_interval_s:
            changes[block.mean_interval_s] += max(block.changes - 1, 1)
    if not changes:
        return watched_s or DAY
    paces = sorted(changes)
    totals = [0, *accumulate(changes[pace] for pace in paces)]
    # A little narrower than what is kept, so that rounding drops neither end.
    ends = [bisect_right(paces, 0.99 * pace / RESONANT**2) for pace in paces]
    first = max(range(len(paces)), key=lambda n: totals[ends[n]] - totals[n])
    return sqrt(paces[first] * paces[ends[first] - 1])


def _track(block: OutlineBlock) -> Track | None:
    if block.mean_interval_s is not None:
        return Track(intervals=1, intervals_s=block.mean_interval_s)
    return Track(changes=1) if block.changes else None
