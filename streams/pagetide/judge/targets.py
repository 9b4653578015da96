"""Edits that leave the words as they were: to formatting, links and images."""

from collections.abc import Callable
from typing import Literal

from pagetide.change.difference import Difference
from pagetide.change.match.edits import Edit
from pagetide.page import traits
from pagetide.values.links import document_address, picture_address, without_tokens

# struck         text was struck out or its control disabled, or is no longer
# same_target    another address for the same document or picture
# alike_target   addresses that differ only in their host or in what looks random
TargetEdit = Literal[
    "formatting", "struck", "description", "same_target", "alike_target", "link", "picture"
]


def target_edit(difference: Difference, edit: Edit) -> TargetEdit:
    """The kind of an edit that leaves the words as they were.

    >>> link = (ARTICLE + "<p><a href='{}'>Fares</a>").format
    >>> show(link("/fares.pdf?sig=9f3a1b"), link("/fares.pdf?sig=77c2d0"))
    changed 'Fares' → 'Fares': muted, a token in a link
    >>> show(link("/fares-2025.pdf"), link("/fares-2026.pdf"))
    changed 'Fares' → 'Fares': matters
    """
    aspect = difference.aspects[edit]
    if aspect == "format":
        was, now = difference.old.page.traits[edit.old], difference.new.page.traits[edit.new]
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
        were, are = ({*map(document_address, [difference.url, *side])} for side in (before, after))
        return "formatting" if were == are else kind

    def agree(plain: Callable[[str], str]) -> bool:
        return all(a == b or plain(a) == plain(b) for a, b in zip(before, after, strict=True))

    if agree(document_address if aspect == "link" else picture_address):
        return "same_target"
    return "alike_target" if agree(without_tokens) else kind


def _struck(block_traits: str) -> list[str]:
    spans = traits.spans(block_traits)
    return [
        "".join(span.text for span in spans if letter in span.formats)
        for letter in (traits.STRUCK, traits.DISABLED)
    ]
