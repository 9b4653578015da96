"""Remember: what a page's edits so far say of each element, and of each value that it has shown.

A value is a text, with its link or picture if only that changed. A span is the number of fetches
for which a value stayed on the page, or stayed away.
"""

from collections import Counter
from itertools import dropwhile, islice

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz.distance import Postfix, Prefix
from xxhash import xxh32_intdigest

from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE
from pagetide.change.rates.history import History, Step
from pagetide.judge.element_edits import EditKind, ElementEdit, Timing
from pagetide.judge.slots import BRIEF, FEW, Slots
from pagetide.model.times import DAY, HOUR
from pagetide.values.parts import without_codes

MOST_VALUES = 2048
MOST_VERSIONS = 32
# Text has long stood still after either of these: so many fetches, and so much time.
_LONG_STILL = ((12, 12 * HOUR), (3, 7 * DAY))

_MOST_RUN = 10
# However often the page is fetched, a value that lasts no longer than this adds to the churn.
_FLEETING_S = 1.1 * HOUR
# A text that grows by so many characters, and keeps what it had, was added to and not replaced.
_ADDITION = 40
_LEAST_REMEMBERED_FETCHES = 48
# A shorter text, such as "Yes", stands in many elements, so it is remembered for each one apart.
_LEAST_UNIQUE_LENGTH = 8
# The kinds of edit that give an element a new value. "Open, as of 10:00" → "Open, as of 11:00" is
# of none of them, so the value "Open" goes on standing.
NEW_VALUE: set[EditKind] = {"words", "figure", "code", "link", "picture", "struck"}
OF_TIME: set[EditKind] = {"time", "rolling", "clock", "timestamp", "age"}


class ElementStatistics(Struct, array_like=True, frozen=True, gc=False):
    """How an element, or a list, has been changing."""

    # The kind of its latest edit, and how many in a row were of that kind.
    kind: str = "words"
    streak: int = 0
    # Rises with each value that lasted one fetch, and falls with each that lasted longer.
    churn: int = 0
    # When its present value came.
    edited_fetch: int = 0
    edited_at: float = 0.0
    # Why its latest edit was muted.
    noise: str | None = None
    # How often it took a value that was new to it, up to 2.
    novelties: int = 0


class ValueStatistics(Struct, array_like=True, frozen=True, gc=False):
    """A value that has left the page at least once."""

    last_fetch: int


class PageStatistics(Struct, array_like=True):
    # By track.
    elements: dict[int, ElementStatistics] = {}
    values: dict[int, ValueStatistics] = {}
    # Hashes of the latest whole versions.
    versions: list[int] = []
    slots: Slots = {}

    def noise(self, track: int) -> str | None:
        return element.noise if (element := self.elements.get(track)) else None


class EditHistory(Struct, frozen=True, gc=False):
    """What is known of one edit's element, this edit included.

    `stood` is the fetches for which what was replaced had stood, and `stood_s` the time. For a new
    item it is how long its list had stood. `span` is `stood`, or how long an item was away.
    """

    element: ElementStatistics = ElementStatistics()
    stood: int = 0
    stood_s: float = 0.0
    span: int = 0
    # Whether the page has shown the value before, and whether it is the one before the last.
    is_return: bool = False
    is_undoing: bool = False
    # Whether its last edit was of the same kind, and was muted.
    was_muted: bool = False

    @property
    def stood_still(self) -> bool:
        return is_long(self.stood, self.stood_s)


def is_long(fetches: int, seconds: float) -> bool:
    return any(fetches >= n and seconds >= s for n, s in _LONG_STILL)


def remember(
    statistics: PageStatistics,
    difference: Difference,
    history: History,
    changes: list[ElementEdit],
    timing: Timing,
) -> tuple[PageStatistics, list[EditHistory]]:
    """The statistics after a fetch, and the history of each of its edits."""
    stepped = [(n, change, change.step) for n, change in enumerate(changes) if change.step]
    earlier = {n: _earlier(statistics, history, change, step) for n, change, step in stepped}
    stood = {n: _stood(earlier[n], change, step, timing) for n, change, step in stepped}

    # A list takes the statistics of its shortest-lived item, so that one is counted last.
    updated = {}
    for n, change, step in sorted(stepped, key=lambda s: _precedence(s[1], stood[s[0]][0])):
        updated[step.track] = _updated(earlier[n], change, step, stood[n], timing)
    lasting = _lists_with_news(stepped, timing)
    for track in _resized_lists(stepped):
        updated[track] = replace(updated[track], churn=0)

    values = _Values(statistics.values, timing.now.fetch)
    edit_histories = [EditHistory()] * len(changes)
    for n, change, step in stepped:
        element = updated[step.track]
        span, is_return, is_undoing = stood[n][0], False, False
        if change.kind in NEW_VALUE or change.kind in OF_TIME:
            span, is_return, is_undoing = values.exchange(difference, change, step, stood[n][0])
        novelties = min(earlier[n].novelties + (not is_return), 2)
        updated[step.track] = element = replace(element, novelties=novelties)
        element = replace(element, churn=0) if step.track in lasting else element
        was_muted = bool(earlier[n].noise) and element.streak > 1 and not step.state.is_list
        edit_histories[n] = EditHistory(element, *stood[n], span, is_return, is_undoing, was_muted)

    elements = {t: e for t, e in (statistics.elements | updated).items() if t in history.tracks}
    fetches = max(timing.horizon_s / max(timing.interval_s, 1.0), _LEAST_REMEMBERED_FETCHES)
    recent = values.since(timing.now.fetch - fetches)
    return replace(statistics, elements=elements, values=recent), edit_histories


def with_noise(
    statistics: PageStatistics, changes: list[ElementEdit], reasons: list[str | None]
) -> PageStatistics:
    """Note why each edited element is muted. One edit that matters leaves its list unmuted."""
    noise: dict[int, str | None] = {}
    for change, reason in zip(changes, reasons, strict=True):
        if change.step and noise.get(change.step.track, "") is not None:
            noise[change.step.track] = reason
    known = statistics.elements
    noted = {t: replace(known[t], noise=noise[t]) for t in noise if noise[t] and t in known}
    return replace(statistics, elements=known | noted)


def _earlier(
    statistics: PageStatistics, history: History, change: ElementEdit, step: Step
) -> ElementStatistics:
    if known := statistics.elements.get(step.track):
        return known
    # An item that is edited as soon as it came has the churn of its list.
    is_new_item = change.lead.op == "changed" and step.since and step.stayed == 1
    in_list = statistics.elements.get(history.lists[change.lead.new]) if is_new_item else None
    return ElementStatistics(churn=in_list.churn if in_list else 0)


def _stood(
    earlier: ElementStatistics, change: ElementEdit, step: Step, timing: Timing
) -> tuple[int, float]:
    fetch, at = timing.now.fetch - step.stayed, step.since
    # A clock in the element may have changed since its value came.
    if change.lead.old == NONE or (change.kind in NEW_VALUE and not step.state.is_list):
        if earlier.edited_fetch:
            fetch, at = earlier.edited_fetch, earlier.edited_at
        elif change.lead.old == NONE:
            fetch = 1
    return timing.now.fetch - fetch, timing.now.at - (at or timing.first_at)


def _precedence(change: ElementEdit, stood: int) -> tuple[bool, bool, int]:
    return change.kind in NEW_VALUE, change.lead.old != NONE, -stood


def _updated(
    earlier: ElementStatistics,
    change: ElementEdit,
    step: Step,
    stood: tuple[int, float],
    timing: Timing,
) -> ElementStatistics:
    kind, (fetches, seconds), now = change.kind, stood, timing.now
    is_same = kind == earlier.kind or (kind in OF_TIME and earlier.kind in OF_TIME)
    streak = min(earlier.streak + 1, _MOST_RUN) if is_same else 1
    churn = earlier.churn
    if kind not in NEW_VALUE:
        came = earlier.edited_fetch or now.fetch - step.stayed, earlier.edited_at or step.since
        return ElementStatistics(kind, streak, churn, *came)
    # Figures, codes and addresses may keep changing while the words do not.
    has_turned = not is_same and earlier.kind == "figure" and earlier.streak >= FEW
    is_address = kind in ("link", "picture") and change.lead.op == "changed"
    if has_turned or _was_added_to(change.before, change.after):
        churn = 0
    elif fetches > 1 and not (seconds <= _FLEETING_S and (step.since or earlier.edited_at)):
        churn = max(churn - FEW, 0) if fetches <= BRIEF else 0
    elif change.lead.old != NONE and kind != "code" and not is_address:
        churn = min(churn + 1, _MOST_RUN)
    return ElementStatistics(kind, streak, churn, now.fetch, now.at)


def _was_added_to(before: str, after: str) -> bool:
    """
    >>> log = [f"Update {n}: we are still working on the fault in the pumps. " for n in "ABCDEF"]
    >>> show(*(f"{ARTICLE * 9}<p>{''.join(log[:n])}" for n in range(1, 7)))  # doctest: +ELLIPSIS
    changed '...': matters
    """
    if not before or len(after) < len(before) + _ADDITION:
        return False
    return Prefix.similarity(before, after) + Postfix.similarity(before, after) >= len(before) / 2


def _lists_with_news(stepped: list[tuple[int, ElementEdit, Step]], timing: Timing) -> set[int]:
    """The lists whose churn does not count at this fetch. A list of lasting articles may hold one
    advertisement that is new at every fetch, which gives the whole list a high churn. An edit that
    changes the list's length, or removes an item that had stayed, can't be that advertisement.
    """
    growth: Counter[int] = Counter()
    found = set()
    for _, change, step in stepped:
        if step.state.item_age_s > 0:
            growth[step.track] += (change.lead.old == NONE) - (change.lead.new == NONE)
        if step.stayed > 1 and step.state.item_age_s > BRIEF * timing.interval_s:
            found.add(step.track)
    return found.union(track for track, items in growth.items() if items)


def _resized_lists(stepped: list[tuple[int, ElementEdit, Step]]) -> list[int]:
    """The lists whose churn starts again from 0. Advertisements are replaced one for one. Where
    three incidents give way to five others, the list's length follows real events.
    """
    ops = Counter((step.track, c.lead.op) for _, c, step in stepped if step.state.is_list)
    return [
        track
        for track in {track for track, _ in ops}
        if ops[track, "added"] != ops[track, "removed"]
        and (ops[track, "changed"] or (ops[track, "added"] and ops[track, "removed"]))
        and ops[track, "added"] + ops[track, "removed"] + ops[track, "changed"] >= FEW
    ]


class _Values:
    """The values that come and go at one fetch."""

    def __init__(self, known: dict[int, ValueStatistics], fetch: int) -> None:
        self._known, self._fetch = known, fetch
        self._latest = dict(known)

    def exchange(
        self, difference: Difference, change: ElementEdit, step: Step, stood: int
    ) -> tuple[int, bool, bool]:
        """Note that one value gave way to another. Gives `span`, `is_return` and `is_undoing`."""
        old, new = _value_keys(difference, change, step)
        if change.lead.old != NONE:
            self._latest.pop(old, None)
            self._latest[old] = ValueStatistics(self._fetch)
        if change.lead.new == NONE:
            return stood, old in self._known, old in self._known
        if (known := self._known.get(new)) is None:
            return stood, False, False
        away = self._fetch - known.last_fetch
        return (away, True, True) if change.lead.old == NONE else (stood, True, away == stood)

    def since(self, fetch: float) -> dict[int, ValueStatistics]:
        """Without those last seen before a fetch, or past the cap. The oldest come first."""
        capped = islice(self._latest.items(), max(len(self._latest) - MOST_VALUES, 0), None)
        return dict(dropwhile(lambda entry: entry[1].last_fetch < fetch, capped))


def _value_keys(difference: Difference, change: ElementEdit, step: Step) -> tuple[int, int]:
    """A record's field has values of its own: another item's state is new to it."""
    old, new = change.before, change.after
    if difference.aspects[change.lead] != "text":
        before, after = difference.targets(change.lead)
        old, new = f"{old} {before}", f"{new} {after}"
    elif change.kind == "words":
        # Other words beside a clock are the same values whatever the time.
        was, now = without_codes(old), without_codes(new)
        old, new = (was, now) if old != was != now != new else (old, new)
    items, block = difference.items_at(change.lead)
    is_field = change.lead.op == "changed" and items.is_record(items.owners[block])

    def key(value: str) -> int:
        is_tied = is_field or change.kind != "words" or len(value) < _LEAST_UNIQUE_LENGTH
        return xxh32_intdigest(value.encode(), step.track if is_tied else 0)

    return key(old), key(new)
