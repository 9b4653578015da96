"""An alert's changes as a person is shown them."""

from pagetide.model.records import Alert, ElementChange, ItemChange, Notice

_NOT_TEXT = ("link", "image", "format", "section")


def entries_of(record: Alert | Notice) -> list[ItemChange | ElementChange]:
    """Its elements in their order, with an item in place of those that are in it. An item that is
    only text with no link says no more than its elements, so they stay."""
    items = record.items if isinstance(record, Alert) else []
    waiting = [item for item in items if _says_more(item)]
    told = {item.key for item in waiting}
    entries: list[ItemChange | ElementChange] = []
    for element in record.elements:
        if element.item not in told:
            entries.append(element)
        # Items are in the order of their first elements, and an element may hold several.
        first = next((n for n, item in enumerate(waiting) if item.key == element.item), -1)
        entries += waiting[: first + 1]
        del waiting[: first + 1]
    return entries + list(waiting)


def _says_more(item: ItemChange) -> bool:
    if item.op != "changed":
        return bool(item.link or item.fields)
    names = {field.name.partition(" #")[0] for field in item.fields}
    return bool(names and (item.link or names - {"text", "title", "value", *_NOT_TEXT}))
