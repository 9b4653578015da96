"""`pagetide repartition` on a real broker. Which record goes where is tested with the engine."""

import json
from dataclasses import replace
from random import Random

import pytest
from click.testing import CliRunner
from confluent_kafka import Producer as PlainProducer

from pagetide import Fetch, Producer, Rules, Visit
from pagetide.cli.main import main
from pagetide.kafka.admin.pacing import event_time
from pagetide.kafka.admin.repartition.run import repartition
from pagetide.kafka.config import producer_settings
from pagetide.kafka.errors import Refused
from pagetide.kafka.topics import STATE, delete_topics, ensure_topics
from pagetide.kafka.worker.storage.parts import is_part
from pagetide.model.codec import encode_event
from tests.support import teams
from tests.support.kafka import read_topic
from tests.support.pages import at
from tests.support.programs import json_lines, pagetide
from tests.support.sites import banner_change
from tests.support.worker import applied, last_words, new_worker, profiles, records, send

LARGE, ONCE = "https://large.example/", "https://once.example/"
RULES = teams.rule(name="all", team="legal", url=LARGE)
HISTORY = "--keep-versions", "1d"


class Crash(Exception):
    pass


def crash_halfway(share):
    if share > 0.15:
        raise Crash


def history():
    random = Random(1)
    lines = "\n".join(random.randbytes(60).hex() for _ in range(1500))
    events = [*banner_change(pages=8), Fetch(ONCE, at(0), "<p>Fetched once</p>")]
    for hour in range(6):
        events.append(Fetch(LARGE, at(hour), f"Stock: {hour}\n{lines}", content_type="text/plain"))
        events += [teams.tip(page, hour, f"Tip {hour // 4}, for you") for page in range(6)]
        events += [Visit("https://visited.example/", f"u-{n}", at(hour)) for n in range(8)]
    return sorted([*events, teams.site_feedback(1)], key=event_time)


def feed(config, events):
    with Producer(config) as producer:
        for event in events:
            producer.send(event)


@pytest.fixture
def grown(kafka):
    smaller = {f"{STATE}:max.message.bytes": "70000"}
    config = replace(kafka, prefix=f"{kafka.prefix}12.", topic_settings=smaller)
    yield config
    delete_topics(config)


def test_from_4_to_12_through_a_crash_gives_the_records_of_analyze(kafka, grown, tmp_path):
    events = history()
    first = [event for event in events if event_time(event) < at(3).timestamp()]
    ensure_topics(replace(kafka, topic_settings={f"{STATE}:max.message.bytes": "90000"}), 4)
    Rules(kafka).apply(RULES)
    feed(kafka, first)
    with pytest.raises(Refused, match="input that no worker has applied"):
        repartition(kafka, grown, 12)
    with new_worker(kafka, tmp_path, "--partitions", "4", *HISTORY, name="old") as worker:
        applied(kafka, worker)
        with pytest.raises(Refused, match="workers are running"):
            repartition(kafka, grown, 12)
    assert any(is_part(message.key()) for message in read_topic(kafka, STATE))

    with pytest.raises(Crash):
        repartition(kafka, grown, 12, on_progress=crash_halfway)
    early = new_worker(grown, tmp_path, "--partitions", "12", name="new")
    early.start()
    assert "is unfinished" in last_words(early)
    # It stands for what the old deployment has deleted since the crash.
    producer = PlainProducer(producer_settings(grown))
    producer.produce(grown.topic("pages"), b"{}", "https://forgotten.example/")
    assert producer.flush(30) == 0

    where = ["--bootstrap", kafka.bootstrap, "--prefix", kafka.prefix, "--to-prefix", grown.prefix]
    done = CliRunner().invoke(main, ["repartition", *where, "--partitions", "12"])
    assert "Copied 17 pages" in done.stderr
    assert profiles(grown) == profiles(kafka) | {"https://forgotten.example/": None}
    assert repartition(kafka, grown, 12) is None
    with new_worker(grown, tmp_path, "--partitions", "12", *HISTORY, name="new") as worker:
        feed(grown, events[len(first) :])
        applied(grown, worker)
        with pytest.raises(Refused, match=f"workers are running on {grown.prefix}"):
            repartition(kafka, grown, 12)

    (tmp_path / "events").write_bytes(b"\n".join(map(encode_event, events)))
    (tmp_path / "rules").write_text(RULES)
    files = "--rules", tmp_path / "rules", "--out", tmp_path / "o"
    pagetide("analyze", tmp_path / "events", *files, *HISTORY)

    def analyzed(topic):
        return json_lines((tmp_path / "o" / f"{topic}.jsonl").read_text())

    def ordered(found):
        return sorted(found, key=lambda record: json.dumps(record, sort_keys=True))

    for topic in ("changes", "alerts", "notices"):
        further = records(grown, topic)
        assert further
        assert ordered(records(kafka, topic) + further) == ordered(analyzed(topic))
    assert ordered(filter(None, profiles(grown).values())) == ordered(analyzed("pages"))
    parts = {message.key(): message.value() for message in read_topic(grown, "versions")}
    assert ordered(map(json.loads, filter(None, parts.values()))) == ordered(analyzed("versions"))

    send(kafka, "fetches", b"a producer that was not moved")
    with pytest.raises(Refused, match=r"has state already, and .* has changed since"):
        repartition(kafka, grown, 12)
