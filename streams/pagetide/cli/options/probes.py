"""The options that say where `fetch` and `notify` serve their probes and metrics."""

import logging
import socket
from collections.abc import Callable

import click
from click.core import ParameterSource

from pagetide.cli.options.common import Command, option_group
from pagetide.local.listening import CannotListen, listen

log = logging.getLogger(__name__)

Listen = Callable[[], socket.socket | None]


def probe_options(port: int) -> Command:
    """Give a command its argument `probes`, which begins to listen."""
    return option_group(
        "probes",
        lambda host, port: lambda: _listen(host, port),
        {
            "--host": {
                "default": "127.0.0.1",
                "help": "The address for /healthz, /readyz and /metrics.",
            },
            "--port": {"type": click.IntRange(0, 65535), "default": port, "help": "Their port."},
        },
    )


def _listen(host: str, port: int) -> socket.socket | None:
    """Several may run on one machine, and a variable may be meant for the worker beside them. So a
    port that is taken ends only a command that names it."""
    try:
        return listen(host, port)
    except CannotListen as problem:
        if click.get_current_context().get_parameter_source("port") == ParameterSource.COMMANDLINE:
            raise
        log.warning("No /healthz, /readyz or /metrics: %s", problem)
        return None
