from contextlib import closing

from confluent_kafka import Consumer, TopicPartition

from pagetide.kafka.admin.resend import resend
from pagetide.kafka.cluster import connect
from pagetide.kafka.config import consumer_settings
from pagetide.kafka.topics import RESEND_OFFSETS, ensure_topics, partition_counts
from pagetide.model.errors import BadInput
from pagetide.model.outputs import encode_record
from pagetide.model.records import Reject, Source
from tests.support.kafka import read_topic, wait_until
from tests.support.worker import send


def reject(config, *originals, topic="fetches"):
    error, source = BadInput("future", "too early"), Source(config.topic(topic), 0, 0)
    send(config, "rejects", *(encode_record(Reject.of(error, source, raw)) for raw in originals))


def expire_groups(config):
    """What Kafka does to a group with no members after `offsets.retention.minutes`."""
    admin = connect(config)
    groups = [group.group_id for group in admin.list_consumer_groups().result().valid]
    for name in (name for name in groups if name.startswith(config.prefix)):
        admin.delete_consumer_groups([name])[name].result()


def delete(config, name):
    admin = connect(config)
    admin.delete_topics([config.topic(name)])[config.topic(name)].result()
    wait_until(lambda: name not in partition_counts(admin, config), f"{name} is gone")


def test_each_reject_is_sent_once_whatever_becomes_of_consumer_groups(kafka):
    ensure_topics(kafka, 1)
    reject(kafka, b"sent by the first release")
    delete(kafka, RESEND_OFFSETS)
    with closing(Consumer(consumer_settings(kafka, f"{kafka.prefix}resend-future"))) as group:
        group.commit(offsets=[TopicPartition(kafka.topic("rejects"), 0, 1)], asynchronous=False)
    assert not resend(kafka, ["future"], dry_run=True)
    assert not resend(kafka, ["future"])

    for original in (b"second", b"third"):
        expire_groups(kafka)
        reject(kafka, original)
        assert resend(kafka, ["future"]) == {("sent", "future"): 1}

    delete(kafka, "rejects")
    ensure_topics(kafka)
    reject(kafka, b"in a new topic")
    resend(kafka, ["future"])
    sent = [message.value() for message in read_topic(kafka, "fetches")]
    assert sent == [b"second", b"third", b"in a new topic"]


def test_a_site_report_that_an_older_worker_rejected_is_sent_again(kafka):
    ensure_topics(kafka, 1)
    reject(kafka, b"\x03 a held alert", topic="site-reports")
    assert resend(kafka, ["future"]) == {("sent", "future"): 1}
    assert [m.value() for m in read_topic(kafka, "site-reports")] == [b"\x03 a held alert"]
