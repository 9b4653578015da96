"""The routes under /api/, and reading their parameters."""

import inspect
from typing import Any, NamedTuple, get_args, get_type_hints

import msgspec

from pagetide.dashboard.actions import Writes
from pagetide.dashboard.parameters import Query
from pagetide.dashboard.queries.history import HistoryQueries
from pagetide.dashboard.queries.inbox import InboxQueries
from pagetide.dashboard.queries.pages import PageQueries
from pagetide.dashboard.queries.pictures import PictureQueries
from pagetide.dashboard.queries.source import SourceQueries


class ApiRoute(NamedTuple):
    """A public method of `owner`, whose docstring is the route's description."""

    owner: type
    name: str
    description: str
    query: type[Query]
    answer: Any


def _routes_of(*owners: type) -> list[ApiRoute]:
    return [
        ApiRoute(owner, name, inspect.getdoc(method) or "", *get_type_hints(method).values())
        for owner in owners
        for name, method in vars(owner).items()
        if not name.startswith("_")
    ]


READS = _routes_of(SourceQueries, PageQueries, InboxQueries, HistoryQueries, PictureQueries)
WRITES = _routes_of(Writes)


def parse(kind: type[Query], given: list[tuple[str, str]]) -> Query:
    """Raises ValueError, which names the parameter and what it takes."""
    fields = {field.encode_name: field for field in msgspec.structs.fields(kind)}
    values: dict[str, Any] = {}
    for name, text in given:
        if (field := fields.get(name)) is None:
            known = ", ".join(sorted(fields)) or "none"
            raise ValueError(f"unknown parameter {name!r:.50}; this route takes {known}")
        if field.name in values:
            raise ValueError(f"{name} is given twice")
        try:
            values[field.name] = msgspec.convert(text, unless_none(field.type), strict=False)
        except (msgspec.ValidationError, UnicodeError):
            raise ValueError(f"{name} must be {_takes(field.type)}, not {text!r:.50}") from None
    for name, field in fields.items():
        if field.required and field.name not in values:
            raise ValueError(f"the parameter {name} is missing")
    return kind(**values)


def unless_none(kind: Any) -> Any:
    """A parameter is None only by being left out."""
    return get_args(kind)[0] if type(None) in get_args(kind) else kind


def _takes(kind: Any) -> str:
    match msgspec.json.schema(unless_none(kind)):
        case {"enum": choices}:
            return f"one of {', '.join(choices)}"
        case {"type": number, "minimum": least, "maximum": most}:
            whole = "whole " if number == "integer" else ""
            return f"a {whole}number from {least:,.0f} to {most:,.0f}"
        case {"maxLength": most}:
            return f"text of at most {most:,} characters"
        case {"type": "boolean"}:
            return "true or false"
    return "text"
