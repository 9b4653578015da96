from math import sqrt

import pytest

from benchmarks.recrawl import Web, compare
from pagetide import Engine, Fetch, Settings, Visit
from pagetide.audience.recrawl import Demand, interval_s
from tests.support.pages import DAY, HOUR, PROSE, URL, Watch, at, html


def test_the_rate_is_lambdacrawls():
    rate = (-2 + sqrt(2**2 + 4 * 30 * 2 / 1.5)) / 2
    assert interval_s(Demand(importance=30, changes=2), 1.5, Settings()) == pytest.approx(
        DAY / rate, abs=1
    )


def hints(settings):
    """Pages by name: how often each changes in hours, and its visits an hour."""
    engine, pages = (
        Engine(settings),
        {"hot": (4, 3), "unread": (4, 0), "still": (999, 3), "ticking": (1, 3)},
    )
    for hour in range(96):
        for name, (period, visits) in pages.items():
            text = f"{at(hour):%H:%M}" if name == "ticking" else f"${hour // period}"
            engine.process(Fetch(f"{URL}/{name}", at(hour), html(f"{PROSE}<p>{text}")))
            for visitor in range(visits):
                engine.process(Visit(f"{URL}/{name}", str(visitor), at(hour)))
    return {name: engine.recrawl_hint(f"{URL}/{name}") for name in pages}


@pytest.mark.parametrize(("budget", "spent"), [(None, 4 * 24), (20, 20)])
def test_hints_share_the_budget_by_audience_and_by_changes_that_matter(budget, spent):
    found = hints(Settings(recrawl_budget=budget))
    intervals = {name: hint.interval_s for name, hint in found.items()}
    assert sum(DAY / interval for interval in intervals.values()) == pytest.approx(spent, rel=0.06)
    assert intervals["hot"] < intervals["still"] == intervals["ticking"] < intervals["unread"]
    assert (found["hot"].next_fetch_at - at(95)).total_seconds() == intervals["hot"]


def test_hints_keep_to_their_limits():
    found = hints(Settings(recrawl_min_s=HOUR, recrawl_max_s=2 * HOUR, recrawl_budget=62))
    assert (found["hot"].interval_s, found["unread"].interval_s) == (HOUR, 2 * HOUR)


@pytest.mark.parametrize(("status", "basis", "factor"), [(500, "failing", 2), (404, "gone", 4)])
def test_failing_and_gone_pages_back_off(status, basis, factor):
    watch, found = Watch(), []
    watch.alerted([PROSE] * 3)
    for _ in range(14):
        watch.send(status=status)
        found.append(watch.engine.recrawl_hint(URL))
    assert {hint.basis for hint in found} == {basis}
    assert found[1].interval_s == pytest.approx(factor * found[0].interval_s, abs=1)
    assert found[-1].interval_s == 30 * DAY


def test_in_a_closed_loop_hints_leave_fewer_visitors_with_a_stale_copy():
    results = compare(Web.of(pages=16, seed=1, noise=False))
    fetches, stale = results.pop("pagetide's hints")
    assert fetches <= results["Nutch's rule"][0]
    assert all(stale < 0.7 * other for _, other in results.values())
