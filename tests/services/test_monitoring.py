"""The probes and metrics of `fetch` and `notify`."""

import socket
from contextlib import ExitStack

import pytest
import requests

from pagetide import to_json
from pagetide.devtools.processes import LOOPBACK, free_port
from pagetide.kafka.topics import ensure_topics
from pagetide.local.probes import STUCK_S
from pagetide.services import monitoring
from tests.support.kafka import metric, wait_until
from tests.support.pages import PROSE, Watch
from tests.support.programs import pagetide
from tests.support.servers import Running, Web
from tests.support.worker import send


class Probed:
    def __init__(self):
        self.port = free_port()

    def get(self, path):
        with requests.Session() as session:
            session.trust_env = False
            answer = session.get(f"http://{LOOPBACK}:{self.port}{path}", timeout=10)
        return answer.status_code, answer.text


def test_they_tell_of_their_work_and_of_a_receiver_that_fails(kafka, tmp_path):
    ensure_topics(kafka, 1)
    fetcher, notifier, watch = Probed(), Probed(), Watch()
    watch.alerted([PROSE, PROSE.replace("Bicycles", "Prams")])
    with Web(otherwise=PROSE) as site, Web(otherwise=(503, {}, "")) as hook, ExitStack() as stack:
        for probed, *command in (
            (fetcher, "fetch", f"{site.url}/page", "--delay", "0s"),
            (notifier, "notify", "--webhook", hook.url),
        ):
            options = "--data", tmp_path / command[0], "--port", probed.port
            stack.enter_context(Running(tmp_path, *command, *options, says="Serving", kafka=kafka))
            wait_until(lambda: probed.get("/readyz")[0] == 200, "it is ready")  # noqa: B023
            assert probed.get("/healthz")[0] == 200
        wait_until(
            lambda: metric(fetcher, "pagetide_fetcher_fetches_total", outcome="good"), "it fetches"
        )
        assert metric(fetcher, "pagetide_fetcher_pages") == 1
        send(kafka, "alerts", to_json(watch.alerts[0]).encode())
        wait_until(lambda: metric(notifier, "pagetide_notifier_failing_receivers"), "it fails")
        assert metric(notifier, "pagetide_notifier_waiting") == 1
        assert metric(notifier, "pagetide_notifier_records_total", topic="alerts") == 1
        assert hook.url not in notifier.get("/metrics")[1]
        hook.otherwise = ""
        wait_until(lambda: not metric(notifier, "pagetide_notifier_waiting"), "it delivers")


def test_a_port_that_is_named_and_taken_is_an_error(tmp_path):
    with socket.create_server((LOOPBACK, 0)) as taken:
        options = "--webhook", f"http://{LOOPBACK}:9", "--data", tmp_path
        done = pagetide("notify", *options, "--port", taken.getsockname()[1], status=1)
    assert "cannot listen" in done.stderr


def test_it_is_not_ready_without_kafka_and_not_alive_once_its_loop_stands_still(kafka, monkeypatch):
    class Clock:
        now = 1000.0

        def monotonic(self):
            return self.now

        def sleep(self, seconds):
            raise StopIteration

    def ask():
        with pytest.raises(StopIteration):
            monitor._keep_asking()

    ensure_topics(kafka, 1)
    monkeypatch.setattr(monitoring, "time", clock := Clock())
    monitor = monitoring.FetcherMonitor(kafka)
    monitor.beat()
    assert (monitor.is_alive(), monitor.is_ready()) == (True, False)
    ask()
    assert monitor.is_ready()
    clock.now += 60
    monitor.beat()
    assert (monitor.is_alive(), monitor.is_ready()) == (True, False)
    clock.now += STUCK_S + 1
    ask()
    assert (monitor.is_alive(), monitor.is_ready()) == (False, False)
