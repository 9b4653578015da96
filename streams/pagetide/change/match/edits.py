"""Which block of one version became which block of the next.

Records are matched before, in items.py, and their blocks are paired only inside them. Blocks are
matched by content first, then by stable attributes, and by position last. So an
inserted sibling changes nothing else, and neither do new class names. Once the work budget runs
out, position alone pairs the rest.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from pagetide.change.match import identity
from pagetide.change.match.items import FREE
from pagetide.change.match.runs import Gap, Run, best_slide, gaps_between, shared_runs
from pagetide.model.budget import PAIRING
from pagetide.model.records import Op
from pagetide.page.items.view import Items
from pagetide.page.tree import Tree

NONE = -1

# The similarity, out of 100, from which two texts are one text edited.
_ALIKE = 62
_COMPARED_LENGTH = 400
# Past these, a gap is too large to try each old block against each new one.
_MOST_TEXT_PAIRS = 4000
_MOST_KEY_PAIRS = 10**8
# The work of one kind of evidence: for a gap, for each block, each character and each two blocks.
_GAP_WORK, _BLOCK_WORK, _CHARACTER_WORK = 6, 2.5, 0.03
_KEY_PAIR_WORK, _TEXT_PAIR_WORK, _SLOT_WORK = 0.0003, 2, 20

_Pairs = list[tuple[int, int]]
_Open = tuple[Sequence[int], Sequence[int]]
_Owners = tuple[Sequence[int], Sequence[int]]
_Key = Callable[[int], Hashable]
_Work = Callable[[Sequence[int], Sequence[int]], float]
_Find = Callable[[Sequence[int], Sequence[int]], _Pairs]


class Edit(Struct, frozen=True, gc=False, cache_hash=True):
    """`old` and `new` are blocks, or NONE."""

    op: Op
    old: int
    new: int


class Match(NamedTuple):
    """`runs` are stretches with the same text, in order. `paired` gives the old block for each
    new one that has one and is in no run. `edits` are in reading order."""

    runs: list[Run]
    paired: dict[int, int]
    edits: list[Edit]


def are_alike(before: str, after: str) -> bool:
    """Whether `after` reads as `before` edited, and not as something else in its place."""
    return _similarity(before, after) > 0


def match_blocks(items: tuple[Items, Items], owners: _Owners) -> Match:
    """Pair the blocks by one kind of evidence after another, the surest first. An item that is
    inserted therefore leaves the others alone, and an edited one is found by its likeness.

    >>> show("<li>Oban 9:00<li>Skye 11:00 on time", "<li>Ayr<li>Oban 9:00<li>Skye 11:00 delayed")
    added 'Ayr': matters
    changed 'Skye 11:00 on time' → 'Skye 11:00 delayed': matters
    """
    old, new = (side.layout for side in items)
    before, after = old.page, new.page
    keys: list[Sequence[Hashable]] = [before.keys, after.keys]
    if any(map(any, owners)):
        keys = [
            [(key, owner) if owner else key for key, owner in zip(*side, strict=True)]
            for side in zip(keys, owners, strict=True)
        ]

    def may_start_run(j: int) -> bool:
        """A bare figure that turns up in another field of its record did not move there."""
        if owners[1][j] <= FREE:
            return identity.names_its_item(new, j)
        is_first = owners[1][j - 1] != owners[1][j]
        return is_first or not after.texts[j] or bool(identity.LETTER.search(after.texts[j]))

    runs, moved = shared_runs(keys[0], keys[1], may_start_run)
    _slide(runs, keys, (old, new))
    gaps = gaps_between(runs, Gap(range(len(before.texts)), range(len(after.texts))))
    pairing = _Pairing(old, new, gaps, owners)
    pairing.move([(run.old + n, run.new + n) for run in moved for n in range(run.size)])
    inside = pairing.take_records()
    if before.is_fact(len(before.texts) - 1):
        pairing.anywhere(identity.sole_fact(old), identity.sole_fact(new))
    same_text = pairing.in_gaps(pairing.same_text)
    runs = sorted([run for run in runs if run.size] + [Run(i, j, 1) for i, j in same_text])
    pairing.anywhere(identity.sole_name(old), identity.sole_name(new))
    pairing.add_gaps(inside, identity.slot(items[0]), identity.slot(items[1]))
    pairing.in_gaps(_by_key(identity.wording(old), identity.wording(new)), pairing.reading_work)
    pairing.in_gaps(pairing.similar, pairing.comparing_work)
    pairing.anywhere(before.keys.__getitem__, identity.sole_key(new), across=True)
    for labelled in (True, False):
        pairing.in_gaps(_by_key(identity.place(old, labelled), identity.place(new, labelled)))
    pairing.by_position()
    return Match(runs, pairing.source, [edit for gap in gaps for edit in pairing.edits(gap)])


def _slide(runs: list[Run], keys: Sequence[Sequence[Hashable]], trees: tuple[Tree, Tree]) -> None:
    for index in range(len(runs) - 1):
        first, second = runs[index : index + 2]
        removed = range(first.old + first.size, second.old)
        added = range(first.new + first.size, second.new)
        if bool(removed) != bool(added):
            side, room = 0 if removed else 1, (first.size, second.size)
            shift = best_slide(keys[side], removed or added, room, trees[side].depth_before)
            runs[index] = first._replace(size=first.size + shift)
            runs[index + 1] = Run(second.old + shift, second.new + shift, second.size - shift)


class _Pairing:
    """The blocks between the shared runs, paired off by one kind of evidence after another."""

    def __init__(self, old: Tree, new: Tree, gaps: list[Gap], owners: _Owners) -> None:
        self._owners = owners
        self._old, self._new, self._budget = old.page, new.page, new.budget
        self._open: list[_Open] = [(gap.old, gap.new) for gap in gaps]
        self.source: dict[int, int] = {}
        self._paired_old: set[int] = set()
        self._moved: set[int] = set()

    def move(self, pairs: _Pairs) -> None:
        if not pairs:
            return
        self._pair(pairs)
        self._moved.update(j for _, j in pairs)
        self._open = [
            (
                [i for i in olds if i not in self._paired_old],
                [j for j in news if j not in self.source],
            )
            for olds, news in self._open
        ]

    def take_records(self) -> list[_Open]:
        """Take the records' blocks out of the gaps. Gives a gap for each record that has stayed,
        wherever it has moved to."""
        inside: defaultdict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        free: list[_Open] = []
        for gap in self._open:
            rest: tuple[list[int], list[int]] = [], []
            for side in (0, 1):
                for block in gap[side]:
                    owner = self._owners[side][block]
                    (rest if owner == FREE else inside[owner])[side].append(block)
            free.append(rest)
        self._open = free
        return [gap for owner, gap in inside.items() if owner > FREE]

    def add_gaps(self, gaps: list[_Open], old_slot: _Key, new_slot: _Key) -> None:
        """Pair the fields of records by their slots and then by their texts, and keep the rest."""
        others, self._open = self._open, gaps
        self.in_gaps(_by_key(old_slot, new_slot), lambda _, news: _SLOT_WORK * len(news))
        self.in_gaps(self.same_text)
        self._open += others

    def in_gaps(self, find: _Find, more_work: _Work = lambda *_: 0) -> _Pairs:
        """Pair blocks inside each gap, in order. Each pair cuts its gap in two."""
        gaps = (gap for gap in self._open if all(gap))
        if self._affords(_gap_work(*gap) + more_work(*gap) for gap in gaps):
            return self._cut_gaps(find)
        return []

    def by_position(self) -> None:
        """In place of the evidence that the budget did not allow."""
        for olds, news in self._open if self._budget.is_short else ():
            self._pair([pair for pair in zip(olds, news, strict=False) if self._may_pair(*pair)])

    def reading_work(self, olds: Sequence[int], news: Sequence[int]) -> float:
        before, after = self._old.texts, self._new.texts
        length = sum(len(before[i]) for i in olds) + sum(len(after[j]) for j in news)
        return length * _CHARACTER_WORK

    def comparing_work(self, olds: Sequence[int], news: Sequence[int]) -> float:
        if (pairs := len(olds) * len(news)) > _MOST_TEXT_PAIRS:
            return 0
        usual = self.reading_work(olds, news) / (len(olds) + len(news))
        return pairs * (_TEXT_PAIR_WORK + min(usual, _COMPARED_LENGTH * _CHARACTER_WORK))

    def _affords(self, works: Iterable[float]) -> bool:
        """After one refusal nothing more is tried: later evidence is only for what earlier left."""
        return not self._budget.is_short and self._budget.allows(sum(works), PAIRING)

    def _cut_gaps(self, find: _Find) -> _Pairs:
        found: _Pairs = []
        still_open: list[_Open] = []
        for olds, news in self._open:
            a = b = 0
            for x, y in find(olds, news) if olds and news else ():
                if not self._may_pair(olds[x], news[y]):
                    continue
                found.append((olds[x], news[y]))
                if x > a or y > b:
                    still_open.append((olds[a:x], news[b:y]))
                a, b = x + 1, y + 1
            if a < len(olds) or b < len(news):
                still_open.append((olds[a:], news[b:]))
        self._open = still_open
        self._pair(found)
        return found

    def anywhere(self, old_key: _Key, new_key: _Key, *, across: bool = False) -> None:
        """Pair blocks with the same key, however far apart. A key of None pairs with nothing.
        With `across`, a block may have gone from one record to another."""
        if not all(any(gap[side] for gap in self._open) for side in (0, 1)):
            return
        if not self._affords((len(olds) + len(news)) * _BLOCK_WORK for olds, news in self._open):
            return
        waiting: defaultdict[Hashable, list[int]] = defaultdict(list)
        for olds, _ in reversed(self._open):
            for i in reversed(olds):
                if (key := old_key(i)) is not None:
                    waiting[key].append(i)
        news = (j for _, news in self._open for j in news) if waiting else ()
        pairs = [(at.pop(), j) for j in news if (at := waiting.get(new_key(j)))]
        self.move([pair for pair in pairs if across or self._may_pair(*pair)])

    def same_text(self, olds: Sequence[int], news: Sequence[int]) -> _Pairs:
        before, after = self._old.texts, self._new.texts
        # Cells 1, 2, 3 that become 2, 3, 4 are three edits, and not one removal and one insertion.
        figures = len(olds) != len(news)

        def key(texts: list[str], side: int) -> Callable[[int], Hashable]:
            return lambda b: (
                t if (t := texts[b]) and (figures or identity.LETTER.search(t)) else (side, b)
            )

        return _by_key(key(before, 0), key(after, 1))(olds, news)

    def similar(self, olds: Sequence[int], news: Sequence[int]) -> _Pairs:
        before, after = [self._old.texts[i] for i in olds], [self._new.texts[j] for j in news]
        if len(olds) * len(news) > _MOST_TEXT_PAIRS:
            return _by_key(lambda x: before[x][:24] or (0, x), lambda y: after[y][:24] or (1, y))(
                range(len(olds)), range(len(news))
            )
        scored = [
            (-score, abs(x - y), x, y)
            for x, a in enumerate(before)
            for y, b in enumerate(after)
            if a and b and (score := _similarity(a, b))
        ]
        chosen: _Pairs = []
        for _, _, x, y in sorted(scored):
            if all((x - p) * (y - q) > 0 for p, q in chosen):
                chosen.append((x, y))
        # In rows such as "Bus 12: 5 min", each text is like every other, and the best scores may
        # pair across rows and leave some unpaired. With as many rows as before, pair by position.
        if len(olds) == len(news) > len(chosen) and all(map(_similarity, before, after)):
            return [(x, x) for x in range(len(olds))]
        return sorted(chosen)

    def edits(self, gap: Gap) -> Iterator[Edit]:
        for j in gap.new:
            i = self.source.get(j, NONE)
            if i == NONE:
                yield Edit("added", NONE, j)
            elif self._old.keys[i] != self._new.keys[j]:
                yield Edit("changed", i, j)
            elif j in self._moved:
                yield Edit("moved", i, j)
        yield from (Edit("removed", i, NONE) for i in gap.old if i not in self._paired_old)

    def _may_pair(self, i: int, j: int) -> bool:
        """One record never becomes another, nor shown text a declared fact."""
        is_same_record = self._owners[0][i] == self._owners[1][j]
        return is_same_record and self._old.is_fact(i) == self._new.is_fact(j)

    def _pair(self, pairs: _Pairs) -> None:
        self.source.update((j, i) for i, j in pairs)
        self._paired_old.update(i for i, _ in pairs)


def _gap_work(olds: Sequence[int], news: Sequence[int]) -> float:
    pairs = len(olds) * len(news)
    of_pairs = pairs * _KEY_PAIR_WORK if pairs <= _MOST_KEY_PAIRS else 0
    return _GAP_WORK + (len(olds) + len(news)) * _BLOCK_WORK + of_pairs


def _similarity(before: str, after: str) -> float:
    if max(len(before), len(after)) > _COMPARED_LENGTH:
        half = _COMPARED_LENGTH // 2
        before, after = (text[:half] + text[half:][-half:] for text in (before, after))
    return fuzz.ratio(before, after, score_cutoff=_ALIKE)


def _by_key(old_key: _Key, new_key: _Key) -> _Find:
    def find(olds: Sequence[int], news: Sequence[int]) -> _Pairs:
        if len(olds) == 1 == len(news):
            return [(0, 0)] if old_key(olds[0]) == new_key(news[0]) else []
        ids: dict[Hashable, int] = {}
        before = [ids.setdefault(old_key(i), len(ids)) for i in olds]
        after = [ids.setdefault(new_key(j), len(ids)) for j in news]
        if before == after or len(olds) * len(news) > _MOST_KEY_PAIRS:
            return [(n, n) for n, (a, b) in enumerate(zip(before, after, strict=False)) if a == b]
        blocks = Indel.editops(before, after).as_matching_blocks()
        return [(block.a + n, block.b + n) for block in blocks for n in range(block.size)]

    return find
