"""Feedback: an element that someone has marked as noise, or as mattering.

A mark holds the element's blocks, and follows them from version to version. While the element is
off the page, and on the other pages of a site, it is known by its place instead: the tags and names
of it and its ancestors. Where that is in doubt the mark does not apply.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cached_property
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh32_intdigest

from pagetide.change.difference import Difference
from pagetide.change.inventory import Inventory, ItemDifference
from pagetide.change.match.edits import NONE, Edit, are_alike
from pagetide.change.rates.history import History, Step
from pagetide.model.errors import BadInput
from pagetide.model.events import Feedback
from pagetide.page import skeleton
from pagetide.page.items.view import Items
from pagetide.page.layout import Layout
from pagetide.page.snapshot import BODY
from pagetide.page.text import clip
from pagetide.page.traits import shown_text
from pagetide.values.states import state_words

MOST_MARKS = 200
REASONS = {"noise": "marked as noise", "matters": "marked as mattering"}
_LONGEST_TEXT, _LONGEST_STATE = 200, 60
# Where so many items of a list are replaced at once, a mark on one does not pass to its successor.
_TURNED_OVER = 3
_NODE_WORK, _SIGNS_WORK = 0.05, 4


class FeedbackMark(Struct, array_like=True, frozen=True):
    """`place` is a hash of the tags and names from <body> down, or 0 if it is not known. `is_alone`
    says that no other element had that place. `is_named` says that it has an id or a class, or is
    outside the content, so that the place finds the element on other pages too. `signs` are hashes
    of its text and of its neighbours' texts. A container takes in the blocks added to it.
    One with a `list_name` has the blocks of that list's items, or of their `field`, and no place.
    """

    verdict: Literal["noise", "matters"]
    team: str | None
    is_for_site: bool
    given_at: datetime
    url: str
    path: str
    text: str
    blocks: list[int] = []
    place: int = 0
    is_alone: bool = False
    is_named: bool = False
    is_container: bool = False
    signs: tuple[int, int, int] = (0, 0, 0)
    list_name: str = ""
    field: str = ""

    @property
    def reason(self) -> str:
        return REASONS[self.verdict] + (f" by {self.team}" if self.team else "")


def new_mark(
    feedback: Feedback, layout: Layout, history: History, inventory: Inventory
) -> FeedbackMark:
    """Raises BadInput if the page has no such element. A withdrawal gives a mark of noise."""
    mark = FeedbackMark(
        "matters" if feedback.verdict == "matters" else "noise",
        feedback.team,
        feedback.scope == "site",
        feedback.given_at,
        feedback.url,
        feedback.path,
        clip(feedback.text or "", _LONGEST_TEXT),
    )
    if feedback.list:
        return _list_mark(
            replace(mark, list_name=feedback.list, field=feedback.field or ""),
            Items(layout, inventory.columns),
            inventory,
        )
    node, blocks = _named(feedback, layout, history)
    if mark.verdict == "noise" and (
        name := _side_list(feedback, blocks, layout, history, inventory)
    ):
        return _list_mark(
            replace(mark, list_name=name), Items(layout, inventory.columns), inventory
        )
    if not blocks and feedback.text:
        return replace(mark, signs=(_hash(mark.text), 0, 0))  # it has left, and may come back
    if not blocks:
        raise BadInput(
            "bad_field", f"the page's latest version has no element {feedback.path:.200}"
        )
    places, text = _Places(layout), _text(layout, blocks)
    is_container = all(layout.owner(block) != node for block in blocks)
    is_whole = is_container or len(blocks) == len(layout.blocks(node))
    labels = (layout.page.labels[n] for n in (node, layout.page.parents[node]) if n > BODY)
    return replace(
        mark,
        text=text,
        blocks=blocks,
        place=places.of(node),
        is_alone=is_whole and places.counts[places.of(node)] == 1,
        is_named=any(labels) or layout.page.media != "html" or not layout.is_content(blocks[0]),
        is_container=is_container,
        signs=_signs(layout, blocks),
    )


def follow(
    marks: list[FeedbackMark],
    for_site: list[FeedbackMark],
    difference: Difference,
    items: ItemDifference,
    steps: Mapping[Edit, Step],
) -> tuple[list[FeedbackMark], dict[Edit, dict[str | None, FeedbackMark]]]:
    """The page's marks in the new version, and the mark that each team has on each edit. A page's
    own marks outrank the site's, smaller elements larger ones, and later marks earlier ones."""
    if not marks and not for_site:
        return [], {}
    old, new = _Places(difference.old), _Places(difference.new)
    replaced = Counter(s.track for e, s in steps.items() if e.op == "changed" and s.state.is_list)
    lost = {e.old for e, s in steps.items() if replaced[s.track] >= _TURNED_OVER}
    edits = [edit for edit in difference.edits if edit.op != "moved"]
    on_edits: defaultdict[Edit, dict[str | None, FeedbackMark]] = defaultdict(dict)

    def note(mark: FeedbackMark, were: Iterable[int], are: Iterable[int]) -> None:
        were, are = set(were), set(are)
        for edit in edits:
            if mark.field and any(each.op != "changed" for each in items.by_edit.get(edit, ())):
                continue  # the whole item came or went
            # An edit that makes one thing of another is muted only if both are the element.
            sides = (edit.old in were or edit.old == NONE, edit.new in are or edit.new == NONE)
            is_touched = edit.old in were or edit.new in are
            if is_touched and (all(sides) or mark.verdict == "matters"):
                on_edits[edit][mark.team] = mark

    def listed(mark: FeedbackMark) -> list[int]:
        return _listed(mark, difference.items[1], items.inventory)

    for mark in for_site:
        if mark.list_name:
            note(mark, _listed(mark, difference.items[0], items.earlier), listed(mark))
        else:
            were = old.find(mark, on_own_page=False)
            note(mark, were, _carried(mark, were, lost, difference, new, on_own_page=False))
    followed, carried = [], []
    for mark in marks:
        blocks = (
            listed(mark)
            if mark.list_name
            else _carried(mark, mark.blocks, lost, difference, new, on_own_page=True)
        )
        carried.append((mark, blocks))
        signs = _signs(difference.new, blocks) if blocks else mark.signs
        followed.append(replace(mark, blocks=blocks, signs=signs))
    for mark, blocks in sorted(carried, key=lambda pair: -len(pair[0].blocks or pair[1])):
        note(mark, mark.blocks, blocks)
    return followed, dict(on_edits)


def _side_list(
    feedback: Feedback, blocks: list[int], layout: Layout, history: History, inventory: Inventory
) -> str | None:
    """An alert on an item that came is about its list, since the item will not come again. So that
    is what is marked, unless the list is most of what the page has to say."""
    if not feedback.text or feedback.element_id:
        return None
    if not blocks:  # it has left, and another item of its list may have its place
        blocks = [b for n in skeleton.nodes_at(layout, feedback.path)[:1] for b in layout.blocks(n)]
    items = Items(layout, inventory.columns)
    if not blocks or not items.is_record(item := items.owners[blocks[0]]):
        return None
    members = items.members[items.columns.lists[item]]
    has_turnover = history.lists[blocks[0]] and any(inventory.since[each] for each in members)
    length = sum(layout.length(items.blocks(each)) for each in members)
    is_minor = 2 * length < layout.content_length or not layout.is_content(blocks[0])
    is_whole = len(blocks) >= len(items.own_blocks(item))
    return inventory.list_name(item) if has_turnover and is_minor and is_whole else None


def _list_mark(mark: FeedbackMark, items: Items, inventory: Inventory) -> FeedbackMark:
    if mark.list_name not in inventory.names:
        raise BadInput("bad_field", f"the page's latest version has no list {mark.list_name:.200}")
    if not (blocks := _listed(mark, items, inventory)):
        raise BadInput("bad_field", f"no item of that list has the field {mark.field:.200}")
    text = f"{mark.field} in {mark.list_name}" if mark.field else mark.list_name
    return replace(mark, blocks=blocks, text=clip(text, _LONGEST_TEXT), is_container=True)


def _listed(mark: FeedbackMark, items: Items, inventory: Inventory) -> list[int]:
    """A field's name stands for its repeats too: "tags" for "tags #2"."""
    if mark.list_name not in inventory.names:
        return []
    members = items.members[inventory.names.index(mark.list_name)]
    blocks = [block for item in members for block in items.blocks(item)]
    if not mark.field:
        return blocks
    items.layout.budget.spend(len(blocks) * _SIGNS_WORK)
    fields = (field for item in members for field in items.fields(item))
    return sorted({f.block for f in fields if mark.field in (f.name, f.numbered_name)})


def _carried(
    mark: FeedbackMark,
    were: list[int],
    lost: set[int],
    difference: Difference,
    new: "_Places",
    on_own_page: bool,
) -> list[int]:
    successors = difference.successors
    kept = {
        successors[block]
        for block in were
        if block in successors
        and (mark.is_container or not (block in lost or _is_replaced(mark, block, difference)))
    }
    added = {edit.new for edit in difference.edits if edit.op == "added"}
    if not kept:
        return [block for block in new.find(mark, on_own_page) if block in added]
    layout = difference.new
    around = (n for n in layout.lineage(layout.page.firsts[min(kept)]) if new.of(n) == mark.place)
    inside = set(layout.blocks(node)) if (node := next(around, None)) is not None else set()
    return sorted(kept | inside if mark.is_container and inside <= kept | added else kept)


def _is_replaced(mark: FeedbackMark, block: int, difference: Difference) -> bool:
    """Whether other words in the block's place are another element's: one with another name, or
    the next item of a list."""
    old, new, successor = difference.old, difference.new, difference.successors[block]
    before, after = old.page.texts[block], new.page.texts[successor]
    if mark.verdict == "matters" or before == after or are_alike(before, after):
        return False
    if not mark.is_container and not state_words(mark.text) and _is_another_state(before, after):
        return True
    was, now = old.owner(block), new.owner(successor)
    is_item = old.page.tags[was] == "li" and not mark.is_alone
    return is_item or old.page.labels[was] != new.page.labels[now]


def _is_another_state(was: str, now: str) -> bool:
    """Whether the likes of "Sold out" now stand in the place of a text that was no such state."""
    return (
        len(now) <= _LONGEST_STATE
        and bool(state_words(now))
        and not state_words(was[:_LONGEST_TEXT])
    )


def _named(feedback: Feedback, layout: Layout, history: History) -> tuple[int, list[int]]:
    """The element that feedback names, and its blocks. The page may have shifted since its path was
    reported, so its id and its text come first."""
    page = layout.page
    if feedback.element_id and feedback.element_id in history.own:
        block = history.own.index(feedback.element_id)
        was, now = feedback.text or "", page.texts[block]
        if feedback.verdict == "noise" and was and _is_another_state(was, now):
            return BODY, []
        return layout.owner(block), [block]
    nodes = skeleton.nodes_at(layout, feedback.path) or _selected(layout, feedback.path)
    found = [(node, _blocks(layout, node)) for node in nodes]
    if not (text := clip(feedback.text or "", _LONGEST_TEXT)):
        return (
            (nodes[0], [block for _, blocks in found for block in blocks]) if nodes else (BODY, [])
        )
    for node, blocks in found:
        for choice in (blocks, list(layout.blocks(node)), *([block] for block in blocks)):
            if _text(layout, choice) == text:
                return node, choice
    elsewhere = [
        node
        for node in range(BODY, len(page.tags))
        if layout.blocks(node) and _text(layout, layout.blocks(node)) == text
    ]
    is_one = len({page.starts[node] for node in elsewhere}) == 1
    return (elsewhere[0], list(layout.blocks(elsewhere[0]))) if is_one else (BODY, [])


def _selected(layout: Layout, selector: str) -> list[int]:
    try:
        nodes = skeleton.select(layout.page, selector) if layout.page.media == "html" else []
    except ValueError:
        return []
    if len(nodes) > 1:
        raise BadInput("bad_field", f"path must name one element, and it finds {len(nodes)}")
    return nodes


def _blocks(layout: Layout, node: int) -> list[int]:
    """An element's own text, or all that it holds if it has none."""
    return layout.own_blocks(node) or list(layout.blocks(node))


def _text(layout: Layout, blocks: range | list[int]) -> str:
    page = layout.page
    words = " ".join(filter(None, (page.texts[block] for block in blocks[:_LONGEST_TEXT])))
    return clip(words or shown_text(page, blocks[0]), _LONGEST_TEXT) if blocks else ""


def _signs(layout: Layout, blocks: range | list[int]) -> tuple[int, int, int]:
    texts = layout.page.texts
    before, after = (
        texts[b] if 0 <= b < len(texts) else "" for b in (blocks[0] - 1, blocks[-1] + 1)
    )
    return _hash(_text(layout, blocks)), _hash(before), _hash(after)


def _hash(text: str) -> int:
    return xxh32_intdigest(text.encode())


class _Places:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def of(self, node: int) -> int:
        return self._places[node]

    @cached_property
    def counts(self) -> Counter[int]:
        return Counter(self._places)

    def find(self, mark: FeedbackMark, on_own_page: bool) -> list[int]:
        """The blocks of the one element that a mark can be of."""
        layout, found = self._layout, []
        alike = self.counts[mark.place] if mark.place else len(self._places)
        layout.budget.spend(len(self._places) * _NODE_WORK + alike * _SIGNS_WORK)
        is_alone = mark.is_alone and self.counts[mark.place] == 1
        for node, place in enumerate(self._places):
            if mark.place in (0, place) and layout.blocks(node):
                blocks = list(layout.blocks(node)) if mark.is_container else _blocks(layout, node)
                text, *beside = map(int.__eq__, _signs(layout, blocks), mark.signs)
                if on_own_page:
                    # Other words in a place that has no name may well be news.
                    has_name = layout.page.labels[node] or layout.page.media != "html"
                    is_it = is_alone and mark.is_named and bool(has_name)
                else:
                    is_told = mark.is_named or any(beside)
                    is_it = (is_alone and is_told) or bool(mark.place and all(beside))
                if text or is_it:
                    found.append(blocks)
        return found[0] if len({blocks[0] for blocks in found}) == 1 else []

    @cached_property
    def _places(self) -> list[int]:
        """An ancestor's later classes are left out: they tend to differ from page to page."""
        layout, places = self._layout, list[int]()
        for node, parent in enumerate(layout.page.parents):
            name = layout.kind(node) + layout.page.labels[node].partition(".")[0]
            places.append(xxh32_intdigest(name.encode(), places[parent] if parent >= 0 else 0) or 1)
        labels = (label.encode() for label in layout.page.labels)
        return [place or 1 for place in map(xxh32_intdigest, labels, places)]
