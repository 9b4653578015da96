import re
import shutil

from pagetide.devtools.simulation.site import simulate
from pagetide.kafka.topics import STATE
from tests.support.kafka import metric, read_topic, wait_until
from tests.support.worker import applied, new_worker
from tests.support.workload import Workload

OPTIONS = "--standby-replicas=1", "--session-timeout=3s"


def lags(worker):
    text = worker.get("/metrics")[1]
    return list(map(float, re.findall(r"^pagetide_standby_lag_messages\S+ (\S+)", text, re.M)))


def test_a_standby_takes_over_with_what_was_committed_and_nothing_else(kafka, tmp_path):
    events = list(simulate(pages=6, days=3).events())
    third = len(events) // 3
    with new_worker(kafka, tmp_path, *OPTIONS, name="first") as first:
        workload = Workload(kafka, tmp_path)

        def send(some):
            for event in some:
                workload.send(event)
            workload.flush()

        send(events[:third])
        applied(kafka, first)
        with new_worker(kafka, tmp_path, *OPTIONS, name="second") as second:
            wait_until(lambda: metric(second, "pagetide_partitions") == 1, "a partition has moved")
            assert "partitions to move here are warm" in second.log.read_text()
            send(events[third : 2 * third])
            applied(kafka, first, second)
            wait_until(lambda: lags(first) == lags(second) == [0], "the standbys have caught up")
            restored = metric(second, "pagetide_restored_messages_total")
            changelog = len(read_topic(kafka, STATE))
            first.order("SIGKILL", "sent")
            send(events[2 * third :])
            assert first.process.wait(60) == -9
            shutil.rmtree(first.data)
            applied(kafka, second)
            restored = metric(second, "pagetide_restored_messages_total") - restored
            assert restored < changelog / 10
            assert lags(second) == []
    verdict = workload.verdict()
    assert verdict.exact, verdict
