"""`pagetide resend`"""

from typing import get_args

import click

from pagetide.cli.options.common import option
from pagetide.cli.options.input_topics import input_topic_options
from pagetide.cli.options.kafka import kafka_options
from pagetide.kafka.admin.resend import resend
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.input_topics import InputTopic
from pagetide.model.errors import Reason


@click.command()
@option(
    "--reason",
    "reasons",
    type=click.Choice(get_args(Reason)),
    multiple=True,
    metavar="REASON",
    help="Only rejects with this reason, such as internal or future. May be repeated.",
)
@option("--dry-run", is_flag=True, help="Count them, and send nothing.")
@input_topic_options("Also the rejects of this other program's topic, which is not written to.")
@kafka_options
def command(
    reasons: tuple[str, ...], dry_run: bool, inputs: tuple[InputTopic, ...], kafka: KafkaConfig
) -> None:
    """Send rejected input again, once its cause is mended.

    Each reject is sent once: a later run takes only the new ones.
    """
    counts = resend(kafka, reasons or get_args(Reason), dry_run=dry_run)
    for topic in inputs:
        counts += resend(kafka, reasons or get_args(Reason), dry_run=dry_run, of=topic)
    sent = "Would send again" if dry_run else "Sent again"
    for outcome, label in (
        ("sent", sent),
        ("lost", "No longer in Kafka"),
        ("bad", "Still not readable"),
    ):
        found = sorted((reason, n) for (kind, reason), n in counts.items() if kind == outcome)
        if found:
            listed = ", ".join(f"{n:,} {reason}" for reason, n in found)
            click.echo(f"{label}: {listed}", err=True)
    if not counts:
        click.echo("No rejects are waiting.", err=True)
