"""Which edits are noise, by the page's own history. No site is known here, and no visitor.

Each edit is asked four things in turn, and the first that gives a reason settles it:

1. Shape: is all that changed a clock, a token, a counter or formatting?
2. Role: does it stand in the page's furniture?
3. Return: is it a value that keeps coming back?
4. Restlessness: does its slot hold something new at every fetch?
"""

import re
from collections import Counter
from typing import NamedTuple

from msgspec.structs import replace
from xxhash import xxh32_intdigest

from pagetide.change.difference import Difference
from pagetide.change.edits import NONE, Edit, are_alike
from pagetide.change.history import History, Moment, Step
from pagetide.decide import furniture, phrases
from pagetide.decide.memory import Habit, Memory, Value, latest
from pagetide.decide.shapes import Interval, Shape, lone_shape, same_but_for_tokens, shape_of
from pagetide.model.times import HOUR
from pagetide.page import marks

REORDERED = "only moved"
RELAID = "the same text, laid out anew"
COMES_BACK = "values that keep coming back"
RESTLESS = "new at every fetch"
_BY_SHAPE: dict[Shape, str] = {
    "typography": "spacing or typography",
    "copyright": "a copyright year",
    "relative": "a relative time",
    "clock": "a clock",
    "time": "a clock",
    "elapsed": "a timer",
    "timing": "a timer",
    "counter": "a counter",
    "token": "a token",
}
# Shapes that can also be real edits, and how many quick changes in a row settle that they aren't.
_NEEDS_STREAK: dict[Shape, int] = {"time": 3, "elapsed": 2, "timing": 1, "token": 1}

# A stay or an absence of up to this many fetches is brief.
_BRIEF = 3
_RESTLESS_CHURN = 4
_MOST_CHURN = 12
_COUNTER_RISES = 8
_TWO_PRICE_SWINGS = 4
# Fetched more rarely than this, even a daily deal is new at every fetch.
_SPARSE_S = 11 * HOUR
_OFTEN_S = 3 * HOUR
# Restless slots that hold more of the content than this are the content.
_MOST_RESTLESS = 0.6
_MOST_RESTLESS_IF_SPARSE = 0.05
_MOST_SLOT_BLOCKS = 6
_WHOLE_NUMBER = re.compile(r"\d[\d,]*")


class Context(NamedTuple):
    now: Moment
    previous_at: float
    first_at: float
    fetch_interval_s: float


class Verdict(NamedTuple):
    """`noise` is the reason, or None. `calm_s` is the time since the element was last edited."""

    noise: str | None
    shape: Shape = "words"
    is_return: bool = False
    calm_s: float = 0.0


def judge(
    difference: Difference,
    history: History,
    steps: dict[Edit, Step],
    memory: Memory,
    context: Context,
) -> tuple[dict[Edit, Verdict], Memory]:
    """A verdict for each edit, and the memory after them. `history` has counted them already."""
    court = _Court(difference, history, steps, memory, context)
    verdicts = {edit: court.hear(edit) for edit in difference.edits}
    for find in (court.relaid, court.restless):
        for edit, noise in find([edit for edit, v in verdicts.items() if v.noise is None]).items():
            verdicts[edit] = verdicts[edit]._replace(noise=noise)
    return verdicts, court.remember(verdicts)


class _Court:
    def __init__(
        self,
        difference: Difference,
        history: History,
        steps: dict[Edit, Step],
        memory: Memory,
        context: Context,
    ) -> None:
        self._difference, self._history, self._steps = difference, history, steps
        self._memory, self._context = memory, context
        self._habits: dict[int, Habit] = {}
        self._values = dict(memory.values)
        self._shapes: dict[Edit, Shape] = {}

    def hear(self, edit: Edit) -> Verdict:
        if edit.op == "moved":
            return Verdict(REORDERED)
        step, context = self._steps[edit], self._context
        past = self._memory.habits.get(step.track) or Habit()
        shape = self._shapes[edit] = self._shape(edit, step)
        is_quick = step.stayed <= 2 or context.now.at - past.edited_at < 48 * HOUR
        streak = past.streak + 1 if shape == past.shape else int(is_quick or past.streak > 0)
        habit = Habit(shape, streak, past.churn, edited_at=past.edited_at)
        noise = self._by_shape(edit, habit, step)
        is_return = False
        if noise is None or shape in _NEEDS_STREAK:
            habit = self._edited(edit, step, past, habit)
        if noise is None:
            is_return, comes_back = self._returns(edit, step, habit)
            is_stable = step.state.changes == 1 or step.stayed > 4 * _BRIEF
            noise = furniture.noise(self._difference, edit, shape, is_stable)
            noise = noise or (COMES_BACK if comes_back else self._by_habit(shape, habit))
        # In a list, the item that stayed longest speaks for all.
        other = self._habits.get(step.track)
        if (
            other is None
            or (edit.old != NONE and habit.churn <= other.churn)
            or (edit.old != NONE and other.churn == past.churn)
        ):
            self._habits[step.track] = habit
        return Verdict(
            noise, shape, is_return, context.now.at - (past.edited_at or context.first_at)
        )

    def _shape(self, edit: Edit, step: Step) -> Shape:
        difference, context = self._difference, self._context
        before, after = difference.texts(edit)
        if edit.op != "changed":
            return lone_shape(before or after)
        if difference.aspects[edit] != "text":
            return "words"
        when = Interval(context.previous_at, context.now.at, step.since or context.first_at)
        return shape_of(before, after, when)

    def _by_shape(self, edit: Edit, habit: Habit, step: Step) -> str | None:
        difference, aspect = self._difference, self._difference.aspects[edit]
        if aspect == "format":
            struck = (
                _struck(difference.old.page.marks[edit.old]),
                _struck(difference.new.page.marks[edit.new]),
            )
            return "formatting" if struck[0] == struck[1] else None
        if aspect != "text" and edit.op == "changed":
            return "a token in a link" if same_but_for_tokens(*difference.targets(edit)) else None
        if habit.streak >= _NEEDS_STREAK.get(habit.shape, 0):
            return _BY_SHAPE.get(habit.shape)
        text = difference.texts(edit)[1]
        is_named = habit.shape == "token" and len(text) < 120 and phrases.TOKEN_LABEL.search(text)
        return _BY_SHAPE["token"] if is_named else None

    def _edited(self, edit: Edit, step: Step, past: Habit, habit: Habit) -> Habit:
        """The habit after an edit that is more than a clock."""
        churn = past.churn
        if edit.old != NONE:
            # Clocks may have changed the element at each fetch in between.
            calm = self._context.previous_at > (past.edited_at or self._context.first_at)
            stayed = max(step.stayed, 3) if calm and step.stayed == 1 else step.stayed
            churn = min(churn + 1, _MOST_CHURN) if stayed == 1 else churn - 3 if stayed == 2 else 0
        rises = swings = left = 0
        if habit.shape == "figure":
            before, after = self._difference.texts(edit)
            left = xxh32_intdigest(before.encode())
            if step.stayed <= _BRIEF and xxh32_intdigest(after.encode()) == past.left:
                swings = past.swings + 1
            if step.stayed == 1 and _grew(before, after):
                rises = past.rises + 1
        return Habit(
            habit.shape, habit.streak, max(churn, 0), rises, swings, left, self._context.now.at
        )

    def _by_habit(self, shape: Shape, habit: Habit) -> str | None:
        if shape != "figure":
            return None
        if habit.swings >= _TWO_PRICE_SWINGS:
            return COMES_BACK
        # A running total on a page fetched once a day is more likely what the page is for.
        is_counter = habit.rises >= _COUNTER_RISES and self._context.fetch_interval_s < _OFTEN_S
        return _BY_SHAPE["counter"] if is_counter else None

    def _returns(self, edit: Edit, step: Step, habit: Habit) -> tuple[bool, bool]:
        """Note the values that come and go. Say whether one came back, and whether as a habit."""
        fetch, known = self._context.now.fetch, self._memory.values
        old_key, new_key = self._keys(edit, step)
        leaving, arriving = known.get(old_key), known.get(new_key)
        if edit.old != NONE:
            self._values.pop(old_key, None)
            self._values[old_key] = replace(
                leaving or Value(0, 0), left_fetch=fetch, stayed=step.stayed
            )
        if edit.op == "removed":
            is_brief = leaving is not None and min(step.stayed, leaving.away) <= _BRIEF
            return False, is_brief and leaving is not None and leaving.returns > 0
        if arriving is None:
            return False, False
        away = fetch - arriving.left_fetch
        self._values.pop(new_key, None)
        self._values[new_key] = replace(arriving, returns=arriving.returns + 1, away=away)
        # The first return is news to whoever was told of the change.
        is_habit = arriving.returns > 0 or step.state.changes > 2
        past = self._memory.habits.get(step.track)
        brief = 3 * _BRIEF if past and past.noise == COMES_BACK else _BRIEF
        return True, is_habit and habit.shape != "figure" and min(arriving.stayed, away) <= brief

    def _keys(self, edit: Edit, step: Step) -> tuple[int, int]:
        """Figures and single words recur all over a page, so theirs are tied to their track."""
        difference = self._difference
        values = difference.texts(edit)
        if difference.aspects[edit] != "text":
            targets = difference.targets(edit)
            values = f"{values[0]} {targets[0]}", f"{values[1]} {targets[1]}"
        is_tied = self._shapes[edit] == "figure"
        seeds = (step.track if is_tied or len(value) < 8 else 0 for value in values)
        old, new = (xxh32_intdigest(v.encode(), s) for v, s in zip(values, seeds, strict=True))
        return old, new

    def relaid(self, edits: list[Edit]) -> dict[Edit, str]:
        """Text that was only split, joined, or moved along with a change of markup."""
        texts = {edit: self._difference.texts(edit) for edit in edits}
        before, after = ("".join(pair[side] for pair in texts.values()) for side in (0, 1))
        worded = [edit for edit, (old, new) in texts.items() if old != new]
        if any(e.op != "changed" for e in worded) and before.replace(" ", "") == after.replace(
            " ", ""
        ):
            return dict.fromkeys(worded, RELAID)
        gone = Counter(old for edit, (old, _) in texts.items() if edit.op == "removed")
        come = Counter(new for edit, (_, new) in texts.items() if edit.op == "added")
        moved = {text for text, count in gone.items() if len(text) > 8 and come[text] == count}
        return {
            e: RELAID
            for e, (old, new) in texts.items()
            if e.op != "changed" and (old or new) in moved
        }

    def restless(self, edits: list[Edit]) -> dict[Edit, str]:
        """Slots that are new at every fetch and a minor part of the page, as advertisements are."""
        churning = [edit for edit in edits if self._churns(edit)]
        found = [edit for edit in churning if self._shapes[edit] != "figure"]
        if not found:
            return {}
        tree, interval = self._difference.new, self._context.fetch_interval_s
        found += self._beside(found, [e for e in churning if self._shapes[e] == "figure"])
        texts = [self._difference.texts(edit)[1] for edit in found]
        length = sum(map(len, texts))
        if interval > _SPARSE_S:
            is_minor = length <= _MOST_RESTLESS_IF_SPARSE * tree.length(range(len(tree.page.texts)))
            if not is_minor or any(map(phrases.PRICE.search, texts)):
                found = [edit for edit in found if self._difference.aspects[edit] != "text"]
        elif length > _MOST_RESTLESS * tree.content_length(at_least=length / _MOST_RESTLESS):
            return {}
        return dict.fromkeys(found, RESTLESS)

    def _churns(self, edit: Edit) -> bool:
        track, whole = self._steps[edit].track, self._steps[edit].state
        if whole.is_list and (whole.lifetime_s or 0) > 2 * self._context.fetch_interval_s:
            return False
        return self._habits[track].churn >= _RESTLESS_CHURN

    def _beside(self, restless: list[Edit], figures: list[Edit]) -> list[Edit]:
        """The figures that share a small box with restless text: an advertisement's price."""
        tree = self._difference.new
        edited = {edit.new for edit in self._difference.edits}
        boxed: set[int] = set()
        for edit in restless if figures else ():
            if edit.new != NONE and not are_alike(*self._difference.texts(edit)):
                for blocks in map(tree.blocks, tree.lineage(tree.owner(edit.new))):
                    if len(blocks) > _MOST_SLOT_BLOCKS or not edited.issuperset(blocks):
                        break
                    boxed.update(blocks)
        return [edit for edit in figures if edit.new in boxed]

    def remember(self, verdicts: dict[Edit, Verdict]) -> Memory:
        noise: dict[int, str | None] = {}
        for edit, step in self._steps.items():
            # One edit that matters is enough to leave its track unmuted.
            noise[step.track] = noise.get(step.track, "-") and verdicts[edit].noise
        habits = self._memory.habits | {
            t: replace(h, noise=noise[t]) for t, h in self._habits.items()
        }
        kept = {track: habit for track, habit in habits.items() if track in self._history.tracks}
        return Memory(kept, latest(self._values), self._memory.versions)


def _struck(block_marks: str) -> str:
    return "".join(span.text for span in marks.spans(block_marks) if "s" in span.formats)


def _grew(before: str, after: str) -> bool:
    old, new = _WHOLE_NUMBER.findall(before), _WHOLE_NUMBER.findall(after)
    if len(old) != 1 or len(new) != 1 or phrases.PRICE.search(after):
        return False
    was, now = old[0].replace(",", ""), new[0].replace(",", "")
    return (len(now), now) > (len(was), was)
