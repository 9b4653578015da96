"""`pagetide worker`"""

import asyncio
import gc
import logging
import os
import sys
from pathlib import Path
from typing import Any

import click

from pagetide.cli.options.common import duration, engine_options, option
from pagetide.cli.options.input_topics import input_topic_options
from pagetide.cli.options.kafka import kafka_options, new_topic_options
from pagetide.cli.options.stores import body_store_option
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.topics import TOPICS
from pagetide.kafka.worker.faults import WINDOW
from pagetide.kafka.worker.monitoring.logs import configure_logs
from pagetide.kafka.worker.options import WorkerOptions

log = logging.getLogger(__name__)


@click.command()
@option("--host", default="127.0.0.1", help="The address for /healthz, /readyz and /metrics.")
@option("--port", type=click.IntRange(1, 65535), default=6066, help="Their port.")
@option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default="pagetide-data/worker",
    help="This worker's own folder, for its copy of the state.",
)
@new_topic_options
@input_topic_options("Another program's topic to read events from too. May be repeated.")
@body_store_option()
@option(
    "--standby-replicas",
    type=click.IntRange(0),
    default=0,
    help="How many other workers keep a warm copy of each partition's state.",
)
@option("--batch-interval", **duration("100ms", "The least time between a partition's commits."))
@option("--session-timeout", **duration("10s", "How soon a silent worker is replaced."))
@option("--cache-mb", type=click.IntRange(1), default=128, help="Memory for decoded pages.")
@option(
    "--max-faults",
    type=click.IntRange(0, WINDOW),
    default=20,
    help=f"Stop at this many internal faults in {WINDOW} messages. 0 never stops.",
)
@option(
    "--accept-recreated",
    is_flag=True,
    help="Go on although an input topic or the changelog was deleted and created again.",
)
@option("--log-format", type=click.Choice(["text", "json"]), default="text", help="Of stderr.")
@option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
    default="info",
    help="The least that is logged.",
)
@kafka_options
@engine_options(more=["--outlines", "--profile-every"])
def command(log_format: str, log_level: str, **given: Any) -> None:
    """Turn fetches and visits into change records, alerts and profiles.

    It creates the topics that are missing. Workers with the same prefix share the partitions.
    """
    from pagetide.kafka.worker.service import Worker  # Faust is slow to import, also for --help

    options = WorkerOptions(**given, rules_file=click.get_current_context().params["rules"])
    if options.session_timeout < 1:
        raise click.ClickException("--session-timeout must be at least 1s")
    if own := {name for name, _ in options.inputs} & set(map(options.kafka.topic, TOPICS)):
        raise click.ClickException(f"--input is for other programs' topics, and {min(own)} is ours")
    configure_logs(log_format == "json", log_level)
    _tune_interpreter()
    status = 1
    try:
        asyncio.new_event_loop().run_until_complete(Worker(options).run())
        status = 0
    except KafkaProblem as problem:
        if log_format == "json":
            log.error("%s", problem)
        else:
            click.ClickException(str(problem)).show()
    except Exception:
        log.exception("The worker stopped on a fault in pagetide")
    # All is committed. A thread that still waits for a lost broker must not hold up the exit.
    sys.stderr.flush()
    os._exit(status)


def _tune_interpreter() -> None:
    # A page is many objects and few cycles, so collecting often would only cost time.
    gc.freeze()
    gc.set_threshold(100_000, 20, 100)
    # A commit takes the interpreter's lock from the engine several times, and waits this long each.
    sys.setswitchinterval(0.001)
