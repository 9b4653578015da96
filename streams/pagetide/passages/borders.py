"""Grouping a version's units into passages, so that the borders of the last version stay put.

1. A unit that was there before stays in its passage.
2. A new unit joins the passage around it, or the one beside it that it belongs to.
3. The other new units make passages of their own, and a passage that has outgrown its size or
   gained a section is parted.
4. A new passage takes the number of one that has left its place.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, Protocol

from pagetide.passages.units import Unit

NEW = -1
# Shares of the size. A passage is filled only so far, which leaves room for edits. With less than
# the least it takes in the next section or record too, since a few words alone are hard to find.
_FULL = 0.6
_LEAST_PROSE = 0.2
_LEAST_RECORDS = 0.04


class Earlier(Protocol):
    """A passage of the last version: the hashes of its lines, and the keys of its records."""

    @property
    def lines(self) -> list[int]: ...

    @property
    def items(self) -> list[int]: ...


class Grouped(NamedTuple):
    """`home` is its place among the earlier passages, or NEW."""

    home: int
    units: list[Unit]


def grouped(
    units: list[Unit], earlier: Sequence[Earlier], were: Mapping[int, int], size: int
) -> list[Grouped]:
    """In reading order. `were` has, for each block that was edited, the hash of its old text."""
    homes = _in_one_place(units, _homes(units, earlier, were))
    _adopt(units, homes, earlier, size)
    members: dict[int, list[int]] = defaultdict(list)
    for number, (home, run) in enumerate(_runs(homes)):
        members[NEW - number if home == NEW else home] += run
    found: list[Grouped] = []
    for home, numbers in members.items():
        own = [units[n] for n in numbers]
        if home >= 0 and _holds(earlier[home], own, were, size):
            found.append(Grouped(home, own))
            continue
        parts, lines = list(_packed(own, size)), set(earlier[home].lines if home >= 0 else ())
        heir = max(parts, key=lambda part: _length(u for u in part if u.lines[0] in lines))
        found += (Grouped(home if part is heir and home >= 0 else NEW, part) for part in parts)
    found.sort(key=lambda group: group.units[0].blocks[0])
    return _with_vacant_places(found, earlier)


def _homes(units: list[Unit], earlier: Sequence[Earlier], were: Mapping[int, int]) -> list[int]:
    """A line that stands several times is known only while their number stays the same."""
    of_item = {key: home for home, passage in enumerate(earlier) for key in passage.items}
    of_line: dict[int, list[int]] = defaultdict(list)
    for home in reversed(range(len(earlier))):
        for line in earlier[home].lines:
            of_line[line].append(home)
    lines = [list(_as_they_were(unit, were)) for unit in units]
    counts = Counter(line for own in lines for line in own)
    known = {line: homes for line, homes in of_line.items() if len(homes) == counts[line]}
    found = []
    for unit, own in zip(units, lines, strict=True):
        votes = [known[line].pop() if line in known else NEW for line in own]
        found.append(of_item.get(unit.item, votes[0] if len(set(votes)) == 1 else NEW))
    return found


def _as_they_were(unit: Unit, were: Mapping[int, int]) -> Iterator[int]:
    return map(were.get, unit.blocks, unit.lines)


def _in_one_place(units: list[Unit], homes: list[int]) -> list[int]:
    """What has moved away from the rest of its passage is new there. But records may be sorted in
    any way within their section, and one that moves up a ranking rewrites nothing."""
    known = [n for n, home in enumerate(homes) if home != NEW]
    runs: dict[int, list[list[int]]] = defaultdict(list)
    for home, run in groupby(known, homes.__getitem__):
        runs[home].append(list(run))
    for own in (own for own in runs.values() if len(own) > 1):
        main = max(own, key=lambda run: _length(units[n] for n in run))
        sections = {units[n].section for n in main}
        for n in (n for run in own if run is not main for n in run):
            if not (units[n].item and units[n].section in sections):
                homes[n] = NEW
    return homes


def _adopt(units: list[Unit], homes: list[int], earlier: Sequence[Earlier], size: int) -> None:
    staying = {NEW, len(earlier), *homes}
    for run in [run for home, run in _runs(homes) if home == NEW]:
        start, stop = run[0], run[-1] + 1
        before, after = (
            homes[start - 1] if start else NEW,
            homes[stop] if stop < len(homes) else NEW,
        )
        if before == after:
            homes[start:stop] = [before] * len(run)
            continue
        openings = [n for n in run if units[n].is_opening]
        last = openings[-1] if openings else start
        # A heading goes with what is under it, and other words with the passage that lost some.
        if after != NEW and not units[stop].is_opening:
            has_lost = earlier[after].lines[0] not in units[stop].lines
            if units[stop - 1].is_heading or (has_lost and after - 1 in staying):
                homes[last:stop], stop = [after] * (stop - last), last
        stop = min([stop, *openings])
        if before != NEW and before + 1 in staying:
            has_lost = earlier[before].lines[-1] not in units[start - 1].lines
            if has_lost or _length(units[start:stop]) < _LEAST_PROSE * size:
                homes[start:stop] = [before] * (stop - start)


def _holds(passage: Earlier, units: list[Unit], were: Mapping[int, int], size: int) -> bool:
    """Whether these can stay one passage."""
    lines = set(passage.lines)
    has_new_section = any(
        unit.is_heading and lines.isdisjoint(_as_they_were(unit, were)) for unit in units[1:]
    )
    has_grown = sum(unit.item > 0 for unit in units) > 2 * len(passage.items)
    return _length(units) <= size and not has_new_section and not has_grown


def _packed(units: list[Unit], size: int) -> Iterator[list[Unit]]:
    part, length = list[Unit](), 0
    for unit, rest in zip(units, _rests(units), strict=True):
        grown = length + len(unit.text)
        least = size * (_LEAST_RECORDS if unit.item or (part and part[-1].item) else _LEAST_PROSE)
        is_border = unit.is_opening or (grown > _FULL * size and rest >= least)
        if part and (grown > size or (is_border and length >= least and not part[-1].is_heading)):
            yield part
            part, length = [], 0
        part.append(unit)
        length += len(unit.text) + 1
    yield part


def _rests(units: list[Unit]) -> list[int]:
    """For each unit, the length from it to the next opening."""
    rests, rest = [], 0
    for unit in reversed(units):
        rests.append(rest := rest + len(unit.text))
        rest *= not unit.is_opening
    return rests[::-1]


def _with_vacant_places(found: list[Grouped], earlier: Sequence[Earlier]) -> list[Grouped]:
    """First those that have the very lines of one that has left, wherever that stood."""
    vacant = set(range(len(earlier))) - {group.home for group in found}
    by_lines: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for home in sorted(vacant, reverse=True):
        by_lines[tuple(earlier[home].lines)].append(home)
    for n, (home, units) in enumerate(found):
        if home == NEW and (same := by_lines.get(tuple(h for u in units for h in u.lines))):
            found[n] = Grouped(same.pop(), units)
            vacant.remove(found[n].home)
    last = NEW
    for n, (home, units) in enumerate(found):
        if home == NEW and last + 1 in vacant:
            found[n] = Grouped(home := last + 1, units)
            vacant.remove(home)
        last = last if home == NEW else home
    return found


def _runs(homes: list[int]) -> Iterator[tuple[int, list[int]]]:
    return ((home, list(run)) for home, run in groupby(range(len(homes)), homes.__getitem__))


def _length(units: Iterable[Unit]) -> int:
    return sum(len(unit.text) + 1 for unit in units) - 1
