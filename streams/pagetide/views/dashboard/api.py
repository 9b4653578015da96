"""The routes under /api/: one for each method of Queries, and their OpenAPI description."""

import asyncio
import inspect
import re
import sqlite3
from contextlib import closing
from typing import Any, NamedTuple, get_args, get_type_hints

import msgspec
from aiohttp import web

from pagetide.model.errors import BadInput
from pagetide.views.dashboard.follower import Follower
from pagetide.views.dashboard.queries import NotFound, Queries
from pagetide.views.dashboard.shapes import Problem, Query

_REFERENCE = "#/components/schemas/{name}"
_PROBLEMS = {
    "400": "A parameter is missing, unknown or wrong.",
    "401": "The server has a token, and the request does not.",
    "404": "There is no such page or alert.",
}


class Route(NamedTuple):
    name: str
    description: str
    query: type[Query]
    answer: Any


ROUTES = [
    Route(name, inspect.getdoc(method) or "", *get_type_hints(method).values())
    for name, method in vars(Queries).items()
    if not name.startswith("_")
]


def json_response(body: object, status: int = 200) -> web.Response:
    encoded = msgspec.json.encode(body)
    return web.Response(body=encoded, status=status, content_type="application/json")


def api_routes(follower: Follower) -> list[web.RouteDef]:
    def answer(route: Route, query: Query) -> web.Response:
        status = follower.status()
        with closing(sqlite3.connect(follower.mirror.path)) as db:
            db.execute("BEGIN")  # one snapshot, so that a total fits its items
            try:
                return json_response(getattr(Queries(db, status), route.name)(query))
            except BadInput as error:
                return json_response(Problem(error.message), 400)
            except NotFound as error:
                yet = " yet: the records are still being read" if status.loading else ""
                return json_response(Problem(f"{error}{yet}"), 404)

    def define(route: Route) -> web.RouteDef:
        async def handle(request: web.Request) -> web.Response:
            try:
                query = _parse(route.query, [*request.query.items()])
            except ValueError as error:
                return json_response(Problem(str(error)), 400)
            return await asyncio.to_thread(answer, route, query)

        return web.get(f"/api/{route.name}", handle)

    async def describe(_: web.Request) -> web.Response:
        return json_response(openapi())

    return [*map(define, ROUTES), web.get("/api/openapi.json", describe)]


def _parse(kind: type[Query], given: list[tuple[str, str]]) -> Query:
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
            values[field.name] = msgspec.convert(text, _unless_none(field.type), strict=False)
        except (msgspec.ValidationError, UnicodeError):
            raise ValueError(f"{name} must be {_takes(field.type)}, not {text!r:.50}") from None
    for name, field in fields.items():
        if field.required and field.name not in values:
            raise ValueError(f"the parameter {name} is missing")
    return kind(**values)


def _unless_none(kind: Any) -> Any:
    """A parameter is None only by being left out."""
    return get_args(kind)[0] if type(None) in get_args(kind) else kind


def _takes(kind: Any) -> str:
    match msgspec.json.schema(_unless_none(kind)):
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


def openapi() -> dict[str, Any]:
    answers = [Problem, *(route.answer for route in ROUTES)]
    (problem, *schemas), components = msgspec.json.schema_components(
        answers, ref_template=_REFERENCE
    )
    problems = {status: _response(why, problem) for status, why in _PROBLEMS.items()}
    paths = {
        f"/api/{route.name}": {
            "get": {
                "operationId": route.name,
                "summary": re.sub(r"\s+", " ", route.description),
                "parameters": [*map(_parameter, msgspec.structs.fields(route.query))],
                "responses": {"200": _response("The answer.", schema), **problems},
            }
        }
        for route, schema in zip(ROUTES, schemas, strict=True)
    }
    schemes = {scheme: {"type": "http", "scheme": scheme} for scheme in ("bearer", "basic")}
    return {
        "openapi": "3.1.0",
        "info": {"title": "pagetide", "version": "1"},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": schemes},
        "security": [{}, *({scheme: []} for scheme in schemes)],
    }


def _response(description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _parameter(field: msgspec.structs.FieldInfo) -> dict[str, Any]:
    schema = msgspec.json.schema(_unless_none(field.type))
    if not field.required and field.default is not None:
        schema["default"] = field.default
    return {"name": field.encode_name, "in": "query", "required": field.required, "schema": schema}
