"""One element's change, in words."""

import re

from msgspec.structs import replace
from rapidfuzz.distance import Postfix, Prefix

from pagetide.model.records import ElementChange
from pagetide.page.text import clip, without_markup
from pagetide.page.tree import TITLE_PATHS

LONGEST_QUOTE = 70
_LEAD_IN = 24
# A value up to this long, with a digit in it, needs no quotation marks beside its context.
_LONGEST_VALUE = 20
_KEYED = re.compile(r"(?:[^\s:]+\.)?([^\s.]+): (.+)")


def phrase(element: ElementChange, with_context: bool = True) -> str:
    """
    >>> phrase(ElementChange("td", "changed", "$49", "$39", context="Captain, Monthly"))
    'Captain, Monthly: $49 → $39'
    """
    context = "Title" if element.path in TITLE_PATHS else (with_context and element.context) or ""
    if element.path.startswith(("$", "/")):
        before, after = (text and without_markup(text) for text in (element.before, element.after))
        element, context = replace(element, before=before, after=after), without_markup(context)
    return _one(element, clip(context, LONGEST_QUOTE))


def more(count: int) -> str:
    return f" (and {count:,} more)" if count else ""


def rewording(before: str, after: str, context: str) -> str:
    """Long texts start a few words before their first difference."""
    old, new = _KEYED.fullmatch(before), _KEYED.fullmatch(after)
    if context and old and new and old[1] == new[1]:
        context, before, after = f"{context}, {new[1]}", old[2], new[2]
    values, lead = (before, after), f"{context}: " if context else ""
    if before == after:
        return f"{lead}New formatting: {quoted(after)}"
    if context and all(len(v) <= _LONGEST_VALUE and any(map(str.isdigit, v)) for v in values):
        return f"{lead}{before} → {after}"
    if max(map(len, values)) > LONGEST_QUOTE and (start := Prefix.similarity(*values)) > _LEAD_IN:
        cut = (before.find(" ", start - _LEAD_IN, start) + 1) or start - _LEAD_IN // 2
        before, after = f"…{before[cut:]}", f"…{after[cut:]}"
    return f"{lead}{quoted(before)} → {quoted(after)}"


def quoted(text: str) -> str:
    return f"“{clip(text, LONGEST_QUOTE)}”"


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)


def _one(element: ElementChange, context: str) -> str:
    if element.op == "moved":
        return _move(element)
    if element.op != "changed":
        verb = "New" if element.op == "added" else "Removed"
        return f"{verb}{f' under {quoted(context)}' if context else ''}: {_thing(element)}"
    if element.aspect == "text":
        return rewording(element.before or "", element.after or "", context)
    if element.aspect == "image" and context and (element.after or "").startswith(context[:-1]):
        return f"{context}: New image"
    what = {"link": _link, "format": _format, "image": _image}[element.aspect](element)
    return f"{context}: {what}" if context else what


def _thing(element: ElementChange) -> str:
    text = element.after or element.before or ""
    if element.aspect == "text":
        return quoted(text)
    if element.aspect == "link":
        target = element.target_after or element.target_before or ""
        return f"an embedded document {quoted(text or target)}"
    return f"an image {quoted(text)}" if text else "an image"


def _move(element: ElementChange) -> str:
    was, now = element.context_before, element.context
    way = f" from {quoted(was)} to {quoted(now)}" if was and now and was != now else ""
    return f"Moved{way}: {_thing(element)}"


def _image(element: ElementChange) -> str:
    return f"New image: {quoted(element.after or element.target_after or '')}"


def _link(element: ElementChange) -> str:
    words, was, now = element.part or element.after, element.target_before, element.target_after
    target = _highlighted(was, now) if was and now else clip(now or "nowhere", LONGEST_QUOTE)
    return f"{quoted(words) if words else 'An image or frame'} now links to {target}"


def _highlighted(was: str, now: str) -> str:
    """The new address, with what differs in brackets.

    >>> _highlighted("https://a.org/2024/01/fees.pdf", "https://a.org/2024/03/fees.pdf")
    'https://a.org/2024/[01 → 03]/fees.pdf'
    """
    head = Prefix.similarity(was, now)
    tail = min(Postfix.similarity(was, now), len(was) - head, len(now) - head)
    while head and now[head - 1].isalnum():
        head -= 1
    while tail and now[-tail].isalnum():
        tail -= 1
    old, new = (clip(t[head : len(t) - tail], LONGEST_QUOTE) or "nothing" for t in (was, now))
    start = (
        now[:head] if head <= LONGEST_QUOTE else f"{now[:_LEAD_IN]}…{now[head - _LEAD_IN : head]}"
    )
    return f"{start}[{old} → {new}]{clip(now[len(now) - tail :], _LEAD_IN)}"


def _format(element: ElementChange) -> str:
    words = quoted(element.part or element.after or "")
    were, are = (
        (names or "plain").split(", ") for names in (element.format_before, element.format_after)
    )
    gained = [name for name in are if name not in were and name != "plain"]
    lost = [name for name in were if name not in are and name != "plain"]
    if gained or lost:
        ways = (
            f"{w} {', '.join(names)}"
            for w, names in (("now", gained), ("no longer", lost))
            if names
        )
        return f"{words} is {', and '.join(ways)}"
    return f"New formatting: {words}"
