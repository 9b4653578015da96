"""The JSON Schema of each event and record, made from the model."""

import inspect
from typing import Any

import msgspec

from pagetide.model import limits
from pagetide.model.events import Feedback, Fetch, Forget, Visit
from pagetide.model.outputs import RECORD_TYPES
from pagetide.model.records import Source

Schema = dict[str, Any]

# The draft that AsyncAPI and most validators read.
_DRAFT = "http://json-schema.org/draft-07/schema#"
RECORD_NAMES = {
    "changes": "change",
    "alerts": "alert",
    "notices": "notice",
    "pages": "profile",
    "outlines": "outline",
    "recrawl": "recrawl-hint",
    "rejects": "reject",
    "items": "item",
    "passages": "passage",
}
EVENT_NAMES = ("fetch", "visit", "visits", "forget", "feedback")

_TIME = {
    "type": ["string", "number"],
    "description": "RFC 3339, with any offset or a space for T; or Unix seconds or milliseconds.",
}
_TEXT = {"type": ["string", "null"]}
_LABEL = _TEXT | {"maxLength": limits.MAX_LABEL_LENGTH}
_NAMING = _TEXT | {"maxLength": limits.MAX_PATH_LENGTH}
# Events are read more freely than their Python types say, so each field is described here.
_EVENT_FIELDS: dict[str, Schema] = {
    "url": {
        "type": "string",
        "pattern": "^[Hh][Tt][Tt][Pp][Ss]?:",
        "maxLength": limits.MAX_URL_LENGTH,
    },
    "fetched_at": _TIME,
    "visited_at": _TIME,
    "body": _TEXT | {"description": f"The page as text, of at most {limits.MAX_BODY_BYTES} bytes."},
    "body_base64": _TEXT | {"contentEncoding": "base64", "description": "Or its bytes as served."},
    "status": {
        "anyOf": [{"type": "integer", "minimum": 100, "maximum": 999}, {"enum": [0, None]}],
        "default": 200,
    },
    "content_type": _LABEL,
    "truncated": {"type": ["boolean", "null"], "description": "Only the first bytes were fetched."},
    "category": _LABEL,
    "error": {"description": "Why the fetch failed, as text. Any other value is ignored."},
    "final_url": {"description": "Where its redirects ended, as text. Any other value is ignored."},
    "rendered": {"description": "True if a browser drew the body. Any other value is ignored."},
    "picture": {"description": "The name of its screenshot, as text. Any other value is ignored."},
    "watch": {"description": "The page's settings, as an object. Any other value is ignored."},
    "body_ref": {"description": "In place of a body, the name of an object in the body store."},
    "meta": {"description": "A small object for the fetch's records. Any other value is ignored."},
    "backfill": {"description": "archived or end_of_archive. Any other value is ignored."},
    "authenticated": {"description": "True if the fetch was made with credentials."},
    "visitor": _LABEL | {"type": ["string", "integer"], "minLength": 1},
    "referrer": _TEXT,
    "user_agent": _TEXT,
    "forget": {"enum": [True]},
    "path": _NAMING,
    "list": _NAMING,
    "field": _NAMING,
    "verdict": {"enum": ["noise", "matters", "withdrawn"]},
    "given_at": _TIME,
    "team": _TEXT | {"maxLength": 100},
    "scope": {"enum": ["page", "site", None], "default": "page"},
    "element_id": {"type": ["integer", "null"], "minimum": 1},
    "text": _LABEL,
}
_NAME = {"type": "string", "minLength": 1, "maxLength": 100}
_STRINGS = {"type": ["string", "array"], "items": {"type": "string"}}
_FIGURE = {"type": ["number", "string"]}
_AMOUNT = _FIGURE | {"description": 'An amount, or a percentage such as "10%".'}
_RULE = {
    "title": "Rule",
    "description": "One rule, with the keys of a [[rule]] in a rules file.",
    "type": "object",
    "properties": {
        "name": _NAME,
        "team": _NAME,
        "url": _STRINGS | {"description": "Patterns in which * is any text."},
        "alert": {"enum": ["auto", "always", "never"], "default": "auto"},
        "selector": _STRINGS | {"description": "CSS selectors, or JSONPaths."},
        "text": {"type": "string", "description": "A regular expression."},
        "min_words": {"type": "integer", "minimum": 0},
        "cooldown": _FIGURE | {"description": 'Seconds, or a duration such as "1h".'},
        "below": _FIGURE,
        "above": _FIGURE,
        "drops_by": _AMOUNT,
        "rises_by": _AMOUNT,
        "appears": {"type": "string"},
        "disappears": {"type": "string"},
    },
    "required": ["name"],
    "additionalProperties": False,
}
_NEEDS_BODY = [
    {"required": ["body"], "properties": {"body": {"type": "string"}}},
    {"required": ["body_base64"], "properties": {"body_base64": {"type": "string"}}},
    {"required": ["body_ref"], "properties": {"body_ref": {"type": "string", "minLength": 1}}},
    {"required": ["status"], "properties": {"status": {"not": {"enum": [200, None]}}}},
]
_NEEDS_NAME = [
    {"required": [name], "properties": {name: {"type": "string", "minLength": 1}}}
    for name in ("path", "list")
]


def all_schemas() -> dict[str, Schema]:
    visit = _event(Visit)
    forget = _event(Forget, required=["forget"])
    forget["properties"]["visitor"] = _EVENT_FIELDS["visitor"] | {
        "type": ["string", "integer", "null"]
    }
    feedback = _event(Feedback)
    feedback["required"].remove("path")
    pack = {"type": "array", "items": visit, "maxItems": limits.MAX_VISITS_PER_MESSAGE}
    schemas = {
        "fetch": _event(Fetch, optional=["body_base64"]) | {"anyOf": _NEEDS_BODY},
        "visit": visit,
        "visits": {"title": "Visits", "description": "Visits packed into one message.", **pack},
        "forget": forget,
        "feedback": feedback | {"anyOf": _NEEDS_NAME},
        "rule": _RULE,
        **{RECORD_NAMES[topic]: _record(kind) for topic, kind in RECORD_TYPES.items()},
    }
    return {name: {"$schema": _DRAFT, **schema} for name, schema in schemas.items()}


def _event(
    kind: type[msgspec.Struct], required: list[str] | None = None, optional: list[str] | None = None
) -> Schema:
    fields = msgspec.structs.fields(kind)
    names = [*(field.name for field in fields), *(required or []), *(optional or [])]
    return {
        "title": kind.__name__,
        "description": inspect.getdoc(kind),
        "type": "object",
        "properties": {name: _EVENT_FIELDS[name] for name in names},
        "required": [*(field.name for field in fields if field.required), *(required or [])],
    }


def _record(kind: type) -> Schema:
    (root,), parts = msgspec.json.schema_components([kind], ref_template="{name}")

    def whole(node: Any) -> Any:
        """With its parts written out. A record has every field, also those with a default."""
        if isinstance(node, list):
            return [whole(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return whole(parts[node["$ref"]])
        schema = {key: whole(value) for key, value in node.items() if key != "default"}
        if "description" in schema and "properties" in schema:
            schema["description"] = " ".join(schema["description"].split())
        for name, field in schema.get("properties", {}).items():
            if name.endswith("_at") or name == "as_of":
                field.get("anyOf", [field])[0]["format"] = "date-time"
        if "properties" in schema and schema["title"] != Source.__name__:
            schema["required"] = list(schema["properties"])
        return schema

    schema: Schema = whole(root)
    return schema
