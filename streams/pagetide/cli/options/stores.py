"""The options that name a folder or a bucket: for screenshots, and for bodies."""

from collections.abc import Callable

import click

from pagetide.cli.options.common import Command, option
from pagetide.objects.bodies import Bodies
from pagetide.pictures.store import Pictures, checked_place


def pictures_option(what: str = "Where the fetchers keep their screenshots") -> Command:
    """Give a command its argument `pictures`."""
    return _store_option("--pictures", what, lambda place: Pictures(checked_place(place)))


def body_store_option(what: str = "Where the objects are that fetches name as body_ref") -> Command:
    """Give a command its argument `body_store`."""
    return _store_option("--body-store", what, Bodies)


def _store_option(flag: str, what: str, open_: Callable[[str], object]) -> Command:
    def opened(context: click.Context, _: click.Parameter, place: str | None) -> object:
        try:
            return open_(place) if place else None
        except ValueError as error:
            raise click.UsageError(f"{flag} {error}", context) from None

    about = f"{what}: a folder, or s3://bucket/path."
    return option(flag, metavar="FOLDER|URL", callback=opened, help=about)
