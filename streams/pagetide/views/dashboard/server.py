"""The dashboard's process: a web server beside a thread that follows the records."""

import asyncio
import os
import signal
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from pagetide.model.limits import MAX_URL_LENGTH
from pagetide.views.dashboard.access import add_headers, guard, is_loopback
from pagetide.views.dashboard.api import api_routes, json_response
from pagetide.views.dashboard.follower import Follower
from pagetide.views.dashboard.mirror import Mirror
from pagetide.views.dashboard.shapes import Problem
from pagetide.views.reading import Origin, ViewProblem

_OWN_FILES = Path(__file__).parent / "static"
_SHARED_FILES = Path(__file__).parent.parent / "static"
# Not left to the system's table, which on some machines calls a script plain text.
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
}
# The browser builds these from the API.
_VIEWS = ("/", "/page", "/alert")
# A small folder is whole at the first request, and a large one is served while it is read.
_HEAD_START_S = 3.0
# Room for the longest URL with each character escaped.
_LONGEST_REQUEST_LINE = 3 * MAX_URL_LENGTH + 1024


def serve(
    origin: Origin, host: str, port: int, token: str | None, keep: int, tell: Callable[[str], None]
) -> None:
    """Until SIGINT or SIGTERM. `tell` gets the address, once requests are answered."""
    if token is None and not is_loopback(host):
        raise ViewProblem(
            f"--host {host} lets other machines in, so it needs a token: set PAGETIDE_TOKEN"
        )

    async def run(follower: Follower) -> None:
        following = asyncio.ensure_future(asyncio.to_thread(follower.run))
        for stop in (signal.SIGINT, signal.SIGTERM):
            with suppress(NotImplementedError):
                asyncio.get_running_loop().add_signal_handler(stop, follower.stop)
        runner = web.AppRunner(
            _app(follower, token),
            access_log=None,
            shutdown_timeout=2,
            max_line_size=_LONGEST_REQUEST_LINE,
        )
        await runner.setup()
        try:
            await asyncio.to_thread(follower.loaded.wait, _HEAD_START_S)
            tell(await _listen(runner, host, port))
            await asyncio.wait([following])
        finally:
            follower.stop()
            await runner.cleanup()
            await following

    with (
        tempfile.TemporaryDirectory(prefix="pagetide-serve-") as scratch,
        closing(Mirror(Path(scratch, "mirror.sqlite"), keep)) as mirror,
    ):
        asyncio.run(run(Follower(origin, mirror)))


async def _listen(runner: web.AppRunner, host: str, port: int) -> str:
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise ViewProblem(f"cannot listen on {host}:{port}: {why}. See --host and --port") from None
    return f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}/"


def _app(follower: Follower, token: str | None) -> web.Application:
    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    files = {
        f"/static/{path.name}": path
        for folder in (_SHARED_FILES, _OWN_FILES)
        for path in folder.rglob("*")
        if path.suffix in _TYPES
    } | dict.fromkeys(_VIEWS, _OWN_FILES / "index.html")
    app = web.Application(middlewares=[guard(token), _plain_refusals])
    app.on_response_prepare.append(add_headers)
    app.add_routes([web.get("/healthz", healthz), *api_routes(follower)])
    app.add_routes(web.get(route, _file(path)) for route, path in files.items())
    return app


def _file(path: Path) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        body = path.read_bytes()
        return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8")

    return handle


@web.middleware
async def _plain_refusals(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPNotFound:
        return json_response(Problem("there is no such route; /api/openapi.json lists them"), 404)
    except web.HTTPMethodNotAllowed:
        response = json_response(Problem("this server only reads: use GET"), 405)
        response.headers["Allow"] = "GET, HEAD"
        return response
