"""The items of a list, such as its cards or rows, known by what they hold and not by place."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from pagetide.change.match.identity import LETTER, names_its_item
from pagetide.page.snapshot import BODY
from pagetide.page.tree import Tree
from pagetide.values.text_edits import without_ages, work_of_ages

_MOST_BLOCKS = 30


class Item(NamedTuple):
    """`key` is the text to find it by: its name, if it has one. `texts` are without their ages."""

    key: str
    is_named: bool
    blocks: range
    texts: tuple[str, ...]


class Items:
    """One version's items. A block's item is the smallest element around it that has a name, which
    is words that stand nowhere else: a box with a price and "In stock" could be any item's.
    Where none has a name, it is the largest.

    Once it `is_short` of budget its counts are too low, and nothing may be muted by them.
    """

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.is_short = False
        self._texts: dict[range, tuple[str, ...]] = {}
        self._items: dict[range, Item | None] = {}
        self._counts: dict[str, Counter[tuple[str, ...]]] = {}

    def around(self, block: int) -> Item | None:
        item = None
        for blocks in self._holding(block):
            if blocks not in self._items:
                self._items[blocks] = self._item(blocks)
            if (item := self._items[blocks]) and item.is_named:
                break
        return item

    def count(self, item: Item) -> int:
        """How many elements have just its texts."""
        if item.key not in self._counts:
            places = self._places.get(item.key, ())
            elements = dict.fromkeys(blocks for place in places for blocks in self._holding(place))
            self._counts[item.key] = Counter(map(self._without_ages, elements))
        return self._counts[item.key][item.texts]

    def namesake(self, item: Item) -> Item | None:
        """The item here that has the name and the size of one from another version."""
        places = self._places.get(item.key) if item.is_named else None
        for blocks in self._holding(places[0]) if places else ():
            if len(blocks) == len(item.blocks) and self._is_name(item.key, blocks):
                texts = self._without_ages(blocks)
                return Item(item.key, True, blocks, texts) if texts else None
        return None

    def _item(self, blocks: range) -> Item | None:
        shown, texts = self._tree.page.texts[blocks.start : blocks.stop], self._without_ages(blocks)
        steady = [text for text, kept in zip(shown, texts, strict=False) if text and text == kept]
        name = next((text for text in steady if self._is_name(text, blocks)), None)
        return Item(name or steady[0], name is not None, blocks, texts) if steady else None

    def _is_name(self, text: str, blocks: range) -> bool:
        places = self._places[text]
        if places[0] not in blocks or places[-1] not in blocks:
            return False
        # In JSON every text has letters: those of its key.
        is_json = self._tree.page.media == "json"
        return names_its_item(self._tree, places[0]) if is_json else LETTER.search(text) is not None

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: defaultdict[str, list[int]] = defaultdict(list)
        for block, text in enumerate(self._tree.page.texts):
            places[text].append(block)
        return places

    def _holding(self, block: int) -> Iterator[range]:
        """The blocks of each element around `block` that could be an item, smallest first."""
        tree, size = self._tree, 1
        for node in tree.lineage(tree.page.firsts[block]):
            if node <= BODY or len(blocks := tree.blocks(node)) > _MOST_BLOCKS:
                return
            if len(blocks) > size:
                size = len(blocks)
                yield blocks

    def _without_ages(self, blocks: range) -> tuple[str, ...]:
        if blocks not in self._texts:
            texts = self._tree.page.texts[blocks.start : blocks.stop]
            if self.is_short or not self._tree.budget.allows(sum(map(work_of_ages, texts))):
                self.is_short = True
                return ()
            self._texts[blocks] = tuple(map(without_ages, texts))
        return self._texts[blocks]
