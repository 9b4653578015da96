"""`pagetide notify`"""

from pathlib import Path

import click

from pagetide.cli.options.common import option
from pagetide.cli.options.kafka import kafka_options
from pagetide.cli.options.notify import notify_options, require_routes, send_samples, test_option
from pagetide.cli.options.probes import Listen, probe_options
from pagetide.cli.options.service import as_service, data_option, run
from pagetide.cli.options.stores import pictures_option
from pagetide.kafka.config import KafkaConfig
from pagetide.local.folders import locked
from pagetide.pictures.store import Pictures
from pagetide.services.monitoring import NotifierMonitor
from pagetide.services.notify_part import NotifyPart, NotifyPlan


@click.command()
@notify_options
@test_option
@option("--from-end", is_flag=True, help="With a new --data, pass over the alerts so far.")
@pictures_option()
@data_option("notify", "undelivered alerts and the place in the topics")
@probe_options(6068)
@kafka_options
def command(
    notify_plan: NotifyPlan,
    test: bool,
    from_end: bool,
    pictures: Pictures | None,
    data: Path,
    probes: Listen,
    kafka: KafkaConfig,
) -> None:
    """Deliver a deployment's alerts and notices to webhooks, mail and chat, each at least once."""
    if test:
        send_samples(notify_plan)
        return
    require_routes(notify_plan)
    notify_plan = notify_plan._replace(pictures=pictures)
    with as_service(), locked(data):
        monitor, listener = NotifierMonitor(kafka), probes()
        monitor.watch(part := NotifyPart(notify_plan, monitor.read, data, from_end), data)
        run([part.run(), monitor.run(listener)])
