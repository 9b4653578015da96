"""The signs of words and items that change, come or go."""

from collections import Counter
from collections.abc import Hashable, Iterator

from msgspec.structs import replace

from pagetide.judge.element_edits import ElementEdit
from pagetide.judge.signs.placed import DOUBT, NEWS, STRONG_DOUBT, WEAK_NEWS, PlacedEdit, slot_key
from pagetide.judge.slots import BRIEF, FEW, UNKNOWN, Sign, Slots
from pagetide.judge.subject import LONGEST_LABEL
from pagetide.values.states import state_words

_LONGEST_STATE = 300


class Wordings:
    """New words are news in the page's own content. Words that it has shown before are news only if
    they are a state of what it is about.

    >>> def in_turn(first, second):
    ...     pages = [f"{ARTICLE * 3}<p>{text}" for text in (first, second) for _ in range(5)]
    ...     show(*pages * 3, pages[0])
    >>> in_turn("Book now", "Get a ticket")
    changed 'Get a ticket' → 'Book now': muted, values that keep coming back
    >>> in_turn("In stock", "Sold out")
    changed 'Sold out' → 'In stock': matters
    """

    def __init__(self, slots: Slots) -> None:
        self._slots = slots
        self._taken: list[tuple[int, PlacedEdit]] = []
        self._returns: Counter[Hashable] = Counter()

    def count(self, edit: PlacedEdit) -> None:
        """Where several texts in one place go back at once, the page is served in variants. Items
        may return to their states together, so there only figures and dates count."""
        is_state = edit.is_in_record and edit.change.kind == "words"
        if edit.op == "changed" and edit.past.is_return and not is_state:
            self._returns[edit.place] += edit.items.layout.page.media == "html"

    def take(self, n: int, edit: PlacedEdit) -> None:
        self._taken.append((n, edit))

    def signs(self) -> Iterator[tuple[int, Sign]]:
        return ((n, self._sign(edit)) for n, edit in self._taken)

    def _sign(self, edit: PlacedEdit) -> Sign:
        change, past, subject, block = edit.change, edit.past, edit.subject, edit.block
        key, is_known = edit.own_key("words"), past.is_return
        label = slot_key("label", edit.text[: LONGEST_LABEL + 1])
        is_short = max(len(change.before), len(change.after)) <= LONGEST_LABEL
        # A badge is a label that comes and goes on the items of a list.
        is_badge = False
        if is_short and edit.op != "changed" and (edit.item is not None or not edit.is_in_record):
            is_repeated = edit.items.text_counts[edit.text] > 1 or label in self._slots
            is_badge = is_repeated or edit.item is not None or edit.op == "moved"
        if is_badge:
            key, is_known = label, is_known or is_repeated
        elif is_known and edit.is_in_record and edit.op != "changed":
            key = slot_key("item", edit.text)
        is_title = edit.difference.is_title(change.lead) and not change.is_title_suffix
        is_own = is_title or subject.is_own(block)
        is_about = is_own and (edit.is_in_record or subject.is_prominent(block, len(edit.text)))
        is_said_here = (
            edit.items.layout.is_content(block) or edit.items.layout.region(block).is_notice
        )
        if _is_state(change, is_about) and (is_said_here or is_short):
            return replace(edit.sign(key, None, NEWS), is_state=is_known)
        slot, is_brief = self._slots.get(key, UNKNOWN), past.span <= BRIEF
        if not (is_known or is_own or past.stood_still):
            return edit.sign(key, "side_value", DOUBT)
        if not is_known:
            # The first values of a pool are new too, and count towards its few alerts.
            sign = edit.sign(key, None, DOUBT if is_brief and slot.changes < FEW else NEWS)
            return replace(sign, step=is_badge and edit.op == "added")
        may_vary = edit.op == "changed" and (
            not edit.is_in_record or any(map(str.isdigit, edit.text))
        )
        is_variant = may_vary and self._returns[edit.place] >= FEW
        if is_variant or not is_about:
            return replace(
                edit.sign(key, "flipping", STRONG_DOUBT), is_brief=is_brief or is_variant
            )
        if is_badge and edit.op != "removed":
            return replace(edit.sign(key, "flipping", 0), step=1, is_common=True)
        # A label that items come with and only ever lose, such as "New", is no state of theirs.
        is_state = not is_brief and (slot.has_risen or not is_badge)
        sign = edit.sign(key, "flipping", WEAK_NEWS if is_state else DOUBT)
        return replace(
            sign,
            # An item's state may well go back and forth once or twice.
            is_brief=is_brief and not (edit.is_in_record and edit.op == "changed"),
            is_state=is_state or not (slot.doubt or is_badge),
            is_common=is_badge,
        )


def _is_state(change: ElementEdit, is_about: bool) -> bool:
    """Whether the words that differ say that something is available, open or working, or is not.
    A box far down a page that has such a word among others is no state."""
    before, after = change.before, change.after
    if max(len(before), len(after)) > _LONGEST_STATE:
        return False
    if change.kind == "struck":
        return True
    if not (is_about or (before and after) or len((before or after).split()) <= FEW):
        return False
    were, are = state_words(before), state_words(after)
    return were != are or (bool(are) and len(after) <= LONGEST_LABEL)
