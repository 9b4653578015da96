"""A fetch's `meta` reaches its own records, however long they wait, and no other fetch's."""

import pytest

from pagetide import BadInput, Engine, Fetch
from pagetide.model.codec import to_event
from pagetide.model.limits import MAX_META_BYTES
from tests.support.pages import DAY, PROSE, URL, Driver, at, html, shop
from tests.support.views import analyzed, read_folder

EVENT = {"url": URL, "fetched_at": 1_772_352_000, "body": PROSE}


def send(driver, hour, body, url=URL, **fields):
    driver.apply(
        Fetch(url, at(hour), body, **{"meta": {"job": hour}} | fields), at(hour).timestamp()
    )


def jobs(driver, topic):
    return [record.meta and record.meta["job"] for record in driver.records(topic)]


def test_it_is_in_change_records_items_and_alerts():
    driver = Driver(emit=("items",))
    send(driver, 0, shop(0))
    send(driver, 1, shop(2))
    send(driver, 2, "", status=404)
    send(driver, 3, shop(2), meta=None)
    assert jobs(driver, "changes") == [0, 1, 2, None]
    assert jobs(driver, "alerts") == [1, 2, None]
    assert {(item.seq, item.meta["job"]) for item in driver.records("items")} == {(1, 0), (2, 1)}


def test_an_alert_that_waits_for_its_site_or_a_cooldown_keeps_it_through_a_restart():
    driver = Driver(rules=f"[[rule]]\nname = 'slow'\nurl = '{URL}'\ncooldown = '1d'")
    for hour, word in enumerate(("Bicycles", "Prams", "Horses", "Canoes")):
        send(driver, hour, PROSE.replace("Bicycles", word))
    for hour, page in ((4, 0), (4, 1), (4, 2), (5, 0)):
        banner = "Free coffee" if hour == 5 else "Welcome aboard"
        send(driver, hour, html(f"<div>{banner}</div>{PROSE}"), f"https://site.example/{page}")
    assert jobs(driver, "alerts") == [1]
    driver.restart()
    driver.tick(at(0).timestamp() + 2 * DAY)
    assert sorted(jobs(driver, "alerts")) == [1, 3, 5]


@pytest.mark.parametrize("own", ["text", [1], 7, {"a": "x" * MAX_META_BYTES}, {"a": 10**30}])
def test_another_kind_of_value_is_ignored_in_an_event_and_refused_in_python(own):
    assert to_event(EVENT | {"meta": own}).meta is None
    with pytest.raises(BadInput, match="meta must be"):
        Engine().process(Fetch(URL, at(0), PROSE, meta=own))


def test_it_is_read_from_files_also_in_a_long_line(tmp_path):
    events = [EVENT | {"url": f"{URL}/{n}", "body": PROSE * n, "meta": {"n": [n]}} for n in (1, 30)]
    changes = read_folder(analyzed(tmp_path, events), "changes")
    assert [change["meta"] for change in changes] == [{"n": [1]}, {"n": [30]}]
