"""Following each block from version to version, and crediting each edit to its track.

A block that is edited has a track of its own. A list changes when it gains or loses an item, so
the list has the track and its items take it over.
"""

from collections import Counter
from collections.abc import Callable
from statistics import median
from typing import NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh32_intdigest

from pagetide.change.difference import Difference
from pagetide.change.groups import Group, group_edits
from pagetide.change.inventory import ItemDifference
from pagetide.change.match.edits import NONE, Edit, Match, are_alike
from pagetide.change.match.items import FREE
from pagetide.change.rates.tracks import Track
from pagetide.page.items.view import NO_ITEM
from pagetide.page.snapshot import BODY

MOST_TRACKS = 2000
_MOST_EMPTY_LISTS = 32
_MEMBER_WORK = 0.5

_Number = TypeVar("_Number", int, float)


class Moment(NamedTuple):
    """A good fetch: its time, and how many there have been."""

    at: float
    fetch: int


class Step(Struct, gc=False):
    """What one edit was in its element's life. `stayed` is the number of fetches that showed
    the value it replaced, and `since` when that came: 0 if it was there from the first."""

    track: int
    stayed: int
    since: float
    # The track after this fetch. Past the cap on tracks it is kept nowhere else.
    state: Track = Track()


class AbsentField(NamedTuple):
    """A field with a track of its own, of an item that has left. `text` is a hash."""

    slot: str
    track: int
    text: int


class History(Struct, array_like=True):
    """For each block: its own track and its list's (0 for none), and when its value came."""

    own: list[int]
    lists: list[int]
    born_at: list[float]
    born_fetch: list[int]
    tracks: dict[int, Track] = {}
    last_id: int = 0
    # By the key of the item, which gets them back if it returns.
    absent: dict[int, list[AbsentField]] = {}
    # For each block, when it last came or changed in a way that mattered. Empty until one has.
    news_at: list[float] = []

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
        news_at=history.news_at and column(history.news_at),
    )


def advance(
    history: History, difference: Difference, items: ItemDifference, now: Moment, horizon_s: float
) -> tuple[History, dict[Edit, Step]]:
    """The history after one more version, and the step that each edit but a move was."""
    update = _Update(history, difference, items, now, horizon_s)
    groups = list(group_edits(difference, difference.edits))
    for group in groups:
        if group.edits[0].op == "removed":
            update.remove(group)
    update.keep_departed()
    update.carry_over()
    for group in groups:
        if group.edits[0].op == "changed":
            update.change(group.edits[0])
        elif group.edits[0].op == "added":
            update.add(group)
    update.restore_returned()
    return update.finish(), update.steps


class _Update:
    """Works on the old version's blocks for removals, and on the new one's after `carry_over`."""

    def __init__(
        self,
        history: History,
        difference: Difference,
        items: ItemDifference,
        now: Moment,
        horizon_s: float,
    ) -> None:
        self._history = replace(history, lists=list(history.lists), tracks=dict(history.tracks))
        self._history.absent, self._items = dict(history.absent), items
        self._difference, self._now, self._horizon_s = difference, now, horizon_s
        self._lists: dict[tuple[int, str], int] = {}
        self._counted: set[int] = set()
        self._members: dict[int, list[int]] = {}
        # The blocks in each list, and the lists that have none by their place: found when needed.
        self._sizes: Counter[int] | None = None
        self._empty: dict[int, int] = {}
        self.steps: dict[Edit, Step] = {}

    def remove(self, group: Group) -> None:
        track = self._list_of(group)
        self._count(track, self._history.born_at[group.edits[0].old])
        self.steps.update((edit, self._step(track, edit.old)) for edit in group.edits)

    def keep_departed(self) -> None:
        old, history = self._difference.items[0], self._history
        for each in self._items.edits:
            if each.op == "removed" and any(history.own[b] for b in old.own_blocks(each.old)):
                tracked = (field for field in old.fields(each.old) if history.own[field.block])
                history.absent[each.key] = [
                    AbsentField(field.slot, history.own[field.block], _hash(field.text))
                    for field in tracked
                ]

    def restore_returned(self) -> None:
        """A field that has another value than it left with has changed once more."""
        new, history = self._difference.items[1], self._history
        for each in self._items.edits:
            if each.new == NO_ITEM or not (absent := history.absent.pop(each.key, None)):
                continue
            fields = {field.slot: field for field in new.fields(each.new)}
            for slot, track, text in absent:
                if (field := fields.get(slot)) and not history.own[field.block]:
                    history.own[field.block] = track
                    if _hash(field.text) != text:
                        self._count(track, 0)

    def carry_over(self) -> None:
        blocks = len(self._difference.new.page.texts)
        self._history = carry_over(self._history, self._difference.match, blocks)
        self._lists, self._members, self._sizes = {}, {}, None

    def change(self, edit: Edit) -> None:
        history = self._history
        own, in_list = history.own[edit.new], history.lists[edit.new]
        # A block of the first version may be the list's heading or footnote, and no item of it.
        is_item = (
            in_list
            and history.born_at[edit.new]
            and not own
            and history.tracks[in_list].changes > 1
            and self._difference.item_match.owners[1][edit.new] <= FREE
        )
        if is_item and not are_alike(*self._difference.texts(edit)):
            track = in_list
        else:
            is_same = own and not self._is_another_element(edit)
            track = history.own[edit.new] = own if is_same else self._new_track(Track())
        self.steps[edit] = self._step(track, edit.new)
        self._count(track, history.born_at[edit.new])
        history.born_at[edit.new], history.born_fetch[edit.new] = self._now

    def _is_another_element(self, edit: Edit) -> bool:
        """Other words under another tag or name have only taken its place."""
        old, new = self._difference.old, self._difference.new
        was, now = old.kind(old.owner(edit.old)), new.kind(new.owner(edit.new))
        return was != now and not are_alike(*self._difference.texts(edit))

    def add(self, group: Group) -> None:
        track = self._list_of(group)
        self._count(track, 0)
        for edit in group.edits:
            self.steps[edit] = Step(track, 0, 0)
            self._history.born_at[edit.new], self._history.born_fetch[edit.new] = self._now

    def finish(self) -> History:
        history, tracks = self._history, self._history.tracks
        for track, members in self._members.items():
            born = median(history.born_at[block] or tracks[track].first_at for block in members)
            tracks[track] = replace(tracks[track], item_age_s=self._now.at - born)
        for step in self.steps.values():
            step.state = tracks[step.track]
        in_use = {*history.own, *history.lists} - {0}
        latest = sorted(tracks, key=lambda track: (-tracks[track].last_at, -tracks[track].changes))
        empty = [track for track in latest if track not in in_use and tracks[track].is_list]
        departed = {key for key, _ in self._items.inventory.departed.values()}
        absent = {key: fields for key, fields in history.absent.items() if key in departed}
        away = {field.track for fields in absent.values() for field in fields} - in_use
        kept = [track for wanted in (in_use, away) for track in latest if track in wanted]
        history.tracks = {t: tracks[t] for t in kept[:MOST_TRACKS] + empty[:_MOST_EMPTY_LISTS]}
        history.absent = {
            key: known
            for key, fields in absent.items()
            if (known := [field for field in fields if field.track in history.tracks])
        }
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

    def _list_of(self, group: Group) -> int:
        """The track of the list that an element came to or left. Its other members join it."""
        history, (tree, block) = self._history, self._difference.side(group.edits[0])
        key, find = self._peers(group)
        if key not in self._lists:
            blocks, name = find()
            tree.budget.spend(len(blocks) * _MEMBER_WORK)
            self._lists[key] = track = self._known_list(blocks, _hash(name), key[0] == NONE)
            self._members[track] = blocks or [block]
            for member in blocks:
                # An item may hold a list of its own, and that one stays.
                history.lists[member] = history.lists[member] or track
        for edit in group.edits:
            history.lists[edit.old if edit.new == NONE else edit.new] = self._lists[key]
        return self._lists[key]

    def _peers(self, group: Group) -> tuple[tuple[int, str], Callable[[], tuple[list[int], str]]]:
        """A key for an element's list, and how to find its blocks and its name. A whole record is
        in its own list, and any other element in that of its like siblings."""
        (tree, _), node = self._difference.side(first := group.edits[0]), group.node
        if inside := self._items.by_edit.get(first):
            items, inventory, item = self._items.side(inside[0])
            if inside[0].op != "changed" and items.is_record(item):
                name, members = inventory.list_name(item), items.members[items.columns.lists[item]]
                return (NONE, name), lambda: ([b for m in members for b in items.blocks(m)], name)
        # Lines that only <br> parts are the members of the element that holds them.
        is_line = len(tree.blocks(node)) != len(group.edits) or node <= BODY
        parent, kind = (node, "") if is_line else (tree.page.parents[node], tree.kind(node))

        def siblings() -> tuple[list[int], str]:
            name = " ".join([kind, *map(tree.kind, tree.lineage(parent))])
            if is_line:
                tree.budget.spend(len(tree.blocks(node)) * _MEMBER_WORK)
                return [b for b in tree.blocks(node) if tree.owner(b) == node], name
            return [
                b for n in tree.children_by(parent, kind=True)[kind] for b in tree.blocks(n)
            ], name

        return (parent, kind), siblings

    def _known_list(self, items: list[int], place: int, is_of_records: bool) -> int:
        history = self._history
        if self._sizes is None:
            self._sizes = Counter(history.lists)
            lists = ((id_, t) for id_, t in history.tracks.items() if t.is_list)
            self._empty = {t.place: id_ for id_, t in lists if id_ not in self._sizes}
        near = Counter(history.lists[item] for item in items)
        del near[0]
        for track, count in near.most_common():
            # New class names give the same items a new place. An item of an outer list has only
            # a few of that list's blocks.
            if (
                history.tracks[track].place == place
                or 1 < count == self._sizes[track] >= len(items) / 2
                or (is_of_records and 2 * count > max(len(items), self._sizes[track]))
            ):
                history.tracks[track] = replace(history.tracks[track], place=place)
                return track
        return self._empty.pop(place, 0) or self._new_track(Track(is_list=True, place=place))


def _hash(text: str) -> int:
    return xxh32_intdigest(text.encode())
