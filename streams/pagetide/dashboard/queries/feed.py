"""The inbox as an Atom feed."""

from collections.abc import Mapping, Sequence
from html import escape
from urllib.parse import urlencode

from pagetide.dashboard.queries.highlighting import highlight
from pagetide.describe.marking import Span
from pagetide.local.atom import add, add_entry, new_feed, written
from pagetide.model.records import Alert, ElementChange, Notice
from pagetide.model.times import to_datetime

_MOST_ELEMENTS = 50


def atom(
    source: str, filters: Mapping[str, str], entries: Sequence[tuple[Alert | Notice, float]]
) -> bytes:
    """Each record comes with the time of its arrival. Links are relative to the feed's address, so
    they hold behind a proxy."""
    given = {key: value for key, value in filters.items() if value or key == "team"}
    query, latest = urlencode(given), to_datetime(max((at for _, at in entries), default=0))
    title = ", ".join(["pagetide", *(f"{key} {given[key]}" for key in given)])
    feed = new_feed(f"{source}?{query}", title, latest, "pagetide")
    add(feed, "link", rel="self", href=f"feed?{query}".rstrip("?"))
    add(feed, "link", href="../")
    for record, arrived in entries:
        is_alert = isinstance(record, Alert)
        where = record.url if isinstance(record, Alert) else record.site
        title = f"{record.name or (is_alert and record.title) or where}: {record.summary}"
        entry = add_entry(feed, record.id, title, to_datetime(arrived))
        add(entry, "published", record.fetched_at.isoformat())
        view = "alert" if is_alert else "notice"
        add(entry, "link", href=f"../{view}?{urlencode({'id': record.id})}")
        for tag in record.tags:
            add(entry, "category", term=tag)
        add(entry, "content", _content(record), type="html")
    return written(feed)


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
