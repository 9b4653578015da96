"""The OpenAPI description of the routes."""

import re
from typing import Any

import msgspec

from pagetide.dashboard.api.routes import READS, WRITES, ApiRoute, unless_none
from pagetide.dashboard.shapes import Problem

_REFERENCE = "#/components/schemas/{name}"
_PROBLEMS = {
    "400": "A parameter is missing, unknown or wrong.",
    "401": "The server has a token, and the request does not.",
    "404": "There is no such page, alert, notice, version or picture.",
}
_WRITE_PROBLEMS = {
    "403": "Writes are off, or the request comes from another site.",
    "415": "The body is not declared as JSON.",
    "503": "It could not be stored.",
}


def openapi(writes: list[ApiRoute]) -> dict[str, Any]:
    """Of all reads, and of the `writes` that are on."""
    routes = [*READS, *writes]
    answers = (route.answer for route in routes if not hasattr(route.answer, "media_type"))
    kinds = [Problem, *answers, *(route.query for route in writes)]
    schemas, components = msgspec.json.schema_components(kinds, ref_template=_REFERENCE)
    schema_of = dict(zip(kinds, schemas, strict=True))

    def operation(route: ApiRoute) -> dict[str, Any]:
        problems = _PROBLEMS | (_WRITE_PROBLEMS if route in WRITES else {})
        answer: dict[str, Any]
        if route.answer in schema_of:
            answer = _content("The answer.", schema_of[route.answer])
        else:
            answer = {"description": "The answer.", "content": {route.answer.media_type: {}}}
        common = {
            "operationId": route.name,
            "summary": re.sub(r"\s+", " ", route.description),
            "responses": {"200": answer}
            | {status: _content(why, schema_of[Problem]) for status, why in problems.items()},
        }
        if route in WRITES:
            body = _content("What to change.", schema_of[route.query]) | {"required": True}
            return {"post": common | {"requestBody": body}}
        parameters = [*map(_parameter, msgspec.structs.fields(route.query))]
        return {"get": common | {"parameters": parameters}}

    schemes = {scheme: {"type": "http", "scheme": scheme} for scheme in ("bearer", "basic")}
    return {
        "openapi": "3.1.0",
        "info": {"title": "pagetide", "version": "1"},
        "paths": {f"/api/{route.name}": operation(route) for route in routes},
        "components": {"schemas": components, "securitySchemes": schemes},
        "security": [{}, *({scheme: []} for scheme in schemes)],
    }


def _content(description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _parameter(field: msgspec.structs.FieldInfo) -> dict[str, Any]:
    schema = msgspec.json.schema(unless_none(field.type))
    if not field.required and field.default is not None:
        schema["default"] = field.default
    return {"name": field.encode_name, "in": "query", "required": field.required, "schema": schema}
