"""Where two versions of one text differ."""

import re
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from pagetide.page.text import UNSPACED

_PIECE = re.compile(rf"(?:[{UNSPACED}]|[^\s{UNSPACED}]+) ?")
# Where the first and last difference are further apart, all between is taken to differ.
_LONGEST_SEARCHED = 20_000


class Spot(NamedTuple):
    """Characters `start` to `stop` of one text became `new_start` to `new_stop` of the other."""

    start: int
    stop: int
    new_start: int
    new_stop: int


def spots(before: str, after: str) -> list[Spot]:
    """Where two texts differ, in whole words.

    >>> spots("The gate is locked tonight", "The gate is guarded tonight")
    [Spot(start=12, stop=19, new_start=12, new_stop=20)]
    """
    head = Prefix.similarity(before, after)
    tail = min(Postfix.similarity(before, after), len(before) - head, len(after) - head)
    # Widen what differs to the spaces around it.
    start = before.rfind(" ", 0, head) + 1
    after_space = before.find(" ", len(before) - tail) + 1
    kept = len(before) - after_space if after_space else 0
    whole = Spot(start, len(before) - kept, start, len(after) - kept)
    if max(whole.stop, whole.new_stop) - start > _LONGEST_SEARCHED:
        return [Spot(head, len(before) - tail, head, len(after) - tail)]
    old, new = _PIECE.findall(before, *whole[:2]), _PIECE.findall(after, *whole[2:])
    at_old, at_new = (list(accumulate(map(len, side), initial=start)) for side in (old, new))
    steps = Indel.opcodes(list(map(str.rstrip, old)), list(map(str.rstrip, new))).as_list()
    found: list[Spot] = []
    for tag, i, i_stop, j, j_stop in steps:
        if tag != "equal":
            spot = Spot(at_old[i], at_old[i_stop], at_new[j], at_new[j_stop])
            if found and found[-1].stop == spot.start:
                last = found.pop()
                spot = Spot(last.start, spot.stop, last.new_start, spot.new_stop)
            found.append(spot)
    return found
