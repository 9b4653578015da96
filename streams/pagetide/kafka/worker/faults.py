"""Faults in our own code: each is logged, and a burst of them stops the worker."""

import logging
from collections import defaultdict, deque

from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.worker.monitoring.logs import traceback_without_values
from pagetide.model.records import Source

log = logging.getLogger(__name__)

# Counted in messages, not seconds, so that it works at any rate.
WINDOW = 100


def place_of(source: Source) -> str:
    return f"{source.topic} partition {source.partition} offset {source.offset}"


class FaultGuard:
    """Keeps a bad release from draining a topic into `rejects`. A `limit` of 0 never stops."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._recent: dict[str | None, deque[bool]] = defaultdict(lambda: deque(maxlen=WINDOW))

    def note(self, source: Source, fault: BaseException | None) -> None:
        """Count one message. Raises KafkaProblem when it completes a burst."""
        recent = self._recent[source.topic]
        recent.append(fault is not None)
        if fault is None:
            return
        log.error(
            "A fault in pagetide at %s:\n%s", place_of(source), traceback_without_values(fault)
        )
        if 0 < self._limit <= sum(recent):
            raise KafkaProblem(
                f"{sum(recent)} of the last {len(recent)} messages on {source.topic} met a fault "
                "in pagetide, so the rest stay there. Go back to a release that works and run "
                "`pagetide resend --reason internal`, or pass them with --max-faults 0"
            )
