"""From the paths on a command line to files that can be read more than once."""

import io
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from pagetide.local.scratch import scratch_folder
from pagetide.sources.compression import Unpacked
from pagetide.sources.reading import InputError

STANDARD_INPUT = "-"


class InputFile:
    """`named` is false for a file that was only found in a folder."""

    def __init__(self, name: str, path: Path, named: bool) -> None:
        self.name = os.fsencode(name).decode(errors="replace")
        self.named = named
        self._path = path
        status = path.stat()
        self.size = status.st_size
        self.identity = (status.st_dev, status.st_ino)

    def open(self) -> Unpacked:
        file = io.FileIO(self._path)
        status = os.fstat(file.fileno())
        if (status.st_dev, status.st_ino) != self.identity or status.st_size < self.size:
            file.close()
            raise InputError("the file was replaced while it was being read")
        return Unpacked(file)


def find_files(paths: Iterable[str | os.PathLike[str]], cleanup: ExitStack) -> list[InputFile]:
    """Each file once, in the order given; a folder's files by name, without the hidden ones."""
    found: dict[tuple[int, int], InputFile] = {}
    for name in dict.fromkeys(os.fspath(path) for path in paths):
        try:
            for file in _files(name, cleanup):
                found.setdefault(file.identity, file)
        except OSError as error:
            raise InputError(f"{error.filename or name}: {error.strerror}") from None
    return list(found.values())


def _files(name: str, cleanup: ExitStack) -> Iterator[InputFile]:
    path = Path(name)
    if name == STANDARD_INPUT:
        yield _copy("<stdin>", sys.stdin.buffer, cleanup)
    elif path.is_dir():
        for entry in sorted(path.iterdir()):
            if entry.name.startswith("."):
                continue
            if entry.is_file():
                yield InputFile(str(entry), entry, named=False)
            elif entry.is_dir() and not entry.is_symlink():
                yield from _files(str(entry), cleanup)
    elif path.is_file():
        yield InputFile(name, path, named=True)
    else:
        with path.open("rb") as pipe:
            yield _copy(name, pipe, cleanup)


def _copy(name: str, pipe: BinaryIO, cleanup: ExitStack) -> InputFile:
    path = cleanup.enter_context(scratch_folder("pagetide-input-")) / "input"
    with path.open("wb") as copy:
        shutil.copyfileobj(pipe, copy)
    return InputFile(name, path, named=True)
