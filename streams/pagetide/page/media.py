"""What kind of document a body is, and its text, decided the way a browser does."""

import re
from functools import lru_cache
from typing import Literal

import turbohtml

Media = Literal["html", "json", "text", "bytes"]

_MEDIA_TYPE = re.compile(r"\s*([\w.+-]+/[\w.+-]+)\s*(?:[;,]|$)")
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE | re.ASCII)
_SAYS_NOTHING = (None, "unknown/unknown", "application/unknown")
_TAG = re.compile(r"<(?:!doctype|!--|\?xml|/?[a-z][a-z0-9]*[\s/>])", re.IGNORECASE)
_BINARY = re.compile(r"^%PDF-|[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_SNIFFED = 1024
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def media_of(content_type: str | None, body: str | bytes) -> Media:
    """The declared type decides. Where there is none, or nonsense, the first bytes do.

    >>> media_of("application/ld+json", "{}"), media_of("<<unset>>", "<p>Hello")
    ('json', 'html')
    """
    match = _MEDIA_TYPE.match(content_type or "")
    declared = match[1].lower() if match else None
    if declared is None or declared in _SAYS_NOTHING:
        return _sniff(body)
    if declared in ("text/html", "application/xhtml+xml"):
        return "html"
    if declared.endswith(("/json", "+json")):
        return "json"
    return "text" if declared.startswith("text/") else "bytes"


def _sniff(body: str | bytes) -> Media:
    start = body[:_SNIFFED]
    if isinstance(start, bytes):
        start = start.decode("utf-16" if start.startswith(_UTF16_MARKS) else "utf-8", "replace")
    start = start.lstrip("\ufeff \t\r\n")
    if _BINARY.search(start):
        return "bytes"
    if start.startswith(("{", "[")):
        return "json"
    return "html" if _TAG.search(start) else "text"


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

        if body.startswith(_UTF16_MARKS):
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
