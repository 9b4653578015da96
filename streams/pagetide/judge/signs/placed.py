"""An edit with its surroundings, and the keys of the slots that it may be in."""

from collections.abc import Hashable
from functools import cached_property
from itertools import islice

from xxhash import xxh32_intdigest

from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE
from pagetide.change.match.items import FREE
from pagetide.judge.element_edits import ElementEdit
from pagetide.judge.slots import BRIEF, Sign
from pagetide.judge.statistics import OF_TIME, EditHistory
from pagetide.judge.subject import PageSubject
from pagetide.model.times import DAY
from pagetide.page.items.fields import Field

# What a sign adds to its slot's doubt.
NEWS, WEAK_NEWS, DOUBT, STRONG_DOUBT = -2, -1, 1, 2
# A code or an address that has lasted so long is such as a release's, and no stamp.
_SLOW_S = 7 * DAY
_PLACE_DEPTH = 4


def slot_key(*parts: Hashable) -> int:
    return xxh32_intdigest(repr(parts).encode()) or 1


class PlacedEdit:
    """`item` is the record that it is in, or None if there is none or all of that came or went."""

    def __init__(
        self, difference: Difference, subject: PageSubject, change: ElementEdit, past: EditHistory
    ) -> None:
        self.difference, self.subject, self.change, self.past = difference, subject, change, past
        self.items, self.block = items, block = difference.items_at(change.lead)
        self.op, self.text = change.lead.op, change.after or change.before
        self.is_in_record = items.is_record(item := items.owners[block])
        owner = difference.item_match.owners[change.lead.new != NONE][block]
        is_part = self.is_in_record and (
            self.op == "changed" or len(change.edits) < len(items.own_blocks(item))
        )
        self.item = item if is_part and owner >= FREE else None

    @cached_property
    def field(self) -> Field | None:
        return None if self.item is None else self.items.field_at(self.block)

    @property
    def members(self) -> int:
        """How many records of its kind there are."""
        return 0 if self.item is None else len(self.items.by_kind[self.items.kind(self.item)])

    @property
    def is_slow(self) -> bool:
        return self.past.stood > 1 and self.past.stood_s >= _SLOW_S

    @cached_property
    def place(self) -> Hashable:
        """The same for a field in each item of a list, and on each page of a template. In a list of
        names and values, each name has its own."""
        items, layout = self.items, self.items.layout
        if self.item is None or self.field is None:
            above = islice(layout.lineage(layout.owner(self.block)), _PLACE_DEPTH)
            return tuple(map(layout.kind, above))
        is_pair = len(items.fields(self.item)) <= 2 and layout.page.media == "html"
        is_named = is_pair and not self.subject.is_in_teaser(self.block)
        name = "".join(filter(str.isalpha, items.title(self.item)[:100])) if is_named else ""
        # A field with no name of its own is numbered, and the numbers shift as badges come and go.
        return items.kind(self.item), self.field.slot.partition(" #")[0], name

    def own_key(self, aspect: str) -> int:
        """The slot of its element alone. Outside the content that is the same on each page."""
        step = self.change.step
        is_own = step and self.items.layout.is_content(self.block)
        return slot_key(aspect, step.track if step and is_own else self.place)

    def sign(self, key: int, noise: str | None, doubt: int) -> Sign:
        past, step = self.past, self.change.step
        is_first = not step or step.state.changes == 1 or (step.stayed > 0 and not step.since)
        # How long a text stood before it began to change says nothing of how long its values last.
        is_waking = is_first and past.stood_still and self.change.kind not in OF_TIME
        return Sign(
            key,
            noise,
            doubt,
            past.span,
            is_brief=past.span <= BRIEF,
            is_first=is_first,
            is_waking=is_waking,
            # New class names give an element a new slot, and earlier releases kept none.
            is_presumed=past.was_muted,
        )
