"""Plain text by line, JSON by value, and any other file by its hash."""

import json
from functools import cached_property, lru_cache
from typing import Any

from xxhash import xxh3_64_intdigest

from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_ELEMENTS
from pagetide.page.items.columns import ItemColumns
from pagetide.page.items.find import find_items
from pagetide.page.items.view import Items
from pagetide.page.json_text import number, read_json
from pagetide.page.layout import Layout
from pagetide.page.media import decode_text, is_json_lines
from pagetide.page.readers.builder import Builder
from pagetide.page.readers.feed_items import embedded_html
from pagetide.page.readers.json_feed import is_json_feed, read_json_feed
from pagetide.page.readers.json_paths import Search, is_json_path, scope_in
from pagetide.page.readers.reader import Reader
from pagetide.page.snapshot import BODY, ITEM, Scope, Snapshot
from pagetide.page.text import mended, tidy

# Each value is shown with the keys above it, which must not outweigh the document.
_LONGEST_KEYS = 120
# Any other value is a number.
_KINDS = {dict: "d", str: "s", bool: "b", type(None): "N"}


class BytesReader(Reader):
    def read(self) -> Snapshot:
        return read_bytes(self.source.digest)


class TextReader(Reader):
    def read(self) -> Snapshot:
        return read_text(decode_text(self.source.content, self.source.content_type))


class JsonReader(Reader):
    _value: Any = None

    @cached_property
    def scopes(self) -> dict[str, Scope]:
        return {} if self.snapshot.media == "text" else json_scopes(self, self._value)

    def read(self) -> Snapshot:
        source = self.source
        text = decode_text(source.content, source.content_type)
        try:
            if source.parser > 2:
                self._value = read_json(text, is_lines=is_json_lines(source.content_type))
            else:
                self._value = json.loads(text, parse_float=number)
            return read_value(self._value, source.parser)
        except BadInput:
            raise
        except ValueError as error:
            return read_text(text, f"it is not valid JSON ({error})")
        except RecursionError:
            return read_text(text, "its JSON is nested too deeply")


def json_scopes(reader: Reader, value: Any) -> dict[str, Scope]:
    search = Search(len(reader.source.raw), reader.slow)
    paths = filter(is_json_path, reader.source.selectors)
    found = {path: search.locations(path, value) for path in paths}
    return {path: scope_in(reader.snapshot, each) for path, each in found.items() if each}


def read_value(value: Any, parser: int, title: str | None = None) -> Snapshot:
    """Raises RecursionError."""
    if parser > 1 and is_json_feed(value):
        return read_json_feed(value, parser)
    builder, kinds = Builder("json", title), list[str]()
    _add_value(builder, BODY, "", value, kinds if parser > 2 else None)
    # The text alone can't tell 1 from "1", or [[1], [2]] from [[1, 2]].
    shape = "".join(kinds) if parser > 2 else json.dumps(value, sort_keys=True)
    return builder.finish(xxh3_64_intdigest(shape.encode()))


def read_bytes(digest: int, unread: str | None = None) -> Snapshot:
    page = Builder("bytes").finish(digest)
    page.unread = unread
    return page


def read_text(text: str, unread: str | None = None) -> Snapshot:
    lines = list(map(tidy, text.rstrip().splitlines()[: MAX_ELEMENTS + 1]))
    page = Builder("text").finish_with_lines(lines)
    page.unread = unread
    return page


def _add_value(builder: Builder, node: int, keys: str, value: Any, kinds: list[str] | None) -> None:
    """`kinds` gets a letter for each value. Without it, HTML in a string is left as it is."""
    kind = type(value)
    if kinds is not None:
        kinds.append(f"[{len(value)}" if kind is list else _KINDS.get(kind) or "i")
    if kind is dict and value:
        for key in sorted(value):
            tag, inner = _member(keys, key)
            _add_value(builder, builder.node(node, tag), inner, value[key], kinds)
    elif kind is list and value:
        for item in value:
            _add_value(builder, builder.node(node, ITEM), keys, item, kinds)
    elif kind is not str:
        builder.block(node, _named(keys) + _spelt(value))
    elif (
        kinds is not None
        and "<" in value
        and (page := embedded_html(mended(value), builder.budget))
    ):
        _add_html(builder, node, keys, page)
    else:
        builder.block(node, _named(keys) + (tidy(mended(value)) or tidy(json.dumps(value))))


def _spelt(value: Any) -> str:
    if type(value) is int:
        return str(value)
    return "null" if value is None else "true" if value is True else json.dumps(value)


def _member(keys: str, key: str) -> tuple[str, str]:
    """The tag of an object's member, and the keys above its value."""
    name = mended(key)
    return f".{name}", (f"{keys}.{name}" if keys else name)[-_LONGEST_KEYS:]


@lru_cache(maxsize=1024)
def _named(keys: str) -> str:
    return f"{tidy(f'{keys}:')} " if keys else ""


def _add_html(builder: Builder, node: int, keys: str, page: Snapshot) -> None:
    """Each of its outermost records becomes a member of a list, with a `title` and a `text`."""
    layout = Layout(page)
    items = Items(layout, find_items(layout) if len(page.texts) > 2 else ItemColumns())
    members: dict[int, int] = {}
    for block, (text, traits) in enumerate(zip(page.texts, page.traits, strict=True)):
        item, holder, name = items.owners[block], node, keys
        while items.is_record(item) and items.is_record(items.columns.parents[item]):
            item = items.columns.parents[item]
        if items.is_record(item):
            title = items.title_field(item)
            name = "title" if title and title.block == block else "text"
            if item not in members:
                members[item] = builder.node(node, ITEM)
            holder = builder.node(members[item], f".{name}")
        builder.block(holder, text and _named(name) + text, traits.removeprefix("title"))
