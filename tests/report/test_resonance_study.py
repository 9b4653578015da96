"""The resonance study's figures, on pages with planted answers."""

from random import Random

import pytest
from scipy import stats

from pagetide.model.times import DAY, HOUR
from pagetide.report.categories import categories
from pagetide.report.groups import groupings
from pagetide.report.knots import PeakShares, peaks, strata
from pagetide.report.significance import anova, kruskal_wallis
from pagetide.report.subjects import Subject

USUAL = Subject("", None, 10, 3.0, DAY, DAY, "medium", 30, DAY, 0.9, DAY, 0.7, (1, 1, 1, 1))
EARLY, LATE = (3.0, 1.0, 0.5, 0.5), (0.5, 0.5, 1.0, 3.0)


def pages(count, **traits):
    return [USUAL._replace(url=f"{traits} {n}", **traits) for n in range(count)]


def test_anova_and_tukey_match_scipy_and_pass_over_tiny_bins():
    random = Random(1)
    low, same, high = ([random.gauss(m, 1) for _ in range(n)] for m, n in ((0, 8), (0, 15), (2, 5)))
    outcome, tukey = anova([low, same, [], [7.0], high])
    assert (outcome.statistic, outcome.p) == pytest.approx(stats.f_oneway(low, same, high))
    expected = stats.tukey_hsd(low, same, high).pvalue
    assert tukey == pytest.approx([None, expected[0, 1], None, None, expected[1, 2]])


def test_there_is_no_test_without_spread_or_enough_values():
    assert anova([[0.1] * 3, [0.2] * 3]) == anova([[1, 2], [3]]) == (None, [None, None])
    assert kruskal_wallis([1] * 9, [1] * 9) is kruskal_wallis([1, 2], [3, 4]) is None


def test_table_1_bins_pages_at_the_papers_edges():
    subjects = [
        USUAL._replace(visitors=visitors, per_visitor=revisits, gap_s=days * DAY, changes=changes)
        for visitors, revisits, days, changes in (
            (2, 1.4, 0.9, 10),
            (3, 1.6, 1, 20),
            (6, 4, 7, 40),
            (36, 5, 14, 50),
            (37, 6, 28, 60),
        )
    ]
    subjects[0] = subjects[0]._replace(revisit_class=None, knot_s=None)
    found = {grouping.by: grouping.bins for grouping in groupings(subjects)}
    assert {by: [row.pages for row in rows] for by, rows in found.items()} == {
        "visitors": [1, 2, 1, 1],
        "per_visitor": [1, 1, 0, 2, 1],
        "median_interval": [1, 1, 1, 1, 1],
        "class": [0, 4, 0, 0],
    }
    assert [row.means["changes"].yours for row in found["visitors"]] == [10, 30, 50, 60]
    knot = found["visitors"][0].means["knot_s"]
    assert (knot.pages, knot.yours, knot.paper) == (0, None, 146.1 * HOUR)


def test_figure_3_finds_each_intervals_slope():
    subjects = [
        USUAL._replace(gap_s=gap_s, knot_s=days * DAY, per_visitor=10 ** (2 + slope * days))
        for gap_s, slope in ((HOUR, -0.2), (8 * DAY, -0.01))
        for days in (1, 2, 4, 8)
    ]
    fast, slow, lone = strata(subjects + pages(1, gap_s=30 * DAY))
    assert [s.interval for s in (fast, slow, lone)] == ["the same day", "7 days", "27 days"]
    assert (fast.fit.slope, fast.fit.intercept, slow.fit.slope) == pytest.approx((-0.2, 2, -0.01))
    assert lone.fit is None


def test_figure_4_gives_the_papers_shares_on_pages_like_its_own():
    subjects = pages(40, knot_s=DAY) + pages(9, knot_s=3 * DAY, revisit_class="fast")
    for count, peak_days in ((4, 1), (3, 4), (18, 9)):
        subjects += pages(count, knot_s=3 * DAY, peak_s=peak_days * DAY)
    found = peaks(subjects)
    assert (found.knot_from_s, found.knot_to_s, found.pages) == (56 * HOUR, 113 * HOUR, 25)
    assert found.yours == found.paper
    assert [part.pages for part in found.bins] == [4, 0, 3, 18]


def test_figure_4_takes_the_fullest_range_if_the_papers_is_thin():
    found = peaks(pages(5, knot_s=DAY) + pages(2, knot_s=3 * DAY))
    assert (found.knot_from_s, found.pages, found.yours) == (14 * HOUR, 5, PeakShares(0, 1, 0))


def test_news_leans_before_the_knot_and_shops_after():
    subjects = pages(12, category="News", knot_bins=EARLY)
    subjects += pages(8, category="shopping", knot_bins=LATE)
    (news, shops), omitted = categories(subjects)
    assert (news.pages, news.bins.far_before, news.paper.leans, omitted) == (12, 3, "before", 0)
    before = news.contrasts["before"]
    assert (before.pages, before.yours, before.control) == pytest.approx((8, 0.8, 0.2))
    assert before.kruskal_wallis.p == pytest.approx(stats.kruskal([0.8] * 8, [0.2] * 8).pvalue)
    assert (shops.contrasts["before"].yours, shops.paper.leans) == (pytest.approx(0.2), "after")
    assert categories(subjects[::-1]) == categories(subjects)


def test_a_category_is_compared_only_with_pages_of_like_knots():
    subjects = pages(30, category="other", knot_s=20 * DAY, knot_bins=LATE)
    subjects += pages(9, category="other", knot_bins=EARLY)
    subjects += pages(9, category="news", knot_bins=EARLY)
    before = categories(subjects)[0][1].contrasts["before"]
    assert before.yours == before.control
