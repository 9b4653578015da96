"""A page's numbers as differences, in which an inserted node changes little of what follows."""

from collections.abc import Callable
from itertools import accumulate, chain, count
from operator import add, sub

from msgspec.structs import replace

from pagetide.change.inventory import Inventory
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


def to_steps(inventory: Inventory) -> Inventory:
    return _mapped(inventory, _steps)


def from_steps(inventory: Inventory) -> Inventory:
    return _mapped(inventory, lambda steps: list(accumulate(steps)))


def _mapped(inventory: Inventory, change: Callable[[list[int]], list[int]]) -> Inventory:
    names = "starts", "stops", "nodes", "lists", "parents"
    columns = {name: change(getattr(inventory.columns, name)) for name in names}
    return replace(
        inventory, columns=replace(inventory.columns, **columns), keys=change(inventory.keys)
    )


def _steps(numbers: list[int]) -> list[int]:
    return list(map(sub, numbers, chain([0], numbers)))
