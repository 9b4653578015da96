"""Running a load test."""

import math
import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from pagetide.devtools.launch import LocalWorker
from pagetide.devtools.loadtest.ledger import Ledger
from pagetide.devtools.loadtest.result import Latency, Result, judge, thinned
from pagetide.devtools.loadtest.watch import OutputWatcher
from pagetide.kafka.admin.pacing import Pace
from pagetide.kafka.client.sender import Sender
from pagetide.kafka.cluster import connect
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.reading import TopicReader
from pagetide.kafka.topics import delete_topics, ensure_topics
from pagetide.model.events import Fetch, Visit

_LAG_SAMPLES = 300

# The deployment's own variables would add its crawler's topics to the load.
_NO_OTHER_INPUT = {"PAGETIDE_INPUT": "", "PAGETIDE_FIELD": ""}


class Plan(NamedTuple):
    """`duration_s` None means all the events. `drain_s` is how long to wait after the last."""

    pace: Pace
    duration_s: float | None
    drain_s: float
    workers: int
    partitions: int | None
    replication: int | None


def run_load_test(
    cluster: KafkaConfig,
    plan: Plan,
    events: Iterable[Fetch | Visit],
    on_stage: Callable[[str], None],
    on_sent: Callable[[int, float], None],
) -> Result:
    """`on_sent` gets the number of events sent, and the seconds since the start."""
    config = replace(cluster, prefix=f"{cluster.prefix}loadtest-{secrets.token_hex(4)}.")
    on_stage(f"Starting {plan.workers} worker{'s' * (plan.workers > 1)} on {config.prefix}*")
    with _deployment(config, plan) as (workers, partitions), ExitStack() as cleanup:
        ledger = Ledger()
        reader = cleanup.enter_context(TopicReader(config, ["changes", "alerts", "rejects"]))
        sender = Sender(config, on_delivery=ledger.delivered)
        cleanup.callback(sender.abandon)
        watch = OutputWatcher(config, workers, ledger, reader, plan.pace)
        with watch.running():
            scheduled_s = _send(events, plan, sender, watch, on_sent)
            sent_s = watch.now()
            on_stage("Waiting for the workers")
            ended_s = watch.drained(sent_s + plan.drain_s)
        applied, usage = ledger.applied, watch.usage(ended_s)
        _stop(workers)
        watch.close_books()
        with TopicReader(config, ["pages"]) as profiles:
            for message in profiles.to_end():
                ledger.received(message, ended_s)
    sent, (lost, doubled) = ledger.fetches + ledger.visits, ledger.lost_and_doubled()
    return Result(
        verdict=judge(scheduled_s, sent_s, ended_s - sent_s, sent - applied),
        prefix=config.prefix,
        partitions=partitions,
        fetches=ledger.fetches,
        visits=ledger.visits,
        duration_s=round(sent_s, 3),
        drain_s=round(ended_s - sent_s, 3),
        offered_rate=round(sent / (scheduled_s or sent_s), 1),
        sent_rate=round(sent / max(scheduled_s, sent_s), 1),
        achieved_rate=round(applied / max(scheduled_s, ended_s), 1),
        latency=Latency.of(ledger.latencies),
        changes=ledger.changes,
        alerts=ledger.alerts,
        rejected=ledger.rejected,
        lost=lost,
        doubled=doubled,
        unprocessed=sent - applied,
        workers=usage,
        lag=thinned(watch.samples, _LAG_SAMPLES),
    )


@contextmanager
def _deployment(config: KafkaConfig, plan: Plan) -> Iterator[tuple[list[LocalWorker], int]]:
    connect(config)  # so that an absent broker is not asked a second time, to delete
    with ExitStack() as cleanup:
        cleanup.callback(delete_topics, config)
        partitions = ensure_topics(config, plan.partitions, plan.replication)
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="pagetide-loadtest-"))
        workers = [
            LocalWorker(config, Path(folder, f"worker-{n}"), env=_NO_OTHER_INPUT)
            for n in range(plan.workers)
        ]
        cleanup.callback(_stop, workers)
        for worker in workers:
            worker.start()
        # One that joins takes partitions from those that were ready.
        while not all(worker.ready() for worker in workers):
            for worker in workers:
                worker.wait_ready()
        yield workers, partitions


def _stop(workers: list[LocalWorker]) -> None:
    """Together, or those that are left would first take over the others' partitions."""
    with ThreadPoolExecutor(len(workers)) as pool:
        list(pool.map(LocalWorker.stop, workers))


def _send(
    events: Iterable[Fetch | Visit],
    plan: Plan,
    sender: Sender,
    watch: OutputWatcher,
    on_sent: Callable[[int, float], None],
) -> float:
    """Gives the time that the schedule allowed for what was sent."""
    count, scheduled_s, limit_s = 0, 0.0, plan.duration_s or math.inf
    for event in events:
        due = watch.schedule.next(event)
        # A sender that can't keep up stops in good time too.
        if count and (due >= limit_s or watch.now() > 2 * limit_s + 5):
            break
        watch.schedule.wait(due)
        watch.ledger.sending(event, due)
        sender.send(event)
        count, scheduled_s = count + 1, due
        on_sent(count, due)
        watch.check()
    sender.close()
    if not count:
        raise KafkaProblem("there is no fetch or visit to send")
    return count / plan.pace.rate if plan.pace.rate else scheduled_s
