import json
import time
from dataclasses import replace

import pytest

from pagetide.kafka.client.sender import Sender
from pagetide.kafka.launch import LocalWorker
from pagetide.kafka.pacing import Pace, Schedule
from pagetide.kafka.replay import Lockstep
from pagetide.kafka.topics import delete_topics, ensure_topics
from pagetide.model.events import Fetch, Forget, Visit
from pagetide.model.times import HOUR
from tests.support.inputs import URL, at, fetch_line, visit_line
from tests.support.kafka import read_topic
from tests.support.programs import json_lines, pagetide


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
    for name, pace, least_s in (("full", [], 0), ("paced", ["--speed", 16 * HOUR], 2.9)):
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


def test_no_event_is_sent_while_the_other_topic_is_behind(kafka):
    ensure_topics(kafka, 1)
    hours = {kafka.topic("fetches"): {}, kafka.topic("visits"): {}}

    def delivered(place, offset, events):
        hours[place[0]][offset] = [int(getattr(e, "visitor", None) or e.body) for e in events]

    class LazyWorkers:
        """They apply nothing until they are waited for."""

        def __init__(self):
            self.applied = set()

        def running(self):
            return True

        def wait(self, ends, go_on):
            for (topic, _), end in ends.items():
                self.applied.update(h for offset in range(end) for h in hours[topic][offset])

    sender, workers = Sender(kafka, on_delivery=delivered), LazyWorkers()
    lockstep = Lockstep(kafka, sender, workers, 12 * HOUR, pytest.fail)
    for hour in range(100):
        event = Visit(URL, str(hour), at(hour)) if hour % 2 else Fetch(URL, at(hour), str(hour))
        lockstep.admit(event)
        assert set(range(hour - 13, -1, -2)) <= workers.applied
        assert hour - 1 not in workers.applied
        sender.send(event)
    sender.close()


@pytest.mark.parametrize(
    ("pace", "expected"),
    [(Pace(), [0] * 4), (Pace(rate=4), [0, 0.25, 0.5, 0.75]), (Pace(speed=HOUR), [0, 3, 3, 3])],
)
def test_the_schedule(pace, expected):
    events = [Fetch(URL, at(1)), Visit(URL, "u", at(4)), Forget(URL), Fetch(URL, at(2))]
    assert list(map(Schedule(pace).next, events)) == expected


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
