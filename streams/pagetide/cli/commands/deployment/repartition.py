"""`pagetide repartition`"""

from dataclasses import replace

import click

from pagetide.cli.options.common import option
from pagetide.cli.options.kafka import kafka_options, new_topic_options
from pagetide.cli.progress import ProgressBar
from pagetide.kafka.config import KafkaConfig


@click.command()
@option("--to-prefix", required=True, help="What the new topics' names start with.")
@new_topic_options
@kafka_options
def command(
    to_prefix: str, partitions: int | None, replication: int | None, kafka: KafkaConfig
) -> None:
    """Copy a stopped deployment's state to a new prefix with more partitions.

    Stop the producers, let the workers catch up, and stop them too. The old topics stay as they
    are. After a crash, run it again.
    """
    from pagetide.kafka.admin.repartition.run import repartition  # it loads the engine

    if partitions is None:
        raise click.UsageError("Missing option '--partitions'.")
    try:
        new = replace(kafka, prefix=to_prefix)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--to-prefix") from None
    with ProgressBar("Copying") as progress:
        pages = repartition(kafka, new, partitions, replication, progress.update)
    done = (
        "All was copied before" if pages is None else f"Copied {pages:,} page{'s' * (pages != 1)}"
    )
    click.echo(
        f"{done}. Start the workers, producers and subscribers with --prefix={to_prefix}", err=True
    )
