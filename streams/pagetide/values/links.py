"""Addresses reduced to what says which document or picture they lead to."""

import re
from contextlib import suppress
from functools import lru_cache

from pagetide.model.errors import BadInput
from pagetide.model.urls import canonical_url

_SEPARATOR = re.compile(r"[^\w%-]")
_RANDOM = re.compile(r"\d(?:[a-z]+\d|\d{8})|[a-z]\d+[a-z]|[\w-]{32}", re.IGNORECASE)
_VERSIONING = re.compile(r"(?<=[?&])(?:_|v|ver|version|t|ts|cb|rev|hash|sig|expires)=[^&]*", re.I)
# A part of a query that says which document is meant: by its name, or by being a file's name.
_ID = re.compile(
    r"^(?:v|p|f|id|key|name|path|(?:doc|document|file|item|page)(?:_?(?:id|name))?)=|\.[a-z]{2,4}$",
    re.IGNORECASE,
)
_PICTURE = re.compile(r"\.(?:svg|png|jpe?g|gif|webp|avif)(?:[?#]|$)", re.IGNORECASE)
_ROUTE = re.compile(r"#[/!].*")
# A hash has digits and letters, as a date has not. One that is a file's whole name tells it apart.
_HASH = r"(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,}"
_BUILD_FOLDER = re.compile(rf"/(?:v?\d+(?:\.\d+)+|\d{{8,}}|{_HASH})(?=/)|[.~_-]{_HASH}(?=[/.])")


@lru_cache(maxsize=1024)
def document_address(target: str) -> str:
    """Without tracking, anchors, and random values in the query other than the document's id.

    >>> document_address("https://www.a.org/fees.pdf?sig=9f3a1b&page=2#top")
    'a.org/fees.pdf?page=2'
    """
    route = match[0] if (match := _ROUTE.search(target)) else ""
    with suppress(BadInput):
        target = canonical_url(target).partition("://")[2].removeprefix("www.")
    address, _, query = target.partition("?")
    kept = (part for part in query.split("&") if _ID.search(part) or not _RANDOM.search(part))
    return f"{address.rstrip('/')}?{'&'.join(kept)}{route}"


def picture_address(target: str) -> str:
    """Each build of a site gives its pictures new addresses, and a signed query says nothing.

    >>> picture_address("https://a.org/static/0.2.9/logo.5f3a9b1c.png?v=7")
    '/static/logo.png'
    """
    address, _, query = target.partition("?")
    target = address if is_picture(address) and _RANDOM.search(query) else target
    path = "/" + document_address(_VERSIONING.sub("", target)).partition("/")[2]
    return _BUILD_FOLDER.sub("", path).rstrip("?&")


@lru_cache(maxsize=1024)
def without_tokens(target: str) -> str:
    """Without its host, versions and all that looks random, too.

    >>> without_tokens("https://cdn2.a.org/9f3a1b/x.png?v=1")
    'x/png'
    """
    with suppress(BadInput):
        target = _VERSIONING.sub("", canonical_url(target).split("/", 3)[3])
    pieces = _SEPARATOR.split(target)
    return "/".join(piece for piece in pieces if piece and not _RANDOM.search(piece))


def file_name(target: str) -> str:
    """The last step of its path. Unless that is a picture, the query may say which file is meant.

    >>> file_name("https://cdn2.a.org/x/boat.jpg?v=7"), file_name("/get?id=7&sig=AAB")
    ('boat.jpg', 'get id=7')
    """
    address, _, query = target.partition("?")
    names = [] if is_picture(address) else filter(_ID.search, query.split("&"))
    return " ".join([address.rstrip("/").rpartition("/")[2], *names])


def is_picture(target: str) -> bool:
    return _PICTURE.search(target) is not None
