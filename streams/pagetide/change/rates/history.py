"""Following each block from version to version, and crediting each edit to its track.

A block that is edited has a track of its own. A list changes when it gains or loses an item, so
the list has the track and its items take it over.
"""

from collections import Counter, defaultdict
from statistics import median
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh32_intdigest

from pagetide.change.difference import Difference
from pagetide.change.groups import Group, group_edits
from pagetide.change.match.edits import NONE, Edit, Match, are_alike
from pagetide.change.rates.tracks import Track
from pagetide.page.snapshot import BODY
from pagetide.page.tree import Tree

MOST_TRACKS = 2000
_MOST_EMPTY_LISTS = 32
# So many items of one list, each mostly new text, show that the list has turned over.
_TURNED_OVER = 3
_ITEM_TAGS = ("li", "article", "tr")
_LONGEST_ITEM = 12
_LEAST_HEADLINE = 15
_MEMBER_WORK = 0.5

_Number = TypeVar("_Number", int, float)


class Moment(NamedTuple):
    """A good fetch: its time, and how many there have been."""

    at: float
    fetch: int


class Step(NamedTuple):
    """What one edit was in its element's life. `stayed` is the number of fetches that showed
    the value it replaced, and `since` when that came: 0 if it was there from the first."""

    track: int
    stayed: int
    since: float
    # The track after this fetch. Past the cap on tracks it is kept nowhere else.
    state: Track = Track()


class History(Struct, array_like=True):
    """For each block: its own track and its list's (0 for none), and when its value came."""

    own: list[int]
    lists: list[int]
    born_at: list[float]
    born_fetch: list[int]
    tracks: dict[int, Track] = {}
    last_id: int = 0

    @classmethod
    def of(cls, blocks: int) -> "History":
        return cls([0] * blocks, [0] * blocks, [0] * blocks, [0] * blocks)


def carry_over(history: History, match: Match, blocks: int) -> History:
    """The history for a new version of `blocks` blocks, before its edits are counted."""

    def column(old: list[_Number]) -> list[_Number]:
        new: list[_Number] = [0] * blocks
        for i, j, size in match.runs:
            new[j : j + size] = old[i : i + size]
        for j, i in match.paired.items():
            new[j] = old[i]
        return new

    return replace(
        history,
        own=column(history.own),
        lists=column(history.lists),
        born_at=column(history.born_at),
        born_fetch=column(history.born_fetch),
    )


def advance(
    history: History, difference: Difference, now: Moment, horizon_s: float
) -> tuple[History, dict[Edit, Step]]:
    """The history after one more version, and the step that each edit but a move was."""
    update = _Update(history, difference, now, horizon_s)
    groups = list(group_edits(difference, difference.edits))
    for group in groups:
        if group.edits[0].op == "removed":
            update.remove(group)
    update.carry_over()
    update.replace_items(
        [edit for edit in difference.edits if edit.new != NONE and edit.op != "moved"]
    )
    for group in groups:
        if all(edit in update.steps for edit in group.edits):
            continue
        if group.edits[0].op == "changed":
            update.change(group.edits[0])
        elif group.edits[0].op == "added":
            update.add(group)
    return update.finish(), update.steps


class _Update:
    """Works on the old version's blocks for removals, and on the new one's after `carry_over`."""

    def __init__(
        self, history: History, difference: Difference, now: Moment, horizon_s: float
    ) -> None:
        self._history = replace(history, lists=list(history.lists), tracks=dict(history.tracks))
        self._difference, self._now, self._horizon_s = difference, now, horizon_s
        self._lists: dict[tuple[int, str], int] = {}
        self._counted: set[int] = set()
        self._members: dict[int, list[int]] = {}
        # The blocks in each list, and the lists that have none by their place: found when needed.
        self._sizes: Counter[int] | None = None
        self._empty: dict[int, int] = {}
        self.steps: dict[Edit, Step] = {}

    def remove(self, group: Group) -> None:
        track = self._list_of(self._difference.old, group, group.edits[0].old)
        self._count(track, self._history.born_at[group.edits[0].old])
        self.steps.update((edit, self._step(track, edit.old)) for edit in group.edits)

    def carry_over(self) -> None:
        blocks = len(self._difference.new.page.texts)
        self._history = carry_over(self._history, self._difference.match, blocks)
        self._lists, self._members, self._sizes = {}, {}, None

    def replace_items(self, edits: list[Edit]) -> None:
        """Items that were all rewritten in place: the list turned over between two fetches."""
        tree, history = self._difference.new, self._history
        page, by_block = tree.page, {edit.new: edit for edit in edits}
        lists: defaultdict[int, dict[int, Group]] = defaultdict(dict)
        for edit in edits if len(edits) >= _TURNED_OVER else ():
            node = next(
                (n for n in tree.lineage(page.firsts[edit.new]) if page.tags[n] in _ITEM_TAGS), NONE
            )
            if node == NONE or node in lists[page.parents[node]] or edit.op != "changed":
                continue
            # An item's label or button may well read as before.
            inside = [
                by_block[block] for block in tree.blocks(node)[:_LONGEST_ITEM] if block in by_block
            ]
            texts = [self._difference.texts(e) for e in inside]
            fresh = sum(
                len(new)
                for old, new in texts
                if len(new) > _LEAST_HEADLINE and not are_alike(old, new)
            )
            if len(tree.blocks(node)) <= _LONGEST_ITEM and 2 * fresh > sum(
                len(page.texts[b]) for b in tree.blocks(node)
            ):
                lists[page.parents[node]][node] = Group(node, inside)
        for items in lists.values():
            for group in items.values() if len(items) >= _TURNED_OVER else ():
                track = self._list_of(tree, group, group.edits[0].new, is_item=True)
                self._count(track, max(history.born_at[edit.new] for edit in group.edits))
                for edit in group.edits:
                    self.steps[edit] = (
                        self._step(track, edit.new) if edit.op == "changed" else Step(track, 0, 0)
                    )
                    history.own[edit.new] = 0
                    history.born_at[edit.new], history.born_fetch[edit.new] = self._now

    def change(self, edit: Edit) -> None:
        history = self._history
        own, in_list = history.own[edit.new], history.lists[edit.new]
        # A block of the first version may be the list's heading or footnote, and no item of it.
        is_item = (
            in_list
            and history.born_at[edit.new]
            and not own
            and history.tracks[in_list].changes > 1
        )
        if is_item and not are_alike(*self._difference.texts(edit)):
            track = in_list
        else:
            track = history.own[edit.new] = own or self._new_track(Track())
        self.steps[edit] = self._step(track, edit.new)
        self._count(track, history.born_at[edit.new])
        history.born_at[edit.new], history.born_fetch[edit.new] = self._now

    def add(self, group: Group) -> None:
        track = self._list_of(self._difference.new, group, group.edits[0].new)
        self._count(track, 0)
        for edit in group.edits:
            self.steps[edit] = Step(track, 0, 0)
            self._history.born_at[edit.new], self._history.born_fetch[edit.new] = self._now

    def finish(self) -> History:
        history, tracks = self._history, self._history.tracks
        for track, members in self._members.items():
            born = median(history.born_at[block] or tracks[track].first_at for block in members)
            tracks[track] = replace(tracks[track], item_age_s=self._now.at - born)
        self.steps = {e: Step(*step[:3], tracks[step.track]) for e, step in self.steps.items()}
        in_use = {*history.own, *history.lists} - {0}
        latest = sorted(tracks, key=lambda track: (-tracks[track].last_at, -tracks[track].changes))
        empty = [track for track in latest if track not in in_use and tracks[track].is_list]
        kept = [track for track in latest if track in in_use][:MOST_TRACKS]
        history.tracks = {track: tracks[track] for track in kept + empty[:_MOST_EMPTY_LISTS]}
        if len(in_use) > MOST_TRACKS:
            history.own = [track if track in history.tracks else 0 for track in history.own]
            history.lists = [track if track in history.tracks else 0 for track in history.lists]
        return history

    def _step(self, track: int, block: int) -> Step:
        history = self._history
        return Step(
            track, self._now.fetch - (history.born_fetch[block] or 1), history.born_at[block]
        )

    def _count(self, track: int, born_at: float) -> None:
        tracks = self._history.tracks
        if track not in self._counted:
            self._counted.add(track)
            tracks[track] = tracks[track].changed(self._now.at, self._horizon_s)
        # How long a value of the first version had already been there is not known.
        if born_at:
            tracks[track] = tracks[track].outlived(self._now.at - born_at)

    def _new_track(self, track: Track) -> int:
        self._history.last_id += 1
        self._history.tracks[self._history.last_id] = track
        return self._history.last_id

    def _list_of(self, tree: Tree, group: Group, block: int, is_item: bool = False) -> int:
        """The track of the list that an item belongs to. Its other items join it."""
        page, node, history = tree.page, group.node, self._history
        # Lines that only <br> parts are the items of the element that holds them.
        is_line = not is_item and (len(tree.blocks(node)) != len(group.edits) or node <= BODY)
        key = (node, "") if is_line else (page.parents[node], tree.kind(node))
        if key not in self._lists:
            if is_line:
                items = [b for b in tree.blocks(node) if tree.owner(b) == node]
            else:
                alike = tree.children_by(key[0], kind=True)[key[1]]
                items = [b for n in alike for b in tree.blocks(n)]
            tree.budget.spend(len(tree.blocks(node) if is_line else items) * _MEMBER_WORK)
            above = [tree.kind(n) for n in tree.lineage(key[0])]
            place = xxh32_intdigest(" ".join([key[1], *above]).encode())
            self._lists[key] = track = self._known_list(items, place)
            self._members[track] = items or [block]
            for item in items:
                # An item may hold a list of its own, and that one stays.
                history.lists[item] = history.lists[item] or track
        for edit in group.edits:
            history.lists[edit.old if edit.new == NONE else edit.new] = self._lists[key]
        return self._lists[key]

    def _known_list(self, items: list[int], place: int) -> int:
        history = self._history
        if self._sizes is None:
            self._sizes = Counter(history.lists)
            lists = ((id_, t) for id_, t in history.tracks.items() if t.is_list)
            self._empty = {t.place: id_ for id_, t in lists if id_ not in self._sizes}
        near = Counter(history.lists[item] for item in items)
        del near[0]
        for track, count in near.items():
            # New class names give the same items a new place. An item of an outer list has only
            # a few of that list's blocks.
            if (
                history.tracks[track].place == place
                or 1 < count == self._sizes[track] >= len(items) / 2
            ):
                history.tracks[track] = replace(history.tracks[track], place=place)
                return track
        return self._empty.pop(place, 0) or self._new_track(Track(is_list=True, place=place))
