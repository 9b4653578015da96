"""Cutting a record down to what its topic takes. It says how much was left out."""

from typing import Any

from msgspec.structs import replace

from pagetide.model.outputs import Record, encode_record
from pagetide.model.profiles import Outline, Profile
from pagetide.model.records import Alert, Change, ItemRecord, Notice, Reject
from pagetide.page.text import clip

# The lists that may be cut, the first to go first, each with the field that counts the rest.
_LISTS: dict[type, dict[str, str | None]] = {
    Change: {"elements": "elements_omitted"},
    Alert: {"items": "items_omitted", "elements": "elements_omitted"},
    ItemRecord: {"fields": "fields_omitted"},
    Notice: {"urls": None, "elements": None},
    Profile: {"elements": "elements_omitted", "feedback": None},
    Outline: {"items": "items_omitted", "blocks": "blocks_omitted", "news": None},
}
_TEXTS = ("summary", "reason", "message")
_LONGEST_TEXT = 2000
# For a count that gains digits.
_SPARE_BYTES = 16


def encode_within(record: Record, room: int) -> bytes:
    encoded = encode_record(record)
    if len(encoded) <= room:
        return encoded
    changed: dict[str, Any] = {
        name: clip(text, _LONGEST_TEXT) for name in _TEXTS if (text := getattr(record, name, None))
    }
    if isinstance(record, Reject):
        changed["original_base64"] = None  # `resend` reads it from the input topic
    record = replace(record, **changed)
    for name, counter in _LISTS.get(type(record), {}).items():
        if not (items := getattr(record, name)):
            continue
        changed = {name: []}
        left = room - len(encode_record(replace(record, **changed))) - _SPARE_BYTES
        if isinstance(record, Change):
            items = sorted(items, key=lambda element: element.noise is not None)
        kept = set()
        for item in items:
            if (size := len(encode_record(item)) + 1) <= left:
                kept.add(id(item))
                left -= size
        changed[name] = [item for item in getattr(record, name) if id(item) in kept]
        if counter:
            changed[counter] = getattr(record, counter) + len(items) - len(changed[name])
        record = replace(record, **changed)
    return encode_record(record)
