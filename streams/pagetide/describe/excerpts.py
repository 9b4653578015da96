"""Cutting long texts so that the edit stays in view."""

import re
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from pagetide.page.text import UNSPACED

MOST_CHARACTERS = 600

_CONTEXT = 60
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


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def excerpts(before: str, after: str) -> tuple[str, str]:
    """Both texts, cut to the stretches around their differences if either is long."""
    if max(len(before), len(after)) <= MOST_CHARACTERS:
        return before, after
    found = spots(before, after) if before and after else []
    if not found:
        return clip(before, MOST_CHARACTERS), clip(after, MOST_CHARACTERS)
    return _around(before, [spot[:2] for spot in found]), _around(after, [s[2:] for s in found])


def _around(text: str, places: list[tuple[int, int]]) -> str:
    windows: list[list[int]] = []
    for start, stop in places:
        if start > _CONTEXT:
            start = (text.find(" ", start - _CONTEXT, start) + 1) or start - _CONTEXT
        else:
            start = 0
        end = text.rfind(" ", stop, stop + _CONTEXT) if stop + _CONTEXT < len(text) else len(text)
        stop = end if end >= 0 else stop + _CONTEXT
        if windows and start <= windows[-1][1] + 1:
            windows[-1][1] = stop
        else:
            windows.append([start, stop])
    shown = " … ".join(text[start:stop] for start, stop in windows)
    shown = ("… " if windows[0][0] else "") + shown + (" …" if windows[-1][1] < len(text) else "")
    return clip(shown, MOST_CHARACTERS)
