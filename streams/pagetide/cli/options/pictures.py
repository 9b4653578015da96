"""The option that says where screenshots are."""

import click

from pagetide.cli.options.common import Command, option
from pagetide.pictures.store import Pictures, checked_place


def pictures_option(what: str = "Where the fetchers keep their screenshots") -> Command:
    """Give a command its argument `pictures`."""
    return option(
        "--pictures",
        metavar="FOLDER|URL",
        callback=_opened,
        help=f"{what}: a folder, or s3://bucket/path.",
    )


def _opened(context: click.Context, _: click.Parameter, place: str | None) -> Pictures | None:
    try:
        return Pictures(checked_place(place)) if place else None
    except ValueError as error:
        raise click.UsageError(f"--pictures {error}", context) from None
