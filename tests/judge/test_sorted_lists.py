"""An item is edited in the fetch in which its list is sorted anew."""

import json
from random import Random

import pytest

from tests.support.pages import Watch, html

CARDS = [
    "<article><header><h3>{0}</h3><p>All about {0}</p></header><p>{1}</p><p>{2}</p></article>",
    "<article><h3>{0}</h3><div><p>{1}</p><p>{2}</p></div></article>",
    "<article><h3>{0}</h3><table><tr><th>Price<td>{1}<tr><th>Stock<td>{2}</table></article>",
]


@pytest.mark.parametrize("card", CARDS, ids=range(len(CARDS)))
@pytest.mark.parametrize(
    ("edits", "alerted"),
    [
        ({}, []),
        ({"Iron": ("$4", "In stock")}, [1]),
        ({"Iron": ("$20", "In stock"), "Toaster": ("$40", "In stock")}, [1]),
        ({"Iron": ("$40", "Sold out"), "Blender": ("$40", "In stock")}, [1]),
    ],
    ids=["order alone", "a price cut", "prices swapped", "stock swapped"],
)
def test_an_edit_is_told_when_its_list_is_sorted_anew_in_the_same_fetch(card, edits, alerted):
    goods = {"Kettle": ("$10", "Sold out"), "Toaster": ("$20", "In stock")}
    goods |= {"Blender": ("$40", "Sold out"), "Iron": ("$40", "In stock")}
    goods |= {"Heater": ("$50", "In stock"), "Radio": ("$60", "In stock")}
    before = [card.format(name, *values) for name, values in goods.items()]
    after = [card.format(name, *values) for name, values in (goods | edits).items()]
    lists = before, [*after[1:], after[0]]
    assert Watch().alerted(f"<main>{''.join(cards)}</main>" for cards in lists) == alerted


NAMES = ["Kettle", "Toaster", "Blender", "Iron", "Heater", "Radio", "Mixer", "Lamp"]


def as_cards(card):
    return lambda rows: html(f"<main>{''.join(card.format(*row) for row in rows)}</main>")


def as_table(rows):
    cells = "".join("<tr><td>{}<td>{}<td>{}".format(*row) for row in rows)
    return html(f"<table><tr><th>Name<th>Price<th>Stock{cells}</table>")


def as_json(rows):
    return json.dumps([dict(zip(("name", "price", "stock"), row, strict=True)) for row in rows])


def edited(rows, random):
    """Few values are in use, so an item's new value is often one that another item has or had."""
    rows, column = [list(row) for row in rows], random.choice((1, 2))
    first = random.choice(rows)
    other = random.choice([row for row in rows if row[column] != first[column]])
    was, first[column] = first[column], other[column]
    if random.random() < 0.5:
        other[column] = was
    random.shuffle(rows)
    return rows


@pytest.mark.parametrize(
    "write",
    [*map(as_cards, CARDS), as_table, as_json],
    ids=["headers", "boxes", "small tables", "rows", "json"],
)
def test_no_order_hides_a_value_that_an_item_takes_from_another(write):
    content_type = "application/json" if write is as_json else "text/html"
    for seed in range(150):
        random, watch = Random(seed), Watch()
        names = random.sample(NAMES, random.randint(4, len(NAMES)))
        rows = [(x, f"${n % 3 + 1}0", ("In stock", "Sold out")[n % 2]) for n, x in enumerate(names)]
        random.shuffle(rows)
        for version in rows, edited(rows, random):
            watch.send(write(version), content_type=content_type)
        assert watch.told, seed
