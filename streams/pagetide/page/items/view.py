"""Questions about one version's items. An item is given by its number in the columns."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, count, filterfalse
from operator import attrgetter

from pagetide.page import traits
from pagetide.page.items.columns import RECORDS, FieldChoice, Form, ItemColumns
from pagetide.page.items.fields import HEADING, Field, FieldReader
from pagetide.page.items.names import is_id_name, is_link_name, is_title_name
from pagetide.page.items.titles import title_slot
from pagetide.page.layout import Layout
from pagetide.page.snapshot import FEEDS, ITEM

NO_ITEM = -1
# The slot of a feed's guid, and of the key under which a JSON object stands in a map.
DECLARED = ""
_SAMPLED_ITEMS = 24
# So many of an item's fields are looked at for its title, its link and its id.
_MOST_SEARCHED = 400
_LONGEST_ECHO = 6
_BLOCK = attrgetter("block")


class Items:
    """Works out only what is asked, and remembers it."""

    def __init__(self, layout: Layout, columns: ItemColumns) -> None:
        self.layout, self.columns = layout, columns
        self.choices = dict(columns.choices)
        self._reader = FieldReader(layout)
        self._own: dict[int, list[int]] = {}
        self._fields: dict[int, list[Field]] = {}
        self._repeated: dict[int, set[str]] = {}
        self._id_slots: dict[str, list[str]] = {}
        self._titles: dict[int, tuple[Field | None, str]] = {}
        self._links: dict[int, str | None] = {}
        # For each list, and then for each item and for NO_ITEM.
        are_records = [form in RECORDS for form in columns.forms]
        self.are_records = [*map(are_records.__getitem__, columns.lists), False]

    def __len__(self) -> int:
        return len(self.columns.starts)

    def form(self, item: int) -> Form:
        return self.columns.forms[self.columns.lists[item]]

    def kind(self, item: int) -> str:
        return self.columns.kinds[self.columns.lists[item]]

    def is_record(self, item: int) -> bool:
        return self.are_records[item]

    def blocks(self, item: int) -> range:
        return range(self.columns.starts[item], self.columns.stops[item])

    def own_blocks(self, item: int) -> Sequence[int]:
        """Without those of the items inside it."""
        blocks, parents = self.blocks(item), self.columns.parents
        if item + 1 == len(parents) or parents[item + 1] != item:
            return blocks
        if item not in self._own:
            self._own[item] = [block for block in blocks if self.owners[block] == item]
        return self._own[item]

    @cached_property
    def owners(self) -> list[int]:
        """For each block, the innermost item that holds it, or NO_ITEM."""
        owners = [NO_ITEM] * len(self.layout.page.texts)
        for item, start, stop in zip(count(), self.columns.starts, self.columns.stops):
            if stop == start + 1:
                owners[start] = item
            else:
                owners[start:stop] = [item] * (stop - start)
        return owners

    @cached_property
    def members(self) -> list[list[int]]:
        """For each list, its items."""
        members: list[list[int]] = [[] for _ in self.columns.kinds]
        for item, list_ in enumerate(self.columns.lists):
            members[list_].append(item)
        return members

    @cached_property
    def by_kind(self) -> dict[str, list[int]]:
        """The records."""
        found: defaultdict[str, list[int]] = defaultdict(list)
        for form, kind, members in zip(
            self.columns.forms, self.columns.kinds, self.members, strict=True
        ):
            if form in RECORDS:
                found[kind] += members
        return dict(found)

    @cached_property
    def spread_kinds(self) -> set[str]:
        """The kinds of record that stand in more than one item, as under Open and under Closed."""
        parent = self.columns.parents.__getitem__
        return {kind for kind, items in self.by_kind.items() if len(set(map(parent, items))) > 1}

    @property
    def text_counts(self) -> Counter[str]:
        return self.layout.text_counts

    @cached_property
    def main_heading(self) -> str:
        page = self.layout.page
        return next((page.texts[b] for b in self.layout.headings if page.traits[b][:2] == "h1"), "")

    def fields(self, item: int) -> list[Field]:
        if item not in self._fields:
            node, blocks = self.columns.nodes[item], self.own_blocks(item)
            self._fields[item] = self._reader.read(self.form(item), node, blocks)
        return self._fields[item]

    def fields_at(self, block: int) -> list[Field]:
        """A block is one field, unless it is a row of CSV or begins with its item's title."""
        fields = [] if (item := self.owners[block]) == NO_ITEM else self.fields(item)
        return fields[
            bisect_left(fields, block, key=_BLOCK) : bisect_right(fields, block, key=_BLOCK)
        ]

    def field_at(self, block: int) -> Field | None:
        fields = [] if (item := self.owners[block]) == NO_ITEM else self.fields(item)
        after = bisect_right(fields, block, key=_BLOCK)
        return fields[after - 1] if after and fields[after - 1].block == block else None

    def repeated(self, item: int) -> set[str]:
        """The slots of the fields that it has several of."""
        if item not in self._repeated:
            later = {field.slot for field in self.fields(item) if " #" in field.slot}
            self._repeated[item] = later | {slot.rpartition(" #")[0] for slot in later}
        return self._repeated[item]

    def title_field(self, item: int) -> Field | None:
        """That of its list's choice. An item without it takes its heading or its first words."""
        return self._titled(item)[0]

    def title(self, item: int) -> str:
        if item == NO_ITEM:
            return ""
        if self.form(item) == "section":
            return self.layout.page.texts[self.columns.starts[item]]
        return self._titled(item)[1]

    def link(self, item: int) -> str | None:
        """As the page spells it: the title's link, or else the item's first."""
        if item not in self._links:
            self._links[item] = self._link(item)
        return self._links[item]

    def choose(self, kind: str, choice: FieldChoice) -> None:
        if kind in self.choices and self.choices[kind].title != choice.title:
            for item in self.by_kind.get(kind, ()):
                self._titles.pop(item, None)
                self._links.pop(item, None)
        self.choices[kind] = choice

    def _titled(self, item: int) -> tuple[Field | None, str]:
        if (known := self._titles.get(item)) is None:
            field, key = self._title_field(item), self._key_in_map(item)
            is_named = field is not None and (not key or is_title_name(field.name))
            known = self._titles[item] = field, _once(field.text) if field and is_named else key
        return known

    def _title_field(self, item: int) -> Field | None:
        fields = self._first_fields(item)
        if self.are_records[item]:
            for slot in (self.choice(self.kind(item)).title, HEADING):
                for field in fields:
                    if field.slot == slot:
                        return field
            worded = (field for field in fields if any(map(str.isalpha, field.text[:40])))
            return next(worded, fields[0] if fields else None)
        return fields[0] if fields else None

    def _link(self, item: int) -> str | None:
        page, form = self.layout.page, self.form(item)
        if form == "section":
            return None
        title = self.title_field(item)
        if page.media == "html" or page.media in FEEDS:
            if title is None:
                return None
            # An overlay that repeats the title often carries the link.
            blocks = self.own_blocks(item)[:_MOST_SEARCHED] if form == "card" else [title.block]
            other = None
            for block in blocks:
                is_title = page.texts[block].startswith(title.text)
                if traits.LINK in page.traits[block] and (is_title or other is None):
                    link = next(filterfalse(_leads_nowhere, traits.links(page.traits[block])), None)
                    if link and is_title:
                        return link
                    other = other or link
            return other
        addresses = [
            f for f in self._first_fields(item) if f.text.startswith(("http://", "https://", "/"))
        ]
        named = (
            field for field in addresses if is_link_name(field.name) and ITEM not in field.slot
        )
        return next((field.text for field in sorted(named, key=lambda f: len(f.slot))), None)

    def identifier(self, item: int) -> tuple[str, str] | None:
        """The slot and the value of what it declares as its id, unless that was seen to change."""
        page, kind = self.layout.page, self.kind(item)
        unsteady = self.choice(kind).unsteady
        declared = page.labels[self.columns.nodes[item]] if page.media in FEEDS else ""
        if (declared := declared or self._key_in_map(item)) and DECLARED not in unsteady:
            return DECLARED, declared
        for slot in self._ids_of(kind):
            for field in self._first_fields(item) if slot not in unsteady else ():
                if field.slot == slot:
                    return slot, field.text
        return None

    def choice(self, kind: str) -> FieldChoice:
        if kind not in self.choices:
            self.choices[kind] = FieldChoice(self.chosen_title(kind))
        return self.choices[kind]

    def chosen_title(self, kind: str, earlier: str | None = None) -> str:
        is_ordered = self.layout.page.media != "json"
        return title_slot(self._sample(kind), is_ordered, earlier)

    def _first_fields(self, item: int) -> list[Field]:
        fields = self._fields.get(item) or self.fields(item)
        return fields if len(fields) <= _MOST_SEARCHED else fields[:_MOST_SEARCHED]

    def _sample(self, kind: str) -> list[list[Field]]:
        items = self.by_kind.get(kind, [])
        return list(map(self._first_fields, items[:: len(items) // _SAMPLED_ITEMS + 1]))

    def _ids_of(self, kind: str) -> list[str]:
        """The slots that are called an id and have another value in each item. `id` comes first."""
        if kind not in self._id_slots:
            sample, values = self._sample(kind), defaultdict(set)
            for field in chain(*sample):
                if is_id_name(field.name) and ITEM not in field.slot:
                    values[field.slot].add(field.text)
            slots = [slot for slot, texts in values.items() if len(texts) == len(sample)]
            self._id_slots[kind] = sorted(slots, key=lambda slot: ("." in slot, len(slot)))
        return self._id_slots[kind]

    def _key_in_map(self, item: int) -> str:
        is_in_map = self.layout.page.media != "html" and self.kind(item).endswith(".*")
        return self.layout.page.tags[self.columns.nodes[item]][1:] if is_in_map else ""


def _once(title: str) -> str:
    """A title may have a second copy, for small screens or for screen readers.

    >>> _once("Night cook Night cook"), _once("Bora Bora")
    ('Night cook', 'Bora Bora')
    """
    half = title[: len(title) // 2]
    return half if len(half) > _LONGEST_ECHO and title in (half * 2, f"{half} {half}") else title


def _leads_nowhere(link: str) -> bool:
    return link == "#" or link.startswith("javascript:")
