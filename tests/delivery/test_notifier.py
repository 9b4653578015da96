import threading
from contextlib import closing, contextmanager

import pytest

from pagetide.delivery.digest_times import DigestTime
from pagetide.delivery.notifier import Notifier
from pagetide.delivery.queues import Queues
from pagetide.delivery.receivers import Service, Webhook
from pagetide.delivery.routes import Route
from pagetide.devtools.processes import free_port
from pagetide.kafka.errors import KafkaProblem
from pagetide.model.outputs import encode_record
from tests.support.kafka import wait_until
from tests.support.records import alert, notice
from tests.support.servers import Mailbox, Web
from tests.support.views import run

TOLD = [("alerts", encode_record(alert())), ("notices", encode_record(notice()))]


@contextmanager
def notifying(folder, *urls):
    faults = []
    with (
        closing(Queues(folder / "queues")) as queues,
        closing(Notifier(queues, None, lambda _: True, faults.append)) as notifier,
    ):
        notifier.set_routes(Route(Webhook(url)) for url in urls)
        yield notifier
    assert faults == []


def kinds(web, count):
    wait_until(lambda: len(web.taken()) >= count, f"{count} posts", 20)
    return [asked.headers["Pagetide-Record"] for asked in web.asked]


def test_a_receiver_that_hangs_holds_up_no_other(tmp_path):
    released = threading.Event()
    with (
        Web(otherwise=lambda _: released.wait(25) and "") as stuck,
        Web(otherwise="") as well,
        notifying(tmp_path, stuck.url, well.url) as notifier,
    ):
        notifier.take(TOLD, {})
        assert (kinds(well, 2), stuck.asked) == (["alert", "notice"], [])
        released.set()
        assert kinds(stuck, 2) == ["alert", "notice"]


def test_what_waited_for_a_mistyped_address_goes_to_the_corrected_one(tmp_path):
    with Web({"/hook": ""}) as web:
        with notifying(tmp_path, f"http://127.0.0.1:{free_port()}/hook") as notifier:
            notifier.take(TOLD, {})
        with notifying(tmp_path, f"{web.url}/hook"):
            assert kinds(web, 2) == ["alert", "notice"]


def test_a_digest_that_gets_another_time_keeps_its_alerts_until_then(tmp_path):
    chat = Service("json://127.0.0.1:9/")
    old, new = (Route(chat, digest_s=1e10, at=DigestTime(offset)) for offset in (1, 2))
    with notifying(tmp_path) as notifier, closing(Queues(tmp_path / "queues")) as queues:
        notifier.set_routes([old])
        notifier.take(TOLD, {})
        notifier.set_routes([new])
        assert queues.sizes() == {new.key: 2}
        assert queues.of_a_digest(new.key, 10, queues.digest_times()[new.key]) == []


def test_junk_is_passed_over_but_a_newer_record_is_not(tmp_path):
    with Web(otherwise="") as web, notifying(tmp_path, web.url) as notifier:
        notifier.take([("alerts", b"\xff"), ("alerts", b"[]"), *TOLD], {})
        assert kinds(web, 2) == ["alert", "notice"]
        with pytest.raises(KafkaProblem, match="upgrade pagetide"):
            notifier.take([("alerts", b'{"id": "a", "v": 2}')], {})


@pytest.mark.parametrize("command", ["notify", "watch"])
def test_a_sample_goes_to_each_receiver_and_a_failure_is_the_status(command):
    with Web({"/a": ""}) as web, Mailbox() as mailbox:
        given = ["--webhook", f"{web.url}/a", "--notify", mailbox.url]
        assert run(command, "--test", *given).exit_code == 0
        failed = run(command, "--test", "--webhook", f"{web.url}/hunter2")
    assert web.taken()[0]["summary"].startswith("Test: ")
    assert "After: Price: 19 euros" in mailbox.text()
    assert (failed.exit_code, "hunter2" in failed.output) == (1, False)
    assert f"Could not send to the webhook at {web.host}: status 404" in failed.output
