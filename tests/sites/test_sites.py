"""The site stage: an edit to a site's template is told once, and a page's own always alerts."""

from random import Random

import pytest

from pagetide import Engine, Fetch, Forget
from pagetide.devtools.simulation.prose import headline
from pagetide.engine import sites
from pagetide.engine.state import schema
from tests.support.pages import DAY, PROSE, Driver, at, html
from tests.support.sites import LAYOUTS, NEW, OLD, banner_change, site_fetch

NOW = at(9).timestamp()


def run(fetches, restarts=False, **settings):
    """With the fetches' times for a clock. Gives the alerts and the notices."""
    driver = Driver(**settings)
    for fetch in fetches:
        now = fetch.fetched_at.timestamp()
        driver.shard.tick_sites(now)
        driver.apply(fetch, now)
        if restarts:
            driver.restart()
    driver.tick(now + 2 * DAY)
    return driver.records("alerts"), driver.records("notices")


def rounds(pages, *make):
    return [m(page, hour) for hour, m in enumerate(make) for page in range(pages)]


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_banner_on_thirty_pages_is_one_notice_and_an_own_edit_still_alerts(layout, restarts):
    (alert,), (notice,) = run(banner_change(layout=layout), restarts)
    assert alert.url.endswith("/7")
    assert "5 euros" in alert.summary
    assert (notice.type, notice.site, notice.pages) == ("site_change", "example.org", 30)
    assert notice.summary == f"On 30 pages of example.org: “{OLD}” → “{NEW}”"
    assert [(element.before, element.after) for element in notice.elements] == [(OLD, NEW)]
    assert len(notice.urls) == 20


def test_a_slow_crawl_tells_the_first_page_at_once_and_the_rest_in_a_notice():
    alerts, (notice,) = run(banner_change(apart_hours=1 / 31))
    assert [alert.url[-2:] for alert in alerts] == ["/0", "/7"]
    assert notice.pages == 30


def test_an_edit_in_the_running_text_of_all_pages_alerts_on_each():
    def terms(days):
        return lambda page, hour: site_fetch(page, hour, extra=f"<p>Refunds take {days} days.</p>")

    alerts, notices = run(rounds(2, terms(14), terms(14), terms(30)))
    assert (len(alerts), notices) == (2, [])


@pytest.mark.parametrize("count", [1, 2, 5])
def test_an_edit_that_few_of_the_sharing_pages_make_alerts_on_each(count):
    def some(page, hour):
        return site_fetch(page, hour, "Sold out" if page < count else "In stock")

    alerts, notices = run(rounds(30, lambda page, hour: site_fetch(page, hour, "In stock"), some))
    assert (sorted(alert.url[-1] for alert in alerts), notices) == (list("01234"[:count]), [])


def test_the_same_edit_at_another_time_is_another_change():
    def sold_out(page, hour):
        return site_fetch(page, 24 * hour, "Sold out" if page < hour - 1 else "In stock")

    fetches = rounds(2, *[sold_out] * 3)
    fetches += [site_fetch(1, 24 * day, ["In stock", "Sold out"][day == 5]) for day in (3, 4, 5)]
    alerts, notices = run(fetches)
    assert (len(alerts), notices) == (2, [])


def test_a_banner_that_returns_is_told_each_time():
    shown = [OLD] * 4 + [NEW] * 4 + [OLD] * 4 + [NEW] * 4
    fetches = [site_fetch(p, n / 12, banner) for n, banner in enumerate(shown) for p in range(5)]
    alerts, notices = run(fetches)
    told = [notice.elements[0].after for notice in notices if notice.type == "site_change"]
    assert (alerts, told) == ([], [NEW, OLD, NEW])
    assert len({notice.id for notice in notices}) == 3


def test_a_page_that_is_fetched_days_later_is_covered_by_the_notice():
    fetches = rounds(5, site_fetch) + [site_fetch(page, 1, NEW) for page in range(4)]
    alerts, notices = run([*fetches, site_fetch(4, 200, NEW)])
    assert (alerts, [notice.pages for notice in notices]) == ([], [4])


def test_a_new_title_suffix_and_a_muted_menu_are_told_together():
    def version(name):
        menu = f"<nav><a href=/a>Home</a><br><a href=/b>About {name}</a></nav>"
        return lambda page, hour: site_fetch(page, hour, menu, suffix=name)

    alerts, (notice,) = run(rounds(4, version("Harbour"), version("Quay")))
    assert alerts == []
    assert [element.noise for element in notice.elements] == ["the end of the title", "navigation"]


def test_a_clock_in_the_template_is_no_notice():
    fetches = [site_fetch(p, n, f"It is {at(n):%H:%M}") for n in range(9) for p in range(4)]
    assert run(fetches) == ([], [])


def test_a_muted_banner_that_settles_is_one_notice():
    shown = [OLD, NEW] * 6 + [OLD] + [NEW] * 9
    fetches = [site_fetch(p, n, banner) for n, banner in enumerate(shown) for p in range(6)]
    alerts, notices = run(fetches)
    told = [notice.elements[0].after for notice in notices if notice.type == "site_change"]
    assert (alerts, told) == ([], [NEW, OLD, NEW])
    assert [notice.type for notice in notices].count("element_muted") == 1
    assert notices[-1].fetched_at == at(16)


def test_an_always_rule_still_fires_on_each_page():
    rules = "[[rule]]\nname = 'banner'\nalert = 'always'\nselector = 'body > div'"
    alerts, notices = run(banner_change(pages=6), rules=rules)
    assert ([alert.rule for alert in alerts], len(notices)) == (["banner"] * 6, 1)


def test_a_never_rule_silences_the_notice_too():
    rules = "[[rule]]\nname = 'banner'\nalert = 'never'\nselector = 'body > div'"
    assert run(banner_change(pages=6), rules=rules) == ([], [])


def test_pages_of_other_sites_share_nothing():
    def on(host):
        def fetch(page, hour):
            body = html(f"<div>{[OLD, NEW][hour]}</div>{PROSE}")
            return Fetch(f"https://{host.format(page)}/", at(hour), body)

        return run(rounds(3, fetch, fetch))

    assert [list(map(len, on(host))) for host in ("{}.co.uk", "{}.github.io", "{}.a.co.uk")] == [
        [3, 0],
        [3, 0],
        [0, 1],
    ]


def test_an_engine_alerts_on_the_first_page_and_keeps_notices_apart():
    engine = Engine()
    records = [record for fetch in banner_change() for record in engine.process(fetch)]
    assert [r.url[-2:] for r in records if type(r).__name__ != "Change"] == ["/0", "/7"]
    assert ([notice.pages for notice in engine.notices()], engine.notices()) == ([30], [])


def site_bytes(driver):
    letters = (
        schema.SITE.letter + schema.SITE_PAGE.letter + schema.SITE_CHANGE.letter + schema.SITE_TIMER
    )
    return sum(len(k + v) for k, v in driver.store.entries.items() if k[0] in letters)


def test_a_sites_state_is_bounded_and_no_alert_is_lost_to_the_bound():
    driver, sizes = Driver(), []
    for pages in (range(150), range(150, 600)):
        for hour in range(2):
            for page in pages:
                banner = f"{OLD}</div><div>Notice {hour and page} for aisle {page}"
                driver.shard.apply(site_fetch(page + 1, hour, banner + "!" * hour), NOW)
        driver.commit()
        sizes.append(site_bytes(driver))
    assert sizes[1] < 1.1 * sizes[0]
    assert (
        sum(key[:1] == schema.SITE_PAGE.letter for key in driver.store.entries)
        == sites.SAMPLED_PAGES
    )
    driver.tick(NOW + DAY)
    assert len(driver.records("alerts")) == 600


def test_a_forgotten_site_leaves_nothing():
    driver, now = Driver(), NOW
    fetches = [*rounds(3, site_fetch), site_fetch(0, 1, NEW)]
    for event in [*fetches, *(Forget(fetch.url) for fetch in fetches)]:
        driver.apply(event, now)
    driver.tick(now + DAY)
    assert (site_bytes(driver), driver.records("alerts")) == (0, [])


def test_a_change_is_remembered_for_a_horizon():
    driver = Driver(horizon_s=5 * DAY)
    for fetch in banner_change(pages=3):
        driver.apply(fetch, NOW)
    for day, is_kept in ((1, True), (4, True), (6, False)):
        driver.tick(NOW + day * DAY)
        assert any(k[:1] == schema.SITE_CHANGE.letter for k in driver.store.entries) == is_kept


@pytest.mark.parametrize("behind", [10, 28])
def test_pages_that_stall_cost_one_alert_and_repeat_no_notice(behind):
    """The banner changes every 12 s of the driver's clock. Six of eight pages fall behind."""
    driver, arrivals, hours = Driver(), [], 12 * (3 + behind)
    for page in range(8):
        for hour in range(hours):
            fetch = site_fetch(page, hour, headline(Random(hour // 12)))
            arrivals.append((hours if page > 1 and hour > 35 else hour, hour, page, fetch))
    for second, _, _, fetch in sorted(arrivals):
        driver.tick(at(hours).timestamp() + second)
        driver.apply(fetch, at(hours).timestamp() + second)
    driver.tick(at(hours + 99).timestamp())
    banners = [notice.elements[0].after for notice in driver.records("notices")]
    assert len(driver.records("alerts")) == 1
    assert len(banners) == len(set(banners)) == behind + 2
