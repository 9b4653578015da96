from datetime import datetime
from pathlib import Path

import click

from pagetide.cli.options.common import option
from pagetide.devtools.simulation.site import simulate
from pagetide.model.times import parse_time


@click.command()
@option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder to write.",
)
@option("--pages", type=click.IntRange(1), default=3, help="News lists, deals and shops, in turn.")
@option("--days", type=click.FloatRange(0, min_open=True), default=35.0, help="How long to run.")
@option("--seed", type=int, default=1, help="The same seed gives the same files.")
@option(
    "--start", type=lambda text: parse_time(text, "--start"), metavar="TIME", help="When to begin."
)
@option("--clicks/--no-clicks", default=True, help="Whether readers of news open its stories.")
def command(
    out: Path, pages: int, days: float, seed: int, start: datetime | None, clicks: bool
) -> None:
    """Write a synthetic site's fetches, visits and ground truth."""
    try:
        fetches, visits = simulate(pages, days, seed, start, clicks).write(out)
    except OSError as error:
        raise click.ClickException(f"can't write {out}: {error.strerror or error}") from None
    click.echo(f"Wrote to {out}: {fetches:,} fetches, {visits:,} visits and truth.json.", err=True)
