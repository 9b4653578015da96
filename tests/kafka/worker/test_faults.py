"""Faults in our own code, and sending rejects again."""

import pytest
from click.testing import CliRunner

from pagetide.cli.main import main
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.worker.faults import FaultGuard
from pagetide.model.limits import MAX_ORIGINAL_BYTES
from pagetide.model.records import Source
from tests.support.worker import (
    applied,
    fetch,
    last_words,
    new_worker,
    profiles,
    records,
    send,
    visit,
)

GOOD, BAD = "https://example.org/good", "https://example.org/unlucky"


def resend(config, *arguments):
    where = ["--bootstrap", config.bootstrap, "--prefix", config.prefix]
    result = CliRunner().invoke(main, ["resend", *where, *arguments])
    assert result.exit_code == 0, result.output
    return result.stderr.strip()


def test_a_bad_release_stops_early_and_its_rejects_are_sent_again_once(kafka, tmp_path):
    with new_worker(kafka, tmp_path, FAULT_IN_URL="unlucky") as worker:
        large = fetch(BAD + "/large", 0, "word " * MAX_ORIGINAL_BYTES)
        send(kafka, "fetches", fetch(BAD, 0), fetch(GOOD, 0), large, b"junk")
        send(kafka, "visits", [visit(GOOD, "secret-visitor"), visit(BAD, "secret-visitor")])
        applied(kafka, worker)
        send(kafka, "fetches", *(fetch(f"{BAD}/{n}", 0) for n in range(200)))
        assert "met a fault" in last_words(worker)
    assert "KeyError" in worker.log.read_text()
    assert "secret-visitor" not in worker.log.read_text()
    faults = sum(reject["reason"] == "internal" for reject in records(kafka, "rejects"))
    assert 3 <= faults <= 20

    with new_worker(kafka, tmp_path) as worker:
        assert resend(kafka, "--dry-run") == f"Would send again: {faults} internal, 1 not_json"
        assert resend(kafka, "--reason", "internal") == f"Sent again: {faults} internal"
        assert resend(kafka, "--reason", "internal") == "No rejects are waiting."
        assert resend(kafka) == "Sent again: 1 not_json"
        applied(kafka, worker)
    urls = [change["url"] for change in records(kafka, "changes")]
    assert len(urls) == len(set(urls)) == 203
    assert [profiles(kafka)[url]["revisit"]["visits"] for url in (GOOD, BAD)] == [1, 1]


def test_scattered_faults_never_stop_the_worker_and_other_topics_dont_hide_a_burst():
    guard, fetches, visits = FaultGuard(20), Source("fetches"), Source("visits")
    for count in range(1000):
        guard.note(visits, KeyError() if count % 10 == 0 else None)
    for _ in range(19):
        guard.note(fetches, KeyError())
        for _ in range(100):
            guard.note(visits, None)
    with pytest.raises(KafkaProblem, match="20 of the last 20 messages on fetches"):
        guard.note(fetches, KeyError())
