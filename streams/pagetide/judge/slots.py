"""Learning which of a page's slots are noise.

A *slot* is where one kind of edit recurs: the words of an element, one value in them, its address,
a field across a list, or a box of links. Each edit gives a *sign* for each slot that it is in. The
sign is either evidence of news, or a doubt with the kind of noise that the edit would be.

A slot's *doubt* rises with each fetch that brings only doubts, and falls with news. When it is high
enough the slot is *muted*, and its doubtful edits are noise until the doubt is back at 0. An edit
with evidence of news is never muted here.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from math import ceil

from msgspec import Struct
from msgspec.structs import replace

from pagetide.change.rates.history import Moment

MOST_SLOTS = 512
# A span of up to this many fetches is brief.
BRIEF = 2
# A slot alerts at least so often before it is muted, or once less if its values are brief.
FEW = 3
_MOST_DOUBT = 6
# A value has lasted far longer than its forerunners after so many times the longest of them.
_FAR_LONGER = 3
# With each change, the longest span so far counts for this much less.
_FADE = 0.99


class SlotStatistics(Struct, array_like=True, frozen=True, gc=False):
    """Counts are of fetches, and stop a little past `FEW`."""

    changes: int = 0
    doubt: int = 0
    is_muted: bool = False
    last_fetch: int = 0
    last_at: float = 0.0
    # The most fetches that a doubtful value has lasted.
    longest: float = 0.0
    # How many elements have changed in it.
    elements: int = 0
    # Whether a figure in it has grown or a label come, and the opposite.
    has_risen: bool = False
    has_fallen: bool = False
    alerts: int = 0
    # Whether a notice has said that it is muted.
    is_noticed: bool = False


class Sign(Struct, gc=False):
    """What one edit says of one slot. `noise` is a feature, or None for news. `doubt` is what it
    adds to the slot's. `span` is the fetches for which what it ended had lasted.

    It `is_common` if it is about the slot and not one element, as a count in a list is. It
    `is_first` at its element's first change, and `is_waking` if that had long stood still.
    It `is_presumed` if a new slot is to begin muted.
    """

    slot: int
    noise: str | None
    doubt: int
    span: int
    is_brief: bool = False
    is_state: bool = False
    is_common: bool = False
    is_first: bool = False
    is_waking: bool = False
    is_presumed: bool = False
    step: float = 0.0


class Lesson(Struct, frozen=True, gc=False):
    """What the slots say of one edit. `noise` is set if all of them mute it.

    `is_usual` says that they have changed in this way all along, and `is_doubtful` that there is no
    evidence of news. A muted value is followed up after `wait` fetches.
    """

    slots: tuple[int, ...] = ()
    noise: str | None = None
    is_state: bool = False
    is_usual: bool = False
    is_doubtful: bool = False
    is_common: bool = False
    wait: int = 0


Slots = dict[int, SlotStatistics]
UNKNOWN = SlotStatistics()


def learn(known: Slots, signs: Sequence[Sequence[Sign]], now: Moment) -> tuple[Slots, list[Lesson]]:
    """The slots after one fetch, and a lesson for each of its edits."""
    by_slot = defaultdict(list)
    for sign in (sign for each in signs for sign in each):
        by_slot[sign.slot].append(sign)
    known = known | {key: _new(each, now) for key, each in by_slot.items() if key not in known}
    updated = {key: _updated(known[key], each, now) for key, each in by_slot.items()}
    lessons = [_lesson(each, known, updated, now) if each else Lesson() for each in signs]
    slots = {key: slot for key, slot in known.items() if key not in updated} | updated
    if (excess := len(slots) - MOST_SLOTS) > 0:
        # The oldest go first, and the muted last.
        for key in islice(sorted(slots, key=lambda key: slots[key].is_muted), excess):
            del slots[key]
    return slots, lessons


def with_outcomes(
    known: Slots, outcomes: Iterable[tuple[Lesson, bool | None]]
) -> tuple[Slots, list[int]]:
    """Note for each edit whether it alerted, or None if users decided that. Also gives those that
    are the first to be muted in a slot that used to alert."""
    slots, silenced, alerted = dict(known), [], set()
    for n, (lesson, has_alerted) in enumerate(outcomes):
        keys = [key for key in lesson.slots if key in known and has_alerted is not None]
        if has_alerted:
            alerted.update(keys)
        elif used := [key for key in keys if slots[key].alerts and not slots[key].is_noticed]:
            slots |= {key: replace(slots[key], is_noticed=True) for key in used}
            silenced.append(n)
    slots |= {key: replace(slots[key], alerts=_more(slots[key].alerts)) for key in alerted}
    return slots, silenced


def _new(signs: list[Sign], now: Moment) -> SlotStatistics:
    if not all(sign.is_presumed and sign.noise and sign.doubt > 0 for sign in signs):
        return UNKNOWN
    span = max(sign.span for sign in signs)
    return SlotStatistics(FEW, FEW, True, now.fetch - span, longest=BRIEF)


def _updated(slot: SlotStatistics, signs: list[Sign], now: Moment) -> SlotStatistics:
    news = [sign.doubt for sign in signs if sign.noise is None]
    added = min(news) if news else max(sign.doubt for sign in signs)
    doubt = min(max(slot.doubt + added, 0), _MOST_DOUBT)
    needed = FEW + (not all(sign.is_brief for sign in signs))
    is_learned = not news and added > 0 and min(doubt, slot.changes + 1) >= needed
    is_muted = is_learned or (slot.is_muted and doubt > 0)
    spans = [sign.span for sign in signs if sign.doubt >= 0 and not sign.is_waking]
    steps = [sign.step for sign in signs]
    return SlotStatistics(
        _more(slot.changes),
        max(doubt, FEW + 1) if is_learned else doubt,
        is_muted,
        now.fetch,
        now.at,
        max([round(slot.longest * _FADE, 2), *spans]),
        _more(slot.elements, sum(sign.is_first for sign in signs)),
        slot.has_risen or max(steps) > 0,
        slot.has_fallen or (min(steps) < 0 and slot.doubt < _MOST_DOUBT),
        slot.alerts,
        slot.is_noticed and (is_muted or not slot.is_muted),
    )


def _lesson(signs: Sequence[Sign], known: Slots, updated: Slots, now: Moment) -> Lesson:
    is_common = all(sign.is_common and updated[sign.slot].elements > 1 for sign in signs)

    def is_usual(sign: Sign) -> bool:
        slot = known[sign.slot]
        lasted = now.fetch - slot.last_fetch if is_common else sign.span
        return lasted <= _FAR_LONGER * max(slot.longest, 1)

    # Weak evidence of news counts again once it is unusual.
    is_muted = all(
        sign.noise and updated[sign.slot].is_muted and (sign.doubt >= 0 or is_usual(sign))
        for sign in signs
    )
    return Lesson(
        tuple(sign.slot for sign in signs),
        signs[0].noise if is_muted else None,
        not is_muted and any(sign.is_state for sign in signs),
        is_muted and all(map(is_usual, signs)),
        all(sign.noise and sign.doubt > 0 for sign in signs),
        is_muted and is_common,
        ceil(_FAR_LONGER * min(updated[sign.slot].longest for sign in signs)),
    )


def _more(count: int, more: int = 1) -> int:
    return min(count + more, FEW + 1)
