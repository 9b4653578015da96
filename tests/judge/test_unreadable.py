"""A page that can't be read never looks healthy."""

import pytest

from pagetide import Engine, Fetch, Settings
from tests.support.pages import PROSE, URL, Driver, Watch, at, html
from tests.support.teams import rule

LOGIN = "<h1>Members</h1><form><input name=user><input type=password><button>Go</button></form>"
UNREADABLE = {
    "<div id=root></div><script src=/app.js></script>": "scripts draw it",
    "<nav><a href=/>Home</a></nav><main>Loading…</main><script>start()</script>": "scripts draw it",
    "<noscript>Please enable JavaScript.</noscript><x-app></x-app><script src=a.js></script>": (
        "scripts draw it"
    ),
    LOGIN: "login form",
}


@pytest.mark.parametrize(("body", "cause"), UNREADABLE.items())
def test_a_shell_or_a_gate_at_the_first_fetch_is_failing_until_it_has_content(body, cause):
    watch = Watch()
    watch.alerted([body] * 4)
    (alert,) = watch.alerts
    assert (alert.type, cause in alert.summary, "always" in alert.reason) == ("failing", True, True)
    assert cause in watch.profile.cause
    assert watch.show(PROSE).kind == "new"
    assert watch.profile.cause is None


@pytest.mark.parametrize(
    "body", ["<h1>Open</h1><script src=a.js></script>", PROSE * 3 + LOGIN, "<p>No vacancies."]
)
def test_a_short_page_or_one_with_a_login_box_is_a_page(body):
    assert Watch().show(body).kind == "new"


def test_a_rule_that_always_alerts_watches_such_a_page_as_it_is():
    watch = Watch(rules=rule(name="all", alert="always"))
    assert watch.alerted([LOGIN, LOGIN, LOGIN.replace("Members", "Staff")]) == [2]
    assert [alert.type for alert in watch.alerts] == ["content"]


def test_the_fetchers_own_cause_is_in_the_change_and_the_profile():
    watch = Watch()
    change = watch.send(status=0, error="its robots.txt forbids it")
    assert change.cause == watch.profile.cause == "its robots.txt forbids it"


def test_a_redirect_that_ends_elsewhere_is_said():
    watch = Watch()
    for path, fare in (("2025", 4), ("2026", 5), ("2026", 6)):
        watch.send(html(f"{PROSE}<p>Fare: ${fare}"), final_url=f"https://example.org/{path}")
    said = ["redirects to https://example.org/2026" in alert.reason for alert in watch.alerts]
    assert said == [True, False]


@pytest.mark.parametrize(("other", "notices"), [("<p class=cost>$4", 1), ("<p class=price>$4", 0)])
def test_a_selector_that_matches_on_none_of_its_pages_gets_one_notice(other, notices):
    engine = Engine(Settings(rules=rule(name="cheap", selector=".price")))
    pages = {"https://a.example/": PROSE, "https://b.example/": PROSE + other}
    for hour in range(5):
        for url, body in pages.items():
            engine.process(Fetch(url, at(hour), html(body)))
    found = [(notice.type, notice.rule) for notice in engine.notices()]
    assert found == [("rule_unmatched", "cheap")] * notices


def test_broken_json_is_compared_as_text_with_one_notice():
    watch = Watch()
    for fee in (4, 5, 6):
        watch.send(f'{{"fee": {fee},, "open": true}}', content_type="application/json")
    assert len(watch.alerts) == 2
    watch.engine.flush()
    (notice,) = watch.engine.notices()
    assert (notice.type, "not valid JSON" in notice.summary) == ("read_as_text", True)


def test_fetches_after_the_clock_is_set_back_are_not_late():
    driver = Driver()
    for hour, fare in ((0, 4), (48, 4), (1, 5), (2, 6)):
        driver.apply(Fetch(URL, at(hour), html(f"{PROSE}<p>Fare: ${fare}")), at(hour).timestamp())
    kinds = [change.kind for change in driver.records("changes")]
    assert ("late" in kinds, len(driver.records("alerts"))) == (False, 2)
