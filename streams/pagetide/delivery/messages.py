"""Messages for people, as plain text.

Apprise escapes that text for services that take HTML or Markdown. But many chat services find
mentions and markup in plain text too, so for all but mail a page's words are defused: each
character that could be obeyed is replaced by one that looks like it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC
from itertools import groupby
from typing import Literal, NamedTuple
from urllib.parse import quote

from pagetide.alerts.entries import entries_of
from pagetide.alerts.summaries import printable
from pagetide.model.names import counted
from pagetide.model.records import Alert, ElementChange, ItemChange, Notice
from pagetide.sites.template import site_of

_SHOWN_ELEMENTS, _SHOWN_IN_GROUP = 10, 3
_SHOWN_URLS = _SHOWN_REASONS = 3
_SHOWN_FIELDS = 4
_LONGEST_TITLE, _LONGEST_TEXT = 150, 400
# What Apprise puts between a title and its body.
_TITLE_MARKUP = 16
_LOOKALIKES = str.maketrans("<>[]*`~|\\", "‹›［］∗ˋ∼¦∖")
# An address keeps its @, and a name its inner underscores.
_MENTION = re.compile(r"(?<![A-Za-z0-9])@|@(?=(?:all|channel|everyone|here|room)\b)", re.IGNORECASE)
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_IN_URL = re.compile(r"[<>\[\]*`|@]|_(?=_)")
_ENCODED_WORD = re.compile(r"=(?=\?)")


# Those of UTF-16, which are never fewer than characters; of UTF-8; or those with "&" as "&amp;".
Unit = Literal["units", "bytes", "escaped"]


class Message(NamedTuple):
    """`images` are JPEG files, by their names."""

    title: str
    body: str
    images: Mapping[str, bytes] = {}


class Muted(NamedTuple):
    """For a digest: the pages that had muted changes, and the changes for each reason. The
    later parts of a long digest have None."""

    pages: int
    reasons: Mapping[str, int] | None


class Style(NamedTuple):
    """`room` is the size of the longest body, with its title if that `counts_title`. `dashboard`
    is its address, ending in a slash."""

    room: int
    is_mail: bool = False
    dashboard: str | None = None
    unit: Unit = "units"
    counts_title: bool = False
    # For a service that runs single lines together.
    has_blank_lines: bool = False

    def size(self, text: str) -> int:
        """
        >>> [Style(0, unit=unit).size("é & 😀") for unit in ("units", "bytes", "escaped")]
        [6, 9, 13]
        """
        if self.unit == "units":
            return len(text.encode("utf-16-le")) // 2
        return len(text.encode()) + 4 * text.count("&") * (self.unit == "escaped")

    def text(self, text: str) -> str:
        """
        >>> Style(100).text("*Hi* <!channel> @here, me@example.org")
        '∗Hi∗ ‹!channel› ＠here, me@example.org'
        """
        line = printable(text)
        if self.is_mail:
            return line
        return _EMPHASIS.sub("＿", _MENTION.sub("＠", line.translate(_LOOKALIKES)))

    def url(self, url: str) -> str:
        if self.is_mail:
            return printable(url)
        origin, slash, path = printable(url).replace("//", "\0", 1).partition("/")
        escaped = _IN_URL.sub(lambda found: f"%{ord(found[0]):02X}", path)
        return origin.replace("\0", "//") + slash + escaped


def compose(
    records: Sequence[Alert | Notice], style: Style, muted: Muted | None = None
) -> tuple[Message, int]:
    """A message of as many of the first records as fit, and their number. With `muted` it is a
    digest."""
    footer = [_muted_line(muted, style)] if muted and muted.reasons is not None else []

    def message(count: int, shown: int) -> Message:
        title = _clipped(
            style.text(_title(records[:count], muted is not None)),
            min(_LONGEST_TITLE, style.room // 4),
        )
        body = "\n\n".join([*_blocks(records[:count], style, shown), *footer])
        # A mail reader would decode =?utf-8?q?...?= in a subject.
        return Message(
            _ENCODED_WORD.sub("= ", title),
            re.sub("\n+", "\n\n", body) if style.has_blank_lines else body,
        )

    def excess(message: Message) -> int:
        title = style.size(message.title) + _TITLE_MARKUP if style.counts_title else 0
        return title + style.size(message.body) - style.room

    count, most = min(1, len(records)), len(records)
    while count < most:
        middle = (count + most + 1) // 2
        fits = excess(message(middle, _SHOWN_IN_GROUP)) <= 0
        count, most = (middle, most) if fits else (count, middle - 1)
    shown = _SHOWN_IN_GROUP if count > 1 else _SHOWN_ELEMENTS
    while excess(found := message(count, shown)) > 0 and shown:
        shown -= 1
    while (over := excess(found)) > 0 and len(found.body) > 1:
        # No character has a size of more than 5.
        found = found._replace(body=_clipped(found.body, max(len(found.body) - 1 - over // 5, 1)))
    return found, count


def site_of_record(record: Alert | Notice) -> str:
    return record.site if isinstance(record, Notice) else site_of(record.url)


def _title(records: Sequence[Alert | Notice], is_digest: bool) -> str:
    alerts = sum(isinstance(record, Alert) for record in records)
    counts = {"alert": alerts, "notice": len(records) - alerts}
    what = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    if is_digest:
        return f"pagetide digest: {what or 'no alerts'}"
    first = records[0]
    if len(records) > 1:
        is_alike = all(record.type == first.type != "content" for record in records)
        return f"{site_of_record(first)}: {what}{f' ({first.type})' if is_alike else ''}"
    return first.summary if isinstance(first, Notice) else f"{site_of(first.url)}: {first.summary}"


def _blocks(records: Sequence[Alert | Notice], style: Style, shown: int) -> Iterator[str]:
    """Pages that fail or recover together share one block."""

    def key(record: Alert | Notice) -> str:
        is_health = isinstance(record, Alert) and record.type != "content"
        return record.summary if is_health else record.id

    for _, run in groupby(records, key):
        first, *others = run
        urls = [
            url
            for record in (first, *others)
            for url in ([record.url] if isinstance(record, Alert) else record.urls[:_SHOWN_URLS])
        ]
        lines = [style.text(first.summary), *map(style.url, dict.fromkeys(urls))]
        entries = entries_of(first)
        for entry in entries[:shown]:
            told = (
                _item(entry, style)
                if isinstance(entry, ItemChange)
                else map(style.text, _difference(entry))
            )
            lines += (f"  {line}" for line in told)
        omitted = first.elements_omitted if isinstance(first, Alert) else 0
        if more := len(entries[shown:]) + omitted:
            lines.append(f"  … and {counted(more, 'more change')}")
        yield "\n".join([*lines, *_about(first, style, is_alone=not others)])


def _item(item: ItemChange, style: Style) -> Iterator[str]:
    yield style.text(f"{item.op.capitalize()}: {_clipped(item.title, _LONGEST_TITLE)}")
    if (
        item.link
        and item.link.startswith(("http://", "https://"))
        and len(item.link) <= _LONGEST_TEXT
    ):
        yield f"  {style.url(item.link)}"
    for field in item.fields[:_SHOWN_FIELDS]:
        sides = (
            [field.before, field.after] if item.op == "changed" else [field.after or field.before]
        )
        start = _first_difference(field.before or "", field.after or "")
        values = (_from(start, side) if side else "(none)" for side in sides)
        yield f"  {style.text(field.name)}: {style.text(' → '.join(values))}"
    if more := len(item.fields[_SHOWN_FIELDS:]) + item.fields_omitted:
        yield f"  … and {counted(more, 'more field')}"


def _from(start: int, text: str) -> str:
    return _clipped("…" * bool(start) + text[start:], _LONGEST_TEXT)


def _difference(element: ElementChange) -> Iterator[str]:
    before, after = element.before, element.after
    if element.context:
        yield f"In “{_clipped(element.context, _LONGEST_TITLE)}”:"
    if element.op == "moved":
        yield f"Moved: {_clipped(after or before or '', _LONGEST_TEXT)}"
        return
    if element.aspect != "text":
        name = _clipped(element.part or after or before or element.aspect, _LONGEST_TITLE)
        old, new = element.target_before, element.target_after
        if element.aspect == "format":
            old, new = element.format_before or "plain", element.format_after or "plain"
        before, after = (side and f"{name} ({side})" for side in (old, new))
    start = _first_difference(before or "", after or "")
    for label, text in (("Before", before), ("After", after)):
        if text:
            label = label if before and after else "Removed" if before else "Added"
            yield f"{label}: {_from(start, text)}"


def _first_difference(before: str, after: str) -> int:
    """Where to start two long texts, so that what differs is shown."""
    if max(len(before), len(after)) <= _LONGEST_TEXT:
        return 0
    same = next(
        (n for n, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]),
        min(len(before), len(after)),
    )
    return max(same - _LONGEST_TEXT // 4, 0)


def _about(record: Alert | Notice, style: Style, is_alone: bool) -> Iterator[str]:
    facts = [f"{record.fetched_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"]
    facts += [f"{name} {value}" for name in ("team", "rule") if (value := getattr(record, name))]
    reason = f"{record.reason} " if isinstance(record, Alert) else ""
    yield style.text(f"{reason}({', '.join(facts)})")
    if style.dashboard:
        view = "alert" if isinstance(record, Alert) else "notice"
        yield style.dashboard + (f"{view}?id={quote(record.id)}" if is_alone else "")


def _muted_line(muted: Muted, style: Style) -> str:
    if not muted.reasons:
        return "No change was muted."
    ranked = sorted(muted.reasons.items(), key=lambda pair: (-pair[1], pair[0]))
    reasons = "; ".join(f"{reason} ({count:,})" for reason, count in ranked[:_SHOWN_REASONS])
    changes, pages = counted(sum(muted.reasons.values()), "change"), counted(muted.pages, "page")
    return style.text(f"Muted as noise: {changes} on {pages}. Most often: {reasons}.")


def _clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
