"""When each event of a replay is due."""

import time
from typing import NamedTuple

from pagetide.model.events import Event, Feedback, Fetch, Forget

# Sleeping for less costs more than it evens out.
_SHORTEST_SLEEP_S = 0.002


def event_time(event: Event) -> float | None:
    if isinstance(event, Forget):
        return None
    if isinstance(event, Feedback):
        return event.given_at.timestamp()
    return (event.fetched_at if isinstance(event, Fetch) else event.visited_at).timestamp()


class Pace(NamedTuple):
    """`speed` times the original, or `rate` events a second. With neither, all are due at once."""

    speed: float | None = None
    rate: float | None = None


class Pacer:
    """Times count from the start and not from the last send, so a delay does not add up."""

    def __init__(self, pace: Pace) -> None:
        self.start = time.monotonic()
        self._pace = pace
        self._count = 0
        self._first: float | None = None
        self._due = 0.0

    def next(self, event: Event) -> float:
        """The seconds from the start at which this event, the next one, is due."""
        if self._pace.rate:
            self._due = self._count / self._pace.rate
        elif self._pace.speed and (at := event_time(event)) is not None:
            self._first = at if self._first is None else self._first
            self._due = max(self._due, (at - self._first) / self._pace.speed)
        self._count += 1
        return self._due

    def wait(self, due: float) -> None:
        if (early := self.start + due - time.monotonic()) > 0:
            time.sleep(max(early, _SHORTEST_SLEEP_S))
