import json
import time
from dataclasses import replace
from itertools import combinations
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagetide.devtools.launch import LocalWorker
from pagetide.kafka.admin.pacing import Pace, Pacer
from pagetide.kafka.admin.turns import turns
from pagetide.kafka.topics import delete_topics
from pagetide.model.events import Fetch, Forget, Visit
from pagetide.model.times import HOUR
from tests.support.inputs import URL, at, fetch_line, visit_line
from tests.support.kafka import read_topic
from tests.support.programs import json_lines, pagetide
from tests.support.worker import profiles, records


@pytest.fixture
def history(tmp_path):
    """Two days of three pages, with a line that is no event."""
    lines = ["oops\n"]
    for hour in range(48):
        for page in range(3):
            body = f"<h1>Page {page}</h1><p>Deal number {hour // (page + 1)} is here</p>"
            lines.append(fetch_line(hour, body, f"{URL}/{page}"))
            lines += [visit_line(hour + 0.5, f"u-{n}", f"{URL}/{page}") for n in range(3)]
    (tmp_path / "history").write_text("".join(lines))
    return tmp_path / "history"


def test_two_speeds_give_the_change_records_of_analyze(kafka, history, tmp_path):
    def ordered(text):
        return sorted(json_lines(text), key=lambda change: (change["url"], change["seq"]))

    pagetide("analyze", history, "--out", tmp_path / "out")
    expected = ordered((tmp_path / "out" / "changes.jsonl").read_text())
    assert len(expected) == 144
    for name, pace, least_s in (
        ("full", ["--max-skew", "12h"], 0),
        ("paced", ["--speed", 16 * HOUR], 2.9),
    ):
        config = replace(kafka, prefix=f"{kafka.prefix}{name}.")
        with LocalWorker(config, tmp_path / name, ["--partitions", "2"]):
            started = time.monotonic()
            done = pagetide("replay", history, "--wait", *pace, kafka=config)
            assert time.monotonic() - started > least_s
            assert "No worker" not in done.stderr
            assert ordered(pagetide("tail", "changes", kafka=config).stdout) == expected
        delete_topics(config)


def test_with_no_worker_all_is_sent_and_bad_lines_are_kept(kafka, history):
    done = pagetide("replay", history, "--partitions", 1, "--hash-key", "k", kafka=kafka)
    assert "No worker is running" in done.stderr
    assert "144 fetches, 432 visits, 0 skipped, 1 rejected" in done.stderr
    assert len(read_topic(kafka, "fetches")) == 144
    visits = [visit for pack in read_topic(kafka, "visits") for visit in json.loads(pack.value())]
    assert [len(visit["visitor"]) for visit in visits] == [32] * 432
    (reject,) = read_topic(kafka, "rejects")
    assert json.loads(reject.value())["source"] == {"file": str(history), "line": 1}


def test_a_page_that_its_topic_refuses_is_rejected_and_the_rest_are_sent(kafka, tmp_path):
    bodies = ["Open", Random(1).randbytes(1_500_000).hex(), "Closed", "Gone " * 600_000]
    (tmp_path / "history").write_text("".join(map(fetch_line, range(4), bodies)))
    small = ["--partitions", 1, "--topic-setting", "max.message.bytes=1048588"]
    assert "1 rejected" in pagetide("replay", tmp_path / "history", *small, kafka=kafka).stderr
    assert [fetch["body"] for fetch in records(kafka, "fetches")] == [bodies[0], *bodies[2:]]
    (reject,) = records(kafka, "rejects")
    assert (reject["reason"], reject["source"]["line"]) == ("too_large", 2)


def test_at_full_speed_each_fetch_is_judged_with_the_visits_before_it(kafka, tmp_path):
    """The audience comes back ever later, so one round of visits more or less shows in an alert."""
    lines = []
    for day in range(8):
        lines.append(fetch_line(24 * day, f"<h1>Deals</h1><p>Today's deal is number {day}</p>"))
        lines += [visit_line(24 * day + 1 + day**2 / 4, f"u-{n}") for n in range(12)]
    (tmp_path / "history").write_text("".join(lines))
    pagetide("analyze", tmp_path / "history", "--out", tmp_path / "out")
    expected = json_lines((tmp_path / "out" / "alerts.jsonl").read_text())
    assert len({alert["score"] for alert in expected}) > 4
    with LocalWorker(kafka, tmp_path / "worker", ["--partitions", "1"]):
        pagetide("replay", tmp_path / "history", "--wait", kafka=kafka)
    assert records(kafka, "alerts") == expected


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("ffvvvx"))), st.integers(0, 3))
def test_turns_keep_the_order_of_each_page_and_of_all_fetches(steps, skew):
    kinds = {
        "f": Fetch,
        "v": lambda url, time: Visit(url, "u", time),
        "x": lambda url, _: Forget(url),
    }
    items = [(kinds[kind](url, at(hour)), hour) for hour, (url, kind) in enumerate(steps)]
    found = list(turns(items, skew * HOUR))
    assert all(
        isinstance(event, Visit) == (topic == "visits")
        for topic, turn in found
        for event, _ in turn
    )
    sent = [item for _, turn in found for item in turn]
    assert sorted(sent, key=lambda item: item[1]) == items
    for (first, hour), (second, earlier) in combinations(sent, 2):
        if earlier < hour and first.url != second.url:
            assert isinstance(first, Visit) or isinstance(second, Visit)
        elif earlier < hour:
            assert (type(first), type(second), hour - earlier <= skew) == (Fetch, Visit, True)


def test_a_click_keeps_its_place_among_the_fetches_of_the_page_that_has_the_link():
    click = Visit(f"{URL}/story", "u", at(1), URL)
    events = [Fetch(URL, at(0)), click, Visit(click.url, "w", at(1)), Fetch(URL, at(2))]
    assert [item[0] for _, turn in turns(zip(events)) for item in turn] == events


def test_pages_that_are_fetched_one_after_another_share_their_turns():
    events = []
    for step in range(300):
        url = f"{URL}/{step % 100}"
        events += [(Fetch(url, at(step)),), (Visit(url, "u", at(step)),)]
    assert [topic for topic, _ in turns(events)] == ["fetches", "visits"] * 3


@pytest.mark.parametrize(
    ("pace", "expected"),
    [(Pace(), [0] * 4), (Pace(rate=4), [0, 0.25, 0.5, 0.75]), (Pace(speed=HOUR), [0, 3, 3, 3])],
)
def test_the_schedule(pace, expected):
    events = [Fetch(URL, at(1)), Visit(URL, "u", at(4)), Forget(URL), Fetch(URL, at(2))]
    assert list(map(Pacer(pace).next, events)) == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--speed", 2, "--rate", 2], "not both"),
        (["--site", "https://example.org/shop"], "must be an origin"),
        (["--timezone", "Paris"], "Europe/Paris"),
        (["--encoding", "base64"], "cp1252"),
    ],
)
def test_a_bad_option_is_one_line(history, options, cause):
    (line,) = pagetide("replay", history, *options, status=1).stderr.splitlines()
    assert cause in line


def test_an_archive_is_late_unless_it_is_a_backfill(kafka, history, tmp_path):
    (tmp_path / "live").write_text(fetch_line(100, "<h1>Page 0</h1><p>Sold out</p>", f"{URL}/0"))
    (tmp_path / "old").write_text("".join(fetch_line(n, "<p>Old", f"{URL}/0") for n in range(5)))
    with LocalWorker(kafka, tmp_path / "worker", ["--partitions", "2"]):
        assert "Late" not in pagetide("replay", tmp_path / "live", "--wait", kafka=kafka).stderr
        done = pagetide("replay", tmp_path / "old", "--wait", kafka=kafka)
        assert "Late: 5 of the fetches" in done.stderr
        for _ in range(2):
            done = pagetide("replay", history, "--backfill", "--wait", kafka=kafka)
            assert "Not sent: 432 visits" in done.stderr
    assert [page["fetches"] for _, page in sorted(profiles(kafka).items())] == [49, 48, 48]
    assert len(records(kafka, "changes")) == 6
    assert records(kafka, "alerts") == records(kafka, "notices") == []
