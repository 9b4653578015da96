"""Text as a reader sees it, and its words."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh32_intdigest

WordIds = NDArray[np.uint32]

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u31f0-\u31ff\u3400-\u4dbf"
    "\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
)
_HAS_UNSPACED = re.compile(f"[{UNSPACED}]")
_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
# Soft hyphen, zero-width space, word joiner, byte order mark and direction marks draw nothing.
_UNSEEN = "\xad\u200b\u2060\ufeff\u200e\u200f"


def tidy(text: str) -> str:
    r"""NFC, with single spaces and without characters that draw nothing.

    >>> tidy(" 14\xa0days,\n  cafe\u0301\u200b ")
    '14 days, café'
    """
    if not text.isascii():
        if not text.isprintable():
            for unseen in _UNSEEN:
                text = text.replace(unseen, "")
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.split())


def split_words(text: str) -> list[str]:
    """
    >>> split_words("iPhone 15 手機 $990")
    ['iPhone', '15', '手', '機', '$990']
    """
    if text.isascii() or not _HAS_UNSPACED.search(text):
        return text.split()
    return _WORD.findall(text)


def word_ids(texts: Sequence[str]) -> tuple[WordIds, NDArray[np.int64]]:
    """A hash for each upper-cased word of `texts`, and the number of words in each text."""
    words = [split_words(text.upper()) for text in texts]
    counts = np.fromiter(map(len, words), np.int64, len(words))
    hashes = map(xxh32_intdigest, map(str.encode, chain.from_iterable(words)))
    return np.fromiter(hashes, np.uint32, int(counts.sum())), counts
