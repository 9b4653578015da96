"""The signs of all of one fetch's edits."""

from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE
from pagetide.change.rates.history import Moment
from pagetide.judge.element_edits import ElementEdit
from pagetide.judge.signs.links import SideLists, of_address
from pagetide.judge.signs.placed import PlacedEdit
from pagetide.judge.signs.values import ValueSigns
from pagetide.judge.signs.words import Wordings
from pagetide.judge.slots import Sign, Slots
from pagetide.judge.statistics import EditHistory
from pagetide.judge.subject import PageSubject

_SAY_NOTHING = ("typography", "copyright", "formatting", "description", "moved", "rearranged")


def find_signs(
    difference: Difference,
    subjects: tuple[PageSubject, PageSubject],
    edits: list[tuple[ElementEdit, EditHistory]],
    slots: Slots,
    now: Moment,
) -> list[list[Sign]]:
    """Each edit is first taken by the one that deals with its like, which then sees them all."""
    side_lists, values, wordings = SideLists(slots, now), ValueSigns(slots, now), Wordings(slots)
    signs: list[list[Sign]] = [[] for _ in edits]
    for n, (change, past) in enumerate(edits):
        if change.kind in _SAY_NOTHING:
            continue
        edit = PlacedEdit(difference, subjects[change.lead.new != NONE], change, past)
        wordings.count(edit)
        if side_lists.take(n, edit) or values.take(n, edit):
            continue
        if edit.op == "changed" and difference.aspects[change.lead] in ("link", "image"):
            signs[n] = [of_address(edit, slots)]
        else:
            wordings.take(n, edit)
    for n, sign in (*side_lists.signs(), *values.signs(), *wordings.signs()):
        signs[n].append(sign)
    return signs
