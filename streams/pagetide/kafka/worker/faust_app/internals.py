"""Every reach into the internals of Faust and aiokafka but the assignor, each with its reason.

They are why the versions of both are pinned. tests/kafka/worker/test_faust_internals.py and the
chaos suite cover what would go wrong without them.
"""

import asyncio
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Iterable,
    Iterator,
    Mapping,
)
from contextlib import suppress
from typing import Any, TypeVar, cast

import faust
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.consumer import fetcher as fetching
from aiokafka.errors import KafkaError
from aiokafka.record.memory_records import _MemoryRecordsPy
from faust.app.base import BootStrategy
from faust.tables.manager import TableManager
from faust.tables.recovery import RebalanceAgain, Recovery
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, EventT
from faust.types.tuples import Message
from mode.utils.queues import FlowControlEvent

from pagetide.kafka.cluster import Place
from pagetide.kafka.worker.decoding import Record, records_of
from pagetide.kafka.worker.faust_app.assignor import WarmAssignor
from pagetide.kafka.worker.faust_app.protocols import Owner
from pagetide.kafka.worker.record_batches import Interrupted, RecordBatch
from pagetide.model.limits import MIB

_T = TypeVar("_T")

_RECORD_BATCH_BYTES = MIB // 2
_READ_BYTES = 2 * MIB
# What a record weighs in memory, besides its value.
_RECORD_BYTES = 200
_QUEUED_RECORD_BATCHES = 2
_WAIT_S = 0.05


class _FlowControl(FlowControlEvent):
    def resume(self) -> None:
        """Resuming clears the queues, and Faust resumes again when input already waits in them."""
        if not self.is_active():
            super().resume()


class _DecodedBatch:
    """One of Kafka's batches as aiokafka sees it, but with its records from our decoder."""

    def __init__(self, batch: Any, data: memoryview) -> None:
        self._batch, self._data = batch, data

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batch, name)

    def __iter__(self) -> Iterator[Record]:
        return records_of(self._data)

    def __next__(self) -> Any:
        """Only for the marker of a transaction."""
        return next(self._batch)


class _DecodedBatches(_MemoryRecordsPy):  # type: ignore[misc]
    def next_batch(self) -> Any:
        data = self._next_slice
        batch = super().next_batch()
        return _DecodedBatch(batch, data) if data[self.MAGIC_OFFSET] >= 2 else batch


class _DecodedRecords(fetching.PartitionRecords):  # type: ignore[misc]
    def _consumer_record(self, tp: TP, record: Any) -> Record:
        return Record(record.offset, record.key, record.value)


class _BatchReader(driver.AIOKafkaConsumerThread):
    """Reads record batches, on the consumer's own thread.

    Faust hands on single messages, at 180 µs each, in queues bounded by count and not by size.
    It also never learns of the markers that end transactions, so a restore would never finish,
    and the lag never reach 0.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        # Only partitions that we have positioned since the last rebalance are read.
        self._next: dict[TP, int] = {}
        self._attempts: dict[TP, int] = {}

    async def on_start(self) -> None:
        """Faust offers read_committed only with its own transactions, and long-polls for 1.5 s,
        during which a busy partition on the same broker can't be fetched."""
        fetching.MemoryRecords, fetching.PartitionRecords = _DecodedBatches, _DecodedRecords
        self._consumer = consumer = self._create_consumer(loop=self.thread_loop)
        consumer._isolation_level = "read_committed"
        consumer._fetch_max_wait_ms = int(_WAIT_S * 1000)
        await consumer.start()

    async def on_thread_stop(self) -> None:
        """With no broker, aiokafka's stop raises the cancellation of its own fetch."""
        with suppress(asyncio.CancelledError):
            await super().on_thread_stop()

    def on_crash(self, msg: str, *fmt: Any, **kwargs: Any) -> None:
        """Faust would print a traceback. The owner gets the error anyway."""

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self._next.clear()
        await super().on_partitions_revoked(revoked)

    async def _seek_wait(
        self, consumer: AIOKafkaConsumer, partitions: Mapping[Any, int], attempt: int = 0
    ) -> None:
        for place, offset in _assigned(consumer, partitions).items():
            consumer.seek(place, offset)
            self._next[TP(*place)], self._attempts[TP(*place)] = offset, attempt

    async def halt(self, places: Iterable[Place]) -> None:
        for place in places:
            self._next.pop(TP(*place), None)

    async def run(self, call: Callable[[AIOKafkaConsumer], Coroutine[Any, Any, _T]]) -> _T:
        """Faust's own way onto the thread has two lanes, which a wait for Kafka would block."""
        running = asyncio.run_coroutine_threadsafe(call(self._ensure_consumer()), self.thread_loop)
        return await asyncio.wrap_future(running)

    async def read(self, consumer: AIOKafkaConsumer, wanted: set[TP]) -> list[RecordBatch]:
        fetcher = consumer._fetcher
        _check_group(consumer._coordinator)
        if fetcher.error_future.done():
            fetcher.error_future.result()
        with fetcher._subscriptions.fetch_context():
            if record_batches := self._take(fetcher, wanted):
                return record_batches
            await asyncio.wait([arrival := fetcher._create_fetch_waiter()], timeout=_WAIT_S)
            arrival.cancel()
            return self._take(fetcher, wanted)

    def _take(self, fetcher: Any, wanted: set[TP]) -> list[RecordBatch]:
        record_batches, room = [], _READ_BYTES
        for tp in [tp for tp in fetcher._records if tp in wanted and tp in self._next]:
            if room <= 0:
                break
            fetched = fetcher._records.pop(tp)
            if isinstance(fetched, fetching.FetchError):
                fetched.check_raise()
            if fetched.check_assignment(tp):
                place = fetched._assignment.state_value(tp)
                first, records, size = place.position, [], 0
                while size < _RECORD_BATCH_BYTES and (record := fetched.getone()):
                    records.append(record)
                    fields = (field for field in record[1:] if isinstance(field, bytes))
                    size += sum(map(len, fields)) + _RECORD_BYTES
                epoch, start, end = self.app.rebalancing_count, self._next[tp], place.position
                record_batches.append(
                    RecordBatch(
                        tp.topic,
                        tp.partition,
                        epoch,
                        start,
                        first,
                        end,
                        records,
                        self._attempts[tp],
                    )
                )
                self._next[tp], room = end, room - size
            if fetched.has_more():
                fetcher._records[tp] = fetched  # last in line
            else:
                fetcher._notify(fetcher._wait_consume_future)
        return record_batches


def _assigned(consumer: AIOKafkaConsumer, offsets: Mapping[Any, int]) -> dict[TopicPartition, int]:
    """Faust deals a topic out by itself while only some workers read it, as in a rolling upgrade.
    A partition of it that is not with its namesakes waits until the upgrade is over."""
    own = consumer.assignment()
    return {TopicPartition(*place): at for place, at in offsets.items() if tuple(place) in own}


def _check_group(coordinator: Any) -> None:
    """aiokafka halts on an error of the group until it is collected, which Faust never does."""
    try:
        coordinator.check_errors()
    except KafkaError as error:
        # The plain class stands for an answer that it did not expect, such as "still loading".
        if type(error) is not KafkaError or coordinator._coordination_task.done():
            raise
        coordinator.request_rejoin()


class _Consumer(driver.Consumer):
    app: "App"
    _thread: _BatchReader

    def _new_consumer_thread(self) -> _BatchReader:
        return _BatchReader(self, loop=self.loop, beacon=self.beacon)

    async def _drain_messages(self, fetcher: Any) -> None:
        """Each record batch is one message to Faust, with the last offset that it covers."""
        app, reader = self.app, self._thread
        while not (self.should_stop or fetcher.should_stop):
            crowded = any(q.qsize() >= _QUEUED_RECORD_BATCHES for q in app.flow_control._queues)
            if crowded:
                await asyncio.sleep(_WAIT_S / 10)
                continue
            # It reads also with nothing to want: aiokafka leaves the group if it isn't polled.
            wanted = set(self._active_partitions) if self.flow_active else set()
            for record_batch in await reader.run(lambda kafka: reader.read(kafka, wanted)):  # noqa: B023
                if self.flow_active and record_batch.epoch == app.rebalancing_count:
                    await self.callback(_message(record_batch, app.consumer_generation_id))

    async def perform_seek(self) -> None:
        """The offsets in the state are the truth. Faust would go to those of the group."""
        offsets = await self.app.owner.restored()
        await self.seek_wait({TP(*place): offset for place, offset in offsets.items()})

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust would log that a partition is stuck because it has committed nothing itself."""

    verify_recovery_event_path = verify_event_path


def _message(record_batch: RecordBatch, generation: int) -> Message:
    value: Any = record_batch
    place = (record_batch.topic, record_batch.partition, record_batch.end - 1)
    return Message(*place, 0, 0, None, None, value, None, 0, 0, generation_id=generation)


class _Recovery(Recovery):
    app: "App"
    _revoked = False

    def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self._revoked = True
        super().on_partitions_revoked(revoked)

    async def on_rebalance(
        self, assigned: set[TP], revoked: set[TP], newly_assigned: set[TP], generation_id: int = 0
    ) -> None:
        """Fencing must come before the restore, and Faust's signal comes after its start. It
        runs as a task, because no heartbeat is sent until this returns."""
        epoch, restore = self.app.rebalancing_count, super().on_rebalance
        share = cast(WarmAssignor, self.app.assignor).share

        async def fence_then_restore() -> None:
            opened = await self.app.owner.assigned(epoch, assigned, share)
            if opened and epoch == self.app.rebalancing_count:
                self._revoked = False
                await restore(assigned, revoked, newly_assigned, generation_id)

        self.add_future(fence_then_restore())

    async def _wait(self, coro: Any, timeout: Any = None) -> None:
        """A step of the restore. Faust takes a timeout for a stop, and never restores again; it
        crashes on a broker's error; and it goes on with partitions that have been revoked."""
        try:
            await super()._wait(coro)
        except KafkaError as error:
            self._revoked = True
            self.app.owner.fail(Interrupted("kafka", f"could not restore the state: {error}"))
        if self._revoked:
            await super()._wait(asyncio.Event().wait())
            raise RebalanceAgain


class StateTables(TableManager):
    async def on_start(self) -> None:
        """With our recovery, and without Faust's second of sleep. Faust would read only after the
        first assignment, so a group that refuses the worker would leave it waiting in silence."""
        self._recovery = _Recovery(self.app, self, beacon=self.beacon, loop=self.loop)
        await self._update_channels()
        await self._recovery.start()
        await cast(App, self.app)._fetcher.start()


class StateTable(faust.Table[bytes, bytes]):
    """The table that Faust restores from the changelog, into the owner's databases.

    Faust's own store writes a batch and its offset apart, gives each partition 2 GiB of cache,
    and stays down on a damaged database. Its restore also ignores a write that fails.
    """

    app: "App"

    def persisted_offset(self, tp: TP) -> int:
        return self.app.owner.restored_to(tp.partition) - 1

    async def on_changelog_event(self, event: EventT[Any]) -> None:
        self.app.owner.restore(cast(RecordBatch, event.value))

    def apply_changelog_batch(self, batch: Iterable[EventT[Any]]) -> None:
        """Each record batch was written as it came."""


class RecordBatchSchema(faust.Schema[bytes, Any]):
    def loads_value(self, app: Any, message: Message, **_: Any) -> Any:
        return message.value


class App(faust.App):
    """The Membership. It sends nothing itself, and tells `owner` what happens to its partitions."""

    owner: Owner

    def serve(self, owner: Owner) -> None:
        self.owner = owner
        cast(WarmAssignor, self.assignor).offer = owner.offer
        self.boot_strategy = BootStrategy(self, enable_kafka_producer=False)
        self.flow_control = _FlowControl(loop=self.loop)
        self.transport.Consumer = _Consumer  # type: ignore[misc]

    def rejoin(self) -> None:
        reader = self._reader
        reader.thread_loop.call_soon_threadsafe(
            reader._ensure_consumer()._coordinator.request_rejoin
        )

    async def group_offsets(self, places: Iterable[Place]) -> dict[Place, int]:
        asked = [TopicPartition(*place) for place in places]
        found = await self._reader.run(
            lambda kafka: kafka._coordinator.fetch_committed_offsets(asked)
        )
        return {tp: max(0, committed.offset) for tp, committed in found.items()}

    def report(self, offsets: Mapping[Place, int]) -> Awaitable[None]:
        """Faust's own commit ends the app on any failure."""
        return self._reader.run(lambda kafka: kafka.commit(_assigned(kafka, offsets)))

    def halt(self, places: Iterable[Place]) -> Awaitable[None]:
        return self._reader.run(lambda _: self._reader.halt(places))

    def seek(self, offsets: Mapping[Place, int], attempt: int) -> Awaitable[None]:
        return self._reader.run(lambda kafka: self._reader._seek_wait(kafka, offsets, attempt))

    async def read(self, place: Place, start: int, end: int) -> AsyncIterator[RecordBatch]:
        reader, wanted = self._reader, {TP(*place)}
        await self.seek({place: start}, 0)
        while start < end:
            for record_batch in await reader.run(lambda kafka: reader.read(kafka, wanted)):
                yield record_batch
                start = record_batch.end

    async def _on_partitions_revoked(self, revoked: set[TP]) -> None:
        await super()._on_partitions_revoked(revoked)
        try:
            await self.owner.revoked()
        except Exception as error:  # aiokafka would log it and go on
            self.owner.fail(error)

    def on_rebalance_end(self) -> None:
        super().on_rebalance_end()
        self.owner.resumed()

    def _crash(self, reason: BaseException) -> None:
        """A crashed app only sets a flag, which Faust's own command line would watch."""
        super()._crash(reason)
        self.loop.call_soon_threadsafe(self.owner.fail, reason)

    def _create_directories(self) -> None:
        """Faust keeps no files here."""

    @property
    def _reader(self) -> _BatchReader:
        reader: _BatchReader = self.consumer._thread  # type: ignore[attr-defined]
        return reader
