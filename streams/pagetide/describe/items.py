"""From items and their edits to what records say of them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, islice

from pagetide.change.difference import Difference, absolute
from pagetide.change.groups import Group
from pagetide.change.inventory import Inventory, ItemDifference, ItemEdit
from pagetide.change.match.edits import NONE, Edit
from pagetide.describe.elements import describe
from pagetide.describe.excerpts import excerpts
from pagetide.model.limits import MAX_URL_LENGTH
from pagetide.model.records import ItemChange, ItemField, ItemOp
from pagetide.page.items.fields import Field
from pagetide.page.items.view import Items
from pagetide.page.text import clip
from pagetide.values.figures import figure_of
from pagetide.values.numbers import Number

# In an alert.
MOST_ITEMS, MOST_FIELDS = 200, 20
_LONGEST_TITLE, _LONGEST_NAME = 300, 200
_OF_A_HEADING = 0.4

_Pair = tuple[Field | None, Field | None]


def whole_item(
    items: Items, inventory: Inventory, item: int, url: str, op: ItemOp, *, is_brief: bool = False
) -> ItemChange:
    """With all its fields but the title and its copies. A brief one has few, and short texts."""
    change = bare_item(items, inventory, item, url, op)
    own, every = items.title_field(item), items.fields(item)
    first = every[: 2 * MOST_FIELDS] if is_brief else every
    fields = [
        field
        for field in first
        if field.text != change.title and (field != own or change.title not in field.text)
    ]
    pairs: list[_Pair] = [(field, None) if op == "removed" else (None, field) for field in fields]
    return _with_fields(
        change,
        (_field((items, items), was, now, is_brief) for was, now in pairs),
        len(pairs) + len(every) - len(first),
        is_brief,
    )


def bare_item(items: Items, inventory: Inventory, item: int, url: str, op: ItemOp) -> ItemChange:
    title, link = title_and_link(items, item, url)
    return ItemChange(op, inventory.keys[item], inventory.list_name(item), title, link, 0.0)


def title_and_link(items: Items, item: int, url: str) -> tuple[str, str | None]:
    link = items.link(item)
    link = absolute(link, items.layout.page, url) if link and len(link) <= MAX_URL_LENGTH else None
    return clip(items.title(item), _LONGEST_TITLE), link


def edited_item(
    changes: ItemDifference, each: ItemEdit, edits: Sequence[Edit], *, is_brief: bool = False
) -> ItemChange:
    """Of one that changed, only the fields that these edits are to."""
    difference = changes.difference
    if each.op != "changed":
        return whole_item(*changes.side(each), difference.url, each.op, is_brief=is_brief)
    change = bare_item(*changes.side(each), difference.url, each.op)
    moves = [edit for edit in edits if edit.op == "moved"]
    # The blocks of an item move together.
    told = [edit for edit in edits if edit.op != "moved"] + moves[:1]
    fields = [field for edit in told for field in _fields(difference, edit, is_brief)]
    return _with_fields(change, fields, len(fields), is_brief)


def item_changes(changes: ItemDifference, matters: Mapping[Edit, float]) -> list[ItemChange]:
    """An edit that was not judged counts as one half. Another order is no change."""
    found = []
    for each in changes.edits:
        item = edited_item(changes, each, each.edits)
        highest = max((matters.get(edit, 0.5) for edit in each.edits), default=0.0)
        item.matters = item_matters(changes, each, highest)
        found += [item] if item.fields or item.op != "changed" else []
    return found


def item_matters(changes: ItemDifference, each: ItemEdit, of_edits: float) -> float:
    """Where a mere heading comes or goes with the records under it, they are what matters."""
    items, _, item = changes.side(each)
    is_lesser = each.op != "changed" and is_mere_heading(items, item)
    return min(of_edits, _OF_A_HEADING) if is_lesser else of_edits


def is_mere_heading(items: Items, item: int) -> bool:
    """Whether it has no more than a title of its own, over records."""
    if not len(items.own_blocks(item)) <= 1 < len(items.blocks(item)):
        return False
    return items.is_record(item + 1) or is_mere_heading(items, item + 1)


def item_and_field(changes: ItemDifference, edits: Sequence[Edit]) -> tuple[int | None, str | None]:
    """The key of an element's first item, and its name as a field if that is a record."""
    inside = [each for each, _ in changes.around(edits).values()]
    if not inside:
        return None, None
    items, block = changes.difference.items_at(edits[0])
    is_field = (
        inside[0].op == "changed" and len(edits) == 1 and items.is_record(items.owners[block])
    )
    return inside[0].key, field_name(items, block) if is_field else None


def field_name(items: Items, block: int) -> str | None:
    return clip(field.numbered_name, _LONGEST_NAME) if (field := items.field_at(block)) else None


def field_names(items: Items, stop: int) -> dict[int, str | None]:
    """By block, as `field_name`, for the records that begin before `stop`. A title has none."""
    names: dict[int, str | None] = {}
    for item in compress(range(bisect_left(items.columns.starts, stop)), items.are_records):
        title = items.title_field(item)
        for field in items.fields(item):
            names[field.block] = None if field is title else field.numbered_name
    return {block: name and clip(name, _LONGEST_NAME) for block, name in names.items()}


def _with_fields(
    change: ItemChange, fields: Iterable[ItemField], count: int, is_brief: bool
) -> ItemChange:
    change.fields = list(islice(fields, MOST_FIELDS if is_brief else None))
    change.fields_omitted = count - len(change.fields)
    return change


def _fields(difference: Difference, edit: Edit, is_brief: bool) -> Iterator[ItemField]:
    """What is not text has the name "link", "image", "format" or "section"."""
    if edit.op == "moved":
        was, now = (clip(home, _LONGEST_TITLE) for home in difference.homes(edit))
        yield from [ItemField("section", was or None, now or None)] if was != now else ()
    elif (aspect := difference.aspects[edit]) == "text":
        pairs = _pairs(difference, edit)
        yield from (_field(difference.items, *pair, is_brief) for pair in pairs)
    else:
        tree, block = difference.side(edit)
        element = describe(difference, Group(tree.owner(block), [edit]))
        before = element.target_before or element.format_before or element.before
        yield ItemField(
            aspect, before, element.target_after or element.format_after or element.after
        )


def _pairs(difference: Difference, edit: Edit) -> list[_Pair]:
    """The fields of a block that differ. A label is no field, so it is given as a plain text."""
    sides = []
    for items, block in (difference.items[0], edit.old), (difference.items[1], edit.new):
        text = "" if block == NONE else items.layout.page.texts[block]
        sides.append(
            (items.fields_at(block) or [Field("text", "text", text, block)]) if text else []
        )
    if len(sides[0]) == 1 == len(sides[1]):
        return [(sides[0][0], sides[1][0])]
    were, are = ({field.slot: field for field in side} for side in sides)
    pairs = [(were.get(slot), are.get(slot)) for slot in are | were]
    return [(was, now) for was, now in pairs if not (was and now and was.text == now.text)]


def _field(
    items: tuple[Items, Items], was: Field | None, now: Field | None, is_brief: bool
) -> ItemField:
    named = now or was
    assert named, "a pair has a side"
    before, after = _own_text(items[0], was), _own_text(items[1], now)
    if is_brief:
        before, after = excerpts(before, after)
    field = ItemField(clip(named.numbered_name, _LONGEST_NAME), before or None, after or None)
    for number, name in (
        (_figure(items[0], was), "number_before"),
        (_figure(items[1], now), "number_after"),
    ):
        if number:
            setattr(field, name, number.value)
            field.currency = number.currency or field.currency
    return field


def _own_text(items: Items, field: Field | None) -> str:
    """A page may repeat the title before a row's details, for small screens."""
    if field is None or items.layout.page.media != "html":
        return field.text if field else ""
    item = items.owners[field.block]
    is_other = items.is_record(item) and field != items.title_field(item)
    return field.text.removeprefix(f"{items.title(item)} ") if is_other else field.text


def _figure(items: Items, field: Field | None) -> Number | None:
    if field is None:
        return None
    page = items.layout.page
    is_data = page.media not in ("html", "pdf")
    return figure_of(field.text, page.traits[field.block], is_machine_written=is_data)
