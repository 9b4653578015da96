"""The signs of edits to addresses, and to lists of links beside the page's subject."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from pagetide.change.rates.history import Moment
from pagetide.judge import word_lists
from pagetide.judge.signs.placed import DOUBT, NEWS, WEAK_NEWS, PlacedEdit, slot_key
from pagetide.judge.slots import BRIEF, UNKNOWN, Sign, Slots
from pagetide.judge.statistics import is_long
from pagetide.values.links import file_name, is_picture

_ADDRESS = re.compile(r"(?:\w*:?//(?P<host>[^/?#]*))?(?P<path>[^?#]*)")


def of_address(edit: PlacedEdit, slots: Slots) -> Sign:
    """The same file at another address is learned in any rhythm. Other files are learned only where
    they give way quickly, or come back.

    >>> page = (ARTICLE + "<img src='/boat.jpg?seal={}'>").format
    >>> show(*(page(seal) for seal in "abcde" for _ in range(15)), page("f"))
    changed : muted, the same picture at another address
    """
    change, past = edit.change, edit.past
    were, are = edit.difference.targets(change.lead)
    if [*map(file_name, were)] == [*map(file_name, are)] or change.kind.endswith("_target"):
        was, now = (_ADDRESS.match(side[0]) if side else None for side in (were, are))
        key, noise = slot_key("address", edit.place), "readdressed"
        if (
            was
            and now
            and was["path"] == now["path"]
            and is_picture(now["path"])
            and were[1:] == are[1:]
        ):
            # It is a host that signs its pictures, wherever they stand.
            key, noise = slot_key("pictures", *(now["host"] or "").split(".")[-2:]), "same_picture"
        is_news = edit.is_slow and not slots.get(key, UNKNOWN).is_muted
        sign = edit.sign(key, None, NEWS) if is_news else edit.sign(key, noise, DOUBT)
        return replace(sign, is_common=True)
    key = edit.own_key("file")
    # Pictures A, B, A are a state, such as a traffic light. A, B, C, A are a slide show.
    if past.is_undoing and past.span > BRIEF and edit.subject.is_prominent(edit.block, 0):
        return replace(edit.sign(key, "flipping", WEAK_NEWS), is_state=True)
    if past.is_return:
        return edit.sign(key, "flipping", DOUBT)
    is_calm = past.stood_still or (change.kind == "link" and past.span > BRIEF)
    return edit.sign(key, None, NEWS) if is_calm else edit.sign(key, "rotating", DOUBT)


class SideLists:
    """A box of links is one slot. Links that give way to others lead to what is new elsewhere. A
    list that only grows or shrinks may be of jobs or downloads.

    >>> side = "<div>{0}</div><div><p><a href=/{1}>{1} on the sound for hours</a></div>"
    >>> show(*(side.format(ARTICLE * 4, word) for word in ("Snow", "Wind", "Fog", "Ice")))
    ... # doctest: +ELLIPSIS
    changed 'Fog ...' → 'Ice ...': muted, a busy list beside the page's subject
    """

    def __init__(self, slots: Slots, now: Moment) -> None:
        self._slots, self._now = slots, now
        self._taken: defaultdict[int, list[tuple[int, PlacedEdit]]] = defaultdict(list)

    def take(self, n: int, edit: PlacedEdit) -> bool:
        change, layout = edit.change, edit.items.layout
        if change.step is None or not edit.subject.is_in_side_list(edit.block):
            return False
        if edit.op == "changed" and (
            word_lists.PRICE.search(change.after)
            or (edit.past.stood_still and not change.step.since)
        ):
            return False
        if layout.is_content(edit.block):
            item = edit.items.owners[edit.block]
            key = slot_key("list", edit.items.kind(item) if edit.is_in_record else edit.place)
        else:
            box = edit.subject.box(edit.block)
            key = slot_key("box", layout.kind(box), layout.depth(box))
        self._taken[key].append((n, edit))
        return True

    def signs(self) -> Iterator[tuple[int, Sign]]:
        for key, edits in self._taken.items():
            ops, (_, first) = Counter(edit.op for _, edit in edits), edits[0]
            gap = first.past.stood, first.past.stood_s
            if slot := self._slots.get(key):
                gap = self._now.fetch - slot.last_fetch, self._now.at - slot.last_at
            is_swap = ops["changed"] or (ops["added"] and ops["removed"])
            if first.items.layout.is_content(first.block):
                is_swap = ops["added"] == ops["removed"]
            for n, edit in edits:
                is_busy = edit.past.is_return or (is_swap and not is_long(*gap))
                sign = edit.sign(key, "side_list", DOUBT if is_busy else WEAK_NEWS)
                span = gap[0] if sign.is_first else max(gap[0], sign.span)
                yield (
                    n,
                    replace(
                        sign, span=span, is_brief=gap[0] <= BRIEF, is_common=True, is_first=True
                    ),
                )
