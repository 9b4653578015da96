"""From decided edits to the elements of records, and to a draft alert for each rule."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from math import exp, log2

from msgspec import Struct
from msgspec.structs import asdict, replace
from xxhash import xxh3_64_intdigest

from pagetide.alerts import wording
from pagetide.alerts.drafts import Draft
from pagetide.alerts.finding import Finding, rank
from pagetide.alerts.named_items import alert_items, is_whole, named_items
from pagetide.alerts.tiers import tier_of
from pagetide.audience.resonance import AudienceModel
from pagetide.change.difference import Difference
from pagetide.change.groups import Group, group_edits
from pagetide.change.inventory import ItemDifference
from pagetide.change.match.edits import NONE, Edit
from pagetide.change.rates.history import History
from pagetide.change.rates.tracks import Track
from pagetide.change.spots import spots
from pagetide.describe.elements import MOST_ELEMENTS, describe
from pagetide.describe.items import (
    MOST_ITEMS,
    item_and_field,
)
from pagetide.judge.decision import Decision
from pagetide.judge.element_edits import ElementEdit
from pagetide.judge.slots import Lesson
from pagetide.judge.statistics import EditHistory
from pagetide.model.records import AlertElement, ElementChange
from pagetide.page import traits
from pagetide.page.layout import Layout
from pagetide.page.text import split_words
from pagetide.rules.conditions import MetCondition
from pagetide.rules.feedback import FeedbackMark
from pagetide.rules.routing import NO_RULE, Router
from pagetide.rules.rule import Rule

# The words at which an edit has about two thirds of the weight that size can give.
_SIZEABLE_WORDS = 12
_LONGEST_COUNTED = 100_000
# The least size that a figure or a heading counts as, however few its words.
_FIGURE_SIZE = 0.65
_HEADING_SIZE = 0.8
_HEADINGS = ("h1", "h2", "h3")
# A removal or a move ranks below new text of the same size.
_OP_WEIGHT = {"changed": 1.0, "added": 1.0, "removed": 0.7, "moved": 0.3}
_OUTSIDE_WEIGHT = 0.6


class JudgedEdit(Struct, frozen=True, gc=False):
    """One edit with its decision by the page's history, and the one with the audience too."""

    change: ElementEdit
    edit_history: EditHistory
    by_history: Decision
    decision: Decision
    lesson: Lesson


class Findings:
    """One fetch's decided edits. Each element is described once, however many records name it."""

    def __init__(
        self,
        difference: Difference,
        items: ItemDifference,
        history: History,
        judged: list[JudgedEdit],
        router: Router,
        audience: AudienceModel,
    ) -> None:
        self.difference, self.items, self.judged = difference, items, judged
        self._history, self.router = history, router
        self._audience = audience
        self._described: dict[tuple[Edit, int], ElementChange] = {}

    def elements(self) -> tuple[list[ElementChange], int]:
        """The change record's elements, and how many its cap left out: noise first."""
        judged = self.judged
        ranked = sorted(range(len(judged)), key=lambda n: judged[n].by_history.noise is not None)
        kept = sorted(ranked[:MOST_ELEMENTS])
        return [self.element(judged[n]) for n in kept], len(judged) - len(kept)

    def element(self, item: JudgedEdit, part: Group | None = None) -> ElementChange:
        """Of an edit, or of the part of it that a rule selects."""
        group = part or Group(item.change.node, item.change.edits)
        if (element := self._described.get(key := (group.edits[0], len(group.edits)))) is None:
            element = self._described[key] = describe(self.difference, group)
            track, decision = self._track(item.change), item.by_history
            element.mean_interval_s = track.mean_interval_s if track else None
            element.noise, element.matters = decision.noise, decision.matters
            element.evidence = list(decision.evidence)
            if group.edits[0].op == "changed":
                element.element_id = self._history.own[group.edits[0].new] or None
            element.item, element.field = item_and_field(self.items, group.edits)
            for mark in self._marks_on(group.edits):
                element.evidence = [mark.reason, *element.evidence[:2]]
                if mark.team is None:
                    element.matters = float(mark.verdict == "matters")
                    element.noise = None if element.matters else mark.reason
        return element

    def as_decided(self, item: JudgedEdit) -> ElementChange:
        """With what the audience made of it."""
        own, element = item.decision, self.element(item)
        return replace(element, matters=own.matters, noise=own.noise, evidence=list(own.evidence))

    def matters(self) -> dict[Edit, float]:
        """For each edit, as its element in the change record has it."""
        found: dict[Edit, float] = {}
        for item in self.judged:
            marks = [mark for mark in self._marks_on(item.change.edits) if mark.team is None]
            matters = float(marks[0].verdict == "matters") if marks else item.by_history.matters
            found |= dict.fromkeys(item.change.edits, matters)
        return found

    def alert_element(
        self, item: JudgedEdit, part: Group | None = None, mark: FeedbackMark | None = None
    ) -> AlertElement:
        """`mark` is the feedback of the team that it is for. No other team's shows in it."""
        resonance = self._audience.resonance(self._track(item.change))
        element = AlertElement(**asdict(self.element(item, part)), resonance=resonance)
        element.noise, element.matters = item.by_history.noise, item.decision.matters
        element.evidence = list(item.decision.evidence)
        if mark:
            element.noise = None if mark.verdict == "matters" else mark.reason
            element.matters = float(mark.verdict == "matters")
            element.evidence = [mark.reason, *element.evidence[:2]]
        return element

    def drafts(self, met: list[MetCondition]) -> list[Draft]:
        """One for each rule that hears of an edit, unless its edits are smaller than it asks."""
        heard: dict[Rule, list[tuple[JudgedEdit, Group]]] = {}
        for item in self.judged:
            for rule, group in self._routes(item):
                heard.setdefault(rule, []).append((item, group))
        items = {edit: item for item in self.judged for edit in item.change.edits} if met else {}
        told = {(rule.team, edit) for rule, edit, _ in met}
        for rule in [rule for rule in heard if not rule.name] if met else ():
            # An edit that meets a condition is left out of the team's alert with no rule.
            heard[rule] = [p for p in heard[rule] if {(rule.team, e) for e in p[1].edits} - told]
        for rule, edit, _ in met:
            (group,) = group_edits(self.difference, [edit])
            heard.setdefault(rule, []).append((items[edit], group))
        notes = {(rule, edit): note for rule, edit, note in met}
        drafts = []
        for rule, parts in heard.items():
            words = [self.words(item, group.edits) for item, group in parts]
            if not parts or sum(words) < rule.min_words:
                continue
            importance = [self._importance(*part, n) for part, n in zip(parts, words, strict=True)]
            drafts.append(self._draft(rule, parts, importance, notes))
        return drafts

    def _draft(
        self,
        rule: Rule,
        parts: list[tuple[JudgedEdit, Group]],
        importance: list[float],
        notes: Mapping[tuple[Rule, Edit], str],
    ) -> Draft:
        inside = self.items.around(edit for _, group in parts for edit in group.edits)
        has_turnover = any(each.op != "changed" for each, _ in inside.values())
        tiers = [tier_of(item.change, self.items, has_turnover) for item, _ in parts]
        ranks = list(map(rank, tiers, (item.decision.matters for item, _ in parts), importance))
        findings, told = [], set[int]()
        for n in sorted(range(len(parts)), key=ranks.__getitem__)[:MOST_ELEMENTS]:
            finding, edits = self._finding(*parts[n], importance[n], rule, notes), parts[n][1].edits
            room = MOST_ITEMS - len(told)
            items = alert_items(self.items, edits, finding.element.matters or 0, room)
            told.update(item.key for item in items)
            named = named_items(self.items, edits)
            findings.append(replace(finding, items=items, named=named, tier=tiers[n]))
        omitted = len(parts) - len(findings)
        return Draft(rule.key, findings, omitted, items_omitted=len(inside) - len(told))

    @cached_property
    def outside_keys(self) -> dict[Edit, int]:
        """For each edit outside the page's own content that matters, or would but for its place:
        a hash that is the same on every page that makes it."""
        return {
            item.change.lead: _shared_key(self.difference, item.change)
            for item in self.judged
            if (item.decision.noise is None or item.decision.matters_but_for_place)
            and Layout.may_be_shared(*self.difference.side(item.change.lead))
            and any(self.router.recipients(edit, matters=True) for edit in item.change.edits)
        }

    def is_heard(self, item: JudgedEdit) -> bool | None:
        """Whether an edit matters, or None where rules and feedback make that of no account. One
        that is muted for its place or for saying nothing new is no sign of what was learned."""
        router, decision = self.router, item.decision
        if not router.is_plain and all(
            router.recipients(edit, matters=True) == router.recipients(edit, matters=False)
            for edit in item.change.edits
        ):
            return None
        is_learned = decision.matters_if_it_stays or item.lesson.noise is not None
        return True if decision.noise is None else False if is_learned else None

    def template_slot(self, item: JudgedEdit) -> int:
        """The slot of a doubtful edit that the site's other pages may show too, or 0."""
        is_shared = item.lesson.is_doubtful and Layout.may_be_shared(
            *self.difference.side(item.change.lead)
        )
        return item.lesson.slots[0] if is_shared else 0

    def _marks_on(self, edits: Sequence[Edit]) -> list[FeedbackMark]:
        """Those that cover all of an element, with the one that has no team last."""
        marks = [self.router.marks.get(edit, {}) for edit in edits] if self.router.marks else [{}]
        whole = (mark for team, mark in marks[0].items() if all(team in each for each in marks))
        return sorted(whole, key=lambda mark: mark.team is None)

    def _routes(self, item: JudgedEdit) -> Iterator[tuple[Rule, Group]]:
        change, matters = item.change, item.decision.noise is None
        if self.router.is_plain:
            yield from [(NO_RULE, Group(change.node, change.edits))] if matters else ()
            return
        edits: dict[Rule, list[Edit]] = {}
        for edit in change.edits:
            for rule in self.router.recipients(edit, matters=matters):
                edits.setdefault(rule, []).append(edit)
        for rule, selected in edits.items():
            yield from ((rule, group) for group in group_edits(self.difference, selected))

    def _finding(
        self,
        item: JudgedEdit,
        group: Group,
        importance: float,
        rule: Rule,
        notes: Mapping[tuple[Rule, Edit], str],
    ) -> Finding:
        change, first = item.change, group.edits[0]
        mark = self.router.marks.get(first, {}).get(rule.team)
        note = notes.get((rule, first), "") if notes else ""
        is_figure, still_s = change.kind == "figure", self._still_s(change)
        reason = wording.reason(self._track(change), self._audience, is_figure, rule, still_s)
        if mark and mark.verdict == "matters" and not note:
            reason = f"This was {mark.reason} on {mark.given_at:%Y-%m-%d}."
        # An edit with feedback or a met condition is never held for the site stage.
        key = 0 if mark or note else self.outside_keys.get(change.lead, 0)
        element = self.alert_element(item, group, mark)
        is_named = self.names_context(element)
        return Finding(element, importance, reason, self._is_undoing(item), key, is_named, note)

    def _is_undoing(self, item: JudgedEdit) -> bool:
        """Another element may have had the same two values, so its own must have changed before."""
        step = item.change.step
        has_changed = bool(step and step.state.changes > 1)
        return item.edit_history.is_undoing and has_changed

    def _still_s(self, change: ElementEdit) -> float | None:
        """For how long the element or its list had been as it was, or None if neither was there."""
        history, step, now = self._history, change.step, self._audience.now
        if step is None:
            since = history.born_at[change.lead.new]
        elif step.state.is_list:
            times = [self._latest_arrivals.get(step.track), step.since if step.stayed else None]
            since = max((time for time in times if time is not None), default=now)
        else:
            since = step.since
        return None if since == now else now - since if since else self._audience.watched_s

    @cached_property
    def _latest_arrivals(self) -> dict[int, float]:
        """By list, when the newest of its earlier members came."""
        found: dict[int, float] = {}
        history = self._history
        for track, own, at in zip(history.lists, history.own, history.born_at, strict=True):
            if track and not own and at < self._audience.now:
                found[track] = max(found.get(track, 0), at)
        return found

    def names_context(self, element: ElementChange) -> bool:
        """The page's own heading is worth naming only beside a bare figure."""
        is_bare = not any(map(str.isalpha, (element.after or element.before or "a")[:40]))
        return is_bare or element.context != self.difference.items[1].main_heading

    def _track(self, change: ElementEdit) -> Track | None:
        """The track whose rate an edit's element has."""
        if change.step:
            return change.step.state
        block = change.lead.new
        return None if block == NONE else self._history.tracks.get(self._history.lists[block])

    def words(self, item: JudgedEdit, edits: Sequence[Edit]) -> int:
        return sum(self._words(item, edit) for edit in edits)

    def _words(self, item: JudgedEdit, edit: Edit) -> int:
        """A replaced word counts once. A link or an image counts as a word."""
        before, after = self.difference.texts(edit)
        if edit.op != "changed" or before == after:
            return _count(before or after) if before != after else 1
        if item.change.kind == "figure" and len(after) < _SIZEABLE_WORDS:
            return 1
        return sum(
            max(_count(before[s.start : s.stop]), _count(after[s.new_start : s.new_stop]))
            for s in spots(before, after)
        )

    def _importance(self, item: JudgedEdit, group: Group, words: int) -> float:
        change, first, audience = item.change, group.edits[0], self._audience
        size = 1 - exp(-words / _SIZEABLE_WORDS)
        # Ranks and row numbers are figures too, but say little.
        if change.kind == "figure" and (len(change.after) > 3 or not change.after[0].isdigit()):
            size = max(size, _FIGURE_SIZE)
        layout, block = self.difference.side(first)
        if (
            first.op != "moved"
            and words > 1
            and traits.look(layout.page.traits[block]) in _HEADINGS
        ):
            size = max(size, _HEADING_SIZE)
        found, block = self.difference.items_at(first)
        is_in_record = found.is_record(found.owners[block])
        if is_whole(self.items, group.edits) or (is_in_record and size == _FIGURE_SIZE):
            size = 1.0
        track = self._track(change)
        fetches_apart = max(audience.pace_s(track) / max(audience.fetch_interval_s, 1.0), 1.0)
        is_first = track is None or track.changes == 1
        rarity = 1.0 if is_first else 1 - 1 / (1 + log2(fetches_apart) / 2)
        if (resonance := audience.resonance(track)) is None:
            importance = 0.1 + 0.45 * size + 0.45 * rarity
        else:
            # A rare edit matters whatever its resonance.
            importance = 0.1 + 0.3 * size + 0.2 * rarity + 0.4 * max(resonance, 0.75 * is_first)
        is_outside = layout.may_be_shared(block)
        return importance * _OP_WEIGHT[first.op] * (_OUTSIDE_WEIGHT if is_outside else 1)


def _count(text: str) -> int:
    return len(split_words(text[:_LONGEST_COUNTED]))


def _shared_key(difference: Difference, change: ElementEdit) -> int:
    before, after = change.before, change.after
    parts: list[object] = [before, after]
    if difference.is_title(change.lead):
        # Each page has its own title, with the site's name in it.
        edited = spots(before, after)
        parts = [(before[s.start : s.stop], after[s.new_start : s.new_stop]) for s in edited]
    elif difference.aspects[change.lead] != "text":
        parts += difference.targets(change.lead)
    return xxh3_64_intdigest(repr(parts).encode()) >> 1 or 1
