"""The data files that the decision ships with, and the programs that make them."""

import json
from random import Random

from benchmarks.accuracy.fit import fit
from benchmarks.accuracy.labelled import read_sites, run_site, tally
from pagetide import Fetch
from pagetide.devtools.simulation.prose import town
from pagetide.judge.decision import BIAS, shipped_model
from pagetide.judge.evidence import FEATURES
from pagetide.model.codec import encode_event
from scripts import time_phrases
from tests.support.pages import PROSE, URL, at


def test_each_fact_has_a_weight_of_its_sign():
    signs = {name: weight < 0 for name, weight in shipped_model().weights.items()}
    assert signs == {BIAS: False} | {name: feature.is_against for name, feature in FEATURES.items()}


def test_the_time_phrases_are_those_of_the_pinned_cldr():
    assert time_phrases.TABLE.read_text("utf-8") == time_phrases.table()


def test_fitting_learns_what_the_labels_say(tmp_path):
    """On this site the menu is what people watch, and the footer is not."""
    fetches = [
        Fetch(
            URL,
            at(n),
            f"<nav><a href=/>{town(Random(n // 6))}</a></nav>{PROSE}"
            f"<footer><a href=/>{town(Random((n + 3) // 6 + 99))}</a></footer>",
        )
        for n in range(60)
    ]
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages" / "a.jsonl").write_bytes(b"\n".join(map(encode_event, fetches)))
    must = [at(n).isoformat() for n in range(6, 60, 6)]
    label = {"url": URL, "site": "example.org", "group": "live", "must": must, "either": []}
    (tmp_path / "labels.json").write_text(json.dumps({"a": label}))
    (pages,) = read_sites(tmp_path).values()
    shipped = run_site(pages, shipped_model().weights)
    assert tally(shipped)["all"] == {"due": 9, "caught": 0, "false": 0}
    assert tally(run_site(pages, fit(shipped)))["all"] == {"due": 9, "caught": 9, "false": 0}
