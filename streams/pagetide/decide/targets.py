"""Edits that leave the words as they were: to formatting, links and images."""

import re
from contextlib import suppress
from functools import lru_cache

from pagetide.change.difference import Difference
from pagetide.change.edits import Edit
from pagetide.model.errors import BadInput
from pagetide.model.urls import canonical_url
from pagetide.page import marks

_SEPARATOR = re.compile(r"[^\w%-]")
_RANDOM = re.compile(r"\d(?:[a-z]+\d|\d{8})|[a-z]\d+[a-z]", re.IGNORECASE)
_VERSIONING = re.compile(r"(?<=[?&])(?:_|v|ver|version|t|ts|cb|rev|hash|sig|expires)=[^&]*", re.I)
# With this much text, a page is not a gallery.
_TEXT_PAGE = 1500


def noise(difference: Difference, edit: Edit, *, is_stable: bool, in_busy_list: bool) -> str | None:
    """`in_busy_list` says that the block is an item of a list that often gains or loses one."""
    tree, block = difference.side(edit)
    aspect, now = difference.aspects[edit], tree.page.marks[block]
    if aspect == "format":
        return (
            "formatting" if _struck(difference.old.page.marks[edit.old]) == _struck(now) else None
        )
    if edit.op == "changed":
        before, after = difference.targets(edit)
        if before == after:
            return "an image's description"
        # After a long time, a link to another document is one, however random its address.
        is_strict = is_stable and aspect == "link" and bool(tree.page.texts[block])
        bare = _document if is_strict else _without_tokens
        if len(before) == len(after) and all(
            a == b or bare(a) == bare(b) for a, b in zip(before, after, strict=True)
        ):
            return "a token in a link"
        if aspect == "link" and len(before) != len(after):
            return "formatting"
    image = marks.image(now)
    if image is None:
        return "a new link on a known item" if in_busy_list else None
    if tree.total_length < _TEXT_PAGE:
        return None
    return "a linked picture" if image.link else "an item's picture" if in_busy_list else None


def _document(target: str) -> str:
    """Without tracking, fragments, and random values in the query.

    >>> _document("https://www.a.org/fees.pdf?sig=9f3a1b&page=2#top")
    'a.org/fees.pdf?page=2'
    """
    with suppress(BadInput):
        target = canonical_url(target).partition("://")[2].removeprefix("www.")
    address, _, query = target.partition("?")
    kept = (part for part in query.split("&") if part.startswith("v=") or not _RANDOM.search(part))
    return f"{address.rstrip('/')}?{'&'.join(kept)}"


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


def _struck(block_marks: str) -> str:
    return "".join(span.text for span in marks.spans(block_marks) if "s" in span.formats)
