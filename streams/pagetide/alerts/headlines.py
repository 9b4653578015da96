"""An alert's summary: what matters most, and after it as many items as fit."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from pagetide.alerts.finding import MINOR, Finding
from pagetide.alerts.summaries import LONGEST_QUOTE, more, phrase, printable, quoted, rewording
from pagetide.model.records import ItemChange, ItemField, Label
from pagetide.page.items.names import words_of
from pagetide.page.text import clip

# In characters. After a long first part there is still room for a title.
_ROOM, _LEAST_ROOM = 140, 70
_MOST_TITLES = 3
_LONGEST_PRICE, _LONGEST_SECTION = 24, 40
# The object or the namespace that a field is in.
_PREFIX = re.compile(r"^[\w.:-]+[.:](?=[^\W\d][\w-]*$)")
_VERBS = {"added": "New", "removed": "Removed", "returned": "Back"}
# The names of fields that have none of their own.
_NAMELESS = ("text", "value", "title", "column", "description", "content", "encoded")


class _Named(NamedTuple):
    item: ItemChange
    section: str


class _Part(NamedTuple):
    """The items that came in one way, or went. With no verb, one finding and its record."""

    verb: str | None
    finding: Finding
    named: dict[int, _Named]


def headline(findings: list[Finding], omitted: int, items_omitted: int, label: Label | None) -> str:
    """`findings` are in order, and `omitted` more were left out.

    >>> job = "<li><a href=/{0}>{0}</a><p class=pay>${1}</li>".format
    >>> page = lambda *jobs: f"<p>{len(jobs)} jobs</p><ul>{''.join(jobs)}</ul>"
    >>> cook, pilot, mate = job("Cook", 20), job("Pilot", 45), job("Mate", 30)
    >>> summary(page(cook, pilot), page(cook, pilot, mate))
    'New: Mate ($30)'
    >>> summary(page(cook, pilot), page(job("Cook", 22), job("Diver", 50), mate))
    'New: Diver and Mate; removed: Pilot ($45); Cook, pay: $20 → $22'
    """
    top = findings[0]
    if top.note:
        text = phrase(top.element, top.names_context)
        return printable(f"{text}, {top.note}{more(len(findings) + omitted - 1)}")
    first, *rest = _parts([each for each in findings if top.tier == MINOR or each.tier != MINOR])
    wordings = list(_wordings(first))
    text = next((each for each in wordings if len(each) <= _ROOM), wordings[-1])
    room = max(_ROOM, len(text) + _LEAST_ROOM)
    untold = [part for part in rest if not part.named]
    waiting = [part for part in rest if part.named]
    while waiting and (told := _fitting(_wordings(waiting[0]), room - len(text))) not in text:
        text += f"; {told[0].lower()}{told[1:]}" if waiting.pop(0).verb else f"; {told}"
    changed = [each for part in waiting if not part.verb for each in part.named.values()]
    if told := _fitting(_listings("changed", changed), room - len(text)):
        text, waiting = f"{text}; {told}", [part for part in waiting if part.verb]
    count = len(untold) + sum(len(part.named) for part in waiting) + max(omitted, items_omitted)
    is_undone = label == "reverted" and not first.verb
    return printable(f"{'Changed back: ' * is_undone}{text}{more(count)}")


def _parts(findings: list[Finding]) -> list[_Part]:
    """A changed record is told by its first finding. An item that is back is told after those that
    left, since it may only have slid in from the next page."""
    parts: dict[object, _Part] = {}
    for n, finding in enumerate(findings):
        if not any(item.key in finding.named for item in finding.items):
            parts[n,] = _Part(None, finding, {})
        for item in (item for item in finding.items if item.key in finding.named):
            verb = _VERBS.get(item.op)
            part = parts.setdefault(verb or item.key, _Part(verb, finding, {}))
            part.named.setdefault(item.key, _Named(item, finding.named[item.key]))
    order = {key: float(n) for n, key in enumerate(parts)}
    if "Back" in order and "Removed" in order:
        order["Back"] = max(order["Back"], order["Removed"] + 0.5)
    return [parts[key] for key in sorted(parts, key=order.__getitem__)]


def _fitting(wordings: Iterator[str], room: int) -> str:
    return next((text for text in wordings if len(text) <= room), "")


def _wordings(part: _Part) -> Iterator[str]:
    """The fullest first."""
    named = list(part.named.values())
    if not part.verb:
        yield _change(part.finding, *named[:1])
        return
    # A heading that came with its records is less than they are.
    named = [each for each in named if each.item.matters >= 0.5] or named
    if len(named) == 1 and (price := _price(named[0].item)):
        under = f", under {_section(named[0].section)}" if named[0].section else ""
        yield f"{part.verb}: {_title(named[0].item)} ({price}{under})"
    yield from _listings(part.verb, named)


def _listings(verb: str, named: list[_Named]) -> Iterator[str]:
    distinct = list({each.item.title: each for each in reversed(named)}.values())
    order = {each.item.key: n for n, each in enumerate(named)}
    distinct.sort(key=lambda each: order[each.item.key])
    for shown in range(min(len(distinct), _MOST_TITLES), 0, -1):
        words = []
        for section, run in groupby(distinct[:shown], lambda each: each.section):
            words += [_title(each.item) for each in run]
            words[-1] += f" (under {_section(section)})" if section else ""
        *most, last = words + [f"{len(named) - shown:,} more"] * (shown < len(named))
        yield f"{verb}: {', '.join(most)}{' and ' * bool(most)}{last}"


def _title(item: ItemChange) -> str:
    """An address is quoted, so that the comma after it is not taken for a part of it."""
    return quoted(item.title) if "://" in item.title[:9] else clip(item.title, LONGEST_QUOTE)


def _section(heading: str) -> str:
    return quoted(clip(heading, _LONGEST_SECTION))


def _price(item: ItemChange) -> str:
    prices = (field.after or field.before or "" for field in item.fields if _is_price(field))
    return next((price for price in prices if len(price) <= _LONGEST_PRICE), "")


def _is_price(field: ItemField) -> bool:
    is_number = (field.number_before, field.number_after) != (None, None)
    return bool(field.currency) or (is_number and words_of(field.name)[-1] == "price")


def _change(finding: Finding, named: _Named | None = None) -> str:
    element = finding.element
    if not (named and named.item.fields and (element.op, element.aspect) == ("changed", "text")):
        return phrase(element, finding.names_context)
    title, field = named.item.title, named.item.fields[0]
    before, after, name = field.before or "", field.after or "", field.name.partition(" #")[0]
    if after == title:
        is_cut = max(len(before), len(after)) > LONGEST_QUOTE
        return rewording(before, after, clip(title, _LONGEST_SECTION) if is_cut else "")
    name = _PREFIX.sub("", name)
    is_named = not set(words_of(name)) <= set(_NAMELESS)
    names = (
        clip(named.section, _LONGEST_SECTION),
        clip(title, LONGEST_QUOTE),
        clip(name, LONGEST_QUOTE) * is_named,
    )
    return rewording(before, after, ", ".join(dict.fromkeys(filter(None, names))))
