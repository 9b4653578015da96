"""HTML and XHTML."""

import re
from functools import cached_property

import turbohtml

from pagetide.page.media import declared_encoding
from pagetide.page.readers.html.blocks import read_blocks
from pagetide.page.readers.html.document import Document, flatten, parse, title_of
from pagetide.page.readers.html.nesting import check_nesting
from pagetide.page.readers.html.scopes import Selected, facts_at, find_scopes, select
from pagetide.page.readers.json_paths import is_json_path
from pagetide.page.readers.reader import Reader
from pagetide.page.readers.xml_tree import as_html, decode_xml, parse_xml
from pagetide.page.snapshot import Scope, Snapshot

_TITLE_END = re.compile(rb"</title\s*>", re.IGNORECASE)
_EMPTY_RAW_TEXT = re.compile(r"<(script|style|title|textarea|iframe|noscript)\b([^<>]*)/>")


class HtmlReader(Reader):
    def read(self) -> Snapshot:
        return read_blocks(self._document[0])

    @cached_property
    def fingerprint(self) -> int:
        return self._document[0].fingerprint

    @cached_property
    def scopes(self) -> dict[str, Scope]:
        document, selected = self._document
        scopes = find_scopes(selected, document, self.snapshot) if selected else {}
        for path in filter(is_json_path, self.source.selectors):
            if scope := facts_at(path, document, self.snapshot):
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
        match = _TITLE_END.search(self.source.raw) if self.title is not None else None
        return match.end() if match else None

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
        selected = {selector: each for selector, each in found.items() if each.elements}
        return flatten(self._tree, self.source.parser), selected

    def _parse(self, encoding: str | None) -> turbohtml.Document:
        check_nesting(self.source.raw)
        return parse(self.source.content, encoding)


class XhtmlReader(HtmlReader):
    """Parsed as XML, and then read like HTML. Where it is not well-formed, it is parsed as HTML
    with its empty scripts closed: they would swallow the rest of the page."""

    def _parse(self, encoding: str | None) -> turbohtml.Document:
        check_nesting(self.source.raw)
        text = decode_xml(self.source.content, self.source.content_type)
        root = parse_xml(text)
        html = as_html([root]) if root else _EMPTY_RAW_TEXT.sub(r"<\1\2></\1>", text)
        return parse(f"<!doctype html>{html}", None)
