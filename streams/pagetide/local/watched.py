"""A file that is read again when it changes."""

import logging
import time
from contextlib import suppress
from pathlib import Path

log = logging.getLogger(__name__)

# Commands import this before they read their files. File times are coarser than the clock.
_STARTED_NS = time.time_ns() - 10_000_000
_LONGEST_BLANK = 65_536


class WatchedFile:
    """With `was_read_at_start`, a file that was edited since this process began has changed."""

    def __init__(self, path: Path, *, was_read_at_start: bool = False) -> None:
        self.path = path
        # A pipe would read as empty the second time.
        self._is_regular = path.is_file()
        self._seen = self._taken = self._stamp()
        if was_read_at_start and self._seen and self._seen[-1] >= _STARTED_NS:
            self._taken = ()

    def has_changed(self) -> bool:
        """True once for each change, unless it leaves the file empty. An editor may be halfway
        through saving, so the file must look the same at two calls in a row."""
        stamp = self._stamp()
        is_steady, self._seen = stamp == self._seen, stamp
        if not (self._is_regular and is_steady) or stamp == self._taken:
            return False
        self._taken = stamp
        with suppress(OSError), self.path.open("rb") as file:
            # A save or an export that fails leaves such a file, and must not end all that it said.
            if stamp[1] < _LONGEST_BLANK and not file.read().strip(
                b" \t\r\n\0\xef\xbb\xbf\xff\xfe"
            ):
                log.error("%s is empty. What it said before stays in force", self.path)
                return False
        return True

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = self.path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
