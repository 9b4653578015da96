"""Which reader a body needs, by its header and its content, and its text if it has any."""

import json
import re
from functools import lru_cache
from typing import Literal

import turbohtml

from pagetide.page.json_text import looks_like_json, read_json

Format = Literal["html", "xhtml", "json", "xml", "pdf", "text", "bytes"]

_MEDIA_TYPE = re.compile(r"\s*([\w.+-]+/[\w.+-]+)\s*(?:[;,]|$)")
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE | re.ASCII)
_SAYS_NOTHING = (None, "unknown/unknown", "application/unknown")
_TAG = re.compile(r"<(?:!doctype|!--|\?xml|/?[a-z][a-z0-9]*[\s/>])", re.IGNORECASE)
_BINARY = re.compile(r"^%PDF-|[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_ROOT = re.compile(
    r"(?:\s|<\?.*?\?>|<!--.*?-->|<!doctype(?:[^>\[]|\[.*?\])*+>)*+<([\w:.-]+)", re.I | re.S
)
_XHTML = "http://www.w3.org/1999/xhtml"
_EMPTY_SCRIPT = re.compile(r"<script\b[^<>]*/>(?!\s*</script)")
_MAY_BE_TEXT = re.compile(r"(?:octet-stream|download|binary|ya?ml|toml|csv|ndjson|xml)$")
_FEED_ROOTS = ("rss", "feed", "rdf", "urlset", "sitemapindex")
_FEED_AFTER_JUNK = re.compile(r"<(?:rss|feed|rdf:RDF|urlset|sitemapindex)[\s>]")
_JSON_LINES = re.compile("jsonl|ndjson|json-?(?:lines|seq)")
_NOT_TEXT = ("image/", "audio/", "video/", "font/", "application/pdf")
_SNIFFED = 1024
_ROOT_WITHIN = 8192
_UTF16_BOMS = (b"\xff\xfe", b"\xfe\xff")


def format_of(content_type: str | None, body: str | bytes) -> Format:
    """Text is read as text under any type but a picture's or the like, and JSON in any wrapping.

    >>> format_of("application/vnd.ms-excel", "a,b"), format_of("text/javascript", "show([1])")
    ('text', 'json')
    """
    chosen, declared = second_format_of(content_type, body), _declared(content_type) or ""
    if chosen == "bytes" and not declared.startswith(_NOT_TEXT):
        chosen = _sniff(body)
    start = _start(body, _ROOT_WITHIN)
    if "xml" in declared and chosen != "xhtml" and _FEED_AFTER_JUNK.search(start):
        return "xml"
    if chosen not in ("text", "html") or not looks_like_json(start):
        return chosen
    # Text and HTML may begin like JSON, so there nothing may be left over.
    text = decode_text(body, content_type)
    try:
        read_json(text, is_all=True)
    except (ValueError, RecursionError):
        return chosen
    return "json"


def is_json_lines(content_type: str | None) -> bool:
    return bool(_JSON_LINES.search(_declared(content_type) or ""))


def second_format_of(content_type: str | None, body: str | bytes) -> Format:
    """As parser version 2 chose. Feeds, JSON and PDF are so often mislabelled that they go by
    their content.

    >>> second_format_of("text/html", "<?xml version='1.0'?><rss/>")
    'xml'
    """
    declared, start = _declared(content_type), _start(body, _ROOT_WITHIN)
    if start.startswith("%PDF-") or (declared == "application/pdf" and "%PDF-" in start):
        return "pdf"
    by_header = first_format_of(content_type, body)
    is_xml = declared is not None and declared.endswith(("/xml", "+xml"))
    is_open = is_xml or by_header == "bytes" or declared in _SAYS_NOTHING
    if root := _ROOT.match(start):
        name, has_prolog = root[1].rpartition(":")[2].lower(), start.startswith("<?xml")
        is_xhtml = has_prolog or (_XHTML in start and _EMPTY_SCRIPT.search(start))
        if name == "html" and (is_xml or (is_xhtml and by_header != "text")):
            return "xhtml"
        if name in _FEED_ROOTS or (is_open and (is_xml or has_prolog) and by_header != "json"):
            return (
                "html" if declared == "application/xhtml+xml" and name not in _FEED_ROOTS else "xml"
            )
    if by_header == "bytes":
        # Whatever was asked for, an error page comes as HTML.
        sniffed = _sniff(body)
        return sniffed if sniffed == "html" or _MAY_BE_TEXT.search(declared or "") else "bytes"
    is_json = by_header in ("html", "text") and start.startswith(("{", "[")) and _parses(body)
    return "json" if is_json else by_header


def first_format_of(content_type: str | None, body: str | bytes) -> Format:
    """As parser version 1 chose: by the declared type, and where there is none by the first bytes.

    >>> first_format_of("application/ld+json", "{}"), first_format_of("<<unset>>", "<p>Hello")
    ('json', 'html')
    """
    declared = _declared(content_type)
    if declared is None or declared in _SAYS_NOTHING:
        return _sniff(body)
    if declared in ("text/html", "application/xhtml+xml"):
        return "html"
    if declared.endswith(("/json", "+json")):
        return "json"
    return "text" if declared.startswith("text/") else "bytes"


def _declared(content_type: str | None) -> str | None:
    match = _MEDIA_TYPE.match(content_type or "")
    return match[1].lower() if match else None


def _start(body: str | bytes, length: int) -> str:
    start = body[:length]
    if isinstance(start, bytes):
        start = start.decode("utf-16" if start.startswith(_UTF16_BOMS) else "utf-8", "replace")
    return start.lstrip("\ufeff \t\r\n")


def _sniff(body: str | bytes) -> Format:
    start = _start(body, _SNIFFED)
    if _BINARY.search(start):
        return "bytes"
    if start.startswith(("{", "[")):
        return "json"
    return "html" if _TAG.search(start) else "text"


def _parses(body: str | bytes) -> bool:
    try:
        json.loads(body.removeprefix("\ufeff") if isinstance(body, str) else body)
    except (ValueError, RecursionError):
        return False
    return True


@lru_cache(maxsize=256)
def declared_encoding(content_type: str | None) -> str | None:
    """The encoding that the header names, if it is one that browsers know."""
    match = _CHARSET.search(content_type or "")
    try:
        return turbohtml.parse(b"", encoding=match[1]).encoding if match else None
    except LookupError:
        return None


def decode_text(body: str | bytes, content_type: str | None) -> str:
    """The text of a body that is not HTML: by byte order mark, then header, then its bytes."""
    if isinstance(body, bytes):
        # Importing it registers the "whatwg-" codecs. HTML, the usual case, never needs them.
        from turbohtml.detect import detect

        if body.startswith(_UTF16_BOMS):
            codec = "utf-16"
        elif body.startswith(b"\xef\xbb\xbf"):
            codec = "utf-8"
        elif encoding := declared_encoding(content_type):
            codec = f"whatwg-{encoding}"
        else:
            # Without "<", markup quoted in the text can't declare an encoding.
            codec = detect(body.replace(b"<", b" ")).codec or "utf-8"
        body = body.decode(codec, "replace")
    return body.removeprefix("\ufeff")
