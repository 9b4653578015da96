"""`pagetide show`"""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click
from click.core import ParameterSource

from pagetide.archive.folder import ArchiveFolder
from pagetide.cli.options.archive import archive_option
from pagetide.cli.options.common import option
from pagetide.cli.options.kafka import kafka_options
from pagetide.cli.progress import printable
from pagetide.fetching.watches.lists import page_url
from pagetide.kafka.config import KafkaConfig
from pagetide.local.reading import ViewProblem
from pagetide.model.times import parse_time
from pagetide.services.deployment import kafka_origin
from pagetide.showing.file import file_of
from pagetide.showing.finding import PastPage, in_archive, in_folder, in_source, spelled

_SOURCES = ("archive", "data", "bootstrap")


def _moment(text: str) -> datetime:
    """A day stands for its end, and a second too, since times are shown without their fractions."""
    text = re.sub(r"\s*UTC$", "", text.strip())
    try:
        at = parse_time(text, "it")
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    if re.fullmatch(r"\d{4}-?\d\d-?\d\d", text):
        at += timedelta(days=1, seconds=-1)
    return at.replace(microsecond=at.microsecond or 999_999)


@click.command()
@click.argument("url")
@click.option(
    "--at",
    type=_moment,
    metavar="DATE",
    help="A day, for its end, or a time such as 2026-03-01T08:00+01:00. UTC unless it has an "
    "offset.  [default: the latest version]",
)
@click.option(
    "--out",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="The file to write, or - to print it.  [default: named by the page and its fetch]",
)
@option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    default="pagetide-data/watch",
    help="The folder of `watch`, which may be running, or one that `analyze` wrote.",
)
@archive_option("Read this archive instead.")
@kafka_options
def command(
    url: str,
    at: datetime | None,
    out: str | None,
    data: Path,
    archive: ArchiveFolder | None,
    kafka: KafkaConfig,
) -> None:
    """Write what a page said at some time as one HTML file, with the time and hash of its fetch.

    With --bootstrap it reads the versions that a deployment keeps.
    """
    try:
        past = _find(page_url(url), at or datetime.max.replace(tzinfo=UTC), data, archive, kafka)
    except (ValueError, ViewProblem) as problem:
        raise click.ClickException(printable(str(problem))) from None
    page = re.sub(r"[^A-Za-z0-9.]+", "-", past.url.partition("://")[2])[:80].strip("-.")
    out = out or f"{page}-{past.fetched_at.astimezone(UTC):%Y%m%d-%H%M%S}.html"
    content = file_of(past, at).encode(errors="replace")
    try:
        with click.open_file(out, "wb") as file:
            file.write(content)
    except OSError as error:
        raise click.ClickException(f"can't write {out}: {error.strerror}") from None
    if past.caveat:
        click.echo(printable(past.caveat), err=True)
    if out != "-":
        click.echo(f"Wrote {out}: the page as fetched at {spelled(past.fetched_at)}.", err=True)


def _find(
    url: str, at: datetime, data: Path, archive: ArchiveFolder | None, kafka: KafkaConfig
) -> PastPage:
    """A flag outranks a variable, which may be there for another command."""
    origin = click.get_current_context().get_parameter_source
    flags = [name for name in _SOURCES if origin(name) == ParameterSource.COMMANDLINE]
    if len(flags) > 1:
        raise click.UsageError(f"give either --{flags[0]} or --{flags[1]}")
    variables = [name for name in _SOURCES if origin(name) == ParameterSource.ENVIRONMENT]
    chosen = [*flags, *variables, "data"][0]
    if chosen == "bootstrap":
        return in_source(kafka_origin(kafka), url, at)
    if chosen == "archive" and archive:
        return in_archive(archive, url, at)
    return in_folder(data, url, at)
