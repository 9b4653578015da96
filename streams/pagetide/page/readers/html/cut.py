"""Cutting the markup of a flattened body into blocks and nodes, as packed columns.

The markup is what the parser writes for its tree, and so is regular: each element is closed, each
value is in double quotes, and "<" only begins a tag or a comment. A tag with "_" before it stands
for one that the parser would have written otherwise. native/cut.c does the same, far quicker.
"""

import re
from array import array
from collections.abc import Iterable
from html import unescape
from typing import NamedTuple

from pagetide.model.limits import MAX_READ_CHARACTERS
from pagetide.page import kernel
from pagetide.page.readers.builder import too_much_text
from pagetide.page.snapshot import BLOCK_TAGS, BODY, EMBEDS, LOOKS
from pagetide.page.text import spaced
from pagetide.page.traits import IMAGE, LINK, SPAN, TEXT

IMAGE_TAGS = frozenset({"img", "video", "audio", "source", "embed", "input", *EMBEDS})
# Of those that are shown, the ones that are written with no end tag.
VOID_TAGS = "area basefont bgsound br col embed frame hr img input keygen source track wbr".split()
# The attribute with the letters of an element's formats that its tag does not give.
STATE = "pagetide-state"

# Tags that look alike share a letter.
_FORMATS = {
    tag: letter
    for letter, tags in {
        "b": "b strong",
        "i": "i em cite dfn var",
        "u": "u ins",
        "s": "s strike del",
        "c": "code kbd samp tt",
        "+": "big",
        "-": "small",
        "v": "sub",
        "^": "sup",
        "m": "mark",
    }.items()
    for tag in tags.split()
}
_NAMES = ("class", "id", "role", "colspan", "rowspan")
_TOKEN = re.compile(
    r'([^<]+)|<(/)[^>]*>|<!--.*?-->|<\?[^>]*>|<([^ >]+)((?: .[^=]*="[^"]*")*+)>', re.DOTALL
)
_ATTRIBUTE = re.compile(r' (.[^=]*)="([^"]*)"', re.DOTALL)
_NO_SEPARATORS = str.maketrans("", "", SPAN + LINK + TEXT)


class Columns(NamedTuple):
    """The body's part of a snapshot. Numbers are arrays of 32-bit integers. Texts are UTF-8, not
    yet in NFC, with a zero byte between each two and after each of a table."""

    texts: bytes
    traits: bytes
    firsts: bytes
    lasts: bytes
    parents: bytes
    starts: bytes
    stops: bytes
    # For each node its place in a table, and the table.
    tag_numbers: bytes
    tags: bytes
    name_numbers: bytes
    # The values of the attributes in _NAMES, still escaped, each with a quote after it.
    names: bytes


def cut(markup: bytes, has_title: bool, parts_links: bool) -> Columns:
    """The title counts as the first block. `parts_links` puts a space between links that touch."""
    function = kernel.compiled.cut if kernel.compiled else _cut_in_python
    if (columns := function(markup, has_title, parts_links, MAX_READ_CHARACTERS)) is None:
        raise too_much_text()
    return Columns(*columns)


def _cut_in_python(markup: bytes, has_title: bool, parts_links: bool, room: int) -> Columns | None:
    """None once the traits have more bytes than `room`."""
    walk = _Walk(has_title, parts_links)
    for token in _TOKEN.finditer(markup.decode()):
        text, is_end, tag, attributes = token.groups()
        if text:
            walk.read(unescape(text))
        elif tag:
            walk.open(tag, dict(_ATTRIBUTE.findall(attributes)))
        if is_end or tag in VOID_TAGS:
            walk.close()
        if walk.trait_bytes > room:
            return None
    return walk.columns()


class _Open(NamedTuple):
    """An open element, and what its text inherits. A link or a label is a `control`: by its target
    if it has one, and else by its node."""

    node: int
    tag: str = ""
    look: str = ""
    formats: str = ""
    link: str = ""
    control: str | int | None = None


class _Walk:
    def __init__(self, has_title: bool, parts_links: bool) -> None:
        self._blocks, self._parts_links = int(has_title), parts_links
        self._texts: list[list[str]] = []
        self._traits: list[str] = []
        self.trait_bytes = 0
        self._firsts, self._lasts, self._parents, self._starts, self._stops = (
            array("i") for _ in range(5)
        )
        self._tags: list[str] = []
        self._names: list[str] = []
        self._open = [_Open(BODY)]
        self._in_block, self._last_style = False, ""
        # The control that has just ended, with no text since.
        self._ended: str | int | None = None

    def read(self, text: str) -> None:
        own = self._open[-1]
        if not text.isspace():
            if not self._in_block:
                self._begin_block(own.look, own.node)
            self._lasts[-1], self._in_block, self._ended = own.node, True, None
            if style := own.formats + own.link:
                start = "" if style == self._last_style else f"{SPAN}{style}{TEXT}"
                self._add_traits(start + _squeezed(text))
            self._last_style = style
        if self._in_block:
            self._texts[-1].append(text)

    def open(self, written: str, values: dict[str, str]) -> None:
        outer, tag = self._open[-1], written.removeprefix("_")
        self._parents.append(outer.node)
        self._starts.append(self._blocks)
        self._stops.append(self._blocks)
        self._tags.append(written)
        self._names.append("".join(f'{values.get(name, "")}"' for name in _NAMES))
        node, link, control = BODY + len(self._tags), outer.link, None
        formats = "".join(sorted({*outer.formats, *_FORMATS.get(tag, ""), *values.get(STATE, "")}))
        if tag in BLOCK_TAGS:
            self._in_block = False
        elif tag in ("a", "label"):
            control = values.get("href", node) if tag == "a" else node
            link = LINK + _squeezed(unescape(control)) if isinstance(control, str) else link
            if self._parts_links and self._ended not in (None, control):
                self.read(" ")
        elif tag in IMAGE_TAGS:
            source = values.get("src") or values.get("data-src") or values.get("srcset") or ""
            if source or values.get("alt"):
                source, alt = (_spaced(unescape(each)) for each in (source, values.get("alt", "")))
                self._begin_block(f"{IMAGE}{SPAN}{source}{link}{TEXT}{alt}", node)
        look = tag if tag in LOOKS else outer.look
        self._open.append(_Open(node, tag, look, formats, link, control))

    def close(self) -> None:
        own = self._open.pop()
        self._stops[own.node - BODY - 1] = self._blocks
        if own.tag in BLOCK_TAGS:
            self._in_block = False
        elif own.control is not None and self._lasts and self._lasts[-1] >= own.node:
            self._ended = own.control

    def columns(self) -> Columns:
        texts = "\0".join(spaced("".join(pieces)) for pieces in self._texts)
        numbers = self._firsts, self._lasts, self._parents, self._starts, self._stops
        return Columns._make(
            (
                texts.encode(),
                "".join(self._traits).encode(),
                *(column.tobytes() for column in numbers),
                *_table(self._tags),
                *_table(self._names),
            )
        )

    def _begin_block(self, traits: str, node: int) -> None:
        self._add_traits("\0" * bool(self._texts) + traits)
        self._texts.append([])
        self._firsts.append(node)
        self._lasts.append(node)
        self._blocks, self._in_block, self._last_style = self._blocks + 1, False, ""

    def _add_traits(self, traits: str) -> None:
        self._traits.append(traits)
        self.trait_bytes += len(traits.encode())


def _spaced(text: str) -> str:
    return spaced(text).translate(_NO_SEPARATORS)


def _squeezed(text: str) -> str:
    return _spaced(text).replace(" ", "")


def _table(values: Iterable[str]) -> tuple[bytes, bytes]:
    known: dict[str, int] = {}
    numbers = array("i", (known.setdefault(value, len(known)) for value in values))
    return numbers.tobytes(), "".join(f"{value}\0" for value in known).encode()
