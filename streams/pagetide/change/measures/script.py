"""A shortest edit script between two lists of words.

The blocks that two versions share suggest a script at once, but not always a shortest one. So a
banded distance, whose cost follows the edit, checks it, and only the part that fails is redone.
"""

from array import array
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct
from rapidfuzz import process
from rapidfuzz.distance import Indel, Levenshtein, Opcodes

from pagetide.model.budget import Budget

# A full table takes a bit for each pair of words: 125 MB for 31,000 words against as many.
MOST_PAIRS = 10**9
# Words times the width of the band: about a second's work.
MOST_BANDED = 2 * 10**10
# Under this, a full table is quicker than more checks.
_FEW_PAIRS = 4 * 10**6
_SPLITS_TRIED = 4
_ROUGH_PIECE = 2048
# The work for an area, for each of its words, for each pair in a table, and for each in a band.
_AREA_WORK, _WORD_WORK, _PAIR_WORK, _BANDED_WORK = 12, 0.4, 0.0003, 0.00005
_LEAST_BAND = 500
# Words times the width of the band, from which a distance takes a noticeable time.
_LONG_BANDED = 10**9

Ids: TypeAlias = "array[int]"


class Hunk(Struct, frozen=True, gc=False):
    """Old words `start` to `stop` give way to new words `new_start` to `new_stop`."""

    start: int
    stop: int
    new_start: int
    new_stop: int

    @property
    def cost(self) -> int:
        return self.stop - self.start + self.new_stop - self.new_start

    @property
    def pairs(self) -> int:
        return (self.stop - self.start) * (self.new_stop - self.new_start)


class Script(NamedTuple):
    """Where `exact` is false a limit was met, and a shorter script may exist."""

    hunks: list[Hunk]
    exact: bool


def shortest_script(
    old: Ids, new: Ids, differing: Iterable[Hunk], budget: Budget | None = None
) -> Script:
    """`differing` are ranges in order, outside which the two lists are the same."""
    words = _Solver(old, new, budget or Budget())
    areas = _join(differing, near=True)
    hunks = _join(hunk for area in areas for hunk in words.solve(area))
    if words.is_short:
        return Script(hunks, False)
    if not hunks or (len(areas) == 1 and areas[0].pairs <= MOST_PAIRS):
        return Script(hunks, True)
    cost = _cost(hunks)
    if cost == abs(len(old) - len(new)):
        return Script(hunks, True)
    if (distance := words.distance(hunks, cost)) is None:
        return Script(hunks, False)
    hunks = _join(words.improve(hunks, distance))
    return Script(hunks, _cost(hunks) == distance)


def _join(hunks: Iterable[Hunk], near: bool = False) -> list[Hunk]:
    """Join hunks that touch, or with `near`, those that are closer than they are large."""
    joined: list[Hunk] = []
    for hunk in hunks:
        if joined:
            last = joined[-1]
            between = hunk.start - last.stop
            if not between or (near and between <= last.cost and between <= hunk.cost):
                both = Hunk(last.start, hunk.stop, last.new_start, hunk.new_stop)
                if not between or both.pairs <= _FEW_PAIRS:
                    joined[-1] = both
                    continue
        if hunk.cost:
            joined.append(hunk)
    return joined


def _span(hunks: list[Hunk]) -> Hunk:
    return Hunk(hunks[0].start, hunks[-1].stop, hunks[0].new_start, hunks[-1].new_stop)


class _Solver:
    def __init__(self, old: Ids, new: Ids, budget: Budget) -> None:
        self._old, self._new, self._budget = old, new, budget
        self.is_short = False

    def solve(self, area: Hunk) -> list[Hunk]:
        """A script for one area: the shortest if its table fits, else a good one."""
        if not area.pairs:
            return [area]
        if area.pairs <= MOST_PAIRS:
            if not self._affords(area.cost * _WORD_WORK + area.pairs * _PAIR_WORK):
                return [area]
            return _hunks(Indel.opcodes(*self._cut(area)), area)
        if (distance := self.distance([area], area.cost)) is not None:
            if not self._affords(distance * _WORD_WORK + 2 * _band_work(area, distance)):
                return [area]
            # This one needs no table, but it takes a replacement for one step and not two.
            return _hunks(Levenshtein.opcodes(*self._cut(area), score_hint=distance), area)
        pieces = area.cost // (2 * _ROUGH_PIECE) + 1
        olds = [area.start + (area.stop - area.start) * n // pieces for n in range(pieces + 1)]
        size = area.new_stop - area.new_start
        news = [area.new_start + size * n // pieces for n in range(pieces + 1)]
        parts = map(Hunk, olds, olds[1:], news, news[1:])
        return [hunk for part in parts for hunk in self.solve(part)]

    def distance(self, hunks: list[Hunk], at_most: int) -> int | None:
        """The true distance over the range of `hunks`, or None if that costs too much."""
        area = _span(hunks)
        band = min(at_most, MOST_BANDED // area.cost)
        if not self._budget.allows(_AREA_WORK + _band_work(area, band)):
            return None
        old, new = self._cut(area)
        if band * area.cost < _LONG_BANDED:
            distance = Indel.distance(old, new, score_cutoff=band)
        elif (distance := _unmatched(old, new)) <= band:
            # Unlike the plain call, this lets other threads run, such as a worker's heartbeats.
            distance = int(
                process.cpdist([old], [new], scorer=Indel.distance, score_cutoff=band)[0]
            )
        return distance if distance <= band else None

    def improve(self, hunks: list[Hunk], distance: int) -> list[Hunk]:
        if _cost(hunks) == distance:
            return hunks
        area = _span(hunks)
        if area.pairs > _FEW_PAIRS and len(hunks) > 1:
            for cut in self._cuts(hunks):
                halves = hunks[:cut], hunks[cut:]
                left, right = (self.distance(h, min(distance, _cost(h))) for h in halves)
                if left is not None and right is not None and left + right == distance:
                    return self.improve(halves[0], left) + self.improve(halves[1], right)
        return min(self.solve(area), hunks, key=_cost) if area.pairs <= MOST_PAIRS else hunks

    def _affords(self, work: float) -> bool:
        is_allowed = self._budget.allows(_AREA_WORK + work)
        self.is_short |= not is_allowed
        return is_allowed

    @staticmethod
    def _cuts(hunks: list[Hunk]) -> list[int]:
        """A shortest script most likely follows the longest kept stretches near the middle."""
        count = len(hunks)
        middle = range(max(1, count // 4), count - count // 4)
        return sorted(middle, key=lambda n: hunks[n - 1].stop - hunks[n].start)[:_SPLITS_TRIED]

    def _cut(self, area: Hunk) -> tuple[Ids, Ids]:
        return self._old[area.start : area.stop], self._new[area.new_start : area.new_stop]


def _unmatched(old: Ids, new: Ids) -> int:
    """The words that no order would match: the least that the distance can be.

    >>> _unmatched(array("I", [1, 1, 2]), array("I", [2, 1, 3]))
    2
    """
    kinds = np.unique(np.frombuffer(old + new, np.uint32), return_inverse=True)[1]
    return int(np.abs(np.bincount(kinds, np.repeat([1, -1], [len(old), len(new)]))).sum())


def _band_work(area: Hunk, band: int) -> float:
    return (band + _LEAST_BAND) * area.cost * _BANDED_WORK


def _cost(hunks: list[Hunk]) -> int:
    return sum(hunk.cost for hunk in hunks)


def _hunks(opcodes: Opcodes, area: Hunk) -> list[Hunk]:
    i, j = area.start, area.new_start
    steps = opcodes.as_list()
    return [Hunk(i + a, i + b, j + c, j + d) for tag, a, b, c, d in steps if tag != "equal"]
