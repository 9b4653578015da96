"""`pagetide watch`"""

import logging
import socket
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import click
from click.core import ParameterSource
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from pagetide.cli import terminal
from pagetide.cli.options.collect import DEFAULT_PORT, collect_options
from pagetide.cli.options.common import engine_options, option, rules_text
from pagetide.cli.options.dashboard import checked_token
from pagetide.cli.options.fetch import fetch_options
from pagetide.cli.options.inputs import input_options
from pagetide.cli.options.kafka import kafka_options
from pagetide.cli.options.notify import notify_options, send_samples, test_option
from pagetide.cli.options.service import as_service, data_option, run, verbose_option
from pagetide.cli.options.stores import pictures_option
from pagetide.collecting.options import CollectOptions
from pagetide.dashboard.actions import Actions
from pagetide.dashboard.server import Serving, dashboard
from pagetide.delivery.queues import backlogs
from pagetide.delivery.routes import Deliverable
from pagetide.fetching.hosts import host_of
from pagetide.kafka.config import KafkaConfig
from pagetide.local.folders import locked
from pagetide.local.listening import CannotListen, address_of, listen
from pagetide.local.reading import OutputSource
from pagetide.local.streams import LossyStream
from pagetide.model.records import Alert
from pagetide.model.settings import Settings
from pagetide.model.times import DAY
from pagetide.pictures.store import Pictures, can_keep_pictures
from pagetide.services.deployment import kafka_origin, send_feedback
from pagetide.services.fetch_part import FetchPart, FetchPlan
from pagetide.services.in_process import LocalPipeline
from pagetide.services.notify_part import NotifyPart, NotifyPlan
from pagetide.services.on_kafka import KafkaPipeline
from pagetide.services.running import Part, in_thread, when_changed
from pagetide.services.visit_parts import LogPart, collect
from pagetide.sources.reading import ReadOptions

log = logging.getLogger(__name__)

_DASHBOARD_PORT = 8080
_KEPT_RECORDS = 1_000_000
_ENGINE_OPTIONS = (
    "rules emit passage_size horizon forget_after max_future visitor_key recrawl_min recrawl_max "
    "keep_versions"
).split()


@click.command()
@fetch_options
@notify_options
@test_option
@data_option("watch", "the state, the schedule and undelivered alerts")
@pictures_option("Keep screenshots here, and not in --data")
@option("--host", default="127.0.0.1", help="The address for the dashboard and for visits.")
@option(
    "--port",
    type=click.IntRange(0, 65535),
    help=f"The dashboard's port.  [default: {_DASHBOARD_PORT}, or else a free one]",
)
@option("--token", help="What the dashboard's clients must send. Needed beyond loopback.")
@option("--follow", multiple=True, metavar="LOG", help="Take visits from this log, as it grows.")
@collect_options
@option("--collect-port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, help="For --origin.")
@verbose_option
@input_options
@engine_options(keep_versions="90d")
@kafka_options
def command(
    pages: tuple[str, ...],
    fetch_plan: FetchPlan,
    notify_plan: NotifyPlan,
    test: bool,
    data: Path,
    pictures: Pictures | None,
    host: str,
    port: int | None,
    token: str | None,
    follow: tuple[str, ...],
    collecting: CollectOptions,
    collect_port: int,
    verbose: bool,
    read_options: ReadOptions,
    settings: Settings,
    kafka: KafkaConfig,
) -> None:
    """Fetch pages, tell of the changes that matter, and serve the dashboard, in one process.

    A FILE is a list of pages: text, CSV, TOML or a sitemap. It is read again when it changes. Pages
    can also be added in the dashboard. It needs no Kafka, but with --bootstrap it uses a deployment
    in place of an engine of its own.
    """
    if test:
        send_samples(notify_plan)
        return
    is_local = not _uses_deployment()
    if collecting.public and not settings.outlines:
        raise click.UsageError("--public needs outlines, so leave out --outlines off")
    pictures = pictures or (Pictures(data / "pictures") if can_keep_pictures() else None)
    fetch_plan = fetch_plan._replace(pictures=pictures, keep_s=settings.keep_versions_s)
    with as_service(verbose), locked(data):
        token = checked_token(token, host, writes=True)
        listener = _dashboard_listener(host, port)
        visits = listen(host, collect_port, "--collect-port") if collecting.origins else None
        notify_plan = notify_plan._replace(
            dashboard=notify_plan.dashboard or address_of(listener), pictures=pictures
        )
        with closing(
            LocalPipeline(data, settings) if is_local else KafkaPipeline(kafka)
        ) as pipeline:
            fetching = FetchPart(fetch_plan, pipeline, data)
            console, out = terminal.make_console(), LossyStream(sys.stdout, _tell_stall)

            def heed(record: Deliverable) -> bool:
                """A deployment has other people's pages too."""
                urls = [record.url] if isinstance(record, Alert) else record.urls
                is_ours = is_local or any(fetching.scope.includes(host_of(url)) for url in urls)
                if is_ours:
                    with console.capture() as shown:
                        console.print(terminal.render(record))
                    out.write(shown.get())
                return is_ours

            notifying = NotifyPart(notify_plan, pipeline.read, data, not is_local, heed)
            logs = [LogPart(name, read_options, pipeline, _bookmark(data, name)) for name in follow]
            if isinstance(pipeline, LocalPipeline):
                origin = OutputSource(str(data), True, pipeline.read)
                actions = Actions(pipeline.store, fetching.with_list)
            else:
                origin = kafka_origin(kafka)
                actions = Actions(partial(send_feedback, kafka), fetching.with_list)
            actions = actions._replace(
                troubles=fetching.troubles, receivers=partial(backlogs, data), pictures=pictures
            )
            # The engine's own store has all that a copy would.
            serving = Serving(
                listener, token, _KEPT_RECORDS, None if is_local else data, actions, data
            )
            parts: list[Part] = [
                notifying.run(),
                pipeline.run(),
                dashboard(origin, serving, _tell_address),
                fetching.run(),
                *(in_thread(each.follow) for each in logs),
                *([collect(collecting, pipeline, visits)] if visits else []),
            ]
            if isinstance(pipeline, LocalPipeline):
                parts += _keep_settings(pipeline, fetching, fetch_plan.options.every_s)
            run(parts)


def _uses_deployment() -> bool:
    context = click.get_current_context()
    if context.get_parameter_source("bootstrap") == ParameterSource.DEFAULT:
        return False
    for name in _ENGINE_OPTIONS:
        if context.get_parameter_source(name) == ParameterSource.COMMANDLINE:
            raise click.UsageError(
                f"with --bootstrap, give --{name.replace('_', '-')} to the workers"
            )
    return True


def _dashboard_listener(host: str, port: int | None) -> socket.socket:
    try:
        return listen(host, _DASHBOARD_PORT if port is None else port)
    except CannotListen:
        if port is None:
            return listen(host, 0)
        raise


def _tell_stall(why: str) -> None:
    log.warning(
        "Alerts are no longer printed to standard output: %s. They are still delivered", why
    )


def _tell_address(address: str) -> None:
    log.info("The dashboard is at %s (Ctrl-C stops it)", address)


def _bookmark(data: Path, log_name: str) -> Path:
    return data / f"position-{xxh3_64_hexdigest(bytes(Path(log_name).absolute()))}.json"


def _keep_settings(pipeline: LocalPipeline, fetching: FetchPart, every_s: float) -> list[Part]:
    """The engine's rules follow their file, and its budget of fetches the number of pages."""

    def use_rules(text: str) -> None:
        pipeline.settings = replace(pipeline.settings, rules=text)
        log.info("Read the rules again")

    def use_count(pages: int) -> None:
        budget = max(pages, 1) * DAY / every_s
        if not 0.9 < (pipeline.settings.recrawl_budget or 0) / budget < 1.1:
            pipeline.settings = replace(pipeline.settings, recrawl_budget=budget)

    if pipeline.settings.recrawl_budget is None:
        fetching.on_count = use_count
    file: Path | None = click.get_current_context().params["rules"]
    return [when_changed([file], lambda: rules_text(file), use_rules)] if file else []
