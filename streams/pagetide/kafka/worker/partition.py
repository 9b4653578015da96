"""One run of a partition: restored, then applying input and committing it until it ends."""

import asyncio
import logging
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeVar

import msgspec

from pagetide.engine.shard import Shard
from pagetide.kafka.cluster import Place
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.topics import FETCHES, SITE_REPORTS, STATE
from pagetide.kafka.worker.commit import Transactions
from pagetide.kafka.worker.crashes import STRIKES, Crashes
from pagetide.kafka.worker.decoding import Record
from pagetide.kafka.worker.engine_thread import EngineThread
from pagetide.kafka.worker.faults import FaultGuard, place_of
from pagetide.kafka.worker.inputs.feed import Extent, Fed, Feed
from pagetide.kafka.worker.inputs.read_ahead import ReadAhead
from pagetide.kafka.worker.intake import Changes, Intake
from pagetide.kafka.worker.monitoring.metrics import Metrics
from pagetide.kafka.worker.options import WorkerOptions
from pagetide.kafka.worker.record_batches import Interrupted, RecordBatch
from pagetide.kafka.worker.storage import parts
from pagetide.kafka.worker.storage.database import State
from pagetide.kafka.worker.storage.topic_set import OFFSETS_KEY, TOPIC_SET_KEY, TopicSet
from pagetide.model.errors import BadInput
from pagetide.model.limits import MIB
from pagetide.model.records import Source
from pagetide.model.settings import LEAST_PROFILE_EVERY_S
from pagetide.rules.index import RuleIndex

log = logging.getLogger(__name__)

_T = TypeVar("_T")

_BATCH_BYTES = 4 * MIB
_TICK_S = 1.0
# Once the input has paused for this long, profiles need not wait until they are due, unless
# the operator has asked for fewer.
_QUIET_S = 2.0
_SETTLE_PAGES = 200
# How long one partition keeps the engine's thread from the others, and from commits.
_SLICE_S = 0.02
_SLOW_S = 2.0


@dataclass(frozen=True)
class Shared:
    """What the partitions of a worker have in common. `name` is that of this process alone."""

    options: WorkerOptions
    topic_set: TopicSet
    metrics: Metrics
    guard: FaultGuard
    engine: EngineThread
    bodies: ReadAhead | None = None
    # The partitions of other programs' topics, as last seen.
    extents: dict[Place, Extent] = field(default_factory=dict)
    name: str = field(default_factory=lambda: uuid.uuid4().hex)


class Restoring:
    """A partition that is fenced, and catches up with its changelog, which ends at `end`."""

    def __init__(self, transactions: Transactions, state: State, end: int) -> None:
        self.transactions = transactions
        self.state = state
        self.end = end

    def restore(self, record_batch: RecordBatch) -> None:
        needed = self.state.restored
        if record_batch.start > needed or record_batch.first < record_batch.start:
            raise Interrupted("gap", f"{record_batch.topic} did not go on from offset {needed}")
        writes = {}
        for offset, key, value in record_batch.records:
            if isinstance(value, BadInput):
                source = Source(record_batch.topic, record_batch.partition, offset)
                raise KafkaProblem(f"the state at {place_of(source)} can't be read: {value}")
            if key and offset >= needed:
                writes[key] = value
        if record_batch.end > needed:
            self.state.write(writes, record_batch.end)


class Start(NamedTuple):
    """Where a run begins in each input. `attempt` counts the partition's restarts."""

    offsets: dict[str, int]
    crashes: Crashes
    attempt: int


class _Broken(Exception):
    """An earlier call has failed, and has been reported."""


class Partition:
    """The engine goes on while one batch is being committed. `fail` gets the error that ends the
    run. Methods that take or drain are for the engine's thread, and all others for the loop."""

    def __init__(
        self,
        number: int,
        restored: Restoring,
        start: Start,
        shared: Shared,
        cache_bytes: int,
        fail: Callable[[Exception], None],
    ) -> None:
        self._number, self._shared, self._fail = number, shared, fail
        self._transactions, self._state = restored.transactions, restored.state
        self._limits = limits = restored.transactions.limits
        self._shard = Shard(
            shared.options.settings, self._state, number, cache_bytes, forwards_reports=True
        )
        self._intake = Intake(
            self._shard,
            self._state,
            number,
            shared.topic_set.partitions,
            shared.guard,
            limits,
            shared.bodies,
        )
        self.feed = Feed(number, shared.options, shared.metrics.note_expired)
        self._inputs = {each.name: each for each in shared.options.inputs}
        self.applied, self._crashes, self.attempt = start
        # Empty until the first commit has tied the state to the topics.
        self.committed: dict[str, int] = {}
        self._lessons: deque[tuple[Mapping[int, bytes], RuleIndex]] = deque(maxlen=1)
        self._unflushed: Counter[str] = Counter()
        self._has_input = False
        self._input_at = 0.0
        # Whether the last tick has left profiles to publish.
        self._has_backlog = False
        self._open = True
        self._broken = False
        self._error: Exception | None = None
        self._settle_until = 0.0
        self._work = asyncio.Event()
        self._hurry = asyncio.Event()
        self._drained = asyncio.Event()
        self._next_commit = asyncio.Event()
        self._committer = asyncio.create_task(self._keep_committing())
        self._feeder = asyncio.create_task(self._keep_feeding())

    async def apply(self, topic: str, record_batch: RecordBatch) -> None:
        """Step 2, for a record batch of the input with the short name `topic`."""
        try:
            await self._apply(topic, record_batch)
        except Exception as error:
            self._break(error)

    def learn(self, summaries: Mapping[int, bytes], rules: RuleIndex) -> None:
        self._lessons.append((dict(summaries), rules))

    async def finish(self, settle_s: float = 0) -> None:
        """Commit what has been applied, and spend up to `settle_s` on pending profiles."""
        self._settle_until = time.monotonic() + settle_s
        self._close()
        await asyncio.shield(self._committer)
        await asyncio.shield(self._feeder)
        await self._shared.engine.run(lambda: None)  # a call may still be using the state
        if isinstance(self._error, KafkaProblem) and self._crashes.is_searching:
            # A missing ACL or a full disk must not count against the message in hand.
            await asyncio.to_thread(self._transactions.last_words, self._crashes.leave())

    async def _apply(self, topic: str, record_batch: RecordBatch) -> None:
        if not self._open or record_batch.attempt != self.attempt:
            return
        self._check_order(topic, record_batch)
        if not self.committed:
            await self._flush()  # so that a death from here on is noticed
        records = deque(each for each in record_batch.records if each.offset >= self.applied[topic])
        while records and self._open:
            step = self._crashes.step(topic, records[0].offset)
            if step == 1:
                await self._apply_alone(topic, records)
            else:
                await self._apply_some(topic, records, step)
        if self._open:
            self.applied[topic] = max(self.applied[topic], record_batch.end)
            self._work.set()

    async def _apply_some(self, topic: str, records: deque[Record], step: int | None) -> None:
        most = step - self._unflushed[topic] if step else len(records)
        async with self._shared.engine.alone:
            taking = self._on_engine(partial(self._take_some, topic, records, most))
        self._unflushed[topic] += await taking
        self._work.set()
        if step and self._unflushed[topic] >= step:
            await self._flush()
            self._unflushed[topic] = 0
        elif self._open and self._intake.pending_bytes > _BATCH_BYTES:
            self._drained.clear()
            self._hurry.set()
            await self._drained.wait()

    async def _apply_alone(self, topic: str, records: deque[Record]) -> None:
        async with self._shared.engine.alone:
            refusal = None
            if await self._on_engine(partial(self._crashes.suspect, topic, records[0].offset)):
                await self._flush()
            else:
                why = f"it was set aside after it had stopped {STRIKES} runs of its partition"
                log.error("%s: %s", place_of(self._source(topic, records[0])), why)
                refusal = BadInput("internal", why)
            await self._on_engine(partial(self._take_some, topic, records, 1, refusal))
            await self._flush()

    def _take_some(
        self, topic: str, records: deque[Record], most: int, refusal: BadInput | None = None
    ) -> int:
        now, taken = time.time(), 0
        began = last = time.monotonic()
        while records and taken < most and self._open and last < began + _SLICE_S:
            if self._shared.bodies and topic == FETCHES:
                self._shared.bodies.expect(self._number, records)
            record = records.popleft()
            source, value = self._source(topic, record), record.value
            if isinstance(value, BadInput):
                self._intake.take(topic, source, b"", now, value)
            else:
                self._intake.take(topic, source, value or b"", now, refusal)
            self._crashes.passed(topic)
            self.applied[topic], self._has_input, taken = record.offset + 1, True, taken + 1
            took, last = time.monotonic() - last, time.monotonic()
            if took > _SLOW_S:
                log.warning("%s took %.1f s", place_of(source), took)
            if self._intake.pending_bytes > _BATCH_BYTES:
                break
        return taken

    def _source(self, topic: str, record: Record) -> Source:
        return Source(self._shared.options.kafka.topic(topic), self._number, record.offset)

    def _check_order(self, topic: str, record_batch: RecordBatch) -> None:
        """Skipping by offset would lose a dropped record batch for good, so none may pass."""
        needed, where = self.applied[topic], f"{record_batch.topic} partition {self._number}"
        if record_batch.start > needed or record_batch.first < record_batch.start:
            raise Interrupted("gap", f"{where} did not go on from offset {needed}")
        if record_batch.first > needed > 0:
            self._shared.metrics.note_expired(topic, where, needed, record_batch.first)

    async def _flush(self) -> None:
        """Wait until all so far is committed, or the run has ended."""
        if self._open:
            self._work.set()
            self._hurry.set()
            await self._next_commit.wait()

    async def _keep_feeding(self) -> None:
        shared = self._shared
        try:
            while self._open and self._inputs:
                if new := self.feed.unread(shared.extents, shared.topic_set.partitions):
                    starts = await self._on_engine(partial(self.feed.starts, new, self._state))
                    await self._on_engine(partial(self._intake.relay, {}, Fed([], starts)))
                    await asyncio.to_thread(self.feed.add, starts)
                if (fed := await asyncio.to_thread(self.feed.poll)).positions and self._open:
                    await self._commit_fed(fed)
                    self.feed.committed |= fed.positions if self._open else {}
        except Exception as error:
            self._break(error)
        finally:
            await asyncio.to_thread(self.feed.close)

    async def _commit_fed(self, fed: Fed) -> None:
        """Step 2 for other programs' topics. It ends with the commit that holds them."""
        async with self._shared.engine.alone:
            relaying = self._on_engine(partial(self._intake.relay, self._inputs, fed))
        await relaying
        if self._intake.pending_bytes > _BATCH_BYTES / 2:
            self._hurry.set()
        self._work.set()
        await self._next_commit.wait()

    async def _keep_committing(self) -> None:
        try:
            await self._commit()
            tick_at, prodded = 0.0, time.time() // self._limits.prod_s
            while self._open:
                began = time.monotonic()
                is_due = began >= tick_at or self._has_backlog
                tick_at = began + _TICK_S if is_due else tick_at
                ticks = is_due and not self._shared.engine.alone.locked()
                await self._commit(self._tick if ticks else None)
                if prodded != (prodded := time.time() // self._limits.prod_s):
                    await asyncio.to_thread(
                        self._transactions.prod, self._shared.topic_set.partitions
                    )
                if ticks and self._has_backlog:
                    continue
                await _wait(self._hurry, began + self._shared.options.batch_interval)
                await _wait(self._work, tick_at)
            await self._on_engine(self._crashes.leave)
            if self._settle_until > time.monotonic():
                await self._on_engine(self._shard.send_ready_notices)
            more = True
            while more:
                in_time = time.monotonic() < self._settle_until
                more = in_time and await self._on_engine(self._settle)
                await self._commit()
        except Exception as error:
            self._break(error)

    def _tick(self) -> None:
        self._has_backlog = self._shard.tick(time.time())
        is_prompt = self._shared.options.settings.profile_every_s <= LEAST_PROFILE_EVERY_S
        if is_prompt and not self._has_input and time.monotonic() > self._input_at + _QUIET_S:
            self._has_backlog = self._settle()

    def _settle(self) -> bool:
        return self._shard.settle(time.time(), _SETTLE_PAGES)

    async def _commit(self, first: Callable[[], None] | None = None) -> None:
        done = self._next_commit
        if self._open:
            self._work.clear()
            self._hurry.clear()
            self._next_commit = asyncio.Event()
        try:
            changes, offsets = await self._on_engine(partial(self._drain, first))
            self._drained.set()
            if changes.writes:
                began = time.monotonic()
                end = await asyncio.to_thread(self._transact, changes)
                self._shared.metrics.count_commit(changes, time.monotonic() - began)
                end = max(end, self._state.restored)
                await self._on_engine(partial(self._state.write, changes.writes, end))  # step 5
            self.committed = offsets
        except Exception as error:
            self._break(error)  # before those who wait go on
            raise
        finally:
            done.set()

    def _drain(self, first: Callable[[], None] | None) -> tuple[Changes, dict[str, int]]:
        """The batch, which has no writes if it needs no transaction, and the offsets to report."""
        if first:
            first()
        changes, offsets = self._intake.drain(), dict(self.applied)
        has_input, self._has_input = self._has_input, False
        if has_input:
            self._input_at = time.monotonic()
        writes = changes.writes | self._crashes.drain(offsets)
        if not self.committed:
            writes[TOPIC_SET_KEY] = msgspec.json.encode(self._shared.topic_set)
        # Markers alone need no transaction, which would only make more of them.
        if has_input or writes or changes.messages:
            writes[OFFSETS_KEY] = msgspec.json.encode(offsets)
            size = min(self._limits.room(STATE), parts.PART_BYTES)
            writes = self._state.unconfirmed = parts.split(writes, self._state.record, size)
        # Whoever waits for a lag of 0 should find a notice that is about to be sent.
        offsets[SITE_REPORTS] = max(offsets[SITE_REPORTS] - self._shard.has_notices_ready, 0)
        return changes._replace(writes=writes), offsets

    def _transact(self, changes: Changes) -> int:
        self._transactions.send(changes.writes, changes.messages)  # step 3
        return self._transactions.commit()  # step 4

    def _on_engine(self, call: Callable[[], _T]) -> "asyncio.Future[_T]":
        """After a failure no later call runs: the engine may hold half of an event."""

        def guarded() -> _T:
            if self._broken:
                raise _Broken
            try:
                if self._lessons:
                    summaries, rules = self._lessons.pop()
                    self._shard.learn(summaries)
                    self._shard.use_rules(rules)
                return call()
            except Exception:
                self._broken = True
                raise

        return self._shared.engine.run(guarded)

    def _break(self, error: Exception) -> None:
        self._broken = True
        self._close()
        if self._error is None and not isinstance(error, _Broken):
            self._error = error
            self._fail(error)

    def _close(self) -> None:
        self._open = False
        for event in (self._work, self._hurry, self._drained, self._next_commit):
            event.set()


async def _wait(event: asyncio.Event, until: float) -> None:
    if not event.is_set():
        with suppress(TimeoutError):
            async with asyncio.timeout(until - time.monotonic()):
                await event.wait()
