"""A block's context: what it belongs to, in the page's own words."""

import re
from bisect import bisect_left
from functools import cached_property
from itertools import islice

from pagetide.page import traits
from pagetide.page.snapshot import BODY, FEEDS
from pagetide.page.tree import HEADINGS, Tree

_CELLS = ("td", "th")
_ITEMS = ("li", "article")
# Best first.
_NAMING_KEYS = ("name", "title", "label", "headline", "sku", "code", "key", "slug", "id")
_MOST_CARD_BLOCKS = 30
_MOST_NAME_LENGTH = 120
_MOST_HEADINGS_BACK = 50
_MOST_ROWS_BACK = 3
_MOST_LINES_BACK = 500
_MOST_MEMBERS = 200
_LETTER = re.compile(r"[^\W\d_]")


class Contexts:
    """Finds them in one version of a page."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self._page = tree, tree.page
        self._header_rows: dict[int, list[int]] = {}

    def of(self, node: int, own: range) -> str:
        """Of the element `node`, whose own blocks are `own`. Empty where it has none."""
        page = self._page
        if page.is_fact(own.start):
            return traits.spans(page.traits[own.start])[0].text
        if page.media in FEEDS:
            return self._item_title(node, own)
        if page.media in ("json", "xml"):
            return self._member_name(node, own)
        if page.media != "html" or node < BODY:
            return ""
        return (
            self._cell(node) or self._term(node) or self._card(node, own) or self.section(own.start)
        )

    @cached_property
    def main_heading(self) -> str:
        page = self._page
        return next((page.texts[b] for b in self._tree.headings if page.traits[b][:2] == "h1"), "")

    def column_header(self, node: int) -> str:
        """Empty unless the node is in a table with a row of headings."""
        tree, page = self._tree, self._page
        cell = self._around(node, _CELLS)
        if cell is None or (table := self._around(cell, ("table",))) is None:
            return ""
        cells = tree.children(row := page.parents[cell])
        for header in self._headers(table):
            # Spans are not kept, so only a row with as many cells can be lined up.
            if header < row and len(headers := tree.children(header)) == len(cells):
                return self._text(headers[bisect_left(cells, cell)])
        return ""

    def section(self, block: int) -> str:
        """The heading of the block's section. A heading is in the section of a higher one."""
        page = self._page
        if page.media == "text":
            return self._paragraph_start(block)
        rank = look if (look := traits.look(page.traits[block])) in HEADINGS else "h7"
        earlier = range(bisect_left(self._tree.headings, block) - 1, -1, -1)
        for heading in (self._tree.headings[n] for n in islice(earlier, _MOST_HEADINGS_BACK)):
            if page.traits[heading][:2] < rank and not self._is_of_another_part(heading, block):
                return page.texts[heading]
        return ""

    def _paragraph_start(self, block: int) -> str:
        """In plain text, a paragraph's first line stands for its heading."""
        lines, first = self._page.firsts, block
        while first > max(block - _MOST_LINES_BACK, 0) and lines[first - 1] == lines[first] - 1:
            first -= 1
        return self._page.texts[first] if block - _MOST_LINES_BACK < first < block else ""

    def _cell(self, node: int) -> str:
        tree, page = self._tree, self._page
        if (cell := self._around(node, _CELLS)) is None:
            return ""
        if len(tree.blocks(cell)) > _MOST_CARD_BLOCKS:
            return ""  # a table that lays out the page
        before = [c for c in tree.children(page.parents[cell])[:_MOST_CARD_BLOCKS] if c < cell]
        texts = list(map(self._text, before))
        is_header = bool(before) and page.tags[before[0]] == "th"
        row = next(
            (t for t in texts if t and (is_header or _LETTER.search(t))), next(iter(texts), "")
        )
        return ", ".join(
            t for t in (row, self.column_header(cell)) if 0 < len(t) <= _MOST_NAME_LENGTH
        )

    def _headers(self, table: int) -> list[int]:
        """A table's first rows that are headings, the lowest first."""
        if table not in self._header_rows:
            tree, tags = self._tree, self._page.tags
            parts = (tree.children(c) if tags[c] != "tr" else [c] for c in tree.children(table))
            rows = islice((r for part in parts for r in part if tags[r] == "tr"), _MOST_ROWS_BACK)
            self._header_rows[table] = [row for row in rows if self._is_header(row)][::-1]
        return self._header_rows[table]

    def _is_header(self, row: int) -> bool:
        tree, page = self._tree, self._page
        cells = [cell for cell in tree.children(row) if tree.blocks(cell)]
        in_head = page.tags[page.parents[row]] == "thead"
        return bool(cells) and (in_head or all(page.tags[cell] == "th" for cell in cells))

    def _term(self, node: int) -> str:
        if (definition := self._around(node, ("dd",))) is None:
            return ""
        terms = self._tree.children_by(self._page.parents[definition], kind=False).get("dt", [])
        index = bisect_left(terms, definition)
        return self._text(terms[index - 1]) if index else ""

    def _card(self, node: int, own: range) -> str:
        """The heading of the small item that holds the node, or else its first words."""
        tree, page = self._tree, self._page
        first_words = ""
        for card in tree.lineage(node):
            blocks = tree.blocks(card)
            if card <= BODY or len(blocks) > _MOST_CARD_BLOCKS:
                break
            if len(blocks) <= len(own) or not self._is_item(card):
                continue
            headings = [block for block in blocks if page.traits[block][:2] in HEADINGS]
            if len(headings) > 1 and headings[1] < own.start:
                return ""  # it has sections
            if headings and headings[0] not in own and page.traits[headings[0]][:2] != "h1":
                return page.texts[headings[0]]
            if headings:
                break
            texts = (page.texts[block] for block in range(blocks.start, own.start))
            name = next(filter(_LETTER.search, texts), "")
            first_words = first_words or (name if len(name) <= _MOST_NAME_LENGTH else "")
        return first_words

    def _is_item(self, node: int) -> bool:
        tree, page = self._tree, self._page
        alike = tree.children_by(page.parents[node], kind=True)[tree.kind(node)]
        return page.tags[node] in _ITEMS or len(alike) > 1

    def _is_of_another_part(self, heading: int, block: int) -> bool:
        """Whether a heading is that of a neighbouring card, a menu or the like."""
        tree, page = self._tree, self._page
        shared = tree.common(page.firsts[heading], page.firsts[block])
        for node in tree.lineage(page.firsts[heading]):
            if node <= shared:
                break
            if page.tags[node] in ("nav", "aside", "footer", "main", "section", *_ITEMS):
                return len(tree.blocks(node)) > 1 and page.traits[heading][:2] != "h1"
        return False

    def _member_name(self, node: int, own: range) -> str:
        """The value of a member such as "name", in the nearest object or element that has one."""
        tree, page = self._tree, self._page
        for above in tree.lineage(node):
            members = tree.children(above)[:_MOST_MEMBERS]
            tree.budget.spend(len(members) / 2)
            named = {
                page.tags[member].lstrip(".@").rpartition(":")[2].lower(): blocks.start
                for member in members
                if len(blocks := tree.blocks(member)) == 1
            }
            if (block := next((named[k] for k in _NAMING_KEYS if k in named), None)) is None:
                continue
            if block not in own:
                return page.texts[block].partition(": ")[2]
        return ""

    def _item_title(self, node: int, own: range) -> str:
        page = self._page
        identity = page.item_of(own.start)
        items = (n for n in self._tree.lineage(node) if identity and page.labels[n] == identity)
        first = next((page.starts[item] for item in items), own.start)
        return page.texts[first] if first not in own and page.traits[first][:2] == "h2" else ""

    def _around(self, node: int, tags: tuple[str, ...]) -> int | None:
        return next((n for n in self._tree.lineage(node) if self._page.tags[n] in tags), None)

    def _text(self, node: int) -> str:
        blocks = self._tree.blocks(node)[:_MOST_CARD_BLOCKS]
        return " ".join(filter(None, self._page.texts[blocks.start : blocks.stop]))
