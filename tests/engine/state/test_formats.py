"""Every release must open the state that each earlier one stored.

A file in formats/ is never rewritten. A new format adds two:
python -m tests.engine.state.test_formats and python -m tests.support.stored
"""

import pytest
from msgspec.structs import replace

from pagetide import Feedback, Fetch, Visit
from pagetide.engine.state import encoding, schema
from tests.support import stored
from tests.support.pages import DAY, HOUR, PROSE, URL, Driver, at, html

EVERY_FORMAT = pytest.mark.parametrize("number", range(1, encoding.FORMAT + 1))
SETTINGS = {
    "horizon_s": 4 * DAY,
    "rules": "[[rule]]\nname = 'slow'\ncooldown = '1d'\nselector = 'p'",
}
HOURS = 150


def clock(hour):
    return at(hour).timestamp()


def version(hour):
    items = "".join(
        f"<li>Sailing number {n} is full</li>" for n in range(hour // 5 + 4, hour // 5, -1)
    )
    return html(f"{PROSE * 8}<ul>{items}</ul><p>${hour // 10}</p>")


def write_history():
    """Leaves records of every kind: expired visitors, a held alert, a block page, a due profile."""
    driver = Driver(**SETTINGS)
    driver.apply(Visit(URL, "early", at(0)), clock(0))
    for hour in range(HOURS):
        driver.tick(clock(hour))
        body = html("<h1>Access denied</h1>") if hour == HOURS - 1 else version(hour)
        driver.apply(Fetch(URL, at(hour), body), clock(hour))
        driver.apply(Visit(URL, f"v{hour % 10}", at(hour)), clock(hour))
    return driver.store


def write_site(store):
    """Adds a site change that holds an alert, pending follow-ups, feedback
    for a site, a watch, kept versions, passages and a click."""
    driver = Driver(store, horizon_s=4 * DAY, keep_versions_s=DAY, emit=("passages",))
    for hour in range(HOURS - 3, HOURS):
        for page in range(3):
            banner = "Free coffee" if (hour, page) == (HOURS - 1, 0) else "Welcome aboard"
            body = html(f"<div>{banner}</div>{PROSE}<p>{hour} views</p>")
            driver.apply(Fetch(f"https://site.example/{page}", at(hour), body), clock(hour))
    url = "https://marked.example/"
    body = html(f"{PROSE}<p id=tip>Bring a coat</p>")
    driver.apply(Fetch(url, at(hour), body, watch={"name": "Tips"}), clock(hour))
    driver.apply(Feedback(url, "#tip", "noise", at(hour), scope="site"), clock(hour))
    driver.apply(Visit(f"{url}coats", "v", at(hour), url), clock(hour))
    driver.shard.describe(url).profile()
    driver.shard.describe(url)
    driver.commit()
    return store


@EVERY_FORMAT
def test_stored_state_opens_whole_and_carries_on(number):
    driver = Driver(stored.load(number), **SETTINGS)

    driver.tick(clock(HOURS))
    profile = next(profile for profile in driver.records("pages") if profile.url == URL)
    assert (profile.fetches, profile.change.count, profile.health) == (HOURS, 29, "failing")
    assert (profile.revisit.visits, profile.revisit.visitors, profile.revisit.peak_s) == (
        151,
        11,
        10 * HOUR,
    )
    assert profile.change.curve
    assert (profile.elements[0].text, profile.elements[0].resonance) == ("$14", 1)

    for visitor in ("v0", "early"):
        driver.apply(Visit(URL, visitor, at(HOURS)), clock(HOURS))
    driver.apply(Fetch(URL, at(HOURS), version(HOURS)), clock(HOURS))
    driver.tick(clock(HOURS + 24))
    (change,) = driver.records("changes")
    assert (change.seq, change.kind) == (HOURS + 1, "visible")
    assert [(e.op, e.mean_interval_s) for e in change.elements] == [
        ("added", 5 * HOUR),
        ("changed", 10 * HOUR),
        ("removed", 5 * HOUR),
    ]
    alerts = {
        (alert.type, alert.rule): alert for alert in driver.records("alerts") if alert.url == URL
    }
    assert set(alerts) == {("recovered", None), ("content", None), ("content", "slow")}
    assert [element.after for element in alerts["content", "slow"].elements] == [
        "$15",
        "$14",
        "$13",
    ]
    revisit = [p for p in driver.records("pages") if p.url == URL][-1].revisit
    assert (revisit.visits, revisit.visitors, revisit.gaps) == (153, 11, 141)


def test_a_held_alert_and_a_pending_follow_up_are_sent_from_stored_state():
    driver = Driver(stored.load(2))
    driver.tick(clock(HOURS))
    body = html(f"<div>Welcome aboard</div>{PROSE}<p>{HOURS - 1} views</p>")
    for hour in range(HOURS, HOURS + 3):
        driver.apply(Fetch("https://site.example/1", at(hour), body), clock(hour))
    assert [alert.summary for alert in driver.records("alerts") if "site" in alert.url] == [
        "“Welcome aboard” → “Free coffee”",
        f"“{HOURS - 3} views” → “{HOURS - 1} views”",
    ]


def test_stored_feedback_still_mutes_its_element_on_its_site():
    driver = Driver(stored.load(2))
    for hour, tip in enumerate(("Bring a coat", "Wear boots"), HOURS):
        for url in ("https://marked.example/", "https://marked.example/other"):
            driver.apply(Fetch(url, at(hour), html(f"{PROSE}<p id=tip>{tip}</p>")), clock(hour))
    reasons = [e.noise for change in driver.records("changes") for e in change.elements]
    assert reasons == ["marked as noise"] * 2


def alerts_after(number, name, words):
    """The summaries of each further fetch's alerts."""
    driver, told = Driver(stored.load(f"{number}-pages")), []
    for hour, word in enumerate(words, stored.HOURS):
        outputs = driver.apply(stored.fetch_of(name, hour, word), clock(hour)).outputs
        told.append([output.record.summary for output in outputs if output.topic == "alerts"])
    assert [change.seq for change in driver.records("changes")][:1] == [stored.HOURS + 1]
    return told


@EVERY_FORMAT
@pytest.mark.parametrize("name", [name for name in stored.PAGES if name != "cut-down"])
def test_each_kind_of_page_keeps_its_noise_muted_and_tells_of_an_edit(number, name):
    assert alerts_after(number, name, ["open"] * 6) == [[]] * 6
    (first, *later) = alerts_after(number, name, ["shut"] * 3)
    assert (len(first), later) == (1, [[], []])
    assert "more" not in first[0]
    assert "shut" in first[0] or first == ["The file changed"]


@pytest.mark.parametrize("first_comment", ["", "<!-- other bytes -->"])
def test_a_new_reading_alone_is_quiet_and_is_used_from_then_on(first_comment):
    driver = Driver(stored.load("1-pages"))
    for hour, price in enumerate(("34.00", "34.00", "27.00"), stored.HOURS):
        fetch = stored.fetch_of("shop", hour)
        body = fetch.body.replace("34.00", price) + first_comment
        driver.apply(replace(fetch, body=body), clock(hour))
    assert [alert.summary for alert in driver.records("alerts")] == [
        "“price: 34.00” → “price: 27.00”"
    ]
    assert [change.kind == "visible" for change in driver.records("changes")] == [
        False,
        False,
        True,
    ]


def test_a_feed_that_was_compared_as_bytes_is_read_as_items_after_its_next_fetch():
    assert alerts_after(1, "feed", ["open", "shut"]) == [
        [],
        ["“The slipway is open” → “The slipway is shut”"],
    ]


@EVERY_FORMAT
def test_a_cut_down_page_goes_on_counting_its_fetches(number):
    assert list(map(len, alerts_after(number, "cut-down", ["open"] * 5))) == [0, 0, 0, 1, 0]


def test_state_that_has_been_written_to_names_the_latest_format():
    driver = Driver(stored.load(1))
    driver.apply(Visit(URL, "v", at(HOURS)), clock(HOURS))
    assert schema.VERSION.decode(driver.store.get(schema.VERSION.letter)) == encoding.FORMAT


def test_the_latest_fixture_has_every_kind_of_record():
    types = {
        value.letter for value in vars(schema).values() if isinstance(value, encoding.RecordType)
    }
    plain = {schema.PATCH, schema.VISITOR, schema.QUEUE, schema.TIMER, schema.SITE_TIMER}
    assert {key[:1] for key in stored.load(encoding.FORMAT).entries} == (types | plain) - {b""}


if __name__ == "__main__":
    stored.save(encoding.FORMAT, write_site(write_history()))
