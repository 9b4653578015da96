"""What was sent, what the workers have applied, and what came out for it."""

import threading
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct
from msgspec.json import Decoder

from pagetide.kafka.cluster import Place
from pagetide.kafka.reading import Received
from pagetide.model.events import Event, Fetch, Visit
from pagetide.model.records import Reject

_FetchKey = tuple[str, datetime]


class _ChangeFields(Struct):
    fetched_at: datetime


class _Visits(Struct):
    visits: int
    robots: int


class _ProfileFields(Struct):
    revisit: _Visits


_change, _profile, _reject = Decoder(_ChangeFields), Decoder(_ProfileFields), Decoder(Reject)


class Ledger:
    """A fetch must give one change record, and a visit must add one to its page's profile, unless
    it is rejected. Times are seconds from the start. Several threads may write to it."""

    def __init__(self) -> None:
        self.fetches = self.visits = self.applied = self.changes = self.alerts = 0
        self.latencies = array("d")
        self._lock = threading.Lock()
        self._due = array("d")
        self._awaited: dict[_FetchKey, float] = {}
        self._doubled = 0
        self._rejected: Counter[str] = Counter()
        # Messages that Kafka holds and the workers have not applied: offset, and a key for each
        # event, with no time for a visit.
        self._queued: dict[Place, deque[tuple[int, list[tuple[str, datetime | None]]]]]
        self._queued = defaultdict(deque)
        self._visits_sent: Counter[str] = Counter()
        self._visits_counted: dict[str, int] = {}

    def sending(self, event: Fetch | Visit, due: float) -> None:
        with self._lock:
            self._due.append(due)
            if isinstance(event, Fetch):
                self.fetches += 1
                self._awaited[event.url, event.fetched_at] = due
            else:
                self.visits += 1
                self._visits_sent[event.url] += 1

    def delivered(self, place: Place, offset: int, events: list[Event]) -> None:
        keys = [(e.url, e.fetched_at if isinstance(e, Fetch) else None) for e in events]
        with self._lock:
            self._queued[place].append((offset, keys))

    def advance(self, applied: Mapping[Place, int], now: float) -> tuple[int, float]:
        """Take the workers' offsets. Gives the events they are behind by, and that lag in time."""
        with self._lock:
            for place, queue in self._queued.items():
                while queue and queue[0][0] < applied[place]:
                    self.applied += len(queue.popleft()[1])
            behind = len(self._due) - self.applied
            return behind, max(0.0, now - self._due[self.applied]) if behind else 0.0

    def received(self, message: Received, now: float) -> None:
        if message.value is None:
            return
        with self._lock:
            if message.topic == "changes":
                self.changes += 1
                key = message.url, _change.decode(message.value).fetched_at
                if (due := self._awaited.pop(key, None)) is None:
                    self._doubled += 1
                else:
                    self.latencies.append(now - due)
            elif message.topic == "alerts":
                self.alerts += 1
            elif message.topic == "pages":
                counts = _profile.decode(message.value).revisit
                self._visits_counted[message.url] = counts.visits + counts.robots
            else:
                topic = _reject.decode(message.value).source.topic or ""
                self._rejected["visits" if topic.endswith("visits") else "fetches"] += 1

    @property
    def rejected(self) -> int:
        return self._rejected.total()

    def lost_and_doubled(self) -> tuple[int, int]:
        """An event that the workers never reached is neither."""
        waiting = [key for queue in self._queued.values() for _, keys in queue for key in keys]
        visits_waiting = Counter(url for url, fetched_at in waiting if fetched_at is None)
        counted = Counter(self._visits_counted)
        fetches = len(self._awaited.keys() - set(waiting)) - self._rejected["fetches"]
        visits = (self._visits_sent - visits_waiting - counted).total() - self._rejected["visits"]
        return max(0, fetches) + max(0, visits), self._doubled + (
            counted - self._visits_sent
        ).total()
