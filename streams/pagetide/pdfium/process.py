"""Running `child.py` on one PDF, within limits."""

import sys
from pathlib import Path
from typing import NamedTuple

import msgspec

from pagetide.model.limits import MAX_PDF_CHARACTERS, MAX_PDF_CPU_S, MAX_PDF_MEMORY, MAX_PDF_PAGES

_CHILD = Path(__file__).with_name("child.py")


class Unreadable(Exception):
    """Its message says why, in words for an alert."""


class PdfLine(NamedTuple):
    """Its box is in points, from the bottom left of the page."""

    text: str
    left: float
    bottom: float
    right: float
    top: float


class PdfPage(NamedTuple):
    """`pictures` is a hash of those on a page that has no text, or empty."""

    lines: list[PdfLine]
    pictures: str


def extract(pdf: bytes) -> list[PdfPage]:
    import subprocess  # most runs see no PDF

    limits = MAX_PDF_PAGES, MAX_PDF_CHARACTERS, MAX_PDF_CPU_S, MAX_PDF_MEMORY
    command = [sys.executable, "-P", str(_CHILD), *map(str, limits)]
    try:
        run = subprocess.run(command, input=pdf, capture_output=True, timeout=4 * MAX_PDF_CPU_S)
        result: list[PdfPage] | str = msgspec.json.decode(run.stdout, type=list[PdfPage] | str)
    except (subprocess.TimeoutExpired, msgspec.DecodeError):
        raise Unreadable("the PDF could not be read within the limits on time and memory") from None
    if isinstance(result, str):
        raise Unreadable(result)
    return result
