"""Past the work budget a result is coarser, the same on every run, and never silent."""

import json
from itertools import pairwise

import numpy as np
import pytest

from pagetide import BadInput, Feedback, Fetch
from pagetide.change import difference
from pagetide.change.measures.words import dice
from pagetide.change.rates import curve
from pagetide.model.limits import MAX_PATH_LENGTH
from tests.support import heavy
from tests.support.pages import URL, Driver, Watch, at


@pytest.fixture
def small_budget(monkeypatch):
    """Enough for about a hundred edits."""
    monkeypatch.setattr(difference, "MAX_WORK", 0)
    monkeypatch.setattr(difference, "_LEAST_WORK", 40_000)


def told(content_type, *bodies, rules=""):
    watch = Watch(rules=rules)
    changes = [watch.send(body, content_type=content_type) for body in bodies]
    assert changes[-1].approximate
    return {alert.rule: alert for alert in watch.told}


def rule(name, **fields):
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in {"name": name, **fields}.items())
    return "[[rule]]\n" + "".join(lines)


PRODUCTS = heavy.JSON, heavy.products(0, 600), heavy.products(1, 600)
OLD_MAP, NEW_MAP = heavy.sitemap(0, 600), heavy.sitemap(1, 600)


@pytest.mark.usefixtures("small_budget")
class TestPastTheBudget:
    def test_every_edit_is_shown_or_counted(self):
        alert = told(*PRODUCTS)[None]
        assert len(alert.elements) + alert.elements_omitted == 1200
        assert "were not judged" in alert.reason

    def test_what_a_rule_selects_is_judged_first(self):
        rules = rule("all", selector="$[*].stock") + rule(
            "one", selector="$[590].price", above=690.5
        )
        alerts = told(*PRODUCTS, rules=rules + rule("names", selector="$[*].name"))
        assert alerts.keys() == {"all", "one", None}
        assert alerts["one"].summary == "Part 590, price: 690 → 691, above 690.5"
        assert alerts["one"].elements_omitted == 0

    @pytest.mark.parametrize(
        "fields", [{"selector": "$[*].price", "above": 699.5}, {"text": "price: 700"}]
    )
    def test_a_rule_whose_edit_was_not_judged_is_told_so(self, fields):
        alert = told(*PRODUCTS, rules=rule("last", **fields))["last"]
        assert "could not be judged" in alert.summary

    def test_what_a_rule_silences_stays_silent(self):
        quiet = rule("quiet", selector=["$[*].price", "$[*].stock"], alert="never")
        assert told(*PRODUCTS, rules=quiet) == {}

    def test_an_element_that_is_marked_as_mattering_is_judged(self):
        watch = Watch()
        watch.send(PRODUCTS[1], content_type=heavy.JSON)
        watch.engine.process(Feedback(URL, "$[595].price", "matters", at(0), "shop"))
        watch.send(PRODUCTS[2], content_type=heavy.JSON)
        (alert,) = (alert for alert in watch.told if alert.team == "shop")
        assert [element.after for element in alert.elements] == ["price: 696"]

    def test_one_date_on_every_page_of_a_sitemap_stays_quiet(self):
        assert told(heavy.XML, OLD_MAP, NEW_MAP) == {}

    def test_but_hides_no_page_that_is_new(self):
        more = NEW_MAP.replace(
            "</urlset>", "<url><loc>https://example.org/sale</loc></url></urlset>"
        )
        assert "example.org/sale" in told(heavy.XML, OLD_MAP, more)[None].summary

    def test_and_no_other_edit_that_looks_like_it(self):
        head, _, tail = NEW_MAP.rpartition("2026-02-02")
        assert told(heavy.XML, OLD_MAP, f"{head}withdrawn!{tail}")[None].elements_omitted == 1

    def test_a_restart_changes_no_record(self):
        steady, restarted = Driver(), Driver()
        for n in range(3):
            for driver in (steady, restarted):
                driver.apply(Fetch(URL, at(n), heavy.table(n, 300)), at(9).timestamp())
            restarted.restart()
        assert steady.records("changes")[-1].approximate
        assert steady.outputs == restarted.outputs

    def test_the_next_small_edit_is_exact_again(self):
        watch = Watch()
        for body in (*PRODUCTS[1:], PRODUCTS[2].replace("Part 599", "Last part")):
            change = watch.send(body, content_type=heavy.JSON)
        assert not change.approximate
        assert [element.after for element in watch.told[0].elements] == ["name: Last part"]


@pytest.mark.parametrize("name", ["long link", "long XML tag", "stray tags"])
def test_a_body_that_grows_as_it_is_read_is_refused(name):
    content_type, body = heavy.PAGES[name]
    with pytest.raises(BadInput) as refusal:
        Watch().send(body(0), content_type=content_type)
    assert refusal.value.reason == "too_complex"


def test_a_path_is_bounded():
    watch = Watch()
    for n in range(2):
        change = watch.send(f'{{"{"k" * 5000}":' * 50 + f"{n}" + "}" * 50, content_type=heavy.JSON)
    assert len(change.elements[0].path) == MAX_PATH_LENGTH


def test_a_sample_of_the_words_gives_the_curve_and_ends_with_the_need(monkeypatch):
    monkeypatch.setattr(curve, "MOST_DIFFERING", 2000)
    rng, found, drift = np.random.default_rng(1), curve.Curve(), curve.Drift()
    pool = rng.permutation(np.unique(rng.integers(0, 2**32, 200_000, np.uint32)))
    versions = [np.sort(pool[n * 10_000 :][:50_000]) for n in range(5)]
    found.sample(0, 50_000, 10**6, 1)
    for old, new in pairwise(versions):
        drift = found.change(drift, old, new)
        assert found.anchors[-1].dice == pytest.approx(dice(versions[0], new), abs=0.04)
        assert len(drift.words) <= 4 * 2000
    found.sample(10**7, 50_000, 10**6, 1)
    drift = found.change(drift, new, new[10:])
    assert (len(drift.words), drift.halvings) == (40, {})
