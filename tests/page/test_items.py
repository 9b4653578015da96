"""Which items a page has, and their titles, links and fields."""

import json

import pytest

from tests.support.listings import ItemWatch, card, listing
from tests.support.pages import html

GOODS = [("Steel kettle", 20), ("Toaster", 35), ("Reading lamp", 12)]


def found(body, **fields):
    watch = ItemWatch()
    watch.send(body, **fields)
    assert {item.op for item in watch.items} <= {"present"}
    return {item.title: item for item in watch.items}


def each(pattern, around="{}"):
    return around.format("".join(pattern.format(*good) for good in GOODS))


@pytest.mark.parametrize(
    "body",
    [
        each("<li><h3>{}</h3><p>${}</li>", "<ul>{}</ul>"),
        each("<div class=c><span>Offer</span><div><a href=/{1}>{0}</a></div><p>${1}</div>"),
        each("<div class=c><p>${1}</p><p class=n>{0}</p><p>Ships today</p></div>"),
        each("<tr><td>{}<td>${}", "<table><tr><th>Name<th>Price{}</table>"),
        each("<tr><td>7{1}<td>{0}<td>${1}", "<table><tr><th>No.<th>Name<th>Price{}</table>"),
        each("<dt>{}<dd>${}", "<dl>{}</dl>"),
        each("<li>{}: ${}", "<ul>{}</ul>"),
        each("<h2>{}</h2><p>${}</p>"),
        json.dumps({"goods": [{"a": f"x-{p}", "cost": p, "what": name} for name, p in GOODS]}),
        json.dumps({name: {"cost": price, "sold": False} for name, price in GOODS}),
        each("<good cost='{1}'><name>{0}</name></good>", "<?xml version='1.0'?><r>{}</r>"),
    ],
)
def test_each_kind_of_list_gives_its_titles_and_figures(body):
    items = found(body)
    assert items.keys() == dict(GOODS).keys()
    assert len({item.list for item in items.values()}) == 1
    for name, price in GOODS:
        assert price in [field.number_after for field in items[name].fields]


@pytest.mark.parametrize("delimiter", ",;|")
@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_csv_as_it_is_saved(delimiter, start, end):
    rows = [("Name", "Price"), ('"Kettle, steel"', "20"), ("Toaster", "35")]
    body = start + end.join(map(delimiter.join, rows)) + end * 2
    items = found(body.encode(), content_type="text/csv")
    assert {title: [(f.name, f.after) for f in item.fields] for title, item in items.items()} == {
        "Kettle, steel": [("Price", "20")],
        "Toaster": [("Price", "35")],
    }


def test_a_price_has_its_currency_and_a_link_its_whole_address():
    lamp = card("Lamp", "<s>30</s> $24.50", "<p class=gift>3 gifts</p>")
    item = found(listing(card("Kettle"), lamp))["Lamp"]
    assert item.link == "https://example.org/lamp"
    assert [(f.name, f.number_after, f.currency) for f in item.fields] == [
        ("price", 24.5, "$"),
        ("gift", None, None),
    ]


def test_a_figure_has_all_of_its_headers_and_a_data_row_is_none_of_them():
    table = (
        "<table><thead><tr><th><th colspan=2>Staff<tr><th><th>Here<th>Away"
        "<tr><th>New cases<td>{}<td>5<tr><th>All cases<td>{}<td>61</thead></table>"
    )
    watch = ItemWatch().after(table.format(2, 40), table.format(2, 43))
    assert watch.summary == "All cases, Staff, Here: 40 → 43"


def test_a_hidden_copy_of_the_title_is_not_repeated():
    def row(name, day):
        return f"<tr><td><a href=/{day}>{name}</a><div class=phone>{name} {day} May</div><td>Oban"

    rows = row("Night cook", 1) + row("Harbour pilot", 2)
    watch = ItemWatch().after(
        f"<table>{rows}</table>", f"<table>{rows}{row('Deckhand', 3)}</table>"
    )
    assert watch.summary == "New: Deckhand"
    assert [field.after for field in watch.items[0].fields] == ["3 May", "Oban"]


def test_menus_have_no_items():
    menu = "".join(f"<li><a href=/{name}>{name}</a>" for name in ("Home", "Fares", "Contact"))
    assert found(html(f"<nav><ul>{menu}</ul></nav><p>Open today")) == {}
