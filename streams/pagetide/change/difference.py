"""All that differs between two versions of a page."""

from collections.abc import Container
from copy import copy
from functools import cached_property, lru_cache
from operator import attrgetter

from ada_url import join_url

from pagetide.change.match.edits import NONE, Edit, match_blocks
from pagetide.change.match.items import FREE, ItemMatch
from pagetide.change.match.moves import homes, unseen_moves
from pagetide.change.measures.words import WordMeasures, measure_words
from pagetide.model.budget import PAIRING, Budget
from pagetide.model.limits import MAX_URL_LENGTH, MAX_WORK
from pagetide.model.records import Aspect
from pagetide.page import traits
from pagetide.page.items.columns import ItemColumns
from pagetide.page.items.find import find_items
from pagetide.page.items.view import Items
from pagetide.page.layout import Layout
from pagetide.page.snapshot import EMBEDS, TITLE, Snapshot
from pagetide.values.links import is_picture

# Reading, comparing and storing a page take this much whatever is edited, and leave the rest.
_NODE_WORK, _BLOCK_WORK, _CHARACTER_WORK = 7, 7, 0.1
_LEAST_WORK = MAX_WORK / 5
_TARGET_WORK = 20


class Difference:
    """`url` is the page's own, against which its links are resolved. `known` are the old version's
    items, if they were stored.

    `left_out` are edits that are not among `edits`, because `budget` does not allow judging them.
    """

    def __init__(
        self, old: Snapshot, new: Snapshot, url: str, known: ItemColumns | None = None
    ) -> None:
        self.budget = Budget(max(MAX_WORK - max(map(_work, (old, new))), _LEAST_WORK))
        self.old, self.new = Layout(old, self.budget), Layout(new, self.budget)
        self.url = url
        self._targets: dict[Edit, tuple[list[str], list[str]]] = {}
        known = known or find_items(self.old)
        columns = known if _has_same_tree(old, new) else find_items(self.new, known)
        self.items = Items(self.old, known), Items(self.new, columns)
        self.item_match = ItemMatch(*self.items)
        self.match = match_blocks(self.items, self.item_match.owners)
        edits = [*self.match.edits, *unseen_moves(self.items, self.match)]
        found = ((edit, self._aspect(edit)) for edit in edits)
        self.aspects: dict[Edit, Aspect] = {edit: aspect for edit, aspect in found if aspect}
        self.edits = list(self.aspects)
        self.left_out: list[Edit] = []

    def only(self, edits: Container[Edit]) -> "Difference":
        part = copy(self)
        part.edits = [edit for edit in self.edits if edit in edits]
        part.left_out = [edit for edit in self.edits if edit not in edits]
        return part

    @cached_property
    def measures(self) -> WordMeasures | None:
        """None where either version has no text to compare."""
        old, new = self.old.page, self.new.page
        if "bytes" in (old.media, new.media):
            return None
        return measure_words(old, new, self.match.runs, self.budget)

    @cached_property
    def successors(self) -> dict[int, int]:
        """For each old block that is still there, the block that it has become."""
        return {old: new for new, old in enumerate(self.origins) if old != NONE}

    @cached_property
    def origins(self) -> list[int]:
        """For each new block, the old one that it was, or NONE."""
        found = [NONE] * len(self.new.page.texts)
        for new, old in self.match.paired.items():
            found[new] = old
        for old, new, size in self.match.runs:
            found[new : new + size] = range(old, old + size)
        return found

    @property
    def title_changed(self) -> bool:
        return (self.old.page.title or "") != (self.new.page.title or "")

    @property
    def body_changed(self) -> bool:
        old, new = self.old.page, self.new.page
        if old.media == new.media and old.extras != new.extras:
            return True
        if old.media != new.media and "bytes" in (old.media, new.media):
            return True
        return not all(self.is_title(edit) or self.is_fact(edit) for edit in self.edits)

    @property
    def is_visible(self) -> bool:
        return self.title_changed or self.body_changed or bool(self.edits)

    @property
    def is_reordering(self) -> bool:
        if not self.match.edits or len(self.old.page.texts) != len(self.new.page.texts):
            return False
        old, new = self.old.page.keys, self.new.page.keys
        before = [old[edit.old] for edit in self.edits if edit.old != NONE]
        after = [new[edit.new] for edit in self.edits if edit.new != NONE]
        return set(before).issuperset(after) and sorted(before) == sorted(after)

    def side(self, edit: Edit) -> tuple[Layout, int]:
        """The version that shows an edit's block, the new one if both do, and the block."""
        return (self.old, edit.old) if edit.new == NONE else (self.new, edit.new)

    def items_at(self, edit: Edit) -> tuple[Items, int]:
        """As `side`, with that version's items."""
        return (self.items[0], edit.old) if edit.new == NONE else (self.items[1], edit.new)

    def is_whole_record(self, edit: Edit) -> bool:
        """Whether its block is in a record that came or went."""
        was, now = self.item_match.owners
        return (was[edit.old] if edit.new == NONE else now[edit.new]) < FREE

    def homes(self, move: Edit, size: int = 1) -> tuple[str, str]:
        """What the blocks that moved belonged to, and what they belong to now."""
        return homes(self.items, move, size)

    def is_title(self, edit: Edit) -> bool:
        tree, block = self.side(edit)
        return not block and tree.page.firsts[block] == TITLE

    def is_fact(self, edit: Edit) -> bool:
        tree, block = self.side(edit)
        return tree.page.is_fact(block)

    def is_embed(self, edit: Edit) -> bool:
        """Whether the block is another document, shown in a frame."""
        tree, block = self.side(edit)
        page = tree.page
        if page.texts[block] or page.tags[page.firsts[block]] not in EMBEDS:
            return False
        shown = traits.image(page.traits[block])
        return shown is not None and not is_picture(shown.formats)

    def texts(self, edit: Edit) -> tuple[str, str]:
        before = "" if edit.old == NONE else self.old.page.texts[edit.old]
        return before, "" if edit.new == NONE else self.new.page.texts[edit.new]

    def targets(self, edit: Edit) -> tuple[list[str], list[str]]:
        """The block's image and links, before and after. Only those that differ are resolved."""
        if edit not in self._targets:
            old, new = self.old.page, self.new.page
            were, are = _targets(old, edit.old), _targets(new, edit.new)
            alike = set(were) & set(are) if old.base == new.base else ()
            self._targets[edit] = self._resolved(old, were, alike), self._resolved(new, are, alike)
        return self._targets[edit]

    def _resolved(self, page: Snapshot, targets: list[str], but: Container[str]) -> list[str]:
        return [target if target in but else absolute(target, page, self.url) for target in targets]

    def _aspect(self, edit: Edit) -> Aspect | None:
        """What differs, or None where only the spelling of a link does."""
        before, after = self.texts(edit)
        if before != after or (edit.op != "changed" and (before or after)):
            return "text"
        if edit.op != "changed":
            return "link" if self.is_embed(edit) else "image"
        was, now = self.old.page.traits[edit.old], self.new.page.traits[edit.new]
        spans = was.count(traits.SPAN) + now.count(traits.SPAN)
        if not self.budget.allows(_TARGET_WORK * spans, PAIRING):
            return "link" if traits.LINK in was + now else "format"
        targets_were, targets = self.targets(edit)
        if self.is_embed(edit) and targets_were != targets:
            return "link"
        if (was_image := traits.image(was)) and (image := traits.image(now)):
            if targets_were[:1] != targets[:1] or was_image.text != image.text:
                return "image"
            return "link" if targets_were != targets else None
        if targets_were != targets:
            return "link"
        return "format" if traits.without_targets(was) != traits.without_targets(now) else None


def absolute(target: str, page: Snapshot, url: str) -> str:
    """The address that a link of the page at `url` leads to."""
    return _resolve(_resolve(url, page.base[:MAX_URL_LENGTH]) if page.base else url, target)


def _has_same_tree(old: Snapshot, new: Snapshot) -> bool:
    """The items of plain text depend on its words alone."""
    shape = attrgetter("media", "parents", "tags", "labels", "starts", "stops")
    return new.media != "text" and bool(shape(old) == shape(new))


def _work(page: Snapshot) -> float:
    layout = Layout(page)
    of_text = _CHARACTER_WORK * (layout.total_length + layout.traits_length / 2)
    return _NODE_WORK * len(page.tags) + _BLOCK_WORK * len(page.texts) + of_text


def _targets(page: Snapshot, block: int) -> list[str]:
    if block == NONE or traits.SPAN not in page.traits[block]:
        return []
    image = traits.image(page.traits[block])
    return ([image.formats] if image else []) + traits.links(page.traits[block])


# A target is asked about once as new, and at the next change once more as old.
@lru_cache(maxsize=1024)
def _resolve(base: str, target: str) -> str:
    try:
        return join_url(base, target)
    except ValueError:
        return target
