"""Progress on standard error, and text that is safe to put on a terminal."""

import re
import sys
import time
from typing import Self

from pagetide.model.times import spell_duration

# Control characters start escape sequences, and the others reorder or break the text around them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BAR_WIDTH = 24
_QUIET_START_S = 1.0
_TERMINAL_EVERY_S = 0.2
_LOG_EVERY_S = 10.0


def printable(text: str) -> str:
    r"""`text` on one line, with nothing in it that a terminal would obey.

    >>> printable("a\tb\x1b[2J")
    'a b�[2J'
    """
    return _UNSAFE.sub(lambda match: " " if match[0] in "\t\n\r" else "\ufffd", text)


class ProgressBar:
    """A bar on a terminal, a line now and then elsewhere, and nothing for a short run.

    It has no thread, so a process that shows it can fork.
    """

    def __init__(self, doing: str) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._drawn = False
        self.begin(doing)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def begin(self, doing: str) -> None:
        self.clear()
        self._doing, self._start = doing, time.monotonic()
        self._next = self._start + (_QUIET_START_S if self._on_terminal else _LOG_EVERY_S)

    def update(self, share: float) -> None:
        if (now := time.monotonic()) < self._next:
            return
        self._next = now + (_TERMINAL_EVERY_S if self._on_terminal else _LOG_EVERY_S)
        share = min(share, 1.0)
        state = f"{share:.0%}"
        if share >= 0.01:
            state += f", about {spell_duration((now - self._start) * (1 - share) / share)} left"
        if self._on_terminal:
            bar = ("━" * round(share * _BAR_WIDTH)).ljust(_BAR_WIDTH, "·")
            sys.stderr.write(f"\r{self._doing} {bar} {state}\x1b[K")
            self._drawn = True
        else:
            sys.stderr.write(f"{self._doing}: {state}\n")
        sys.stderr.flush()

    def note(self, text: str) -> None:
        self.clear()
        sys.stderr.write(f"{text}\n")

    def clear(self) -> None:
        if self._drawn:
            sys.stderr.write("\r\x1b[K")
            sys.stderr.flush()
        self._drawn = False
