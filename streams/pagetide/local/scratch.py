"""Temporary folders that a later run removes, if the one that made them was killed."""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from pagetide.model.times import DAY

_LOCK = ".lock"
# A process would get its own locks a second time, and lose them by closing the file.
_OWN: set[Path] = set()


@contextmanager
def scratch_folder(prefix: str, parent: Path | None = None) -> Iterator[Path]:
    """In `parent`, or else in the system's temporary folder."""
    parent = (parent or Path(tempfile.gettempdir())).resolve()
    for other in set(parent.glob(f"{prefix}*")) - _OWN:
        with suppress(OSError):
            if _is_abandoned(other):
                shutil.rmtree(other)
    _OWN.add(folder := Path(tempfile.mkdtemp(prefix=prefix, dir=parent)))
    try:
        with (fresh := folder / f"{_LOCK}.new").open("w") as lock:
            _take(lock)
            if sys.platform != "win32":
                fresh.rename(folder / _LOCK)
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        _OWN.discard(folder)


def _is_abandoned(folder: Path) -> bool:
    """Raises OSError while it is in use. One with no lock may be an earlier release's."""
    if not (folder / _LOCK).exists():
        touched = max(each.stat().st_mtime for each in (folder, *folder.iterdir()))
        return touched < time.time() - DAY
    with (folder / _LOCK).open("a") as lock:
        _take(lock)
    return True


def _take(lock: IO[str]) -> None:
    """It ends with the process, and its children don't inherit it."""
    if sys.platform != "win32":
        import fcntl

        fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
