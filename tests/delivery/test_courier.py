"""One route's queue, on a clock that the test moves."""

import base64
import hmac
import json
from collections import Counter
from contextlib import closing

import pytest

from pagetide.delivery.courier import Courier
from pagetide.delivery.messages import site_of_record
from pagetide.delivery.queues import QueuedRecord, Queues
from pagetide.delivery.receivers import Service, Webhook
from pagetide.delivery.routes import Route
from pagetide.model.outputs import encode_record
from pagetide.model.times import DAY, HOUR
from tests.support.records import alert
from tests.support.servers import Web


@pytest.fixture
def web():
    with Web(otherwise="") as running:
        yield running


@pytest.fixture
def queues(tmp_path):
    with closing(Queues(tmp_path / "queues")) as opened:
        yield opened


class Clocked:
    def __init__(self, queues, receiver, **more):
        self.queues, self.route, self.now = queues, Route(receiver, **more), 10 * DAY + 1
        queues.set_digest_time(self.route.key, self.now - 0.1)
        self.courier = Courier(self.route, queues, None)

    def add(self, *alerts, muted=()):
        key = self.route.key
        entries = [
            (key, QueuedRecord(0, "alerts", encode_record(a), site_of_record(a))) for a in alerts
        ]
        self.queues.add(entries, {key: Counter(muted)}, {}, self.now)

    def run(self, seconds, step=1):
        for _ in range(int(seconds / step)):
            self.now += step
            while self.courier.step(self.now):
                pass


def test_a_post_is_the_record_signed_by_the_standard(web, queues):
    key = b"0123456789abcdef"
    clocked = Clocked(queues, Webhook(web.url, f"whsec_{base64.b64encode(key).decode()}"))
    clocked.add(alert())
    clocked.run(1)
    ((_, headers, body, _, _),) = web.asked
    signed = f"id-1.{headers['Webhook-Timestamp']}.".encode() + body
    signature = base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    assert (body, headers["Webhook-Signature"]) == (encode_record(alert()), f"v1,{signature}")
    assert (headers["Webhook-Id"], headers["Pagetide-Record"]) == ("id-1", "alert")


@pytest.mark.parametrize("answer", [(500, {}, ""), (404, {}, ""), (302, {"Location": "/ok"}, "")])
def test_a_failing_receiver_is_tried_ever_more_slowly_and_then_gets_all(web, queues, answer):
    web.answers["/"] = answer
    clocked = Clocked(queues, Webhook(web.url))
    clocked.add(*map(alert, (1, 2, 3)))
    clocked.run(HOUR)
    assert 15 < len(web.asked) < 40
    del web.answers["/"]
    clocked.run(300)
    assert sorted(record["id"] for record in web.taken()) == ["id-1", "id-2", "id-3"]
    assert queues.sizes() == {}


def test_it_waits_as_long_as_the_receiver_asks(web, queues):
    web.answers["/"] = 429, {"Retry-After": "90"}, ""
    clocked = Clocked(queues, Webhook(web.url))
    clocked.add(alert())
    clocked.run(90)
    assert len(web.asked) == 1


def test_one_refused_alert_holds_up_no_other_and_is_kept(web, queues):
    web.answers["/"] = lambda headers: (413 if headers["Webhook-Id"] == "id-1" else 200, {}, "")
    clocked = Clocked(queues, Webhook(web.url))
    clocked.add(*map(alert, (1, 2, 3)))
    clocked.run(60)
    assert [record["id"] for record in web.taken()] == ["id-2", "id-3"]
    del web.answers["/"]
    clocked.run(HOUR, 60)
    assert web.taken()[-1]["id"] == "id-1"


def test_a_sites_alerts_that_come_together_are_one_message(web, queues):
    clocked = Clocked(queues, Service(f"json://{web.host}/"))
    clocked.add(alert(0, "https://news.example/"))
    for n in range(1, 11):
        clocked.add(alert(n, f"https://shop.example/{n}", type="failing"))
        clocked.run(1)
    clocked.run(5)
    titles = [message["title"] for message in web.taken()]
    assert titles == ["news.example: A new price", "shop.example: 10 alerts (failing)"]


def test_a_site_that_never_rests_is_still_told(web, queues):
    clocked = Clocked(queues, Service(f"json://{web.host}/"))
    for n in range(61):
        clocked.add(alert(n))
        clocked.run(1)
    assert len(web.asked) == 1


def test_a_digest_gathers_a_day_with_what_was_muted(web, queues):
    clocked = Clocked(queues, Service(f"json://{web.host}/"), digest_s=DAY)
    clocked.add(alert(1), muted=[("https://a.example/", "a clock")] * 3)
    clocked.run(23 * HOUR, HOUR)
    clocked.add(alert(2, "https://news.example/"), muted=[("https://b.example/", "a counter")])
    assert web.asked == []
    clocked.run(2 * DAY, HOUR)
    (digest,) = web.taken()
    assert digest["title"] == "pagetide digest: 2 alerts"
    assert digest["message"].endswith(
        "Muted as noise: 4 changes on 2 pages. Most often: a clock (3); a counter (1)."
    )


def test_a_digest_too_long_for_one_message_loses_nothing(web, queues):
    clocked = Clocked(queues, Service(f"json://{web.host}/"), digest_s=DAY)
    clocked.add(*(alert(n, summary=f"Change {n}.") for n in range(700)))
    clocked.run(DAY, HOUR)
    text = json.dumps(web.taken())
    assert len(web.asked) > 1
    assert all(text.count(f"Change {n}.") == 1 for n in range(700))
