"""HTML and XHTML."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress
from functools import cached_property
from typing import Any

import turbohtml
from xxhash import xxh3_64_intdigest

from pagetide.page import kernel
from pagetide.page.layout import Layout
from pagetide.page.media import declared_encoding
from pagetide.page.readers.html.blocks import read_blocks
from pagetide.page.readers.html.document import Document, flatten, parse, title_of
from pagetide.page.readers.html.facts import facts_in
from pagetide.page.readers.html.nesting import check_nesting
from pagetide.page.readers.html.scopes import Selected, facts_at, find_scopes, select
from pagetide.page.readers.html.script_data import script_data
from pagetide.page.readers.json_paths import Search, is_json_path
from pagetide.page.readers.plain import json_scopes, read_value
from pagetide.page.readers.reader import Reader
from pagetide.page.readers.xml_tree import as_html, decode_xml, parse_xml
from pagetide.page.shells import own_texts
from pagetide.page.snapshot import Scope, Snapshot

_TITLE_END = re.compile(rb"</title\s*>", re.IGNORECASE)
_EMPTY_RAW_TEXT = re.compile(r"<(script|style|title|textarea|iframe|noscript)\b([^<>]*)/>")
# Characters. A page with no more may be a shell with a heading.
_LITTLE, _FAR_MORE = 80, 5
_DECLARED_WITHIN, _NOT_ASCII = 1024, bytes(range(0x80, 0x100))
_BYTE_ORDER_MARKS = (BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)
_UNLIKE_ASCII = ("UTF-16LE", "UTF-16BE", "ISO-2022-JP", "replacement")


class HtmlReader(Reader):
    # The data of its scripts, if that is what was read.
    _data: Any = None
    # Whether it was read, and says so little that its scripts count.
    _is_little = False

    def read(self) -> Snapshot:
        """A page that says next to nothing itself is read as the JSON in its scripts."""
        page = read_blocks(self._document[0])
        texts = own_texts(Layout(page)) if self.source.parser > 2 else None
        self._is_little = texts is not None and sum(map(len, texts)) <= _LITTLE
        if texts is None or not self._is_little or b"<script" not in self.source.raw:
            return page
        found = script_data(self._parse(declared_encoding(self.source.content_type)))
        data = found[0].value if len(found) == 1 else {each.name: each.value for each in found}
        if not (found and data and isinstance(data, dict | list)):
            return page
        # A short page may have its settings in a script.
        if any(texts) and len(repr(data)) < _FAR_MORE * max(sum(map(len, texts)), _LITTLE):
            return page
        if any(texts):
            data = {
                **(data if isinstance(data, dict) else {"data": data}),
                "(page)": [*filter(None, texts)],
            }
        with suppress(RecursionError):
            page, self._data = read_value(data, self.source.parser, page.title), data
        return page

    @property
    def fingerprint(self) -> int:
        """Where its scripts count, only the same bytes are sure to read the same."""
        return self.source.digest if self._is_little else self._fingerprint

    @property
    def gate(self) -> int:
        """Once it is parsed, the encoding must have been the one that the gate took it to have."""
        is_as_taken = "_tree" not in vars(self) or self.encoding == self._certain_encoding
        return self._gate if is_as_taken and not self._is_little else 0

    @cached_property
    def _gate(self) -> int:
        """A selector may go by any attribute."""
        source = self.source
        encoding = self._certain_encoding
        is_known = isinstance(source.content, str) or encoding is not None
        if not kernel.compiled or source.selectors or source.parser < 3 or not is_known:
            return 0
        left = kernel.compiled.gate(source.raw)
        return (
            xxh3_64_intdigest(left[0], xxh3_64_intdigest((encoding or "").encode())) if left else 0
        )

    @cached_property
    def _certain_encoding(self) -> str | None:
        """Of bytes that declare one in which markup is ASCII. Any byte may sway a guess."""
        content, declared = self.source.content, declared_encoding(self.source.content_type)
        if isinstance(content, str):
            return None
        mark = next((mark for mark in _BYTE_ORDER_MARKS if content.startswith(mark)), b"")
        start = mark + content[:_DECLARED_WITHIN].translate(None, _NOT_ASCII)
        found = turbohtml.parse(start, encoding=declared).encoding
        is_default = found == "windows-1252" and not declared
        return None if is_default or found in _UNLIKE_ASCII else found

    @cached_property
    def _fingerprint(self) -> int:
        return self._document[0].fingerprint

    @cached_property
    def scopes(self) -> dict[str, Scope]:
        if self.snapshot.media != "html":
            return json_scopes(self, self._data)
        document, selected = self._document
        scopes = find_scopes(selected, document, self.snapshot) if selected else {}
        search = Search(len(self.source.raw), self.slow)
        for path in filter(is_json_path, self.source.selectors):
            if path not in self.slow and (scope := facts_at(path, document, self.snapshot, search)):
                scopes[path] = scope
        return scopes

    @property
    def encoding(self) -> str | None:
        return self._tree.encoding

    @property
    def title(self) -> str | None:
        return self._document[0].title

    @property
    def title_end(self) -> int | None:
        return self.title_tag_end if self.title_tag_end and self.title is not None else None

    @cached_property
    def title_tag_end(self) -> int | None:
        return match.end() if (match := _TITLE_END.search(self.source.raw)) else None

    def probe_title(self, usual_encoding: str | None) -> str | None:
        if not _TITLE_END.search(self.source.raw):
            return None
        return title_of(self._parse(declared_encoding(self.source.content_type) or usual_encoding))

    @cached_property
    def _tree(self) -> turbohtml.Document:
        return self._parse(declared_encoding(self.source.content_type))

    @cached_property
    def _document(self) -> tuple[Document, dict[str, Selected]]:
        # Selectors must see the tree as it was served, and flattening strips it.
        found = {s: select(self._tree, s) for s in self.source.selectors if not is_json_path(s)}
        selected = {selector: each for selector, each in found.items() if each.elements or each.own}
        paths, search = self.source.paths, Search(len(self.source.raw), self.slow)
        data = script_data(self._tree) if paths and self.source.parser > 2 else []
        facts = facts_in(
            data, lambda value: {at for path in paths for at in search.locations(path, value)}
        )
        return flatten(self._tree, self.source.parser, more_facts=facts), selected

    def _parse(self, encoding: str | None) -> turbohtml.Document:
        check_nesting(self.source.raw)
        return parse(self.source.content, encoding)


class XhtmlReader(HtmlReader):
    """Parsed as XML, and then read like HTML. Where it is not well-formed, it is parsed as HTML
    with its empty scripts closed: they would swallow the rest of the page."""

    @property
    def gate(self) -> int:
        return 0

    def _parse(self, encoding: str | None) -> turbohtml.Document:
        check_nesting(self.source.raw)
        text = decode_xml(self.source.content, self.source.content_type)
        root = parse_xml(text)
        html = as_html([root]) if root else _EMPTY_RAW_TEXT.sub(r"<\1\2></\1>", text)
        return parse(f"<!doctype html>{html}", None)
