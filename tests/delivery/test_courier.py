"""One route's queue, on a clock that the test moves."""

import base64
import hmac
import json
import re
from collections import Counter
from contextlib import closing
from datetime import datetime

import pytest

from pagetide.delivery.contents import site_of_record
from pagetide.delivery.courier import Courier
from pagetide.delivery.digest_times import parse_digest_time
from pagetide.delivery.queues import QueuedRecord, Queues
from pagetide.delivery.receivers import Service, Webhook
from pagetide.delivery.routes import Choice, Route
from pagetide.model.outputs import encode_record
from pagetide.model.times import DAY, HOUR, to_datetime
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
    def __init__(self, queues, receiver, now=10 * DAY + 1, **more):
        self.queues, self.route, self.now = queues, Route(receiver, **more), now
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


def daily(web, queues, at, start, digest_s=DAY):
    now = datetime.fromisoformat(f"2026-{start}Z").timestamp()
    chat = Service(f"json://{web.host}/")
    return Clocked(queues, chat, now, digest_s=digest_s, at=parse_digest_time(at))


@pytest.mark.parametrize(
    ("at", "digest_s", "start", "sent"),
    [
        # Paris's clocks go from 02:00 to 03:00 on 29 March, and back on 25 October.
        ("08:00 Europe/Paris", DAY, "03-28T00:00", ["28 07:00", "29 06:00", "30 06:00"]),
        ("02:30 Europe/Paris", DAY, "03-28T00:00", ["28 01:30", "29 01:00", "30 00:30"]),
        ("02:30 Europe/Paris", DAY, "10-24T00:00", ["24 00:30", "25 00:30", "26 01:30"]),
        ("Sunday 8:00 Asia/Kolkata", 7 * DAY, "03-28T00:00", ["29 02:30"]),
    ],
)
def test_a_digest_goes_once_at_its_local_time(web, queues, at, digest_s, start, sent):
    clocked, times = daily(web, queues, at, start, digest_s), []
    for _ in range(3 * 48):
        clocked.now += HOUR / 4
        clocked.add(alert())
        clocked.run(HOUR / 4, HOUR / 4)
        if len(web.asked) > len(times):
            times.append(f"{to_datetime(clocked.now):%d %H:%M}")
    assert times == sent


def test_a_digest_that_was_missed_goes_at_the_next_start_and_no_other_does(web, queues):
    clocked = daily(web, queues, "08:00 Europe/Paris", "03-01T08:00")
    for seq, (away_s, digests) in enumerate([(HOUR, 0), (3 * DAY, 1), (HOUR, 1)]):
        clocked.add(alert(seq))
        clocked.now += away_s
        clocked.courier = Courier(clocked.route, queues, None)
        clocked.run(2)
        assert len(web.asked) == digests
    assert web.taken()[0]["title"] == "pagetide digest: 2 alerts"
    assert "2026-03-01 09:00 CET" in web.taken()[0]["message"]


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("tag", ["law: 2 alerts", "1", "4", "shop: 1 alert", "3", "a.example: 1 alert", "2"]),
        ("site", ["a.example: 2 alerts", "2", "4", "b.example: 2 alerts", "1", "3"]),
    ],
)
def test_a_digest_is_grouped(web, queues, by, expected):
    clocked = Clocked(queues, Service(f"json://{web.host}/"), digest_s=DAY, group_by=by)
    for n, tags in enumerate([["law"], [], ["shop", "law"], ["law"]], 1):
        clocked.add(alert(n, f"https://{'ab'[n % 2]}.example/", summary=str(n), tags=tags))
    clocked.run(DAY, HOUR)
    assert (
        re.findall(r"^(?:— )?(\d|.* alerts?)(?: —)?$", web.taken()[0]["message"], re.M) == expected
    )


def test_a_digest_for_one_tag_does_not_claim_that_nothing_was_muted(web, queues):
    choices = (Choice(tags=frozenset(["law"])),)
    clocked = Clocked(queues, Service(f"json://{web.host}/"), digest_s=DAY, choices=choices)
    clocked.add(alert(tags=["law"]))
    clocked.run(DAY, HOUR)
    assert "muted" not in web.taken()[0]["message"].lower()
