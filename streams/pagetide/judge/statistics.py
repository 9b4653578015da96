"""Remember: what a page's edits so far say of each element, and of each value that it has shown.

A value is a text, with its link or picture if only that changed. A span is the number of fetches
for which a value stayed on the page, or stayed away.
"""

from collections import Counter
from itertools import dropwhile, islice
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh32_intdigest

from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE
from pagetide.change.rates.history import History, Step
from pagetide.judge.element_edits import EditKind, ElementEdit, Timing
from pagetide.model.times import DAY, HOUR

MOST_VALUES = 2048
MOST_VERSIONS = 32
# A span of up to this many fetches is brief, and so many brief ones in a row are flipping.
BRIEF = 2
FLIPPING = 3
# Variants that are served at random sometimes stay for up to this many fetches.
LONGEST_FLIP = 6
# Text has long stood still after either of these: so many fetches, and so much time.
LONG_STILL = ((12, 12 * HOUR), (3, 7 * DAY))

_MOST_RUN = 10
_LIFETIMES_KEPT = FLIPPING
# With each edit, the longest muted value so far counts for this much less.
_FADE = 0.99
# However often the page is fetched, a value that lasts no longer than this adds to the churn.
_FLEETING_S = 1.1 * HOUR
_LEAST_REMEMBERED_FETCHES = 48
# A shorter text, such as "Yes", stands in many elements, so it is remembered for each one apart.
_LEAST_UNIQUE_LENGTH = 8
# The kinds of edit that give an element a new value. "Open, as of 10:00" → "Open, as of 11:00" is
# of none of them, so the value "Open" goes on standing.
NEW_VALUE: set[EditKind] = {"words", "figure", "link", "picture", "struck"}
OF_TIME: set[EditKind] = {"time", "rolling", "clock", "timestamp", "age"}


class ElementStatistics(Struct, array_like=True, frozen=True, gc=False):
    """How an element, or a list, has been changing."""

    # The kind of its latest edit, and how many in a row were of that kind.
    kind: str = "words"
    streak: int = 0
    # Rises with each value that lasted one fetch, and falls with each that lasted longer.
    churn: int = 0
    lifetimes: tuple[int, ...] = ()
    # When its present value came.
    edited_fetch: int = 0
    edited_at: float = 0.0
    # Why its latest edit was muted, and the longest that a value lasted before a muted edit.
    noise: str | None = None
    longest_muted: float = 0.0


class ValueStatistics(Struct, array_like=True, frozen=True, gc=False):
    """A value that has left the page at least once. `flips` counts its brief spans in a row."""

    last_fetch: int
    flips: int = 0


class PageStatistics(Struct, array_like=True):
    # By track.
    elements: dict[int, ElementStatistics] = {}
    values: dict[int, ValueStatistics] = {}
    # Hashes of the latest whole versions.
    versions: list[int] = []

    def noise(self, track: int) -> str | None:
        return element.noise if (element := self.elements.get(track)) else None


class EditHistory(NamedTuple):
    """What is known of one edit's element, this edit included.

    `stood` is the fetches for which what was replaced had stood, and `stood_s` the time. For a new
    item it is how long its list had stood.
    """

    element: ElementStatistics = ElementStatistics()
    stood: int = 0
    stood_s: float = 0.0
    is_return: bool = False
    is_flipping: bool = False
    # Whether it went straight back to the value before.
    is_reversal: bool = False
    # The same, also the first time that it does.
    is_undoing: bool = False

    @property
    def stood_still(self) -> bool:
        return any(self.stood >= fetches and self.stood_s >= s for fetches, s in LONG_STILL)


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
        returns = False, False, False, False
        if change.kind in NEW_VALUE:
            returns = values.exchange(difference, change, step, element, stood[n][0])
        element = replace(element, churn=0) if step.track in lasting else element
        edit_histories[n] = EditHistory(element, *stood[n], *returns)

    for n, change in enumerate(changes):
        if change.kind == "new_section" and values.is_flipping(change.after):
            edit_histories[n] = EditHistory(is_flipping=True)

    elements = {t: e for t, e in (statistics.elements | updated).items() if t in history.tracks}
    fetches = max(timing.horizon_s / max(timing.interval_s, 1.0), _LEAST_REMEMBERED_FETCHES)
    return PageStatistics(
        elements, values.since(timing.now.fetch - fetches), statistics.versions
    ), edit_histories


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


def with_muted_spans(statistics: PageStatistics, spans: dict[int, int]) -> PageStatistics:
    """`spans` has, by track, how long a value lasted whose end was muted as transient."""
    known = statistics.elements
    noted = {
        track: replace(element, longest_muted=max(round(element.longest_muted * _FADE, 2), span))
        for track, span in spans.items()
        if (element := known.get(track))
    }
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
    churn, lifetimes = earlier.churn, earlier.lifetimes
    if change.lead.old != NONE:
        lifetimes = (*lifetimes[1 - _LIFETIMES_KEPT :], fetches)
    if kind not in NEW_VALUE:
        came = earlier.edited_fetch or now.fetch - step.stayed, earlier.edited_at or step.since
        return ElementStatistics(kind, streak, churn, lifetimes, *came, None, earlier.longest_muted)
    if not is_same and earlier.kind == "figure" and earlier.streak >= FLIPPING:
        churn = 0  # its figures kept changing, but its words did not
    elif fetches > 1 and not (seconds <= _FLEETING_S and (step.since or earlier.edited_at)):
        churn = max(churn - FLIPPING, 0) if fetches <= BRIEF else 0
    elif change.lead.old != NONE:
        churn = min(churn + 1, _MOST_RUN)
    return ElementStatistics(
        kind, streak, churn, lifetimes, now.fetch, now.at, None, earlier.longest_muted
    )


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
        and ops[track, "added"] + ops[track, "removed"] + ops[track, "changed"] >= FLIPPING
    ]


class _Values:
    """The values that come and go at one fetch."""

    def __init__(self, known: dict[int, ValueStatistics], fetch: int) -> None:
        self._known, self._fetch = known, fetch
        self._latest = dict(known)

    def exchange(
        self,
        difference: Difference,
        change: ElementEdit,
        step: Step,
        element: ElementStatistics,
        stood: int,
    ) -> tuple[bool, bool, bool, bool]:
        """Note that one value gave way to another. Gives whether the new one has been here before,
        whether the two are flipping, and in two ways whether it is the very value before the last.

        Wordings that take turns at each fetch are muted. A state that lasts matters each time.

        >>> a, b = f"{ARTICLE}<p>Book now", f"{ARTICLE}<p>Get a ticket"
        >>> show(a, b, a, b, a)
        changed 'Get a ticket' → 'Book now': muted, values that keep coming back
        >>> show(*[a] * 3, *[b] * 3, *[a] * 3, *[b] * 3, a)
        changed 'Get a ticket' → 'Book now': matters
        """
        old, new = _value_keys(difference, change, step)
        has_old, has_new = change.lead.old != NONE, change.lead.new != NONE
        is_return = (new if has_new else old) in self._known
        # A gauge that reads 3, 5, 4, 3 returns by chance. Only 3, 5, 3, 5 is flipping.
        lasts = {value.last_fetch if (value := self._known.get(key)) else 0 for key in (old, new)}
        is_reversal = is_return and (len(lasts) == 1 or not (has_old and has_new))
        left = self._known[new].last_fetch if has_new and is_return else None
        is_undoing = left == self._fetch - stood if has_old else is_return
        may_flip = change.kind != "figure" or len(lasts) == 1
        flips = [self._note(old, stood, may_flip)] if has_old else []
        if has_new:
            flips.append(self._note(new, self._fetch, may_flip) if is_return else 0)
        is_swinging = max(flips) >= FLIPPING and min(flips) >= FLIPPING - 1
        if not (has_old and has_new):
            return is_return, is_swinging, is_reversal, is_undoing
        # Other elements may show the same values, so this one's own must have been brief too.
        recent = sorted(element.lifetimes)
        if len(recent) < FLIPPING or recent[-2] > BRIEF or stood > LONGEST_FLIP:
            return is_return, False, is_reversal, is_undoing
        # In a carousel each value is shown briefly, and is away for longer.
        is_carousel = is_return and old in self._known and recent[-1] <= BRIEF
        return (
            is_return,
            is_swinging or (is_carousel and change.kind != "figure"),
            is_reversal,
            is_undoing,
        )

    def is_flipping(self, text: str) -> bool:
        """Whether a text has lately come and gone again and again, as a badge on a list does."""
        value = self._known.get(xxh32_intdigest(text.encode()), ValueStatistics(0))
        return value.flips >= FLIPPING and self._fetch - value.last_fetch <= LONGEST_FLIP

    def since(self, fetch: float) -> dict[int, ValueStatistics]:
        """Without those last seen before a fetch, or past the cap. The oldest come first."""
        capped = islice(self._latest.items(), max(len(self._latest) - MOST_VALUES, 0), None)
        return dict(dropwhile(lambda entry: entry[1].last_fetch < fetch, capped))

    def _note(self, key: int, at_most: int, may_flip: bool) -> int:
        known = self._known.get(key)
        span = min(self._fetch - known.last_fetch, at_most) if known else at_most
        flips = known.flips if known and may_flip else 0
        if span <= BRIEF:
            flips = min(flips + 1, _MOST_RUN)
        else:
            flips = max(flips - (span - BRIEF), 0) if flips > FLIPPING else 0
        self._latest.pop(key, None)
        self._latest[key] = ValueStatistics(self._fetch, flips)
        return flips


def _value_keys(difference: Difference, change: ElementEdit, step: Step) -> tuple[int, int]:
    old, new = change.before, change.after
    if difference.aspects[change.lead] != "text":
        before, after = difference.targets(change.lead)
        old, new = f"{old} {before}", f"{new} {after}"

    def key(value: str) -> int:
        is_tied = change.kind == "figure" or len(value) < _LEAST_UNIQUE_LENGTH
        return xxh32_intdigest(value.encode(), step.track if is_tied else 0)

    return key(old), key(new)
