"""The collector's routes: /beacon.js, /visit and /healthz."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from pathlib import Path

from aiohttp import web

from pagetide.collecting.news import PublicNews
from pagetide.collecting.options import CollectOptions
from pagetide.collecting.public import public_routes
from pagetide.collecting.rates import RequestLimits
from pagetide.model.codec import load_json, to_event
from pagetide.model.errors import BadInput
from pagetide.model.events import Event
from pagetide.model.limits import MAX_LABEL_LENGTH, MAX_URL_LENGTH

# Room for the longest URL and referrer.
_MOST_BYTES = 2 * MAX_URL_LENGTH + MAX_LABEL_LENGTH
_READ_S = 10
_SCRIPTS = "highlight.js", "beacon.js"


def collector(
    options: CollectOptions,
    send: Callable[[Event], Awaitable[None]],
    news: PublicNews | None = None,
) -> web.Application:
    """With `news` it has the public routes too."""
    limits, script = RequestLimits(options), f"(() => {{\n{scripts(*_SCRIPTS)}}})();\n".encode()

    async def beacon(_: web.Request) -> web.Response:
        headers = {"Cache-Control": "max-age=3600", "Cross-Origin-Resource-Policy": "cross-origin"}
        return web.Response(body=script, content_type="text/javascript", headers=headers)

    async def visit(request: web.Request) -> web.Response:
        if (origin := request.headers.get("Origin", "")) not in options.origins:
            return web.Response(status=403, text="this origin is not listed; see --origin\n")
        response = await take(request, origin) if request.method == "POST" else _preflight()
        response.headers.update({"Access-Control-Allow-Origin": origin, "Vary": "Origin"})
        return response

    async def take(request: web.Request, origin: str) -> web.Response:
        if "1" in (request.headers.get("Sec-GPC"), request.headers.get("DNT")):
            return web.Response(status=204)
        if not limits.allow(request, time.monotonic()):
            return web.Response(status=429, text="too many visits\n", headers={"Retry-After": "60"})
        try:
            async with asyncio.timeout(_READ_S):
                event = _event(await request.read(), request, origin)
        except web.HTTPRequestEntityTooLarge:
            return web.Response(status=413, text=f"a visit has at most {_MOST_BYTES} bytes\n")
        except (TimeoutError, ConnectionError, web.RequestPayloadError):
            return web.Response(status=400, text="the visit did not arrive whole\n")
        except BadInput as error:
            return web.Response(status=400, text=f"{error.message}\n")
        await send(event)
        return web.Response(status=204)

    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update({"X-Content-Type-Options": "nosniff", "Server": "pagetide"})

    app = web.Application(client_max_size=_MOST_BYTES)
    app.on_response_prepare.append(add_headers)
    app.add_routes([web.get("/beacon.js", beacon), web.get("/healthz", healthz)])
    app.add_routes([web.post("/visit", visit), web.options("/visit", visit)])
    app.add_routes(public_routes(options, news) if news is not None else [])
    return app


def scripts(*names: str) -> str:
    return "".join(Path(__file__).with_name(name).read_text("utf-8") for name in names)


def _preflight() -> web.Response:
    allowed = {"Access-Control-Allow-Headers": "Content-Type", "Access-Control-Max-Age": "86400"}
    return web.Response(status=204, headers=allowed)


def _event(raw: bytes, request: web.Request, origin: str) -> Event:
    """Only a visit, and only now: a browser must not send fetches, or orders to forget."""
    if not isinstance(fields := load_json(raw), dict):
        raise BadInput("not_an_event", "a visit must be a JSON object")
    agent = request.headers.get("User-Agent", "").encode(errors="replace").decode()
    given = {name: fields.get(name) or None for name in ("url", "visitor", "referrer")}
    own = {"visited_at": datetime.now(UTC), "user_agent": agent[:MAX_LABEL_LENGTH] or None}
    if not (event := to_event(given | own)).url.startswith(f"{origin}/"):
        raise BadInput("bad_url", f"url must be a page of {origin}")
    return event
