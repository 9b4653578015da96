"""The rates that profiles and outlines report."""

from random import Random

import pytest

from pagetide import Fetch
from pagetide.devtools.simulation.prose import blurb
from tests.support.pages import DAY, HOUR, PROSE, URL, Driver, Watch, at, html, shop


def test_in_a_price_list_the_prices_have_rates_and_the_names_have_none():
    watch = Watch(every=24)
    for day in range(60):
        watch.show(shop(day))
    blocks = watch.engine.outline(URL).blocks
    rates = {block.context: block.mean_interval_s for block in blocks if block.mean_interval_s}
    assert rates == {"Kettle": 3 * DAY, "Toaster": 4 * DAY}
    assert sum(block.text == "Details" for block in blocks) > 5
    assert not any(block.has_list_rate for block in blocks)


def test_the_old_entries_of_a_list_that_only_grows_do_not_have_its_rate():
    watch, entries = Watch(), [f"<li>{blurb(Random(n))}</li>" for n in range(40)]
    for count in range(5, 41):
        watch.show(f"{PROSE}<ul>{''.join(entries[:count])}</ul>")
    items = [block for block in watch.engine.outline(URL).blocks if block.tag == "li"]
    assert [(b.mean_interval_s, b.has_list_rate) for b in (items[0], items[-1])] == [
        (None, False),
        (HOUR, True),
    ]


def test_a_rate_counts_the_silence_since_the_last_change():
    driver = Driver()
    for hour in (0, 1, 2, *range(6, 113 * 24, 6)):
        body = html(f"{PROSE}<footer>Edition {min(hour, 2)}</footer>")
        driver.apply(Fetch(URL, at(hour), body), now := at(hour).timestamp())
        driver.shard.settle(now)
        driver.commit()
    sent = [outline.blocks[-1] for outline in driver.records("outlines")]
    assert sent[2].mean_interval_s == HOUR
    # With no further change, the outline is sent again at 2, 4 ... 64 days.
    assert len(sent) == 3 + 6
    assert sent[-1].mean_interval_s > 50 * DAY
    assert sent[-1].last_change_at == at(2)
    profile = driver.records("pages")[-1]
    assert profile.elements[0].mean_interval_s == pytest.approx(113 * DAY, rel=0.05)
    assert profile.change.element_intervals[0].from_s > 30 * DAY
    assert profile.change.observed_interval_s == pytest.approx(113 * DAY / 2, rel=0.01)


def test_a_change_of_a_link_alone_is_the_pages_last_change():
    watch = Watch()
    for target in "aabb":
        watch.show(f'{PROSE}<p>See the <a href="/{target}">timetable</a> for all sailings.</p>')
    change = watch.profile.change
    assert len(watch.alerts) == 1
    assert (change.count, change.last_at, change.observed_interval_s) == (0, at(2), 3 * HOUR)
