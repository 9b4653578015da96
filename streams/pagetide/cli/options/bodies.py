"""The option that says where bodies are stored."""

import click

from pagetide.cli.options.common import Command, option
from pagetide.objects.bodies import Bodies


def body_store_option(what: str = "Where the objects are that fetches name as body_ref") -> Command:
    """Give a command its argument `body_store`."""
    return option(
        "--body-store",
        metavar="FOLDER|URL",
        callback=_opened,
        help=f"{what}: a folder, or s3://bucket/path.",
    )


def _opened(context: click.Context, _: click.Parameter, place: str | None) -> Bodies | None:
    try:
        return Bodies(place) if place else None
    except ValueError as error:
        raise click.UsageError(f"--body-store {error}", context) from None
