"""The signs of figures and codes that change among words that stay."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from pagetide.change.rates.history import Moment
from pagetide.judge import word_lists
from pagetide.judge.signs.placed import DOUBT, NEWS, PlacedEdit, slot_key
from pagetide.judge.slots import BRIEF, FEW, UNKNOWN, Sign, Slots, SlotStatistics
from pagetide.judge.statistics import OF_TIME
from pagetide.judge.subject import LONGEST_LABEL
from pagetide.model.times import DAY, HOUR, MINUTE
from pagetide.page.items.names import is_id_name
from pagetide.page.snapshot import FEEDS
from pagetide.values.parts import ChangedPart, changed_parts
from pagetide.values.text_edits import changed_dates

# A field changes at once if it does in this share of its list's items.
_NEARLY_ALL = 0.8
# Nobody reads so many digits in a row, and few measurements have so many after their point.
_SERIAL = re.compile(r"\W*\d{8,}\W*")
_COMPUTED = re.compile(r"\d[.,]\d{4}")
_SHORT_CODE = 8
# A figure jumps if it moves by this share of itself.
_JUMP = 0.05
_PROSE_WORDS = 10
_MOST_SEARCHED = 30
# The kinds of edit that no recogniser of looks has explained.
_UNEXPLAINED = ("words", "figure", "code")


class ValueSigns:
    def __init__(self, slots: Slots, now: Moment) -> None:
        self._slots, self._now = slots, now
        self._taken: defaultdict[int, list[tuple[int, PlacedEdit, ChangedPart]]] = defaultdict(list)

    def take(self, n: int, edit: PlacedEdit) -> bool:
        parts = _parts(edit)
        for part in parts:
            self._taken[slot_key(edit.place, part.anchor, not part.numbers)].append((n, edit, part))
        return bool(parts)

    def signs(self) -> Iterator[tuple[int, Sign]]:
        for key, taken in self._taken.items():
            slot, peers = self._slots.get(key, UNKNOWN), [part for _, _, part in taken]
            is_lockstep = len(peers) > 1 and _is_in_lockstep(peers)
            for n, edit, part in taken:
                noise = self._noise(edit, part, slot, len(peers), is_lockstep)
                sign, past = edit.sign(key, noise, DOUBT if noise else NEWS), edit.past
                was, now = (0, 0) if part.rolled else part.numbers or (0, 0)
                is_settled = not (sign.is_brief and (slot.doubt or past.element.churn >= FEW))
                yield (
                    n,
                    replace(
                        sign,
                        # A gauge may well rise twice, but seldom moves in step with all the others.
                        is_brief=noise == "at_once" or (sign.is_brief and noise != "counting"),
                        is_state=past.is_return and is_settled and noise in (None, "flipping"),
                        is_common=True,
                        step=now - was,
                        is_presumed=sign.is_presumed
                        or (now > was and _is_a_tally(edit, len(peers))),
                    ),
                )

    def _noise(
        self,
        edit: PlacedEdit,
        part: ChangedPart,
        slot: SlotStatistics,
        peers: int,
        is_lockstep: bool,
    ) -> str | None:
        """None if the value is news."""
        change, is_few = edit.change, 2 * peers <= edit.members
        if change.kind not in _UNEXPLAINED:
            return None if change.kind == "time" and is_few else "stamp"
        at = change.after.find(part.after.split()[0]) if part.after else 0
        if word_lists.PRICE.search(change.after, max(at - 4, 0), at + len(part.after) + 4):
            return None
        found = changed_dates(change.before, change.after, self._now.at)
        dates = [date for text, date in found.items() if _overlap(text, part.after)]
        if dates and not edit.past.is_return and min(dates) > self._now.at:
            return None  # a deadline, or the date of an event
        if not edit.subject.is_own(edit.block):
            return None if edit.is_slow else "side_value"
        if part.rolled:
            return "counting" if slot.doubt else None
        if dates or not part.numbers or is_id_name(_name(edit, part)):
            return _noise_of_code(edit, part, is_few)
        is_score = (
            peers >= FEW
            and _is_at_once(edit, peers)
            and _is_a_score(edit, part, slot, *part.numbers)
        )
        if is_score or (is_lockstep and _is_at_once(edit, peers)):
            return "at_once"
        if word_lists.COUNTED.search(f"{change.after[: 5 * LONGEST_LABEL]} {_name(edit, part)}"):
            return "counter"
        return _noise_of_figure(edit, part, slot, *part.numbers)


def _is_at_once(edit: PlacedEdit, peers: int) -> bool:
    return peers >= (max(_NEARLY_ALL * edit.members, 2) if edit.members else FEW)


def _is_a_tally(edit: PlacedEdit, peers: int) -> bool:
    """A figure that rises in all of a feed's entries at once counts their views or the like."""
    return edit.items.layout.page.media in FEEDS and peers >= FEW and _is_at_once(edit, peers)


def _overlap(text: str, value: str) -> bool:
    return text in value or value.strip("().,") in text.replace(",", "").split()


def _parts(edit: PlacedEdit) -> list[ChangedPart]:
    """The values that differ, if nothing else does. Each cell of a CSV row is a text of its own."""
    change, items = edit.change, edit.items
    if edit.op != "changed" or change.kind not in (*_UNEXPLAINED, "token", *OF_TIME):
        return []
    texts = [(_label(edit), change.before, change.after)]
    if edit.item is not None and items.form(edit.item) == "csv":
        olds = edit.difference.items[0].fields_at(change.lead.old)
        were, are = ({f.slot: f.text for f in side} for side in (olds, items.fields_at(edit.block)))
        texts = [(name, were.get(name, ""), are.get(name, "")) for name in were | are]
    found = []
    for label, before, after in (each for each in texts if each[1] != each[2]):
        parts = changed_parts(before, after)
        if change.kind not in _UNEXPLAINED:
            parts = parts or [ChangedPart("", before, after)]
        elif not parts or not all(_is_in_use(edit, part.rolled) for part in parts if part.rolled):
            return []
        found += [replace(part, anchor=part.anchor or label) for part in parts]
    return found


def _label(edit: PlacedEdit) -> str:
    """What tells a value with no word before it from the others in its place."""
    if any(map(str.isalpha, text := edit.text[: 2 * LONGEST_LABEL])):
        words = text.split()
        return words[1][:4] if len(words) == 2 and not words[1][0].isdigit() else ""
    if edit.field:
        return edit.field.slot
    text = edit.items.layout.page.texts[edit.block - 1]
    return "" if len(text) > LONGEST_LABEL or any(map(str.isdigit, text)) else text


def _name(edit: PlacedEdit, part: ChangedPart) -> str:
    is_cell = edit.item is not None and edit.items.form(edit.item) == "csv"
    return edit.field.name if edit.field and not is_cell else part.anchor


def _is_in_use(edit: PlacedEdit, unit: str) -> bool:
    """Whether other items of the list had this word."""
    old = edit.difference.items[0]
    others = [] if edit.item is None else old.by_kind.get(edit.items.kind(edit.item), [])
    blocks = (b for item in others[:_MOST_SEARCHED] for b in old.blocks(item)[:_MOST_SEARCHED])
    return any(f" {unit}" in old.layout.page.texts[block] for block in blocks)


def _noise_of_code(edit: PlacedEdit, part: ChangedPart, is_few: bool) -> str | None:
    """A short code that changes in a few items, each in its own time, is such as a gate or a
    version. Any other is taken for a stamp, unless it changes slowly.

    >>> show(*(f"{ARTICLE}<p>Built {n}T0{n}19,24Z" for n in range(3, 8)))
    changed 'Built 6T0619,24Z' → 'Built 7T0719,24Z': muted, a code that keeps changing
    """
    if edit.past.is_return:
        return "flipping"
    is_short = sum(map(str.isalnum, part.after)) < _SHORT_CODE
    return None if edit.is_slow or (is_short and is_few) else "stamp"


def _is_in_lockstep(peers: Sequence[ChangedPart]) -> bool:
    """Whether figures all take the same step or the same value, or only trade places as ranks do.

    >>> rows = '[{{"name": "Oban", "row": {}}}, {{"name": "Skye", "row": {}}}]'.format
    >>> show(*(rows(n, n + 1) for n in (1, 3, 8, 11, 20)))
    changed 'row: 11' → 'row: 20': muted, rewritten in all items at once
    changed 'row: 12' → 'row: 21': muted, rewritten in all items at once
    """
    were, are = zip(*(part.numbers or (0, 0) for part in peers), strict=True)
    steps = [now - was for was, now in zip(were, are, strict=True)]
    is_even = max(map(steps.count, steps[:FEW])) >= _NEARLY_ALL * len(steps)
    return is_even or len(set(are)) == 1 or (len(are) > FEW and sorted(were) == sorted(are))


def _is_a_score(
    edit: PlacedEdit, part: ChangedPart, slot: SlotStatistics, was: float, now: float
) -> bool:
    """Of figures that change in all items at once, each by a step of its own. They are the levels
    of gauges, unless they have no unit and are computed, or their items are articles."""
    if edit.item is None or not part.after[-1].isdigit():
        return False
    if _COMPUTED.search(part.after) and (slot.doubt or abs(now - was) > _JUMP * abs(was)):
        return True
    if edit.items.form(edit.item) != "member" and not edit.subject.is_in_teaser(edit.block):
        return False
    blocks = islice(edit.items.own_blocks(edit.item), _MOST_SEARCHED)
    has_prose = any(edit.items.layout.page.texts[b].count(" ") >= _PROSE_WORDS for b in blocks)
    return has_prose or bool(word_lists.RANKED.search(_name(edit, part)))


def _noise_of_figure(
    edit: PlacedEdit, part: ChangedPart, slot: SlotStatistics, was: float, now: float
) -> str | None:
    """
    >>> show(*(f"{ARTICLE}<p>Depth: {n} m" for n in (4, 6, 5, 4, 6, 7)))
    changed 'Depth: 6 m' → 'Depth: 7 m': matters
    >>> show(*(f"{ARTICLE}<p>Odometer: {n * 60 + 100}" for n in range(6)))
    changed 'Odometer: 340' → 'Odometer: 400': muted, a counter
    """
    past, is_measure = edit.past, edit.subject.is_measure(edit.block)
    # A count of seconds or less since long ago moves by a tiny share of itself.
    is_a_time = now > was >= 1e9 and now - was < was / 1000
    if _SERIAL.fullmatch(part.after) and (is_a_time or abs(now - was) > _JUMP * abs(was)):
        return "stamp"
    if past.is_return and past.element.novelties <= 1:
        return "flipping" if past.stood <= BRIEF or slot.is_muted or not is_measure else None
    is_one_way = not (slot.has_fallen if now > was else slot.has_risen)
    # A step of 1 at each hourly or daily fetch may be chance.
    units = (MINUTE, 1, 0.001, *((HOUR, DAY) if past.stood > BRIEF else ()))
    errors = (abs(abs(now - was) * unit - past.stood_s) - min(unit, HOUR) / 2 for unit in units)
    if is_one_way and min(errors) <= _JUMP / 2 * past.stood_s:
        return "counting"
    # The next number of a series has a name before it and no unit after it, as in "Edition 4".
    is_next = now - was == 1 and past.stood > FEW
    numbered = rf"[^\W\d] #?{now:.0f}\b(?! ?[^\W\d])"
    if is_measure or (is_next and re.search(numbered, edit.change.after)):
        return None
    if is_one_way and now > was and now.is_integer() and part.after[-1] not in "%°":
        return "counting"
    return None if edit.subject.is_named(edit.block) else "stamp"
