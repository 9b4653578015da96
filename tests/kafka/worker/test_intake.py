import json

from pagetide.engine.shard import Shard
from pagetide.engine.state.store import MemoryStore
from pagetide.kafka.topics import partition_for
from pagetide.kafka.worker.faults import FaultGuard
from pagetide.kafka.worker.intake import Intake
from pagetide.kafka.worker.sizes.topic_limits import TopicLimits
from pagetide.model.limits import MIB
from pagetide.model.records import Source
from pagetide.model.settings import Settings
from tests.support.worker import START, fetch, visit

URLS = {partition_for(url := f"https://example.org/{n}", 3): url for n in range(20)}


def take(topic, raw):
    store = MemoryStore()
    intake = Intake(Shard(Settings(), store), store, 0, 3, FaultGuard(1), TopicLimits())
    intake.take(topic, Source(topic, 0, 0), raw, START.timestamp() + 10**6)
    return intake.drain()


def test_a_stray_fetch_goes_on_as_it_came():
    raw = json.dumps(fetch(URLS[2] + "#top", 0) | {"unknown": 1}).encode()
    (sent,) = (m for m in take("fetches", raw).messages if m.topic != "summaries")
    assert sent[:4] == ("fetches", URLS[2].encode(), raw, 2)


def test_a_pack_is_split_by_partition_in_its_order():
    pack = [visit(URLS[n % 3], f"v{n}") for n in range(9)]
    changes = take("visits", json.dumps(pack).encode())
    sent = {m.partition: json.loads(m.value) for m in changes.messages if m.topic == "visits"}
    visitors = {home: [each["visitor"] for each in visits] for home, visits in sent.items()}
    assert visitors == {1: ["v1", "v4", "v7"], 2: ["v2", "v5", "v8"]}
    assert changes.counts["events", "visit"] == 3


def test_a_pack_that_grows_on_the_way_is_cut_up():
    url = next(u for n in range(20) if partition_for(u := f"{URLS[0]}/{n}{'%C3%A9' * 1300}", 3))
    pack = [visit(url.replace("%C3%A9", "é"), f"v{n}") for n in range(300)]
    values = [
        m.value for m in take("visits", json.dumps(pack).encode()).messages if m.topic == "visits"
    ]
    assert max(map(len, values)) < MIB
    sent = [each["visitor"] for value in values for each in json.loads(value)]
    assert sent == [each["visitor"] for each in pack]


def test_an_item_too_deep_to_write_is_rejected_without_its_original():
    raw = b"[%b, 1]" % (b"[" * 500 + b"]" * 500)
    rejects = [json.loads(m.value) for m in take("visits", raw).messages if m.topic == "rejects"]
    assert [reject["original_base64"] for reject in rejects] == [None, "MQ=="]
