"""Teams, conditions and feedback through `analyze` and `rules test`."""

import json

import pytest

from pagetide.model.codec import encode_event
from tests.support import teams
from tests.support.programs import json_lines, pagetide


@pytest.fixture
def files(tmp_path):
    rules, events = tmp_path / "rules.toml", tmp_path / "events.jsonl"
    rules.write_text(teams.RULES, "utf-16")
    events.write_bytes(b"\n".join(map(encode_event, teams.events())))
    return rules, events


def written(folder, topic):
    return json_lines((folder / "out" / f"{topic}.jsonl").read_text("utf-8"))


def test_each_team_hears_what_it_asked_for(files, tmp_path):
    pagetide("analyze", files[1], "--rules", files[0], "--out", tmp_path / "out", "--jobs", 2)
    alerts = written(tmp_path, "alerts")
    assert teams.heard(alerts) == teams.HEARD
    assert len({alert["id"] for alert in alerts}) == len(alerts)
    summaries = {alert["rule"]: alert["summary"] for alert in alerts}
    assert all(part in summaries["bargain"] for part in ("$44.00", "$39.00", "below 40"))
    assert "up 15% from 20" in summaries["pro"]
    assert teams.faults(written(tmp_path, "notices")) == teams.UNMATCHED


def test_rules_test_shows_and_counts_what_each_rule_raises(files):
    done = pagetide("rules", "test", *files)
    alerts = [record for record in json_lines(done.stdout) if record["type"] == "content"]
    assert teams.heard(alerts) == {k: v for k, v in teams.HEARD.items() if k != (None, None)}
    assert {"prices@sales: 3 alerts", "No rule: 5 alerts"} <= set(done.stderr.splitlines())
    text = pagetide("rules", "test", *files, "--format", "text").stdout
    assert all(words in text for words in ("team légal", "rule_unmatched", alerts[0]["id"][:10]))


def test_a_mistake_is_refused_with_its_line(files):
    files[0].write_text('[[rule]]\nname = "cheap"\nselector = ".price"\nbellow = 40\n')
    error = pagetide("rules", "test", *files, status=1).stderr
    assert "line 4: bellow: unknown key; did you mean below?" in error


def test_feedback_for_a_site_reaches_its_pages_whatever_the_jobs(tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    fetches = [teams.tip(page, 0, f"Bring {page} coats") for page in range(6)]
    fetches += [teams.tip(page, 2, f"Wear {page} hats", 4 + (page == 3)) for page in range(6)]
    (folder / "fetches.jsonl").write_bytes(b"\n".join(map(encode_event, fetches)))
    given = json.loads(encode_event(teams.site_feedback(1))) | {"given_at": "2 Mar 2026 09:00"}
    lines = [given, given | {"path": "#none"}, given | {"verdict": "wrong"}]
    (folder / "feedback.jsonl").write_text("\n".join(map(json.dumps, lines)))
    done = pagetide("analyze", folder, "--out", tmp_path / "out", "--jobs", 3)
    assert "12 fetches, 1 piece of feedback, 0 skipped, 2 rejected" in done.stderr
    assert teams.heard(written(tmp_path, "alerts")) == {(None, None): [["Route 3 costs 5 euros."]]}
    reasons = [e["noise"] for change in written(tmp_path, "changes") for e in change["elements"]]
    assert reasons.count("marked as noise") == 6
