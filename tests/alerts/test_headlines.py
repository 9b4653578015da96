"""What summaries and reasons say."""

import json
import re
from itertools import pairwise
from random import Random

from hypothesis import assume, given
from hypothesis import strategies as st

from pagetide.alerts.summaries import rewording
from pagetide.model.times import spell_duration
from tests.support.listings import ItemWatch, card, listing
from tests.support.pages import HOUR, PROSE, html

KETTLE, IRON, LAMP, FAN = map(card, ("Kettle", "Iron", "Lamp", "Fan"))


def summary(*bodies):
    return ItemWatch().after(*bodies).summary


def test_a_count_and_a_pager_never_lead():
    def page(*cards, pager=""):
        return listing(*cards, above=f"<p>Showing 1–{len(cards)} of {len(cards)}</p><p>{pager}</p>")

    watch = ItemWatch().after(page(KETTLE, IRON), page(KETTLE, IRON, LAMP, pager="Next"))
    assert watch.summary == "New: Lamp ($20)"
    assert watch.told[0].elements[0].after == "Lamp $20"
    assert len(watch.told[0].elements) == 3


def test_several_are_named_where_they_fit():
    fires = [{"acres": 40, "unit": "North", "name": f"{name} Fire"} for name in "ABCDEFG"]
    told = summary(json.dumps(fires[:2]), json.dumps(fires))
    assert told == "New: C Fire, D Fire, E Fire and 2 more"


def test_a_field_that_people_read_leads_over_ids_and_times():
    def outages(n, crew):
        row = {"gisId": 2784780 + n, "updated": 1772438400000 + n, "place": "Oban", "crew": crew}
        return json.dumps(
            [{"id": 7} | row, {"id": 8, "gisId": 5, "updated": 0, "place": "Wick", "crew": "none"}]
        )

    assert summary(outages(1, "sent"), outages(2, "there")) == "Oban, crew: “sent” → “there”"


def test_an_item_that_slides_back_follows_the_one_that_was_sold():
    pages = listing(KETTLE, IRON, LAMP), listing(FAN, KETTLE, IRON), listing(FAN, IRON, LAMP)
    assert summary(*pages) == "Removed: Kettle ($20); back: Lamp ($20)"


def test_changed_back_needs_the_same_element_to_go_back():
    def page(first, second, day):
        cards = (
            card(n, 9, f"<p class=state>{s}</p>") for n, s in (("Iron", first), ("Fan", second))
        )
        return listing(*cards, above=f"<p>Catalogue {day}</p>")

    ready, gone = "Ready to ship", "Out of stock"
    start = page(ready, gone, "one"), page(gone, gone, "two")
    assert not summary(*start, page(gone, ready, "two")).startswith("Changed back")
    assert summary(*start, page(ready, gone, "two")).startswith("Changed back: Iron")


def test_prose_names_its_section():
    terms = f"{PROSE}<h2>Refunds</h2><p>We pay within {{}} days of your claim.</p>".format
    assert summary(html(terms(30)), html(terms(60))).startswith("Refunds: “We pay within 30")


def test_markup_inside_json_does_not_show():
    def status(word, keys):
        note = f'<div class="note"><b>Ferries</b> are {word} &amp; full</div>'
        whole = {"note": note, "list": [{"name": "Oban", "more": note}, {"name": "Ayr"}]}
        return json.dumps({key: whole[key] for key in keys})

    for keys in (["note"], ["list"]):
        told = summary(status("late", keys), status("early", keys))
        assert "Ferries are early & full" in told
        assert not set("<>") & set(told)


WORDS = st.lists(st.sampled_from(["ferry", "a", "crosses", "x" * 90, "港"]), max_size=40).map(
    " ".join
)


@given(WORDS, WORDS, WORDS, WORDS)
def test_a_cut_never_hides_the_difference(start, old, new, end):
    before, after = (" ".join(f"{start} {middle} {end}".split()) for middle in (old, new))
    assume(before != after)
    was, now = rewording(before, after, "").split(" → ")
    assert was != now


def test_a_price_leads_a_banner_with_more_words():
    def page(price, banner):
        return html(f"<div class=bar>{banner}</div><main>{PROSE}<p>Fare: ${price}</p></main>")

    long = "Sign up today for our weekly letter about the islands and their many {} walks."
    watch = ItemWatch().after(page(4, long.format("coastal")), page(5, long.format("quiet hill")))
    assert "$5" in watch.summary
    assert [element.after[:4] for element in watch.told[0].elements] == ["Fare", "Sign"]


def test_the_figures_in_every_reason_agree_with_the_history():
    """Goods come and go, and their prices change, at random."""
    checked = set()
    for seed in range(12):
        draw, watch = Random(seed), ItemWatch(every=12)
        goods = {f"Old part {n}": 10 for n in range(4)}
        # The hours at which the list and each price came or changed.
        times = {name: [0] for name in (*goods, "list")}
        watch.send(listing(*(card(*good) for good in goods.items())))
        for hour in range(12, 400, 12):
            name, event = draw.choice(list(goods)), draw.choice(["none", "price", "add", "remove"])
            if event == "price":
                goods[name] += 1
            elif event == "add":
                goods[f"New part {hour}"], times[f"New part {hour}"], name = 10, [hour], "list"
            elif event == "remove" and len(goods) > 3:
                del goods[name]
                name = "list"
            else:
                name = None
            watch.send(listing(*(card(*good) for good in goods.items())))
            if name is None:
                continue
            times[name].append(hour)
            gaps = [(b - a) * HOUR for a, b in pairwise(times[name])]
            (alert,) = watch.told
            said = re.match(
                r"This (\w+) (had not changed in|changes about every) (.+?)(,| of|\.$)",
                alert.reason,
            )
            assert (said[1] == "list") == (name == "list")
            if len(gaps) == 1:
                assert said.group(2, 3) == ("had not changed in", spell_duration(gaps[0]))
            else:
                assert said.group(2, 3) == (
                    "changes about every",
                    spell_duration(alert.elements[0].mean_interval_s),
                )
                assert min(gaps[1:]) <= alert.elements[0].mean_interval_s <= max(gaps[1:])
            checked.add(said.group(1, 2))
    assert len(checked) == 4


def test_a_plain_link_is_no_embedded_document():
    told = summary(html(PROSE), html(f"{PROSE}<p><a href=/fares.pdf>Fares</a></p>"))
    assert told == "New: “Fares”"
