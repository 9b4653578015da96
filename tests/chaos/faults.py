"""The faults. Each takes a deployment and a seeded generator, and undoes what it broke."""

import shutil
import signal
import time
from functools import partial

import psutil

from pagetide.kafka.cluster import connect
from tests.support.faulty_worker import COMMIT_POINTS, KILLS, STARTING_POINTS
from tests.support.kafka import wait_until


def _await_death(worker):
    wait_until(lambda: worker.process.poll() is not None, "the worker reaches its fault")
    assert worker.process.returncode == -signal.SIGKILL, f"it ended by itself: see {worker.log}"


def kill(deployment, rng):
    worker = rng.choice(deployment.workers)
    time.sleep(rng.random())
    worker.kill()
    worker.start()


def kill_in_commit(point, deployment, rng):
    worker = rng.choice(deployment.workers)
    worker.order("SIGKILL", point)
    _await_death(worker)
    worker.start()


def kill_in_recovery(point, deployment, rng):
    worker = rng.choice(deployment.workers)
    worker.kill()
    shutil.rmtree(worker.data)
    worker.order("SIGKILL", point)
    worker.start()
    _await_death(worker)
    worker.start()


def lose_folder(deployment, rng):
    worker = rng.choice(deployment.workers)
    worker.kill()
    shutil.rmtree(worker.data)
    worker.start()


def fail_over(deployment, rng):
    """A worker is killed with its disk, and stays away until the others have its partitions."""
    worker = rng.choice(deployment.workers)
    worker.order("SIGKILL", rng.choice(COMMIT_POINTS))
    _await_death(worker)
    shutil.rmtree(worker.data)
    deployment.workers.remove(worker)
    deployment.wait_shared(deployment.workers)
    deployment.workers.append(worker)
    worker.start()


def corrupt_folder(deployment, rng):
    """In each database, files of one kind are overwritten in part, cut short or removed."""
    worker = rng.choice(deployment.workers)
    rng.choice([worker.kill, worker.stop])()
    for database in sorted(worker.data.glob("state-*")):
        damage = rng.choice(["overwrite", "cut", "remove"])
        for file in sorted(database.glob(rng.choice(["*.sst", "*.log", "MANIFEST-*", "CURRENT"]))):
            data = file.read_bytes()
            at = int(len(data) * rng.random())
            if damage == "remove":
                file.unlink()
            else:
                rest = rng.randbytes(64) + data[at + 64 :] if damage == "overwrite" else b""
                file.write_bytes(data[:at] + rest)
    worker.start()


def join_or_leave(deployment, rng):
    if len(deployment.workers) < 3:
        deployment.add_worker()
        return
    worker = deployment.workers.pop(rng.randrange(3))
    worker.stop()
    assert worker.process.returncode == 0, f"SIGTERM did not stop it cleanly: see {worker.log}"


def pause(point, deployment, rng):
    """The worker wakes with a batch in hand, after its partitions have gone on without it."""
    worker = rng.choice(deployment.workers)
    worker.order("SIGSTOP", point)
    process = psutil.Process(worker.process.pid)
    wait_until(lambda: process.status() == psutil.STATUS_STOPPED, "the worker pauses")
    deployment.wait_shared([other for other in deployment.workers if other is not worker])
    time.sleep(1)
    process.resume()


def fail_partition(point, deployment, rng):
    """It must start again in the same process."""
    worker = rng.choice(deployment.workers)
    before = worker.log.read_text().count("runs again")
    worker.order("RAISE", point)
    wait_until(
        lambda: worker.log.read_text().count("runs again") > before, "the partition restarts"
    )


def killing_record(deployment, rng):
    """The workers that it kills are started again, some without their folders."""

    def set_aside():
        return sum(worker.log.read_text().count("set aside") for worker in deployment.workers)

    def is_over():
        for worker in deployment.workers:
            if worker.process.poll() is not None:
                _await_death(worker)
                if rng.random() < 0.5:
                    shutil.rmtree(worker.data)
                worker.start()
        return set_aside() > before

    before = set_aside()
    deployment.extra_messages.put(f"{KILLS} {rng.random()}".encode())
    wait_until(is_over, "the record is set aside", timeout_s=300)


def restart_broker(deployment, rng):
    (broker,) = deployment.brokers
    rng.choice([broker.kill, broker.stop])()
    time.sleep(rng.uniform(0, 3))
    broker.start()
    broker.wait_ready()


def lose_broker(deployment, rng):
    """The workers must go on with two of three, before the lost one comes back."""
    broker = rng.choice(deployment.brokers)
    broker.kill()
    time.sleep(5)
    deployment.wait_healed()
    broker.start()
    broker.wait_ready()
    admin = connect(deployment.config)

    def in_sync():
        topics = admin.list_topics(timeout=30).topics.values()
        return all(len(p.isrs) == 3 for topic in topics for p in topic.partitions.values())

    wait_until(in_sync, "the broker has caught up")


WORKER_FAULTS = {
    "kill -9": kill,
    **{f"kill -9 when {at}": partial(kill_in_commit, at) for at in COMMIT_POINTS},
    **{f"kill -9 when {at}": partial(kill_in_recovery, at) for at in STARTING_POINTS},
    "lost folder": lose_folder,
    "failover": fail_over,
    "corrupt folder": corrupt_folder,
    "join or leave": join_or_leave,
    **{f"pause when {at}": partial(pause, at) for at in ("applied", "sent", "committed")},
    **{f"partition fails when {at}": partial(fail_partition, at) for at in ("sent", "committed")},
}
FAULTS = {
    **WORKER_FAULTS,
    "killing record": killing_record,
    "broker restart": restart_broker,
    "broker lost": lose_broker,
}
