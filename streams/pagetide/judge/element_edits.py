"""A fetch's edits as the decision takes them: one for each element, with its kind."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from pagetide.change.difference import Difference
from pagetide.change.groups import group_edits
from pagetide.change.match.edits import NONE, Edit
from pagetide.change.rates.history import Moment, Step
from pagetide.judge import word_lists
from pagetide.judge.rearranged import has_another_home, rearranged
from pagetide.judge.targets import TargetEdit, target_edit
from pagetide.page.text import title_parts
from pagetide.values.clocks import EditTimes
from pagetide.values.numbers import read_numbers
from pagetide.values.parts import changed_parts
from pagetide.values.text_edits import TextEdit, is_only_ages, text_edit

# code   only values differ, and no recogniser of looks knows them
EditKind = TextEdit | TargetEdit | Literal["code", "moved", "new_section", "rearranged"]
_LONGEST_PRICE = 100


class Timing(Struct, frozen=True, gc=False):
    """This fetch, and the page's earlier good ones."""

    now: Moment
    previous_at: float
    first_at: float
    interval_s: float
    horizon_s: float


class ElementEdit(Struct, frozen=True, gc=False):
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
    # Whether it is to the page's title, and leaves the first part of that as it was.
    is_title_suffix: bool = False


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
    for group in group_edits(difference, difference.edits, apart):
        node, edits, lead = group.node, group.edits, group.edits[0]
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
        is_suffix = difference.is_title(lead) and _is_suffix(before, after)
        found.append(ElementEdit(node, edits, lead, step, kind, before, after, is_suffix))
    return found


def _is_suffix(before: str, after: str) -> bool:
    were, are = title_parts(before), title_parts(after)
    return (were[0] == are[0] and were[1:-1] in (are[1:-1], are[1:])) or were[:-1] == are


def _kind(difference: Difference, edit: Edit, step: Step, timing: Timing) -> EditKind:
    if difference.aspects[edit] != "text":
        return target_edit(difference, edit)
    before, after = difference.texts(edit)
    if NONE in (edit.old, edit.new):
        return "age" if is_only_ages(before or after) else "words"
    when = EditTimes(step.since or timing.first_at, timing.previous_at, timing.now.at)
    kind = text_edit(before, after, when)
    if kind == "words" and (parts := changed_parts(before, after)):
        return kind if any(part.rolled for part in parts) else "code"
    is_price = word_lists.PRICE.search(after) or (difference.is_fact(edit) and "rice:" in after)
    return "typography" if kind == "figure" and is_price and _is_respelt(before, after) else kind


def _is_respelt(before: str, after: str) -> bool:
    """
    >>> _is_respelt("$2879.2", "$2,879.20"), _is_respelt("$2879.2", "$2879.02")
    (True, False)
    """
    return len(after) <= _LONGEST_PRICE and read_numbers(before) == read_numbers(after)
