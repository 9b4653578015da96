"""One version's items, as they are stored."""

from collections.abc import Hashable, Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

# card     one of several alike elements, or a <dt> with its <dd>
# row      of an HTML table
# member   of a JSON or XML list, or of a feed
# csv      a row of comma-separated text
# line     plain text in a list
# section  all that stands under a heading
Form = Literal["card", "row", "member", "csv", "line", "section"]
RECORDS: frozenset[Form] = frozenset({"card", "row", "member", "csv"})


class FoundItem(NamedTuple):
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
        columns, lists, around = cls(), dict[tuple[Form, str, Hashable], int](), list[int]()
        for item in sorted(found, key=lambda item: (item.start, -item.stop, item.node)):
            while around and columns.stops[around[-1]] <= item.start:
                around.pop()
            columns.parents.append(around[-1] if around else -1)
            columns.stops.append(min(item.stop, columns.stops[around[-1]]) if around else item.stop)
            around.append(len(columns.starts))
            columns.starts.append(item.start)
            columns.nodes.append(item.node)
            columns.lists.append(lists.setdefault((item.form, item.kind, item.place), len(lists)))
        columns.forms = [form for form, _, _ in lists]
        columns.kinds = [kind for _, kind, _ in lists]
        return columns
