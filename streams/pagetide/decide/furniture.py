"""Edits that are noise for where they stand: in menus, headers, footers, banners and pickers."""

from pagetide.change.difference import Difference
from pagetide.change.edits import Edit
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
_PICKER_LENGTH = 40


def noise(difference: Difference, edit: Edit, shape: Shape, is_stable: bool) -> str | None:
    tree, block = difference.side(edit)
    part, text = tree.part(block), tree.page.texts[block]
    is_text_edit = edit.op == "changed" and difference.aspects[edit] == "text"
    if part == "content":
        is_choice = marks.look(tree.page.marks[block]) == "option" and len(text) < _PICKER_LENGTH
        is_picker = is_choice and shape != "figure" and not phrases.PRICE.search(text)
        return "a choice in a picker" if is_picker else None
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


def _is_small_edit(before: str, after: str) -> bool:
    if len(split_words(after)) < _PARAGRAPH_WORDS:
        return False
    found = spots(before, after)
    edited = sum(max(s.stop - s.start, s.new_stop - s.new_start) for s in found)
    return len(found) <= 2 and edited <= _SMALL_EDIT * len(after)
