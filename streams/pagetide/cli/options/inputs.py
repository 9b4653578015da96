"""What the commands that read files share: options, progress, the summary and the exit status."""

import codecs
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import tzinfo
from typing import Any
from urllib.parse import urlsplit

import click

from pagetide.cli.options.common import Command, option_group
from pagetide.cli.progress import ProgressBar, printable
from pagetide.local.zones import parse_zone
from pagetide.model.errors import BadInput
from pagetide.model.urls import canonical_url
from pagetide.sources.inputs import Inputs, open_inputs
from pagetide.sources.reading import InputError, ReadOptions


def files_argument(command: Command, required: bool = True) -> Command:
    """FILE..., as the argument `files`."""
    metavar = "FILE..." if required else "[FILE...]"
    kind = click.Path(allow_dash=True)
    return click.argument("files", nargs=-1, required=required, metavar=metavar, type=kind)(command)


def parse_origin(text: str, flag: str) -> str:
    try:
        parts = urlsplit(canonical_url(text if "://" in text else f"https://{text}"))
    except BadInput:
        parts = None
    if parts is None or parts.path != "/" or parts.query:
        raise ValueError(f"{flag} must be an origin such as https://example.org, not {text!r}")
    return f"{parts.scheme}://{parts.netloc}"


def _timezone(name: str) -> tzinfo:
    try:
        return parse_zone(name)
    except ValueError as error:
        raise ValueError(f"--timezone {error}") from None


def _read_options(site: str | None, timezone: str, **given: Any) -> ReadOptions:
    if encoding := given["encoding"]:
        try:
            b" ".decode(codecs.lookup(encoding).name, errors="replace")
        except (LookupError, UnicodeError):
            raise ValueError(f"--encoding must be like cp1252, not {encoding!r}") from None
    origin = parse_origin(site, "--site") if site else None
    return ReadOptions(site=origin, timezone=_timezone(timezone), **given)


input_options = option_group(
    "read_options",
    _read_options,
    {
        "--site": {"metavar": "URL", "help": "The origin for logs that hold only paths."},
        "--timezone": {"default": "UTC", "metavar": "ZONE", "help": "For times that have none."},
        "--date-order": {
            "type": click.Choice(["dmy", "mdy", "ymd"]),
            "help": "How to read 01/02/2026, where no other date in the file settles it.",
        },
        "--encoding": {"metavar": "NAME", "help": "For text files that are not Unicode."},
        "--assets": {"is_flag": True, "help": "Also read images, scripts, styles and downloads."},
        "--keep-order": {"is_flag": True, "help": "Take events as they stand, without sorting."},
    },
)


@contextmanager
def read_inputs(
    files: Iterable[str], options: ReadOptions, doing: str
) -> Iterator[tuple[Inputs, ProgressBar]]:
    """Open the files; afterwards print the summary, and fail if a file was of no use.

    The caller reports how far it is with `progress.update(share)`, as often as it likes.
    """
    files = list(files)
    if "-" in files and sys.stdin.isatty():
        click.echo("Reading standard input; end it with Ctrl-D.", err=True)
    try:
        with (
            ProgressBar("Reading") as progress,
            open_inputs(files, options, progress.update) as inputs,
        ):
            progress.begin(doing)
            yield inputs, progress
    except InputError as error:
        raise click.ClickException(printable(str(error))) from None
    for line in inputs.summary():
        click.echo(printable(line), err=True)
    if failure := inputs.failure():
        raise click.ClickException(printable(failure))
