"""Fixtures for tests on a real broker. A test that uses one is marked `kafka`."""

import os
import time
import uuid
from contextlib import closing

import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition
from prometheus_client.parser import text_string_to_metric_families

from pagetide.devtools.broker import LocalBroker
from pagetide.devtools.jars import find_jars, find_java
from pagetide.kafka.cluster import connect, log_offsets
from pagetide.kafka.config import KafkaConfig, consumer_settings
from pagetide.kafka.errors import BrokerUnavailable
from pagetide.kafka.topics import delete_topics, partition_counts


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "kafka_installed" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.kafka)


@pytest.fixture(scope="session")
def kafka_installed():
    """Skips the test where no broker can start. With CI=true that is a failure."""
    try:
        find_java()
        find_jars(print)
    except BrokerUnavailable as missing:
        if os.environ.get("CI", "").lower() in ("true", "1"):
            pytest.fail(str(missing), pytrace=False)
        pytest.skip(str(missing))


@pytest.fixture(scope="session")
def broker(kafka_installed, tmp_path_factory):
    with LocalBroker(tmp_path_factory.mktemp("broker")) as running:
        yield running


@pytest.fixture
def kafka(broker):
    """A KafkaConfig with a prefix of the test's own. Its topics are deleted afterwards."""
    config = KafkaConfig(broker.bootstrap, f"test-{uuid.uuid4().hex[:8]}.")
    yield config
    delete_topics(config)


def read_topic(config, name, timeout_s=120):
    """The committed messages of a topic up to its present end, each partition's in order."""
    admin = connect(config)
    places = [(config.topic(name), n) for n in range(partition_counts(admin, config)[name])]
    ends = log_offsets(admin, places, "latest")
    settings = consumer_settings(config, config.prefix + "tests") | {
        "enable.partition.eof": True,
        "fetch.wait.max.ms": 20,
    }
    messages, deadline = [], time.monotonic() + timeout_s
    with closing(Consumer(settings)) as consumer:
        consumer.assign([TopicPartition(*place, OFFSET_BEGINNING) for place in places])
        while ends:
            assert time.monotonic() < deadline, f"could not read {name} to its end: {ends}"
            for message in consumer.consume(1000, 0.05):
                place = (message.topic(), message.partition())
                if not message.error():
                    messages.append(message)
                if message.offset() + (not message.error()) >= ends.get(place, 0):
                    ends.pop(place, None)
    return messages


def wait_until(condition, what, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, f"waited {timeout_s} s in vain until {what}"
        time.sleep(0.1)


def metric(worker, name, **labels):
    """The sum of a worker's samples with this name and these labels."""
    families = text_string_to_metric_families(worker.get("/metrics")[1])
    samples = (sample for family in families for sample in family.samples if sample.name == name)
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())
