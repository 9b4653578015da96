"""How old evidence fades, so that a page that changes its habits is learned again."""

from collections.abc import Mapping
from math import exp
from typing import Any, TypeVar

_Sums = TypeVar("_Sums", bound=tuple[Any, ...])


def fade(age_before: float, age_after: float, horizon_s: float) -> float:
    """The factor for all evidence so far, as a history grows from one age to another.

    Nothing fades in the first horizon, so up to then every statistic equals its plain batch form.
    After that, weight falls by e² in each horizon.

    >>> fade(0, 10, 10), round(fade(10, 20, 10), 3)
    (1.0, 0.135)
    """
    if age_after <= horizon_s:
        return 1.0
    return exp(-2 * (age_after - max(age_before, horizon_s)) / horizon_s)


def added_bins(one: Mapping[int, _Sums], other: Mapping[int, _Sums]) -> dict[int, _Sums]:
    """
    >>> added_bins({1: (1, 5), 2: (1, 9)}, {1: (2, 8)})
    {1: (3, 13), 2: (1, 9)}
    """
    both: dict[int, Any] = {
        key: tuple(a + b for a, b in zip(one[key], other[key], strict=True))
        for key in one.keys() & other.keys()
    }
    return {**one, **other, **both}
