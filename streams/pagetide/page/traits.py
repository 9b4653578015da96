"""A block's visible traits besides its text, packed in one string so that they compare at once.

The string is the block's look ("li", "h2"...), then one span for each stretch of text that is
linked or formatted. An image is a look of its own, with one span.
"""

import re
from itertools import compress, count, groupby

from msgspec import Struct

from pagetide.page.snapshot import FACT, Snapshot
from pagetide.page.text import tidy

# Control characters, which are taken out of the text and links between them.
SPAN, LINK, TEXT = "\x01", "\x02", "\x03"
IMAGE = "img"

# The letters of the formats that change what a text means.
STRUCK, DISABLED, RAISED = "s", "d", "^"
FORMAT_NAMES = {
    "b": "bold",
    "i": "italic",
    "u": "underlined",
    STRUCK: "struck out",
    DISABLED: "disabled",
    "c": "code",
    "+": "larger",
    "-": "smaller",
    "v": "subscript",
    RAISED: "superscript",
    "m": "highlighted",
}

_SEPARATORS = re.compile(f"[{SPAN}{LINK}{TEXT}]")
_TARGET = re.compile(f"{LINK}([^{TEXT}]*)")
_LINKED_TEXT = re.compile(f"{LINK}[^{TEXT}]*{TEXT}([^{SPAN}]*)")


class TextSpan(Struct, frozen=True, gc=False):
    """`text` has no spaces. An image's span has its source as `formats` and its alt as `text`."""

    formats: str
    link: str | None
    text: str


def squeezed(text: str) -> str:
    """A text as a span holds it."""
    bare = "".join(text.split())
    return bare if bare.isprintable() and bare.isascii() else _SEPARATORS.sub("", tidy(bare))


def linked(text: str, target: str | None) -> str:
    """The span of a text that is all one link, or nothing."""
    return f"{SPAN}{LINK}{squeezed(target)}{TEXT}{squeezed(text)}" if text and target else ""


def picture(source: str) -> str:
    """The traits of an image with no link and no alt."""
    return f"{IMAGE}{SPAN}{squeezed(source)}{TEXT}"


def fact(owner: str) -> str:
    """The traits of a declared fact, with the name of what it is said of."""
    return f"{FACT}{SPAN}{TEXT}{_SEPARATORS.sub('', owner)}"


def look(traits: str) -> str:
    return traits.partition(SPAN)[0]


def spans(traits: str) -> list[TextSpan]:
    found = []
    for span in traits.split(SPAN)[1:]:
        style, _, text = span.partition(TEXT)
        formats, linked, link = style.partition(LINK)
        found.append(TextSpan(formats, link if linked else None, text))
    return found


def links(traits: str) -> list[str]:
    """The block's link targets in order. One that runs across formats is listed once."""
    targets = _TARGET.findall(traits) if LINK in traits else []
    return [link for link, _ in groupby(targets) if link] if targets else []


def without_targets(traits: str) -> str:
    """How the block looks, whatever its links lead to."""
    return _TARGET.sub(LINK, traits)


def image(traits: str) -> TextSpan | None:
    return spans(traits)[0] if traits.startswith(IMAGE + SPAN) else None


def linked_length(traits: str) -> int:
    """How many of the block's characters, spaces aside, are in links."""
    if LINK not in traits or traits.startswith(IMAGE + SPAN):
        return 0
    if traits.count(SPAN) == 1:
        return len(traits) - traits.rindex(TEXT) - 1
    return sum(map(len, _LINKED_TEXT.findall(traits)))


def shown_text(page: Snapshot, block: int) -> str:
    """A block's text, or an image's alt."""
    picture = image(page.traits[block])
    return picture.text if picture else page.texts[block]


def with_spaces(text: str, squeezed: str) -> str:
    """A span's text as it stands in its block's."""
    if (bare := text.replace(" ", "")) == squeezed:
        return text
    start = bare.find(squeezed)
    return between(text, start, start + len(squeezed)) if start >= 0 else squeezed


def between(text: str, start: int, stop: int) -> str:
    """By positions that don't count spaces."""
    places = list(compress(count(), map(" ".__ne__, text)))
    return text[places[start] : places[stop - 1] + 1] if start < stop else ""
