"""Items in a folder, in the API and in the browser."""

import duckdb
import pytest
from playwright.sync_api import expect

from tests.support.browser import fits, press
from tests.support.listings import card, listing
from tests.support.programs import doc_blocks
from tests.support.views import Served, analyzed, fetch

SHOP = "https://shop.example/"
PRICES = [20, 22, 22, 19]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    def page(day):
        kettle = card("Kettle", PRICES[day], f"<p class=gift>{day + 2} gifts</p>")
        lamp = card("&lt;b&gt;Lamp", 12, link="lamp") if day > 1 else ""
        return fetch(SHOP, 24 * day, listing(card("Iron"), kettle, lamp))

    return analyzed(tmp_path_factory.mktemp("shop"), map(page, range(4)), "--emit", "items")


@pytest.fixture(scope="module")
def served(folder):
    with Served(folder.parent, folder) as server:
        yield server


def test_item_records_are_not_reported_as_unreadable(served, folder):
    assert (folder / "items.jsonl").stat().st_size
    assert served.api("status")["unreadable"] == 0


def test_the_manuals_query_gives_a_price_history(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (query,) = doc_blocks("items.md", "sql")
    rows = [(row[2], row[3].day, *row[5:]) for row in duckdb.connect().sql(query).fetchall()]
    first = rows[0][1]
    assert [(title, day - first, *rest) for title, day, *rest in rows] == [
        ("Iron", 0, 20, "$"),
        ("Kettle", 0, 20, "$"),
        ("Kettle", 1, 22, "$"),
        ("Kettle", 3, 19, "$"),
        ("<b>Lamp", 2, 12, "$"),
    ]


def test_each_item_has_its_history_and_only_figures_have_charts(served):
    kettle, lamp, *others = served.api("items", url=SHOP)["items"]
    assert (kettle["title"], kettle["fields"]) == ("Kettle", {"price": "$19", "gift": "5 gifts"})
    assert [e["after"] for e in kettle["history"] if e["field"] == "price"] == ["$19", "$22"]
    (figure,) = kettle["figures"]
    assert (figure["field"], [value for _, value in figure["values"]]) == ("price", [20, 22, 19])
    assert ([e["op"] for e in lamp["history"]], lamp["link"]) == (["added"], f"{SHOP}lamp")
    assert [item["title"] for item in others] == ["Hardware", "Iron"]
    assert served.api("items", url=SHOP, q="KETT")["total"] == 1


@pytest.mark.browser
@pytest.mark.parametrize("width", [1280, 360])
def test_a_page_lists_its_items_and_an_alert_shows_their_fields(tab, served, width):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.goto(f"{served.address}page?url={SHOP}")
    items = tab.get_by_role("region", name="Items")
    expect(items.locator(".told")).to_have_text(["Kettle", "<b>Lamp", "Hardware", "Iron"])
    expect(items.locator(".spark")).to_have_count(1)
    press(tab, items.locator("summary").first)
    expect(items.locator("details[open]")).to_contain_text("price: $22 → $19")
    assert fits(tab)
    tab.locator(".alerts li a").first.click()
    expect(items.get_by_role("link", name="Kettle")).to_have_attribute("href", f"{SHOP}kettle")
    expect(items).to_contain_text("$22 → $19")
    assert fits(tab)
