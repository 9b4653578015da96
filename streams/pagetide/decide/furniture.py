"""Edits that are noise for where they stand: in menus, headers, footers, banners and pickers."""

import re
from collections.abc import Iterable
from itertools import islice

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
    "links": "navigation",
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
_COUNTER_NAME = re.compile(r"\b(?:counter|hits|views?|likes?|comments?|votes?|visit\w*)\b")


def noise(
    difference: Difference, edit: Edit, shape: Shape, *, is_stable: bool, in_busy_list: bool
) -> str | None:
    tree, block = difference.side(edit)
    part, text = tree.part(block), tree.page.texts[block]
    is_text_edit = edit.op == "changed" and difference.aspects[edit] == "text"
    # Menus seldom gain an item. Links that keep coming are news, however short.
    if part == "content" or (part == "links" and in_busy_list):
        if len(text) >= _CONTROL_LENGTH or shape == "figure" or phrases.PRICE.search(text):
            return None
        is_choice = marks.look(tree.page.marks[block]) == "option"
        is_toggle = not is_text_edit and tree.page.tags[tree.owner(block)] == "summary"
        return "a control's label" if is_choice or is_toggle else None
    # A buy box is often an aside, and small print lives in the footer.
    if is_text_edit and part != "advertisement" and not tree.is_link(block):
        if shape == "figure" and (part != "navigation" or phrases.PRICE.search(text)):
            return None
        is_prose = is_stable and part not in ("navigation", "dialog")
        if is_prose and _is_small_edit(*difference.texts(edit)):
            return None
    return _REASONS[part]


def may_hold_a_counter(difference: Difference, edit: Edit) -> bool:
    """In the content, a growing figure is a running total unless its markup says otherwise."""
    tree, block = difference.side(edit)
    nodes = islice(tree.lineage(tree.page.lasts[block]), 3)
    return tree.part(block) != "content" or any(
        _COUNTER_NAME.search(tree.page.labels[n]) for n in nodes
    )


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
