"""Counting each visitor once, although their records expire."""

from collections.abc import Iterable

import numpy as np
from msgspec import Struct

# Up to about this many expired visitors the count is exact.
MOST_KEPT = 4096
# Erasing a few visitors from a full sample must not make it pass for a whole one.
_ERASED = 64


class Departed(Struct, array_like=True, frozen=True):
    """The smallest 32-bit hashes of the visitors whose records have expired.

    When it is full it is an even sample of them, and one who is found stands for those not kept.
    """

    hashes: bytes = b""

    def plus(self, hashes: Iterable[int]) -> "Departed":
        both = np.union1d(self._array, np.fromiter(hashes, "<u4"))
        return Departed(both[:MOST_KEPT].astype("<u4").tobytes())

    def without(self, hash_: int) -> "Departed":
        return Departed(self._array[self._array != hash_].tobytes())

    def returning(self, hash_: int) -> float:
        """How many returning visitors a visitor with no record stands for: 0 if they are new."""
        kept = self._array
        at = int(kept.searchsorted(np.uint32(hash_)))
        if at == len(kept) or kept[at] != hash_:
            return 0.0
        return 2**32 / (int(kept[-1]) + 1) if len(kept) >= MOST_KEPT - _ERASED else 1.0

    @property
    def _array(self) -> "np.ndarray[tuple[int], np.dtype[np.uint32]]":
        return np.frombuffer(self.hashes, "<u4")
