"""What a worker refuses to go on with, and that it says what to do."""

import json

import pytest
from confluent_kafka.admin import NewPartitions, NewTopic

from pagetide.engine.state.encoding import FORMAT
from pagetide.engine.state.schema import VERSION
from pagetide.engine.state.store import MemoryStore, NewerFormat
from pagetide.kafka.cluster import connect
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.errors import Refused
from pagetide.kafka.topics import COPARTITIONED, STATE, ensure_topics, partition_counts
from pagetide.kafka.worker.commit import Transactions
from pagetide.kafka.worker.storage.topic_set import (
    OFFSETS_KEY,
    TOPIC_SET_KEY,
    TopicSet,
    check_changelog,
    resume_offsets,
)
from tests.support.kafka import wait_until
from tests.support.worker import applied, fetch, last_words, new_worker, options, records, send

URL = "https://example.org/terms"


def delete(config, name):
    admin = connect(config)
    admin.delete_topics([config.topic(name)])[config.topic(name)].result()
    wait_until(lambda: name not in partition_counts(admin, config), "the topic is gone")


def test_an_input_made_again_is_refused_until_it_is_accepted(kafka, tmp_path):
    with new_worker(kafka, tmp_path) as worker:
        send(kafka, "fetches", fetch(URL, 0), fetch(URL, 1))
        applied(kafka, worker)
        delete(kafka, "fetches")
        ensure_topics(kafka)
        assert "fetches was deleted and created again" in last_words(worker)
        send(kafka, "fetches", fetch(URL, 2))
        worker.start()
        assert "--accept-recreated" in last_words(worker)
    with new_worker(kafka, tmp_path, "--accept-recreated") as worker:
        applied(kafka, worker)
    assert [change["seq"] for change in records(kafka, "changes")] == [1, 2, 3]


def test_a_lost_changelog_is_refused(kafka, tmp_path):
    with new_worker(kafka, tmp_path) as worker:
        send(kafka, "fetches", fetch(URL, 0))
        applied(kafka, worker)
    delete(kafka, STATE)
    worker.start()
    assert "with empty state" in last_words(worker)


def test_more_partitions_are_refused_at_work_and_at_the_next_start(kafka, tmp_path):
    with new_worker(kafka, tmp_path) as worker:
        send(kafka, "fetches", fetch(URL, 0))
        applied(kafka, worker)
        admin = connect(kafka)
        more = [NewPartitions(kafka.topic(name), 3) for name in COPARTITIONED]
        for added in admin.create_partitions(more).values():
            added.result()
        assert "from 2 to 3 partitions" in last_words(worker)
    worker = new_worker(kafka, tmp_path, "--partitions", "3")
    worker.start()
    assert "the state was made with 2" in last_words(worker)


def test_state_from_a_later_release_is_refused(kafka, tmp_path):
    ensure_topics(kafka, 2)
    later = Transactions(kafka, 0)
    later.fence()
    later.send({VERSION.letter: bytes([FORMAT + 1])}, [])
    later.commit()
    worker = new_worker(kafka, tmp_path)
    worker.start()
    assert "a later release" in last_words(worker)


def test_a_changelog_that_would_lose_state_is_refused(kafka):
    admin = connect(kafka)
    admin.create_topics([NewTopic(kafka.topic(STATE), 2)])[kafka.topic(STATE)].result()
    assert ensure_topics(kafka) == 2
    with pytest.raises(Refused, match=r"cleanup\.policy"):
        check_changelog(admin, kafka)


TOPIC_SET = TopicSet(2, dict.fromkeys(COPARTITIONED, "id"), "key")
ENDS = {"fetches": 10, "visits": 10, "site-reports": 4}


def stored(offsets, **topic_set):
    store = MemoryStore()
    fields = {"partitions": 2, "ids": TOPIC_SET.ids, "visitor_key": "key", "format": 1, **topic_set}
    store.write(
        {TOPIC_SET_KEY: json.dumps(fields).encode(), OFFSETS_KEY: json.dumps(offsets).encode()}
    )
    return store


def test_a_newer_layout_is_refused_whatever_its_fields():
    with pytest.raises(NewerFormat):
        resume_offsets(
            stored(ENDS, format=3, ids=None), options(KafkaConfig()), TOPIC_SET, ENDS, ENDS
        )


def test_an_input_that_lost_its_tail_is_refused_until_it_is_accepted():
    store = stored(ENDS | {"fetches": 12, "visits": 3})
    with pytest.raises(Refused, match="the brokers lost messages"):
        resume_offsets(store, options(KafkaConfig()), TOPIC_SET, ENDS, ENDS)
    accepting = options(KafkaConfig(), accept_recreated=True)
    assert resume_offsets(store, accepting, TOPIC_SET, ENDS, ENDS) == ENDS | {"visits": 3}


def test_state_from_before_there_were_site_reports_reads_them_from_their_start():
    ids = {name: id_ for name, id_ in TOPIC_SET.ids.items() if name != "site-reports"}
    store = stored({"fetches": 7, "visits": 3}, ids=ids)
    offsets = resume_offsets(store, options(KafkaConfig()), TOPIC_SET, ENDS, ENDS)
    assert offsets == {"fetches": 7, "visits": 3, "site-reports": 0}


def test_another_visitor_key_is_warned_of(caplog):
    resume_offsets(stored(ENDS, visitor_key="old"), options(KafkaConfig()), TOPIC_SET, ENDS, ENDS)
    assert "visitor key" in caplog.text
