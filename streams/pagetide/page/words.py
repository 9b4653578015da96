"""A page's words as 32-bit hashes, worked out over whole arrays and never word by word."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pagetide.page import kernel
from pagetide.page.text import UNSPACED

WordIds = NDArray[np.uint32]

# Stored vocabularies hold these hashes, so a change to either needs a new PARSER_VERSION.
_BASE = 0x9E3779B97F4A7C15
_MIX = np.uint64(0xD6E8FEB86659FD93)
# Longer texts are taken in pieces of about this many characters, to bound memory.
_PIECE = 1 << 18
_BREAK = re.compile(f"[ \n{UNSPACED}]")

_STANDS_ALONE = np.zeros(0x110000, bool)
for _first, _last in zip(UNSPACED[::3], UNSPACED[2::3], strict=True):
    _STANDS_ALONE[ord(_first) : ord(_last) + 1] = True


class Words(NamedTuple):
    """Those of block `b` are `ids[offsets[b]:offsets[b + 1]]`. `vocabulary` is sorted."""

    ids: WordIds
    offsets: NDArray[np.int64]
    vocabulary: WordIds

    @classmethod
    def of(cls, ids: WordIds, counts: NDArray[np.int64]) -> "Words":
        ordered = np.sort(ids)
        is_first = np.ones(len(ids), bool)
        is_first[1:] = ordered[1:] != ordered[:-1]
        return cls(ids, np.concatenate(([0], counts.cumsum())), ordered[is_first])


def word_ids(texts: Sequence[str]) -> tuple[WordIds, NDArray[np.int64]]:
    """A hash for each upper-cased word of tidied `texts`, and the number of words in each."""
    joined = "\n".join([*map(str.upper, texts), ""])
    if kernel.compiled:
        hashed, counts = kernel.compiled.word_ids(joined.encode())
        return np.frombuffer(hashed, np.uint32), np.frombuffer(counts, np.int32).astype(np.int64)
    ids, ends = [np.zeros(0, np.uint32)], [np.zeros(1, np.int64)]
    start = words = 0
    while start < len(joined):
        cut = _BREAK.search(joined, start + _PIECE)
        stop = cut.end() if cut else len(joined)
        hashes, before_each_end = _hash_words(joined[start:stop])
        ids.append(hashes)
        ends.append(before_each_end + words)
        start, words = stop, words + len(hashes)
    totals = np.concatenate(ends)
    return np.concatenate(ids), totals[1:] - totals[:-1]


def _hash_words(text: str) -> tuple[WordIds, NDArray[np.int64]]:
    """The words' hashes, and how many words come before each newline."""
    codes = np.frombuffer(f" {text} ".encode("utf-32-le"), "<u4")
    is_newline = codes == 10
    in_word = ~(is_newline | (codes == 32))
    joins_next = in_word[:-1] & in_word[1:]
    if not text.isascii():
        alone = _STANDS_ALONE.take(codes)
        joins_next &= ~(alone[:-1] | alone[1:])
    before = (in_word[1:] & ~joins_next).nonzero()[0]
    last = (in_word[:-1] & ~joins_next).nonzero()[0]

    # A polynomial of each word's characters, as a difference of running sums. Arithmetic wraps.
    size = len(codes)
    powers = np.full(size, _BASE, np.uint64).cumprod()
    sums = ((codes + np.uint64(1)) * powers).cumsum()
    hashes = (sums[last] - sums[before]) * powers[size - 1 - before]
    hashes *= np.uint64(pow(_BASE, -size, 1 << 64))
    hashes ^= hashes >> np.uint64(32)
    hashes *= _MIX
    return (hashes >> np.uint64(32)).astype(np.uint32), before.searchsorted(is_newline.nonzero()[0])
