"""`pagetide serve`."""

import logging
import os
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click
from click.core import ParameterSource

from pagetide.cli.options.common import option
from pagetide.cli.options.dashboard import checked_token
from pagetide.cli.options.service import as_service, data_option, run
from pagetide.cli.options.stores import pictures_option
from pagetide.cli.options.view import origin_of, origin_options
from pagetide.dashboard.actions import Actions
from pagetide.dashboard.server import Serving, dashboard
from pagetide.delivery.queues import backlogs
from pagetide.kafka.config import KafkaConfig
from pagetide.local.folders import FolderProblem, locked
from pagetide.local.listening import listen
from pagetide.pictures.store import Pictures
from pagetide.services.deployment import send_feedback

log = logging.getLogger(__name__)


@click.command()
@origin_options
@option("--host", default="127.0.0.1", help="The address to listen on.")
@option("--port", type=click.IntRange(0, 65535), default=8080, help="Its port. 0 takes a free one.")
@option("--token", help="What clients must send. Needed beyond loopback. Prefer the variable.")
@option("--allow-writes", is_flag=True, help="Let the dashboard send feedback to the workers.")
@data_option("serve", "its copy of the topics")
@option(
    "--deliveries",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The --data folder of `notify`, to show the receivers that are failing.",
)
@pictures_option()
@option(
    "--keep",
    type=click.IntRange(1),
    default=1_000_000,
    help="The most change records, and the most alerts, to keep on disk.",
)
def command(
    folder: Path | None,
    kafka: KafkaConfig,
    host: str,
    port: int,
    token: str | None,
    allow_writes: bool,
    data: Path,
    deliveries: Path | None,
    pictures: Pictures | None,
    keep: int,
) -> None:
    """Serve the dashboard and the query API.

    DIR is a folder that `analyze` wrote. Without it, the topics are followed.
    """

    def tell(address: str) -> None:
        click.echo(f"The dashboard is at {address} (Ctrl-C stops it).", err=True)

    if allow_writes and folder:
        raise click.UsageError("--allow-writes needs a deployment: a folder takes no feedback")
    with as_service(), ExitStack() as stack:
        origin = origin_of(folder, kafka)
        token = checked_token(token, host, allow_writes)
        listener = listen(host, port)
        actions = Actions(
            partial(send_feedback, kafka) if allow_writes else None, pictures=pictures
        )
        if deliveries:
            actions = actions._replace(receivers=partial(backlogs, deliveries))
        copy = None if folder else _claim(data, stack)
        run([dashboard(origin, Serving(listener, token, keep, copy, actions), tell)])


def _claim(data: Path, stack: ExitStack) -> Path | None:
    """With no --data, it starts also where it can't write, or beside another `serve`."""
    try:
        stack.enter_context(locked(data))
        if not os.access(data, os.W_OK):
            raise FolderProblem(f"can't write {data}")
    except FolderProblem as problem:
        if click.get_current_context().get_parameter_source("data") != ParameterSource.DEFAULT:
            raise
        log.warning("The copy of the topics will not be kept: %s (see --data)", problem)
        return None
    return data
