import base64
import json
import random
import time

from click.testing import CliRunner
from confluent_kafka import Consumer, TopicPartition

from pagetide.cli.main import main
from pagetide.devtools.simulation.site import simulate
from pagetide.kafka.cluster import connect, log_offsets
from pagetide.kafka.config import consumer_settings
from pagetide.kafka.topics import INPUTS, partition_for, worker_group
from pagetide.model.limits import MAX_BODY_BYTES
from tests.support import front_page
from tests.support.front_page import FRONT, in_order
from tests.support.kafka import metric, read_topic, wait_until
from tests.support.worker import applied, fetch, new_worker, profiles, records, send, visit
from tests.support.workload import Workload

URL, OTHER = "https://example.org/terms", "https://example.org/deals"


def test_a_plain_producer_and_a_kill_give_the_records_of_analyze(kafka, tmp_path):
    events = list(simulate(pages=6, days=4).events())
    with new_worker(kafka, tmp_path, "--emit", "passages") as worker:
        workload = Workload(kafka, tmp_path, "--emit", "passages")
        for count, event in enumerate(events):
            workload.send(event)
            if count == len(events) // 2:
                wait_until(lambda: metric(worker, "pagetide_fetches_total"), "it is at work")
                worker.order("SIGKILL", "sent")
        workload.flush()
        assert worker.process.wait(60) == -9
        worker.start()
        applied(kafka, worker)
        assert metric(worker, "pagetide_fetches_total") > 0
    verdict = workload.verdict()
    assert verdict.exact, verdict


def test_clicks_are_counted_once_through_kills_and_as_in_analyze(kafka, tmp_path):
    events = in_order(front_page.fetches(), front_page.visits())
    with new_worker(kafka, tmp_path) as worker:
        workload = Workload(kafka, tmp_path)
        for turn, point in enumerate(("sent", "committed")):
            worker.order("SIGKILL", point)
            for event in events[turn * 120 : (turn + 1) * 120]:
                workload.send(event)
            workload.flush()
            assert worker.process.wait(60) == -9
            worker.start()
            applied(kafka, worker)
    assert workload.verdict().exact
    assert profiles(kafka)[FRONT]["clicks"]["count"] == front_page.CLICKS
    assert front_page.shares(records(kafka, "outlines")[-1]) == ({1.0}, 0.0)


def test_a_days_work(kafka, tmp_path):
    """Bad input, alerts, the metrics, the log and the group, on one worker to save its start."""
    bad_visit = {**visit(URL, "secret-visitor"), "visited_at": "soon"}
    with new_worker(kafka, tmp_path, "--log-format", "json", "--log-level", "debug") as worker:
        assert worker.get("/healthz")[0] == 200
        assert worker.get("/table/state/")[0] == 404
        send(kafka, "fetches", b"\xff", None, fetch(URL, 0), [], {"url": URL}, fetch(URL, 10**6))
        send(kafka, "fetches", fetch(URL, 1, "A paragraph that says more."))
        send(kafka, "visits", [visit(URL, "secret-visitor"), bad_visit, visit(OTHER, "someone")])
        applied(kafka, worker)

        assert [change["kind"] for change in records(kafka, "changes")] == ["new", "visible"]
        (alert,) = read_topic(kafka, "alerts")
        assert alert.key() == URL.encode()
        assert alert.headers() == [("type", b"content"), ("rule", b""), ("team", b"")]
        rejects = {reject["reason"]: reject for reject in records(kafka, "rejects")}
        assert rejects.keys() == {"not_json", "missing_field", "future", "bad_time"}
        assert json.loads(base64.b64decode(rejects["bad_time"]["original_base64"])) == bad_visit
        source = {"topic": kafka.topic("visits"), "partition": 0, "offset": 0}
        assert rejects["bad_time"]["source"] == source

        assert metric(worker, "pagetide_fetches_total", verdict="visible") == 1
        assert metric(worker, "pagetide_visits_total") == 2
        assert metric(worker, "pagetide_alerts_total", type="content") == 1
        assert metric(worker, "pagetide_rejects_total", reason="not_json") == 2
        assert metric(worker, "pagetide_commit_seconds_count") > 0
        wait_until(lambda: metric(worker, "pagetide_state_bytes"), "the state is measured")

        admin = connect(kafka)
        places = [(kafka.topic(name), n) for name in INPUTS for n in (0, 1)]
        group = Consumer(consumer_settings(kafka, worker_group(kafka)))
        committed = group.committed([TopicPartition(*place) for place in places], 30)
        assert [tp.offset for tp in committed] == [
            log_offsets(admin, places, "latest")[place] for place in places
        ]

    assert worker.process.returncode == 0
    (left,) = admin.describe_consumer_groups([worker_group(kafka)]).values()
    assert left.result().members == []
    assert {url: p["revisit"]["visits"] for url, p in profiles(kafka).items()} == {URL: 1, OTHER: 1}
    lines = list(map(json.loads, worker.log.read_text().splitlines()))
    assert any(line["level"] == "warning" and "visitor key" in line["message"] for line in lines)
    assert "secret-visitor" not in worker.log.read_text()
    for name in (
        "changes",
        "alerts",
        "pages",
        "outlines",
        "recrawl",
        "state-changelog",
        "summaries",
    ):
        stored = (b"%b%b" % (m.key(), m.value() or b"") for m in read_topic(kafka, name))
        assert not any(b"secret-visitor" in each for each in stored)


def test_the_largest_page_is_forwarded_stored_and_restored(kafka, tmp_path):
    url = next(u for n in range(9) if partition_for(u := f"{URL}/{n}", 2) == 1)
    text = base64.b64encode(random.Random(1).randbytes(MAX_BODY_BYTES // 4 * 3 - 99)).decode()
    with new_worker(kafka, tmp_path) as worker:
        send(kafka, "fetches", fetch(url, 0, text), fetch(url, 1, text + "x" * 200))
        applied(kafka, worker)
    with new_worker(kafka, tmp_path, name="empty") as worker:
        send(kafka, "fetches", fetch(url, 2, text))
        applied(kafka, worker)
    assert [change["kind"] for change in records(kafka, "changes")] == ["new", "unchanged"]
    assert [reject["reason"] for reject in records(kafka, "rejects")] == ["too_large"]


def test_a_profile_follows_with_no_more_input_also_after_a_kill(kafka, tmp_path):
    with new_worker(kafka, tmp_path) as worker:
        for hour in (0, 1):
            send(kafka, "visits", visit(URL, "someone", hour))
            applied(kafka, worker)
        worker.kill()
        worker.start()

        def is_current():
            time.sleep(0.5)
            return URL in (pages := profiles(kafka)) and pages[URL]["revisit"]["visits"] == 2

        wait_until(is_current, "the profile has both visits")


def test_two_workers_normalise_by_the_pages_of_both(kafka, tmp_path):
    """One page is revisited hourly and one daily. Alone, each would be its own mean."""
    urls = {partition_for(url := f"{URL}/{n}", 2): url for n in range(9)}

    def visits(round):
        for url, gap in ((urls[0], 1), (urls[1], 24)):
            hours = range(round * 5 * gap, (round + 1) * 5 * gap, gap)
            send(kafka, "visits", [visit(url, f"v{n}", hour) for hour in hours for n in range(30)])

    def peaks():
        curves = (profile["revisit"]["curve"] for profile in profiles(kafka).values())
        return [max((gaps["normalised"] for gaps in curve), default=0) for curve in curves]

    with new_worker(kafka, tmp_path) as one, new_worker(kafka, tmp_path, name="other") as other:
        both = (one, other)
        wait_until(
            lambda: all(w.ready() and metric(w, "pagetide_partitions") == 1 for w in both),
            "each has one partition",
        )
        visits(0)
        wait_until(
            lambda: len({m.key() for m in read_topic(kafka, "summaries")}) == 2, "both sum up"
        )
        time.sleep(3)
        visits(1)
        applied(kafka, *both)
        for worker in both:
            worker.process.terminate()
    assert len(peaks()) == 2
    assert min(peaks()) > 1.5


def test_forget_erases_a_visitor_everywhere_and_then_a_page(kafka, tmp_path):
    def forget(*arguments):
        where = ["--bootstrap", kafka.bootstrap, "--prefix", kafka.prefix]
        result = CliRunner().invoke(main, ["forget", *where, *arguments])
        assert result.exit_code == 0, result.output

    with new_worker(kafka, tmp_path) as worker:
        send(kafka, "fetches", fetch(URL, 0))
        send(kafka, "visits", [visit(url, who) for url in (URL, OTHER) for who in ("ann", "bob")])
        applied(kafka, worker)
    forget("--visitor", "ann")
    forget(URL + "?utm_source=mail")
    with worker:
        applied(kafka, worker)
        send(kafka, "visits", [visit(OTHER, who, hour=5) for who in ("ann", "bob")])
        applied(kafka, worker)
    pages = profiles(kafka)
    assert pages[URL] is None
    assert records(kafka, "outlines")[-1] is None
    assert pages[OTHER]["revisit"]["gaps"] == 1  # only bob is known to have come back
    state = {m.key(): m.value() for m in read_topic(kafka, "state-changelog")}
    assert not any(URL.encode() in key + value for key, value in state.items() if value)


def test_fewer_profiles_and_no_outlines_and_the_gates_metric(kafka, tmp_path, compiled_kernel):
    options = "--profile-every", "10m", "--outlines", "off"
    says = "The terms say much the same as they did. " * 3
    with new_worker(kafka, tmp_path, *options) as worker:
        send(kafka, "fetches", *(fetch(URL, n, f"{says}<script>{n}</script>") for n in range(4)))
        applied(kafka, worker)
        assert metric(worker, "pagetide_gate_hits_total") == 3
        time.sleep(3.5)  # by default, a pause of this length has the profiles published
        assert profiles(kafka) == {}
    assert profiles(kafka)[URL]["fetches"] == 4
    assert records(kafka, "outlines") == []
