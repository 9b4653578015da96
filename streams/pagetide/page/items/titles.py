"""Which field is the title of the items of a list."""

from collections import defaultdict
from functools import lru_cache
from math import sqrt

from pagetide.page.items.fields import HEADING, LINK_TEXT, Field
from pagetide.page.items.names import is_id_name, is_title_name, words_of
from pagetide.page.snapshot import ITEM

# The slot that was chosen before stays, unless another is this much better.
_LOYALTY = 1.5
_SHORTEST, _LONGEST = 5, 60
_MOST_LIKENESS = 1.11
# Each field further along counts for this much less, where the order is the author's.
_LATER = 0.7


def title_slot(sample: list[list[Field]], is_ordered: bool, earlier: str | None = None) -> str:
    """The slot that most items have, that tells them apart, and that reads like a name. A heading,
    a link's text or a field that is called a name or a title has a head start.

    >>> items('[{"id": "A-14", "place": "Oban", "state": "open", "at": "2026-03-02T08:00:00Z"},'
    ...       ' {"id": "A-15", "place": "Skye", "state": "open", "at": "2026-03-02T09:00:00Z"}]')
    Oban (at: 2026-03-02T08:00:00Z; id: A-14; state: open)
    Skye (at: 2026-03-02T09:00:00Z; id: A-15; state: open)
    """
    by_slot: defaultdict[str, list[tuple[Field, int]]] = defaultdict(list)
    for fields in sample:
        for position, field in enumerate(fields):
            by_slot[field.slot].append((field, position))

    def score(slot: str) -> float:
        found = by_slot[slot]
        texts = [field.text for field, _ in found]
        value = len(found) / len(sample) * sqrt(len(set(texts)) / len(texts))
        value *= sum(map(_likeness, texts)) / len(texts) * _head_start(slot, found[0][0].name)
        if is_ordered:
            value *= _LATER ** min(sum(position for _, position in found) / len(found), 6)
        return value * (_LOYALTY if slot == earlier else 1)

    # Most slots can't win whatever their texts, and are not scored.
    best, highest = "", -1.0
    for slot, found in by_slot.items():
        most = _MOST_LIKENESS * _head_start(slot, found[0][0].name) * len(found) / len(sample)
        if most * (_LOYALTY if slot == earlier else 1) > highest and (own := score(slot)) > highest:
            best, highest = slot, own
    return best


def _likeness(text: str) -> float:
    """How much a text reads like a name, from near 0 to 1."""
    start = text[:_LONGEST]
    if start in ("null", "true", "false", '""', "[]", "{}") or start.startswith(("http", "/", "<")):
        return 0.02
    letters = (sum(map(str.isalpha, start)) + start.count(" ")) / len(start)
    size = len(text.encode())
    fit = min(size / _SHORTEST, 1) * min(sqrt(_LONGEST / len(text)), 1)
    is_code = start.isascii() and " " not in start and not start[0].isupper()
    return max(letters**2, 0.1) * fit * (0.7 if is_code else 1) * (1 + min(size, _LONGEST) / 600)


@lru_cache(maxsize=4096)
def _head_start(slot: str, name: str) -> float:
    if slot == HEADING:
        return 5
    nesting = 0.1 if ITEM in slot else 0.8 ** slot.count(".")
    if is_title_name(name):
        return nesting * (5 if len(words_of(name.rpartition(".")[2])) == 1 else 1.5)
    return 2 if slot == LINK_TEXT else nesting * (0.5 if is_id_name(name) else 1)
