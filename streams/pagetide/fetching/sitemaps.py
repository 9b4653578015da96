"""The URLs in a sitemap."""

import re
import zlib
from contextlib import suppress
from typing import NamedTuple
from xml.parsers import expat

from pagetide.model.limits import MAX_SITEMAP_BYTES
from pagetide.page.readers.xml_tree import decode_xml, mended

_ROOT = re.compile(
    r"\s*+(?:(?:<\?.*?\?>|<!--.*?-->)\s*+)*+<(?:\w+:)?(urlset|sitemapindex)\b", re.DOTALL
)
_HEAD_BYTES = 4096


class Sitemap(NamedTuple):
    """An index lists further sitemaps. `entries` have their line, and are not checked."""

    is_index: bool
    entries: list[tuple[int, str]]


def unzipped(raw: bytes) -> bytes:
    """A `.gz` file's content, and any other file as it is."""
    if raw.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            return zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(raw, MAX_SITEMAP_BYTES)
    return raw


def is_sitemap(raw: bytes) -> bool:
    return _ROOT.match(decode_xml(raw[:_HEAD_BYTES], None)) is not None


def read_sitemap(raw: bytes) -> Sitemap | None:
    """None for any other document. Raises ValueError for a sitemap that is broken."""
    if not (root := _ROOT.match(decode_xml(raw[:_HEAD_BYTES], None))):
        return None
    entries: list[tuple[int, str]] = []
    names: list[str] = []
    parts: list[str] = []
    parser = expat.ParserCreate()

    def start(tag: str, _: object) -> None:
        names.append(tag.rpartition(":")[2])
        parts.clear()

    def end(_: str) -> None:
        # An image's or a video's <loc> is one level deeper.
        if names.pop() == "loc" and len(names) == 2:
            entries.append((parser.CurrentLineNumber, "".join(parts).strip()))

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = parts.append
    try:
        # No entity can be declared, since the root had to come first.
        parser.Parse(mended(decode_xml(raw, None)), True)
    except expat.ExpatError as error:
        raise ValueError(f"the sitemap is broken: {error}") from None
    return Sitemap(root[1] == "sitemapindex", entries)
