"""Which edits meet a rule's condition."""

from collections.abc import Iterator, Mapping
from math import isclose
from typing import NamedTuple

from xxhash import xxh32_intdigest

from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE, Edit
from pagetide.rules.routing import Router
from pagetide.rules.rule import Amount, Rule
from pagetide.rules.selections import RuleSelection, figures, selected_texts

# For each figure of a block: its highest and its lowest value since the rule last fired on it.
_Ranges = list[tuple[float, float]]
# By a rule's key and a block. A block that has left the page has a negative hash of its name.
Extremes = dict[str, dict[int, _Ranges]]

_MOST_EXTREMES = 5000
_APOSTROPHES = str.maketrans("’‘ʼ", "'''")


class MetCondition(NamedTuple):
    """`note` gives the figures, for a summary."""

    rule: Rule
    edit: Edit
    note: str


def evaluate(
    router: Router, difference: Difference, edits: list[Edit], extremes: Extremes
) -> tuple[list[MetCondition], Extremes]:
    """`edits` are those that say something new. The extremes go from old blocks to new ones."""
    met: list[MetCondition] = []
    updated: Extremes = {}
    for rule in (rule for rule in router.rules if rule.has_condition):
        notes = dict(_of_phrases(rule, router, difference, edits))
        if (rule.below, rule.above, rule.drops_by, rule.rises_by) != (None,) * 4:
            of_figures, ranges = _of_figures(rule, router, difference, extremes.get(rule.key, {}))
            notes |= of_figures
            if ranges:
                updated[rule.key] = dict(list(ranges.items())[-_MOST_EXTREMES:])
        met += [MetCondition(rule, edit, note) for edit, note in notes.items()]
    return met, updated


def carried(known: Mapping[int, _Ranges], successors: Mapping[int, int]) -> dict[int, _Ranges]:
    """One rule's extremes for the next version's blocks."""
    return {successors.get(b, b): each for b, each in known.items() if b < 0 or b in successors}


def _of_figures(
    rule: Rule, router: Router, difference: Difference, known: dict[int, _Ranges]
) -> tuple[dict[Edit, str], dict[int, _Ranges]]:
    if not difference.edits:
        return {}, carried(known, difference.successors)
    selection, old, new = RuleSelection(rule, router, difference), difference.old, difference.new
    (were_named, are_named), sources = selection.names, selection.sources()
    by_new = {edit.new: edit for edit in difference.edits}
    by_old = {edit.old: edit for edit in difference.edits if edit.old != NONE}
    left_out = {edit.new for edit in difference.left_out}
    notes, ranges = {}, carried(known, difference.successors)
    for j, i in sources.items():
        before, after = selected_texts(rule, router, difference, (i, j))
        earlier = known.get(i) if i in were_named else ranges.pop(_absent(are_named[j]), None)
        ranges.pop(j, None)
        is_same = before == after and i != NONE and old.page.traits[i] == new.page.traits[j]
        if is_same or j in left_out or not router.has_text(rule, Edit("changed", i, j)):
            ranges |= {j: earlier} if earlier else {}
            continue
        were, are = figures((old.page, new.page), (i, j), (before, after))
        note, later = _of_steps(rule, were, are, earlier)
        ranges |= {j: later} if later else {}
        if note := _of_lines(rule, were, are) or note:
            notes[by_new.get(j) or by_old.get(i) or difference.edits[0]] = note
    for i in sorted(were_named.keys() - sources.values()) if rule.drops_by or rule.rises_by else ():
        (were,) = figures([old.page], [i], selected_texts(rule, router, difference, (i, NONE))[:1])
        if were_named[i] is not None and (last := known.get(i) or [(v, v) for v in were]):
            ranges[_absent(were_named[i])] = last
    return notes, ranges


def _absent(name: str | None) -> int:
    return NONE if name is None else NONE - 1 - xxh32_intdigest(name.encode())


def _of_lines(rule: Rule, were: list[float], are: list[float]) -> str:
    """Of several figures, one must have crossed in its place, or one more be beyond the line."""
    for word, line, sign in (("below", rule.below, 1), ("above", rule.above, -1)):
        if line is not None:
            was, now = ([sign * value < sign * line for value in side] for side in (were, are))
            if any(map(bool.__lt__, was, now)) or sum(now) > sum(was):
                return f"{word} {_shown(line)}"
    return ""


def _of_steps(
    rule: Rule, were: list[float], are: list[float], known: _Ranges | None
) -> tuple[str, _Ranges]:
    """The note if a figure has moved far enough from its extremes, and the new extremes."""
    if not (rule.drops_by or rule.rises_by):
        return "", []
    start = known or [(value, value) for value in were]
    if not start or not are:
        return "", start
    if len(start) != len(are):
        # "Was $50, now $30": the figure that is new continues the one that is gone, or the first.
        gone = next((n for n, value in enumerate(were) if value not in are), 0)
        come = next((n for n, value in enumerate(are) if value not in were), 0)
        continued = start[gone if gone < len(start) else 0]
        start = [continued if n == come else (value, value) for n, value in enumerate(are)]
    steps = [_step(rule, value, *pair) for value, pair in zip(are, start, strict=True)]
    return next((note for note, _ in steps if note), ""), [pair for _, pair in steps]


def _step(
    rule: Rule, value: float, highest: float, lowest: float
) -> tuple[str, tuple[float, float]]:
    for word, amount, base in (("down", rule.drops_by, highest), ("up", rule.rises_by, lowest)):
        moved = base - value if word == "down" else value - base
        if amount and moved > 0 and _reaches(moved, amount, base):
            size = (
                f"{_shown(round(100 * moved / abs(base), 1))}%"
                if amount.is_percent and base
                else _shown(moved)
            )
            return f"{word} {size} from {_shown(base)}", (value, value)
    return "", (max(highest, value), min(lowest, value))


def _reaches(moved: float, amount: Amount, base: float) -> bool:
    needed = abs(base) * amount.size / 100 if amount.is_percent else amount.size
    return moved > needed or isclose(moved, needed, rel_tol=1e-9)


def _of_phrases(
    rule: Rule, router: Router, difference: Difference, edits: list[Edit]
) -> Iterator[tuple[Edit, str]]:
    def gain_of(phrase: str, edit: Edit) -> int:
        texts = selected_texts(rule, router, difference, (edit.old, edit.new))
        before, after, sought = (t.casefold().translate(_APOSTROPHES) for t in (*texts, phrase))
        if difference.is_fact(edit):  # which writes "in stock" as InStock
            before, after, sought = (text.replace(" ", "") for text in (before, after, sought))
        gain = after.count(sought) - before.count(sought)
        return gain if gain and router.has_text(rule, edit) else 0

    for phrase, word, sign in ((rule.appears, "appeared", 1), (rule.disappears, "disappeared", -1)):
        if phrase is None:
            continue
        gains = {edit: sign * gain_of(phrase, edit) for edit in edits}
        # Text that left one element and came in another has only moved.
        moved = sum(gain for edit, gain in gains.items() if edit.op != "changed") <= 0
        for edit, gain in gains.items():
            if gain > 0 and (edit.op == "changed" or not moved):
                yield edit, f"“{phrase}” {word}"


def _shown(value: float) -> str:
    return f"{round(value, 9):,.12g}"
