"""Messages for people, as plain text.

Apprise escapes that text for services that take HTML or Markdown. But many chat services find
mentions and markup in plain text too, so for all but mail a page's words are defused: each
character that could be obeyed is replaced by one that looks like it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, tzinfo
from typing import Literal, NamedTuple

from pagetide.alerts.entries import entries_of
from pagetide.alerts.summaries import printable
from pagetide.delivery.contents import GroupBy, Muted, Story, muted_line, sections, title_of
from pagetide.model.names import counted
from pagetide.model.records import Alert, ElementChange, ItemChange, Notice

_SHOWN_ELEMENTS, _SHOWN_IN_GROUP = 10, 3
_SHOWN_URLS = 3
_SHOWN_FIELDS = 4
_LONGEST_TITLE, _LONGEST_TEXT = 150, 400
# What Apprise puts between a title and its body.
_TITLE_MARKUP = 16
_LOOKALIKES = str.maketrans("<>[]*`~|\\", "‹›［］∗ˋ∼¦∖")
# An address keeps its @, and a name its inner underscores.
_MENTION = re.compile(r"(?<![A-Za-z0-9])@|@(?=(?:all|channel|everyone|here|room)\b)", re.IGNORECASE)
_EMPHASIS = re.compile(r"(?<![^\W_])_|_(?![^\W_])")
_IN_URL = re.compile(r"[<>\[\]*`|@]|_(?=_)")


# Those of UTF-16, which are never fewer than characters; of UTF-8; or those with "&" as "&amp;".
Unit = Literal["units", "bytes", "escaped"]


class Message(NamedTuple):
    """`images` are JPEG files, by their names."""

    title: str
    body: str
    images: Mapping[str, bytes] = {}
    is_html: bool = False


class Style(NamedTuple):
    """`room` is the size of the longest body, with its title if that `counts_title`. `dashboard`
    is its address, ending in a slash. `group_by` is for a digest, and `zone` for times."""

    room: int
    is_mail: bool = False
    dashboard: str | None = None
    unit: Unit = "units"
    counts_title: bool = False
    # For a service that runs single lines together.
    has_blank_lines: bool = False
    is_html: bool = False
    group_by: GroupBy = "tag"
    zone: tzinfo = UTC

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
    footer = [style.text(line)] if (line := muted_line(muted)) else []

    def message(count: int, shown: int) -> Message:
        blocks = []
        for heading, stories in sections(records[:count], style.group_by if muted else None):
            blocks += [f"— {style.text(heading)} —"] * bool(heading)
            blocks += ("\n".join(_story(story, style, shown)) for story in stories)
        body = "\n\n".join(blocks + footer)
        return Message(
            subject_of(records[:count], style, muted),
            re.sub("\n+", "\n\n", body) if style.has_blank_lines else body,
        )

    def excess(message: Message) -> int:
        title = style.size(message.title) + _TITLE_MARKUP if style.counts_title else 0
        return title + style.size(message.body) - style.room

    # A mail has every change, as far as it has room.
    every = max((len(entries_of(record)) for record in records), default=0) * style.is_mail
    in_group, alone = max(every, _SHOWN_IN_GROUP), max(every, _SHOWN_ELEMENTS)
    count, most = min(1, len(records)), len(records)
    while count < most:
        middle = (count + most + 1) // 2
        fits = excess(message(middle, in_group)) <= 0
        count, most = (middle, most) if fits else (count, middle - 1)
    shown = in_group if count > 1 else alone
    while excess(found := message(count, shown)) > 0 and shown:
        shown -= 1
    while (over := excess(found)) > 0 and len(found.body) > 1:
        # No character has a size of more than 5.
        found = found._replace(body=_clipped(found.body, max(len(found.body) - 1 - over // 5, 1)))
    return found, count


def subject_of(records: Sequence[Alert | Notice], style: Style, muted: Muted | None) -> str:
    title = style.text(title_of(records, muted is not None))
    return _clipped(title, min(_LONGEST_TITLE, style.room // 4))


def _story(story: Story, style: Style, shown: int) -> Iterator[str]:
    yield style.text(": ".join(filter(None, (story.name, story.headline))))
    for url, name in story.pages(_SHOWN_URLS).items():
        yield f"{style.text(name)}: {style.url(url)}" if name else style.url(url)
    entries = entries_of(story.first)
    for entry in entries[:shown]:
        told = (
            _item(entry, style)
            if isinstance(entry, ItemChange)
            else map(style.text, _difference(entry))
        )
        yield from (f"  {line}" for line in told)
    if more := len(entries[shown:]) + story.omitted:
        yield f"  … and {counted(more, 'more change')}"
    yield style.text(story.about(style.zone))
    if style.dashboard:
        yield story.address(style.dashboard)


def _item(item: ItemChange, style: Style) -> Iterator[str]:
    yield style.text(f"{item.op.capitalize()}: {_clipped(item.title, _LONGEST_TITLE)}")
    if (
        item.link
        and item.link.startswith(("http://", "https://"))
        and len(item.link) <= _LONGEST_TEXT
    ):
        yield f"  {style.url(item.link)}"
    fields = item.fields if style.is_mail else item.fields[:_SHOWN_FIELDS]
    for field in fields:
        sides = (
            [field.before, field.after] if item.op == "changed" else [field.after or field.before]
        )
        start = _first_difference(field.before or "", field.after or "")
        values = (_from(start, side) if side else "(none)" for side in sides)
        yield f"  {style.text(field.name)}: {style.text(' → '.join(values))}"
    if more := len(item.fields) - len(fields) + item.fields_omitted:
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


def _clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
