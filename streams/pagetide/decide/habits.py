"""Learning how each track changes, and which values come back."""

import re
from typing import NamedTuple

from msgspec.structs import replace
from xxhash import xxh32_intdigest

from pagetide.change.difference import Difference
from pagetide.change.edits import NONE, Edit
from pagetide.change.history import Moment, Step
from pagetide.decide import phrases
from pagetide.decide.memory import Habit, Value
from pagetide.decide.shapes import Shape
from pagetide.model.times import HOUR

# A stay or an absence of up to this many fetches is brief.
BRIEF = 3
# A value that takes more fetches than this to come round again is a state, such as an outage.
_QUICK_CYCLE = 16
_MOST_CHURN = 12
# However often it is fetched, a value that lasts no longer than this is a fleeting one.
_FLEETING_S = 1.1 * HOUR
# Changes of one shape this close together are a streak, however many fetches lie between.
_STREAK_S = 48 * HOUR
_WHOLE_NUMBER = re.compile(r"\d[\d,]{0,20}")


class Context(NamedTuple):
    now: Moment
    previous_at: float
    first_at: float
    fetch_interval_s: float
    horizon_s: float

    @property
    def oldest_fetch(self) -> float:
        """Values that left before it are forgotten: a horizon ago, but no sooner than they
        could come round as a habit."""
        fetches = self.horizon_s / max(self.fetch_interval_s, 1.0)
        return self.now.fetch - max(fetches, 3 * _QUICK_CYCLE)


def streak(past: Habit, shape: Shape, step: Step, now: float) -> int:
    """How many quick changes in a row have had this shape."""
    is_quick = step.stayed <= 2 or (step.since and now - step.since < _STREAK_S)
    is_same = shape == past.shape or {shape, past.shape} == {"clock", "time"}
    return (past.streak if is_same else 0) + 1 if is_quick else 0


def edited(
    past: Habit, habit: Habit, texts: tuple[str, str], step: Step, context: Context
) -> Habit:
    """`habit` after an edit that is more than a clock or the like."""
    churn, stayed = past.churn, step.stayed
    if stayed == 1 and not step.state.is_list and step.since > past.edited_at:
        stayed = BRIEF  # only its clock changed at the last fetch
    elif stayed > 1 and step.since and context.now.at - step.since <= _FLEETING_S:
        stayed = 1
    if stayed:
        churn = (
            min(churn + 1, _MOST_CHURN) if stayed == 1 else max(churn - 3, 0) if stayed == 2 else 0
        )
    rises = swings = left = 0
    if habit.shape == "figure":
        before, after = texts
        left = xxh32_intdigest(before.encode())
        if step.stayed <= BRIEF and xxh32_intdigest(after.encode()) == past.left:
            swings = past.swings + 1
        if step.stayed == 1 and _grew(before, after):
            rises = past.rises + 1
    return Habit(habit.shape, habit.streak, churn, rises, swings, left, context.now.at)


def _grew(before: str, after: str) -> bool:
    old, new = _WHOLE_NUMBER.findall(before), _WHOLE_NUMBER.findall(after)
    if len(old) != 1 or len(new) != 1 or phrases.PRICE.search(after):
        return False
    return int(new[0].replace(",", "")) > int(old[0].replace(",", ""))


class Returns:
    """The values that come and go at one fetch."""

    def __init__(self, difference: Difference, known: dict[int, Value], fetch: int) -> None:
        self._difference, self._known, self._fetch = difference, known, fetch
        self.values = dict(known)

    def note(self, edit: Edit, step: Step, shape: Shape, was_returning: bool) -> tuple[bool, bool]:
        """Whether the edit brings back an earlier value, and whether that has become a habit."""
        old_key, new_key = self._keys(edit, step, shape)
        leaving, arriving = self._known.get(old_key), self._known.get(new_key)
        if edit.old != NONE:
            returns, away = (leaving.returns, leaving.away) if leaving else (0, 0)
            self._put(old_key, Value(self._fetch, step.stayed, returns, away))
            if edit.new == NONE:
                return False, returns > 0 and step.stayed + away <= _QUICK_CYCLE
        if arriving is None:
            return False, False
        away = self._fetch - arriving.left_fetch
        self._put(new_key, replace(arriving, returns=arriving.returns + 1, away=away))
        # The first return is news to whoever was told of the change.
        is_habit = arriving.returns > 0 or step.state.changes > 2
        patience = 3 if was_returning else 1
        is_brief = min(arriving.stayed, away) <= patience * BRIEF
        is_brief = is_brief and arriving.stayed + away <= patience * _QUICK_CYCLE
        return True, is_habit and is_brief and shape != "figure"

    def _put(self, key: int, value: Value) -> None:
        self.values.pop(key, None)
        self.values[key] = value

    def _keys(self, edit: Edit, step: Step, shape: Shape) -> tuple[int, int]:
        """Figures and single words recur all over a page, so theirs are tied to their track."""
        old, new = self._difference.texts(edit)
        if self._difference.aspects[edit] != "text":
            before, after = self._difference.targets(edit)
            old, new = f"{old} {before}", f"{new} {after}"
        tied = 1 << 30 if shape == "figure" else 8
        return (
            xxh32_intdigest(old.encode(), step.track if len(old) < tied else 0),
            xxh32_intdigest(new.encode(), step.track if len(new) < tied else 0),
        )
