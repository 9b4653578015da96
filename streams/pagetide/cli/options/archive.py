"""The option that says where responses are archived."""

from pathlib import Path
from typing import Any

import click

from pagetide.archive.folder import ArchiveFolder
from pagetide.archive.keeper import Archiver
from pagetide.cli.options.common import Command, option

ARCHIVE: dict[str, Any] = {"type": click.Path(file_okay=False, path_type=Path), "metavar": "FOLDER"}


def archive_option(help: str) -> Command:
    """Give a command its argument `archive`, which it does not add to."""
    return option(
        "--archive", **ARCHIVE, callback=lambda _, __, path: path and ArchiveFolder(path), help=help
    )


def archiver_of(path: Path) -> Archiver:
    """Raises ValueError."""
    try:
        (folder := ArchiveFolder(path)).prepare()
    except OSError as error:
        raise ValueError(f"--archive: can't write {path}: {error.strerror}") from None
    return Archiver(folder)
