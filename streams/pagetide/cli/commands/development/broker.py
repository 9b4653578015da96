"""`pagetide broker`"""

import signal
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from pagetide.cli.options.common import option
from pagetide.cli.options.kafka import plain_errors
from pagetide.devtools.broker import LocalBroker


@click.command()
@option("--port", type=click.IntRange(1, 65535), default=9092, help="The port, on 127.0.0.1.")
@option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default="pagetide-data/broker",
    help="The folder for its topics and its log.",
)
@plain_errors
def command(port: int, data: Path) -> None:
    """Run a single-node Apache Kafka, to try pagetide out.

    It needs Java 17. Kafka comes from KAFKA_HOME if that is set; otherwise Maven fetches it once.
    """
    say = partial(click.echo, err=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), LocalBroker(data, port, notify=say) as broker:
        say(f"Kafka is ready at {broker.bootstrap}, and logs to {broker.log}. Ctrl-C stops it.")
        broker.process.wait()
        broker.check()
