"""Element identity, and each element's rate."""

from itertools import pairwise
from random import Random
from statistics import mean, median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagetide import compare
from pagetide.devtools.simulation.prose import headline
from tests.support.pages import DAY, HOUR, PROSE, Watch, html

ITEMS = {
    "plain": "<li>{text}</li>",
    "numbered": "<li>Story number {n}</li>",
    "only the link differs": "<li><a href=/{n}>Download</a></li>",
    "card": "<li><div>News</div><h3><a href=/{n}>{text}</a></h3><img src=/{n}><p>More</p></li>",
}


def story(n):
    return headline(Random(n))


def listing(numbers, item=ITEMS["plain"]):
    return f"<h2>Latest</h2><ul>{''.join(item.format(n=n, text=story(n)) for n in numbers)}</ul>"


def edits(old, new):
    return [(e.op, e.path, e.after or e.before) for e in compare(html(old), html(new)).elements]


@pytest.mark.parametrize("item", ITEMS.values(), ids=ITEMS)
def test_one_item_at_the_top_of_fifty_is_one_added_element(item):
    watch = Watch()
    watch.show(listing(range(50, 0, -1), item))
    change = watch.show(listing(range(51, 0, -1), item))
    assert [(e.op, e.path) for e in change.elements] == [("added", "body > ul > li:nth-of-type(1)")]
    blocks = watch.engine.outline(change.url).blocks
    assert all((block.changes > 0) == ("li:nth-of-type(1)" in block.path) for block in blocks)


def test_reordering_is_moves_and_is_labelled():
    result = compare(listing([1, 2, 3, 4, 5]), listing([1, 5, 2, 3, 4]))
    assert result.label == "reordered"
    assert [(e.op, e.after) for e in result.elements] == [("moved", story(5))]


def test_figures_stay_in_their_cells():
    table = "<table><tr><td>Staff<td>{}<td>{}<td>{}</table>".format
    assert [(op, text) for op, _, text in edits(table(1, 2, 3), table(2, 3, 7))] == [
        ("changed", "2"),
        ("changed", "3"),
        ("changed", "7"),
    ]


def test_an_edited_paragraph_is_told_from_a_new_one_beside_it():
    edited = PROSE.replace(
        "<p>Bicycles travel free", "<p>Smoking is banned.</p><p>Bicycles cost extra"
    )
    assert [(op, text[:12]) for op, _, text in edits(PROSE, edited)] == [
        ("added", "Smoking is b"),
        ("changed", "Bicycles cos"),
    ]


def test_stable_ids_follow_elements_that_move_and_change_at_once():
    old, new = "<p id=buy>10</p><p id=sell>20</p>", "<p id=sell>21</p><p id=buy>11</p>"
    pairs = {(e.before, e.after) for e in compare(old, new).elements}
    assert pairs == {("10", "11"), ("20", "21")}


def test_an_element_keeps_its_history_through_siblings_reordering_and_generated_names():
    watch, random = Watch(), Random(1)
    for hour in range(48):
        name = f"css-{random.getrandbits(24):x} x{random.getrandbits(32):x}"
        parts = [
            f"<section class='{name}' id='r{hour}'><h2>{story(hour // 6)}</h2></section>",
            PROSE,
        ]
        banner = "<section><p>Free delivery this week</p></section>" * (hour % 5 == 0)
        watch.show(banner + "".join(parts if hour % 20 < 10 else parts[::-1]))
    slot = watch.element(story(7))
    assert (slot.changes, slot.mean_interval_s, slot.lifetime_s) == (7, 6 * HOUR, 6 * HOUR)
    assert watch.element("Bicycles").changes == 0


def test_a_list_has_the_rate_and_its_items_take_it_over():
    watch = Watch()
    for hour in range(80):
        watch.show(listing(range(hour // 2 + 12, hour // 2, -1)) + PROSE)
    item = watch.element(story(45))
    assert (item.mean_interval_s, item.lifetime_s) == (2 * HOUR, DAY)
    whole = watch.profile.elements[0]
    assert (whole.path, whole.changes, whole.median_interval_s) == ("body > ul", 39, 2 * HOUR)
    assert watch.element("Bicycles").mean_interval_s is None
    shares = {share.from_s: share.share for share in watch.profile.change.element_intervals}
    assert shares == {3840: pytest.approx(12 / 19, abs=1e-3), None: pytest.approx(7 / 19, abs=1e-3)}


def test_the_papers_bold_text_changes_hourly_and_its_image_daily():
    watch = Watch()
    for hour in range(73):
        watch.send(f"<BODY><B>text{hour}</B><IMG SRC='image{hour // 24}'></BODY>")
    rates = {element.path: element.mean_interval_s for element in watch.profile.elements}
    assert rates == {"body > b": HOUR, "body > img": DAY}


@given(st.lists(st.booleans(), min_size=3, max_size=14))
def test_an_elements_rates_equal_the_batch_answer(changed):
    watch, times = Watch(), []
    watch.show(f"{PROSE}<p>$0</p>")
    for hour, is_changed in enumerate(changed, 1):
        times += [hour * HOUR] * is_changed
        watch.show(f"{PROSE}<p>${len(times)}</p>")
        gaps, slot = [b - a for a, b in pairwise(times)], watch.element("$")
        assert slot.changes == len(times)
        assert slot.mean_interval_s == (pytest.approx(mean(gaps), abs=0.1) if gaps else None)
        assert slot.median_interval_s == (median(gaps) if gaps else None)


def test_a_list_that_turns_over_between_fetches_is_still_a_list():
    watch = Watch(every=24)
    for day in range(5):
        watch.show(listing(range(10 * day, 10 * day + 6), ITEMS["card"]))
    whole = watch.profile.elements[0]
    assert (whole.path, whole.changes, whole.lifetime_s) == ("body > ul", 4, DAY)
    assert len(watch.told) == 1


def test_a_rolling_list_does_not_pass_a_shared_label_from_one_item_to_another():
    card = "<li><h3>{text}</h3><p>In stock and ready to be sent to you today</p></li>"
    found = edits(listing(range(20, 0, -1), card), listing(range(21, 1, -1), card))
    assert [(op, path) for op, path, _ in found] == [
        ("added", "body > ul > li:nth-of-type(1)"),
        ("removed", "body > ul > li:nth-of-type(20)"),
    ]


def test_prices_stay_with_their_products():
    cards = "<div><h3>Kettle</h3><p>{}</p></div><div><h3>Toaster</h3><p>{}</p></div>".format
    found = compare(cards("$19.99", "$24.99"), cards("$24.99", "$29.99")).elements
    assert [(e.before, e.after) for e in found] == [("$19.99", "$24.99"), ("$24.99", "$29.99")]
