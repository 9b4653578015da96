import gzip
import json
import subprocess
import sys

import pytest
import zstandard

from benchmarks import studies
from pagetide.devtools.simulation.site import simulate
from tests.support.pages import PROSE, html

FILES = ("changes", "alerts", "notices", "rejects", "pages", "outlines", "recrawl")


def pagetide(*arguments, **options):
    command = [sys.executable, "-m", "pagetide", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def folder(out):
    return {name: (out / f"{name}.jsonl").read_bytes() for name in FILES}


def fetch(when, body="<p>a"):
    return json.dumps({"url": "https://example.org/", "fetched_at": when, "body": body}) + "\n"


def test_simulate_is_seeded(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert (
            pagetide("simulate", "--out", tmp_path / name, "--days", 2, "--seed", seed).returncode
            == 0
        )
    a, b, c = ({f.name: f.read_bytes() for f in (tmp_path / name).iterdir()} for name in "abc")
    assert set(a) == {"fetches.jsonl", "visits.jsonl", "truth.json"}
    assert a == b != c


def test_the_result_is_the_same_on_any_number_of_cores_and_however_compressed(tmp_path):
    simulate(pages=7, days=3).write(tmp_path / "site")
    fetches, visits = (
        (tmp_path / "site" / f"{name}.jsonl").read_bytes() for name in ("fetches", "visits")
    )
    (tmp_path / "f").write_bytes(zstandard.compress(fetches))
    (tmp_path / "v").write_bytes(gzip.compress(visits))
    one = pagetide("analyze", tmp_path / "site", "--out", tmp_path / "one", "--jobs", 1)
    three = pagetide(
        "analyze", tmp_path / "f", tmp_path / "v", "--out", tmp_path / "three", "--jobs", 3
    )
    assert (one.returncode, three.returncode, one.stdout) == (0, 0, "")
    assert folder(tmp_path / "one") == folder(tmp_path / "three")
    assert folder(tmp_path / "one")["changes"].count(b"\n") == fetches.count(b"\n")
    assert {path.name for path in (tmp_path / "one").iterdir()} == {
        *(f"{n}.jsonl" for n in FILES),
        "format.json",
        ".state.zip",
    }


def test_bad_lines_are_rejected_with_their_place_and_the_rest_goes_on(tmp_path):
    events = tmp_path / "events.jsonl"
    events.write_text(fetch("2026-03-01T08:00:00Z") + "{oops\n" + fetch("8999-01-01T00:00:00Z"))
    run = pagetide("analyze", events, "--out", tmp_path)
    rejects = list(studies.read(tmp_path / "rejects.jsonl"))
    assert run.returncode == 0
    assert "2 rejected" in run.stderr
    assert sorted((r["reason"], r["source"]["line"]) for r in rejects) == [
        ("future", 3),
        ("not_json", 2),
    ]


def test_nothing_usable_is_an_error(tmp_path):
    (tmp_path / "empty").touch()
    for name in ("empty", "missing"):
        run = pagetide("analyze", tmp_path / name, "--out", tmp_path / "out")
        assert run.returncode != 0
        assert "Traceback" not in run.stderr


def test_a_mistake_in_the_rules_stops_it_before_anything_is_written(tmp_path):
    (tmp_path / "rules.toml").write_text("[[rule]]\nname = 'a'\nselector = 'p['\n")
    run = pagetide("analyze", "-", "--out", "out", "--rules", "rules.toml", cwd=tmp_path, input="")
    assert run.returncode == 1
    assert run.stderr.startswith("Error: rules.toml: line 3: selector:")
    assert not (tmp_path / "out").exists()


def test_what_a_cooldown_still_holds_at_the_end_is_written(tmp_path):
    (tmp_path / "rules.toml").write_text("[[rule]]\nname = 'slow'\ncooldown = '1d'\n")
    events = "".join(fetch(f"2026-03-01T0{n}:00:00Z", f"<p>${n}") for n in range(4))
    pagetide("analyze", "-", "--out", ".", "--rules", "rules.toml", cwd=tmp_path, input=events)
    assert [alert["gathered"] for alert in studies.read(tmp_path / "alerts.jsonl")] == [1, 2]


def test_diff_prints_every_measure(tmp_path):
    (tmp_path / "old").write_text(html(PROSE))
    (tmp_path / "new").write_text(html(PROSE.replace("three", "six")))
    result = json.loads(pagetide("diff", tmp_path / "old", tmp_path / "new").stdout)
    assert (result["kind"], result["words"]) == (
        "visible",
        {"old": 64, "new": 64, "added": 1, "removed": 1},
    )
    assert result["clusteredness"] == {"32": 0.5, "p": 0.8}
    assert result["elements"][0]["path"] == "body > p:nth-of-type(4)"


def test_what_was_planted_in_a_simulated_site_is_found(tmp_path):
    site = simulate(pages=9, days=35, seed=7)
    studies.analyze(site, tmp_path)
    assert studies.score_profiles(site, tmp_path) == {
        "knot": 1,
        "class": 1,
        "intent": 1,
        "target": 1,
    }


@pytest.mark.parametrize("with_visits", [False, True])
def test_deals_and_headlines_alert_and_the_advertisement_beside_them_does_not(
    tmp_path, with_visits
):
    site = simulate(pages=2, days=21)
    studies.analyze(site, tmp_path, with_visits=with_visits)
    shares = {
        name: hits / total for name, (hits, total) in studies.score_alerts(site, tmp_path).items()
    }
    assert shares["deal changes"] == 1
    assert shares["news changes"] >= 0.97
    assert shares["advertisements on a deal page"] <= 0.01


def test_outlines_can_be_left_out(tmp_path):
    events = fetch("2026-03-02T08:00:00Z")
    done = pagetide("analyze", "-", "--out", tmp_path, "--outlines", "off", input=events)
    assert done.returncode == 0, done.stderr
    written = folder(tmp_path)
    assert (written["pages"].count(b"\n"), written["outlines"]) == (1, b"")
