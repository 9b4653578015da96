"""The engine in one object, for use inside a Python program."""

from collections import deque
from collections.abc import Iterable

from pagetide.engine.publish.description import Description
from pagetide.engine.shard import Shard
from pagetide.engine.state.store import MemoryStore
from pagetide.model.codec import checked
from pagetide.model.events import Event, Fetch, Visit
from pagetide.model.outputs import Output
from pagetide.model.passages import DeletedPassage, Passage
from pagetide.model.profiles import Outline, Profile, RecrawlHint
from pagetide.model.records import Alert, Change, ItemRecord, Notice
from pagetide.model.settings import Settings
from pagetide.model.urls import canonical_url

# The stored format keeps the driver's clock in 32 bits.
_LAST_SECOND = 2.0**32 - 1
_MOST_NOTICES = 10_000

Processed = Change | ItemRecord | Passage | DeletedPassage | Alert


class Engine:
    """Keeps every page's state in memory. It has no clock: time is that of the latest event.

    >>> from datetime import datetime
    >>> engine = Engine()
    >>> _ = engine.process(Fetch("https://example.org/", datetime(2026, 3, 1, 8), "<p>Open today"))
    >>> change, alert = engine.process(
    ...     Fetch("https://example.org/", datetime(2026, 3, 1, 9), "<p>Closed today")
    ... )
    >>> change.kind, alert.summary
    ('visible', '“Open today” → “Closed today”')
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self._store = MemoryStore()
        self._shard = Shard(settings or Settings(), self._store, publishes=False, first_wait_s=0)
        self._now = 0.0
        self._unaccounted: set[str] = set()
        self._notices: deque[Notice] = deque(maxlen=_MOST_NOTICES)

    def process(self, event: Event) -> list[Processed]:
        """A fetch's change record, the item records and passages that the settings emit, and then
        its alerts. After BadInput, nothing has changed."""
        event, now = checked(event), self._now
        if isinstance(event, Fetch | Visit):
            at = event.fetched_at if isinstance(event, Fetch) else event.visited_at
            now = min(max(now, at.timestamp()), _LAST_SECOND)
        self._shard.apply(event, now)
        if isinstance(event, Fetch):
            self._shard.tick_sites(now)
        self._now = now
        self._unaccounted.add(event.url)
        return [record for _, _, record in self._commit() if isinstance(record, Processed)]

    def flush(self) -> list[Alert]:
        """End all cooldowns and waits for other pages, and give the alerts that they held."""
        self._shard.release(self._now)
        return [record for _, _, record in self._commit() if isinstance(record, Alert)]

    def notices(self) -> list[Notice]:
        """The notices since the last call. After `flush` none is still being gathered."""
        self._shard.send_ready_notices()
        self._commit()
        notices = list(self._notices)
        self._notices.clear()
        return notices

    def profile(self, url: str) -> Profile | None:
        description = self._describe(url)
        return description.profile() if description else None

    def outline(self, url: str) -> Outline | None:
        description = self._describe(url)
        return description.outline() if description else None

    def recrawl_hint(self, url: str) -> RecrawlHint | None:
        description = self._describe(url)
        return description.hint() if description else None

    def _describe(self, url: str) -> Description | None:
        while self._unaccounted:
            self._shard.account(self._unaccounted.pop(), self._now)
        return self._shard.describe(canonical_url(url))

    def _commit(self) -> Iterable[Output]:
        batch = self._shard.drain()
        self._store.write(batch.writes)
        self._notices += (record for _, _, record in batch.outputs if isinstance(record, Notice))
        return batch.outputs
