"""Finding the runs of blocks that two versions share, at a cost that follows the edit."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

# How far an insertion is tried to either side, in search of the seam between two items.
_MOST_SLIDE = 24


class Run(NamedTuple):
    old: int
    new: int
    size: int


class Gap(NamedTuple):
    """What lies between two runs."""

    old: range
    new: range


def shared_runs(
    old: Sequence[Hashable], new: Sequence[Hashable], names_its_item: Callable[[int], bool]
) -> tuple[list[Run], list[Run]]:
    """The runs that kept their order, and those that moved.

    A run grows from a block that each version has exactly once. `names_its_item` says whether a new
    block may start one: a bare "7" in another cell of a table is chance, not a move.
    """
    head = _same_ahead(old, new, 0, 0, min(len(old), len(new)))
    tail = _same_ahead(old[::-1], new[::-1], 0, 0, min(len(old), len(new)) - head)
    old_stop, new_stop = len(old) - tail, len(new) - tail
    where = dict(zip(old[head:old_stop], range(head, old_stop), strict=True))
    counts = Counter(old[head:old_stop]), Counter(new[head:new_stop])
    taken = bytearray(b"\1" * head + b"\0" * (old_stop - head) + b"\1" * (tail + 1))
    found, j, free_from = [], head, head
    while j < new_stop:
        i = where.get(new[j])
        is_sole = i is not None and counts[0][new[j]] == 1 == counts[1][new[j]]
        if i is None or taken[i] or not is_sole or not names_its_item(j):
            j += 1
            continue
        size = _same_ahead(old, new, i, j, min(taken.index(1, i) - i, new_stop - j))
        while j > free_from and i > head and not taken[i - 1] and old[i - 1] == new[j - 1]:
            i, j, size = i - 1, j - 1, size + 1
        taken[i : i + size] = b"\1" * size
        found.append(Run(i, j, size))
        j = free_from = j + size
    in_order = _heaviest_in_order(found)
    kept = {run.new for run in in_order}
    moved = [run for run in found if run.new not in kept]
    return [Run(0, 0, head), *in_order, Run(old_stop, new_stop, tail)], moved


def _same_ahead(old: Sequence[Hashable], new: Sequence[Hashable], i: int, j: int, most: int) -> int:
    """Slices compare natively, so gallop and then halve."""
    size, step = 0, 1
    while step and size < most:
        step = min(step, most - size)
        if old[i + size : i + size + step] == new[j + size : j + size + step]:
            size += step
            step *= 4
        else:
            most, step = size + step - 1, step // 2
    return size


def _heaviest_in_order(runs: list[Run]) -> list[Run]:
    """Of runs in new order, those that also keep their old order and cover the most blocks."""
    ends: list[int] = []  # the last old position of each chain worth extending, ascending
    chains: list[tuple[int, int]] = []  # its weight and last run
    before: list[int] = []
    for index, run in enumerate(runs):
        at = bisect_left(ends, run.old)
        weight, last = chains[at - 1] if at else (0, -1)
        weight += run.size
        before.append(last)
        stop = at
        while stop < len(chains) and chains[stop][0] <= weight:
            stop += 1
        ends[at:stop], chains[at:stop] = [run.old], [(weight, index)]
    kept, last = [], chains[-1][1] if chains else -1
    while last >= 0:
        kept.append(runs[last])
        last = before[last]
    return kept[::-1]


def gaps_between(runs: Sequence[Run], within: Gap) -> list[Gap]:
    gaps, i, j = [], within.old.start, within.new.start
    for run in (*runs, Run(within.old.stop, within.new.stop, 0)):
        if run.old > i or run.new > j:
            gaps.append(Gap(range(i, run.old), range(j, run.new)))
        i, j = run.old + run.size, run.new + run.size
    return gaps


def best_slide(
    keys: Sequence[Hashable], blocks: range, room: tuple[int, int], depth: Callable[[int], int]
) -> int:
    """How far to shift an insertion or deletion so that it holds whole items. Where items begin or
    end alike, several places read the same: here "Ayr, New" would do as well as "New, Ayr".

    >>> item = "<li><p>New<p>{}</li>".format
    >>> show(item("Oban") + item("Skye"), item("Oban") + item("Ayr") + item("Skye"))
    added 'New Ayr': matters
    """
    start, stop = blocks.start, blocks.stop
    left = right = 0
    while left < min(room[0], _MOST_SLIDE) and keys[start - left - 1] == keys[stop - left - 1]:
        left += 1
    while right < min(room[1], _MOST_SLIDE) and keys[start + right] == keys[stop + right]:
        right += 1
    if not left and not right:
        return 0
    return min(range(-left, right + 1), key=lambda n: (depth(start + n) + depth(stop + n), abs(n)))
