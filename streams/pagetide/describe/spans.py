"""Which words of a block have another link or another format."""

from itertools import groupby

from pagetide.page import traits
from pagetide.page.traits import TextSpan

_LOOKS = {"li": "list item", "td": "table cell", "th": "table heading", "blockquote": "quotation"}
_LOOKS |= {"pre": "preformatted", "dd": "definition", "option": "choice", "textarea": "text box"}


def linked_words(text: str, was: str, now: str) -> str | None:
    """The words of the first link that only one of two versions of a block has."""
    for own, other in ((now, was), (was, now)):
        known = {(span.link, span.text) for span in _links(other)}
        for span in _links(own):
            if (span.link, span.text) not in known:
                return traits.with_spaces(text, span.text)
    return None


def formatted_words(text: str, was: str, now: str) -> tuple[str, str, str]:
    """The first words whose format differs, with the names of their formats before and after."""
    looked, looks = _look(traits.look(was)), _look(traits.look(now))
    if looked != looks:
        return text, looked, looks
    bare = "".join(text.split())
    before, after = (_formats_by_character(bare, side) for side in (was, now))
    at = 0
    for (old, new), run in groupby(zip(before, after, strict=True)):
        length = len(list(run))
        if old != new:
            return traits.between(text, at, at + length), _named(old), _named(new)
        at += length
    return text, "plain", "plain"


def _links(block_traits: str) -> list[TextSpan]:
    """A link that runs across formats is one."""
    by_link = groupby(traits.spans(block_traits), key=lambda span: span.link)
    return [TextSpan("", link, "".join(s.text for s in same)) for link, same in by_link if link]


def _formats_by_character(bare: str, block_traits: str) -> list[frozenset[str]]:
    formats, at = [frozenset[str]()] * len(bare), 0
    for span in traits.spans(block_traits):
        if (start := bare.find(span.text, at)) >= 0:
            at = start + len(span.text)
            letters = frozenset(span.formats + "@" * (span.link is not None))
            formats[start:at] = [letters] * len(span.text)
    return formats


def _named(letters: frozenset[str]) -> str:
    names = traits.FORMAT_NAMES | {"@": "linked"}
    return ", ".join(name for letter, name in names.items() if letter in letters) or "plain"


def _look(tag: str) -> str:
    return f"heading {tag[1]}" if tag[1:].isdigit() else _LOOKS.get(tag, "paragraph")
