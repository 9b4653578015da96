"""What identifies a block from one version to the next, short of its whole content."""

import re
from collections import Counter
from collections.abc import Callable, Hashable

from pagetide.page.items.names import is_id_name, is_title_name
from pagetide.page.items.view import Items
from pagetide.page.snapshot import BODY, FEEDS, ITEM
from pagetide.page.tree import Tree

_MOST_NAMES = 200
_LONGEST_VALUE = 30
_MOST_IN_ROW = 8
_LONGEST_WORDING = 10_000
_DIGITS = re.compile(r"\d+(?:[.,]\d+)*")
LETTER = re.compile(r"[^\W\d_]")


def names_its_item(tree: Tree, block: int) -> bool:
    """Whether a block names its item, so that finding it elsewhere means that the item moved. A
    price or "In stock" that turns up in another row did not move there.

    >>> rows = "<table><tr><td>Kettle<td>{}<tr><td>Toaster<td>{}</table>".format
    >>> show(rows("In stock", "Sold out"), rows("Sold out", "In stock"))
    changed 'In stock' → 'Sold out': matters
    changed 'Sold out' → 'In stock': matters
    """
    page, text = tree.page, tree.page.texts[block]
    if not text or len(text) > _LONGEST_VALUE or not block:
        return True
    if page.media in FEEDS:
        return True
    if page.media == "json":
        key = page.tags[page.firsts[block]]
        return key == ITEM or is_title_name(key) or is_id_name(key)
    if len(text) < 5 and not LETTER.search(text):
        return False
    node, end = tree.widest(block, len(page.texts))
    if end > block + 1 or node <= BODY:
        return True
    siblings = tree.lineage(page.lasts[block - 1])
    before = next((n for n in siblings if page.parents[n] == page.parents[node]), -1)
    if before == -1 or page.tags[node] == "td":
        return before == -1
    return (
        page.parents[node] == BODY
        or tree.kind(before) == tree.kind(node)
        or len(tree.blocks(page.parents[node])) > _MOST_IN_ROW
    )


def sole_key(tree: Tree) -> Callable[[int], Hashable]:
    """A block's content, unless other items have it too, as they do a button or a label."""
    keys: Counter[str] = Counter()

    def key(block: int) -> Hashable:
        if not keys:
            keys.update(tree.page.keys)
        is_sole = keys[tree.page.keys[block]] == 1 and names_its_item(tree, block)
        return tree.page.keys[block] if is_sole else None

    return key


def wording(tree: Tree) -> Callable[[int], Hashable]:
    """A block's text, or the start of a very long one, without its figures."""
    texts = tree.page.texts
    return lambda block: _DIGITS.sub("0", texts[block][:_LONGEST_WORDING]) or (id(tree), block)


def place(tree: Tree, labelled: bool) -> Callable[[int], Hashable]:
    return lambda block: tree.place(block, labelled=labelled)


def slot(items: Items) -> Callable[[int], Hashable]:
    """The field that a block is, where the format names it and its record has only one of it."""

    def of(block: int) -> Hashable:
        item, field = items.owners[block], items.field_at(block)
        if items.form(item) != "member" or field is None or field.slot in items.repeated(item):
            return id(items), block
        return field.slot

    return of


def sole_fact(tree: Tree) -> Callable[[int], Hashable]:
    """Which property of what a declared fact is, if no other fact is the same."""
    page = tree.page
    facts = range(page.stops[BODY], len(page.texts))
    names = {block: (page.texts[block].partition(":")[0], page.traits[block]) for block in facts}
    counts = Counter(names.values())
    return {block: name for block, name in names.items() if counts[name] == 1}.get


def sole_name(tree: Tree) -> Callable[[int], Hashable]:
    """A block's stable attributes, or else its tag, if no other element has the same."""
    page = tree.page
    is_sole: dict[str, bool] = {}

    def name(block: int) -> Hashable:
        node = tree.owner(block)
        if page.stops[node] - page.starts[node] != 1:
            return None
        label = page.labels[node]
        if (key := label or page.tags[node]) not in is_sole:
            is_sole[key] = len(is_sole) < _MOST_NAMES and _only_at(
                page.labels if label else page.tags, node
            )
        return key if is_sole[key] else None

    return name


def _only_at(names: list[str], node: int) -> bool:
    return names.index(names[node]) == node and names[node] not in names[node + 1 :]
