"""JSON Feed, as a list of items."""

import json
from typing import Any

from pagetide.page.readers.builder import Builder
from pagetide.page.readers.feed_items import FeedItem, file_of
from pagetide.page.snapshot import BODY, ITEM, Snapshot
from pagetide.page.text import mended, tidy

_BODIES = {"content_html": True, "content_text": False, "summary": False}
# The first three are shown otherwise. A revision that changes no text says nothing.
_NOT_SHOWN = ("id", "title", "url", "date_modified")


def is_json_feed(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and "jsonfeed.org/version/" in str(value.get("version"))
        and isinstance(value.get("items"), list)
        and all(isinstance(item, dict) for item in value["items"])
    )


def read_json_feed(feed: dict[str, Any], parser: int) -> Snapshot:
    builder = Builder("json_feed", tidy(_text(feed.get("title"))) or None)
    for key in ("description", "expired"):
        if text := tidy(_text(feed.get(key))):
            builder.block(builder.node(BODY, f".{key}"), f"{key}: {text}")
    items = builder.node(BODY, ".items")
    for fields in feed["items"]:
        title, url = _text(fields.get("title")), _text(fields.get("url"))
        item = FeedItem(builder, items, ITEM, _text(fields.get("id")) or url or title)
        item.title(".title" if title else ".url", title, url or None, may_be_html=False)
        for key in sorted(fields.keys() - _NOT_SHOWN):
            name, text = mended(key), _text(fields[key])
            if key in _BODIES:
                item.body(f".{name}", text, is_html=_BODIES[key])
            elif parser > 2 and (files := _files(fields[key])):
                for address, about in files:
                    # An address is read as a link: it is often signed anew at each fetch.
                    item.value(f".{name}", name, f"{file_of(address)} {about}", address)
            else:
                item.value(f".{name}", name, text)
    return builder.finish()


def _files(value: Any) -> list[tuple[str, str]]:
    """The addresses of a picture or of attachments, each with what else is said of it."""
    if isinstance(value, str):
        return [(mended(value), "")] if value.startswith("http") and " " not in value else []
    if not (isinstance(value, list) and all(isinstance(f, dict) and "url" in f for f in value)):
        return []
    return [
        (
            _text(file["url"]),
            " ".join(f"{mended(k)}={_text(file[k])}" for k in sorted(file) if k != "url"),
        )
        for file in value
    ]


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return mended(value or "")
    return mended(json.dumps(value, ensure_ascii=False, sort_keys=True))
