"""What the readers of feeds and sitemaps share: items that have an identity of their own."""

import re
from collections import Counter

from xxhash import xxh3_64_hexdigest

from pagetide.model.budget import Budget
from pagetide.page.readers.builder import Builder
from pagetide.page.readers.html.blocks import read_blocks
from pagetide.page.readers.html.document import flatten, parse
from pagetide.page.readers.html.nesting import HARMLESS_TAGS, check_nesting
from pagetide.page.text import tidy
from pagetide.page.traits import linked

# Feeds seldom say whether a text is HTML. "Handle <station> names" is not.
_HTML = re.compile(r"</[a-z][a-z0-9]*>|<(?:p|br|hr|img|li)\b[^<>]*>|&#?\w{2,8};", re.IGNORECASE)
# For each text that is HTML, for each tag, and for each two tags, since they may all be nested.
_PARSE_WORK, _TAG_WORK, _NESTING_WORK = 35, 2, 0.0003


class FeedItem:
    """Each of its nodes is labelled with its identity, and with the name of the node's field."""

    def __init__(self, builder: Builder, parent: int, tag: str, identity: str) -> None:
        self._builder, self._fields = builder, Counter[str]()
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

    def _field(self, tag: str) -> int:
        self._fields[tag] += 1
        return self._builder.node(self._node, tag, f"{self._id} {tag} {self._fields[tag]}")


def plain_title(text: str, budget: Budget) -> str:
    is_html = _HTML.search(text)
    return tidy(" ".join(t for t, _ in _html_blocks(text, budget)) if is_html else text)


def _html_blocks(html: str, budget: Budget) -> list[tuple[str, str]]:
    tags = html.count("<")
    budget.spend(_PARSE_WORK + tags * (_TAG_WORK + min(tags, HARMLESS_TAGS) * _NESTING_WORK))
    check_nesting(html.encode())
    page = read_blocks(flatten(parse(f"<body>{html}", None), with_facts=False))
    return [block for block in zip(page.texts, page.traits, strict=True) if block[1] != "title"]
