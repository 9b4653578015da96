"""One version of a page, reduced to what a reader sees."""

from functools import cached_property

from msgspec import Struct

from pagetide.page.media import Media
from pagetide.page.words import Words, word_ids

# Raise this whenever the same bytes would give another snapshot. Pages then take a new baseline
# at their next fetch, without an alert.
PARSER_VERSION = 1

# The two root nodes.
TITLE, BODY = 0, 1


class Snapshot(Struct, array_like=True, dict=True):
    """A page as blocks in reading order, and the tree of nodes that holds them.

    A block is one run of text between block-level tags, or one image. The title is the first.
    Parallel lists are far quicker to compare and to store than an object for each.
    """

    media: Media
    title: str | None = None
    # For each block: its text, its other visible traits (see `marks`), and the nodes that hold
    # its first and last text.
    texts: list[str] = []
    marks: list[str] = []
    firsts: list[int] = []
    lasts: list[int] = []
    # For each node, in document order: its parent (-1 for a root), tag, stable attributes, and
    # the range of blocks that begin inside it.
    parents: list[int] = []
    tags: list[str] = []
    labels: list[str] = []
    starts: list[int] = []
    stops: list[int] = []
    # A hash of what is visible but belongs to no block, such as list styles and drawings.
    extras: int = 0
    base: str | None = None

    @cached_property
    def keys(self) -> list[str]:
        """For each block, all that a reader sees of it."""
        return [f"{text}\n{marks}" for text, marks in zip(self.texts, self.marks, strict=True)]

    @cached_property
    def words(self) -> Words:
        return Words.of(*word_ids(self.texts))
