"""A worker's standby copies. They go on through rebalances, for as long as they stay its own."""

import asyncio
import logging
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from pagetide.kafka.cluster import Place, connect, log_offsets
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.topics import STATE
from pagetide.kafka.worker.record_batches import Interrupted
from pagetide.kafka.worker.standby.follower import Standby
from pagetide.kafka.worker.standby.placement import Share, StateCopy
from pagetide.kafka.worker.storage.database import State, StateFolder

log = logging.getLogger(__name__)


class Standbys:
    """For the loop, but `copies` may be called from any thread."""

    def __init__(
        self,
        config: KafkaConfig,
        folder: StateFolder,
        changelog_id: str,
        fail: Callable[[BaseException], None],
    ) -> None:
        self._config, self._folder, self._changelog_id = config, folder, changelog_id
        loop = asyncio.get_running_loop()
        self._fail = lambda error: loop.call_soon_threadsafe(fail, error)
        self._following: dict[int, Standby] = {}
        self._awaited: Collection[int] = ()

    async def keep(self, share: Share) -> None:
        """Follow these and no others. Once this returns, the others' databases can be opened."""
        self._awaited = share.awaited
        if ended := self._following.keys() - set(share.standbys):
            for number in ended:
                self._following[number].stop()
            for number in ended:
                await asyncio.to_thread(self._following[number].join)
                del self._following[number]
        if new := sorted(set(share.standbys) - self._following.keys()):
            log.info("Keeping standbys of partitions %s", share.standbys)
            for n in new:
                self._following[n] = Standby(self._config, n, partial(self._open, n), self._fail)

    def take_warmed_up(self) -> bool:
        """True once, when all that are to move here have caught up."""
        if not self._awaited or not all(self._following[n].is_warm for n in self._awaited):
            return False
        self._awaited = ()
        return True

    def copies(self) -> dict[int, StateCopy]:
        """With those that only lie in the folder, as after a restart."""
        stored = self._folder.offsets(self._changelog_id)
        return {n: StateCopy(offset=offset) for n, offset in stored.items()} | {
            n: StateCopy(each.is_warm, offset=each.offset)
            for n, each in dict(self._following).items()
            if each.state
        }

    def offsets(self) -> dict[Place, int]:
        return {(self._config.topic(STATE), n): each.offset for n, each in self._following.items()}

    def paths(self) -> list[Path]:
        return [self._folder.path_of(self._changelog_id, number) for number in self._following]

    def _open(self, number: int) -> State:
        place = self._config.topic(STATE), number
        try:
            end = log_offsets(connect(self._config), [place], "latest")[place]
        except KafkaProblem as problem:
            raise Interrupted("kafka", str(problem)) from None
        return self._folder.open(self._changelog_id, number, end)
