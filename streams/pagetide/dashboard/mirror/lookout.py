"""Asking a source, every few seconds, whether it is there, the same, and at work."""

import logging
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pagetide.local.reading import OutputSource
from pagetide.model.outputs import OutputTopic

log = logging.getLogger(__name__)

_EVERY_S = 3.0
_LAST_WAIT_S = 1.0


class Lookout:
    """It has a thread of its own, since a question to a broker that is down takes long.

    `topics` are the latest identities. `problem` is why the source did not answer, and `stall` why
    it applies no input.
    """

    def __init__(self, origin: OutputSource) -> None:
        self._origin = origin
        self.topics: Mapping[OutputTopic, str] = {}
        self.problem: str | None = None
        self.stall: str | None = None

    def identify(self) -> Mapping[OutputTopic, str]:
        try:
            self.topics, self.problem = self._origin.identify(), None
        except self._origin.fault as fault:
            self.problem = str(fault)
            raise
        return self.topics

    @contextmanager
    def looking(self) -> Iterator[None]:
        stop = threading.Event()
        (thread := threading.Thread(target=self._look, args=(stop,), daemon=True)).start()
        try:
            yield
        finally:
            stop.set()
            thread.join(_LAST_WAIT_S)

    def _look(self, stop: threading.Event) -> None:
        while not stop.is_set():
            was_well = self.problem is None
            try:
                self.identify()
                self.stall = self._origin.stall()
            except self._origin.fault as fault:
                if was_well:
                    log.warning("%s", fault)
            except Exception:
                log.exception("Could not check on %s", self._origin.name)
                self.problem = "a fault in pagetide; see the server's log"
            stop.wait(_EVERY_S)
