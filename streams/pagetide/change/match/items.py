"""Which record of one version became which record of the next.

Records are paired by one sign after another, the surest first. One that is left over has come or
gone, and none of its blocks is paired: another job in the same place is not an edit of the last.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import chain, compress, count

from msgspec.structs import replace
from rapidfuzz import fuzz

from pagetide.model.budget import PAIRING
from pagetide.page.items.columns import FieldChoice
from pagetide.page.items.fields import HEADING
from pagetide.page.items.view import DECLARED, NO_ITEM, Items
from pagetide.page.snapshot import FEEDS
from pagetide.values.links import document_address
from pagetide.values.text_edits import without_values

# The owner of the blocks that no record holds in place.
FREE = 0
_ALIKE_TITLES = 85
_ITEM_WORK, _BLOCK_WORK, _CELL_WORK = 10, 15, 1

_Sign = Callable[[Items, int], Hashable]


class ItemMatch:
    """`sources` has the old item for each new one that has one. `owners` has a number for each
    block of the two versions, and only blocks with the same number may be paired. `columns` are
    the new version's, with what the matching has learned.

    >>> job = "<li><h3><a href=/{0}>{0}</a></h3><p>{1}</li>".format
    >>> show(job("Cook", "Oban") + job("Pilot", "Skye"), job("Pilot", "Ayr") + job("Mate", "Skye"))
    removed 'Cook Oban': matters
    changed 'Skye' → 'Ayr': matters
    added 'Mate Skye': matters
    """

    def __init__(self, old: Items, new: Items) -> None:
        self.sources: dict[int, int] = {}
        self._old, self._new = old, new
        # By kind, the records that have no partner yet.
        self._left = {
            kind: (old.by_kind.get(kind, []), items) for kind, items in new.by_kind.items()
        }
        self._left |= {
            kind: (items, []) for kind, items in old.by_kind.items() if kind not in self._left
        }
        # Each stage goes through all items, and leaves that much less for judging edits.
        budget = new.layout.budget
        budget.allows(min(_ITEM_WORK * len(new), budget.left(PAIRING) / 2))
        self._pair_fixed_rows()
        self._pair_unchanged()
        is_affordable = budget.allows(self._work_left(), PAIRING)
        if is_affordable:
            self._pair_changed()
        elif new.layout.page.media in FEEDS:
            self._pair_by(_declared_id)
        self.owners = self._owners(is_affordable)
        # Taken now, so that what is stored does not depend on who asks about the items later.
        self.columns = replace(new.columns, choices=dict(new.choices))

    def _pair_fixed_rows(self) -> None:
        """A form of statistics has the same labels again and again. While they stand in the same
        order, each row is the one that stood in its place, whatever its figures.

        >>> part = "<tr><td>{}<td>{{}}<tr><td>Area<td>{{}}".format
        >>> form = f"<table>{part('Flats')}{part('Shops')}".format
        >>> show_items(form(4, 310, 2, 0), form(5, 0, 2, 95))
        changed 1 Flats
        changed 2 Area
        changed 4 Area
        """
        for kind, (olds, news) in self._left.items():
            if len(olds) == len(news) and self._new.form(news[0]) == "row":
                were, are = (
                    [side.layout.page.keys[side.columns.starts[row]] for row in rows]
                    for side, rows in ((self._old, olds), (self._new, news))
                )
                is_form = were == are and 1 < len(set(are)) < len(are)
                if is_form and self._new.choice(kind).title in (HEADING, "column 1"):
                    self._take(kind, list(zip(olds, news, strict=True)))

    def _pair_unchanged(self) -> None:
        """This is all that most records need, so it is done for whole columns at once."""
        homes = [
            {parent: side.title(parent) for parent in set(side.columns.parents)}
            for side in ((self._old, self._new) if self._left else ())
        ]
        for kind, (olds, news) in self._left.items():
            if not (olds and news):
                continue
            were, are = _contents(self._old, olds, homes[0]), _contents(self._new, news, homes[1])
            if were == are:
                self._take(kind, list(zip(olds, news, strict=True)))
                continue
            waiting = defaultdict(list)
            for item, content in zip(reversed(olds), reversed(were), strict=True):
                waiting[content].append(item)
            found = zip(map(waiting.get, are), news, strict=True)
            self._take(kind, [(same.pop(), item) for same, item in found if same])

    def _work_left(self) -> float:
        work = 0.0
        for n, side in enumerate((self._old, self._new)):
            starts, stops, texts = side.columns.starts, side.columns.stops, side.layout.page.texts
            left = [item for both in self._left.values() for item in both[n]]
            work += _BLOCK_WORK * (
                sum(map(stops.__getitem__, left)) - sum(map(starts.__getitem__, left))
            )
            if side.layout.page.media == "text":
                work += _CELL_WORK * sum(len(texts[starts[row]]) for row in left)
        return work

    def _pair_changed(self) -> None:
        for kind, (olds, news) in self._left.items():
            if kind in self._old.by_kind and kind in self._new.by_kind and (olds or news):
                self._reconsider(kind, olds, news)
        self._pair_by(_key_and_title)
        self._pair_by(_content, may_repeat=True)
        self._pair_by(_in_home(_all_but_id), may_repeat=True)
        self._pair_by(_key)
        self._pair_by(_in_home(Items.title), self._have_sole_titles)
        self._pair_by(Items.title, self._have_sole_titles)
        self._pair_by_values()
        self._pair_by_place()
        self._pair_across_kinds()

    def _reconsider(self, kind: str, olds: list[int], news: list[int]) -> None:
        """Choose the kind's title anew, and stop trusting an id that changes under the same title
        more often than it stays, as a row number does.

        >>> rows = '[{{"id": {}, "name": "Oban", "beds": {}}}, {{"id": {}, "name": "Skye"}}]'.format
        >>> show(rows(1, 40, 2), rows(2, 35, 3))
        changed 'beds: 40' → 'beds: 35': matters
        changed 'id: 1' → 'id: 2': matters
        changed 'id: 2' → 'id: 3': matters
        """
        old, new, earlier = self._old, self._new, self._old.choice(kind)
        choice = replace(earlier, title=new.chosen_title(kind, earlier.title))
        old.choose(kind, choice)
        new.choose(kind, choice)
        unchanged = len(new.by_kind[kind]) - len(news)
        pairs = list(self._alike(olds, news, Items.title, may_repeat=False))
        while pairs:
            ids = [(old.identifier(i), new.identifier(j)) for i, j in pairs]
            slots = [was[0] for was, now in ids if was and now and was != now]
            if len(slots) < 2 or 2 * len(slots) <= len(pairs) + unchanged:
                return
            choice = FieldChoice(choice.title, (*choice.unsteady, slots[0]))
            old.choose(kind, choice)
            new.choose(kind, choice)

    def _pair_by(
        self,
        sign: _Sign,
        may_pair: Callable[[int, int], bool] | None = None,
        *,
        may_repeat: bool = False,
    ) -> None:
        for kind, (olds, news) in self._left.items():
            if olds and news:
                pairs = self._alike(olds, news, sign, may_repeat)
                self._take(kind, [pair for pair in pairs if may_pair is None or may_pair(*pair)])

    def _alike(
        self, olds: list[int], news: list[int], sign: _Sign, may_repeat: bool
    ) -> Iterator[tuple[int, int]]:
        """The records with the same sign. None is no sign. Several are paired in order, or not."""
        if not (olds and news):
            return
        were, are = defaultdict(list), defaultdict(list)
        for item in olds:
            were[sign(self._old, item)].append(item)
        for item in news:
            are[sign(self._new, item)].append(item)
        for value, items in are.items():
            if value and value in were and (may_repeat or len(items) == 1 == len(were[value])):
                yield from zip(were[value], items, strict=False)

    def _take(self, kind: str, pairs: list[tuple[int, int]]) -> None:
        if pairs:
            self.sources.update([(j, i) for i, j in pairs])
            (olds, news), taken = self._left[kind], {i for i, _ in pairs}
            self._left[kind] = (
                [i for i in olds if i not in taken],
                [j for j in news if j not in self.sources],
            )

    def _have_other_ids(self, i: int, j: int) -> bool:
        was, now = self._old.identifier(i), self._new.identifier(j)
        return bool(was and now and was != now)

    def _have_sole_titles(self, i: int, j: int) -> bool:
        """Two jobs may have one title. Unless it is the only one of the page, their links must not
        tell them apart."""
        old, new = self._old, self._new
        title = new.title_field(j)
        text = new.layout.page.texts[title.block] if title else ""
        is_sole = max(old.text_counts[text], new.text_counts[text]) <= 1 + self._copies(j, text)
        return not self._have_other_ids(i, j) and (is_sole or _link(old, i) == _link(new, j))

    def _copies(self, item: int, text: str) -> int:
        blocks = self._new.blocks(item)
        return self._new.layout.page.texts[blocks.start : blocks.stop].count(text) - 1

    def _pair_by_values(self) -> None:
        """A record that was renamed still has most of the values that no other record has.

        >>> row = "<tr><td>{}<td>{}<td>{}".format
        >>> others = "<table>" + row("Urn", "U-7", "$80")
        >>> show(others + row("Kettle", "K-2", "$20"), others + row("Boiler", "K-2", "$20"))
        changed 'Kettle' → 'Boiler': matters
        """
        for kind, (olds, news) in self._left.items():
            if not (olds and news):
                continue
            were = {i: _rare_values(self._old, i) for i in olds}
            holders = {value: i for i, values in were.items() for value in values}
            pairs: dict[int, int] = {}
            for j in news:
                values = _rare_values(self._new, j)
                votes = Counter(holders[value] for value in values if value in holders)
                for i, shared in votes.most_common(1):
                    is_most = shared > 1 and 4 * shared > len(values) + len(were[i])
                    if is_most and not self._have_other_ids(i, j):
                        pairs.setdefault(i, j)
            self._take(kind, list(pairs.items()))

    def _pair_by_place(self) -> None:
        """Between the same two neighbours, a record with much the same title was edited."""
        old, new = self._old, self._new
        successors = {i: j for j, i in self.sources.items()}
        for kind, (olds, news) in self._left.items():
            if not (olds and news):
                continue
            were = _after_neighbours(old.by_kind[kind], successors)
            are = _after_neighbours(new.by_kind[kind], {j: j for j in self.sources})
            pairs = (p for at in are for p in zip(were.get(at, ()), are[at], strict=False))
            self._take(kind, [pair for pair in pairs if self._is_edited(*pair)])

    def _is_edited(self, i: int, j: int) -> bool:
        old, new = self._old, self._new
        if self._have_other_ids(i, j) or _link(old, i) != _link(new, j):
            return False
        before, after = old.title(i)[:400], new.title(j)[:400]
        is_alike = fuzz.ratio(before, after) >= _ALIKE_TITLES
        return is_alike or without_values(before) == without_values(after)

    def _pair_across_kinds(self) -> None:
        """An incident goes from `current` to `archive`, or a story becomes the lead."""
        for sign in (_content, _key_and_title, _all_but_id_with_link):
            olds, news = ([item for s, item in self._all_left() if s == side] for side in (0, 1))
            for i, j in self._alike(olds, news, sign, may_repeat=False):
                self.sources[j] = i
            taken = set(self.sources.values())
            self._left = {
                kind: (
                    [i for i in were if i not in taken],
                    [j for j in are if j not in self.sources],
                )
                for kind, (were, are) in self._left.items()
            }

    def _all_left(self) -> list[tuple[int, int]]:
        return [
            (side, item) for both in self._left.values() for side in (0, 1) for item in both[side]
        ]

    def _owners(self, is_affordable: bool) -> tuple[list[int], list[int]]:
        """A record that is left over is FREE if its list is new or gone."""
        sides = self._old, self._new
        both = [each for kind, each in self._left.items() if all(kind in s.by_kind for s in sides)]
        left = [(side, item) for each in both for side in (0, 1) for item in each[side]]
        if not is_affordable:
            left = [(side, item) for side, item in left if _declared_id(sides[side], item)]
        doubtful = (
            self._doubtful() if is_affordable and self._new.layout.page.media == "html" else set()
        )
        numbers = [[FREE] * (len(side) + 1) for side in sides]
        for j, i in self.sources.items():
            if not doubtful or not doubtful & {(0, i), (1, j)}:
                numbers[0][i] = numbers[1][j] = j + 1
        for side, item in left:
            if (side, item) not in doubtful:
                numbers[side][item] = -2 * item - 1 - side
        old, new = ([n[item] for item in s.owners] for n, s in zip(numbers, sides, strict=True))
        return old, new

    def _doubtful(self) -> set[tuple[int, int]]:
        """Each left over record whose title the other version has, but not as a title, and the item
        that has it there. The two versions were cut into records differently, so these are FREE."""
        sides, found = (self._old, self._new), set()
        titles: tuple[dict[str, int], dict[str, int]] = {}, {}
        for side, item in self._all_left():
            if title := sides[side].title_field(item):
                titles[side][sides[side].layout.page.texts[title.block]] = item
        for side, other in enumerate(reversed(sides)):
            texts = other.layout.page.texts if titles[side] else []
            for block in compress(count(), map(titles[side].__contains__, texts)):
                item = titles[side][text := texts[block]]
                if other.is_record(holder := other.owners[block]):
                    is_peer = other.kind(holder) == sides[side].kind(item)
                    if is_peer or text.startswith(other.title(holder)):
                        continue
                found |= {(side, item), (1 - side, holder)}
        return found


def signature(items: Items, item: int) -> Hashable:
    """What an item is known by when it comes back. Without an id or a link that is its title, and
    all of its text where other blocks have that title too."""
    if items.is_record(item) and (sign := _key_and_title(items, item)):
        return sign
    title = items.title(item)
    is_shared = items.text_counts[title] > 1 and items.form(item) != "section"
    return items.title(items.columns.parents[item]), _content(items, item) if is_shared else title


def _in_home(sign: _Sign) -> _Sign:
    """Many tables may have a row of one name. The section tells them apart."""

    def with_home(items: Items, item: int) -> Hashable:
        parent = items.columns.parents[item]
        return (items.title(parent), value) if (value := sign(items, item)) else None

    return with_home


def _contents(items: Items, some: list[int], homes: dict[int, str]) -> list[Hashable]:
    """Each with the title of the item around it."""
    columns, keys = items.columns, items.layout.page.keys
    starts, stops, parents = columns.starts, columns.stops, columns.parents
    return [(homes[parents[item]], *keys[starts[item] : stops[item]]) for item in some]


def _content(items: Items, item: int) -> Hashable:
    columns = items.columns
    return tuple(items.layout.page.keys[columns.starts[item] : columns.stops[item]])


def _declared_id(items: Items, item: int) -> Hashable:
    page = items.layout.page
    return page.media in FEEDS and page.labels[items.columns.nodes[item]]


def _link(items: Items, item: int) -> str | None:
    return (link := items.link(item)) and document_address(link)


def _key(items: Items, item: int) -> Hashable:
    return items.identifier(item) or _link(items, item)


def _key_and_title(items: Items, item: int) -> Hashable:
    return (key, items.title(item)) if (key := _key(items, item)) else None


def _all_but_id(items: Items, item: int) -> Hashable:
    """A feed's id is in no block, so there its link must be the same too."""
    slot, _ = items.identifier(item) or (None, None)
    texts = tuple(field.text for field in items.fields(item) if field.slot != slot)
    return texts and (texts, slot == DECLARED and (items.title(item), _link(items, item)))


def _all_but_id_with_link(items: Items, item: int) -> Hashable:
    return (sign := _all_but_id(items, item)) and (sign, _link(items, item))


def _rare_values(items: Items, item: int) -> set[str]:
    page, counts = items.layout.page, items.text_counts
    values = (page.texts[b] or page.traits[b] for b in items.own_blocks(item))
    return set(chain((v for v in values if counts[v] <= 1), filter(None, [_link(items, item)])))


def _after_neighbours(items: list[int], partners: dict[int, int]) -> dict[int, list[int]]:
    """Those with no partner, by the partner of the nearest one before them that has one."""
    groups, neighbour = defaultdict(list), NO_ITEM
    for item in items:
        if item in partners:
            neighbour = partners[item]
        else:
            groups[neighbour].append(item)
    return groups
