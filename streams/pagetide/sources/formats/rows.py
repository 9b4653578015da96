"""From a row with names, be it an object or a line of a table, to an event."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from pagetide.model.codec import to_event
from pagetide.model.errors import BadInput
from pagetide.model.events import Event
from pagetide.sources.formats.columns import BODIES, Columns, columns_of
from pagetide.sources.formats.dates import Clock
from pagetide.sources.formats.requests import to_visit
from pagetide.sources.reading import ReadOptions, Skip

_TIME_OF_DAY = re.compile(r"\d\d?[:.]\d\d(?:[:.]\d\d(?:[.,]\d+)?)?(?:\s*[-+A-Za-z][-+:.\w]*)*")
_HAS_ZONE = re.compile(r"(?:Z|UTC|GMT|:\d\d(?:[.,]\d+)? ?[-+]\d\d(?::?\d\d)?)$", re.IGNORECASE)
_FLAGS = ("truncated", "rendered", "authenticated")
_YES = {"true", "t", "yes", "y", "1", "1.0", "wahr", "vrai"}
_NO = {"false", "f", "no", "n", "0", "0.0", "falsch", "faux"}
_STATUS = re.compile(r"(\d+(?:[.,]\d+)?(?:[eE]\+?\d\d?)?)(?: [A-Za-z -]+)?")
_LOG_MESSAGE = Skip("a log message, not a request")


def by_role(fields: Mapping[str, Any]) -> dict[str, Any]:
    """An object's values under their roles. Only a log's object has its nested keys read."""
    columns = columns_of(tuple(fields))
    if columns.names.keys() & {"fetched_at", "visited_at"}:
        # An object under a synonym is some other field, and those are ignored.
        names = columns.names.items()
        kept = {r: n for r, n in names if r == n or not isinstance(fields[n], dict | list)}
        columns = columns._replace(names=kept)
    else:
        fields = _flatten(fields)
        columns = columns_of(tuple(fields))
        if columns.missing:
            # Log shippers wrap a request in an object of their own.
            fields = {name.partition(".")[2]: value for name, value in fields.items()} | fields
            columns = columns_of(tuple(fields))
    return with_roles(fields, columns)


def with_roles(fields: Mapping[str, Any], columns: Columns) -> dict[str, Any]:
    row = {role: fields.get(name) for role, name in columns.names.items()}
    if columns.utc:
        row["timezone"] = "UTC"
    return row


def _flatten(fields: Mapping[str, Any], prefix: str = "", depth: int = 3) -> dict[str, Any]:
    flat = {}
    for key, value in fields.items():
        if isinstance(value, dict) and depth and key != "body":
            flat.update(_flatten(value, f"{prefix}{key}.", depth - 1))
        else:
            is_header = prefix and isinstance(value, list) and value
            flat[prefix + key] = value[0] if is_header else value
    return flat


def time_of(row: Mapping[str, Any]) -> object:
    """The row's time, put together if its date, time of day and zone stand apart."""
    get = row.get
    times = [get(role) for role in ("fetched_at", "visited_at", "time", "date")]
    time = next((value for value in times if value is not None), None)
    if not isinstance(time, str):
        return time
    if len(parts := [value for value in times if isinstance(value, str)]) > 1:
        clock = next((part for part in parts if _TIME_OF_DAY.fullmatch(part)), None)
        day = next((part for part in parts if part is not clock), None)
        if clock and day and ":" not in day and not day.isdigit():
            time = f"{day} {clock}"
    zone = get("timezone")
    if isinstance(zone, str) and ":" in time and not _HAS_ZONE.search(time):
        return f"{time} {'+00:00' if zone == 'UTC' else zone}"
    return time


def row_to_event(row: dict[str, Any], options: ReadOptions, clock: Clock) -> Event | Skip:
    """`row` has roles as keys. Its time's name tells its kind, or else what it holds."""
    get, time = row.get, time_of(row)
    if get("fetched_at") is not None:
        name = "fetched_at"
    elif get("visited_at") is not None:
        name = "visited_at"
    elif _flag(get("forget")) is True:
        return to_event({"url": get("url"), "visitor": get("visitor"), "forget": True})
    elif time is None:
        raise BadInput("missing_field", "a fetch needs fetched_at, and a visit needs visited_at")
    elif _is_request(row):
        return to_visit(_as_request(row, time), options, clock)
    elif get("visitor") is not None:
        name = "visited_at"
    elif any(get(role) is not None for role in (*BODIES, "status")):
        name = "fetched_at"
    else:
        raise BadInput("missing_field", "a fetch needs a body, and a visit needs a visitor")
    if name == "visited_at" and "visitor" not in row and "client" in row:
        return to_visit(_as_request(row, time), options, clock)
    if isinstance(url := get("url"), str) and url.startswith("/"):
        if options.site is None:
            raise BadInput("bad_url", f"url is only a path, {url!r:.100}; give --site https://HOST")
        url = options.site + url
    return checked_row(row, url, name, clock.read(time, name))


def checked_row(row: dict[str, Any], url: object, time_field: str, time: datetime) -> Event:
    fields = {**row, "url": url, "fetched_at": None, time_field: time}
    if time_field == "fetched_at":
        fields |= {name: _flag(row.get(name)) for name in _FLAGS}
        status = row.get("status")
        if isinstance(status, str) and (number := _STATUS.fullmatch(status.strip())):
            fields["status"] = float(number[1].replace(",", "."))
    elif isinstance(visitor := row.get("visitor"), float) and visitor.is_integer():
        fields["visitor"] = int(visitor) if abs(visitor) < 2**53 else visitor
    return to_event(fields)


def log_message(fields: Mapping[str, Any], row: Mapping[str, Any]) -> Skip | None:
    """Caddy and Traefik write their own messages between the requests."""
    is_message = "level" in fields and not row.keys() & {"status", "fetched_at", "visited_at"}
    return _LOG_MESSAGE if is_message else None


def _is_request(row: Mapping[str, Any]) -> bool:
    has = row.keys()
    if row.get("body") or row.get("body_base64"):
        return bool(has & {"client", "forwarded_for"} and has & {"method", "request"})
    if row.get("visitor") is not None:
        return bool(has & {"method", "request"}) or str(row.get("status")).isdigit()
    return bool(has & {"client", "forwarded_for", "request"})


def _as_request(row: Mapping[str, Any], time: object) -> dict[str, Any]:
    request: dict[str, Any] = {
        role: None if value in (None, "", "-") else str(value) for role, value in row.items()
    }
    if (request.get("outcome") or "").isdigit():
        request.setdefault("status", request["outcome"])
    request.setdefault("response_type", request.get("content_type"))
    return request | {"time": time}


def _flag(value: object) -> object:
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    return True if word in _YES else False if word in _NO else value or None
