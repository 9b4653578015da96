"""An item's own texts, each with a name."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice, takewhile

from msgspec import Struct

from pagetide.page import traits
from pagetide.page.items.columns import Form
from pagetide.page.items.csv_rows import CsvHeader, csv_header
from pagetide.page.items.names import words_of
from pagetide.page.items.tables import Grid
from pagetide.page.snapshot import FEEDS, ITEM
from pagetide.page.text import without_markup
from pagetide.page.tree import HEADINGS, Tree

HEADING, LINK_TEXT = "heading", "link text"
_LABELLED = re.compile(r"([^\W\d][^:：\d]{0,30}?) ?(?:: |：)(.+)")
_WORD = re.compile(r"\w")
_LONGEST_SPLIT = _LONGEST_NAME = 300
_MOST_STEPS = 8
# Class names that say how a text looks, and not what it is.
_STYLING = re.compile(r"col|row|text|font|flex|grid|hidden|visible|bold|small|.{1,2}|.*(ner|per)")


class Field(Struct, frozen=True, gc=False):
    """`slot` is the same for this field in each item of a list. `name` is for people."""

    slot: str
    name: str
    text: str
    block: int

    @property
    def numbered_name(self) -> str:
        """Its name, with a number if the item has an earlier field in the same slot."""
        number = self.slot.rpartition(" #")[2] if " #" in self.slot else ""
        return f"{self.name} #{number}" if number.isdecimal() else self.name


class FieldReader:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._page = tree, tree.page
        self._grids: dict[int, Grid] = {}

    def read(self, form: Form, node: int, blocks: Sequence[int]) -> list[Field]:
        """Of the item whose first element is `node`. A slot that repeats is numbered."""
        blocks = [block for block in blocks if self._page.texts[block]]
        if form == "csv":
            found = self._of_csv(blocks)
        elif self._page.media != "html":
            found = self._of_member(node, blocks)
        elif form == "row":
            found = self._of_row(node, blocks)
        else:
            found = self._of_card(node, blocks, is_prose=form == "section")
        fields = list(found)
        counts: dict[str, int] = {}
        for n, field in enumerate(fields):
            counts[field.slot] = count = counts.get(field.slot, 0) + 1
            if count > 1:
                fields[n] = Field(f"{field.slot} #{count}", field.name, field.text, field.block)
        return fields

    def _of_member(self, item: int, blocks: list[int]) -> Iterator[Field]:
        page, is_feed = self._page, self._page.media in FEEDS
        parents, tags, paths = page.parents, page.tags, dict[int, str]()
        for block in blocks:
            node, text = page.firsts[block], page.texts[block]
            name = tags[node].lstrip(".@") if node != item else "value"
            if is_feed and page.traits[block][:2] == "h2" and block == blocks[0]:
                yield Field(HEADING, "title", text, block)
                continue
            head, found, value = text.partition(": ")
            if found and (not is_feed or head == name.rpartition(":")[2]):
                text = value
            if node != item and parents[node] != item:
                if parents[node] not in paths:
                    above = takewhile(item.__lt__, self._tree.lineage(parents[node]))
                    steps = [tags[n].lstrip(".@") for n in islice(above, _MOST_STEPS)]
                    paths[parents[node]] = ".".join(reversed(steps))
                name = f"{paths[parents[node]]}.{name}".replace(f".{ITEM}", ITEM)[-_LONGEST_NAME:]
            text = text if is_feed else without_markup(text)
            yield Field(name, name.replace(ITEM, "") or "value", text or '""', block)

    def _of_csv(self, blocks: list[int]) -> Iterator[Field]:
        lines = (f"{self._page.texts[block]} " for block in blocks)
        delimiter, _, names = self._header
        cells = next(csv.reader(lines, delimiter=delimiter))
        for number, cell in enumerate(cells):
            name = names[number].strip() if number < len(names) else ""
            name = name or f"column {number + 1}"
            yield from [Field(name, name, cell.strip(), blocks[0])] if cell.strip() else ()

    @cached_property
    def _header(self) -> CsvHeader:
        return csv_header(self._page) or CsvHeader(",", 0, [])

    def _of_row(self, row: int, blocks: list[int]) -> Iterator[Field]:
        page = self._page
        table = next(node for node in self._tree.lineage(row) if page.tags[node] == "table")
        if table not in self._grids:
            self._grids[table] = Grid(self._tree, table)
        grid, cells = self._grids[table], self._tree.children(row)
        # A header that spans several rows comes before the row's own.
        header = next(reversed(list(takewhile(lambda cell: page.tags[cell] == "th", cells))), None)
        for block in blocks:
            cell = page.firsts[block]
            while cell > row and page.parents[cell] != row:
                cell = page.parents[cell]
            column = grid.columns.get(cell, 0)
            name = ", ".join(dict.fromkeys(grid.headers.get(column, ())))
            slot = HEADING if cell == header else f"column {column + 1}"
            yield Field(
                slot, name or ("value" if len(cells) == 2 else slot), page.texts[block], block
            )

    def _of_card(self, item: int, blocks: list[int], is_prose: bool) -> Iterator[Field]:
        """A text that is named by the one before it, or by its own first words, has that name. Any
        other has that of its class.

        >>> job = "<li><a href=/{0}>{0}</a> full time<p class=job-place>Oban<p>Pay: $20</li>".format
        >>> items(job("Cook") + job("Pilot"))
        Cook (text: full time; place: Oban; Pay: $20)
        Pilot (text: full time; place: Oban; Pay: $20)
        """
        page, label = self._page, ""
        for block in blocks:
            text, look = page.texts[block], traits.look(page.traits[block])
            is_first = block == blocks[0]
            if look in HEADINGS or (is_first and (is_prose or page.tags[item] == "dt")):
                yield Field(HEADING, "title", text, block)
            elif is_prose:
                yield Field("text", "text", text, block)
            elif block != blocks[-1] and not is_first and not label and self._is_label(block):
                label = text.rstrip(":： ")
            elif label:
                yield Field(label, label, text, block)
                label = ""
            else:
                yield from self._parts(item, block, is_alone=len(blocks) == 1)

    def _is_label(self, block: int) -> bool:
        page, text = self._page, self._page.texts[block]
        return len(text) <= 40 and (
            text.endswith((":", "：")) or page.tags[self._tree.owner(block)] in ("dt", "th")
        )

    def _parts(self, item: int, block: int, is_alone: bool) -> list[Field]:
        """One block may hold a title and a value, or a label and a value."""
        page = self._page
        text, name = page.texts[block], self._class_name(item, page.lasts[block])
        if len(text) > _LONGEST_SPLIT:
            return [Field(name, name, text, block)]
        slot, lead = _lead(text, page.traits[block])
        if lead and (slot == LINK_TEXT or is_alone):
            first = Field(slot, self._class_name(item, page.firsts[block]), lead, block)
            rest = text[len(lead) :].lstrip(" :：–—-,|·")
            return [first, Field(name, name, rest, block)] if _WORD.search(rest) else [first]
        if not ((":" in text or "：" in text) and (labelled := _LABELLED.fullmatch(text))):
            return [Field(name, name, text, block)]
        label, value = labelled.groups()
        if is_alone:
            return [Field(HEADING, "title", label, block), Field(name, name, value, block)]
        return [Field(label, label, value, block)]

    def _class_name(self, item: int, node: int) -> str:
        """The last word of the nearest class that says what its element is."""
        page = self._page
        for _ in range(3):
            if node <= item:
                break
            if (label := page.labels[node]) and (word := _telling_word(label)) is not None:
                return word
            node = page.parents[node]
        return "text"


@lru_cache(maxsize=4096)
def _telling_word(label: str) -> str | None:
    words = (words_of(name)[-1] for name in label.split() if name[0] == ".")
    return next((word for word in words if not _STYLING.fullmatch(word)), None)


def _lead(text: str, block_traits: str) -> tuple[str, str]:
    """The slot and the words of the link, or of the formatted run, that a text begins with."""
    if traits.SPAN not in block_traits:
        return "", ""
    first, *others = traits.spans(block_traits)
    link, words = first.link, first.text
    if link and others:
        words += "".join(span.text for span in takewhile(lambda span: span.link == link, others))
    words = traits.with_spaces(text, words)
    return LINK_TEXT if link else HEADING, words.rstrip(":：") if text.startswith(words) else ""
