"""What the long-running commands share: their folder, their log, and how they end."""

import asyncio
import logging
import sqlite3
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from pagetide.cli.options.common import Command, option
from pagetide.cli.progress import printable
from pagetide.engine.state.store import NewerFormat
from pagetide.local.folders import FolderProblem
from pagetide.local.listening import CannotListen
from pagetide.local.reading import ViewProblem
from pagetide.local.streams import LossyStream
from pagetide.services.running import Part, run_parts
from pagetide.sources.reading import InputError

_PROBLEMS = (CannotListen, FolderProblem, InputError, NewerFormat, ViewProblem)


def data_option(name: str, holds: str) -> Command:
    kind = click.Path(file_okay=False, path_type=Path)
    return option(
        "--data", type=kind, default=f"pagetide-data/{name}", help=f"The folder for {holds}."
    )


verbose_option = option(
    "--verbose", "-v", is_flag=True, help="Print every fetch of a long list too."
)


class _Lines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        when = time.strftime("%Y-%m-%d %H:%M:%SZ", time.gmtime(record.created))
        level = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        trace = f"\n{self.formatException(record.exc_info)}" if record.exc_info else ""
        return f"{when}  {level}{printable(record.getMessage())}{trace}"


@contextmanager
def as_service(verbose: bool = False) -> Iterator[None]:
    """Log to standard error, and report what the user can mend as one line."""
    handler = logging.StreamHandler(LossyStream(sys.stderr))
    handler.setFormatter(_Lines())
    own = logging.getLogger("pagetide")
    own.handlers, own.propagate = [handler], False
    own.setLevel(logging.DEBUG if verbose else logging.INFO)
    logging.getLogger("pagetide.librdkafka").propagate = verbose
    # It would print a traceback for each malformed request.
    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
    try:
        yield
    except _PROBLEMS as problem:
        raise click.ClickException(printable(str(problem))) from None
    except sqlite3.DatabaseError as error:
        raise click.ClickException(f"can't use the --data folder: {error}") from None


def run(parts: Sequence[Part]) -> None:
    asyncio.run(run_parts(parts))


def _is_our_fault(record: logging.LogRecord) -> bool:
    return not (record.exc_info and type(record.exc_info[1]).__module__.startswith("aiohttp."))
