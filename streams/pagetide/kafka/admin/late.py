"""Counting the fetches of a replay that came out as late."""

from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.reading import TopicReader
from pagetide.model.events import Fetch
from pagetide.model.records import Change

_LATE = b'"kind":"late"'


class LateFetches:
    """Make it before the first fetch is sent. Other producers' fetches are not counted."""

    def __init__(self, config: KafkaConfig) -> None:
        self._config = config
        self._sent: set[int] = set()
        with TopicReader(config, ["changes"], "end") as reader:
            self._starts = reader.positions()

    def note(self, fetch: Fetch) -> None:
        self._sent.add(hash((fetch.url, fetch.fetched_at)))

    def count(self) -> int:
        """Once the workers have applied all."""
        with TopicReader(self._config, ["changes"], resume=self._starts) as reader:
            late = (each.record() for each in reader.to_end() if _LATE in (each.value or b""))
            changes = (record for record in late if isinstance(record, Change))
            return sum(hash((change.url, change.fetched_at)) in self._sent for change in changes)
