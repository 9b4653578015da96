"""Edits that leave the words as they were: to formatting, links and images."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from pagetide.change.difference import Difference
from pagetide.change.match.edits import Edit
from pagetide.model.errors import BadInput
from pagetide.model.urls import canonical_url
from pagetide.page import marks

# struck         text was struck out or its control disabled, or is no longer
# same_target    another address for the same document or picture
# alike_target   addresses that differ only in their host or in what looks random
TargetEdit = Literal[
    "formatting", "struck", "description", "same_target", "alike_target", "link", "picture"
]

_SEPARATOR = re.compile(r"[^\w%-]")
_RANDOM = re.compile(r"\d(?:[a-z]+\d|\d{8})|[a-z]\d+[a-z]|[\w-]{32}", re.IGNORECASE)
_VERSIONING = re.compile(r"(?<=[?&])(?:_|v|ver|version|t|ts|cb|rev|hash|sig|expires)=[^&]*", re.I)
# A part of a query that says which document is meant: by its name, or by being a file's name.
_ID = re.compile(
    r"^(?:v|p|f|id|key|name|path|(?:doc|document|file|item|page)(?:_?(?:id|name))?)=|\.[a-z]{2,4}$",
    re.IGNORECASE,
)
_ROUTE = re.compile(r"#[/!].*")
# A hash has digits and letters, as a date has not. One that is a file's whole name tells it apart.
_HASH = r"(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,}"
_BUILD_FOLDER = re.compile(rf"/(?:v?\d+(?:\.\d+)+|\d{{8,}}|{_HASH})(?=/)|[.~_-]{_HASH}(?=[/.])")


def target_edit(difference: Difference, edit: Edit) -> TargetEdit:
    aspect = difference.aspects[edit]
    if aspect == "format":
        was, now = difference.old.page.marks[edit.old], difference.new.page.marks[edit.new]
        if difference.is_fact(edit):
            return "description"  # only the name of what it is said of
        return "formatting" if _struck(was) == _struck(now) else "struck"
    is_worded = difference.texts(edit)[1] or difference.is_embed(edit)
    kind: TargetEdit = "link" if aspect == "link" and is_worded else "picture"
    if edit.op != "changed":
        return kind
    before, after = difference.targets(edit)
    if before == after:
        return "description"
    if len(before) != len(after):
        # A link that comes or goes is only markup if it leads nowhere new.
        were, are = ({*map(_document, [difference.url, *side])} for side in (before, after))
        return "formatting" if were == are else kind

    def agree(plain: Callable[[str], str]) -> bool:
        return all(a == b or plain(a) == plain(b) for a, b in zip(before, after, strict=True))

    if agree(_document if aspect == "link" else _picture):
        return "same_target"
    return "alike_target" if agree(_without_tokens) else kind


@lru_cache(maxsize=1024)
def _document(target: str) -> str:
    """Without tracking, anchors, and random values in the query other than the document's id.

    >>> _document("https://www.a.org/fees.pdf?sig=9f3a1b&page=2#top")
    'a.org/fees.pdf?page=2'
    """
    route = match[0] if (match := _ROUTE.search(target)) else ""
    with suppress(BadInput):
        target = canonical_url(target).partition("://")[2].removeprefix("www.")
    address, _, query = target.partition("?")
    kept = (part for part in query.split("&") if _ID.search(part) or not _RANDOM.search(part))
    return f"{address.rstrip('/')}?{'&'.join(kept)}{route}"


def _picture(target: str) -> str:
    """Each build of a site gives its pictures new addresses.

    >>> _picture("https://a.org/static/0.2.9/logo.5f3a9b1c.png?v=7")
    '/static/logo.png'
    """
    path = "/" + _document(_VERSIONING.sub("", target)).partition("/")[2]
    return _BUILD_FOLDER.sub("", path).rstrip("?&")


@lru_cache(maxsize=1024)
def _without_tokens(target: str) -> str:
    """Without its host, versions and all that looks random, too.

    >>> _without_tokens("https://cdn2.a.org/9f3a1b/x.png?v=1")
    'x/png'
    """
    with suppress(BadInput):
        target = _VERSIONING.sub("", canonical_url(target).split("/", 3)[3])
    pieces = _SEPARATOR.split(target)
    return "/".join(piece for piece in pieces if piece and not _RANDOM.search(piece))


def _struck(block_marks: str) -> list[str]:
    spans = marks.spans(block_marks)
    return [
        "".join(span.text for span in spans if letter in span.formats)
        for letter in (marks.STRUCK, marks.DISABLED)
    ]
