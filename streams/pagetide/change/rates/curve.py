"""The change curve: mean Dice against earlier versions, the anchors, by lag."""

from math import floor, log2

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

from pagetide.model.profiles import CurvePoint
from pagetide.page.words import WordIds, distinct

# Each anchor lasts this share of the horizon, then starts again from the current version.
_LIFETIMES = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
# A lifetime is stretched or shrunk by up to this much, or it could lock to the page's period.
_JITTER = 0.3
_BINS_PER_DOUBLING = 4
_SHORTEST_LAG_S = 60.0
# An anchor that differs in more words than this keeps a sample of them.
MOST_DIFFERING = 1 << 17


class Anchor(Struct, array_like=True):
    born: float
    ends: float
    vocabulary: int
    dice: float = 1.0
    # Whether the text has not changed since the anchor started.
    is_current: bool = True


class Drift(Struct, array_like=True):
    """The anchors' words, as their differences from the current version's.

    `words` are sorted hashes. Bit `n` of a word's mask says that either anchor `n` or the current
    version has the word, but not both. A page that stays the same stores nothing.

    Of anchor `n`'s words only those are kept whose hash starts with `halvings[n]` zero bits.
    """

    words: bytes = b""
    masks: bytes = b""
    halvings: dict[int, int] = {}


class Curve(Struct, array_like=True):
    anchors: list[Anchor] = []
    # By bin of the lag: weight, the weighted sums of lag and Dice, and the number of samples.
    bins: dict[int, tuple[float, float, float, int]] = {}

    def change(self, drift: Drift, old: WordIds, new: WordIds) -> Drift:
        """The text changed from one vocabulary to another. Call `sample` next."""
        stale = sum(1 << n for n, anchor in enumerate(self.anchors) if not anchor.is_current)
        flipped = np.setxor1d(old, new, assume_unique=True)
        known = np.frombuffer(drift.words, "<u4")
        words = distinct(np.concatenate((known, flipped)))
        masks = np.zeros(len(words), "<u2")
        masks[np.searchsorted(words, known)] = np.frombuffer(drift.masks, "<u2") & stale
        masks[np.searchsorted(words, flipped)] ^= (1 << len(self.anchors)) - 1
        halvings: dict[int, int] = {}
        for n, anchor in enumerate(self.anchors):
            times = 0 if anchor.is_current else drift.halvings.get(n, 0)
            differing, times = _sample(words, masks, 1 << n, times)
            halvings |= {n: times} if times else {}
            sizes = anchor.vocabulary + len(new)
            anchor.dice = 1 - min(differing << times, sizes) / sizes if sizes else 1.0
            anchor.is_current = False
        kept = masks != 0
        return Drift(words[kept].astype("<u4").tobytes(), masks[kept].tobytes(), halvings)

    def restart(self) -> None:
        self.anchors = []

    def sample(self, at: float, vocabulary: int, horizon_s: float, seed: int) -> None:
        """Count one fetch against each anchor, then renew those that have run their time."""
        for born, dice in {anchor.born: anchor.dice for anchor in self.anchors}.items():
            if _SHORTEST_LAG_S <= (lag := at - born) <= horizon_s * (1 + _JITTER):
                key = floor(_BINS_PER_DOUBLING * log2(lag / _SHORTEST_LAG_S))
                weight, lags, dices, samples = self.bins.get(key, (0.0, 0.0, 0.0, 0))
                self.bins[key] = weight + 1, lags + lag, dices + dice, samples + 1
        for n, share in enumerate(_LIFETIMES):
            if n >= len(self.anchors) or at >= self.anchors[n].ends:
                chance = xxh32_intdigest(b"%d %d" % (n, at), seed & 0xFFFFFFFF) / 2**31 - 1
                ends = at + horizon_s * share * (1 + _JITTER * chance)
                self.anchors[n : n + 1] = [Anchor(at, ends, vocabulary)]

    def fade(self, factor: float) -> None:
        self.bins = {
            key: (weight * factor, lags * factor, dices * factor, samples)
            for key, (weight, lags, dices, samples) in self.bins.items()
            if weight * factor > 1e-3
        }

    def points(self) -> list[CurvePoint]:
        return [
            CurvePoint(round(lags / weight, 1), round(dices / weight, 5), samples)
            for _, (weight, lags, dices, samples) in sorted(self.bins.items())
        ]


def _sample(words: WordIds, masks: NDArray[np.uint16], bit: int, times: int) -> tuple[int, int]:
    """Clear an anchor's bit outside its sample. Gives the words left, and the halvings it took."""
    while True:
        stop = int(words.searchsorted(np.uint32(0xFFFFFFFF >> times), "right"))
        if (differing := int(np.count_nonzero(masks[:stop] & bit))) <= MOST_DIFFERING:
            masks[stop:] &= 0xFFFF ^ bit
            return differing, times
        times += 1
