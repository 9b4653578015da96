from collections import Counter
from datetime import timedelta
from random import Random
from statistics import mean, median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagetide import Engine, Visit
from pagetide.audience.departed import Departed
from tests.support.pages import DAY, HOUR, START, URL


def visit(engine, visitor, seconds, url=URL, **fields):
    engine.process(Visit(url, str(visitor), START + timedelta(seconds=seconds), **fields))


def crowd(engine, gaps, url=URL, visitors=5, referrer=None):
    for visitor in range(visitors):
        now = 0
        for gap in [0, *gaps]:
            visit(engine, visitor, now := now + gap, url, referrer=referrer)
    return engine.profile(url).revisit


@given(
    st.lists(
        st.tuples(st.integers(0, 4), st.integers(0, 20).map(lambda n: 2**n)),
        min_size=1,
        max_size=60,
    )
)
def test_counts_and_curve_equal_the_batch_answer(visits):
    engine, last, gaps, counted = Engine(), {}, [], 0
    for visitor, seconds in visits:
        visit(engine, visitor, seconds)
        counted += seconds != last.get(visitor)
        if seconds > last.setdefault(visitor, seconds):
            gaps.append(seconds - last[visitor])
            last[visitor] = seconds
    revisit = engine.profile(URL).revisit
    assert (revisit.visits, revisit.visitors, revisit.gaps) == (counted, len(last), len(gaps))
    assert revisit.per_visitor == pytest.approx((counted - len(last)) / len(last), abs=1e-3)
    assert [b.count for b in revisit.curve] == [
        sum(b.from_s <= g < b.to_s for g in gaps) for b in revisit.curve
    ]
    assert sum(b.count for b in revisit.curve) == len(gaps)


@pytest.mark.parametrize(
    ("centre", "spread"), [(DAY, 0.05), (HOUR, 0.3), (5 * HOUR, 1.0), (4 * DAY, 0.2)]
)
def test_the_median_is_close_and_the_peak_is_its_bins_mean(centre, spread):
    random, engine = Random(1), Engine()
    gaps = [round(centre * random.lognormvariate(0, spread)) for _ in range(500)]
    for visitor, gap in enumerate(gaps):
        visit(engine, visitor, 0)
        visit(engine, visitor, gap)
    revisit = engine.profile(URL).revisit
    assert revisit.median_interval_s == pytest.approx(median(gaps), rel=0.08)
    top = max((b for b in revisit.curve if b.share >= 0.05), key=lambda b: b.normalised)
    assert revisit.peak_s == pytest.approx(
        mean(g for g in gaps if top.from_s <= g < top.to_s), abs=1
    )


@pytest.mark.parametrize(
    ("gaps", "expected"),
    [
        ([63 * 60] * 6, "fast"),
        ([65 * 60] * 6, "medium"),
        ([DAY] * 6, "medium"),
        ([35 * HOUR] * 6, "slow"),
        ([120, 7 * DAY] * 3, "hybrid"),
        ([120, DAY, DAY, DAY, 7 * DAY], "medium"),
        ([DAY] * 3, None),
    ],
)
def test_classes(gaps, expected):
    assert crowd(Engine(), gaps).class_ == expected


def test_two_visitors_are_too_few_however_often_they_come():
    revisit = crowd(Engine(), [HOUR] * 30, visitors=2)
    assert (revisit.class_, revisit.peak_s, revisit.gaps) == (None, None, 60)


def test_pogo_sticking_counts_for_the_class_but_not_the_peak():
    gaps = [90, 90, 90, 90, 90, DAY] * 4
    hopping = crowd(Engine(), gaps, referrer="https://www.example.org/other")
    assert (hopping.class_, hopping.peak_s, hopping.pogo_share) == ("fast", DAY, 0.8333)
    for referrer in ("https://elsewhere.example/", URL, "not a URL"):
        assert crowd(Engine(), gaps, referrer=referrer).peak_s == 90


def test_robots_are_left_out():
    engine = Engine()
    for hour, agent in enumerate(
        ["Googlebot/2.1", "curl/8.0", "Mozilla/5.0 (Linux; CUBOT X30) Chrome/120"]
    ):
        visit(engine, 1, hour * HOUR, user_agent=agent)
    revisit = engine.profile(URL).revisit
    assert (revisit.visits, revisit.robots, revisit.gaps) == (1, 2, 0)


ANDROID = "Mozilla/5.0 (Linux; Android 15; {}) AppleWebKit/537.36 Chrome/142.0 Mobile Safari/537.36"


@pytest.mark.parametrize(
    ("agent", "robots"),
    [
        (ANDROID.format("Nexus 5X") + " (compatible; GoogleOther)", 1),
        ("Mozilla/5.0 (compatible; Google-InspectionTool/1.0;)", 1),
        ("WhatsApp/2.23.20.0 A", 1),
        ("a-new-crawler/0.1", 1),
        (ANDROID.format("Nexus 5X"), 0),
        (ANDROID.format("CPH2557 Build/AP3A.240617.008; wv") + " Instagram 406.0", 0),
        (ANDROID.format("CPH2557 Build/AP3A.240617.008"), 0),
        ("okhttp/4.12.0", 0),
    ],
)
def test_robots_are_told_by_name_and_people_in_apps_are_not_among_them(agent, robots):
    engine = Engine()
    visit(engine, 1, 0, user_agent=agent)
    assert engine.profile(URL).revisit.robots == robots


def test_the_curve_is_divided_by_the_mean_of_all_pages():
    engine, mixed = Engine(), [DAY, DAY, HOUR * 3] * 3
    assert crowd(engine, mixed).peak_s == DAY
    for page in range(30):
        crowd(engine, [DAY] * 5, f"{URL}/{page}")
    revisit = engine.profile(URL).revisit
    # 31 pages and a flat prior over 17 bins that weighs as much as 16 more.
    daily, rare = ((share + 16 / 17) / 47 for share in (30 + 2 / 3, 1 / 3))
    heights = Counter({b.to_s: b.normalised for b in revisit.curve})
    assert (heights[122880], heights[15360]) == pytest.approx(
        (2 / 3 / daily, 1 / 3 / rare), rel=1e-3
    )
    assert revisit.peak_s == 3 * HOUR


def test_departed_visitors_are_known_exactly_and_then_closely():
    random = Random(1)
    hashes = [random.getrandbits(32) for _ in range(60_000)]
    few = Departed().plus(hashes[:3000])
    assert sum(map(few.returning, hashes[:6000])) == 3000
    many = few.plus(hashes[3000:40_000])
    assert len(many.hashes) == 4 * 4096
    assert sum(map(many.returning, hashes[20_000:])) == pytest.approx(20_000, rel=0.06)
