"""Following each item from version to version, under a key that it keeps."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, count, filterfalse, islice, repeat

from msgspec import Struct, field
from xxhash import xxh3_64_intdigest

from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE, Edit, are_alike
from pagetide.change.match.items import FREE, signature
from pagetide.model.budget import PAIRING
from pagetide.model.records import ItemOp
from pagetide.page.items.columns import ItemColumns
from pagetide.page.items.view import NO_ITEM, Items

MOST_DEPARTED = 1000
_LONGEST_NAME = 200
_SIGNATURE_WORK = 12


class Inventory(Struct, array_like=True):
    """A page's items. `since` is when each first came, or 0 if it was there from the start."""

    columns: ItemColumns = field(default_factory=ItemColumns)
    keys: list[int] = []
    since: list[float] = []
    # For each list: the kind that it first had, numbered if another list had that too.
    names: list[str] = []
    last_key: int = 0
    # The key and `since` of the items that have left, by a hash of their signatures. Oldest first.
    departed: dict[int, tuple[int, float]] = {}

    @classmethod
    def of(cls, columns: ItemColumns) -> "Inventory":
        size = len(columns.starts)
        return cls(columns, list(range(1, size + 1)), [0] * size, _named(columns, {}), size)

    def list_name(self, item: int) -> str:
        return self.names[self.columns.lists[item]]


class ItemEdit(Struct, frozen=True, gc=False):
    """`old` and `new` are items, or NO_ITEM. `edits` are those of its own blocks. One that is
    `present` has none: its blocks were there before, but were not seen to be an item."""

    op: ItemOp
    key: int
    old: int
    new: int
    edits: list[Edit]


class ItemDifference:
    """What became of the items of `earlier` in the new version of a difference, fetched `at`.

    >>> job = "<li><a href=/{0}>{0}</a><p>Oban</li>".format
    >>> cook, pilot, mate = map(job, ("Cook", "Pilot", "Mate"))
    >>> show_items(cook + pilot + mate, mate + cook, pilot + cook + job("Diver"))
    returned 2 Pilot
    added 4 Diver
    removed 3 Mate
    """

    def __init__(self, earlier: Inventory, difference: Difference, at: float) -> None:
        self.difference, self.earlier = difference, earlier
        self._old, self._new = old, new = difference.items
        sources = difference.item_match.sources | self._sources_by_blocks()
        of_gone, of_present = self._own_edits(
            successors := dict(zip(sources.values(), sources, strict=True))
        )

        departed, serials = dict(earlier.departed), count(earlier.last_key + 1)
        # Most items have a source and no edit.
        origins = list(map(sources.get, range(len(new)), repeat(NO_ITEM)))
        keys = list(map([*earlier.keys, 0].__getitem__, origins))
        since = list(map([*earlier.since, 0].__getitem__, origins))
        self.edits: list[ItemEdit] = []
        unmatched = compress(count(), map(NO_ITEM.__eq__, origins))
        for j in sorted({*of_present, *unmatched} - {NO_ITEM}):
            edits, i = of_present.get(j, []), origins[j]
            op: ItemOp = "changed"
            if i == NO_ITEM:
                known = departed.pop(self._hash(new, j), None) if departed else None
                op = "returned" if known else "added"
                keys[j], since[j] = known or (next(serials), at)
                if not self._has_come(j, edits):
                    op = "changed" if edits else "present"
                    since[j] = 0 if since[j] == at else since[j]
            self.edits.append(ItemEdit(op, keys[j], i, j, edits))

        gone = list(filterfalse(successors.__contains__, range(len(old))))
        for i in gone:
            edits = of_gone.get(i, [])
            self.edits.append(ItemEdit("removed", earlier.keys[i], i, NO_ITEM, edits))
        for i in gone[:MOST_DEPARTED]:
            departed[self._hash(old, i)] = earlier.keys[i], earlier.since[i]
        departed.pop(0, None)
        for oldest in list(islice(departed, max(len(departed) - MOST_DEPARTED, 0))):
            del departed[oldest]
        columns = difference.item_match.columns
        names = _named(columns, self._carried_names(sources))
        self.inventory = Inventory(columns, keys, since, names, next(serials) - 1, departed)

    @cached_property
    def by_edit(self) -> dict[Edit, list[ItemEdit]]:
        """An edit is in two items where a line gave way to another. The new one comes first."""
        found = defaultdict(list)
        for each in self.edits:
            for edit in each.edits:
                found[edit].append(each)
        return dict(found)

    def around(self, edits: Iterable[Edit]) -> dict[int, tuple[ItemEdit, list[Edit]]]:
        """By key, the items that these edits are in, each with its share of them."""
        found: dict[int, tuple[ItemEdit, list[Edit]]] = {}
        for edit in edits:
            for each in self.by_edit.get(edit, ()):
                found.setdefault(each.key, (each, []))[1].append(edit)
        return found

    def has_whole_parent(self, each: ItemEdit) -> bool:
        """Whether it came or went together with the item around it."""
        items, inventory, item = self.side(each)
        parent = items.columns.parents[item]
        return each.op != "changed" and parent != NO_ITEM and inventory.keys[parent] in self._whole

    @cached_property
    def _whole(self) -> set[int]:
        return {each.key for each in self.edits if each.op != "changed" and each.edits}

    def side(self, each: ItemEdit) -> tuple[Items, Inventory, int]:
        """The version that has the item, the new one if both do, and its number there."""
        if each.new == NO_ITEM:
            return self._old, self.earlier, each.old
        return self._new, self.inventory, each.new

    def _sources_by_blocks(self) -> dict[int, int]:
        """An item that was not matched as a record goes with its first block that stayed the same,
        if most of them did, or with its title if that was edited."""
        old, new, match = self._old, self._new, self.difference.item_match
        starts, held = new.columns.starts, match.owners[1]
        before, after = old.layout.page.texts, new.layout.page.texts
        origins, old_owners, new_owners = (
            self.difference.origins,
            [*old.owners, NO_ITEM],
            new.owners,
        )
        were_sections, are_sections = (
            [form == "section" for form in side.columns.forms] for side in (old, new)
        )
        sources, taken = {}, {NO_ITEM, *match.sources.values()}
        for j in filterfalse(match.sources.__contains__, range(len(new))):
            # Most often its first block is its own, and has the text that it had.
            lead = starts[j]
            was = origins[lead] if lead < len(after) and new_owners[lead] == j else NONE
            if was != NONE and before[was] == after[lead] != "":
                i = old_owners[was] if held[lead] == FREE else NO_ITEM
            else:
                i = old_owners[self._origin(new.own_blocks(j))]
            if (
                i not in taken
                and were_sections[old.columns.lists[i]] == are_sections[new.columns.lists[j]]
            ):
                sources[j] = i
                taken.add(i)
        return sources

    def _origin(self, blocks: Sequence[int]) -> int:
        """The old block that stands for an item with these blocks, or NONE."""
        if not blocks or self.difference.item_match.owners[1][blocks[0]] != FREE:
            return NONE
        before, after = self._old.layout.page.texts, self._new.layout.page.texts
        origins = self.difference.origins
        lead = next((block for block in blocks if after[block]), blocks[0])
        was = origins[lead]
        if was != NONE and (before[was] == after[lead] or are_alike(before[was], after[lead])):
            return was
        same = [origins[b] for b in blocks if origins[b] != NONE and before[origins[b]] == after[b]]
        return same[0] if 2 * len(same) >= len(blocks) else NONE

    def _own_edits(self, successors: dict[int, int]) -> tuple[dict[int, list[Edit]], ...]:
        """By old item for those that left, and by new item for those that are there."""
        were, are = defaultdict[int, list[Edit]](list), defaultdict[int, list[Edit]](list)
        # NONE finds the last entry.
        olds, news = [*self._old.owners, NO_ITEM], [*self._new.owners, NO_ITEM]
        for edit in self.difference.edits if len(self._old) or len(self._new) else ():
            i, j = olds[edit.old], news[edit.new]
            are[j].append(edit)
            if i not in successors:
                were[i].append(edit)
            elif successors[i] != j:
                are[successors[i]].append(edit)
        return were, are

    def _has_come(self, item: int, edits: list[Edit]) -> bool:
        """Whether an item with no source is new, and was not only found in this version."""
        texts, blocks = self._new.layout.page.texts, self._new.own_blocks(item)
        lead = next((block for block in blocks if texts[block]), None)
        return any(edit.new == lead or lead is None for edit in edits) or not blocks

    def _hash(self, items: Items, item: int) -> int:
        """0 where the work budget does not allow it."""
        if not self.difference.budget.allows(
            _SIGNATURE_WORK * len(items.own_blocks(item)), PAIRING
        ):
            return 0
        return xxh3_64_intdigest(repr(signature(items, item)).encode()) >> 16 or 1

    def _carried_names(self, sources: dict[int, int]) -> dict[int, str]:
        """A list has the name of the old one that most of its items came from."""
        old, new = self._old.columns.lists, self._new.columns.lists
        names, taken = dict[int, str](), set[int]()
        pairs = zip(
            map(old.__getitem__, sources.values()), map(new.__getitem__, sources), strict=True
        )
        for (was, now), _ in Counter(pairs).most_common():
            if now not in names and was not in taken:
                names[now] = self.earlier.names[was]
                taken.add(was)
        return names


def _named(columns: ItemColumns, carried: dict[int, str]) -> list[str]:
    names, taken, numbers = [], set(carried.values()), Counter[str]()
    for n, kind in enumerate(columns.kinds):
        name, kind = carried.get(n), kind[-_LONGEST_NAME:]
        while name is None:
            numbers[kind] += 1
            free = kind if numbers[kind] == 1 else f"{kind} #{numbers[kind]}"
            name = None if free in taken else free
        names.append(name)
    return names
