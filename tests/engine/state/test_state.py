"""The stored state: the same however it is committed, bounded, private and whole after a fault."""

import pytest

from pagetide import BadInput, Fetch, Forget, Visit
from pagetide.devtools.simulation.site import simulate
from pagetide.engine.fetch import alerting
from pagetide.engine.publish import description
from pagetide.engine.shard import Shard
from pagetide.engine.state import encoding, schema
from pagetide.engine.state.store import MemoryStore, NewerFormat
from pagetide.model.outputs import encode_record
from pagetide.model.times import to_datetime
from tests.support.pages import DAY, PROSE, URL, Driver, at, html

NOW = at(24 * 400).timestamp()


def test_restarting_after_every_event_gives_what_one_batch_gives():
    events = list(simulate(days=4).events())
    once, each = Driver(), Driver()
    for event in events:
        once.shard.apply(event, NOW)
        each.apply(event, NOW)
        each.restart()
    for driver in (once, each):
        driver.shard.settle(NOW)
        driver.commit()
    for topic in ("changes", "alerts"):
        assert once.records(topic) == each.records(topic) != []
    assert sorted(map(encode_record, once.records("outlines"))) == sorted(
        map(encode_record, each.records("outlines"))
    )


def test_a_profile_is_published_within_thirty_seconds_also_after_a_restart():
    driver = Driver()
    driver.apply(Visit(URL, "v", at(0)), NOW)
    driver.apply(Visit(URL, "w", at(0)), NOW + 5)
    driver.tick(NOW + 20)
    assert [(p.revisit.visits, p.fetches) for p in driver.records("pages")] == [(2, 0)]
    driver.apply(Fetch(URL, at(1), html(PROSE)), NOW + 21)
    driver.restart()
    driver.tick(NOW + 22)
    assert driver.records("pages")[-1].fetches == 1


def test_with_profile_every_the_events_of_that_time_share_one_profile():
    driver = Driver(profile_every_s=600)
    for minute in range(10):
        driver.apply(Visit(URL, f"v{minute}", at(0)), NOW + 60 * minute)
        driver.tick(NOW + 60 * minute + 30)
    assert driver.records("pages") == []
    driver.tick(NOW + 590)
    assert [profile.revisit.visits for profile in driver.records("pages")] == [10]
    with pytest.raises(ValueError, match="at least 30 s"):
        Driver(profile_every_s=5)


def test_with_outlines_off_none_is_sent_until_they_are_on_again():
    driver = Driver(outlines=False)
    driver.apply(Fetch(URL, at(0), html(PROSE)), NOW)
    driver.tick(NOW + 30)
    assert (len(driver.records("pages")), driver.records("outlines")) == (1, [])
    later = Driver(driver.store)
    later.apply(Fetch(URL, at(1), html(PROSE)), NOW + 60)
    later.tick(NOW + 90)
    assert len(later.records("outlines")) == 1


@pytest.mark.parametrize("restarts", [False, True])
def test_a_tick_publishes_a_bounded_amount_and_leaves_the_rest_to_the_next(monkeypatch, restarts):
    monkeypatch.setattr("pagetide.engine.shard._TICK_BYTES", 20_000)
    driver, urls = Driver(), [f"{URL}{n}" for n in range(12)]
    for url in urls:
        driver.shard.apply(Fetch(url, at(0), html(PROSE)), NOW)
    driver.commit()
    ticks = 1
    while driver.shard.tick(NOW + 30) and ticks < 20:
        driver.commit()
        ticks += 1
        if restarts:
            driver.restart()
    driver.commit()
    assert 3 <= ticks < 20
    assert sorted(outline.url for outline in driver.records("outlines")) == sorted(urls)


def test_an_outline_is_sent_only_when_it_changes():
    driver = Driver()
    for hour, body in enumerate([PROSE, PROSE, f"{PROSE}<!---->", f"{PROSE}<p>more"]):
        driver.apply(Fetch(URL, at(hour), html(body)), NOW + 60 * hour)
        driver.tick(NOW + 60 * hour + 30)
    assert [len(outline.blocks) for outline in driver.records("outlines")] == [6, 7]


@pytest.mark.parametrize("gap_h", [1.1, 1.13, 1.16, 1.19])
def test_an_outline_follows_a_habit_that_moves_and_not_one_that_wavers(gap_h):
    driver, visitors = Driver(), iter(range(1000))
    driver.apply(Fetch(URL, at(0), html(PROSE)), NOW)

    def outlines_after(gap_h, count):
        for _, visitor in zip(range(count), visitors, strict=False):
            for hour in (0, gap_h):
                driver.apply(Visit(URL, f"v{visitor}", at(hour)), NOW)
        driver.shard.settle(NOW)
        driver.commit()
        return len(driver.records("outlines"))

    assert outlines_after(gap_h, 20) == 1
    assert outlines_after(1.1 * gap_h, 20) == 1
    assert outlines_after(2, 60) == 2


def test_partitions_share_one_mean_curve_and_publish_again_when_it_moves():
    whole, parts, summaries = Driver(), [Driver(), Driver()], {}
    parts[1].shard = Shard(parts[1].settings, parts[1].store, partition=1)
    for event in simulate(pages=9, days=6).events():
        if isinstance(event, Visit):
            whole.shard.apply(event, NOW)
            parts[len(event.url) % 2].shard.apply(event, NOW)
    for second in range(0, 60, 5):
        whole.tick(NOW + second)
        for number, part in enumerate(parts):
            part.shard.learn(summaries)
            if summary := part.tick(NOW + second).summary:
                summaries[number] = summary
    assert len(summaries) == 2
    latest = {profile.url: profile for part in parts for profile in part.records("pages")}
    assert latest == {profile.url: profile for profile in whole.records("pages")}


def test_a_future_date_is_rejected_and_makes_nothing_late():
    driver = Driver()
    for event in (
        Fetch(URL, to_datetime(NOW + 2 * DAY), "x"),
        Visit(URL, "v", to_datetime(NOW + 2 * DAY)),
    ):
        with pytest.raises(BadInput, match="2 days in the future"):
            driver.apply(event, NOW)
    assert driver.commit().writes == {}
    driver.apply(Fetch(URL, at(0), "x"), NOW)
    assert driver.records("changes")[0].kind == "new"


def test_a_fault_of_our_own_rejects_the_event_and_leaves_the_state_as_it_was(monkeypatch):
    faulty, sound = Driver(), Driver()
    fetches = [Fetch(URL, at(hour), html(f"{PROSE}<p>${hour}")) for hour in range(4)]
    for driver in (faulty, sound):
        for fetch in fetches[:2]:
            driver.shard.apply(fetch, NOW)
    with monkeypatch.context() as patch:
        # The very last step, after all of the page's records have been rewritten.
        patch.setattr(alerting, "content_alert", lambda *_: {}["a visitor's id"])
        with pytest.raises(BadInput, match="KeyError") as caught:
            faulty.shard.apply(fetches[2], NOW)
    assert caught.value.reason == "internal"
    assert "visitor" not in str(caught.value)
    for driver in (faulty, sound):
        driver.apply(fetches[3], NOW)
    assert (faulty.store.entries, faulty.outputs) == (sound.store.entries, sound.outputs)


def test_a_fault_in_one_profile_is_reported_and_stops_no_other(monkeypatch):
    driver, profile = Driver(), description.Description.profile
    monkeypatch.setattr(
        description.Description, "profile", lambda self: 1 / 0 if self._head else profile(self)
    )
    driver.apply(Fetch(f"{URL}/a", at(0), "x"), NOW)
    driver.apply(Visit(f"{URL}/b", "v", at(0)), NOW)
    driver.tick(NOW + 30)
    assert [p.url for p in driver.records("pages")] == [f"{URL}/b"]
    assert {reject.reason for reject in driver.records("rejects")} == {"internal"}


def test_a_failing_store_is_not_taken_for_bad_input():
    driver = Driver()
    driver.store.get = lambda key: open("/")  # noqa: SIM115
    with pytest.raises(IsADirectoryError):
        driver.shard.apply(Visit(URL, "v", at(0)), NOW)


def test_a_newer_format_is_refused():
    store = MemoryStore()
    store.write({schema.VERSION.letter: bytes([encoding.FORMAT + 1, encoding.FORMAT + 1])})
    with pytest.raises(NewerFormat):
        Driver(store)


def test_visitor_ids_are_stored_only_as_keyed_hashes():
    drivers = Driver(visitor_key="one"), Driver(visitor_key="two")
    for driver in drivers:
        for hour in range(3):
            driver.apply(Visit(URL, "alice@example.org", at(hour)), NOW)
        driver.tick(NOW + 30)
        stored = [*driver.store.entries, *driver.store.entries.values()]
        assert b"alice" not in b"".join(
            [*stored, *(encode_record(o.record) for o in driver.outputs)]
        )
    assert set(drivers[0].store.entries) != set(drivers[1].store.entries)


def busy_page(driver):
    for hour in range(3):
        driver.apply(Fetch(URL, at(hour), html(f"{PROSE}<p>${hour}")), NOW)
        for visitor in range(12):
            driver.shard.apply(Visit(URL, str(visitor), at(hour)), NOW)
        driver.tick(NOW + 30 * (hour + 1))


def assert_forgotten(driver):
    assert not any(
        schema.page_id(URL) in key + value for key, value in driver.store.entries.items()
    )
    assert driver.outputs[-3:] == [(topic, URL, None) for topic in ("pages", "outlines", "recrawl")]
    assert schema.SUMMARY.decode(driver.store.get(b"s")) == schema.PartitionTotals()


def test_forgetting_a_page_leaves_nothing_of_it():
    driver = Driver(rules="[[rule]]\nname = 'slow'\ncooldown = '1d'")
    busy_page(driver)
    driver.shard.apply(Visit(URL, "uncommitted", at(9)), NOW)
    driver.apply(Forget(URL), NOW + 100)
    driver.tick(NOW + 2 * DAY)
    assert_forgotten(driver)
    driver.apply(Fetch(URL, at(0), "x"), NOW)
    assert (driver.records("changes")[-1].kind, driver.records("changes")[-1].seq) == ("new", 1)


def test_a_page_not_seen_for_the_set_time_is_forgotten_by_arrival():
    driver = Driver(forget_after_s=10 * DAY)
    busy_page(driver)
    driver.tick(NOW + 10 * DAY)
    assert all(output.record for output in driver.outputs)
    driver.tick(NOW + 11 * DAY)
    assert_forgotten(driver)


def test_forgetting_a_visitor_erases_their_record_alone():
    driver = Driver()
    busy_page(driver)
    (erased,) = driver.apply(Forget(URL, "3"), NOW).writes.items()
    assert erased[1] is None
    assert sum(key.startswith(b"v") for key in driver.store.entries) == 11


def test_an_expired_visitor_who_returns_is_not_counted_twice():
    driver = Driver(horizon_s=DAY)
    for day in (0, 3):
        driver.apply(Visit(URL, "v", at(24 * day)), NOW + day * DAY)
        driver.tick(NOW + (day + 2) * DAY)
        assert not any(key.startswith(b"v") for key in driver.store.entries)
    revisit = driver.records("pages")[-1].revisit
    assert (revisit.visits, revisit.visitors, revisit.gaps) == (2, 1, 0)


def test_over_ten_horizons_of_ever_new_visitors_and_stories_the_state_levels_off():
    driver, sizes = Driver(horizon_s=4 * DAY), []
    site = simulate(pages=1, days=40)
    for count, fetch in enumerate(site.fetches(site.pages[0])):
        now = fetch.fetched_at.timestamp()
        driver.shard.apply(fetch, now)
        for visitor in range(30):
            driver.shard.apply(Visit(fetch.url, f"{count} {visitor}", fetch.fetched_at), now)
        driver.tick(now)
        sizes.append(driver.size)
    tenth = len(sizes) // 10
    assert max(sizes[-tenth:]) < 1.05 * max(sizes[4 * tenth : 5 * tenth])
    assert driver.records("pages")[-1].revisit.visitors == pytest.approx(30 * len(sizes), rel=0.01)
