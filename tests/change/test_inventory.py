"""An item keeps its key and its history."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagetide import Fetch, Settings
from pagetide.change.inventory import MOST_DEPARTED
from pagetide.engine.state.schema import CONTENT, page_id
from tests.support import stored
from tests.support.listings import ItemWatch, card, listing
from tests.support.pages import HOUR, URL, Driver, at

NAMES = ["Kettle", "Toaster", "Blender", "Iron", "Heater", "Radio", "Lamp"]
WRITERS = {
    "cards": lambda goods: listing(*(card(*good) for good in goods)),
    "table": lambda goods: (
        "<table><tr><th>Name<th>Price"
        + "".join(f"<tr><td>{name}<td>${price}" for name, price in goods)
    ),
    "json": lambda goods: json.dumps([{"name": name, "price": price} for name, price in goods]),
    "csv": lambda goods: "Name,Price\n" + "".join(f"{name},{price}\n" for name, price in goods),
}
VERSION = st.dictionaries(st.sampled_from(NAMES), st.integers(10, 13), min_size=3).flatmap(
    lambda goods: st.permutations(list(goods.items()))
)


@pytest.mark.parametrize("kind", WRITERS)
@given(st.lists(VERSION, min_size=2, max_size=5))
def test_the_records_rebuild_the_list_and_each_name_has_one_key(kind, versions):
    watch, shelf, keys = ItemWatch(), {}, {}
    for goods in versions:
        watch.send(WRITERS[kind](goods), content_type="text/csv" if kind == "csv" else None)
        for item in (item for item in watch.items if item.title in NAMES):
            assert (item.op == "returned") == (item.title in keys and item.title not in shelf)
            assert keys.setdefault(item.title, item.key) == item.key
            (field,) = item.fields
            assert field.number_before == shelf.pop(item.title, None)
            shelf |= {} if item.op == "removed" else {item.title: field.number_after}
        assert shelf == dict(goods)


def test_a_renamed_item_keeps_its_key_and_another_in_its_place_does_not():
    others = card("Toaster"), card("Iron")
    watch = ItemWatch().after(listing(card("Kettle"), *others))
    key = watch.keys["Kettle"]
    watch.send(listing(card("Water boiler", link="kettle"), *others))
    assert (watch.ops, watch.keys["Water boiler"]) == ([("changed", "Water boiler")], key)
    watch.send(listing(card("Heater"), *others))
    assert watch.ops == [("added", "Heater"), ("removed", "Water boiler")]


def test_a_short_listing_does_not_wipe_the_past_of_the_prices():
    def shop(price, names=NAMES):
        return listing(*(card(name, price if name == "Lamp" else 5) for name in names))

    watch = ItemWatch().after(*map(shop, range(20, 26)))
    before = watch.element("$25")
    watch.after(shop(25, NAMES[:5]), shop(26))
    assert watch.ops == [("returned", "Radio"), ("returned", "Lamp")]
    after = watch.element("$26")
    assert (after.element_id, after.changes) == (before.element_id, before.changes + 1)


def test_a_list_has_one_rate_whatever_its_items_classes():
    def jobs(newest):
        each = (
            "<div class='job-{0}x post'><h3><a href=/{0}>Job number {0}</a></h3><p>Oban</p></div>"
        )
        return "<h1>Jobs</h1>" + "".join(
            each.format("abcdefghij"[n]) for n in range(newest, -1, -1)
        )

    watch = ItemWatch(every=6).after(*map(jobs, range(2, 7)))
    (element,) = watch.told[0].elements
    assert element.mean_interval_s == 6 * HOUR


def test_a_new_job_with_the_title_of_another_is_no_new_layout():
    def towns(*jobs):
        town = "<div><h3>{}</h3><ul><li><a href=/{}><h4>Client administrator</h4></a></ul></div>"
        return "<h1>Jobs</h1>" + "".join(town.format(*job) for job in jobs)

    watch = ItemWatch().after(towns(("Oban", 1), ("Ayr", 2)), towns(("Oban", 1), ("Wick", 3)))
    assert watch.summary.startswith("New: Client administrator (under “Wick”); removed: Client")


def test_items_that_left_are_bounded():
    driver = Driver()
    for hour in range(5):
        goods = [{"name": f"Part {hour} of lot {n}", "id": 1000 * hour + n} for n in range(400)]
        driver.apply(Fetch(URL, at(hour), json.dumps(goods)), at(hour).timestamp())
    content = driver.shard._records.get(CONTENT, page_id(URL))
    assert len(content.inventory.departed) == MOST_DEPARTED


def test_all_items_are_present_once_the_topic_is_turned_on():
    driver, body = Driver(), WRITERS["json"]([(f"Part {n}", n) for n in range(300)])
    for hour, emit in enumerate([(), ("items",), ("items",)]):
        driver.settings = Settings(emit=emit)
        driver.restart()
        driver.apply(Fetch(URL, at(hour), body), at(hour).timestamp())
    assert [(item.op, item.seq) for item in driver.records("items")] == [("present", 2)] * 300


def test_a_page_of_format_2_gives_its_items_and_no_alert():
    driver = Driver(stored.load("2-pages"), emit=("items",))
    for hour, word in enumerate(["open", "shut"], stored.HOURS):
        outputs = driver.apply(stored.fetch_of("feed", hour, word), at(hour).timestamp()).outputs
        assert any(output.topic == "alerts" for output in outputs) == (word == "shut")
    *present, changed = driver.records("items")
    assert {item.op for item in present} == {"present"}
    assert (changed.op, changed.key in {item.key for item in present}) == ("changed", True)


def test_emit_names_what_it_takes():
    with pytest.raises(ValueError, match="emit must be a tuple of some of"):
        Settings(emit="items")
