"""Nothing holds up a queue for good, and no message is too long for its service."""

import threading
import time
from contextlib import closing
from email.utils import formatdate

import pytest
from msgspec.structs import replace

from pagetide.delivery import receivers
from pagetide.delivery.messages import compose
from pagetide.delivery.queues import FILE, Queues, backlogs
from pagetide.delivery.receivers import Service, Undelivered, Webhook, services
from pagetide.model.times import HOUR
from tests.delivery.test_courier import Clocked
from tests.support.pages import PROSE, URL, Watch
from tests.support.records import alert
from tests.support.servers import Mailbox, Web


@pytest.fixture
def queues(tmp_path):
    with closing(Queues(tmp_path / FILE)) as opened:
        yield opened


@pytest.mark.parametrize("status", [400, 500])
@pytest.mark.parametrize("refused", [2, 25])
def test_refused_records_in_a_row_hold_up_no_other(queues, tmp_path, refused, status):
    def answer(headers):
        return "" if int(headers["Webhook-Id"][3:]) >= refused else (status, {}, "")

    with Web(otherwise=answer) as web:
        clocked = Clocked(queues, Webhook(web.url, name="Ops"))
        clocked.add(*map(alert, range(refused + 2)))
        clocked.run(HOUR / 2)
        assert [record["seq"] for record in web.taken()] == [refused, refused + 1]
        (backlog,) = backlogs(tmp_path)
        assert (backlog.why, backlog.waiting) == (f"status {status}", refused)
        assert [record.id for record in backlog.records] == [f"id-{n}" for n in range(refused)]
        web.otherwise = ""
        clocked.run(2 * HOUR, step=10)
    assert (len(web.taken()), backlogs(tmp_path)) == (refused + 2, [])


def test_a_dead_address_costs_the_other_recipients_nothing(queues):
    class Picky(Mailbox):
        async def handle_RCPT(self, server, session, envelope, address, options):
            envelope.rcpt_tos.append(address)
            return "550 No such user" if "dead" in address else "250 OK"

    with Picky() as mailbox:
        couriers = [Clocked(queues, each) for each in services(f"{mailbox.url},dead@example.org")]
        for seq in (1, 2):
            for clocked in couriers:
                clocked.add(alert(seq, summary=f"Price {seq}"))
                clocked.run(60)
    assert [("Price 1" in m["Subject"], m["To"]) for m in mailbox.mails] == [
        (True, "me@example.org"),
        (False, "me@example.org"),
    ]


def test_the_time_limit_is_for_the_whole_request(monkeypatch):
    monkeypatch.setattr(receivers, "_TIMEOUT_S", 0.1)
    done, hook = threading.Event(), Webhook("http://127.0.0.1:9/")
    monkeypatch.setattr(hook, "_post", lambda *_: done.wait(30))
    with pytest.raises(Undelivered, match="no answer"):
        hook.post("id", "alert", b"{}")
    done.set()


def test_retry_after_may_be_a_date():
    later = {"Retry-After": formatdate(time.time() + 600, usegmt=True)}
    with Web(otherwise=(503, later, "")) as web, pytest.raises(Undelivered) as raised:
        Webhook(web.url).post("id", "alert", b"{}")
    assert 500 < raised.value.retry_after_s <= 600


def long_alert(word):
    watch = Watch()
    for extra in ("", f"{word} " * 150):
        watch.show(PROSE + "".join(f"<p>Clause {'abcdefghijkl'[n] * 9} {extra}" for n in range(12)))
    return watch.told[0]


@pytest.mark.parametrize("word", ["fee", "😀", "料金", "R&D"])
@pytest.mark.parametrize(
    ("url", "size", "most"),
    [
        (
            f"discord://{'1' * 24}/{'t' * 64}",
            lambda m: len("\r\n".join(m[:2]).encode("utf-16")) // 2,
            2000,
        ),
        ("ntfy://127.0.0.1/topic", lambda m: len(m.body.encode()), 4096),
        ("slack://TA/BB/CC", lambda m: len(m.body.replace("&", "&amp;")), 8000),
    ],
    ids=["discord", "ntfy", "slack"],
)
def test_a_message_fits_in_the_unit_that_its_service_counts(url, size, most, word):
    told = long_alert(word)
    message, _ = compose(
        [replace(told, url=f"{URL}{n}") for n in range(99)], Service(url).style, None
    )
    assert most / 4 < size(message) <= most


def test_teams_gets_blank_lines():
    style = Service("workflow://127.0.0.1/id/signature").style
    body = compose([long_alert("fee")], style, None)[0].body
    assert body.count("\n") == 2 * body.count("\n\n") > 0
