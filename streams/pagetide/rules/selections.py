"""What a rule selects in two versions: which block became which, and the figures in each."""

import re
from collections import Counter
from collections.abc import Sequence

from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE
from pagetide.page.items.context import context_of
from pagetide.page.snapshot import Snapshot
from pagetide.rules.routing import Router, selected
from pagetide.rules.rule import Rule
from pagetide.values.figures import as_shown
from pagetide.values.numbers import read_numbers
from pagetide.values.times import find_times

_LONGEST_READ = 2000
_MOST_NAMED = 5000
_BARE_WORDS = 3
_WORD = re.compile(r"[^\W\d_]{2}")
_AMOUNT = r"(?:[A-Z]{0,3}[$€£¥] ?)?\d[\d.,]*+(?: ?(?:[$€£¥%]|[A-Z]{3}\b))?"
# An amount that is taken off a price or added to it.
_SAVING = re.compile(
    r"(?i:\b(?:sav(?:e|ings?)|discount|coupon|rebate|spare?n?|ersparnis|rabatt|économi\w+|remise"
    r"|ahorr\w+|descuento|economi\w+|desconto|risparmi\w*|sconto|bespaar|korting"
    rf"|shipping|delivery|versand)(?: up to| sie| of| de)?):? ?-?{_AMOUNT}"
    rf"|(?<![\d.,]){_AMOUNT} (?i:off|cheaper|gespart|günstiger|shipping|delivery|versand)\b"
    r"(?!:? ?[$€£¥\d])"
    rf"|(?<=[\d$€£] )\(?[-−+](?=[$€£¥]|[\d.,]+ ?[%€]){_AMOUNT}"
)


class RuleSelection:
    """`names` has each version's selected blocks, with a name for those that one tells apart: what
    the block belongs to, or "" if the rule selects no other."""

    def __init__(self, rule: Rule, router: Router, difference: Difference) -> None:
        self._rule, self._router, self._difference = rule, router, difference
        self.names = self._named(0), self._named(1)

    def sources(self) -> dict[int, int]:
        """For each selected block of the new version, the block that it was, or NONE. Names come
        first, because a list that is sorted by price changes its order with the price."""
        were, are = self.names
        by_name = {name: block for block, name in were.items() if name is not None}
        found = {block: by_name[name] for block, name in are.items() if name in by_name}
        taken = set(found.values())
        by_place = {
            new: old for old, new in self._difference.successors.items() if old not in taken
        }
        return {block: found.get(block, by_place.get(block, NONE)) for block in are}

    def _named(self, side: int) -> dict[int, str | None]:
        difference, rule = self._difference, self._rule
        if not rule.selector:
            edits = (edit for edit in difference.edits if self._router.has_text(rule, edit))
            edited = (edit.new if side else edit.old for edit in edits)
            return dict.fromkeys(block for block in edited if block != NONE)
        scopes = self._router.scopes[side]
        blocks = sorted({block for each in rule.selector for block in scopes.get(each, ())})
        if len(blocks) == 1 or len(blocks) > _MOST_NAMED:
            return dict.fromkeys(blocks, "" if len(blocks) == 1 else None)
        names = [context_of(difference.items[side], range(block, block + 1)) for block in blocks]
        counts = Counter(names)
        return {b: n if n and counts[n] == 1 else None for b, n in zip(blocks, names, strict=True)}


def selected_texts(
    rule: Rule, router: Router, difference: Difference, blocks: tuple[int, int]
) -> tuple[str, str]:
    """What the rule selects of an old block and of a new one. Either may be NONE."""
    pages = difference.old.page, difference.new.page
    before, after = ("" if b == NONE else p.texts[b] for p, b in zip(pages, blocks, strict=True))
    if not rule.selector:
        return before, after

    def part(text: str, side: int) -> str:
        parts = selected(rule, router.scopes[side], blocks[side])
        return "" if parts is None else " | ".join(parts) or text

    old, new = part(before, 0), part(after, 1)
    if new and not old and not router.scopes.old.keys() >= set(rule.selector):
        # The rule is newer than the old version. What stood in the place of its part will do.
        head, _, tail = after.partition(new)
        old = before.removeprefix(head).removesuffix(tail)
    return old, new


def figures(
    pages: Sequence[Snapshot], blocks: Sequence[int], texts: Sequence[str]
) -> list[list[float]]:
    """The figures in each version of a block's selected text. Where either has a price, only prices
    count. Neither does a saving, nor a span of time in a text that had or has none.

    >>> def shown(*texts):
    ...     return figures([Snapshot("text", traits=[""], stops=[0, 1])] * 2, (0, 0), texts)
    >>> shown("$50.00", "$50.00 Save $5.00"), shown("Sold out", "Sold out, back in 3 weeks")
    ([[50.0], [50.0]], [[], []])
    """
    shown = list(map(_shown, pages, blocks, texts))
    spans = [find_times(text.lower(), 2000) if _WORD.search(text) else [] for text, _ in shown]
    found = []
    for (text, is_keyed), own in zip(shown, spans, strict=True):
        if len(text.split()) > _BARE_WORDS:
            for span in reversed([] if all(spans) else own):
                text = f"{text[: span.start]}|{text[span.stop :]}"
        # Where the saving is all that is selected, it is what the rule is about.
        numbers = read_numbers(_SAVING.sub("|", text), is_machine_written=is_keyed)
        found.append((numbers or read_numbers(text), not _WORD.search(text)))
    has_prices = any(number.currency for numbers, _ in found for number in numbers)
    return [
        [
            n.value
            for n in numbers
            if n.currency or not has_prices or (is_bare and len(numbers) == 1)
        ]
        for numbers, is_bare in found
    ]


def _shown(page: Snapshot, block: int, text: str) -> tuple[str, bool]:
    """Without its key and what is struck out, and whether a program wrote it."""
    if not text:
        return "", False
    is_keyed = page.media in ("json", "xml") or page.is_fact(block)
    text = (text.partition(": ")[2] or text if is_keyed else text)[:_LONGEST_READ]
    return as_shown(text, page.traits[block]), is_keyed
