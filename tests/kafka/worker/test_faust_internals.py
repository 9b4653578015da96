"""What would go wrong without each reach into Faust."""

import asyncio
import json
from unittest.mock import Mock

import pytest
from aiokafka.errors import KafkaConnectionError
from confluent_kafka import Consumer, Producer, TopicPartition
from faust.tables.recovery import RebalanceAgain
from mode.utils.queues import FlowControlEvent, FlowControlQueue

from pagetide.kafka.cluster import connect
from pagetide.kafka.config import KafkaConfig, consumer_settings, producer_settings
from pagetide.kafka.topics import partition_for, worker_group
from pagetide.kafka.worker.faust_app.build import build_app
from pagetide.kafka.worker.faust_app.internals import _FlowControl, _Recovery
from tests.support.kafka import metric
from tests.support.worker import applied, fetch, last_words, new_worker, options, records, send

URL = next(url for n in range(9) if partition_for(url := f"https://example.org/{n}", 2) == 0)


@pytest.mark.parametrize(("control", "kept"), [(FlowControlEvent, 0), (_FlowControl, 1)])
def test_resuming_twice_keeps_what_is_queued(control, kept):
    async def run():
        flow = control()
        queue = FlowControlQueue(flow_control=flow, clear_on_resume=True)
        flow.resume()
        await queue.put("input")
        flow.resume()
        return queue.qsize()

    assert asyncio.run(run()) == kept


def test_a_restore_outlasts_a_slow_broker_and_starts_again_after_an_error():
    async def refused():
        raise KafkaConnectionError

    async def run():
        owner = Mock()
        app = build_app(options(KafkaConfig()), owner, None)
        recovery = _Recovery(app, app.tables)
        await recovery._wait(asyncio.sleep(0.05), timeout=0.01)
        step = asyncio.create_task(recovery._wait(refused()))
        await asyncio.sleep(0.05)
        assert owner.fail.call_args.args[0].cause == "kafka"
        assert not step.done()
        recovery.signal_recovery_start.set()
        with pytest.raises(RebalanceAgain):
            await step

    asyncio.run(run())


def test_a_crash_of_faust_reaches_the_worker():
    async def run():
        owner, reason = Mock(), RuntimeError()
        await build_app(options(KafkaConfig()), owner, None).crash(reason)
        await asyncio.sleep(0)
        owner.fail.assert_called_with(reason)

    asyncio.run(run())


def test_a_group_that_refuses_the_worker_ends_it(kafka, tmp_path):
    worker = new_worker(kafka, tmp_path, "--session-timeout", "2h")
    worker.start()
    assert "InvalidSessionTimeout" in last_words(worker)


def test_only_committed_input_counts_and_only_the_state_says_where_to_go_on(kafka, tmp_path):
    fetches = kafka.topic("fetches")
    with new_worker(kafka, tmp_path) as worker:
        producer = Producer(producer_settings(kafka) | {"transactional.id": kafka.prefix})
        producer.init_transactions(30)
        for hour, end in enumerate([producer.commit_transaction, producer.abort_transaction]):
            producer.begin_transaction()
            producer.produce(fetches, json.dumps(fetch(URL, hour)), URL)
            producer.flush(30)
            end(30)
        applied(kafka, worker)  # although the topic ends in an aborted record and a marker

    send(kafka, "fetches", fetch(URL, 2), fetch(URL, 3), fetch(URL, 4))  # offsets 4 to 6
    group = Consumer(consumer_settings(kafka, worker_group(kafka)))
    group.commit(offsets=[TopicPartition(fetches, 0, 6)], asynchronous=False)
    admin = connect(kafka)
    for deleted in admin.delete_records([TopicPartition(fetches, 0, 5)]).values():
        deleted.result()
    # From an empty folder, through a changelog that ends in a marker.
    with new_worker(kafka, tmp_path, name="empty") as worker:
        applied(kafka, worker)
        assert metric(worker, "pagetide_expired_messages_total") >= 1
    changes = [(change["seq"], change["fetched_at"][11:13]) for change in records(kafka, "changes")]
    assert changes == [(1, "00"), (2, "03"), (3, "04")]
