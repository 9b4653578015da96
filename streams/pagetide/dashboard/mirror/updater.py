"""Keeping the mirror up to date."""

import logging
import sqlite3
import threading
from collections import ChainMap
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from datetime import UTC, datetime

from pagetide.dashboard.mirror.database import Mirror
from pagetide.dashboard.mirror.lookout import Lookout
from pagetide.dashboard.shapes import Status
from pagetide.local.reading import OutputMessage, OutputReader, OutputSource, ViewProblem
from pagetide.model.outputs import OutputTopic

log = logging.getLogger(__name__)

# What the overview shows is read first, since the rest can be a hundred times as much.
_OVERVIEW: tuple[OutputTopic, ...] = ("pages", "alerts", "rejects")
_DETAILS: tuple[OutputTopic, ...] = ("outlines", "changes")
# A source may lack these.
_OPTIONAL: tuple[OutputTopic, ...] = ("notices", "versions")
_IDLE_S = 0.1
_RETRY_S = 2.0


class MirrorUpdater:
    """If the source can't be read at the start, and there is no copy of it, that fault is raised.
    Later ones become warnings, and it tries again."""

    def __init__(self, origin: OutputSource, mirror: Mirror) -> None:
        self.mirror, self.loaded = mirror, threading.Event()
        self._origin, self._lookout = origin, Lookout(origin)
        self._last_read_at: datetime | None = None
        self._stopping = threading.Event()
        self._stack, self._readers = ExitStack(), list[OutputReader]()
        self._topics: Mapping[OutputTopic, str] | None = None
        self._optional: OutputReader | None = None
        self._problem: str | None = None
        self._lacking: str | None = None
        try:
            self._open(self._lookout.identify())
        except origin.fault as fault:
            self._close()
            if mirror.about.source != origin.name or not mirror.about.records:
                raise
            self._give_up(fault)

    def status(self) -> Status:
        origin, mirror, lookout = self._origin, self.mirror, self._lookout
        problem = lookout.problem or self._problem
        warnings = [f"nothing new can be shown: {problem}"] if problem else []
        return Status(
            origin.name,
            origin.is_live,
            not self.loaded.is_set(),
            mirror.about.records,
            mirror.about.unreadable,
            self._last_read_at,
            mirror.revision,
            warnings or [*filter(None, [lookout.stall, self._lacking])],
        )

    def run(self) -> None:
        """Until `stop`."""
        with self._lookout.looking(), self._stack:
            while not self._stopping.is_set():
                try:
                    self._step()
                except sqlite3.Error as error:
                    raise ViewProblem(
                        f"can't write {self.mirror.path}: {error}. Make room, or lower --keep"
                    ) from None
                except self._origin.fault as fault:
                    self._give_up(fault)
                    self._stopping.wait(_RETRY_S)

    def stop(self) -> None:
        self._stopping.set()

    def _step(self) -> None:
        topics = self._lookout.topics
        if topics != self._topics and not self._lookout.problem:
            self._open(topics)
        batch, readers = list[OutputMessage](), list(self._readers)
        for reader in readers:
            if reader is readers[0] or readers[0].caught_up:
                batch += self._poll(reader)
        is_current = all(reader.caught_up for reader in self._readers)
        if batch:
            self._last_read_at = datetime.now(UTC)
            self.mirror.add(batch, ChainMap(*(reader.places() for reader in self._readers)))
        if is_current:
            self.loaded.set()
        if not batch:
            if is_current and self._readers and not self._lookout.problem:
                self.mirror.note_current()
            self._stopping.wait(_IDLE_S if is_current else _IDLE_S / 10)

    def _poll(self, reader: OutputReader) -> Sequence[OutputMessage]:
        try:
            return reader.poll(0)
        except self._origin.fault as fault:
            if reader is not self._optional:
                raise
            # ACLs that were written for the first release leave these topics out.
            self._readers.remove(reader)
            self._lacking = f"notices and history can't be shown: {fault}"
            log.warning("%s", self._lacking)
            return []

    def _open(self, topics: Mapping[OutputTopic, str]) -> None:
        self._close()
        for topic in (*_OVERVIEW, *_DETAILS):
            if topic not in topics:
                self._origin.open([topic], {}).close()  # its fault says what to do
                raise self._origin.fault(f"the topic {topic} has only just been created")
        self.loaded.clear()
        self.mirror.adopt(self._origin.name, topics, resumes=self._origin.is_live)
        optional = [topic for topic in _OPTIONAL if topic in topics]
        for group in filter(None, (_OVERVIEW, _DETAILS, optional)):
            reader = self._origin.open(group, self.mirror.about.places)
            self._readers.append(self._stack.enter_context(closing(reader)))
        self._optional = self._readers[-1] if optional else None
        self._topics, self._problem, self._lacking = topics, None, None

    def _close(self) -> None:
        self._stack.close()
        self._readers, self._topics = [], None

    def _give_up(self, fault: Exception) -> None:
        self._close()
        if self._problem != str(fault):
            log.warning("%s", fault)
        self._problem = str(fault)
        self.loaded.set()
