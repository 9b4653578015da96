"""Slots that are new at every fetch and a minor part of the page, as advertisements are."""

from pagetide.change.difference import Difference
from pagetide.change.edits import NONE, Edit
from pagetide.decide import phrases
from pagetide.model.times import HOUR

# Fetched more rarely than this, even a daily deal is new at every fetch.
_SPARSE_S = 11 * HOUR
# Restless slots that hold more of the content than this are the content.
_MOST_SHARE = 0.6
_MOST_SHARE_IF_SPARSE = 0.05
_MOST_BOX_BLOCKS = 6


def restless_edits(
    difference: Difference, worded: list[Edit], figures: list[Edit], fetch_interval_s: float
) -> list[Edit]:
    """Those to mute, of the edits to slots that keep changing. A figure alone never is."""
    if not worded:
        return []
    tree = difference.new
    found = worded + _boxed_with(difference, worded, figures)
    texts = [difference.texts(edit)[1] for edit in found]
    length = sum(map(len, texts))
    if fetch_interval_s <= _SPARSE_S:
        is_minor = length <= _MOST_SHARE * tree.content_length(at_least=length / _MOST_SHARE + 1)
        return found if is_minor else []
    is_minor = length <= _MOST_SHARE_IF_SPARSE * tree.total_length
    if is_minor and not any(map(phrases.PRICE.search, texts)):
        return found
    return [edit for edit in found if difference.aspects[edit] == "link"]


def _boxed_with(difference: Difference, worded: list[Edit], figures: list[Edit]) -> list[Edit]:
    """The figures that share a small box with restless text: an advertisement's price."""
    if not figures:
        return []
    tree = difference.new
    edited = {edit.new for edit in (*worded, *figures)}
    boxed: set[int] = set()
    for edit in worded:
        if edit.new != NONE and difference.aspects[edit] == "text":
            for blocks in map(tree.blocks, tree.lineage(tree.owner(edit.new))):
                if (
                    len(blocks) > _MOST_BOX_BLOCKS
                    or len(edited.intersection(blocks)) < len(blocks) - 1
                ):
                    break
                boxed.update(blocks)
    return [edit for edit in figures if edit.new in boxed]
