import json
from contextlib import closing
from dataclasses import replace
from random import Random

import pytest
from confluent_kafka import OFFSET_END, Consumer, Producer, TopicPartition
from playwright.sync_api import expect

from pagetide import Subscriber
from pagetide.devtools.broker import LocalBroker
from pagetide.kafka.admin.survey import Survey
from pagetide.kafka.cluster import connect
from pagetide.kafka.config import KafkaConfig, consumer_settings, producer_settings
from pagetide.kafka.topics import delete_topics, ensure_topics, partition_for, worker_group
from tests.support.kafka import metric, read_topic, wait_until
from tests.support.pages import PROSE, html
from tests.support.programs import pagetide
from tests.support.secured import PASSWORD, allow
from tests.support.servers import Web
from tests.support.views import DEAL, NEWS, Served, Watching, analyzed, fetch, read_folder, run
from tests.support.worker import applied, new_worker, send


def options(kafka):
    return "--bootstrap", kafka.bootstrap, "--prefix", kafka.prefix


def figures(out, *arguments):
    result = run("report", *arguments, "--out", out)
    assert result.exit_code == 0, result.output
    found = json.loads(out.with_suffix(".json").read_bytes())
    del found["coverage"]["source"]
    return found


def publish(kafka, folder, topic):
    producer = Producer(producer_settings(kafka))
    for record in read_folder(folder, topic):
        producer.produce(kafka.topic(topic), json.dumps(record), record["url"])
    assert producer.flush(60) == 0


def notice(url, hour, words):
    return fetch(url, hour, f"<title>Hours</title><main><p>The museum is {words} today.</p></main>")


@pytest.mark.browser
def test_two_workers_are_served_and_reported_as_one(kafka, tab, tmp_path):
    first, second = ({partition_for(u := f"{DEAL}{n}", 2): u for n in range(9)}[p] for p in (0, 1))
    events = [notice(url, hour, "open") for url in (first, second) for hour in (0, 1)]
    closing = [notice(url, 2, "closed for repairs") for url in (first, second)]
    with new_worker(kafka, tmp_path) as one, new_worker(kafka, tmp_path, name="other") as other:
        both = (one, other)
        wait_until(
            lambda: all(w.ready() and metric(w, "pagetide_partitions") == 1 for w in both),
            "each has one partition",
        )
        send(kafka, "fetches", *events, b"{broken")
        with Served(tmp_path, *options(kafka)) as served:
            tab.goto(served.address)
            alerts = tab.get_by_role("region", name="Inbox")
            expect(alerts).to_contain_text("No alerts")
            send(kafka, "fetches", *closing)
            expect(alerts.get_by_role("link", name="closed for repairs")).to_have_count(2)
            expect(alerts.locator("li.new")).to_have_count(2)
            tab.get_by_role("link", name="closed for repairs").first.click()
            expect(tab.get_by_label("Other alerts")).to_contain_text("1 of 2")
            tab.get_by_role("link", name="Pages").click()
            expect(tab.get_by_role("region", name="Rejects")).to_contain_text("not json × 1")
            expect(tab.locator(".pages tbody tr")).to_have_count(2)
            # Its fetches are dated long ago.
            expect(tab.locator("#status")).to_contain_text("latest fetch 2026-01-05 02:00")
            expect(tab.locator("#warnings")).to_contain_text("used to be fetched every 1 h")
            assert [metric(worker, "pagetide_alerts_total") for worker in both] == [1, 1]
            for url in (first, second):
                served.wait_for("changes", 3, url=url)

            assert run("forget", second, *options(kafka)).exit_code == 0
            applied(kafka, *both)
            expect(tab.locator(".pages tbody .soft")).to_have_text([first.removeprefix("https://")])
            tab.get_by_role("link", name="Inbox").click()
            expect(alerts.locator(".alerts a")).to_have_count(1)
            served.api("outline", status=404, url=second)
            tab.close()

    left = analyzed(tmp_path, [event for event in events + closing if event["url"] == first])
    assert figures(tmp_path / "a.html", *options(kafka)) == figures(tmp_path / "b.html", left)


@pytest.mark.browser
def test_a_watch_has_its_settings_on_a_deployment_too(kafka, tab, tmp_path):
    def edition(stay, links=""):
        return html(f"{PROSE}<p>Stay {stay} days{links}<footer id=fee>The fee is {stay}0</footer>")

    with (
        Web({"/": edition(1), "/new": html(PROSE, "Bicycles")}) as web,
        new_worker(kafka, tmp_path),
        Subscriber("legal", kafka, tags="legal") as subscriber,
    ):
        watch = f'url = "{web.url}"\nname = "Fees"\ntags = "legal"\nonly = "#fee"\ncrawl = "/*"'
        (file := tmp_path / "watches.toml").write_text(f"[[watch]]\n{watch}")
        with Watching(tmp_path, file, *options(kafka)) as watching:
            watching.wait_until(lambda: web.paths().count("/") > 1, "it has had its first round")
            tab.set_viewport_size({"width": 360, "height": 800})
            tab.goto(f"{watching.address}?tag=legal")
            web.answers["/"] = edition(2, "<a href=/new>Bicycles</a>")
            for summary in ("20", "New page “Bicycles”"):
                expect(
                    tab.locator(".alerts li", has=tab.get_by_role("link", name=summary))
                ).to_contain_text("Fees")
            alert = next(subscriber.alerts(idle_s=60))
            tab.close()
    assert (alert.name, [each.after for each in alert.elements]) == ("Fees", ["The fee is 20"])


def test_an_aborted_transaction_shows_nowhere(kafka, folder, tmp_path):
    ensure_topics(kafka, 1)
    producer = Producer(producer_settings(kafka) | {"transactional.id": kafka.prefix + "test"})
    producer.init_transactions(60)
    aborted, committed = read_folder(folder, "pages")[:2]
    committed["padding"] = Random(1).randbytes(2_000_000).hex()  # more than one fetch asks for
    for page, end in ((aborted, "abort_transaction"), (committed, "commit_transaction")):
        producer.begin_transaction()
        producer.produce(kafka.topic("pages"), json.dumps(page), page["url"])
        assert producer.flush(60) == 0
        getattr(producer, end)(60)
    with Served(tmp_path, *options(kafka)) as served:
        wait_until(lambda: served.api("status")["records"], "the commit is seen")
        assert [page["url"] for page in served.api("pages")["items"]] == [committed["url"]]
    assert figures(tmp_path / "report.html", *options(kafka))["coverage"]["pages"] == 1


def test_history_feedback_and_a_copy_that_outlasts_restarts(kafka, tmp_path):
    serve = [tmp_path, *options(kafka), "--allow-writes"]
    with new_worker(kafka, tmp_path, "--keep-versions", "1d") as worker:
        send(kafka, "fetches", notice(DEAL, 0, "open"), notice(DEAL, 1, "shut"), b"{")
        send(kafka, "fetches", notice(NEWS, 0, "open"))
        with Served(*serve) as served:
            wait_until(lambda: served.api("pages")["total"] == 2, "both are listed")
            served.wait_for("versions", 2, url=DEAL)
            (element,) = served.api("diff", url=DEAL)["elements"]
            assert element["after"] == "The museum is shut today."
            assert "museum is shut" in run("show", DEAL, "--out", "-", *options(kafka)).stdout
            sent = served.post(
                "feedback", {"url": DEAL, "path": element["path"], "verdict": "noise"}
            )
            wait_until(lambda: served.api("page", url=DEAL)["feedback"], "it is applied")
            assert served.api("page", url=DEAL)["feedback"][0]["given_at"] == sent["given_at"]
            assert "worker" not in "".join(served.api("status")["warnings"])
        assert run("forget", DEAL, *options(kafka)).exit_code == 0
        applied(kafka, worker)
    left = {message.key(): message.value() for message in read_topic(kafka, "versions")}
    assert [key.decode() for key, value in left.items() if value] == [f"{NEWS} 0"]

    # Kafka loses the reject, so only the copy still has it.
    ends = [TopicPartition(kafka.topic("rejects"), n, OFFSET_END) for n in range(2)]
    admin = connect(kafka)
    for deleted in admin.delete_records(ends).values():
        deleted.result()
    send(kafka, "fetches", notice(NEWS, 1, "shut"))
    with Served(*serve) as served:
        served.wait_for_warning("no worker is running, with 1 message waiting")
        assert served.api("rejects")["items"][0]["count"] == 1
        served.api("version", status=404, url=DEAL)
        delete_topics(kafka)
        served.wait_for_warning("there is no topic")
        ensure_topics(kafka, 1)
        served.wait_for("pages", 0)
        publish(kafka, analyzed(tmp_path, [notice(DEAL, 0, "open")]), "pages")
        served.wait_for("pages", 1)
        assert served.api("rejects")["total"] == 0


def test_workers_that_stand_still_are_a_stall(kafka, monkeypatch):
    ensure_topics(kafka, 1)
    survey = Survey(kafka)
    # A member that never commits, as a worker that hangs.
    with closing(Consumer(consumer_settings(kafka, worker_group(kafka)))) as member:
        member.subscribe([kafka.topic("fetches")])
        wait_until(lambda: member.poll(0.1) or member.assignment(), "it has joined")
        send(kafka, "fetches", b"{}")
        assert survey.stall() is None
        monkeypatch.setattr("pagetide.kafka.admin.survey._STALL_S", 0)
        assert survey.stall() == "the workers have stalled, with 1 message waiting"


@pytest.mark.browser
def test_a_broker_that_stops_is_a_warning_also_at_a_start(kafka_installed, folder, tab, tmp_path):
    with LocalBroker(tmp_path / "broker") as broker:
        ensure_topics(kafka := KafkaConfig(broker.bootstrap), 1)
        publish(kafka, folder, "pages")
        with Served(tmp_path, *options(kafka)) as served:
            tab.goto(f"{served.address}pages")
            expect(tab.locator(".pages tbody tr")).to_have_count(5)
            broker.kill()
            expect(tab.locator("#warnings")).to_contain_text("cannot reach Kafka")
            expect(tab.locator("#status")).not_to_contain_text("live")
            served.kill()
    expect(tab.locator("#warnings")).to_contain_text("The server does not answer")
    with Served(tmp_path, *options(kafka)) as served:
        assert served.api("pages")["total"] == 5
        served.wait_for_warning("cannot reach Kafka")


def test_with_tls_and_sasl_and_the_acls_of_the_first_release(secured, folder, tmp_path):
    ensure_topics(own := replace(secured, prefix="served."), 1)
    for topic in ("pages", "changes"):
        publish(own, folder, topic)
    allow(own, "cat", "TOPIC", own.prefix, "DESCRIBE", pattern="PREFIXED")
    for topic in ("pages", "outlines", "changes", "alerts", "rejects"):
        allow(own, "cat", "TOPIC", own.topic(topic), "READ")
    sign_in = *options(own), "--tls-ca", own.tls_ca, "--sasl-username", "cat"
    sign_in += "--sasl-password", PASSWORD
    with Served(tmp_path, *sign_in) as served:
        assert served.api("pages")["total"] == 5
        served.wait_for_warning("notices and history can't be shown")
        assert "worker" not in "".join(served.api("status")["warnings"])
    assert served.process.returncode == 0
    assert figures(tmp_path / "a.html", *sign_in) == figures(tmp_path / "b.html", folder)


def test_a_wrong_prefix_is_one_line(kafka, tmp_path):
    result = pagetide("serve", "--port", 0, kafka=kafka, status=1, cwd=tmp_path)
    assert result.stderr.startswith(f"Error: there is no topic {kafka.prefix}pages")
