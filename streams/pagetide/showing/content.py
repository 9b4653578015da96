"""A snapshot as HTML. Only its texts and the names of a few tags are used, so it is inert."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from ada_url import join_url

from pagetide.describe.markup import Html, join, link, tag
from pagetide.page import traits
from pagetide.page.snapshot import BODY, Snapshot
from pagetide.page.tree import HEADINGS, Tree

_STRUCTURE = HEADINGS | {*"table tr td th caption ul ol li dl dt dd blockquote pre".split()}
_FORMATS = {
    "b": "b",
    "i": "i",
    "u": "u",
    "s": "s",
    "c": "code",
    "v": "sub",
    "^": "sup",
    "m": "mark",
}
# Only the innermost are kept, since a page may nest its lists without end.
_DEEPEST = 24

# A block, with the structural nodes around it from the outermost on.
_Nested = tuple[list[int], int]


class PageText:
    def __init__(self, page: Snapshot, url: str) -> None:
        self._page, self._tree, self._base = page, Tree(page), url
        self._base = self._absolute(page.base or url) or url
        # Its main heading, which long menus may stand before.
        tops = (n for n, name in enumerate(page.tags) if name == "h1" and self._tree.blocks(n))
        self.start = next(tops, None) if page.media == "html" else None

    def shown(self) -> Html:
        page = self._page
        blocks = self._tree.blocks(BODY)
        if page.media == "bytes":
            return tag("p.soft", page.unread or "This file has no text that pagetide can read.")
        if page.media in ("json", "xml"):
            return self._values(blocks)
        if page.media in ("feed", "json_feed"):
            items = groupby(blocks, page.item_of)
            return join(*(tag("article", *map(self._block, item)) for _, item in items))
        return join(*self._nested([(self._around(block), block) for block in blocks], 0))

    def declared(self) -> Html:
        """What it tells machines and does not show, such as a price in JSON-LD."""
        facts = range(self._page.stops[BODY], len(self._page.texts))
        return self._values(facts) if facts else Html()

    def _values(self, blocks: range) -> Html:
        def row(block: int) -> Html:
            node = self._tree.owner(block)
            # A value's text begins with the keys above it, which its path has too.
            tags = [self._page.tags[each] for each in self._tree.lineage(node)][::-1]
            keys = "".join(name for name in tags if name.startswith("."))[1:]
            text = self._page.texts[block].removeprefix(f"{keys}: ")
            return tag("tr", tag("td.path", self._tree.path(node)), tag("td", text, dir="auto"))

        return tag("table.values", *map(row, blocks))

    def _around(self, block: int) -> list[int]:
        if self._page.media != "html":
            return []
        lineage = self._tree.lineage(self._tree.owner(block))
        return [node for node in lineage if self._page.tags[node] in _STRUCTURE][:_DEEPEST][::-1]

    def _nested(self, blocks: list[_Nested], depth: int) -> Iterator[Html]:
        for nodes, run in groupby(blocks, lambda each: each[0][depth : depth + 1]):
            if not nodes:
                yield from (self._block(block) for _, block in run)
            elif self._page.tags[nodes[0]] == "tr":
                yield tag("tr", *self._cells(nodes[0], list(run), depth + 1))
            else:
                yield self._element(nodes[0], *self._nested(list(run), depth + 1))

    def _cells(self, row: int, blocks: list[_Nested], depth: int) -> Iterator[Html]:
        """An empty cell has no block, and without it a figure would stand in another's column."""
        empty = [cell for cell in self._tree.children(row) if not self._tree.blocks(cell)]
        for nodes, run in groupby(blocks, lambda each: each[0][depth : depth + 1]):
            while nodes and empty and empty[0] < nodes[0]:
                yield self._element(empty.pop(0))
            yield from self._nested(list(run), depth)
        yield from map(self._element, empty)

    def _element(self, node: int, *children: Html) -> Html:
        name = self._page.tags[node]
        if name not in _STRUCTURE:
            return Html()
        if span := self._page.spans.get(node):
            return tag(name, *children, colspan=span[0], rowspan=span[1])
        element = tag(name, *children, **{"id": "start"} if node == self.start else {})
        return tag("div.scroll", element) if name == "table" else element

    def _block(self, block: int) -> Html:
        text, packed = self._page.texts[block], self._page.traits[block]
        if image := traits.image(packed):
            source = self._absolute(image.formats)
            return tag(
                "div.block.image", link(source, f"Image: {image.text}" if image.text else "Image")
            )
        return tag("div.block", *self._formatted(text, packed), dir="auto") if text else Html()

    def _formatted(self, text: str, packed: str) -> Iterator[str]:
        """A span's text has no spaces, so it is looked for among the others."""
        places = [n for n, character in enumerate(text) if not character.isspace()]
        bare, found, done = "".join(text.split()), 0, 0
        for span in traits.spans(packed):
            if not span.text or (start := bare.find(span.text, found)) < 0:
                continue
            found = start + len(span.text)
            yield text[done : places[start]]
            words = join(text[places[start] : (done := places[found - 1] + 1)])
            for name in filter(None, map(_FORMATS.get, span.formats)):
                words = tag(name, words)
            yield link(span.link and self._absolute(span.link), words)
        yield text[done:]

    def _absolute(self, target: str) -> str | None:
        with suppress(ValueError):
            return str(join_url(self._base, target))
        return None
