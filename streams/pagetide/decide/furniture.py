"""Edits that are noise for where they stand: in menus, headers, footers, banners and pickers."""

from collections.abc import Iterable

from pagetide.change.difference import Difference
from pagetide.change.edits import Edit
from pagetide.change.elements import group_edits
from pagetide.change.excerpts import spots
from pagetide.decide import phrases
from pagetide.decide.shapes import Shape
from pagetide.page import marks
from pagetide.page.roles import Part
from pagetide.page.text import split_words

_REASONS: dict[Part, str] = {
    "navigation": "navigation",
    "header": "the site's header",
    "footer": "the site's footer",
    "aside": "a sidebar",
    "dialog": "a dialog",
    "advertisement": "an advertisement",
}
_PARAGRAPH_WORDS = 6
_SMALL_EDIT = 0.3
_CONTROL_LENGTH = 40
_MOST_BANNER_BLOCKS = 30


def noise(difference: Difference, edit: Edit, shape: Shape, is_stable: bool) -> str | None:
    tree, block = difference.side(edit)
    part, text = tree.part(block), tree.page.texts[block]
    is_text_edit = edit.op == "changed" and difference.aspects[edit] == "text"
    if part == "content":
        is_control = marks.look(tree.page.marks[block]) == "option" or (
            not is_text_edit and tree.page.tags[tree.owner(block)] == "summary"
        )
        is_bare = (
            len(text) < _CONTROL_LENGTH and shape != "figure" and not phrases.PRICE.search(text)
        )
        return "a control's label" if is_control and is_bare else None
    if is_text_edit and part != "advertisement" and not tree.is_link(block):
        # A buy box is often an aside, and small print lives in the footer.
        if shape == "figure" and (part != "navigation" or phrases.PRICE.search(text)):
            return None
        if (
            is_stable
            and part not in ("navigation", "dialog")
            and _is_small_edit(*difference.texts(edit))
        ):
            return None
    return _REASONS[part]


def consent_banners(difference: Difference, edits: Iterable[Edit]) -> list[Edit]:
    """Of `edits`, those of a box that came or went whole, with a button to accept cookies."""
    found: list[Edit] = []
    for group in group_edits(difference, [edit for edit in edits if edit.op != "changed"]):
        if 1 < len(group.edits) <= _MOST_BANNER_BLOCKS:
            texts = ["".join(difference.texts(edit)) for edit in group.edits]
            if (
                any(map(phrases.CONSENT_BUTTON.fullmatch, texts))
                and "cookie" in " ".join(texts).lower()
            ):
                found += group.edits
    return found


def _is_small_edit(before: str, after: str) -> bool:
    if len(split_words(after)) < _PARAGRAPH_WORDS:
        return False
    found = spots(before, after)
    edited = sum(max(s.stop - s.start, s.new_stop - s.new_start) for s in found)
    return len(found) <= 2 and edited <= _SMALL_EDIT * len(after)
