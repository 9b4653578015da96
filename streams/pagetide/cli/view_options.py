"""What `report` and `serve` share: they read an `analyze` folder, or else the topics."""

import functools
from pathlib import Path
from typing import Any

import click

from pagetide.cli.kafka_options import kafka_options
from pagetide.cli.options import Command
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.reading import TopicReader
from pagetide.views.reading import Origin, ViewProblem, folder_origin


def origin_options(command: Command) -> Command:
    """Give a command its argument `origin`, and report a ViewProblem as one line."""

    @functools.wraps(command)
    def run(folder: Path | None, kafka: KafkaConfig, **given: Any) -> Any:
        try:
            if folder is not None:
                return command(origin=folder_origin(folder), **given)
            name = f"{kafka.prefix}* on {kafka.bootstrap}"
            return command(
                origin=Origin(name, True, functools.partial(TopicReader, kafka)), **given
            )
        except ViewProblem as problem:
            raise click.ClickException(str(problem)) from None

    kind = click.Path(exists=True, file_okay=False, path_type=Path)
    return click.argument("folder", metavar="[DIR]", type=kind, required=False)(kafka_options(run))
