"""Route: who hears of each edit. Each team's rules are judged apart from all others, and so are
those with no team. Rules outrank feedback, which outranks the decision."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE, Edit
from pagetide.change.spots import spots
from pagetide.page.snapshot import Scope
from pagetide.rules.feedback import FeedbackMark
from pagetide.rules.rule import Rule

NO_RULE = Rule("")


class Scopes(NamedTuple):
    """The blocks that each selector finds, in both versions."""

    old: Mapping[str, Scope]
    new: Mapping[str, Scope]


class Router:
    """`marks` has the feedback on each edit, by team. `slow` gathers the rules whose pattern ran
    out of time."""

    def __init__(
        self,
        rules: Sequence[Rule],
        difference: Difference,
        scopes: Scopes,
        marks: Mapping[Edit, Mapping[str | None, FeedbackMark]],
    ) -> None:
        self.rules, self.scopes, self.marks = rules, scopes, marks
        self.slow: dict[Rule, None] = {}
        self._difference, self._teams = difference, by_team(rules)
        self._only = next((rule for rule in rules if rule.of_watch == "only"), None)

    @property
    def is_plain(self) -> bool:
        return not self.rules and not self.marks

    def recipients(self, edit: Edit, *, matters: bool) -> list[Rule]:
        """Not the rules with a condition: `conditions` says when those alert."""
        marks, heard = self.marks.get(edit, {}), []
        for team in self._teams | dict.fromkeys(marks):
            if team in marks or team in self._teams:
                fitting = [rule for rule in self._teams.get(team, ()) if self.fits(rule, edit)]
                wanted = marks[team].verdict == "matters" if team in marks else matters
                heard += _chosen(fitting, team, wanted)
        return heard

    def fits(self, rule: Rule, edit: Edit) -> bool:
        if rule.of_watch == "only":
            return self._is_outside(edit)
        if rule.selector and not self._selects(rule, edit):
            return False
        return self.has_text(rule, edit)

    def has_text(self, rule: Rule, edit: Edit) -> bool:
        """A watch's rule that has no selector looks no further than the watch does."""
        if rule.of_watch == "rule" and not rule.selector and self._is_outside(edit):
            return False
        if rule.text is None:
            return True
        texts = self._difference.texts(edit)
        found = [rule.text.finds(text) for text in texts]
        if None in found:
            # Whichever way loses no change.
            self.slow[rule] = None
        if rule.of_watch == "ignore":
            # Other words in the place of an ignored text are news.
            return any(found) and all(hit or not t for hit, t in zip(found, texts, strict=True))
        return any(found) or (None in found and rule.alert != "never")

    def _is_outside(self, edit: Edit) -> bool:
        """Of the watch's `only`. Nothing is, in a version in which that finds no element."""
        side = self.scopes.old if edit.new == NONE else self.scopes.new
        if not self._only or side.keys().isdisjoint(self._only.selector):
            return False
        was_inside = selected(self._only, self.scopes.old, edit.old) == []
        return not (was_inside or self._selects(self._only, edit))

    def _selects(self, rule: Rule, edit: Edit) -> bool:
        if edit.new == NONE:
            parts = selected(rule, self.scopes.old, edit.old)
        else:
            parts = selected(rule, self.scopes.new, edit.new)
        if not parts:
            return parts is not None
        # It found only some words of the block. To silence an edit, it must hold all of it.
        before, after = self._difference.texts(edit)
        is_silencing = (rule.alert == "never" and rule.of_watch != "only") or rule.has_condition
        if edit.op != "changed" or before == after:
            return not is_silencing
        places = [(at := after.find(part), at + len(part)) for part in parts]
        edited = [(spot.new_start, spot.new_stop) for spot in spots(before, after)]
        if not is_silencing:
            return any(
                a <= stop and start < max(b, a + 1) for a, b in edited for start, stop in places
            )
        # Edits are whole words, and the part may begin or end inside one.
        words = [
            (after.rfind(" ", 0, a) + 1, (after.find(" ", b) + 1) or len(after)) for a, b in places
        ]
        return all(any(start <= a and b <= stop for start, stop in words) for a, b in edited)


def by_team(rules: Sequence[Rule]) -> dict[str | None, list[Rule]]:
    """Those with no team come first, also where there are none."""
    teams: dict[str | None, list[Rule]] = {None: []}
    for rule in rules:
        teams.setdefault(rule.team, []).append(rule)
    return teams


def selected(rule: Rule, scopes: Mapping[str, Scope], block: int) -> list[str] | None:
    """The texts that a rule selects in a block: none if it selects all of it. None if it selects
    nothing there."""
    found = [p for each in rule.selector if (p := scopes.get(each, {}).get(block)) is not None]
    return min(found, key=len, default=None)


def chosen_blocks(rules: Sequence[Rule], scopes: Mapping[str, Scope]) -> frozenset[int]:
    """Those that a watch's `only` finds."""
    selectors = (each for rule in rules if rule.of_watch == "only" for each in rule.selector)
    return frozenset(block for each in selectors for block in scopes.get(each, ()))


def whole(rules: Sequence[Rule]) -> list[Rule]:
    """Who hears of a change to a file that has no elements."""
    return [
        rule
        for team, own in by_team(rules).items()
        for rule in _chosen([r for r in own if not r.selector and not r.text], team, True)
    ]


def possible_recipients(
    rules: Sequence[Rule], found: Mapping[str, bool], *, matters: bool
) -> set[Rule]:
    """Who may hear of an edit whose text is not searched. `found` has the selectors that find its
    block, and whether each finds all of it."""
    heard: set[Rule] = set()
    for team, own in by_team([rule for rule in rules if rule.of_watch != "only"]).items():
        maybe = [r for r in own if not r.selector or any(each in found for each in r.selector)]
        surely = [
            r for r in maybe if not (r.text or (r.selector and not any(map(found.get, r.selector))))
        ]
        heard.update(_chosen(surely, team, matters))
        for rule in maybe:
            heard.update([rule] if rule.has_condition else _chosen([*surely, rule], team, matters))
    return heard


def ruling(
    rules: Sequence[Rule], text: str, block: int, scopes: Mapping[str, Scope]
) -> Rule | None:
    """The rule with no team that overrides the decision for the whole of a block, if any does."""

    def covers(rule: Rule) -> bool:
        if rule.of_watch == "only":
            is_found = not scopes.keys().isdisjoint(rule.selector)
            return is_found and selected(rule, scopes, block) is None
        return not rule.selector or selected(rule, scopes, block) == []

    fitting = [
        rule
        for rule in by_team(rules)[None]
        if (rule.alert != "auto" or (rule.has_condition and (rule.selector or rule.text)))
        and covers(rule)
        and (rule.text is None or rule.text.finds(text))
    ]
    return min(fitting, key=lambda rule: rule.alert != "always" or rule.has_condition, default=None)


def _chosen(fitting: list[Rule], team: str | None, matters: bool) -> list[Rule]:
    plain = [rule for rule in fitting if not rule.has_condition]
    if always := [rule for rule in plain if rule.alert == "always"]:
        return always
    if not matters or any(rule.alert == "never" for rule in plain):
        return []
    # A condition on an element says when that element is to be told.
    is_claimed = any(rule.selector or rule.text for rule in fitting)
    return plain or ([] if is_claimed else [NO_RULE._replace(team=team)])
