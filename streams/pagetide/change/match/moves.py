"""Blocks that keep their text, and come to belong to something else."""

from bisect import bisect_left
from collections.abc import Iterator

from pagetide.change.match.edits import Edit, Match
from pagetide.change.match.runs import Run
from pagetide.page.items.context import context_of, section_of
from pagetide.page.items.view import Items
from pagetide.page.snapshot import BODY
from pagetide.page.tree import Tree

_CELLS = ("td", "th")
_NEAR_BLOCKS = 240
_MOST_MOVES = 200


def unseen_moves(items: tuple[Items, Items], match: Match) -> list[Edit]:
    """Moves of blocks that keep their place in the reading order: to an empty cell of the row, to
    the next XML element, or past a heading that is seen to move in their stead.

    >>> row = "<table><tr><th>Day<th>Open<th>Shut<tr><td>Monday<td>{}<td>{}</table>".format
    >>> show(row("✓", ""), row("", "✓"))
    moved '✓' → '✓': matters
    """
    old, new = trees = items[0].layout, items[1].layout
    if old.page.media != new.page.media:
        return []
    is_same_tree = old.page.parents == new.page.parents and old.page.firsts == new.page.firsts
    is_same_tree &= new.page.media != "xml" or old.page.tags == new.page.tags
    suspects = set(() if is_same_tree else _may_have_shifted(new))
    were, are = _beside_moves(trees, match.edits)
    if not (suspects or are):
        return []

    shifts: dict[tuple[int, int], bool] = {}

    def is_shifted(i: int, j: int) -> bool:
        if new.page.media != "xml":
            return _step(old, i) != _step(new, j) and has_shifted(old, i, new, j)
        # The answer is the same for all children of two elements.
        key = old.page.parents[old.page.firsts[i]], new.page.parents[new.page.firsts[j]]
        if key not in shifts:
            shifts[key] = has_shifted(old, i, new, j)
        return shifts[key]

    def has_moved(i: int, j: int) -> bool:
        if j in suspects and is_shifted(i, j):
            return True
        was, now = homes(items, Edit("moved", i, j), 1) if i in were or j in are else ("", "")
        return was != now and have_stayed(trees, Edit("moved", i, j), was, now)

    pairs = _in_runs(match.runs, sorted(were), sorted(suspects | are))
    edited = {edit.new for edit in match.edits}
    return [Edit("moved", i, j) for i, j in pairs if has_moved(i, j) and j not in edited]


def _in_runs(runs: list[Run], olds: list[int], news: list[int]) -> Iterator[tuple[int, int]]:
    """In order, the pairs of the runs that have one of these sorted blocks."""

    def steps(blocks: list[int], start: int, size: int) -> set[int]:
        inside = blocks[bisect_left(blocks, start) : bisect_left(blocks, start + size)]
        return {block - start for block in inside}

    for old, new, size in runs:
        for n in sorted(steps(olds, old, size) | steps(news, new, size)):
            yield old + n, new + n


def have_stayed(trees: tuple[Tree, Tree], move: Edit, was: str, now: str) -> bool:
    """Whether the names of both homes are in both versions, so that neither was only reworded."""
    old, new = trees
    return bool(was and now) and _is_near(new, move.new, was) and _is_near(old, move.old, now)


def has_shifted(old: Tree, i: int, new: Tree, j: int) -> bool:
    """Whether a block is in another column of a row as wide, or under other XML tags."""
    if new.page.media == "xml":
        return _names_above(old, i) != _names_above(new, j)
    (column, width), (new_column, new_width) = _column(old, i), _column(new, j)
    return width == new_width and column != new_column


def homes(items: tuple[Items, Items], edit: Edit, size: int) -> tuple[str, str]:
    """What `size` blocks belonged to before they moved, and what they belong to now."""
    sides, trees = [(items[0], edit.old), (items[1], edit.new)], (items[0].layout, items[1].layout)
    was, now = (section_of(*side) for side in sides)
    if was == now and not _only_reordered(trees, edit, size):
        closer = [context_of(side, range(block, block + size)) for side, block in sides]
        if closer[0] == closer[1] and trees[1].page.media == "xml":
            closer = ["/".join(_names_above(side.layout, block)) for side, block in sides]
        if all(closer) and closer[0] != closer[1]:
            return closer[0], closer[1]
    return was, now


def _only_reordered(trees: tuple[Tree, Tree], move: Edit, size: int) -> bool:
    """Whether the element around the blocks has the texts that it had, and they their column."""

    def around(tree: Tree, block: int) -> list[str]:
        above = map(tree.blocks, tree.lineage(tree.page.firsts[block]))
        blocks = next((b for b in above if len(b) > size), range(0))[:_NEAR_BLOCKS]
        return sorted(tree.page.texts[blocks.start : blocks.stop])

    old, new = trees
    is_alike = around(old, move.old) == around(new, move.new)
    return is_alike and not has_shifted(old, move.old, new, move.new)


def _beside_moves(trees: tuple[Tree, Tree], edits: list[Edit]) -> tuple[set[int], set[int]]:
    """The neighbours of blocks that left one place and came to another, in each version."""
    old, new = (tree.page.texts for tree in trees)
    gone = {old[edit.old]: edit.old for edit in edits if edit.op == "removed"}
    moves = [
        (edit.old if edit.op == "moved" else gone[new[edit.new]], edit.new)
        for edit in edits
        if edit.op == "moved" or (edit.op == "added" and new[edit.new] in gone)
    ][:_MOST_MOVES]
    return {i + n for i, _ in moves for n in (-1, 1)}, {j + n for _, j in moves for n in (-1, 1)}


def _is_near(tree: Tree, block: int, name: str) -> bool:
    """A cell's name is those of its row and its column."""
    near = tree.page.texts[max(block - _NEAR_BLOCKS, 0) : block + _NEAR_BLOCKS]
    tree.budget.spend(len(near) / 20)
    return name in near or all(any(part in text for text in near) for part in name.split(", "))


def _may_have_shifted(tree: Tree) -> Iterator[int]:
    page = tree.page
    if page.media == "xml":
        yield from range(len(page.texts))
    elif "td" in page.tags:
        cells = (node for node, tag in enumerate(page.tags) if tag == "td")
        for row in {page.parents[n] for n in cells if page.starts[n] == page.stops[n]}:
            yield from tree.blocks(row)


def _step(tree: Tree, block: int) -> int:
    """The nodes since the block before, which differ for the first in a row to shift."""
    firsts = tree.page.firsts
    return firsts[block] - (firsts[block - 1] if block else 0)


def _column(tree: Tree, block: int) -> tuple[int, int]:
    """Its index, and the number of cells in its row."""
    page = tree.page
    cell = next((n for n in tree.lineage(page.firsts[block]) if page.tags[n] in _CELLS), None)
    if cell is None or page.media != "html":
        return 0, 0
    cells = tree.children(page.parents[cell])
    return bisect_left(cells, cell), len(cells)


def _names_above(tree: Tree, block: int) -> list[str]:
    """Without the element itself, which the block's text names, and without the root."""
    page = tree.page
    above = [page.tags[node] for node in tree.lineage(page.firsts[block]) if node > BODY]
    return above[-2:0:-1]
