"""A snapshot's numbers as differences, in which an inserted node changes little of what follows."""

from itertools import accumulate, chain, count
from operator import add, sub

from msgspec.structs import replace

from pagetide.page.snapshot import Snapshot


def to_relative(page: Snapshot) -> Snapshot:
    return replace(
        page,
        firsts=_steps(page.firsts),
        lasts=list(map(sub, page.lasts, page.firsts)),
        parents=list(map(sub, count(), page.parents)),
        starts=_steps(page.starts),
        stops=list(map(sub, page.stops, page.starts)),
    )


def from_relative(page: Snapshot) -> Snapshot:
    firsts, starts = list(accumulate(page.firsts)), list(accumulate(page.starts))
    return replace(
        page,
        firsts=firsts,
        lasts=list(map(add, page.lasts, firsts)),
        parents=list(map(sub, count(), page.parents)),
        starts=starts,
        stops=list(map(add, page.stops, starts)),
    )


def _steps(numbers: list[int]) -> list[int]:
    return list(map(sub, numbers, chain([0], numbers)))
