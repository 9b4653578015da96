"""One version's items, as they are stored."""

from collections.abc import Hashable, Iterable
from itertools import count
from operator import attrgetter
from typing import Literal

from msgspec import Struct

# card     one of several alike elements, or a <dt> with its <dd>
# row      of an HTML table
# member   of a JSON or XML list, or of a feed
# csv      a row of comma-separated text
# line     plain text in a list
# section  all that stands under a heading
Form = Literal["card", "row", "member", "csv", "line", "section"]
RECORDS: frozenset[Form] = frozenset({"card", "row", "member", "csv"})


class FoundItem(Struct, gc=False):
    """Items with the same `kind` and `place` are one list."""

    start: int
    stop: int
    node: int
    form: Form
    kind: str
    place: Hashable = None


class FieldChoice(Struct, array_like=True, frozen=True):
    """What has been learned of one kind of item: the slot of its title, and the slots that look
    like an id but were seen to be renumbered."""

    title: str
    unsteady: tuple[str, ...] = ()


class ItemColumns(Struct, array_like=True):
    # For each item, in reading order with the outer first: its blocks, its first element, its
    # list, and the item around it or -1.
    starts: list[int] = []
    stops: list[int] = []
    nodes: list[int] = []
    lists: list[int] = []
    parents: list[int] = []
    # For each list. A kind reads like a selector, such as "ul.jobs > li" or "$.plans[*]".
    forms: list[Form] = []
    kinds: list[str] = []
    # By kind.
    choices: dict[str, FieldChoice] = {}

    @classmethod
    def of(cls, found: Iterable[FoundItem]) -> "ItemColumns":
        """An item that reaches past the end of the one around it is cut there."""
        items = sorted(found, key=lambda item: (item.start, -item.stop, item.node))
        stops, parents, around = [item.stop for item in items], [-1] * len(items), list[int]()
        for n, item in enumerate(items):
            while around and stops[around[-1]] <= item.start:
                around.pop()
            if around:
                parents[n] = parent = around[-1]
                stops[n] = item.stop if item.stop < stops[parent] else stops[parent]
            around.append(n)
        places = list(map(attrgetter("form", "kind", "place"), items))
        lists = dict(zip(dict.fromkeys(places), count()))
        return cls(
            [item.start for item in items],
            stops,
            [item.node for item in items],
            list(map(lists.__getitem__, places)),
            parents,
            [form for form, _, _ in lists],
            [kind for _, kind, _ in lists],
        )
