"""The worker's three routes. They show nothing of any page."""

import os
from collections.abc import Callable

from aiohttp import web
from prometheus_client import CollectorRegistry, generate_latest

from pagetide.kafka.errors import KafkaProblem

_PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"


async def serve(
    host: str,
    port: int,
    registry: CollectorRegistry,
    is_ready: Callable[[], bool],
    is_alive: Callable[[], bool],
) -> None:
    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok\n") if is_alive() else web.Response(text="stuck\n", status=503)

    async def readyz(_: web.Request) -> web.Response:
        if is_ready():
            return web.Response(text="ready\n")
        return web.Response(text="not ready\n", status=503)

    async def metrics(_: web.Request) -> web.Response:
        headers = {"Content-Type": _PROMETHEUS_TEXT}
        return web.Response(body=generate_latest(registry), headers=headers)

    app = web.Application()
    app.add_routes(web.get(f"/{route.__name__}", route) for route in (healthz, readyz, metrics))
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise KafkaProblem(
            f"cannot listen on {host}:{port}: {why}. See --host and --port"
        ) from None
