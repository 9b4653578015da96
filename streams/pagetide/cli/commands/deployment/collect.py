"""`pagetide collect`"""

from contextlib import closing

import click

from pagetide.cli.options.collect import DEFAULT_PORT, collect_options
from pagetide.cli.options.common import option
from pagetide.cli.options.kafka import kafka_options
from pagetide.cli.options.service import as_service, run
from pagetide.collecting.options import CollectOptions
from pagetide.kafka.config import KafkaConfig
from pagetide.local.listening import listen
from pagetide.services.on_kafka import KafkaPipeline
from pagetide.services.visit_parts import collect


@click.command()
@collect_options
@option("--host", default="127.0.0.1", help="The address to listen on.")
@option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, help="Its port.")
@option("--hash-key", help="Hash visitor ids with this secret before they are sent.")
@kafka_options
def command(
    collecting: CollectOptions, host: str, port: int, hash_key: str | None, kafka: KafkaConfig
) -> None:
    """Take visits from a script on your own pages, which it serves as /beacon.js."""
    if not collecting.origins:
        raise click.UsageError("give --origin, for each origin whose pages have the script")
    with as_service(), closing(KafkaPipeline(kafka, hash_key or None)) as pipeline:
        run([pipeline.run(), collect(collecting, pipeline, listen(host, port))])
