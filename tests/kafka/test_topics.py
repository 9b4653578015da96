import time

import pytest
from confluent_kafka import Producer
from confluent_kafka.admin import NewTopic

from pagetide.kafka.admin.progress import WorkerProgress
from pagetide.kafka.cluster import connect
from pagetide.kafka.config import client_settings, producer_settings
from pagetide.kafka.errors import KafkaProblem, Refused
from pagetide.kafka.topics import TOPICS, ensure_topics, partition_counts, partition_for
from tests.support.kafka import read_topic


def create(config, **counts):
    admin = connect(config)
    topics = [NewTopic(config.topic(name), count) for name, count in counts.items()]
    for created in admin.create_topics(topics).values():
        created.result()


def test_missing_topics_follow_those_that_exist(kafka):
    create(kafka, visits=3)
    assert ensure_topics(kafka) == 3
    assert partition_counts(connect(kafka), kafka) == dict.fromkeys(TOPICS, 3) | {
        "summaries": 1,
        "rules": 1,
        "resend-offsets": 1,
    }
    with pytest.raises(Refused, match="--partitions is 4"):
        ensure_topics(kafka, 4)


def test_new_topics_lose_none_of_a_quick_producers_first_messages(kafka):
    eager = {
        "enable.idempotence": True,
        "linger.ms": 0,
        "retry.backoff.ms": 5,
        "retry.backoff.max.ms": 5,
    }
    producer = Producer(client_settings(kafka) | eager)
    producer.list_topics(timeout=30)
    count = ensure_topics(kafka, 16)
    for _ in range(50):
        for partition in range(count):
            producer.produce(kafka.topic("fetches"), b"", partition=partition)
        time.sleep(0.002)
    producer.flush(30)
    assert WorkerProgress(kafka).lag() == 50 * count


def test_inputs_with_different_counts_are_refused(kafka):
    create(kafka, fetches=2, visits=3)
    with pytest.raises(Refused, match=r"fetches has 2, .*visits has 3"):
        ensure_topics(kafka)


def test_more_replicas_than_brokers_give_a_clear_error(kafka):
    with pytest.raises(KafkaProblem, match=r"could not create the topics: .*eplica"):
        ensure_topics(kafka, replication=3)


def test_partitions_are_those_of_a_murmur2_producer_and_unread_input_is_lag(kafka):
    count = ensure_topics(kafka, 7)
    producer = Producer(producer_settings(kafka))
    for n in range(100):
        producer.produce(kafka.topic("fetches"), b"", f"https://example.org/{'x' * n}")
    producer.flush(30)
    messages = read_topic(kafka, "fetches")
    assert [partition_for(m.key().decode(), count) for m in messages] == [
        m.partition() for m in messages
    ]
    assert WorkerProgress(kafka).lag() == len(messages) == 100
    with pytest.raises(KafkaProblem, match="is `pagetide worker` running"):
        WorkerProgress(kafka).wait(stall_s=0.1)
