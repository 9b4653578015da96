"""Answering the routes under /api/."""

import asyncio
import sqlite3
from collections.abc import Callable
from contextlib import closing

import msgspec
from aiohttp import web

from pagetide.dashboard.actions import Actions, Writes
from pagetide.dashboard.api.openapi import openapi
from pagetide.dashboard.api.routes import READS, WRITES, ApiRoute, parse
from pagetide.dashboard.mirror.updater import MirrorUpdater
from pagetide.dashboard.parameters import Query
from pagetide.dashboard.queries.base import NotFound
from pagetide.dashboard.responses import json_response, refusal
from pagetide.dashboard.shapes import Raw
from pagetide.local.reading import ViewProblem
from pagetide.model.errors import BadInput
from pagetide.pictures.store import PictureProblem


def api_routes(follower: MirrorUpdater, actions: Actions) -> list[web.RouteDef]:
    async def respond(request: web.Request, answer: Callable[[], object]) -> web.Response:
        was_loading = not follower.loaded.is_set()
        try:
            return await asyncio.to_thread(lambda: _response(answer()))
        except BadInput as error:
            return refusal(request, 400, error.message)
        except NotFound as error:
            yet = " yet: the records are still being read" * was_loading
            return refusal(request, 404, f"{error}{yet}")
        except (PictureProblem, ViewProblem) as error:
            return refusal(request, 503, str(error))

    def read(route: ApiRoute, query: Query) -> object:
        status = follower.status()
        with closing(sqlite3.connect(follower.mirror.path)) as db:
            db.execute("BEGIN")  # one snapshot, so that a total fits its items
            return getattr(route.owner(db, status, actions), route.name)(query)

    def reading(route: ApiRoute) -> web.RouteDef:
        async def handle(request: web.Request) -> web.Response:
            try:
                query = parse(route.query, [*request.query.items()])
            except ValueError as error:
                return refusal(request, 400, str(error))
            return await respond(request, lambda: read(route, query))

        return web.get(f"/api/{route.name}", handle)

    def writing(route: ApiRoute) -> web.RouteDef:
        async def handle(request: web.Request) -> web.Response:
            if why := actions.why_not(route.name):
                return refusal(request, 403, why)
            # No form can send this type, and another site's script would have to ask first.
            if request.content_type != "application/json":
                return refusal(request, 415, "send the header Content-Type: application/json")
            try:
                body = msgspec.json.decode(await request.read(), type=route.query)
            except (ValueError, RecursionError) as error:
                return refusal(request, 400, f"the body is wrong: {error!s:.200}")
            return await respond(request, lambda: getattr(Writes(actions), route.name)(body))

        return web.post(f"/api/{route.name}", handle)

    async def describe(_: web.Request) -> web.Response:
        return json_response(openapi([each for each in WRITES if not actions.why_not(each.name)]))

    return [*map(reading, READS), *map(writing, WRITES), web.get("/api/openapi.json", describe)]


def _response(answer: object) -> web.Response:
    if isinstance(answer, Raw):
        return web.Response(body=answer, content_type=answer.media_type)
    return json_response(answer)
