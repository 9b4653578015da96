"""Whether a date, time or duration changed only because time passed. It is measured against the
times of the fetches, so "30 days ago" → "14 days ago" is an edit like any other."""

from itertools import product
from typing import Literal

from msgspec import Struct

from pagetide.model.times import DAY, HOUR, MINUTE
from pagetide.values.times import TimePhrase

# age        grew as time passed, or began again since the last fetch
# timestamp  a date that was the present when it appeared, as the one before it was
# clock      the very time of both fetches, in one time zone
# rolling    any other value that moved as far as the clock did: a countdown, or "valid until"
# time       a time of day or an age that moved otherwise
# timing     a few seconds with a fraction, as a program reports them
Movement = Literal["age", "timestamp", "clock", "rolling", "time", "timing"]

_EXACT_S = 3 * MINUTE
_ZONES_S = 14 * HOUR
_ZONE_STEP_S = 15 * MINUTE
_LONGEST_TIMING_S = 10


class EditTimes(Struct, frozen=True, gc=False):
    """When the old text was first seen, when it was last seen, and this fetch."""

    since: float
    before: float
    now: float


def movement(old: TimePhrase, new: TimePhrase, when: EditTimes) -> Movement | None:
    """None where the passing of time does not explain the change.

    >>> from pagetide.values.times import find_times
    >>> an_hour_later = EditTimes(since=0, before=0, now=3600)
    >>> def moved(old, new):
    ...     return movement(find_times(old, 1970)[0], find_times(new, 1970)[0], an_hour_later)
    >>> moved("2 hours ago", "3 hours ago"), moved("5 hours", "4 hours"), moved("5 days", "9 days")
    ('age', 'rolling', None)
    """
    if old.kind != new.kind:
        return "age" if _became_its_date(old, new, when) else None
    if old.kind == "age":
        return "age" if _has_aged(old, new, when) else "time"
    if old.kind == "duration":
        return _of_duration(old, new, when)
    if old.unit < DAY and _is_the_clock(old, new, when):
        return "timestamp" if old.kind == "date" and new.unit < MINUTE else "clock"
    if old.kind == "time":
        return "time"
    if _is_timestamp(old, new, when):
        return "timestamp"
    if _rolled(old, new, when, either_way=False):
        # "Figures as of 1 March" → "2 March", on 4 March, is the page's own date.
        return "timestamp" if max(new.values) + new.unit + _ZONES_S < when.now else "rolling"
    return "time" if new.unit < DAY and _was_present(new, when.now, when) else None


def _steps(old: TimePhrase, new: TimePhrase) -> list[float]:
    return [b - a for a, b in product(old.values, new.values)]


def _has_aged(old: TimePhrase, new: TimePhrase, when: EditTimes) -> bool:
    elapsed, gap = when.now - when.since, when.now - when.before
    slack = old.unit + new.unit + gap
    if any(step > 0 and abs(step - elapsed) <= slack for step in _steps(old, new)):
        return True
    # "2 hours ago" that stood unchanged for five hours was no age.
    if when.before - when.since > 1.5 * old.unit:
        return False
    grew = any(0 <= step <= elapsed + slack for step in _steps(old, new))
    return grew or min(new.values) <= gap + new.unit


def _became_its_date(old: TimePhrase, new: TimePhrase, when: EditTimes) -> bool:
    """Feeds show "6 days ago" for a while, and then the date."""
    if (old.kind, new.kind) != ("age", "date"):
        return False
    slack = 2 * max(old.unit, DAY)
    pairs = product(old.values, new.values)
    return any(date < when.now and abs(when.before - age - date) <= slack for age, date in pairs)


def _of_duration(old: TimePhrase, new: TimePhrase, when: EditTimes) -> Movement | None:
    values = min(old.values), min(new.values)
    if max(values) < _LONGEST_TIMING_S and (new.unit < 1 or any(value % 1 for value in values)):
        return "timing"
    return "rolling" if _rolled(old, new, when, either_way=True) else None


def _rolled(old: TimePhrase, new: TimePhrase, when: EditTimes, either_way: bool) -> bool:
    """Whether it moved as far as the clock did. A date that moves on weekly or more rarely, such as
    "Next collection: 9 March", is a schedule, and each step of it is news."""
    elapsed, unit = when.now - when.since, max(old.unit, new.unit)
    if when.before - when.since > 1.5 * DAY or unit > DAY:
        return False
    steps = map(abs, _steps(old, new)) if either_way else _steps(old, new)
    return any(step > 0 and abs(step - elapsed) <= unit + _EXACT_S for step in steps)


def _is_the_clock(old: TimePhrase, new: TimePhrase, when: EditTimes) -> bool:
    def apart(seconds: float, period: float) -> float:
        return min(seconds % period, -seconds % period)

    return (
        when.since == when.before
        and (new.kind == "time" or _was_present(new, when.now, when))
        and any(apart(value - when.now, _ZONE_STEP_S) <= _EXACT_S for value in new.values)
        and any(apart(s - (when.now - when.before), DAY / 2) <= _EXACT_S for s in _steps(old, new))
    )


def _is_timestamp(old: TimePhrase, new: TimePhrase, when: EditTimes) -> bool:
    if new.unit == MINUTE or not _was_present(new, when.now, when):
        return False  # to the minute, it may as well be a departure
    is_machine_made = new.unit < MINUTE and when.before - when.since < DAY / 2
    return is_machine_made or (max(_steps(old, new)) > 0 and _was_present(old, when.since, when))


def _was_present(date: TimePhrase, at: float, when: EditTimes) -> bool:
    """Whether, in some time zone, it lies between the fetch at `at` and the one before."""
    oldest = date.unit + _ZONES_S + when.now - when.before
    return any(-_ZONES_S <= at - value <= oldest for value in date.values)
