"""Muted changes that may still have to be told.

An edit that was muted only because its value was not expected to last is kept as a pending
follow-up, with the text that subscribers last heard of.
If the value outlasts those that made it look like noise, a
follow-up alert tells it after all.
"""

from collections import defaultdict
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh32_intdigest

from pagetide.alerts import wording
from pagetide.alerts.finding import Finding
from pagetide.alerts.findings import Findings, JudgedEdit
from pagetide.alerts.named_items import alert_items, named_items
from pagetide.change.match.edits import NONE
from pagetide.change.rates.history import History, Moment
from pagetide.describe.elements import MOST_ELEMENTS
from pagetide.judge.element_edits import Timing
from pagetide.judge.statistics import NEW_VALUE, OF_TIME
from pagetide.model.records import AlertElement, ItemChange
from pagetide.page.layout import Layout
from pagetide.page.snapshot import Snapshot
from pagetide.rules.rule import Rule

_LEAST_WAIT = 3
_IMPORTANCE = 0.9
_MOST_ITEMS = 5


class PendingFollowUp(Struct, array_like=True, frozen=True):
    """`told` and `shown` are hashes of the value last told and of the present one, or 0 for none.
    `rules` are the keys of those that would have alerted."""

    element: AlertElement
    noise: str
    kind: str
    track: int
    told: int
    shown: int
    since: Moment
    previous_at: float
    due_fetch: int
    rules: list[str]
    is_outside: bool
    names_context: bool
    items: list[ItemChange] = []
    named: dict[int, str] = {}
    slots: tuple[int, ...] = ()


def after_fetch(
    pending: list[PendingFollowUp], findings: Findings, timing: Timing
) -> list[PendingFollowUp]:
    """The pending follow-ups after a fetch's edits."""
    if not pending and not any(item.decision.matters_if_it_stays for item in findings.judged):
        return []
    ledger = _PendingUpdate(pending, findings, timing)
    # Removals come first, so that what takes an item's place finds it.
    for item in sorted(findings.judged, key=lambda item: item.change.lead.new != NONE):
        if item.change.step:
            ledger.note(item, item.change.step.track)
    return ledger.entries()


def due(
    pending: list[PendingFollowUp], page: Snapshot, now: Moment
) -> tuple[list[PendingFollowUp], list[PendingFollowUp]]:
    """Those that have stayed long enough to be told, and those that must wait."""
    ripe = [entry for entry in pending if entry.due_fetch <= now.fetch]
    if not ripe:
        return [], pending
    shown = {_hash(value) for values in (page.texts, page.keys) for value in values}
    still_so = [e for e in ripe if (e.shown in shown if e.shown else e.told not in shown)]
    return still_so, [entry for entry in pending if entry.due_fetch > now.fetch]


def blocks_of(entries: list[PendingFollowUp], page: Snapshot, history: History) -> list[int]:
    """Those that came or changed with these entries' edits."""
    tracks = {(entry.track, entry.since.at) for entry in entries}
    shown = {entry.shown for entry in entries}
    columns = zip(history.own, history.lists, history.born_at, strict=True)
    return [
        block
        for block, (own, in_list, at) in enumerate(columns)
        if (own, at) in tracks
        or (at and not shown.isdisjoint(_hashes(page, block)) and (in_list, at) in tracks)
    ]


def fetches_to_wait(item: JudgedEdit) -> int:
    """Until a muted value has outlasted those that made it look like noise."""
    return max(item.lesson.wait, _LEAST_WAIT)


def dismissed(
    pending: list[PendingFollowUp], element_ids: set[int], team: str | None
) -> list[PendingFollowUp]:
    """What is still to be told after a team has called these elements noise."""
    kept = []
    for entry in pending:
        if entry.element.element_id in element_ids:
            others = [key for key in entry.rules if (key.partition("@")[2] or None) != team]
            entry = replace(entry, rules=others)
        kept += [entry] if entry.rules else []
    return kept


def finding(entry: PendingFollowUp, now: Moment) -> Finding:
    reason = wording.stayed(entry.noise, now.fetch - entry.since.fetch + 1, now.at - entry.since.at)
    evidence = ["it outlasted the values that made it look like noise"]
    element = replace(entry.element, noise=None, matters=1.0, evidence=evidence)
    key = (entry.shown or entry.told) if entry.is_outside else 0
    items = [replace(item, matters=1.0) for item in entry.items]
    return Finding(
        element, _IMPORTANCE, reason, False, key, entry.names_context, "", items, entry.named
    )


class _PendingUpdate:
    def __init__(
        self,
        pending: list[PendingFollowUp],
        findings: Findings,
        timing: Timing,
    ) -> None:
        self._findings, self._timing = findings, timing
        self._shown: defaultdict[int, list[PendingFollowUp]] = defaultdict(list)
        # Values that were told, and have left the page with nothing in their place.
        self._gone: dict[int, PendingFollowUp] = {}
        self._has_news = any(item.decision.noise is None for item in findings.judged)
        self._room = 2 * MOST_ELEMENTS
        for entry in pending:
            self._put(entry)

    def entries(self) -> list[PendingFollowUp]:
        """The oldest are kept, since they are the nearest to being told. A count that has settled
        in one item is no news while it moves on in the others."""
        judged, now = self._findings.judged, self._timing.now
        moving = {item.lesson.slots for item in judged if item.lesson.is_common}
        entries = [*(e for same in self._shown.values() for e in same), *self._gone.values()]
        entries = [entry for entry in entries if entry.since == now or entry.slots not in moving]
        return sorted(entries, key=lambda entry: entry.since.fetch)[:MOST_ELEMENTS]

    def note(self, item: JudgedEdit, track: int) -> None:
        difference, edit = self._findings.difference, item.change.lead
        old, new = _hashes(difference.old.page, edit.old), _hashes(difference.new.page, edit.new)
        side = difference.aspects[edit] != "text"
        earlier = (
            self._take_gone(new[side], track) if edit.old == NONE else self._take(item, old, track)
        )
        is_only_its_clock = earlier and earlier.kind not in OF_TIME and item.change.kind in OF_TIME
        if item.decision.noise is None:
            return
        if item.change.kind == "timestamp" and self._has_news and not is_only_its_clock:
            return  # "Updated 9 March" beside a real edit needs no follow-up
        is_replaced = earlier and edit.op == "changed" and item.change.kind in NEW_VALUE
        if is_replaced or (item.decision.matters_if_it_stays and not is_only_its_clock):
            told = earlier.told if earlier else old[side]
            if told != new[side] and self._room:
                self._put_new(item, track, earlier, told, new[side])
        elif earlier and earlier.kind in OF_TIME and item.change.kind in OF_TIME:
            return  # it changed again with the time, so it was a clock
        elif earlier and edit.op == "changed":
            # Only its clock, or the like, has changed.
            self._put(replace(earlier, shown=new[old.index(earlier.shown)]))
        elif earlier:
            self._put(earlier)

    def _take(self, item: JudgedEdit, old: tuple[int, int], track: int) -> PendingFollowUp | None:
        """Where several elements show one value, the track tells them apart."""
        for entries in (self._shown.get(value, []) for value in old):
            for entry in entries:
                is_item = entry.element.op == "added" or item.change.lead.op == "removed"
                if entry.track == track or is_item:
                    entries.remove(entry)
                    return entry
        return None

    def _take_gone(self, value: int, track: int) -> PendingFollowUp | None:
        same_list = (told for told, entry in self._gone.items() if entry.track == track)
        return self._gone.pop(value, None) or self._gone.pop(next(same_list, 0), None)

    def _put_new(
        self, item: JudgedEdit, track: int, earlier: PendingFollowUp | None, told: int, shown: int
    ) -> None:
        findings, now = self._findings, self._timing.now
        router = findings.router
        rules = {
            rule.key: None
            for edit in item.change.edits
            for rule in router.recipients(edit, matters=True)
            if rule.alert == "auto"
            and rule.team not in router.marks.get(edit, {})
            and self._is_large_enough(item, rule)
        }
        if not rules:
            return
        element = findings.alert_element(item)
        items = alert_items(findings.items, item.change.edits, 1.0, _MOST_ITEMS)
        if earlier:
            items = _since_told(items, earlier.items)
            was = earlier.element
            element = replace(element, before=was.before, target_before=was.target_before)
            element.op = "changed" if told and shown else "added" if shown else "removed"
        self._room -= 1
        self._put(
            PendingFollowUp(
                element,
                item.decision.noise or "",
                item.change.kind,
                track,
                told,
                shown,
                now,
                self._timing.previous_at,
                now.fetch + fetches_to_wait(item),
                list(rules),
                Layout.may_be_shared(*findings.difference.side(item.change.lead)),
                findings.names_context(element),
                items,
                dict(islice(named_items(findings.items, item.change.edits).items(), _MOST_ITEMS)),
                item.lesson.slots,
            )
        )

    def _is_large_enough(self, item: JudgedEdit, rule: Rule) -> bool:
        return not rule.min_words or self._findings.words(item, item.change.edits) >= rule.min_words

    def _put(self, entry: PendingFollowUp) -> None:
        if entry.shown:
            self._shown[entry.shown].append(entry)
        else:
            self._gone[entry.told] = entry


def _since_told(items: list[ItemChange], earlier: list[ItemChange]) -> list[ItemChange]:
    """With each field's value before as it was last told."""
    told = {(item.key, field.name): field for item in earlier for field in item.fields}
    for item in items:
        for field in item.fields:
            if item.op == "changed" and (was := told.get((item.key, field.name))):
                field.before, field.number_before = was.before, was.number_before
    return items


def _hashes(page: Snapshot, block: int) -> tuple[int, int]:
    """Of a block's text, and of its text with its links and picture."""
    return (0, 0) if block == NONE else (_hash(page.texts[block]), _hash(page.keys[block]))


def _hash(value: str) -> int:
    return xxh32_intdigest(value.encode()) or 1
