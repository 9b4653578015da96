"""Which edits are judged one by one, where the work budget does not allow all of them.

The others are not muted: whoever might have heard of one is told how many there are.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from pagetide.alerts.findings import JudgedEdit
from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE, Edit
from pagetide.judge.statistics import OF_TIME
from pagetide.model.budget import JUDGING
from pagetide.model.records import Op
from pagetide.rules import routing
from pagetide.rules.feedback import FeedbackMark
from pagetide.rules.routing import Scopes
from pagetide.rules.rule import Rule
from pagetide.values.text_edits import work_of_edit

_EDIT_WORK: dict[Op, int] = {"added": 70, "removed": 70, "changed": 110, "moved": 400}
_LEVEL_WORK = 0.5
_CHARACTER_WORK, _MOST_TEXT_WORK = 0.15, 1_000_000
_RULE_WORK, _CONDITION_WORK = 5, 50


def affordable(
    difference: Difference, rules: Sequence[Rule], scopes: Scopes, marks: Sequence[FeedbackMark]
) -> Difference:
    """`difference`, with all of its edits or with those that someone named and the most unusual."""
    edits, budget = difference.edits, difference.budget
    of_rules = sum(_CONDITION_WORK if rule.has_condition else _RULE_WORK for rule in rules)

    def work(edit: Edit) -> float:
        tree, block = difference.side(edit)
        before, after = difference.texts(edit)
        of_text = min(_CHARACTER_WORK * (len(before) + len(after)), _MOST_TEXT_WORK)
        of_text += work_of_edit(before, after) if before != after else 0
        depth = tree.depth(tree.page.firsts[block])
        return _EDIT_WORK[edit.op] + of_rules + of_text + _LEVEL_WORK * depth

    # The sum is given up as soon as it is too large, since it takes work too.
    left, total = budget.left(JUDGING), 0.0
    if all((total := total + work(edit)) <= left for edit in edits):
        budget.allows(total)
        return difference
    chosen: set[Edit] = set()
    for edit in _by_interest(difference, rules, scopes, marks):
        if not budget.allows(work(edit), JUDGING) and chosen:
            break
        chosen.add(edit)
    return difference.only(chosen)


def unjudged(
    difference: Difference,
    judged: Iterable[JudgedEdit],
    rules: Sequence[Rule],
    scopes: Scopes,
    marks: Sequence[FeedbackMark],
) -> Counter[str]:
    """By the key of each rule that may have heard of them, the number of edits left out.

    One with the same two texts as a time that was judged and muted is muted too: a sitemap may
    give all its pages today's date.
    """
    if not difference.left_out:
        return Counter()
    muted: dict[tuple[str, str], bool] = {}
    for item in judged:
        is_muted = item.change.kind in OF_TIME and item.decision.noise is not None
        texts = item.change.before, item.change.after
        muted[texts] = muted.get(texts, True) and is_muted
    selectors = sorted({selector for rule in rules for selector in rule.selector})
    kinds = Counter(
        (_found(edit, selectors, scopes) if selectors else (), muted.get(difference.texts(edit)))
        for edit in difference.left_out
    )
    only = {each for rule in rules if rule.of_watch == "only" for each in rule.selector}
    is_narrowed = all(not only.isdisjoint(side) for side in scopes)
    counts: Counter[str] = Counter()
    for (found, is_twin), count in kinds.items():
        heard = routing.possible_recipients(rules, dict(found), matters=not is_twin)
        if is_narrowed and only.isdisjoint(dict(found)):
            heard.discard(routing.NO_RULE)
        counts.update(dict.fromkeys((rule.key for rule in heard), count))
    olds = {edit.old for edit in difference.left_out} if marks else set()
    for mark in marks:
        is_judged = mark.blocks and not mark.is_container and olds.isdisjoint(mark.blocks)
        if mark.verdict == "matters" and not is_judged:
            counts[routing.NO_RULE._replace(team=mark.team).key] = len(difference.left_out)
    return counts


def _by_interest(
    difference: Difference, rules: Sequence[Rule], scopes: Scopes, marks: Sequence[FeedbackMark]
) -> list[Edit]:
    """First those in the smallest selection, and then those of the rarest shape."""
    wanted = (rule for rule in rules if rule.alert != "never" or rule.of_watch == "only")
    selectors = {selector for rule in wanted for selector in rule.selector}
    olds, news = ([side[each] for each in selectors if each in side] for side in scopes)
    old_sizes, new_sizes = _smallest([*olds, *(mark.blocks for mark in marks)]), _smallest(news)
    edits, before, after = difference.edits, difference.old.page.texts, difference.new.page.texts
    shapes = [len(after[e.new]) - len(before[e.old]) if e.op == "changed" else e.op for e in edits]
    counts, unnamed = Counter(shapes), len(before) + len(after)
    ranks = [
        min(old_sizes.get(e.old, unnamed), new_sizes.get(e.new, unnamed)) * unnamed + counts[shape]
        for e, shape in zip(edits, shapes, strict=True)
    ]
    return [edits[n] for n in sorted(range(len(edits)), key=ranks.__getitem__)]


def _smallest(selections: Iterable[Iterable[int]]) -> dict[int, int]:
    """For each block, the size of the smallest selection that has it."""
    sizes: dict[int, int] = {}
    for blocks in sorted(map(list, selections), key=len, reverse=True):
        sizes.update(dict.fromkeys(blocks, len(blocks)))
    return sizes


def _found(edit: Edit, selectors: list[str], scopes: Scopes) -> tuple[tuple[str, bool], ...]:
    """The selectors that find an edit's block, and whether each finds all of it."""
    side, block = (scopes.old, edit.old) if edit.new == NONE else (scopes.new, edit.new)
    return tuple((each, not side[each][block]) for each in selectors if block in side.get(each, ()))
