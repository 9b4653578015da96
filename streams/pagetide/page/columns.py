"""Columns of numbers, between arrays and the lists that snapshots hold."""

from array import array
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_T = TypeVar("_T")

# All lists share these objects, which saves memory and makes lists quick to build and compare.
_SHARED = np.array([*range(1 << 15), -1], object)


def as_array(numbers: Sequence[int]) -> NDArray[np.intc]:
    return np.frombuffer(array("i", numbers), np.intc)


def as_list(numbers: NDArray[np.integer[Any]]) -> list[int]:
    """None may be under -1."""
    is_small = not len(numbers) or numbers.max() < len(_SHARED) - 1
    found: list[int] = (_SHARED.take(numbers) if is_small else numbers).tolist()
    return found


def looked_up(table: Sequence[_T], numbers: NDArray[np.intc]) -> list[_T]:
    """
    >>> looked_up(["p", "li"], as_array([1, 1, 0]))
    ['li', 'li', 'p']
    """
    found: list[_T] = np.fromiter(table, object, len(table)).take(numbers).tolist()
    return found
