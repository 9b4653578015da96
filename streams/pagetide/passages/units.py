"""One version's content, in the units that passages are made of."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct
from xxhash import xxh32_intdigest

from pagetide.change.inventory import Inventory
from pagetide.page.items.view import NO_ITEM, Items
from pagetide.page.layout import Layout

_SENTENCE_END = re.compile(r"(?<=[.!?;] )|(?<=[。！？；])")


class Unit(Struct, gc=False):
    """`lines` are hashes. `item` is the key of the record that it is, or 0. `section` is that of
    the section or long record around it, and `headings` are the titles of all those."""

    text: str
    lines: list[int]
    blocks: Sequence[int]
    item: int
    section: int
    headings: tuple[str, ...]
    # Whether it is a record, or comes first under its heading or after a list.
    is_opening: bool = False
    is_heading: bool = False


class _Nesting(NamedTuple):
    record: int = NO_ITEM
    section: int = 0
    headings: tuple[str, ...] = ()
    heading_block: int = -1


def units_of(layout: Layout, inventory: Inventory, size: int) -> list[Unit]:
    page, items = layout.page, Items(layout, inventory.columns)
    nestings = _nestings(items, inventory, size)
    owners, texts = items.owners, page.texts
    blocks = (block for block in layout.content if texts[block] and not page.is_fact(block))
    units: list[Unit] = []
    for nesting, group in groupby(blocks, lambda block: nestings[owners[block]]):
        first, place = len(units), (nesting.section, nesting.headings)
        if (record := nesting.record) != NO_ITEM:
            own = list(group)
            text = (" | " if items.form(record) == "row" else "\n").join(texts[b] for b in own)
            lines = [line_hash(texts[block]) for block in own]
            units.append(Unit(text, lines, own, inventory.keys[record], *place))
        else:
            for block in group:
                for line in lines_of(texts[block], size):
                    units.append(Unit(line, [line_hash(line)], (block,), 0, *place))
                    units[-1].is_heading = block == nesting.heading_block
        units[first].is_opening = True
    return units


def lines_of(text: str, size: int) -> Iterator[str]:
    """Together they are the text again.

    >>> list(lines_of("It rains. The ferry stays in the harbour.", 20))
    ['It rains. ', 'The ferry stays in ', 'the harbour.']
    """
    for sentence in [text] if len(text) <= size else _SENTENCE_END.split(text):
        start = 0
        while len(sentence) - start > size:
            stop = sentence.rfind(" ", start + 1, start + size) + 1 or start + size
            yield sentence[start:stop]
            start = stop
        if start < len(sentence):
            yield sentence[start:]


def line_hash(text: str) -> int:
    return xxh32_intdigest(text.encode())


def text_of(units: Sequence[Unit]) -> str:
    blocks = groupby(units, lambda unit: unit.blocks[0])
    return "\n".join("".join(unit.text for unit in same) for _, same in blocks).strip()


def _nestings(items: Items, inventory: Inventory, size: int) -> list[_Nesting]:
    """For each item, and then for NO_ITEM."""
    nestings = [_Nesting()] * (len(items) + 1)
    for item, parent in enumerate(items.columns.parents):
        nesting, blocks = nestings[parent], items.blocks(item)
        if nesting.record == NO_ITEM and items.form(item) != "line":
            if items.is_record(item) and items.layout.length(blocks) + 3 * len(blocks) <= size:
                nesting = nesting._replace(record=item)
            else:
                headings = (*nesting.headings, *filter(None, [items.title(item)]))
                heading_block = -1 if items.is_record(item) else blocks.start
                nesting = _Nesting(NO_ITEM, inventory.keys[item], headings, heading_block)
        nestings[item] = nesting
    return nestings
