"""Which edits are noise, by the page's own history. No site is known here, and no visitor.

Each edit is asked these in turn, and the first that gives a reason settles it:

1. Shape: is all that changed a clock, a token, a counter or formatting?
2. Role: does it stand in the page's furniture?
3. Return: is it a value that keeps coming back?
4. Layout: is it text that was only moved, split or joined?
5. Restlessness: does its slot hold something new at every fetch?
"""

from collections import Counter
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from pagetide.change.difference import Difference
from pagetide.change.edits import NONE, Edit
from pagetide.change.history import History, Step
from pagetide.decide import furniture, habits, phrases, targets
from pagetide.decide.habits import Context, Returns
from pagetide.decide.memory import Habit, Memory, latest
from pagetide.decide.restless import restless_edits
from pagetide.decide.shapes import Interval, Shape, lone_shape, shape_of

RESTLESS = "new at every fetch"
_COMES_BACK = "values that keep coming back"
_BY_SHAPE: dict[Shape, str] = {
    "typography": "spacing or typography",
    "copyright": "a copyright year",
    "relative": "a relative time",
    "clock": "a clock",
    "time": "a clock",
    "elapsed": "a timer",
    "timing": "a timer",
    "counter": "a counter",
    "count": "a counter",
    "token": "a token",
}
# Shapes that can also be real edits, and how many quick changes in a row settle that they aren't.
_NEEDS_STREAK: dict[Shape, int] = {"time": 3, "elapsed": 2, "timing": 1, "token": 1, "count": 1}
_LONGEST_NAMED_TOKEN = 80

_STABLE_FETCHES = 12
_BUSY_LIST_CHANGES = 5
_RESTLESS_CHURN = 4
_TWO_PRICE_SWINGS = 4
_COUNTER_RISES = 3
# Shorter texts, such as the cells of a table, recur by chance.
_LEAST_MOVED_LENGTH = 9
_NO_HABIT = Habit()


class Verdict(NamedTuple):
    """`noise` is the reason, or None. `calm_s` is the time since the element was last edited,
    and `has_clock` says that a clock or the like has changed in it since."""

    noise: str | None
    shape: Shape = "words"
    is_return: bool = False
    calm_s: float = 0.0
    has_clock: bool = False


def judge(
    difference: Difference,
    history: History,
    steps: dict[Edit, Step],
    memory: Memory,
    context: Context,
) -> tuple[dict[Edit, Verdict], Memory]:
    """A verdict for each edit, and the memory after them. `history` has counted them already."""
    hearing = _Hearing(difference, history, steps, memory, context)
    verdicts = {edit: hearing.hear(edit) for edit in difference.edits}
    for find, noise in (
        (partial(furniture.consent_banners, difference), "a dialog"),
        (hearing.relaid, "the same text, laid out anew"),
        (hearing.restless, RESTLESS),
    ):
        for edit in find({edit: v for edit, v in verdicts.items() if v.noise is None}):
            verdicts[edit] = verdicts[edit]._replace(noise=noise)
    return verdicts, hearing.remember(verdicts)


class _Hearing:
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
        self._left: set[int] = set()
        self._returns = Returns(difference, memory.values, context.now.fetch)

    def hear(self, edit: Edit) -> Verdict:
        if edit.op == "moved":
            is_news = not self._is_in_busy_list(edit) and furniture.changed_section(
                self._difference, edit
            )
            return Verdict(None if is_news else "only moved")
        difference, context, step = self._difference, self._context, self._steps[edit]
        past = self._memory.habits.get(step.track) or self._inherited(edit, step)
        shape = self._shape(edit, step)
        habit = Habit(
            shape,
            habits.streak(past, shape, step, context.now.at),
            past.churn,
            edited_at=past.edited_at,
        )
        is_stable = step.state.changes == 1 or step.stayed > _STABLE_FETCHES
        noise, is_return = self._by_shape(edit, habit, is_stable and not habit.streak), False
        if noise is None:
            habit = habits.edited(past, habit, difference.texts(edit), step, context)
            is_return, comes_back = self._returns.note(edit, step, shape, past.noise == _COMES_BACK)
            is_busy = self._is_in_busy_list(edit)
            noise = furniture.noise(
                difference, edit, shape, is_stable=is_stable, in_busy_list=is_busy
            )
            noise = noise or (_COMES_BACK if comes_back else self._by_figures(edit, habit))
        # In a list, the item that left soonest speaks for all.
        other = self._habits.get(step.track)
        if (
            other is None
            or (step.stayed and habit.churn >= other.churn)
            or step.track not in self._left
        ):
            self._habits[step.track] = habit
        if step.stayed:
            self._left.add(step.track)
        calm_s = context.now.at - (past.edited_at or context.first_at)
        return Verdict(
            noise, shape, is_return, calm_s, not step.state.is_list and step.since > past.edited_at
        )

    def _inherited(self, edit: Edit, step: Step) -> Habit:
        """An item that is edited as soon as it came is as restless as its list has been."""
        if edit.op != "changed" or not step.since or step.stayed > 1:
            return _NO_HABIT
        in_list = self._memory.habits.get(self._history.lists[edit.new], _NO_HABIT)
        return Habit(churn=in_list.churn, edited_at=step.since)

    def _shape(self, edit: Edit, step: Step) -> Shape:
        before, after = self._difference.texts(edit)
        if edit.op != "changed":
            return lone_shape(before or after)
        if before == after:
            return "words"
        context = self._context
        return shape_of(
            before,
            after,
            Interval(context.previous_at, context.now.at, step.since or context.first_at),
        )

    def _by_shape(self, edit: Edit, habit: Habit, is_first: bool) -> str | None:
        """`is_first` says that the element had long stood as it was."""
        if self._difference.aspects[edit] != "text":
            is_busy = self._is_in_busy_list(edit)
            return targets.noise(self._difference, edit, is_stable=is_first, in_busy_list=is_busy)
        if habit.streak >= _NEEDS_STREAK.get(habit.shape, 0):
            return _BY_SHAPE.get(habit.shape)
        text = self._difference.texts(edit)[1]
        is_token = habit.shape == "token" and len(text) < _LONGEST_NAMED_TOKEN
        return _BY_SHAPE["token"] if is_token and phrases.TOKEN_LABEL.search(text) else None

    def _is_in_busy_list(self, edit: Edit) -> bool:
        history = self._history
        track = (
            self._steps[edit].state
            if edit.new == NONE
            else history.tracks.get(history.lists[edit.new])
        )
        return track is not None and track.changes >= _BUSY_LIST_CHANGES

    def _by_figures(self, edit: Edit, habit: Habit) -> str | None:
        if habit.swings >= _TWO_PRICE_SWINGS:
            return _COMES_BACK
        if habit.rises >= _COUNTER_RISES and furniture.may_hold_a_counter(self._difference, edit):
            return _BY_SHAPE["counter"]
        return None

    def relaid(self, verdicts: dict[Edit, Verdict]) -> list[Edit]:
        """Text that was only split, joined, or moved along with a change of markup."""
        if all(edit.op == "changed" for edit in verdicts):
            return []
        texts = {
            edit: pair for edit in verdicts if (pair := self._difference.texts(edit))[0] != pair[1]
        }
        in_old_order = sorted(texts, key=lambda edit: edit.old)
        before, after = (
            "".join(texts[e][0] for e in in_old_order),
            "".join(new for _, new in texts.values()),
        )
        if before.replace(" ", "") == after.replace(" ", ""):
            return list(texts)
        gone = Counter(old for edit, (old, _) in texts.items() if edit.op == "removed")
        come = Counter(new for edit, (_, new) in texts.items() if edit.op == "added")
        moved = {
            text for text, n in gone.items() if len(text) >= _LEAST_MOVED_LENGTH and come[text] == n
        }
        # A label that the other items have too came with its item, and did not move.
        everywhere = Counter(self._difference.new.page.texts if moved else ())
        moved = {text for text in moved if everywhere[text] == come[text]}
        return [e for e, (old, new) in texts.items() if e.op != "changed" and (old or new) in moved]

    def restless(self, verdicts: dict[Edit, Verdict]) -> list[Edit]:
        interval_s = self._context.fetch_interval_s
        steps = {edit: self._steps[edit] for edit in verdicts if edit.op != "moved"}
        # A list whose items stay may hold one slot that doesn't. More than that is news.
        lasting = (s for s in steps.values() if s.state.item_age_s > 2 * interval_s)
        balance: Counter[int] = Counter()
        news = {step.track for step in lasting if step.stayed > 1}
        for edit, step in steps.items():
            balance[step.track] += (edit.op == "added") - (edit.op == "removed")
        news.update(s.track for s in steps.values() if s.state.item_age_s > 0 < balance[s.track])
        worded: list[Edit] = []
        figures: list[Edit] = []
        for edit, step in steps.items():
            if self._habits[step.track].churn >= _RESTLESS_CHURN and step.track not in news:
                (figures if verdicts[edit].shape == "figure" else worded).append(edit)
        return restless_edits(self._difference, worded, figures, interval_s)

    def remember(self, verdicts: dict[Edit, Verdict]) -> Memory:
        noise: dict[int, str | None] = {}
        for edit, step in self._steps.items():
            # One edit that matters is enough to leave its track unmuted.
            if step.track not in noise or noise[step.track]:
                noise[step.track] = verdicts[edit].noise
        learned = {
            track: replace(habit, noise=noise[track]) for track, habit in self._habits.items()
        }
        known = self._memory.habits | learned
        kept = {track: habit for track, habit in known.items() if track in self._history.tracks}
        values = latest(self._returns.values, self._context.oldest_fetch)
        return Memory(kept, values, self._memory.versions)
