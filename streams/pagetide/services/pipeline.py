"""What the parts need of a pipeline."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import closing
from threading import Event as Stop
from typing import Protocol

from pagetide.local.reading import OutputMessage, OutputReader
from pagetide.model.events import Event
from pagetide.model.outputs import OutputTopic
from pagetide.model.records import Reject
from pagetide.services.running import in_thread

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


async def follow(
    pipeline: Pipeline,
    topics: Sequence[OutputTopic],
    take: Callable[[Sequence[OutputMessage], bool], Coroutine[None, None, None]],
) -> None:
    """Give `take` each batch from the beginning, and whether the end has been reached."""
    loop = asyncio.get_running_loop()

    def read(stop: Stop) -> None:
        with closing(pipeline.read(topics)) as reader:
            while not stop.is_set():
                batch = reader.poll(0.2)
                asyncio.run_coroutine_threadsafe(take(batch, reader.caught_up), loop).result()

    await in_thread(read)
