"""The measures of the document change study, and Dice."""

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pagetide.change.match.runs import Gap, Run, gaps_between
from pagetide.change.measures.script import Hunk, shortest_script
from pagetide.model.budget import Budget
from pagetide.model.records import WordCounts
from pagetide.page.snapshot import Snapshot
from pagetide.page.words import WordIds, Words, word_ids

CLUSTER_WORDS = 32
TOUCHED_SIZES = (1, 8, 32, 128)


class WordMeasures(NamedTuple):
    words: WordCounts
    distance: float
    approximate: bool
    dice: float
    clusteredness: dict[str, float]
    touched: dict[str, float]


def no_change(words: int) -> WordMeasures:
    touched = {str(size): 0.0 for size in TOUCHED_SIZES}
    clusteredness = {str(CLUSTER_WORDS): 1.0, "p": 1.0}
    return WordMeasures(WordCounts(words, words, 0, 0), 0.0, False, 1.0, clusteredness, touched)


def measure_words(
    old: Snapshot, new: Snapshot, runs: Sequence[Run], budget: Budget
) -> WordMeasures:
    """`runs` are the blocks whose text the versions share."""
    gaps = gaps_between(runs, Gap(range(len(old.texts)), range(len(new.texts))))
    before = old.words
    after = new.words = _splice(before, new, gaps)
    i, j = before.offsets.data, after.offsets.data  # quicker than arrays to index one by one
    areas = (Hunk(i[a.start], i[a.stop], j[b.start], j[b.stop]) for a, b in gaps)
    ids = (array("I", words.ids.tobytes()) for words in (before, after))
    hunks, exact = shortest_script(next(ids), next(ids), areas, budget)
    m, n = len(before.ids), len(after.ids)
    if not hunks:
        return no_change(m)
    removed = sum(hunk.stop - hunk.start for hunk in hunks)
    added = n - m + removed
    paragraphs = [old.starts[node] for node, tag in enumerate(old.tags) if tag == "p"]
    edges = sorted({0, *before.offsets[paragraphs].tolist()} - {m})
    return WordMeasures(
        WordCounts(m, n, added, removed),
        _rounded((added + removed) / (m + n)),
        not exact,
        _rounded(dice(before.vocabulary, after.vocabulary)),
        {
            str(CLUSTER_WORDS): _rounded(clusteredness(hunks, range(0, m, CLUSTER_WORDS))),
            "p": _rounded(clusteredness(hunks, edges)),
        },
        {
            str(size): _rounded((added + removed + shifted(hunks, size, m)) / (m + n))
            for size in TOUCHED_SIZES
        },
    )


def clusteredness(hunks: Sequence[Hunk], edges: Sequence[int]) -> float:
    """One less the share of the old version's blocks, which begin at `edges`, that are affected.

    >>> clusteredness([Hunk(40, 41, 40, 41)], range(0, 128, 32))
    0.75
    """
    affected, latest = 0, -1
    for hunk in hunks if edges else ():
        start = hunk.start if hunk.stop > hunk.start or not hunk.start else hunk.start - 1
        first = bisect_right(edges, start)
        last = bisect_right(edges, hunk.stop - 1, first)
        # Hunks are in order, so each can share only its first block with the one before.
        affected, latest = affected + last - first + (first != latest), last
    return 1 - affected / len(edges) if edges else 0.0


def shifted(hunks: Sequence[Hunk], size: int, words: int) -> int:
    """Kept words that follow a change inside their own block of `size` words.

    >>> shifted([Hunk(2, 2, 2, 5)], 8, 20), shifted([Hunk(8, 8, 8, 11)], 8, 20)
    (6, 0)
    """
    total, following = 0, words
    for hunk in reversed(hunks) if size > 1 else ():
        total += min(-hunk.stop % size, following - hunk.stop)
        following = hunk.start
    return total


def dice(first: WordIds, second: WordIds) -> float:
    sizes = len(first) + len(second)
    both = np.concatenate((first, second))
    both.sort()
    return 2 * int(np.count_nonzero(both[1:] == both[:-1])) / sizes if sizes else 1.0


def _rounded(value: float) -> float:
    # Enough places to show one word changed in a million.
    return round(value, 7)


def _splice(old: Words, new: Snapshot, gaps: Sequence[Gap]) -> Words:
    """The new version's words, splitting only the blocks that the old one lacks."""
    if not gaps:
        return old
    texts, added = new.shown_texts, [block for gap in gaps for block in gap.new]
    fresh, fresh_counts = word_ids([texts[block] for block in added])
    old_counts = np.diff(old.offsets)
    is_kept, is_fresh = np.ones(len(old_counts), bool), np.zeros(len(texts), bool)
    is_kept[[block for gap in gaps for block in gap.old]] = False
    is_fresh[added] = True
    counts = np.empty(len(texts), old_counts.dtype)
    counts[is_fresh], counts[~is_fresh] = fresh_counts, old_counts[is_kept]
    is_fresh_word = np.repeat(is_fresh, counts)
    ids = np.empty(len(is_fresh_word), old.ids.dtype)
    ids[is_fresh_word], ids[~is_fresh_word] = fresh, old.ids[np.repeat(is_kept, old_counts)]
    return Words.of(ids, counts)
