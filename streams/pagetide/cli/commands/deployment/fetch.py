"""`pagetide fetch`"""

from contextlib import closing
from pathlib import Path

import click

from pagetide.cli.options.common import duration, option
from pagetide.cli.options.fetch import fetch_options
from pagetide.cli.options.kafka import kafka_options
from pagetide.cli.options.probes import Listen, probe_options
from pagetide.cli.options.service import as_service, data_option, run, verbose_option
from pagetide.cli.options.stores import pictures_option
from pagetide.kafka.config import KafkaConfig
from pagetide.local.folders import locked
from pagetide.pictures.store import Pictures
from pagetide.services.fetch_part import FetchPart, FetchPlan
from pagetide.services.monitoring import FetcherMonitor


@click.command()
@fetch_options
@option(
    "--recrawl-budget",
    type=click.FloatRange(0, min_open=True),
    help="Fetches a day for all pages, as on the workers.  [default: twice what --every needs]",
)
@pictures_option("Keep screenshots of rendered pages here")
@option("--keep-versions", **duration("90d", "Keep pictures for this long, as on the workers."))
@data_option("fetch", "this fetcher's schedule and cookies")
@probe_options(6067)
@verbose_option
@kafka_options
def command(
    pages: tuple[str, ...],
    fetch_plan: FetchPlan,
    recrawl_budget: float | None,
    pictures: Pictures | None,
    keep_versions: float,
    data: Path,
    probes: Listen,
    verbose: bool,
    kafka: KafkaConfig,
) -> None:
    """Fetch pages for a deployment, as its recrawl hints say.

    A FILE is a list of pages: text, CSV, TOML or a sitemap. It is read again when it changes.
    Fetchers with the same list share its hosts.
    """
    if not pages and not fetch_plan.options.allow:
        raise click.UsageError("give a FILE or URL, or --allow to fetch the pages that are visited")
    fetch_plan = fetch_plan._replace(pictures=pictures, keep_s=keep_versions)
    monitor = FetcherMonitor(kafka)
    with as_service(verbose), locked(data), closing(monitor.pipeline()) as pipeline:
        listener = probes()
        monitor.watch(part := FetchPart(fetch_plan, pipeline, data))
        run([pipeline.run(), part.run(), monitor.run(listener)])
