import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka.cimpl import NewTopic

from pagetide.kafka.client.producer import Producer
from pagetide.kafka.client.sender import DeliveryFailed
from pagetide.kafka.cluster import connect
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.topics import ensure_topics, partition_for
from pagetide.model.codec import split_message, to_event
from pagetide.model.errors import BadInput
from pagetide.model.events import Fetch, Forget, Visit
from pagetide.model.limits import MAX_BODY_BYTES
from tests.support.inputs import URL, at
from tests.support.kafka import read_topic


def events(message):
    return [to_event(value) for value in split_message(message.value())]


def test_a_fetch_is_checked_keyed_and_placed(kafka):
    ensure_topics(kafka, 3)
    largest = bytes(MAX_BODY_BYTES)
    with Producer(kafka) as producer:
        with pytest.raises(BadInput, match="absolute"):
            producer.send(Fetch("/deals", at(0), "x"))
        with pytest.raises(TypeError, match="not dict"):
            producer.send({"url": URL})
        producer.send(Fetch(f"{URL}?utm_source=a#top", at(0), largest))
    (message,) = read_topic(kafka, "fetches")
    assert (message.key(), message.partition()) == (URL.encode(), partition_for(URL, 3))
    assert events(message) == [Fetch(URL, at(0), largest)]
    with pytest.raises(RuntimeError, match="closed"):
        producer.send(Fetch(URL, at(1), "x"))


def test_visits_from_many_threads_are_packed_by_partition_in_order(kafka):
    ensure_topics(kafka, 3)
    pages = {f"{URL}/{n}": [Visit(f"{URL}/{n}", "u", at(h)) for h in range(800)] for n in range(6)}
    with Producer(kafka) as producer, ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda visits: list(map(producer.send, visits)), pages.values()))
    messages, found = read_topic(kafka, "visits"), {url: [] for url in pages}
    for message in messages:
        for visit in events(message):
            assert message.partition() == partition_for(visit.url, 3)
            found[visit.url].append(visit)
    assert found == pages
    assert len(messages) < 480


def test_a_lone_visit_goes_out_without_a_flush(kafka):
    ensure_topics(kafka, 1)
    with Producer(kafka) as producer:
        producer.send(Visit(URL, "u", at(0)))
        deadline = time.monotonic() + 30
        while not read_topic(kafka, "visits"):
            assert time.monotonic() < deadline


def test_hashed_ids_are_stable_depend_on_the_key_and_can_be_forgotten(kafka):
    ensure_topics(kafka, 1)
    for key in ("one", "one", "two"):
        with Producer(kafka, hash_key=key) as producer:
            producer.send(Visit(URL, "jane@example.org", at(0)))
            producer.send(Forget(URL, "jane@example.org"))
    ids = [json.loads(message.value())[0]["visitor"] for message in read_topic(kafka, "visits")]
    assert ids[0] == ids[1] != ids[2]
    assert "jane" not in "".join(ids)
    assert [events(message)[0].visitor for message in read_topic(kafka, "fetches")] == ids


def test_a_refused_delivery_raises_with_its_events(kafka):
    small = NewTopic(kafka.topic("fetches"), 1, 1, config={"max.message.bytes": "20"})
    admin = connect(kafka)
    admin.create_topics([small])[small.topic].result()
    ensure_topics(kafka, partitions=1)
    producer = Producer(kafka)
    producer.send(Fetch(URL, at(0), "too much"))
    with pytest.raises(DeliveryFailed, match=r"1 event to .*fetches: .*too large") as failure:
        producer.flush()
    assert failure.value.events == [Fetch(URL, at(0), "too much")]
    producer.close()


def test_a_wrong_prefix_is_reported_at_once(kafka):
    with pytest.raises(KafkaProblem, match=f"no topic {kafka.prefix}fetches"):
        Producer(kafka)
