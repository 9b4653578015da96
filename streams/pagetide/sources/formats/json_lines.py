"""JSON Lines of events or of a server's requests, and JSON that is spread over lines."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import orjson

from pagetide.model.codec import load_json, to_event
from pagetide.model.errors import BadInput
from pagetide.model.events import Event, Fetch, Visit
from pagetide.model.limits import MAX_MESSAGE_BYTES, MAX_URL_LENGTH
from pagetide.model.urls import canonical_url
from pagetide.sources.formats.dates import Clock
from pagetide.sources.formats.rows import by_role, checked_row, log_message, row_to_event, time_of
from pagetide.sources.formats.text import Line
from pagetide.sources.reading import Bad, Finding, Found, InputError, LongLine, ReadOptions

# A shorter line is decoded at once, which costs less than coming back for it.
_LONG_LINE_BYTES = 4096
_BODY_KEY = re.compile(rb',\s*"body(?:_base64)?"\s*:')
_TOKEN = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[{}]')
_UTC_TIME = re.compile(r"[\d-]{10}T\d\d:[\d:.]+Z")
_FIELDS = {*Fetch.__struct_fields__, *Visit.__struct_fields__, "body_base64"}
_NOT_A_RECORD = re.compile(rb"\s*(?:$|#|//)")


def read_json(lines: Callable[[], Iterable[Line]], options: ReadOptions) -> Iterator[Found]:
    """`lines` gives a value on each, and can be called again."""
    clock = Clock(options, lambda: _times(lines()))
    for number, offset, raw in lines():
        if _NOT_A_RECORD.match(raw):
            continue
        is_long = _LONG_LINE_BYTES < len(raw) <= MAX_MESSAGE_BYTES
        try:
            if is_long and (peeked := _peek(raw, clock)):
                yield number, LongLine(*peeked, raw, offset)
                continue
            value = load_json(raw)
        except BadInput as error:
            yield number, Bad(error, raw.rstrip(b"\r\n"))
            continue
        if isinstance(value, list):
            yield from ((number, _finding(item, None, options, clock)) for item in value)
            continue
        finding = _finding(value, raw, options, clock)
        if is_long and isinstance(finding, Fetch):
            finding = LongLine(finding.url, finding.fetched_at, raw, offset)
        yield number, finding


def decode_long_line(raw: bytes, url: str, fetched_at: datetime) -> Event:
    return checked_row(by_role(load_json(raw)), url, "fetched_at", fetched_at)


def spread_objects(lines: Iterable[Line]) -> Iterator[Line]:
    """The outermost objects of an array or of indented JSON, each as if it were on one line."""
    parts: list[bytes] = []
    depth = first = size = 0
    for number, _, raw in lines:
        start = 0
        for token in _TOKEN.finditer(raw):
            if token[0] == b"{":
                if not depth:
                    first, start = number, token.start()
                depth += 1
            elif token[0] == b"}" and depth:
                depth -= 1
                if not depth:
                    yield first, None, b"".join([*parts, raw[start : token.end()]])
                    parts, size = [], 0
        if depth:
            parts.append(raw[start:])
            size += len(raw) - start
        if max(size, len(raw)) > MAX_MESSAGE_BYTES:
            raise InputError(f"the JSON at line {first} is too large; write one event on each line")
    if parts:
        yield first, None, b"".join(parts)


def _finding(value: Any, raw: bytes | None, options: ReadOptions, clock: Clock) -> Finding:
    try:
        if not isinstance(value, dict):
            raise BadInput("not_an_event", "an event must be a JSON object")
        if _is_in_our_form(value):
            with suppress(BadInput):
                return to_event(value)
        if _is_feedback(value):
            at = value.get("given_at")
            return to_event(value | {"given_at": at and clock.read(at, "given_at")})
        row = by_role(value)
        return log_message(value, row) or row_to_event(row, options, clock)
    except BadInput as error:
        return Bad(error, raw.rstrip(b"\r\n") if raw else _dumped(value))


def _is_in_our_form(fields: dict[str, Any]) -> bool:
    """Most lines are, and need no search for their names nor a guess at their time."""
    time = fields.get("visited_at") or fields.get("fetched_at")
    return isinstance(time, str) and bool(_UTC_TIME.fullmatch(time)) and fields.keys() <= _FIELDS


def _is_feedback(fields: dict[str, Any]) -> bool:
    """Its `path` and `text` would pass for a URL and a body, and a firewall's log has verdicts."""
    if fields.get("fetched_at") or fields.get("visited_at"):
        return False
    return "given_at" in fields or fields.get("verdict") in ("noise", "matters", "withdrawn")


def _dumped(value: Any) -> bytes | None:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        return None


def _peek(raw: bytes, clock: Clock) -> tuple[str, datetime] | None:
    """The URL and time of a fetch, if they stand before its body."""
    if not (body := _BODY_KEY.search(raw, 0, 2 * MAX_URL_LENGTH)):
        return None
    try:
        head = orjson.loads(raw[: body.start()] + b"}")
        if isinstance(head["url"], str) and head["fetched_at"] is not None:
            return canonical_url(head["url"]), clock.read(time_of(by_role(head)), "fetched_at")
    except (ValueError, KeyError):
        pass
    return None


def _times(lines: Iterable[Line]) -> Iterator[object]:
    for _, _, raw in lines:
        try:
            value = load_json(raw)
        except BadInput:
            continue
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield item.get("given_at") if _is_feedback(item) else time_of(by_role(item))
