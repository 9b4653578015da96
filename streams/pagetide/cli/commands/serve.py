"""`pagetide serve`."""

import click

from pagetide.cli.options import option
from pagetide.cli.view_options import origin_options
from pagetide.views.reading import Origin


@click.command()
@origin_options
@option("--host", default="127.0.0.1", help="The address to listen on.")
@option("--port", type=click.IntRange(0, 65535), default=8080, help="Its port. 0 takes a free one.")
@option("--token", help="What clients must send. Needed beyond loopback. Prefer the variable.")
@option(
    "--keep",
    type=click.IntRange(1),
    default=1_000_000,
    help="The most change records, and the most alerts, to keep on disk.",
)
def command(origin: Origin, host: str, port: int, token: str | None, keep: int) -> None:
    """Serve the dashboard and the query API.

    DIR is a folder that `analyze` wrote. Without it, the topics are followed.
    """
    from pagetide.views.dashboard.server import serve  # aiohttp is slow to import, also for --help

    def tell(address: str) -> None:
        click.echo(f"The dashboard is at {address} (Ctrl-C stops it).", err=True)

    serve(origin, host, port, (token or "").strip() or None, keep, tell)
