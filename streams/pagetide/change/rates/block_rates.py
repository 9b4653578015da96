"""Which rate a block is said to have: its own, or that of the list which it is an item of."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import compress

from pagetide.change.rates.history import History

# An item that has stayed this many times longer than the others, such as "More stories" at the end
# of a news list, does not take the list's rate.
_FIXTURE = 10


def tracks_of(history: History, texts: Sequence[str], first_at: float) -> list[int]:
    """For each block a track, or 0. `first_at` is the page's first fetch."""
    tracks, catalogues = history.tracks, _catalogues(history, texts)

    def track_of(own: int, in_list: int, born_at: float) -> int:
        if in_list in catalogues or (whole := tracks.get(in_list)) is None:
            return own
        if own and (tracks[own].changes > 1 or whole.changes < 2):
            return own
        # No item has left a list that only grows, so its interval stands for their lifetime.
        usual_s = whole.lifetime_s or whole.mean_interval_s
        is_fixture = usual_s and whole.last_at - (born_at or first_at) > _FIXTURE * usual_s
        return own if is_fixture else in_list

    # The items of a list mostly came at a few times.
    known = cache(track_of)
    return [
        known(*each) if each[1] else each[0]
        for each in zip(history.own, history.lists, history.born_at, strict=True)
    ]


def _catalogues(history: History, texts: Sequence[str]) -> set[int]:
    """The lists whose figures are edited in place at least half as often as items come or go."""
    edits: Counter[int] = Counter()
    for own, in_list, text in compress(
        zip(history.own, history.lists, texts, strict=True), history.own
    ):
        if in_list and history.tracks[own].changes > 1 and any(map(str.isdigit, text)):
            edits[in_list] += history.tracks[own].changes
    return {id_ for id_, count in edits.items() if 2 * count >= history.tracks[id_].changes}
