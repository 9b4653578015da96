"""The inbox as an Atom feed (RFC 4287)."""

import re
from collections.abc import Mapping, Sequence
from html import escape
from urllib.parse import urlencode
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, tostring

from pagetide.dashboard.queries.highlighting import highlight
from pagetide.describe.marking import Span
from pagetide.model.records import Alert, ElementChange, Notice
from pagetide.model.times import to_datetime

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MOST_ELEMENTS = 50


def atom(
    source: str, filters: Mapping[str, str], entries: Sequence[tuple[Alert | Notice, float]]
) -> bytes:
    """Each record comes with the time of its arrival. Links are relative to the feed's address, so
    they hold behind a proxy."""
    given = {key: value for key, value in filters.items() if value or key == "team"}
    query, feed = urlencode(given), Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _add(feed, "id", uuid5(NAMESPACE_URL, f"{source}?{query}").urn)
    _add(feed, "title", ", ".join(["pagetide", *(f"{key} {given[key]}" for key in given)]))
    _add(feed, "updated", to_datetime(max((at for _, at in entries), default=0)).isoformat())
    _add(SubElement(feed, "author"), "name", "pagetide")
    SubElement(feed, "link", rel="self", href=f"feed?{query}".rstrip("?"))
    SubElement(feed, "link", href="../")
    for record, arrived in entries:
        entry = SubElement(feed, "entry")
        is_alert = isinstance(record, Alert)
        where = record.url if isinstance(record, Alert) else record.site
        _add(entry, "id", uuid5(NAMESPACE_URL, record.id).urn)
        _add(
            entry,
            "title",
            f"{record.name or (is_alert and record.title) or where}: {record.summary}",
        )
        _add(entry, "published", record.fetched_at.isoformat())
        _add(entry, "updated", to_datetime(arrived).isoformat())
        view = "alert" if is_alert else "notice"
        SubElement(entry, "link", href=f"../{view}?{urlencode({'id': record.id})}")
        for tag in record.tags:
            SubElement(entry, "category", term=_NOT_XML.sub(" ", tag))
        _add(entry, "content", _content(record)).set("type", "html")
    written: bytes = tostring(feed, "utf-8", xml_declaration=True)
    return written


def _add(parent: Element, name: str, text: str) -> Element:
    (element := SubElement(parent, name)).text = _NOT_XML.sub(" ", text)
    return element


def _content(record: Alert | Notice) -> str:
    reason, urls = (record.reason, [record.url]) if isinstance(record, Alert) else ("", record.urls)
    more = len(record.elements[_MOST_ELEMENTS:]) + getattr(record, "elements_omitted", 0)
    parts = [*map(_change, record.elements[:_MOST_ELEMENTS]), f"And {more:,} more." * bool(more)]
    links = (f'<a href="{escape(url)}">{escape(url)}</a>' for url in urls if url.startswith("http"))
    return "".join(f"<p>{part}</p>" for part in (*parts, escape(reason), *links) if part)


def _change(element: ElementChange) -> str:
    marked, context = highlight(element), escape(element.context or "")
    is_of_target = element.before == element.after and element.target_before != element.target_after
    sides = (
        (marked.target_before, marked.target_after)
        if is_of_target
        else (marked.before, marked.after)
    )
    lines = [
        context and f"<b>{context}</b>",
        escape(element.after or "") * is_of_target,
        *(_spans(spans, tag) for spans, tag in zip(sides, ("del", "ins"), strict=True)),
    ]
    return "<br>".join(filter(None, lines))


def _spans(spans: list[Span], tag: str) -> str:
    return "".join(
        f"<{tag}>{escape(s.text)}</{tag}>" if s.changed else escape(s.text) for s in spans
    )
