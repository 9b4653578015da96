"""Brokers and workers that faults can be done to, under a steady load. No topic takes over 1 MB."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from queue import SimpleQueue
from random import Random

from pagetide.devtools.broker import LocalBroker, new_cluster_id
from pagetide.devtools.processes import LOOPBACK, free_port
from pagetide.devtools.simulation.prose import blurb, headline
from pagetide.devtools.simulation.site import simulate
from pagetide.kafka.admin.progress import WorkerProgress
from pagetide.kafka.cluster import connect, log_offsets
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.topics import STATE, TOPICS, ensure_topics
from pagetide.model.events import Fetch, Visit
from tests.chaos.bad_records import BadRecords
from tests.support.faulty_worker import FaultyWorker
from tests.support.kafka import metric, wait_until
from tests.support.worker import KAFKAS_DEFAULT_SIZE, SPLITS_STATE, configure
from tests.support.workload import BANNER_SITE, Workload

PARTITIONS = 4
PAGES = 24
BANNER_PAGES = 8
FETCHES_PER_S = 25

EMIT = "--emit", "items", "--emit", "passages"


class Deployment:
    def __init__(self, folder, brokers, without, standbys=False):
        self.has_standbys = standbys
        self.folder = folder
        self.brokers = _brokers(folder, brokers)
        self.config = KafkaConfig(",".join(broker.bootstrap for broker in self.brokers))
        self.workers = []
        # For the load to send, between its own.
        self.extra_messages = SimpleQueue()
        self._env = {"FAULT_WITHOUT": without or ""}
        self._numbers = itertools.count(1)
        self._owed = {}

    @contextmanager
    def running(self):
        with ExitStack() as cleanup:
            for broker in self.brokers:
                cleanup.callback(broker.stop, timeout_s=0)
                broker.start()
            for broker in self.brokers:
                broker.wait_ready()
            ensure_topics(self.config, PARTITIONS, len(self.brokers))
            configure(self.config, TOPICS, KAFKAS_DEFAULT_SIZE)
            configure(self.config, [STATE], SPLITS_STATE)
            self.progress, self._admin = WorkerProgress(self.config), connect(self.config)
            cleanup.callback(lambda: [worker.stop(timeout_s=0) for worker in self.workers])
            self.add_worker()
            self.add_worker()
            yield self

    def add_worker(self):
        data = self.folder / f"worker-{next(self._numbers)}"
        options = ["--session-timeout=3s", f"--standby-replicas={self.has_standbys:d}", *EMIT]
        worker = FaultyWorker(self.config, data, options, self._env)
        worker.start()
        self.workers.append(worker)

    def check(self):
        """No worker may exit by itself, or find that input was dropped on its way."""
        for worker in self.workers:
            worker.check()
            assert "(gap)" not in worker.log.read_text(), f"input was dropped: see {worker.log}"

    def wait_shared(self, workers):
        """Until these workers run all the partitions between them."""

        def shared():
            self.check()
            shares = [w.ready() and metric(w, "pagetide_partitions") for w in workers]
            return all(shares) and sum(shares) == PARTITIONS

        wait_until(shared, "the workers share the partitions")

    def wait_healed(self):
        self.wait_shared(self.workers)
        before = sum(self.progress.applied().values())
        wait_until(
            lambda: self.check() or sum(self.progress.applied().values()) > before,
            "the workers commit again",
        )

    def wait_for_stragglers(self):
        """Until every partition has applied what it held at the last call. One that is starved by
        fault after fault would fall further behind the others than a site remembers its changes."""

        def has_caught_up():
            self.check()
            applied = self.progress.applied()
            return all(max(applied[place], 0) >= end for place, end in self._owed.items())

        wait_until(has_caught_up, "each partition goes on")
        self._owed = log_offsets(self._admin, list(self.progress.applied()), "latest")

    def drain(self):
        """Let the workers apply all input, and stop them."""
        self.progress.wait(watch=lambda _: self.check())
        while self.workers:
            self.wait_shared(self.workers)
            self.workers[-1].stop()
            assert self.workers.pop().process.returncode == 0


@contextmanager
def load(deployment, seed):
    """Sends a simulated site until the block ends. Half of its pages have no visits. Beside
    them goes a site whose pages share a banner, and bad records."""
    workload, done = Workload(deployment.config, deployment.folder, *EMIT), threading.Event()

    def send():
        due, pages, hour = time.monotonic(), {}, None
        bad = BadRecords(workload)
        for event in simulate(pages=PAGES, days=60, seed=seed, clicks=True).events():
            while not deployment.extra_messages.empty():
                workload.send_bad(deployment.extra_messages.get())
            is_click = isinstance(event, Visit) and "/story/" in event.url
            visited = pages.setdefault(
                event.referrer if is_click else event.url, len(pages) % 2 == 0
            )
            if not isinstance(event, Visit):
                due += 1 / FETCHES_PER_S
                if done.wait(due - time.monotonic()):
                    return
                bad.perhaps_send()
                if hour != (hour := event.fetched_at.replace(minute=0, second=0)):
                    for fetch in _with_banner(hour):
                        workload.send(fetch)
            if visited or not isinstance(event, Visit):
                workload.send(event)
        raise AssertionError("the load ran out before the faults did")

    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(send)
        try:
            yield workload
        finally:
            done.set()
        sending.result()
    workload.flush()


def _with_banner(hour):
    """Its pages lie in all partitions, and its banner changes every twelve hours."""
    banner = headline(Random(hour.timestamp() // (12 * 3600)))
    for page in range(BANNER_PAGES):
        body = f"<div>{banner}</div><h1>Aisle {page}</h1><p>{blurb(Random(page)) * 3}</p>"
        yield Fetch(f"{BANNER_SITE}{page}", hour, body)


def _brokers(folder, count):
    if count == 1:
        return [LocalBroker(folder / "broker")]
    nodes = {node: (free_port(), f"{LOOPBACK}:{free_port()}") for node in range(1, count + 1)}
    shared = {
        "controller.quorum.voters": ",".join(f"{n}@{at}" for n, (_, at) in nodes.items()),
        "offsets.topic.replication.factor": str(count),
        "transaction.state.log.replication.factor": str(count),
        "transaction.state.log.min.isr": "2",
        "broker.session.timeout.ms": "4000",
        "broker.heartbeat.interval.ms": "500",
    }
    cluster_id = new_cluster_id()
    return [
        LocalBroker(
            folder / f"broker-{node}",
            port,
            cluster_id=cluster_id,
            properties=shared
            | {
                "node.id": str(node),
                "listeners": f"PLAINTEXT://{LOOPBACK}:{port},CONTROLLER://{controller}",
            },
        )
        for node, (port, controller) in nodes.items()
    ]
