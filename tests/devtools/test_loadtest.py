import json
from itertools import islice

from pagetide.devtools.loadtest.ledger import Ledger
from pagetide.devtools.loadtest.workload import workload
from pagetide.kafka.cluster import connect
from pagetide.kafka.reading import Received
from pagetide.model.codec import dump_json
from pagetide.model.events import Fetch, Forget, Visit
from tests.support.inputs import URL, at, fetch_line, visit_line
from tests.support.programs import pagetide


def topics(kafka):
    return [name for name in connect(kafka).list_topics(timeout=30).topics if kafka.prefix in name]


def test_a_light_load_is_held_and_a_missed_threshold_fails(kafka, tmp_path):
    options = ["--rate", 100, "--duration", "3s", "--partitions", 2, "--multiply", 2]
    limits = ["--max-memory", 1, "--min-rate", 1, "--max-p99", "60s", "--max-lag", "60s"]
    done = pagetide("loadtest", *options, *limits, "--json", tmp_path / "j", kafka=kafka, status=3)
    result = json.loads((tmp_path / "j").read_text())
    assert result["fetches"] + result["visits"] == 300
    assert result["changes"] == result["fetches"] > 0
    assert (result["lost"], result["doubled"], result["unprocessed"]) == (0, 0, 0)
    assert 0 < result["latency"]["p50_s"] <= result["latency"]["p99_s"]
    # On a busy machine even this load may be too much, and the verdict must then say so.
    missed = result["failures"][result["verdict"] != "held" :]
    assert [failure.partition(" reached")[0] for failure in missed] == ["a worker's memory"]
    verdict = done.stdout.splitlines()[-1].removeprefix("Verdict").strip()
    assert verdict.startswith(result["verdict"].replace("held", "failed: the workers kept up, but"))
    assert topics(kafka) == []


def test_a_latency_threshold_is_refused_for_a_load_of_visits_only(kafka, tmp_path):
    (tmp_path / "visits").write_text(visit_line(0, "u-1"))
    done = pagetide("loadtest", tmp_path / "visits", "--max-p99", "1ms", kafka=kafka, status=2)
    assert "--max-lag covers visits" in done.stderr
    assert done.stdout == ""


def test_an_overloaded_worker_is_reported_as_overloaded(kafka, tmp_path):
    def page(version):
        return "".join(f"<p>Item {n} costs {n * version}</p>" for n in range(3000))

    (tmp_path / "heavy").write_text("".join(fetch_line(n, page(n)) for n in range(20)))
    options = [
        "--rate",
        1000,
        "--duration",
        "2s",
        "--drain",
        "3s",
        "--partitions",
        2,
        "--json",
        "-",
    ]
    result = json.loads(
        pagetide("loadtest", tmp_path / "heavy", *options, kafka=kafka, status=3).stdout
    )
    assert result["verdict"] == "overloaded"
    assert result["achieved_rate"] < result["offered_rate"] / 2
    assert result["lag"][-1]["behind_s"] > 2
    assert result["unprocessed"] > 0
    assert (result["lost"], result["doubled"]) == (0, 0)
    assert topics(kafka) == []


def test_no_two_events_of_a_workload_are_copies():
    events = [
        Fetch(f"{URL}?a=1", at(0)),
        Fetch(f"{URL}?a=1", at(0)),
        Forget(URL),
        Visit(URL, "u", at(0)),
    ]
    assert len(list(workload(lambda: events, 2, repeat=False))) == 6
    load = list(islice(workload(lambda: events, 2, repeat=True), 60))
    assert len(set(load)) == 60
    assert load[1].url == f"{URL}?a=1&pagetide-copy=1"
    assert list(workload(list, 2, repeat=True)) == []


def test_the_ledger_finds_what_is_lost_and_doubled():
    ledger, place = Ledger(), ("topic", 0)
    visits = [Visit(f"{URL}/{n % 2}", "u", at(n)) for n in range(6)]
    events = [*(Fetch(URL, at(n)) for n in range(4)), *visits, Fetch(URL, at(9))]
    for offset, event in enumerate(events):
        ledger.sending(event, due=offset)
        ledger.delivered(place, offset, [event])
    assert ledger.advance({place: 10}, now=12) == (1, 2)

    def receive(topic, url, **fields):
        ledger.received(Received(topic, url, dump_json(fields), 0, 0), now=5)

    for hour in (0, 1, 1):
        receive("changes", URL, fetched_at=at(hour))
    receive("rejects", "", reason="future", message="", source={"topic": "a.fetches"})
    receive("pages", f"{URL}/0", revisit={"visits": 0, "robots": 1})
    receive("pages", f"{URL}/1", revisit={"visits": 7, "robots": 0})
    assert ledger.lost_and_doubled() == (1 + 2, 1 + 4)
    assert list(ledger.latencies) == [5, 4]
