"""What the parts need of a pipeline."""

from collections.abc import Callable, Mapping, Sequence
from threading import Event as Stop
from typing import Protocol

from pagetide.local.reading import OutputReader
from pagetide.model.events import Event
from pagetide.model.outputs import OutputTopic
from pagetide.model.records import Reject

Owns = Callable[[str], bool]


class OpenReader(Protocol):
    def __call__(
        self, topics: Sequence[OutputTopic], places: Mapping[str, int], from_end: bool, /
    ) -> OutputReader: ...


class Pipeline(Protocol):
    """Its calls block, and any thread may make them."""

    def send(self, event: Event | Reject) -> None:
        """Waits while too much is on its way."""

    def flush(self) -> None:
        """Return once all that was sent is stored."""

    def take_lost(self) -> list[str]:
        """The URLs of the fetches that could not be stored since the last call."""

    def read(
        self,
        topics: Sequence[OutputTopic],
        places: Mapping[str, int] = {},
        from_end: bool = False,
    ) -> OutputReader:
        """From `places`, and where they say nothing from the beginning or the end."""

    def share(self, work: Callable[[], str], tell: Callable[[Owns], None], stop: Stop) -> None:
        """Until `stop`, divide the hosts among the fetchers whose `work` has the same name."""
