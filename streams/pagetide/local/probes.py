"""The three routes by which a long-running command is monitored. They show nothing of any page."""

from collections.abc import Callable

import prometheus_client
from aiohttp import web
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest

# Far more than any one step of the work takes.
STUCK_S = 300.0
_PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"


def new_registry() -> CollectorRegistry:
    """With the process's CPU and memory."""
    prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
    ProcessCollector(registry=(registry := CollectorRegistry()))
    return registry


def probes(
    registry: CollectorRegistry, is_ready: Callable[[], bool], is_alive: Callable[[], bool]
) -> web.Application:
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
    return app
