"""One version of a page, reduced to what a reader sees."""

from functools import cached_property
from typing import Literal

from msgspec import Struct

from pagetide.page.words import Words, word_ids

# Raise this whenever the same bytes would give another snapshot, and keep the readers able to read
# as each earlier version did: a page's next fetch is compared with its baseline in that reading.
PARSER_VERSION = 3

# The root nodes. HTML that declares facts has a third, after the body.
TITLE, BODY = 0, 1
FACT = "fact"
# The tag of an item of a JSON array. An object's members are tagged with a dot and their key.
ITEM = "[]"

# HTML's block tags that change how their text looks, and those that only set it apart.
LOOKS = "blockquote dd h1 h2 h3 h4 h5 h6 li option pre td textarea th".split()
BLOCK_TAGS = frozenset(
    LOOKS
    + "address article aside body br button caption center details dialog dir div dl dt fieldset "
    "figcaption figure footer form header hgroup hr legend main marquee menu nav ol optgroup p "
    "search section select summary table tbody text tfoot thead tr ul".split()
)
# Elements that show another document.
EMBEDS = ("iframe", "object")

Media = Literal["html", "json", "xml", "feed", "json_feed", "pdf", "text", "bytes"]
FEEDS = ("feed", "json_feed")
# For each block that a selector finds: the texts inside it that were found, or none if all was.
Scope = dict[int, list[str]]
# After a CSS selector: only the text of the elements themselves, and no block inside them.
OWN_TEXT = "::text"


class Snapshot(Struct, array_like=True, dict=True):
    """A page as blocks in reading order, and the tree of nodes that holds them.

    A block is one run of text between block-level tags, or one image. The title is the first.
    Parallel lists are far quicker to compare and to store than an object for each.
    """

    media: Media
    title: str | None = None
    # For each block: its text, its other visible traits (see `traits`), and the nodes that hold
    # its first and last text.
    texts: list[str] = []
    traits: list[str] = []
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
    # Why a document is compared as bytes, or as lines of text, and not in its own format.
    unread: str | None = None
    # By node, the columns and rows of each table cell that spans several.
    spans: dict[int, tuple[int, int]] = {}
    # By node, the ids that a person wrote, for naming it in a selector. Nothing compares them.
    ids: dict[int, str] = {}

    @cached_property
    def keys(self) -> list[str]:
        """For each block, all that a reader sees of it, and in a feed which item it is of."""
        keys = [f"{text}\n{traits}" for text, traits in zip(self.texts, self.traits, strict=True)]
        if self.media in FEEDS:
            return [f"{key}\n{self.item_of(block)}" for block, key in enumerate(keys)]
        return keys

    def item_of(self, block: int) -> str:
        """The identity of a feed's item."""
        return self.labels[self.firsts[block]].partition(" ")[0]

    def is_fact(self, block: int) -> bool:
        """Whether the page declares it, and does not show it."""
        return block >= self.stops[BODY]

    @property
    def shown_texts(self) -> list[str]:
        """The texts that have the page's words. A declared fact has none."""
        facts = len(self.texts) - self.stops[BODY]
        return [*self.texts[:-facts], *[""] * facts] if facts else self.texts

    @cached_property
    def words(self) -> Words:
        return Words.of(*word_ids(self.shown_texts))
