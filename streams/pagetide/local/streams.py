"""Writing to standard output or error without waiting for a reader that has stopped."""

import io
import os
import select
import sys
from collections.abc import Callable
from typing import TextIO

_PATIENCE_S = 2.0


class LossyStream:
    """Drops what can't be written. `on_stall` gets the cause, each time that that begins."""

    def __init__(self, stream: TextIO, on_stall: Callable[[str], None] = lambda why: None) -> None:
        self._stream, self._on_stall, self._is_stalled = stream, on_stall, False

    def write(self, text: str) -> None:
        try:
            why = self._write(text)
        except OSError as error:
            why = (error.strerror or "it is closed").lower()
        was_stalled, self._is_stalled = self._is_stalled, why is not None
        if why and not was_stalled:
            self._on_stall(why)

    def flush(self) -> None:
        pass

    def _write(self, text: str) -> str | None:
        try:
            descriptor = None if sys.platform == "win32" else self._stream.fileno()
        except (io.UnsupportedOperation, AttributeError):
            descriptor = None
        if descriptor is None:
            self._stream.write(text)
            self._stream.flush()
            return None
        rest = memoryview(text.encode(self._stream.encoding, errors="replace"))
        while rest:
            if not select.select([], [descriptor], [], 0 if self._is_stalled else _PATIENCE_S)[1]:
                return "nothing reads it"
            rest = rest[os.write(descriptor, rest[: select.PIPE_BUF]) :]
        return None
