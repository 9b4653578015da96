"""The option that says where responses are archived."""

from pathlib import Path

import click

from pagetide.archive.folder import ArchiveFolder
from pagetide.cli.options.common import Command, option


def archive_option(help: str = "Keep each changed response in this folder, as WARC.") -> Command:
    """Give a command its argument `archive`."""
    return option(
        "--archive",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="FOLDER",
        callback=lambda _, __, path: path and ArchiveFolder(path),
        help=help,
    )
