"""What `report` and `serve` share: they read an `analyze` folder, or else the topics."""

from pathlib import Path

import click

from pagetide.cli.options.common import Command
from pagetide.cli.options.kafka import kafka_options
from pagetide.kafka.config import KafkaConfig
from pagetide.local.reading import OutputSource, folder_source
from pagetide.services.deployment import kafka_origin


def origin_options(command: Command) -> Command:
    """Give a command its arguments `folder` and `kafka`."""
    kind = click.Path(exists=True, file_okay=False, path_type=Path)
    folder = click.argument("folder", metavar="[DIR]", type=kind, required=False)
    return folder(kafka_options(command))


def origin_of(folder: Path | None, kafka: KafkaConfig) -> OutputSource:
    """Raises ViewProblem."""
    return kafka_origin(kafka) if folder is None else folder_source(folder)
