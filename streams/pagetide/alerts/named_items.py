"""The items that an alert's element is in, and which of them its summary names."""

from collections.abc import Sequence
from itertools import islice

from pagetide.change.inventory import ItemDifference, ItemEdit
from pagetide.change.match.edits import Edit
from pagetide.describe.items import edited_item, is_mere_heading, item_matters
from pagetide.model.records import ItemChange


def alert_items(
    changes: ItemDifference, edits: Sequence[Edit], matters: float, most: int
) -> list[ItemChange]:
    found = []
    for each, own in islice(changes.around(edits).values(), most):
        found.append(item := edited_item(changes, each, own, is_brief=True))
        item.matters = item_matters(changes, each, matters)
    return found


def named_items(changes: ItemDifference, edits: Sequence[Edit]) -> dict[int, str]:
    """The keys of the records that an element is in, or of the records and sections that came or
    went with it. Each has its section's heading, if its like stand under other headings too."""
    named = {}
    for each, _ in changes.around(edits).values() if edits[0].op != "moved" else ():
        items, _, item = changes.side(each)
        if each.op == "changed":
            is_named = items.is_record(item)
        else:
            is_detail = changes.has_whole_parent(each) and not is_mere_heading(
                items, items.columns.parents[item]
            )
            is_named = edits[0].op != "changed" and items.form(item) != "line" and not is_detail
        if is_named and items.title(item):
            is_spread = items.kind(item) in items.spread_kinds
            parent = items.title(items.columns.parents[item])
            named[each.key] = parent if is_spread and parent != items.main_heading else ""
    return named


def is_whole(changes: ItemDifference, edits: Sequence[Edit]) -> bool:
    """Whether an element is part of a record or a section that came or went."""
    for each in changes.by_edit.get(edits[0], ()) if edits[0].op in ("added", "removed") else ():
        items, _, item = changes.side(each)
        return each.op != "changed" and items.form(item) != "line"
    return False


def is_detail(changes: ItemDifference, edits: Sequence[Edit]) -> bool:
    """Whether an element came or went as part of a larger item, which stands for it."""
    inside: list[ItemEdit] = changes.by_edit.get(edits[0], [])
    return any(map(changes.has_whole_parent, inside)) and not named_items(changes, edits)
