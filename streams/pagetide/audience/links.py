"""A page's links to its own site, and where on the page each one stands or stood.

target  a hash of the page that a link leads to
part    what clicks add up for: a list, or else one block. It is known by a number
stay    a time for which a link stood in one part

The stays that have ended are kept with the page's content. So a click finds its part whether it is
applied before or after the fetches around it.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate, chain, islice
from typing import NamedTuple

from msgspec import Struct
from xxhash import xxh32_intdigest

from pagetide.change.difference import absolute
from pagetide.change.inventory import Inventory, ItemDifference
from pagetide.change.match.edits import NONE, Edit
from pagetide.change.rates.history import History
from pagetide.model.errors import BadInput
from pagetide.model.urls import canonical_url, site_of
from pagetide.page import traits
from pagetide.page.items.view import NO_ITEM, Items
from pagetide.page.snapshot import Snapshot

# The end of a stay that goes on.
STILL_THERE = 1 << 40
MOST_PAST_LINKS = 1024
_MOST_LINKS = 5000
# In horizons.
_PAST_KEPT = 1.5
# A part's number is a track's id, or this plus a hash of a list's name or of a block's place. That
# of a block with no track is negative, and holds for one version.
_NAMED = 1 << 32
_PLACE_DEPTH = 4


class Stay(NamedTuple):
    """From the fetch that first had the link, or 0 for the first of all, to the next without."""

    target: int
    part: int
    came: int
    left: int


class Links(Struct, array_like=True):
    """Those of the version with this `content_seq`, past ones included, by their targets.
    `parts` gives today's part for each number that a part has gone by."""

    content_seq: int
    stays: dict[int, list[Stay]]
    parts: dict[int, int]


class PageParts:
    """The part of each block of one version."""

    def __init__(self, items: Items, inventory: Inventory, history: History) -> None:
        self._items, self._inventory, self._history = items, inventory, history
        self._lists = list(map(_number, inventory.names))

    def of(self, block: int) -> int:
        history, item = self._history, self._items.owners[block]
        return self._list_around(item) or history.lists[block] or history.own[block] or -1 - block

    def home(self, block: int) -> int:
        """Its list or its place. Unlike a track, that does not go with a block that leaves."""
        return self._list_around(self._items.owners[block]) or self.place(block)

    def place(self, block: int) -> int:
        """For whatever comes to stand where it does."""
        tree = self._items.layout
        nodes = islice(tree.lineage(tree.owner(block)), _PLACE_DEPTH)
        return _number(" ".join(map(tree.kind, nodes)))

    def _list_around(self, item: int) -> int:
        while item != NO_ITEM and self._items.form(item) == "section":
            item = self._items.columns.parents[item]
        return 0 if item == NO_ITEM else self._lists[self._items.columns.lists[item]]

    def links(self, url: str, past: list[Stay], content_seq: int) -> Links:
        page, history = self._items.layout.page, self._history
        parts = list(map(self.of, range(len(page.texts))))
        stays, ends = defaultdict(list), _ends(past)
        present = (
            (block, target)
            for block in range(len(parts))
            for target in targets_of(page, block, url)
        )
        numbers = {
            number: part
            for column in (history.own, history.lists, parts)
            for number, part in zip(column, parts, strict=True)
            if number > 0
        }
        for stay in past:
            stays[stay.target].append(stay)
        for block, target in islice(present, _MOST_LINKS):
            came = max(int(history.born_at[block]), ends.get((target, part := parts[block]), 0))
            stays[target].append(Stay(target, part, came, STILL_THERE))
            numbers.setdefault(self.place(block), part)
        return Links(content_seq, dict(stays), numbers)


@lru_cache(maxsize=8192)
def target_of(address: str, site: str) -> int | None:
    """None for an address on another site. Spellings that servers redirect between are one.

    >>> len({target_of(each, "a.org") for each in ("http://www.a.org/x/#y", "https://a.org/x")})
    1
    """
    with suppress(BadInput):
        scheme, _, host, rest = canonical_url(address).split("/", 3)
        if site_of(f"{scheme}//{host}/") == site:
            path, _, query = rest.partition("?")
            name = f"{host.removeprefix('www.')}/{path.rstrip('/')}?{query}"
            return xxh32_intdigest(name.encode())
    return None


def targets_of(page: Snapshot, block: int, url: str) -> Iterator[int]:
    """A link to a place in the page itself has none."""
    for link in traits.links(page.traits[block])[:_MOST_LINKS]:
        target = target_of(absolute(link, page, url), site := site_of(url))
        if target is not None and target != target_of(url, site):
            yield target


def parts_of(
    items: ItemDifference, histories: tuple[History, History]
) -> tuple[PageParts, PageParts]:
    """Of the old version and the new, which is also the order of `histories`."""
    old, new = items.difference.items
    was = PageParts(old, items.earlier, histories[0])
    return was, PageParts(new, items.inventory, histories[1])


def after_version(
    past: list[Stay],
    items: ItemDifference,
    histories: tuple[History, History],
    at: float,
    horizon_s: float,
) -> list[Stay]:
    """`past` with the stays that a new version has ended, the latest last."""
    difference, old = items.difference, items.difference.old.page
    edits = [e for e in difference.edits if e.old != NONE and traits.LINK in old.traits[e.old]]
    if not edits:
        return past
    counts = accumulate(old.traits[edit.old].count(traits.LINK) for edit in edits[:_MOST_LINKS])
    del edits[bisect_left(list(counts), _MOST_LINKS) + 1 :]
    (was, now), ends, left = parts_of(items, histories), _ends(past), int(at)

    def ended(edit: Edit) -> Iterator[Stay]:
        if not (targets := list(targets_of(old, edit.old, difference.url))):
            return
        part, new = was.home(edit.old), 0 if edit.new == NONE else now.of(edit.new)
        if new and part == now.home(edit.new):
            if edit.op == "moved":
                return
            part = new if new > 0 else part
        born_at = int(histories[0].born_at[edit.old])
        for target in targets:
            yield Stay(target, part, max(born_at, ends.get((target, part), 0)), left)
            if edit.op == "moved" and new > 0:
                # A block that moves keeps its age, so this notes when it came to its new part.
                yield Stay(target, new, left, left)

    # By their ends, so that a link whose block keeps being edited has one stay.
    oldest = at - _PAST_KEPT * horizon_s
    stays = {(each.target, each.part, each.left): each for each in past if each.left > oldest}
    for stay in islice(chain.from_iterable(map(ended, edits)), MOST_PAST_LINKS):
        earlier = stays.pop((stay.target, stay.part, stay.came), stay)
        stays.setdefault((stay.target, stay.part, stay.left), stay._replace(came=earlier.came))
    return list(stays.values())[-MOST_PAST_LINKS:]


def _ends(past: list[Stay]) -> dict[tuple[int, int], int]:
    """By target and part, when the latest stay ended. The next one there began no sooner."""
    return {(stay.target, stay.part): stay.left for stay in past}


def _number(name: str) -> int:
    return _NAMED + xxh32_intdigest(name.encode())
