"""A kept version's blocks, and those of two versions lined up."""

from bisect import bisect_left

from pagetide.change.difference import Difference
from pagetide.dashboard.shapes import Row, VersionBlock
from pagetide.describe.marking import mark_texts
from pagetide.page import traits
from pagetide.page.snapshot import Snapshot
from pagetide.page.traits import shown_text
from pagetide.page.tree import Tree


def blocks_of(page: Snapshot) -> list[VersionBlock]:
    tree = Tree(page)

    def block(n: int) -> VersionBlock:
        image = traits.image(page.traits[n])
        targets = ([image.formats] if image else []) + traits.links(page.traits[n])
        return VersionBlock(tree.path(tree.owner(n)), _tag(page, n), shown_text(page, n), targets)

    return [*map(block, range(len(page.texts)))]


def rows_of(difference: Difference) -> list[Row]:
    """Each block of both versions once, and each version's in its own order."""
    old, new = difference.old.page, difference.new.page
    successors = difference.successors
    origins = {j: i for i, j in successors.items()}
    aspects = {e.new: aspect for e, aspect in difference.aspects.items() if e.op == "changed"}
    moved = {edit.old for edit in difference.edits if edit.op == "moved"}
    staying = _in_order(sorted(pair for pair in successors.items() if pair[0] not in moved))
    rows, next_i, next_j = list[Row](), 0, 0
    for i, j in (*staying, (len(old.texts), len(new.texts))):
        for n in range(next_i, i):
            after = shown_text(new, successors[n]) if n in successors else ""
            spans = mark_texts(shown_text(old, n), after)[0]
            rows.append(
                Row("moved" if n in successors else "removed", None, _tag(old, n), spans, None)
            )
        for n in range(next_j, j):
            before = shown_text(old, origins[n]) if n in origins else ""
            spans = mark_texts(before, shown_text(new, n))[1]
            rows.append(Row("moved" if n in origins else "added", None, _tag(new, n), None, spans))
        if j < len(new.texts):
            both = mark_texts(shown_text(old, i), shown_text(new, j))
            rows.append(
                Row("changed" if j in aspects else None, aspects.get(j), _tag(new, j), *both)
            )
        next_i, next_j = i + 1, j + 1
    return rows


def _in_order(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most of these that rise on both sides. They are sorted by their first."""
    ends: list[int] = []
    lengths = []
    for _, j in pairs:
        lengths.append(length := bisect_left(ends, j))
        ends[length : length + 1] = [j]
    chosen: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(chosen) - 1:
            chosen.append(pair)
    return chosen[::-1]


def _tag(page: Snapshot, block: int) -> str:
    return traits.look(page.traits[block]) or "p"
