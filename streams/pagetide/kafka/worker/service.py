"""A running worker: it follows the group's rebalances, and decides between retry and exit."""

import asyncio
import logging
import signal
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from aiokafka.errors import KafkaError

from pagetide.engine.state.store import NewerFormat
from pagetide.kafka.cluster import Place, connect
from pagetide.kafka.errors import KafkaProblem, Refused
from pagetide.kafka.topics import CONSUMED, FETCHES, STATE, ensure_topics
from pagetide.kafka.worker.assignment import Assignment, Surroundings
from pagetide.kafka.worker.engine_thread import EngineThread
from pagetide.kafka.worker.faults import FaultGuard
from pagetide.kafka.worker.faust_app.build import build_app
from pagetide.kafka.worker.inputs.read_ahead import ReadAhead
from pagetide.kafka.worker.live_rules import LiveRules
from pagetide.kafka.worker.monitoring.metrics import Metrics
from pagetide.kafka.worker.options import WorkerOptions
from pagetide.kafka.worker.partition import Shared
from pagetide.kafka.worker.record_batches import Interrupted, RecordBatch
from pagetide.kafka.worker.sizes.topic_limits import read_limits
from pagetide.kafka.worker.standby.placement import Offer, Share, StateCopy
from pagetide.kafka.worker.standby.standbys import Standbys
from pagetide.kafka.worker.storage.database import StateFolder
from pagetide.kafka.worker.storage.topic_set import TopicWatch, check_changelog, read_topic_set
from pagetide.kafka.worker.summaries import Summaries
from pagetide.local.listening import CannotListen, listen, serving
from pagetide.local.probes import probes
from pagetide.model.settings import DEFAULT_VISITOR_KEY

log = logging.getLogger(__name__)

_FIRST_CONTACT_S = 20.0
_RETRY_AFTER_S = 1.0
_REPORT_EVERY_S = 0.2
_RULES_EVERY_S = 0.5
_INSPECT_EVERY_S = 5.0
# A stop takes at most the sum of these, which is within the 30 s that Kubernetes allows.
_SETTLE_S = 5.0
_FINISH_S = 15.0
_LEAVE_S = 5.0


class Worker:
    def __init__(self, options: WorkerOptions) -> None:
        self._options = options
        self._metrics = Metrics(self.is_ready)
        self._engine = EngineThread()
        self._assignment: Assignment | None = None
        self._assigned_at = 0.0
        # The partitions of the last assignment, as they were left.
        self._left: dict[int, StateCopy] = {}
        self._reported: dict[Place, int] = {}
        self._retrying: asyncio.TimerHandle | None = None
        self._flowing = asyncio.Event()
        self._handover = asyncio.Lock()
        self._stopping = asyncio.Event()
        self._error: BaseException | None = None

    async def run(self) -> None:
        """Work until SIGTERM or SIGINT. Raises what made it stop otherwise."""
        options, loop = self._options, asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._stopping.set)
        # Each partition commits on a thread, and none must wait for another's.
        loop.set_default_executor(ThreadPoolExecutor(1024))
        self._folder = StateFolder(options.data)
        try:
            listener = listen(options.host, options.port)
        except CannotListen as problem:
            raise KafkaProblem(str(problem)) from None
        app = probes(self._metrics.registry, self.is_ready, self._engine.is_responsive)
        async with serving(app, listener):
            await self._work()

    async def _work(self) -> None:
        options = self._options
        stopped = asyncio.create_task(self._stopping.wait())
        prepared = asyncio.create_task(asyncio.to_thread(self._prepare))
        await asyncio.wait([stopped, prepared], return_when=asyncio.FIRST_COMPLETED)
        if stopped.done():
            return
        prepared.result()
        changelog = self._shared.topic_set.ids[STATE]
        self._standbys = Standbys(options.kafka, self._folder, changelog, self.fail)
        self._app = build_app(options, self, self._apply)
        self._around = Surroundings(
            self._app, self._topics, self._folder, self._flowing, self._teach, self.fail
        )
        tasks = [
            asyncio.create_task(self._guarded(work))
            for work in (
                self._app.start(),
                _every(_REPORT_EVERY_S, self._report),
                _every(1.0, self._share_summaries),
                _every(1.0, self._claim_warmed_up),
                _every(_RULES_EVERY_S, self._follow_rules),
                _every(_INSPECT_EVERY_S, self._inspect),
            )
        ]
        await stopped
        for task in tasks[1:]:
            task.cancel()
        await self._stop()
        if self._error:
            raise _explained(self._error)

    def is_ready(self) -> bool:
        if self._assignment is None or self._assignment.is_restarting:
            return False
        return self._flowing.is_set() and not (self._retrying or self._stopping.is_set())

    def offer(self) -> Offer | None:
        replicas = self._options.standby_replicas
        return Offer(replicas, self._standbys.copies() | self._left) if replicas else None

    async def assigned(self, epoch: int, places: Iterable[Place], share: Share) -> bool:
        partitions = {n for topic, n in places if topic == self._options.kafka.topic(FETCHES)}
        async with self._handover:
            if self._stopping.is_set() or epoch != self._app.rebalancing_count:
                return False
            self._assigned_at, self._left = time.monotonic(), {}
            await self._standbys.keep(share)
            self._metrics.standby_lag.clear()
            self._assignment = assignment = Assignment(
                epoch, partitions, self._shared, self._around
            )
        self._flowing.clear()
        self._metrics.partitions.set(len(partitions))
        log.info("Restoring partitions %s", assignment.numbers)
        try:
            await assignment.open()
        except Exception as error:
            if assignment is self._assignment:
                self.fail(error)
            return False
        return True

    def restored_to(self, partition: int) -> int:
        restoring = self._assignment and self._assignment.restoring.get(partition)
        return restoring.state.restored if restoring else 0

    def restore(self, record_batch: RecordBatch) -> None:
        assignment = self._assignment
        if assignment and assignment.epoch == record_batch.epoch and not assignment.has_started:
            try:
                assignment.restoring[record_batch.partition].restore(record_batch)
                self._metrics.restored.inc(len(record_batch.records))
            except Exception as error:
                self.fail(error)

    async def restored(self) -> Mapping[Place, int]:
        if (assignment := self._assignment) is None:
            return {}
        reported = await self._app.group_offsets(assignment.places(CONSUMED))
        if assignment is not self._assignment or self._retrying:
            return {}
        try:
            assignment.start(reported)
        except Exception as error:
            self.fail(error)
        return assignment.offsets(lambda partition: partition.applied)

    def resumed(self) -> None:
        self._flowing.set()
        if self.is_ready():
            took = time.monotonic() - self._assigned_at
            self._metrics.restore.set(took)
            log.info("Ready, %.1f s after the assignment", took)

    async def revoked(self, settle_s: float = 0) -> None:
        async with self._handover:
            assignment, self._assignment = self._assignment, None
            self._flowing.set()  # agents that wait for the assignment find it gone
            if self._retrying:
                self._retrying.cancel()
            if assignment:
                self._left = assignment.copies()
                await assignment.end(settle_s)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._report(assignment), _RETRY_AFTER_S)
            self._retrying, self._reported = None, {}
            self._metrics.partitions.set(0)
            self._metrics.lag.clear()
            self._metrics.state.clear()

    def fail(self, error: BaseException) -> None:
        """Never go on past a failure. One before the partitions run needs a new rebalance."""
        if not isinstance(error, Interrupted):
            self._error = self._error or error
            self._stopping.set()
        elif self._assignment and not self._retrying:
            log.warning("Going back to the last commit (%s): %s", error.cause, error)
            self._metrics.retries.labels(error.cause).inc()
            loop = asyncio.get_running_loop()
            self._retrying = loop.call_later(_RETRY_AFTER_S, self._app.rejoin)

    def _prepare(self) -> None:
        options, config = self._options, self._options.kafka
        count = ensure_topics(
            config, options.partitions, options.replication, timeout_s=_FIRST_CONTACT_S
        )
        admin = connect(config)
        check_changelog(admin, config)
        topic_set = read_topic_set(admin, options, count)
        self._topics = TopicWatch(options, topic_set, read_limits(admin, config))
        guard = FaultGuard(options.max_faults)
        self._topics.ends([])
        bodies = ReadAhead(options.body_store) if options.body_store else None
        self._shared = Shared(
            options, topic_set, self._metrics, guard, self._engine, bodies, self._topics.extents
        )
        self._summaries = Summaries(config)
        self._summaries.catch_up()
        self._rules = LiveRules(config, options.settings.rules, options.rules_file)
        self._metrics.rules.set(len(self._rules.index.rules))
        log.info("Using %s* at %s, with %d partitions", config.prefix, config.bootstrap, count)
        log.info("Serving /healthz, /readyz and /metrics on %s:%d", options.host, options.port)
        if options.settings.visitor_key == DEFAULT_VISITOR_KEY:
            log.warning("The default visitor key is no secret: set PAGETIDE_VISITOR_KEY")

    async def _apply(self, topic: str, record_batch: RecordBatch) -> None:
        await self._flowing.wait()
        assignment = self._assignment
        if (
            assignment
            and assignment.epoch == record_batch.epoch
            and record_batch.partition in assignment.running
        ):
            await assignment.running[record_batch.partition].apply(topic, record_batch)

    async def _report(self, assignment: Assignment | None = None) -> None:
        """Step 6 of the commit. Nothing depends on it, so a failure waits for the next turn."""
        assignment = assignment or self._assignment
        offsets = assignment.offsets(lambda partition: partition.committed) if assignment else {}
        if offsets and offsets != self._reported:
            with suppress(KafkaError):
                await self._app.report(offsets)
                self._reported = offsets

    async def _share_summaries(self) -> None:
        if self._summaries.poll():
            self._teach()

    async def _claim_warmed_up(self) -> None:
        if self.is_ready() and self._standbys.take_warmed_up():
            log.info("Asking for a rebalance, since the partitions to move here are warm")
            self._app.rejoin()

    async def _follow_rules(self) -> None:
        if await asyncio.to_thread(self._rules.poll):
            self._teach()
            self._metrics.rules.set(len(self._rules.index.rules))

    def _teach(self) -> None:
        for partition in self._assignment.running.values() if self._assignment else ():
            partition.learn(self._summaries.latest, self._rules.index)

    async def _inspect(self) -> None:
        """Notice topics that changed under us, and take the readings that cost a request."""
        assignment = self._assignment
        places = assignment.places(CONSUMED) if assignment else []
        places += self._standbys.offsets()
        try:
            ends = await asyncio.to_thread(self._topics.ends, places)
        except Refused:
            raise
        except KafkaProblem as problem:
            log.warning("%s", problem)
            return
        for place, offset in self._standbys.offsets().items():
            if place in ends:
                self._metrics.standby_lag.labels(place[1]).set(max(0, ends[place] - offset))
        if assignment is not self._assignment or not (assignment and assignment.running):
            return
        for number, partition in list(assignment.running.items()):
            for name, offset in partition.committed.items():
                end = ends[self._options.kafka.topic(name), number]
                self._metrics.lag.labels(name, number).set(max(0, end - offset))
            for place, position in partition.feed.committed.items():
                behind = self._topics.extents[place].end - position.offset
                self._metrics.lag.labels(*place).set(max(0, behind))
            state = assignment.restoring[number].state
            self._metrics.state.labels(number).set(state.size())
            try:
                state.stamp()
            except Interrupted as lost:
                assignment.restart(number, lost)
        owned = [each.state.path for each in assignment.restoring.values()]
        self._folder.sweep([*owned, *self._standbys.paths()])

    async def _guarded(self, work: Awaitable[None]) -> None:
        try:
            await work
        except Exception as error:
            self.fail(error)

    async def _stop(self) -> None:
        log.info("Stopping")
        settle_s = 0 if self._error else _SETTLE_S
        for step, limit_s in ((self.revoked(settle_s), _FINISH_S), (self._app.stop(), _LEAVE_S)):
            await asyncio.wait([asyncio.ensure_future(step)], timeout=limit_s)


def _explained(error: BaseException) -> BaseException:
    if isinstance(error, NewerFormat):
        return Refused(
            f"the state was written by a later release of pagetide ({error}). Run that release, "
            "or start a new deployment under another --prefix"
        )
    if isinstance(error, KafkaError):
        advice = "Check the ACLs, the TLS and SASL settings and --session-timeout"
        return KafkaProblem(f"Kafka refused the worker: {error}. {advice}")
    return error


async def _every(seconds: float, work: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        await work()
