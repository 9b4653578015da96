"""Topics of other programs that the workers read too, and where their events have each field."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import jsonpath_rfc9535 as jsonpath

from pagetide.model.codec import to_event
from pagetide.model.errors import BadInput
from pagetide.model.events import Event, Fetch, Visit

FIELDS = tuple(dict.fromkeys((*Fetch.__struct_fields__, "body_base64", *Visit.__struct_fields__)))
_TOPIC = re.compile(r"[a-zA-Z0-9._-]{1,249}")
_META = "meta."


class InputTopic(NamedTuple):
    """`paths` has None for a field that is never read. Other fields are read by their own names."""

    name: str
    paths: Mapping[str, jsonpath.JSONPathQuery | None]

    def event(self, value: object) -> Event:
        """Raises BadInput.

        >>> (topic,) = input_topics(["crawl"], [("url", "$.page.href"), ("fetched_at", "$.t")])
        >>> topic.event({"page": {"href": "https://example.org"}, "t": 1772352250, "body": ""}).url
        'https://example.org/'
        """
        if not isinstance(value, dict):
            return to_event(value)
        fields, meta, absent = dict(value), dict[str, Any](), []
        for name, path in self.paths.items():
            node = path.find_one(value) if path else None
            if path and node is None:
                absent.append(f"{name} at {path}")
            into = meta if name.startswith(_META) else fields
            into[name.removeprefix(_META)] = node.value if node else None
        if meta:
            fields["meta"] = meta
        try:
            return to_event(fields)
        except BadInput as error:
            if error.reason != "missing_field" or not absent:
                raise
            raise BadInput(error.reason, f"{error}; it has no {', '.join(absent)}") from None


def input_topics(names: Iterable[str], fields: Iterable[tuple[str, str]]) -> tuple[InputTopic, ...]:
    """`fields` are pairs of `[TOPIC:]NAME` and a JSONPath. Raises ValueError."""
    own: dict[str, dict[str, jsonpath.JSONPathQuery | None]] = {name: {} for name in names}
    for name in own:
        if not _TOPIC.fullmatch(name):
            raise ValueError(f"--input {name!r} is no topic's name: give each its own --input")
    shared: dict[str, jsonpath.JSONPathQuery | None] = {}
    for key, path in fields:
        topic, _, field = key.rpartition(":")
        if not own or (topic and topic not in own):
            raise ValueError(f"--field {key} needs --input {topic or 'TOPIC'}")
        if field not in FIELDS and not (field.startswith(_META) and field != _META):
            raise ValueError(f"--field {key}: the fields are {', '.join(FIELDS)} and meta.NAME")
        (own[topic] if topic else shared)[field] = _compiled(key, path) if path else None
    return tuple(InputTopic(name, shared | paths) for name, paths in own.items())


def _compiled(key: str, path: str) -> jsonpath.JSONPathQuery:
    with suppress(jsonpath.JSONPathError):
        if (query := jsonpath.compile(path)).singular_query():
            return query
    raise ValueError(f"--field {key}: {path!r} is no JSONPath to one value, such as $.page.href")
