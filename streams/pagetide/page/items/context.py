"""A block's context: what it belongs to, in the page's own words."""

from bisect import bisect_left

from pagetide.page import traits
from pagetide.page.items.names import is_title_name
from pagetide.page.items.view import NO_ITEM, Items

_LONGEST_NAME = 120
_MOST_LINES_BACK = 500
_MOST_MEMBERS = 200


def context_of(items: Items, own: range) -> str:
    """Of an element with these blocks: its item's title, and in a table its column's headers. A
    title, or a whole item, belongs to the item around it. Empty where it has none."""
    page = items.layout.page
    if page.is_fact(own.start):
        return traits.spans(page.traits[own.start])[0].text
    item = _around(items, own)
    if item == NO_ITEM and page.media in ("json", "xml"):
        return _name_beside(items, own)
    names = [
        items.title(item),
        column_of(items, own.start) if item == items.owners[own.start] else "",
    ]
    return ", ".join(
        name for name in names if name and (len(names) == 1 or len(name) <= 2 * _LONGEST_NAME)
    )


def column_of(items: Items, block: int) -> str:
    """The headers over a block in a table, if it has any."""
    item = items.owners[block]
    field = items.field_at(block) if item != NO_ITEM and items.form(item) == "row" else None
    return field.name if field and field.name not in (field.slot, "value") else ""


def section_of(items: Items, block: int) -> str:
    """The heading of the block's section. A heading is in the section of a higher one. In plain
    text, a paragraph's first line stands for its heading."""
    page, item = items.layout.page, items.owners[block]
    if page.media == "text" and item == NO_ITEM:
        # The blank lines before a block are as many as those before its paragraph.
        lines, earliest = page.firsts, max(block - _MOST_LINES_BACK, 0)
        first = bisect_left(
            range(block), lines[block] - block, earliest, key=lambda b: lines[b] - b
        )
        return page.texts[first] if block - _MOST_LINES_BACK < first < block else ""
    while item != NO_ITEM and (items.form(item) != "section" or items.blocks(item)[0] == block):
        item = items.columns.parents[item]
    return items.title(item)


def _around(items: Items, own: range) -> int:
    """The innermost item that holds these blocks, and whose title is not among them."""
    item = items.owners[own.start]
    while item != NO_ITEM:
        is_section = items.form(item) == "section"
        title = None if is_section else items.title_field(item)
        at = title.block if title else items.columns.starts[item]
        if at not in own and own.stop <= items.columns.stops[item] and items.form(item) != "line":
            break
        item = items.columns.parents[item]
    return item


def _name_beside(items: Items, own: range) -> str:
    """Outside any list: the value of a member such as "name", in the nearest object with one."""
    tree, page = items.layout, items.layout.page
    for above in tree.lineage(page.firsts[own.start]):
        members = tree.children(above)[:_MOST_MEMBERS]
        tree.budget.spend(len(members) / 2)
        for member in members:
            blocks = tree.blocks(member)
            if len(blocks) == 1 and blocks.start not in own and is_title_name(page.tags[member]):
                return page.texts[blocks.start].partition(": ")[2]
    return ""
