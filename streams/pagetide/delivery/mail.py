"""Mail as HTML, with every change. Apprise makes the plain part from it, a line for each block.

Styles are inline, since mail readers drop a style sheet when a mail is forwarded. Nothing is loaded
from elsewhere, and all of a page's words are escaped.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, takewhile

from pagetide.alerts.entries import entries_of
from pagetide.delivery.attachments import Attachment, pictures_of
from pagetide.delivery.contents import Muted, Story, muted_line, sections
from pagetide.delivery.messages import Message, Style, subject_of
from pagetide.describe.marking import Span, mark_targets, mark_texts
from pagetide.describe.markup import Html, document, join, link, tag
from pagetide.model.names import counted
from pagetide.model.records import Alert, ElementChange, ItemChange, ItemField, Notice
from pagetide.pictures.store import Pictures

# A field whose two values are longer than this together gets a line for each.
_SHORT_VALUES = 80
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

_PAGE = (
    "max-width:680px;margin:0 auto;padding:4px;color:#1b2430;background:#fff;"
    "font:15px/1.5 -apple-system,'Segoe UI',Roboto,Helvetica,Arial,sans-serif;"
    "overflow-wrap:anywhere;word-break:break-word"
)
_SECTION = "margin:28px 0 0;padding:6px 10px;background:#1b2430;color:#fff;font-size:15px"
_RULE = "margin:20px 0;border:0;border-top:1px solid #d5dae1"
_ENTRY = "margin:12px 0;padding-left:10px;border-left:3px solid #d5dae1"
_SOFT, _SMALL = "color:#566170", "color:#566170;font-size:13px"
_LINK = "color:#0b5f8a"
# The dashboard's colours. The lines through and under them are for those who can't tell red.
_MARKS = {"del": "background:#f0d8da", "ins": "background:#cde3db", "mark": "background:#f8dfac"}


def compose_mail(
    records: Sequence[Alert | Notice],
    style: Style,
    muted: Muted | None = None,
    pictures: Pictures | None = None,
) -> tuple[Message, int]:
    """A mail of as many of the first records as fit, and their number. None is cut to fit."""
    sizes = accumulate(len(_story(Story([record]), style, {}).encode()) for record in records)
    count = sum(1 for _ in takewhile(lambda size: size <= style.room, sizes)) or len(records[:1])
    records = records[:count]
    images = pictures_of(records, pictures) if pictures else {}
    subject, parts = subject_of(records, style, muted), list[Html]()
    if muted:
        parts.append(tag("h1", subject, style="margin:12px 0;font-size:20px"))
    for heading, stories in sections(records, style.group_by if muted else None):
        if heading:
            parts.append(tag("h2", heading, style=_SECTION))
        for n, story in enumerate(stories):
            parts += [tag("hr", style=_RULE)] * bool(n) + [_story(story, style, images)]
    if footer := muted_line(muted):
        parts += tag("hr", style=_RULE), tag("div", footer, style=_SMALL)
    html = _CONTROL.sub(" ", document(subject, "", tag("div", *parts, style=_PAGE)))
    return Message(subject, html, dict(images.values()), is_html=True), count


def _story(story: Story, style: Style, images: Mapping[str, Attachment]) -> Html:
    first = story.first
    name = story.name or (first.title if isinstance(first, Alert) and first.elements else None)
    parts = [tag("div", name, dir="auto", style=f"margin-top:14px;{_SOFT}")] if name else []
    margin = f"margin:{0 if name else 14}px 0 2px"
    parts.append(tag("h3", story.headline, dir="auto", style=f"{margin};font-size:17px"))
    parts += (_address(url, own) for url, own in story.pages().items())
    if isinstance(first, Notice) and first.pages > len(first.urls) > 0:
        parts.append(_note(f"And {counted(first.pages - len(first.urls), 'more page')}."))
    for entry in entries_of(first):
        lines = _item(entry) if isinstance(entry, ItemChange) else _element(entry)
        parts.append(tag("div", *lines, style=_ENTRY))
    if story.omitted:
        parts.append(_note(f"And {counted(story.omitted, 'more change')}, too many to record."))
    if isinstance(first, Alert) and first.items_omitted:
        parts.append(_note(f"And {counted(first.items_omitted, 'more item')}, too many to list."))
    if image := images.get(first.id):
        alt = "The page before and after, with the changes marked"
        parts.append(tag("img", src=f"cid:{image.name}", alt=alt, style="max-width:100%"))
    parts.append(tag("div", story.about(style.zone), style=f"margin-top:10px;{_SMALL}"))
    if style.dashboard:
        parts.append(_address(story.address(style.dashboard), "In the dashboard"))
    return tag("div", *parts)


def _element(element: ElementChange) -> Iterator[Html]:
    before, after = element.before or "", element.after or ""
    if element.context and element.op != "moved":
        yield _note(f"In “{element.context}”")
    if element.declared:
        yield _note("The page declares this, and does not show it")
    if element.op == "moved":
        yield _line("Moved", after or before)
        if element.context_before and element.context_before != element.context:
            yield _line("From", _mark("del", element.context_before))
            yield _line("To", _mark("ins", element.context or "no heading"))
        return
    if before != after:
        yield from _sides(*mark_texts(before, after))
    elif after:
        yield tag("div", *_around(after, element.part), dir="auto")
    if element.aspect == "format":
        old, new = element.format_before or "plain", element.format_after or "plain"
        yield _line("Format", _mark("del", old), " → ", _mark("ins", new))
    # Beside other words, another link goes without saying, so it is not marked.
    if before != after and element.aspect == "text":
        if target := element.target_after if after else element.target_before:
            yield _address(target, "Link")
    elif element.target_before or element.target_after:
        targets = mark_targets(element.target_before or "", element.target_after or "")
        yield from _sides(*targets, "Image" if element.aspect == "image" else "Link")
    elif before == after and element.aspect != "format":
        yield _note(f"{element.op.capitalize()}: {element.aspect}")


def _item(item: ItemChange) -> Iterator[Html]:
    title = item.title or "(no title)"
    mark = {"added": "ins", "returned": "ins", "removed": "del"}.get(item.op)
    yield _line(item.op.capitalize(), tag("b", _mark(mark, title) if mark else title))
    for field in item.fields:
        if item.op == "changed":
            yield from _changed_field(field)
        else:
            yield _line(field.name, field.after or field.before or "")
    if item.fields_omitted:
        yield _note(f"And {counted(item.fields_omitted, 'more field')}.")
    if item.link:
        yield _address(item.link)


def _changed_field(field: ItemField) -> Iterator[Html]:
    before, after = field.before or "", field.after or ""
    mark = mark_targets if field.name in ("link", "image") else mark_texts
    old, new = mark(before, after)
    if old and new and len(before + after) <= _SHORT_VALUES:
        yield _line(field.name, _marked(old, "del"), " → ", _marked(new, "ins"))
    else:
        yield from _sides(old, new, field.name)


def _sides(before: Sequence[Span], after: Sequence[Span], what: str = "") -> Iterator[Html]:
    labels = ("before", "after") if before and after else ("removed", "added")
    for label, spans, mark in zip(labels, (before, after), ("del", "ins"), strict=True):
        if spans:
            yield _line(f"{what} {label}" if what else label.capitalize(), _marked(spans, mark))


def _around(text: str, part: str | None) -> tuple[str, ...]:
    """With the words whose link or format differs marked."""
    words = (part or "").removesuffix("…")
    if not words or words not in text:
        return (text,)
    start, _, end = text.partition(words)
    return start, _mark("mark", words), end


def _marked(spans: Sequence[Span], name: str) -> Html:
    return join(*(_mark(name, span.text) if span.changed else span.text for span in spans))


def _mark(name: str, text: str) -> Html:
    return tag(name, text, style=_MARKS[name])


def _line(label: str, *content: str) -> Html:
    return tag("div", tag("span", f"{label}:", style=_SOFT), " ", tag("span", *content, dir="auto"))


def _note(text: str) -> Html:
    return tag("div", text, style=_SMALL)


def _address(url: str, label: str | None = None) -> Html:
    """It is written out, so that the plain part has it and nobody is led astray."""
    return tag("div", f"{label}: " if label else "", link(url, url, style=_LINK), style=_SMALL)
