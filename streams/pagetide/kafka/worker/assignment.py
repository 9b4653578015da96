"""The partitions that a worker holds between two rebalances. One that fails starts again alone."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeVar

from aiokafka.errors import KafkaError

from pagetide.engine.state.store import NewerFormat
from pagetide.kafka.cluster import Place
from pagetide.kafka.errors import KafkaProblem, Refused
from pagetide.kafka.topics import CONSUMED, COPARTITIONED, STATE
from pagetide.kafka.worker.commit import Transactions
from pagetide.kafka.worker.crashes import Crashes
from pagetide.kafka.worker.faust_app.protocols import Membership
from pagetide.kafka.worker.monitoring.logs import traceback_without_values
from pagetide.kafka.worker.partition import Partition, Restoring, Shared, Start
from pagetide.kafka.worker.record_batches import Interrupted
from pagetide.kafka.worker.standby.placement import StateCopy
from pagetide.kafka.worker.storage.database import StateFolder
from pagetide.kafka.worker.storage.topic_set import TopicWatch, resume_offsets
from pagetide.model.limits import MIB

log = logging.getLogger(__name__)

_T = TypeVar("_T")

# How long a commit in flight may hold up a rebalance or a stop. The next owner settles its fate.
_COMMIT_PATIENCE_S = 5.0
# The wait before a restart doubles while a partition keeps failing.
_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.25, 15.0


class Surroundings(NamedTuple):
    """What an assignment needs of its worker. `flowing` is set once the rebalance is over. `teach`
    gives the running partitions the rules and summaries. `fail` takes what no restart mends."""

    app: Membership
    topics: TopicWatch
    folder: StateFolder
    flowing: asyncio.Event
    teach: Callable[[], None]
    fail: Callable[[BaseException], None]


class Assignment:
    def __init__(
        self, epoch: int, numbers: Collection[int], shared: Shared, around: Surroundings
    ) -> None:
        self.epoch = epoch
        self.numbers = sorted(numbers)
        self.restoring: dict[int, Restoring] = {}
        self.running: dict[int, Partition] = {}
        self.has_started = False
        self._shared, self._around = shared, around
        self._config = shared.options.kafka
        self._transactions: dict[int, Transactions] = {}
        self._ends: dict[Place, int] = {}
        # Held while threads open or close producers and databases.
        self._opening = asyncio.Lock()
        self._has_ended = False
        self._restarts: dict[int, asyncio.Task[None]] = {}
        self._failed: dict[int, Partition] = {}
        # For each partition: its last wait, and when that ended.
        self._waits: dict[int, tuple[float, float]] = {}

    @property
    def is_restarting(self) -> bool:
        return bool(self._restarts)

    def places(self, names: Collection[str], numbers: Collection[int] = ()) -> list[Place]:
        return [(self._config.topic(name), n) for name in names for n in numbers or self.numbers]

    async def open(self, numbers: Collection[int] = ()) -> None:
        """Fence the last owners, and only then see how far the changelogs go."""
        topics, numbers = self._around.topics, numbers or self.numbers
        async with self._opening:
            if self._has_ended:
                return
            fresh = {n: Transactions(self._config, n, topics.limits) for n in numbers}
            self._transactions |= fresh
            await _in_threads([each.fence for each in fresh.values()])
            self._ends |= await _asking(partial(topics.ends, self.places(COPARTITIONED, numbers)))
            for number, transactions in fresh.items():
                end = self._ends[self._config.topic(STATE), number]
                changelog = self._shared.topic_set.ids[STATE]
                state = await asyncio.to_thread(self._around.folder.open, changelog, number, end)
                self.restoring[number] = Restoring(transactions, state, end)

    def start(self, reported: Mapping[Place, int]) -> None:
        """Run the restored partitions. `reported` are the consumer group's offsets."""
        starts = {number: self._start_of(number, reported) for number in self.restoring}
        self.has_started = True
        for number, start in starts.items():
            self._run(number, start)

    def restart(self, number: int, error: Exception) -> None:
        """Go back to a partition's last commit. The others, and the group, go on."""
        if isinstance(error, KafkaProblem | NewerFormat):
            self._around.fail(error)
        elif not self._has_ended and number in self.running:
            self._failed[number] = self.running.pop(number)
            self._restarts[number] = asyncio.create_task(self._keep_restarting(number, error))

    def offsets(self, of: Callable[[Partition], Mapping[str, int]]) -> dict[Place, int]:
        return {
            (self._config.topic(name), number): offset
            for number, partition in self.running.items()
            for name, offset in of(partition).items()
        }

    def copies(self) -> dict[int, StateCopy]:
        """One that is still being restored is not warm."""
        return {
            number: StateCopy(number in self.running, True, each.state.restored)
            for number, each in self.restoring.items()
        }

    async def end(self, settle_s: float = 0) -> None:
        """Finish the batches, and let go of the producers and databases."""
        self._has_ended = True
        for restart in self._restarts.values():
            restart.cancel()
        finished = asyncio.gather(*(each.finish(settle_s) for each in self.running.values()))
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.shield(finished), settle_s + _COMMIT_PATIENCE_S)
        for transactions in self._transactions.values():
            transactions.abandon()
        await finished
        await self._close(self.numbers)
        self.restoring.clear()

    def _start_of(
        self, number: int, reported: Mapping[Place, int], attempt: int = 0, faulted: bool = False
    ) -> Start:
        shared, restored = self._shared, self.restoring[number]
        if restored.state.restored < restored.end:
            raise Interrupted("gap", f"partition {number} was not restored to its end")
        places = {name: (self._config.topic(name), number) for name in CONSUMED}
        ends = {name: self._ends[place] for name, place in places.items()}
        known = {name: reported.get(place, 0) for name, place in places.items()}
        offsets = resume_offsets(restored.state, shared.options, shared.topic_set, ends, known)
        crashes = Crashes(restored.state, shared.name, ends, has_faulted=faulted)
        return Start(offsets, crashes, attempt)

    def _run(self, number: int, start: Start) -> None:
        shared, fail = self._shared, partial(self.restart, number)
        cache_bytes = shared.options.cache_mb * MIB // len(self.numbers)
        partition = Partition(number, self.restoring[number], start, shared, cache_bytes, fail)
        self.running[number] = partition
        self._around.teach()

    async def _keep_restarting(self, number: int, error: Exception) -> None:
        attempt, faulted = self._failed[number].attempt + 1, not isinstance(error, Interrupted)
        while not isinstance(error, KafkaProblem | NewerFormat):
            cause = error.cause if isinstance(error, Interrupted) else "fault"
            why = traceback_without_values(error) if cause == "fault" else error
            log.warning("Partition %d goes back to its last commit (%s): %s", number, cause, why)
            self._shared.metrics.retries.labels(cause).inc()
            try:
                if cause == "too_large":
                    refused = self._transactions[number].limits
                    await _asking(partial(self._around.topics.lower_limits, refused))
                await self._restore_again(number, attempt, faulted)
                return
            except KafkaError as failure:
                error = Interrupted("kafka", str(failure))
            except Exception as failure:
                error = failure
        self._around.fail(error)

    async def _restore_again(self, number: int, attempt: int, faulted: bool) -> None:
        app, inputs = self._around.app, self.places(CONSUMED, [number])
        await self._around.flowing.wait()
        await app.halt(inputs)
        await asyncio.shield(self._close([number]))
        await self._wait(number)
        # Only a member of the group's present generation can commit offsets. One that has lost
        # the partition must not fence its new owner, and is sent into the rebalance instead.
        reported = dict.fromkeys(inputs, 0) | await app.group_offsets(inputs)
        await app.report(reported)
        await asyncio.shield(self.open([number]))
        restoring, changelog = self.restoring[number], (self._config.topic(STATE), number)
        async for record_batch in app.read(changelog, restoring.state.restored, restoring.end):
            restoring.restore(record_batch)
        start = self._start_of(number, reported, attempt, faulted)
        offsets = {(self._config.topic(name), number): at for name, at in start.offsets.items()}
        self._run(number, start)
        del self._restarts[number]
        try:
            await app.seek(offsets, attempt)
        except Exception as error:
            self.restart(number, error)
        log.info("Partition %d runs again", number)

    async def _wait(self, number: int) -> None:
        last_s, ended = self._waits.get(number, (0.0, 0.0))
        is_again = time.monotonic() - ended < 2 * _LONGEST_WAIT_S
        wait_s = min(max(2 * last_s * is_again, _FIRST_WAIT_S), _LONGEST_WAIT_S)
        await asyncio.sleep(wait_s)
        self._waits[number] = wait_s, time.monotonic()

    async def _close(self, numbers: Collection[int]) -> None:
        async with self._opening:
            producers = [self._transactions[n] for n in numbers if n in self._transactions]
            for each in producers:
                each.abandon()
            for number in self._failed.keys() & numbers:
                await self._failed.pop(number).finish()
            states = [self.restoring[n].state for n in numbers if n in self.restoring]
            await _in_threads([each.close for each in producers] + [s.close for s in states])


async def _asking(call: Callable[[], _T]) -> _T:
    """Ask the cluster. That it does not answer is no reason to stop."""
    try:
        return await asyncio.to_thread(call)
    except Refused:
        raise
    except KafkaProblem as problem:
        raise Interrupted("kafka", str(problem)) from None


async def _in_threads(calls: Collection[Callable[[], object]]) -> None:
    """Run all to their end, and then raise the first error."""
    for result in await asyncio.gather(*map(asyncio.to_thread, calls), return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
