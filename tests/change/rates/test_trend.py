"""Each statistic of a page over time, against a plain batch computation."""

from collections import defaultdict
from math import exp, floor, log2
from random import Random
from statistics import mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

from pagetide import Engine, Fetch
from pagetide.change.rates.curve import Curve, Drift
from pagetide.change.rates.knot import find_knot
from pagetide.change.rates.rate import Rate
from pagetide.devtools.simulation.prose import blurb
from pagetide.model.profiles import CurvePoint
from tests.support.pages import DAY, HOUR, PROSE, URL, Watch, at


def profile_of(bodies_by_hour):
    engine = Engine()
    for hour, body in bodies_by_hour.items():
        engine.process(Fetch(URL, at(hour), f"<p>{body}"))
    return engine.profile(URL).change


def test_the_papers_changes_at_hours_one_five_and_seven():
    texts = ["a b", "x y", "x y", "x y", "x y", "x z", "x z", "x z w v"]
    change = profile_of(dict(enumerate(texts)))
    assert (change.count, change.mean_interval_s) == (3, 3 * HOUR)
    assert change.mean_dice == pytest.approx(mean([2 / 4, 4 / 6]), abs=1e-5)


def test_cho_and_garcia_molinas_worked_example():
    change = profile_of({0: "a", 6: "b", 10: "b", 13: "c", 20: "c"})
    assert change.rate_per_day / 24 == pytest.approx(0.13329, abs=1e-5)
    assert (change.rate_is_lower_bound, change.intervals) == (False, 4)


def test_too_little_evidence_is_null_and_a_change_at_every_fetch_is_a_lower_bound():
    once = profile_of({0: "a"})
    assert (once.rate_per_day, once.mean_interval_s, once.shape, once.curve) == (
        None,
        None,
        None,
        [],
    )
    always = profile_of({hour: f"v{hour}" for hour in range(9)})
    assert always.rate_is_lower_bound
    assert always.rate_per_day > 24


@given(st.lists(st.tuples(st.integers(60, 10 * DAY), st.booleans()), min_size=2, max_size=40))
def test_the_rate_solves_its_equation_after_each_interval(intervals):
    rate = Rate()
    for count, (interval, changed) in enumerate(intervals, 1):
        rate.add(interval, changed)
        hits = np.array([t for t, changed in intervals[:count] if changed])
        quiet = sum(t for t, changed in intervals[:count] if not changed)
        if len(hits) and quiet and not rate.is_lower_bound:
            root = brentq(
                lambda r, t=hits, q=quiet: sum(t / np.expm1(np.minimum(r * t, 700))) - q,
                1e-12,
                1,
                xtol=1e-16,
            )
            assert rate.per_second() == pytest.approx(root, rel=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_the_curve_is_mean_dice_against_each_anchors_whole_vocabulary(seed):
    random, curve, drift = Random(seed), Curve(), Drift()
    words, versions, samples, now = set(range(30)), {}, defaultdict(list), 0
    for _ in range(400):
        if versions and random.random() < 0.3:
            old, words = words, words ^ set(random.sample(range(60), 5))
            drift = curve.change(drift, *(np.array(sorted(w), np.uint32) for w in (old, words)))
        for born in {anchor.born for anchor in curve.anchors}:
            dice = 2 * len(versions[born] & words) / (len(versions[born]) + len(words))
            samples[floor(4 * log2((now - born) / 60))].append((now - born, dice))
        curve.sample(now, len(words), 8 * DAY, seed)
        versions[now] = words
        now += random.randrange(1800, 5400)
    expected = [samples[key] for key in sorted(samples)]
    assert [point.samples for point in curve.points()] == [len(pairs) for pairs in expected]
    for point, pairs in zip(curve.points(), expected, strict=True):
        assert (point.lag_s, point.dice) == pytest.approx(np.mean(pairs, axis=0), rel=1e-4)


LAGS = np.array([HOUR * 2 ** (n / 4) for n in range(39)])


def curve_of(dices):
    return [CurvePoint(float(lag), float(dice), 10) for lag, dice in zip(LAGS, dices, strict=True)]


@pytest.mark.parametrize("seed", range(5))
def test_the_knot_is_the_best_of_a_search_by_general_least_squares(seed):
    random = np.random.default_rng(seed)
    dices = (
        0.6 + 0.4 * np.exp(-LAGS / random.uniform(5 * HOUR, 3 * DAY)) + random.normal(0, 0.004, 39)
    )
    weights = np.sqrt(np.diff([LAGS[0], *(LAGS[1:] + LAGS[:-1]) / 2, LAGS[-1]]))

    def error(knot):
        design = np.c_[np.ones(39), np.minimum(LAGS - knot, 0), np.maximum(LAGS - knot, 0)]
        return np.linalg.lstsq(design * weights[:, None], dices * weights)[1][0]

    shape, knot = find_knot(curve_of(dices), 30)
    assert shape == "knotted"
    assert knot.lag_s == pytest.approx(
        min(np.geomspace(LAGS[1], LAGS[-3], 900), key=error), rel=0.04
    )


def test_where_one_line_fits_there_is_no_knot():
    assert find_knot(curve_of(np.full(39, 0.9)), 30) == ("flat", None)
    assert find_knot(curve_of(1 - 0.3 * LAGS / LAGS[-1]), 30) == ("sloped", None)


def test_old_evidence_fades_as_the_batch_weights_say():
    watch, horizon = Watch(horizon_s=2 * DAY), 48
    changed = [hour % (2 if hour < 100 else 9) == 0 for hour in range(160)]
    for hour in range(160):
        watch.show(f"<p>version {sum(changed[: hour + 1])}")
    weights = {hour: exp(-2 * (159 - max(hour, horizon)) / horizon) for hour in range(1, 160)}
    share = sum(w for hour, w in weights.items() if changed[hour]) / sum(weights.values())
    assert watch.profile.change.rate_per_day == pytest.approx(-24 * np.log(1 - share), rel=1e-4)
    assert watch.profile.change.count == sum(changed[1:])


def test_a_page_that_changes_its_habits_is_learned_again():
    watch = Watch(horizon_s=10 * DAY)
    for hour in range(24 * 35):
        watch.show(f"{PROSE}<p>{blurb(Random(hour // (36 if hour < 240 else 7)))}")
    assert watch.profile.change.knot.lag_s == pytest.approx(7 * HOUR, rel=0.3)
    assert watch.profile.elements[0].mean_interval_s == pytest.approx(7 * HOUR, rel=0.05)
