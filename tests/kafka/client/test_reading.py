"""The subscriber, the topic reader and `tail`, on records written here as a worker would."""

import json

import confluent_kafka
import pytest
from msgspec import to_builtins

from pagetide.kafka.client.filters import AlertFilter
from pagetide.kafka.client.subscriber import Subscriber, TopicSubscriber
from pagetide.kafka.config import producer_settings
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.reading import TopicReader
from pagetide.kafka.topics import ensure_topics
from pagetide.model.events import Forget
from pagetide.model.outputs import encode_record
from tests.support.inputs import URL
from tests.support.programs import pagetide
from tests.support.records import alert, notice


@pytest.fixture
def publish(kafka):
    ensure_topics(kafka, 2)
    producer = confluent_kafka.Producer(
        producer_settings(kafka) | {"transactional.id": kafka.prefix}
    )
    producer.init_transactions(60)

    def run(*records, topic="alerts", commit=True):
        producer.begin_transaction()
        for record in records:
            value = record if record is None or isinstance(record, bytes) else encode_record(record)
            producer.produce(kafka.topic(topic), value, URL)
        producer.flush(60)
        (producer.commit_transaction if commit else producer.abort_transaction)(60)

    return run


def test_an_alert_is_committed_only_once_it_is_handled(kafka, publish):
    publish(alert(9), commit=False)
    publish(alert(1), b"junk", alert(2, type="gone"), alert(3), alert(4), alert(5))
    seen = []

    def handle(until, fail=False):
        with Subscriber(kafka.prefix + "team", kafka, types="content") as subscriber:
            for found in subscriber:
                seen.append(found.seq)
                if found.seq == until:
                    if fail:
                        raise OSError
                    break

    with pytest.raises(OSError):  # noqa: PT011
        handle(until=3, fail=True)
    handle(until=4)
    handle(until=5)
    assert seen == [1, 3, 3, 4, 5]


def test_any_output_can_be_subscribed_to(kafka, publish):
    publish(notice(), topic="notices")
    publish(None, topic="pages")
    for topic, record in {"notices": notice(), "pages": Forget(URL)}.items():
        with TopicSubscriber(kafka.prefix + topic, kafka, topic=topic) as records:
            assert next(iter(records)) == record
    with pytest.raises(ValueError, match="topic must be one of"):
        TopicSubscriber("group", kafka, topic="fetches")


def test_a_group_that_starts_at_the_end_misses_nothing_while_it_is_away(kafka, publish):
    publish(alert(1))
    with Subscriber(kafka.prefix + "team", kafka, start="end") as subscriber:
        assert list(subscriber.alerts(idle_s=1)) == []
    publish(alert(2))
    with Subscriber(kafka.prefix + "team", kafka, start="end") as subscriber:
        assert list(subscriber.alerts(idle_s=2)) == [alert(2)]


def test_an_alert_of_a_later_release_is_not_passed_over(kafka, publish):
    publish(json.dumps(to_builtins(alert()) | {"type": "novel", "v": 2}).encode())
    for _ in range(2):
        with pytest.raises(KafkaProblem, match="upgrade"):
            next(iter(Subscriber(kafka.prefix + "team", kafka)))


@pytest.mark.parametrize(
    ("given", "passing"),
    [
        ({}, [1, 2, 3]),
        ({"types": ["gone", "failing"]}, [2]),
        ({"rules": "prices"}, [3]),
        ({"urls": "https://example.org/*"}, [1, 2]),
        ({"urls": [URL + "#top", "*/a?id[]=*"]}, [1, 2, 3]),
        ({"urls": "*/deal?"}, []),
        ({"min_score": 0.9}, [3]),
        ({"min_score": 0.9, "types": "gone"}, []),
    ],
)
def test_filters(given, passing):
    other = alert(3, "https://shop.example/a?id[]=1", rule="prices", score=0.9)
    chosen = AlertFilter(**{"types": None, "rules": None, "urls": None, "min_score": 0} | given)
    assert [a.seq for a in (alert(1), alert(2, type="gone"), other) if chosen.passes(a)] == passing


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"types": "contents"}, "not one of"),
        ({"min_score": 50}, "0 to 1"),
        ({"urls": "a/*"}, "http"),
    ],
)
def test_a_filter_that_could_never_match_is_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        Subscriber("team", **given)


def test_the_reader_gives_committed_records_from_either_end(kafka, publish):
    publish(alert(1))
    publish(alert(2), commit=False)
    with TopicReader(kafka, ["alerts"], "end") as recent:
        publish(alert(3))
        publish(None, topic="pages")
        assert next(recent.follow()).record() == alert(3)
    with TopicReader(kafka, ["alerts", "pages"]) as whole:
        found = sorted(whole.to_end())
    assert [message.record() for message in found] == [alert(1), alert(3), None]


def test_tail(kafka, publish):
    publish(alert(1), alert(2))
    publish(None, topic="pages")
    lines = pagetide("tail", "alerts", kafka=kafka).stdout.splitlines()
    assert lines == [encode_record(alert(seq)).decode() for seq in (1, 2)]
    text = pagetide("tail", kafka.topic("alerts"), "--format", "text", kafka=kafka).stdout
    assert text.count("  A new price") == 2
    assert pagetide("tail", "alerts", "--url", "*/news", kafka=kafka).stdout == ""
    assert json.loads(pagetide("tail", "pages", kafka=kafka).stdout) == {
        "url": URL,
        "forgotten": True,
    }
    assert "not one of changes" in pagetide("tail", "fetches", kafka=kafka, status=2).stderr
