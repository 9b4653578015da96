"""Events to and from JSON. Every event is checked here, and leaves with a canonical URL."""

import json
import re
from collections.abc import Mapping
from typing import Any

import orjson
import pybase64
from msgspec.structs import asdict

from pagetide.model import limits
from pagetide.model.errors import BadInput
from pagetide.model.events import Event, Feedback, Fetch, Forget, Visit
from pagetide.model.names import checked_name
from pagetide.model.times import parse_time
from pagetide.model.urls import canonical_url

_SURROGATE = re.compile("[\ud800-\udfff]")
_USER_IN_URL = re.compile(r"[^/]*//[^/?#]*@")
_BACKFILL = ("archived", "end_of_archive")
_BASE64_URL = str.maketrans("-_", "+/", " \t\r\n")


def load_json(raw: bytes) -> Any:
    if len(raw) > limits.MAX_MESSAGE_BYTES:
        raise BadInput("too_large", f"the message is over {limits.MAX_MESSAGE_BYTES} bytes")
    try:
        return orjson.loads(raw)
    except orjson.JSONDecodeError as strict:
        # Page text cut inside a surrogate pair is still worth having.
        try:
            return _mend(json.loads(raw.decode("utf-8-sig")))
        except UnicodeDecodeError:
            problem = "it is not UTF-8; send a page's own bytes as body_base64"
        except (ValueError, RecursionError):
            problem = f"{strict.msg} at character {strict.pos}"
        raise BadInput("not_json", f"not JSON: {problem}") from None


def _mend(value: Any) -> Any:
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, list):
        return [_mend(item) for item in value]
    if isinstance(value, dict):
        return {_mend(key): _mend(item) for key, item in value.items()}
    return value


def split_message(raw: bytes) -> list[Any]:
    """The values in one message: itself, or the items of an array. Give each to `to_event`."""
    value = load_json(raw)
    if not isinstance(value, list):
        return [value]
    if len(value) > limits.MAX_VISITS_PER_MESSAGE:
        most = limits.MAX_VISITS_PER_MESSAGE
        raise BadInput("too_large", f"{len(value)} events in one message; send at most {most}")
    return value


def to_event(fields: object) -> Event:
    """Check one decoded JSON value. Its fields tell which kind of event it is."""
    if not isinstance(fields, dict):
        raise BadInput("not_an_event", "an event must be a JSON object")
    if fields.get("fetched_at") is not None:
        return _fetch(fields)
    if fields.get("visited_at") is not None:
        return Visit(
            _url(fields),
            _visitor(fields),
            parse_time(fields["visited_at"], "visited_at"),
            _text(fields, "referrer"),
            _text(fields, "user_agent"),
        )
    if fields.get("forget") is True:
        return Forget(_url(fields), None if fields.get("visitor") is None else _visitor(fields))
    if fields.get("verdict") is not None or fields.get("given_at") is not None:
        return _feedback(fields)
    raise BadInput("missing_field", "a fetch needs fetched_at, and a visit needs visited_at")


def checked(event: Event) -> Event:
    """An event built in Python, put through the same checks as one read from JSON."""
    if isinstance(event, Fetch) and event.meta is not None and _meta(event.meta) is None:
        most = limits.MAX_META_BYTES
        raise BadInput("bad_field", f"meta must be a JSON object of at most {most} bytes")
    return to_event(_mend({**asdict(event), "forget": isinstance(event, Forget)}))


def to_fields(event: Event) -> dict[str, Any]:
    """An event's JSON fields, for `dump_json`."""
    fields = {name: value for name, value in asdict(event).items() if value is not None}
    if isinstance(event, Forget):
        fields["forget"] = True
    elif isinstance(event, Fetch):
        for flag in ("truncated", "rendered", "authenticated"):
            if not fields[flag]:
                del fields[flag]
        # The body goes last, so that a reader finds the URL and time in the first bytes.
        body = fields.pop("body")
        if isinstance(body, bytes):
            fields["body_base64"] = pybase64.b64encode(body).decode()
        elif body or not event.body_ref:
            fields["body"] = body
    return fields


def dump_json(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_UTC_Z)


def encode_event(event: Event) -> bytes:
    return dump_json(to_fields(event))


def encode_message(event: Event) -> bytes:
    """As `encode_event`, if a topic can hold that."""
    if len(value := encode_event(event)) > limits.MAX_MESSAGE_BYTES:
        raise BadInput("too_large", f"as JSON the event is over {limits.MAX_MESSAGE_BYTES} bytes")
    return value


def _fetch(fields: Mapping[str, Any]) -> Fetch:
    url = _url(fields)
    fetched_at = parse_time(fields["fetched_at"], "fetched_at")
    status = _status(fields.get("status"))
    truncated = fields.get("truncated")
    if truncated not in (None, True, False):
        raise BadInput("bad_field", "truncated must be true or false")
    body = _body(fields)
    # Beside a body, or where none is read, it may be a field of the sender's own.
    reference = fields.get("body_ref") if not body and 200 <= status < 300 else None
    reference = reference if reference and isinstance(reference, str) else None
    if body is None and status == 200 and not reference:
        raise BadInput(
            "missing_field", "a fetch with status 200 needs body, body_base64 or body_ref"
        )
    content_type, category = _label(fields, "content_type"), _label(fields, "category")
    # Events had fields of their own with these names before they were read, so none is refused.
    error, final_url, picture = (
        value[: limits.MAX_LABEL_LENGTH] if isinstance(value := fields.get(name), str) else None
        for name in ("error", "final_url", "picture")
    )
    return Fetch(
        url,
        fetched_at,
        body or "",
        status,
        content_type,
        bool(truncated),
        category,
        error,
        final_url,
        fields.get("rendered") is True,
        picture,
        watch if isinstance(watch := fields.get("watch"), dict) else None,
        reference,
        _meta(meta) if isinstance(meta := fields.get("meta"), dict) else None,
        backfill if (backfill := fields.get("backfill")) in _BACKFILL else None,
        bool(fields.get("authenticated") or _USER_IN_URL.match(fields["url"])),
    )


def _meta(value: object) -> dict[str, Any] | None:
    """As JSON has it, or None if it is no small object."""
    try:
        encoded = dump_json(value)
    except TypeError:
        return None
    is_small_object = len(encoded) <= limits.MAX_META_BYTES and isinstance(value, dict)
    return orjson.loads(encoded) if is_small_object else None


def _feedback(fields: Mapping[str, Any]) -> Feedback:
    list_, field = _text(fields, "list") or None, _text(fields, "field") or None
    if max(len(list_ or ""), len(field or "")) > limits.MAX_PATH_LENGTH:
        raise BadInput("too_large", f"list or field is over {limits.MAX_PATH_LENGTH} characters")
    for name in ("list" if list_ or field else "path", "verdict", "given_at"):
        if fields.get(name) in (None, ""):
            raise BadInput("missing_field", f"feedback needs {name}")
    if len(path := _text(fields, "path") or "") > limits.MAX_PATH_LENGTH:
        raise BadInput("too_large", f"path is longer than {limits.MAX_PATH_LENGTH} characters")
    try:
        team = None if fields.get("team") in (None, "") else checked_name(fields["team"])
    except ValueError as error:
        raise BadInput("bad_field", f"team {error}") from None
    id_ = fields.get("element_id")
    if id_ is not None and not (type(id_) is int and 0 < id_ < 2**63):
        raise BadInput("bad_field", "element_id must be a whole number from a record")
    return Feedback(
        _url(fields),
        path.strip(),
        _word(fields, "verdict", ("noise", "matters", "withdrawn")),
        parse_time(fields["given_at"], "given_at"),
        team,
        _word(fields, "scope", ("page", "site")),
        id_,
        _label(fields, "text"),
        list_,
        field,
    )


def _word(fields: Mapping[str, Any], name: str, words: tuple[str, ...]) -> Any:
    """The first is the default."""
    word = (_text(fields, name) or words[0]).strip().lower()
    if word not in words:
        raise BadInput("bad_field", f"{name} must be one of {', '.join(words)}, not {word!r:.40}")
    return word


def _status(value: object) -> int:
    if value is None:
        return 200
    if isinstance(value, str) and re.fullmatch("[0-9]{1,3}", value):
        value = int(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and (value == 0 or 100 <= value <= 999):
        return value
    raise BadInput("bad_field", f"status must be an HTTP status or 0, not {value!r:.40}")


def _body(fields: Mapping[str, Any]) -> str | bytes | None:
    body, encoded = fields.get("body"), _text(fields, "body_base64")
    if body is not None and not isinstance(body, str | bytes):
        raise BadInput("bad_field", "body must be a string; send a JSON page as its text")
    if encoded and body:
        raise BadInput("bad_field", "a fetch has body or body_base64, not both")
    if encoded is not None and not body:
        body = _from_base64(encoded)
    if body is not None and len(body) > limits.MAX_BODY_BYTES // 4:
        size = len(body.encode() if isinstance(body, str) else body)
        if size > limits.MAX_BODY_BYTES:
            raise BadInput("too_large", f"the body has {size} bytes, over {limits.MAX_BODY_BYTES}")
    return body


def _from_base64(encoded: str) -> bytes:
    try:
        return pybase64.b64decode(encoded, validate=True)
    except ValueError:
        plain = encoded.translate(_BASE64_URL).rstrip("=")
    try:
        return pybase64.b64decode(plain + "=" * (-len(plain) % 4), validate=True)
    except ValueError:
        raise BadInput("bad_field", "body_base64 is not base64") from None


def _url(fields: Mapping[str, Any]) -> str:
    if not (url := _text(fields, "url")):
        raise BadInput("missing_field", "url is missing")
    return canonical_url(url)


def _visitor(fields: Mapping[str, Any]) -> str:
    if type(fields.get("visitor")) is int:
        return str(fields["visitor"])
    if not (visitor := _label(fields, "visitor")):
        raise BadInput("missing_field", "visitor is missing")
    return visitor


def _label(fields: Mapping[str, Any], name: str) -> str | None:
    text = _text(fields, name)
    if text is not None and len(text) > limits.MAX_LABEL_LENGTH:
        raise BadInput("too_large", f"{name} is longer than {limits.MAX_LABEL_LENGTH} characters")
    return text


def _text(fields: Mapping[str, Any], name: str) -> str | None:
    value = fields.get(name)
    if value is None or isinstance(value, str):
        return value
    raise BadInput("bad_field", f"{name} must be a string")
