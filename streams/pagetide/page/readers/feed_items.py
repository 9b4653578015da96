"""What the readers of feeds and sitemaps share: items that have an identity of their own."""

import re
from functools import lru_cache

from xxhash import xxh3_64_hexdigest

from pagetide.model.budget import Budget
from pagetide.model.errors import BadInput
from pagetide.page.readers.builder import Builder
from pagetide.page.readers.html.blocks import read_blocks
from pagetide.page.readers.html.document import flatten, parse
from pagetide.page.readers.html.nesting import HARMLESS_TAGS, check_nesting
from pagetide.page.snapshot import Snapshot
from pagetide.page.text import tidy
from pagetide.page.traits import linked

# Feeds seldom say whether a text is HTML. "Handle <station> names" is not.
_HTML = re.compile(r"</[a-z][a-z0-9]*>|<(?:p|br|hr|img|li)\b[^<>]*>|&#?\w{2,8};", re.IGNORECASE)
# Other XML in a string would lose its names and attributes.
_MARKUP = re.compile(r"</(?:a|div|p|span|li|td|h[1-6]|b|i|em|strong)>|<(?:br|img)\b[^<>]*>", re.I)
# Nothing that version 3 reads differently is of use in a fragment.
_EMBEDDED_PARSER = 2
_LONGEST_REMEMBERED = 4000
# For each text that is HTML, for each tag, and for each two tags, since they may all be nested.
_PARSE_WORK, _TAG_WORK, _NESTING_WORK = 35, 2, 0.0003


class FeedItem:
    """Each of its nodes is labelled with its identity, and with the name of the node's field."""

    def __init__(self, builder: Builder, parent: int, tag: str, identity: str) -> None:
        self._builder = builder
        self._fields: dict[str, int] = {}
        self._id = xxh3_64_hexdigest(identity.encode())
        self._node = builder.node(parent, tag, self._id)

    def title(self, tag: str, text: str, link: str | None, *, may_be_html: bool = True) -> None:
        text = plain_title(text, self._builder.budget) if may_be_html else tidy(text)
        if shown := text or tidy(link or ""):
            self._builder.block(self._field(tag), shown, "h2" + linked(text and shown, link))

    def body(self, tag: str, text: str, *, is_html: bool | None = None) -> None:
        node = self._field(tag)
        if is_html or (is_html is None and _HTML.search(text)):
            blocks = _html_blocks(text, self._builder.budget)
        else:
            blocks = [(line, "") for line in map(tidy, re.split(r"\n\s*\n", text)) if line]
        for block in blocks:
            self._builder.block(node, *block)

    def value(self, tag: str, name: str, text: str, link: str = "") -> None:
        node = self._field(tag)
        if text := tidy(text):
            shown = tidy(f"{name}: {text}") if name else text
            self._builder.block(node, shown, linked(shown, link))

    @property
    def is_empty(self) -> bool:
        return not self._fields

    def _field(self, tag: str) -> int:
        number = self._fields[tag] = self._fields.get(tag, 0) + 1
        return self._builder.node(self._node, tag, f"{self._id} {tag} {number}")


def plain_title(text: str, budget: Budget) -> str:
    is_html = _HTML.search(text)
    return tidy(" ".join(t for t, _ in _html_blocks(text, budget)) if is_html else text)


def embedded_html(text: str, budget: Budget) -> Snapshot | None:
    """A string that is HTML, if the budget allows reading it."""
    if not _MARKUP.search(text) or not budget.allows(2 * _work(text)):
        return None
    try:
        page = _read_html(text)
    except BadInput:
        return None
    return page if page.texts else None


def _work(html: str) -> float:
    tags = html.count("<")
    return _PARSE_WORK + tags * (_TAG_WORK + min(tags, HARMLESS_TAGS) * _NESTING_WORK)


def _html_blocks(html: str, budget: Budget) -> list[tuple[str, str]]:
    budget.spend(_work(html))
    page = _read_html(html)
    return [block for block in zip(page.texts, page.traits, strict=True) if block[1] != "title"]


def _read_html(html: str) -> Snapshot:
    """The snapshot is shared."""
    return _read_short_html(html) if len(html) <= _LONGEST_REMEMBERED else _read_any_html(html)


# Most items of a feed are the same at its next change.
@lru_cache(maxsize=512)
def _read_short_html(html: str) -> Snapshot:
    return _read_any_html(html)


def _read_any_html(html: str) -> Snapshot:
    check_nesting(html.encode())
    return read_blocks(flatten(parse(f"<body>{html}", None), _EMBEDDED_PARSER, with_facts=False))


def file_of(address: str) -> str:
    """An address without its host and query, for a text that links to all of it."""
    return address.partition("?")[0].rstrip("/").rpartition("/")[2]
