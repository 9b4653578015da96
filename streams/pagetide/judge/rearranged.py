"""Edits that only put the same text in another order or another markup."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE, Edit
from pagetide.change.match.moves import has_shifted, have_stayed
from pagetide.judge.items import Item, Items
from pagetide.page.snapshot import FEEDS

# Shorter texts, such as the cells of a table, recur by chance.
_LEAST_MOVED_LENGTH = 9

_Both = tuple[Items, Items]


class Rearrangement:
    """`edits` are the edits to text that say nothing new, although they are not plain moves.

    >>> show("<p>Open daily. Closed in May.", "<p>Open daily.<p>Closed in May.")
    added 'Open daily.': muted, the same text, laid out anew
    changed 'Open daily. Closed in May.' → 'Closed in May.': muted, the same text, laid out anew
    """

    def __init__(self, difference: Difference) -> None:
        self._difference = difference
        self._items = Items(difference.old), Items(difference.new)
        alike = self._saying_nothing()
        self._with_other_values = _with_other_values(difference, self._items, alike)
        self.edits = alike - self._with_other_values

    def is_news(self, moves: Sequence[Edit]) -> bool:
        """Whether the move of one element's blocks says something."""
        has_other_values = not self._with_other_values.isdisjoint(moves)
        return has_other_values or self._has_another_home(moves[0], len(moves))

    def _saying_nothing(self) -> set[Edit]:
        difference = self._difference
        texts = {e: pair for e in difference.edits if (pair := difference.texts(e))[0] != pair[1]}
        found = _with_the_same_text(difference, self._items, texts)
        gone: defaultdict[str, list[Edit]] = defaultdict(list)
        for edit in reversed(texts):
            if edit.op == "removed" and edit in found:
                gone[texts[edit][0]].append(edit)
        for edit, (_, text) in texts.items():
            if edit.op == "added" and edit in found and gone[text]:
                removal = gone[text].pop()
                if self._has_another_home(Edit("moved", removal.old, edit.new), 1):
                    found -= {removal, edit}
        return found

    def _has_another_home(self, move: Edit, size: int) -> bool:
        """Whether blocks that moved now stand under another heading, or in another column.

        >>> roads = "<h2>Open</h2><p>Coast Road{}<h2>Closed</h2><p>Hill Pass{}".format
        >>> show(roads("<p>Mill Lane", ""), roads("", "<p>Mill Lane"))
        moved 'Mill Lane' → 'Mill Lane': matters
        """
        difference = self._difference
        old, new = difference.old, difference.new
        if new.page.media in FEEDS:
            return old.page.traits[move.old] != new.page.traits[move.new]  # by its link
        if has_shifted(old, move.old, new, move.new):
            return True
        was, now = difference.homes(move, size)
        if was == now or not have_stayed((old, new), move, was, now):
            return False
        is_section = difference.contexts[1].section(move.new) == now
        return is_section or not _are_in_both(self._items, move)


def _with_other_values(difference: Difference, items: _Both, alike: set[Edit]) -> set[Edit]:
    """Of the moves and the edits that look `alike`, those that leave an item with a value that it
    did not have. Here the page has the same texts in both versions, but the items swapped them.

    >>> item = "<li><h3>{}</h3><p>{}</li>".format
    >>> show(
    ...     item("Kettle", "In stock") + item("Toaster", "Sold out"),
    ...     item("Toaster", "In stock") + item("Kettle", "Sold out"),
    ... )
    moved 'Toaster' → 'Toaster': muted, only moved
    added 'In stock': matters
    removed 'In stock': matters
    moved 'Sold out' → 'Sold out': matters
    """
    quiet = [edit for edit in difference.edits if edit.op == "moved" or edit in alike]
    if not quiet or difference.new.page.media in FEEDS:
        return set()
    told = {edit.new for edit in difference.edits if edit.op != "moved" and edit not in alike}
    old, new = items
    touched: defaultdict[tuple[Item, Item], list[Edit]] = defaultdict(list)
    for edit in quiet:
        if edit.new != NONE and (now := new.around(edit.new)) and (was := old.namesake(now)):
            touched[was, now].append(edit)
        if edit.old != NONE and (was := old.around(edit.old)) and (now := new.namesake(was)):
            touched[was, now].append(edit)
    found: set[Edit] = set()
    for (was, now), edits in touched.items():
        if was.texts == now.texts or sorted(was.texts) == sorted(now.texts):
            continue
        for i, j, before, after in zip(was.blocks, now.blocks, was.texts, now.texts, strict=True):
            if before != after and j not in told:
                found.update([e for e in edits if e.old == i or e.new == j] or edits[:1])
    return found


def _with_the_same_text(
    difference: Difference, items: _Both, texts: dict[Edit, tuple[str, str]]
) -> set[Edit]:
    found = set(_shuffled(difference, items, list(texts)))
    if all(edit.op == "changed" for edit in texts):
        return found
    before = "".join(texts[edit][0] for edit in sorted(texts, key=lambda edit: edit.old))
    after = "".join(new for _, new in texts.values())
    if before.replace(" ", "") == after.replace(" ", ""):
        return set(texts)
    return found.union(_in_other_markup(difference, texts))


def _in_other_markup(difference: Difference, texts: dict[Edit, tuple[str, str]]) -> list[Edit]:
    gone = Counter(old for edit, (old, _) in texts.items() if edit.op == "removed")
    come = Counter(new for edit, (_, new) in texts.items() if edit.op == "added")
    moved = {t for t, count in gone.items() if len(t) >= _LEAST_MOVED_LENGTH and come[t] == count}
    # A label that the other items have too came with its item, and did not move.
    everywhere = Counter(difference.new.page.texts if moved else ())
    moved = {text for text in moved if everywhere[text] == come[text]}
    return [e for e, (old, new) in texts.items() if e.op != "changed" and (old or new) in moved]


def _shuffled(difference: Difference, items: _Both, edits: list[Edit]) -> list[Edit]:
    """When items change places, their prices and labels get paired with other items'. Such an
    edit is none if the items on both of its sides are in both versions, whole.

    >>> item = "<li><h3>{}</h3><p>${}</li>".format
    >>> show(item("Kettle", 20) + item("Toaster", 35), item("Toaster", 35) + item("Kettle", 20))
    moved 'Toaster $35' → 'Toaster $35': muted, only moved
    """
    if not edits or not any(edit.op == "moved" for edit in difference.edits):
        return []
    return [edit for edit in edits if _are_in_both(items, edit)]


def _are_in_both(items: _Both, edit: Edit) -> bool:
    old, new = items
    around = (side.around(b) for side, b in ((old, edit.old), (new, edit.new)) if b != NONE)
    are_in_both = all(item and 0 < old.count(item) == new.count(item) for item in around)
    return are_in_both and not (old.is_short or new.is_short)
