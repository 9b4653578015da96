"""Snapshots of documents that are not HTML: plain text by line, JSON by value, others by hash."""

import json
from typing import Any

from xxhash import xxh3_64_intdigest

from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_ELEMENTS
from pagetide.page.media import Media
from pagetide.page.snapshot import BODY, Snapshot
from pagetide.page.text import tidy

# The tag of an item of an array. An object's members are tagged with a dot and their key.
ITEM = "[]"
# Each value is shown with the keys above it, which must not outweigh the document.
_LONGEST_KEYS = 120


def _empty(media: Media) -> Snapshot:
    return Snapshot(
        media, parents=[-1, -1], tags=["", ""], labels=["", ""], starts=[0, 0], stops=[0, 0]
    )


def _add_node(page: Snapshot, parent: int, tag: str) -> int:
    if len(page.tags) > MAX_ELEMENTS:
        raise BadInput("too_complex", f"the document has over {MAX_ELEMENTS} lines or values")
    page.parents.append(parent)
    page.tags.append(tag)
    page.labels.append("")
    page.starts.append(len(page.texts))
    page.stops.append(len(page.texts))
    return len(page.tags) - 1


def _add_block(page: Snapshot, node: int, text: str) -> None:
    page.texts.append(text)
    page.marks.append("")
    page.firsts.append(node)
    page.lasts.append(node)
    page.stops[node] = page.stops[BODY] = len(page.texts)


def read_bytes(digest: int) -> Snapshot:
    page = _empty("bytes")
    page.extras = digest
    return page


def read_text(text: str) -> Snapshot:
    page = _empty("text")
    for line in text.rstrip().splitlines():
        node = _add_node(page, BODY, "line")
        if line := tidy(line):
            _add_block(page, node, line)
    return page


def read_json(text: str) -> Snapshot:
    """JSON that does not parse is still compared, as text."""
    page = _empty("json")
    try:
        value = json.loads(text, parse_float=_number)
        _add_value(page, BODY, "", value)
        # The text alone can't tell 1 from "1", or [[1], [2]] from [[1, 2]].
        page.extras = xxh3_64_intdigest(json.dumps(value, sort_keys=True).encode())
    except BadInput:
        raise
    except (ValueError, RecursionError):
        return read_text(text)
    return page


def _number(text: str) -> float:
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _add_value(page: Snapshot, node: int, keys: str, value: Any) -> None:
    if value and isinstance(value, dict):
        for key in sorted(value):
            name = _mended(key)
            inner = f"{keys}.{name}" if keys else name
            _add_value(page, _add_node(page, node, f".{name}"), inner[-_LONGEST_KEYS:], value[key])
    elif value and isinstance(value, list):
        for item in value:
            _add_value(page, _add_node(page, node, ITEM), keys, item)
    else:
        shown = (tidy(_mended(value)) if isinstance(value, str) else "") or json.dumps(value)
        _add_block(page, node, tidy(f"{keys}: {shown}") if keys else shown)
    page.stops[node] = len(page.texts)


def _mended(text: str) -> str:
    """Without halves of surrogate pairs, which JSON can spell but UTF-8 can't."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
