"""Cutting long texts so that the edit stays in view."""

import re
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

from pagetide.page.text import UNSPACED

MOST_CHARACTERS = 600

_CONTEXT = 60
_PIECE = re.compile(rf"(?:[{UNSPACED}]|[^\s{UNSPACED}]+) ?")
# Past this many words only the first and last difference are looked for.
_MOST_WORDS = 5000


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
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    ids: dict[str, int] = {}
    a, b = ([ids.setdefault(word.rstrip(), len(ids)) for word in side] for side in (old, new))
    if max(len(a), len(b)) > _MOST_WORDS:
        head, tail = Prefix.similarity(a, b), Postfix.similarity(a, b)
        tail = min(tail, len(a) - head, len(b) - head)
        steps = [("replace", head, len(a) - tail, head, len(b) - tail)]
    else:
        steps = Indel.opcodes(a, b).as_list()
    at_old, at_new = ([0, *accumulate(map(len, side))] for side in (old, new))
    found: list[Spot] = []
    for tag, i, i_stop, j, j_stop in steps:
        if tag != "equal":
            spot = Spot(at_old[i], at_old[i_stop], at_new[j], at_new[j_stop])
            if found and found[-1].stop == spot.start:
                last = found.pop()
                spot = spot._replace(start=last.start, new_start=last.new_start)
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
