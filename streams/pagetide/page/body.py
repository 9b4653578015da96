"""A fetched body, read only as far as each question about it needs."""

import re
import zlib
from collections.abc import Iterable
from functools import cached_property

from xxhash import xxh3_64_intdigest

from pagetide.model.limits import MAX_BODY_BYTES, MAX_SITEMAP_BYTES
from pagetide.page.media import Format, first_format_of, format_of, second_format_of
from pagetide.page.readers.html.reader import HtmlReader, XhtmlReader
from pagetide.page.readers.json_paths import is_json_path
from pagetide.page.readers.pdf import PdfReader
from pagetide.page.readers.plain import BytesReader, JsonReader, TextReader
from pagetide.page.readers.reader import Reader, ReaderInput
from pagetide.page.readers.xml import XmlReader
from pagetide.page.snapshot import PARSER_VERSION, Snapshot

TITLE_PROBE_BYTES = 4096

_READERS: dict[Format, type[Reader]] = {
    "html": HtmlReader,
    "xhtml": XhtmlReader,
    "json": JsonReader,
    "xml": XmlReader,
    "pdf": PdfReader,
    "text": TextReader,
    "bytes": BytesReader,
}
_CHOICES = {1: first_format_of, 2: second_format_of}
_SITEMAP = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex)\b")
_PASSWORD = re.compile(rb"type\s*=\s*[\"']?password", re.IGNORECASE)
_SCRIPT = re.compile(rb"<script", re.IGNORECASE)
_OPENS_HTML = re.compile(rb"<!doctype html|<html", re.IGNORECASE)
_GZIP = b"\x1f\x8b\x08"
_ENDS = 4096


class Body:
    """Cheapest first: `digest` hashes, the reader's `gate` scans, its `fingerprint` parses, and
    `snapshot` reads every block. With an earlier `parser` version, it reads as that release did.
    """

    def __init__(
        self,
        content: str | bytes,
        content_type: str | None,
        selectors: Iterable[str] = (),
        parser: int = PARSER_VERSION,
    ) -> None:
        self._content, self._content_type = content, content_type
        self.parser = parser
        self.select(selectors)
        self._raw = content.encode() if isinstance(content, str) else content
        self.digest = xxh3_64_intdigest(self._raw)

    def select(self, selectors: Iterable[str]) -> None:
        """Before it is read."""
        self._selectors = tuple(selectors)
        self._paths = tuple(sorted(filter(is_json_path, self._selectors)))

    def as_read_by(self, parser: int, paths: Iterable[str] | None = None) -> "Body":
        """`paths` are the JSONPaths of that time, if the page's rules have changed since."""
        paths = self._paths if paths is None else tuple(sorted(filter(is_json_path, paths)))
        if (parser, paths) == (self.parser, self._paths):
            return self
        other = Body(self._content, self._content_type, self._selectors, parser)
        other._paths = paths
        return other

    @property
    def is_empty(self) -> bool:
        return not self._raw or self._raw.isspace()

    @property
    def is_closed(self) -> bool:
        """Whether the markup reaches its closing tag, as a transfer that broke off does not."""
        return b"</html" in self._raw[-_ENDS:].lower()

    @property
    def is_whole(self) -> bool:
        """Whether it shows by itself that it has both its start and its end."""
        if isinstance(self.reader, JsonReader | XmlReader | PdfReader):
            return self.snapshot.media not in ("text", "bytes") and not self.is_cut_pdf
        return self.is_closed and _OPENS_HTML.search(self._raw, 0, _ENDS) is not None

    @property
    def is_cut_pdf(self) -> bool:
        return self._raw.startswith(b"%PDF-") and b"%%EOF" not in self._raw[-_ENDS:]

    @property
    def is_cut_short(self) -> bool:
        """Whether it is a gzip file that breaks off."""
        return self._unzipped is not None and not self._unzipped[1]

    @property
    def asks_for_password(self) -> bool:
        return _PASSWORD.search(self._raw) is not None

    @property
    def has_script(self) -> bool:
        return _SCRIPT.search(self._raw) is not None

    @cached_property
    def reader(self) -> Reader:
        content, content_type, raw = self._content, self._content_type, self._raw
        # Sitemaps are often served as .xml.gz files.
        if self._unzipped and format_of(None, self._unzipped[0]) != "bytes":
            content, content_type, raw = self._unzipped[0], None, self._unzipped[0]
        chosen = _CHOICES.get(self.parser, format_of)(content_type, content)
        source = ReaderInput(
            content, raw, content_type, self.digest, self._selectors, self.parser, self._paths
        )
        return _READERS[chosen](source)

    @property
    def snapshot(self) -> Snapshot:
        return self.reader.snapshot

    @cached_property
    def _unzipped(self) -> tuple[bytes, bool] | None:
        """A gzip file's content, and whether it is whole. None for any other body, and for one
        that is damaged, of several members, or past the limit."""
        if self.parser == 1 or not self._raw.startswith(_GZIP):
            return None
        decoder = zlib.decompressobj(zlib.MAX_WBITS | 16)
        try:
            content = decoder.decompress(self._raw, _ENDS)
            most = (
                MAX_SITEMAP_BYTES
                if self.parser > 2 and _SITEMAP.search(content)
                else MAX_BODY_BYTES
            )
            content += decoder.decompress(decoder.unconsumed_tail, most + 1 - len(content))
        except zlib.error:
            return None
        is_unusable = len(content) > most or decoder.unused_data.strip(b"\0\r\n")
        return None if is_unusable else (content, decoder.eof)


def is_probed(title_end: int | None) -> bool:
    """Whether the first 4 KB show the title."""
    return title_end is not None and title_end <= TITLE_PROBE_BYTES
