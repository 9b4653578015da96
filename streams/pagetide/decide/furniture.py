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
from pagetide.page.snapshot import Snapshot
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
_MOST_UNDER_HEADING = 60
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
    if (
        is_text_edit
        and is_stable
        and part in ("aside", "header")
        and _is_an_offer(difference, edit)
    ):
        return None
    if is_text_edit and part != "advertisement" and not tree.is_link(block):
        if shape == "figure" and (part != "navigation" or phrases.PRICE.search(text)):
            return None
        is_prose = is_stable and part not in ("navigation", "dialog")
        if is_prose and _is_small_edit(*difference.texts(edit)):
            return None
    return _REASONS[part]


def _is_an_offer(difference: Difference, edit: Edit) -> bool:
    return all(
        len(text) < _CONTROL_LENGTH and (phrases.PRICE.search(text) or phrases.STOCK.search(text))
        for text in difference.texts(edit)
    )


def changed_section(difference: Difference, edit: Edit) -> bool:
    """Whether an item moved from under one heading to under another: from Allowed to Banned."""
    old, new = difference.old.page, difference.new.page
    if marks.look(new.marks[edit.new]) != "li" or difference.new.part(edit.new) != "content":
        return False
    was, now = _heading_over(old, edit.old), _heading_over(new, edit.new)
    if was is None or now is None or was == now:
        return False
    return _is_near(new, edit.new, was) and _is_near(old, edit.old, now)


def _heading_over(page: Snapshot, block: int) -> str | None:
    above = range(block - 1, max(block - _MOST_UNDER_HEADING, -1), -1)
    return next((page.texts[b] for b in above if page.marks[b][:1] == "h"), None)


def _is_near(page: Snapshot, block: int, text: str) -> bool:
    reach = 4 * _MOST_UNDER_HEADING
    return text in page.texts[max(block - reach, 0) : block + reach]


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
