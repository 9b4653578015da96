"""The dashboard's process: a web server beside a thread that follows the records."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from aiohttp import web
from aiohttp.typedefs import Handler

from pagetide.dashboard.access import add_headers, guard
from pagetide.dashboard.actions import Actions
from pagetide.dashboard.api.handlers import api_routes
from pagetide.dashboard.mirror.database import Mirror
from pagetide.dashboard.mirror.updater import MirrorUpdater
from pagetide.dashboard.responses import plain_refusals
from pagetide.local.listening import address_of, serving
from pagetide.local.reading import OutputSource
from pagetide.local.scratch import scratch_folder
from pagetide.model.limits import MAX_URL_LENGTH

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
_VIEWS = ("/", "/pages", "/page", "/alert", "/notice", "/history")
# A small folder is whole at the first request, and a large one is served while it is read.
_HEAD_START_S = 3.0
# Room for the longest URL with each character escaped.
_LONGEST_REQUEST_LINE = 3 * MAX_URL_LENGTH + 1024


class Serving(NamedTuple):
    """The copy of the records is kept in `folder`, or with None in a temporary one inside
    `scratch`."""

    listener: socket.socket
    token: str | None
    keep: int
    folder: Path | None
    actions: Actions
    scratch: Path | None = None


async def dashboard(origin: OutputSource, how: Serving, tell: Callable[[str], None]) -> None:
    """Until it is cancelled. `tell` gets the address, once requests are answered."""
    with ExitStack() as stack:
        folder = how.folder or stack.enter_context(scratch_folder("pagetide-serve-", how.scratch))
        mirror = stack.enter_context(closing(Mirror(folder, how.keep)))
        follower = await asyncio.to_thread(MirrorUpdater, origin, mirror)
        following = asyncio.ensure_future(asyncio.to_thread(follower.run))
        try:
            await asyncio.to_thread(follower.loaded.wait, _HEAD_START_S)
            app = _app(follower, how)
            async with serving(app, how.listener, max_line_size=_LONGEST_REQUEST_LINE):
                tell(address_of(how.listener))
                await asyncio.wait([following])
        finally:
            follower.stop()
            await following


def _app(follower: MirrorUpdater, how: Serving) -> web.Application:
    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    files = {
        f"/static/{path.name}": path
        for folder in (_SHARED_FILES, _OWN_FILES)
        for path in folder.rglob("*")
        if path.suffix in _TYPES
    } | dict.fromkeys(_VIEWS, _OWN_FILES / "index.html")
    app = web.Application(middlewares=[guard(how.token), plain_refusals])
    app.on_response_prepare.append(add_headers)
    app.add_routes([web.get("/healthz", healthz), *api_routes(follower, how.actions)])
    app.add_routes(web.get(route, _file(path)) for route, path in files.items())
    return app


def _file(path: Path) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        body = path.read_bytes()
        return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8")

    return handle
