"""Messages in bulk, and what can interrupt their flow."""

from dataclasses import dataclass, field
from typing import Literal

from pagetide.kafka.worker.decoding import Record

Cause = Literal["fenced", "kafka", "gap", "corrupt", "too_large", "body_store", "fault"]


@dataclass(slots=True)
class RecordBatch:
    """The committed messages of one partition from offset `start` up to `end`, which is the next.

    Each record batch starts where the last ended, so a missing one shows. Transaction markers have
    offsets too, so there may be no records. `first` is where the broker really went on from: not
    `start` if it no longer has that offset. `epoch` counts the worker's rebalances, and `attempt`
    the partition's restarts since the last.
    """

    topic: str
    partition: int
    epoch: int
    start: int
    first: int
    end: int
    # Faust logs its events, and these hold visitor ids.
    records: list[Record] = field(repr=False)
    attempt: int = 0


class Interrupted(Exception):
    """A partition can't go on. It starts again from its last commit."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause: Cause = cause
