"""A page's numbers as differences, in which an inserted node changes little of what follows."""

from collections.abc import Callable, Iterator
from itertools import accumulate, chain
from operator import sub

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from pagetide.change.inventory import Inventory
from pagetide.page.columns import as_array, as_list
from pagetide.page.snapshot import Snapshot


def to_relative(page: Snapshot) -> Snapshot:
    firsts, lasts, parents, starts, stops = _arrays(page)
    return replace(
        page,
        firsts=np.diff(firsts, prepend=0).tolist(),
        lasts=(lasts - firsts).tolist(),
        parents=(np.arange(len(parents)) - parents).tolist(),
        starts=np.diff(starts, prepend=0).tolist(),
        stops=(stops - starts).tolist(),
    )


def from_relative(page: Snapshot) -> Snapshot:
    firsts, lasts, parents, starts, stops = _arrays(page)
    return replace(
        page,
        firsts=as_list(firsts := firsts.cumsum()),
        lasts=as_list(lasts + firsts),
        parents=as_list(np.arange(len(parents)) - parents),
        starts=as_list(starts := starts.cumsum()),
        stops=as_list(stops + starts),
    )


def to_steps(inventory: Inventory) -> Inventory:
    return _mapped(inventory, lambda numbers: list(map(sub, numbers, chain([0], numbers))))


def from_steps(inventory: Inventory) -> Inventory:
    return _mapped(inventory, lambda steps: list(accumulate(steps)))


def _mapped(inventory: Inventory, change: Callable[[list[int]], list[int]]) -> Inventory:
    names = "starts", "stops", "nodes", "lists", "parents"
    columns = {name: change(getattr(inventory.columns, name)) for name in names}
    return replace(
        inventory, columns=replace(inventory.columns, **columns), keys=change(inventory.keys)
    )


def _arrays(page: Snapshot) -> Iterator[NDArray[np.intc]]:
    return map(as_array, (page.firsts, page.lasts, page.parents, page.starts, page.stops))
