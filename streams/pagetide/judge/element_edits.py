"""A fetch's edits as the decision takes them: one for each element, with its kind."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pagetide.change.difference import Difference
from pagetide.change.groups import group_edits
from pagetide.change.match.edits import NONE, Edit
from pagetide.change.rates.history import Moment, Step
from pagetide.judge.rearranged import has_another_home, rearranged
from pagetide.judge.targets import TargetEdit, target_edit
from pagetide.values.clocks import EditTimes
from pagetide.values.text_edits import TextEdit, text_edit, without_ages

EditKind = TextEdit | TargetEdit | Literal["moved", "new_section", "rearranged"]


class Timing(NamedTuple):
    """This fetch, and the page's earlier good ones."""

    now: Moment
    previous_at: float
    first_at: float
    interval_s: float
    horizon_s: float


class ElementEdit(NamedTuple):
    """One block that changed, or all the blocks of an element that came, went or moved.

    `lead` is the edit with the most text. `step` is its step in the history; a move has none.
    """

    node: int
    edits: Sequence[Edit]
    lead: Edit
    step: Step | None
    kind: EditKind
    before: str
    after: str


def element_edits(
    difference: Difference, steps: dict[Edit, Step], timing: Timing
) -> list[ElementEdit]:
    shuffled = rearranged(difference)
    apart = {}
    for edit in difference.edits:
        if edit.op != "changed":
            layout, block = difference.side(edit)
            apart[edit] = edit in shuffled, layout.region(block), layout.is_content(block)
    found = []
    for node, edits in group_edits(difference, difference.edits, apart):
        lead = edits[0]
        before, after = difference.texts(lead)
        if len(edits) > 1:
            lead = max(edits, key=lambda edit: sum(map(len, difference.texts(edit))))
            sides = zip(*map(difference.texts, edits), strict=True)
            before, after = (" ".join(filter(None, texts)) for texts in sides)
        step = steps.get(lead)
        kind: EditKind
        if step is None:
            kind = "new_section" if has_another_home(difference, edits[0], len(edits)) else "moved"
        else:
            kind = "rearranged" if lead in shuffled else _kind(difference, lead, step, timing)
        found.append(ElementEdit(node, edits, lead, step, kind, before, after))
    return found


def _kind(difference: Difference, edit: Edit, step: Step, timing: Timing) -> EditKind:
    if difference.aspects[edit] != "text":
        return target_edit(difference, edit)
    before, after = difference.texts(edit)
    if NONE in (edit.old, edit.new):
        return "words" if without_ages(before or after) else "age"
    when = EditTimes(step.since or timing.first_at, timing.previous_at, timing.now.at)
    return text_edit(before, after, when)
