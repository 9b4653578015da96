"""Keeping the mirror up to date."""

import sqlite3
import threading
from contextlib import ExitStack, closing
from datetime import UTC, datetime

from pagetide.model.outputs import OutputTopic
from pagetide.views.dashboard.mirror import Mirror
from pagetide.views.dashboard.shapes import Status
from pagetide.views.reading import Origin, ViewProblem

_OVERVIEW: tuple[OutputTopic, ...] = ("pages", "alerts", "rejects")
_DETAILS: tuple[OutputTopic, ...] = ("outlines", "changes")
_IDLE_S = 0.2


class Follower:
    """What the overview shows is read first, since the rest can be a hundred times as much."""

    def __init__(self, origin: Origin, mirror: Mirror) -> None:
        self.mirror = mirror
        self.loaded = threading.Event()
        self._origin = origin
        self._last_read_at: datetime | None = None
        self._stopping = threading.Event()
        with ExitStack() as stack:
            self._overview = stack.enter_context(closing(origin.open(_OVERVIEW)))
            self._details = stack.enter_context(closing(origin.open(_DETAILS)))
            self._readers = stack.pop_all()

    def status(self) -> Status:
        origin, mirror = self._origin, self.mirror
        loading = not self.loaded.is_set()
        counts = mirror.records, mirror.unreadable
        return Status(origin.name, origin.is_live, loading, *counts, self._last_read_at)

    def run(self) -> None:
        """Until `stop`."""
        with self._readers:
            while not self._stopping.is_set():
                batch = [*self._overview.poll(0)]
                if self._overview.caught_up:
                    batch += self._details.poll(0 if batch else _IDLE_S)
                elif not batch:
                    self._stopping.wait(_IDLE_S / 10)
                if batch:
                    self._last_read_at = datetime.now(UTC)
                try:
                    self.mirror.add(batch)
                except sqlite3.Error as error:
                    raise ViewProblem(
                        f"can't write {self.mirror.path}: {error}. Lower --keep, or set TMPDIR"
                    ) from None
                if self._overview.caught_up and self._details.caught_up:
                    self.loaded.set()

    def stop(self) -> None:
        self._stopping.set()
