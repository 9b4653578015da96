"""Edited blocks in groups: one for each element that came, went, moved or changed."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from msgspec import Struct

from pagetide.change.difference import Difference
from pagetide.change.match.edits import Edit


class Group(Struct, frozen=True, gc=False):
    """One element and its edits: several, where a whole element came, went or moved."""

    node: int
    edits: Sequence[Edit]


def group_edits(
    difference: Difference, edits: Sequence[Edit], apart: Mapping[Edit, Hashable] | None = None
) -> Iterator[Group]:
    """Edits that differ in `apart` stay in different groups."""
    index = 0
    while index < len(edits):
        first = edits[index]
        tree, block = difference.side(first)
        size = 1
        if first.op == "changed":
            yield Group(tree.owner(block), edits[index : (index := index + 1)])
            continue
        while index + size < len(edits):
            edit = edits[index + size]
            if edit.op != first.op or difference.side(edit)[1] != block + size:
                break
            if apart is not None and apart.get(edit) != apart.get(first):
                break
            size += 1
        start, stop = block, block + size
        while block < stop:
            node, end = tree.widest(block, stop)
            yield Group(node, edits[index + block - start : index + end - start])
            block = end
        index += size
