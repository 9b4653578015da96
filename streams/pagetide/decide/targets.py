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


def noise(difference: Difference, edit: Edit, in_busy_list: bool) -> str | None:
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
        if same_but_for_tokens(before, after):
            return "a token in a link"
        if aspect == "link" and len(before) != len(after):
            return "formatting"
    image = marks.image(now)
    if image is None:
        return "a new link on a known item" if in_busy_list else None
    if tree.total_length < _TEXT_PAGE:
        return None
    return "a linked picture" if image.link else "an item's picture" if in_busy_list else None


def same_but_for_tokens(before: list[str], after: list[str]) -> bool:
    """Whether links or images differ only in tracking, signatures, versions or fragments.

    >>> same_but_for_tokens(["https://a.org/x.png?v=1"], ["https://a.org/x.png?v=2"])
    True
    >>> same_but_for_tokens(["https://a.org/spring.pdf"], ["https://a.org/autumn.pdf"])
    False
    """
    pairs = zip(before, after, strict=False)
    return len(before) == len(after) and all(a == b or _bare(a) == _bare(b) for a, b in pairs)


@lru_cache(maxsize=1024)
def _bare(target: str) -> str:
    with suppress(BadInput):
        # The same path on another host is nearly always another mirror of a content network.
        target = _VERSIONING.sub("", canonical_url(target).split("/", 3)[3])
    pieces = _SEPARATOR.split(target)
    return "/".join(piece for piece in pieces if piece and not _RANDOM.search(piece))


def _struck(block_marks: str) -> str:
    return "".join(span.text for span in marks.spans(block_marks) if "s" in span.formats)
