"""What the dashboard says of pages that once misled it, and finding one's way in it."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.browser import fits, press, tab_to
from tests.support.stories import BUSY, LINKED, POGO, PRICES, TERMS

pytestmark = pytest.mark.browser
WIDTHS = pytest.mark.parametrize("width", [1280, 360])
KEPT = ".block.kept .words"


def go(tab, told, view="", width=1280, **query):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.goto(f"{told.address}{view}?{urlencode(query)}")


def fact(tab, name):
    return tab.locator(".facts div", has=tab.get_by_text(name, exact=True)).locator("dd")


def test_prices_stand_out_with_their_labels_and_charts(tab, told):
    go(tab, told, "page", url=PRICES)
    expect(tab.locator(KEPT)).to_have_text(["$33.00", "$81.00"])
    expect(tab.locator(".block", has_text="Details").first).to_contain_text("never changed")
    tab.get_by_label("Hide the rest").check()
    expect(tab.locator(".block .label")).to_have_text(["Kettle", "Toaster"])
    expect(tab.locator(".block .spark")).to_have_text(["20 to 33", "81 to 90"])
    expect(tab.locator(".block").get_by_role("img", name="2026-02-13 00:00: 33")).to_be_visible()


def test_a_busy_pages_header_is_observed_and_its_footer_is_rare(tab, told):
    go(tab, told, "page", url=BUSY)
    expect(tab.locator(".block.rarely .words")).to_have_text(["Imprint 2"])
    expect(fact(tab, "Seen")).to_contain_text("78 changes in 80 fetches over ")
    expect(fact(tab, "Changes")).to_have_text("every 13 h")
    expect(tab.locator(".estimate")).to_contain_text("differs at nearly every fetch")


def test_a_page_whose_link_changed_has_a_last_change(tab, told):
    go(tab, told, "pages", q=LINKED)
    expect(tab.locator("[data-name='Last change']")).to_have_text("2026-01-05 02:00")
    expect(tab.locator("[data-name='Changes']")).to_have_text("once in 3 h")


def test_a_move_a_strike_and_a_full_stop_in_a_link_are_marked(tab, told):
    go(tab, told, "page", url=TERMS)
    tab.locator(".alerts a").first.click()
    expect(tab.locator(".side")).to_have_text(["Moved fromAllowed", "ToForbidden"])
    tab.get_by_role("link", name="Next").click()
    expect(tab.locator(".side strong")).to_have_text(["plain", "struck out"])
    expect(tab.locator(".side .struck")).to_have_text("Dogs travel free")
    tab.get_by_role("link", name="Next").click()
    expect(tab.locator(".edit mark")).to_have_text("the office")
    expect(tab.locator(".edit :is(del, ins)")).to_have_text(["."])
    expect(tab.locator(".evidence")).to_contain_text("in the page's own content")
    expect(tab.get_by_role("link", name="Next")).to_have_count(0)


def test_the_curves_table_has_knot_and_peak_or_why_not(tab, told):
    go(tab, told, "page", url=POGO)
    curves = tab.get_by_role("region", name="Change and revisits")
    curves.get_by_text("The numbers").click()
    expect(curves.locator("tbody tr").nth(0)).to_have_text(re.compile("^Knotnone.*more fetches"))
    expect(curves.locator("tbody tr").nth(1)).to_have_text(re.compile("^Peak24 h.*pogo-sticking"))


def test_a_failed_request_is_told_and_made_good(tab, told):
    def fail(route):
        tab.route(f"**/api/{route}?*", lambda request: request.fulfill(status=500, body="Oops"))

    go(tab, told, "page", url=PRICES)
    expect(tab.locator(KEPT)).to_have_count(2)
    fail("selection")
    tab.route("**/api/changes?*", lambda request: request.abort())
    tab.get_by_role("slider").press("End")
    tab.get_by_role("combobox", name="Show").select_option("failures")
    expect(tab.locator("main .problem")).to_have_text([re.compile("500"), re.compile("not answer")])
    for outdated in (".sheet", ".fetches", "text=No content yet"):
        expect(tab.locator(outdated)).to_be_hidden()
    tab.unroute_all()
    expect(tab.get_by_text("No such fetches")).to_be_visible()
    expect(tab.locator(".sheet")).to_be_visible()
    expect(tab.locator(KEPT)).to_have_count(0)
    expect(tab.locator("main .problem")).to_have_count(0)

    fail("selection")
    tab.reload()
    expect(tab.get_by_label("Resonance")).to_contain_text("status 500")
    expect(tab.get_by_text("No content yet")).to_be_hidden()


@WIDTHS
def test_by_keyboard_to_a_day_in_the_inbox_and_through_its_alerts(tab, told, width):
    go(tab, told, width=width)
    inbox = tab.get_by_role("region", name="Inbox")
    tab_to(tab, inbox.get_by_label("Search"))
    assert inbox.bounding_box()["y"] < 120
    tab.keyboard.type("kettle")
    if width < 800:
        press(tab, inbox.get_by_text("Filters", exact=True))
    for label, day in (("From", "01082026"), ("To", "01112026")):
        tab_to(tab, inbox.get_by_label(label, exact=True))
        tab.keyboard.type(day)
    tab_to(tab, inbox.get_by_label("Team"))
    tab.keyboard.press("ArrowDown")
    expect(inbox.locator("time")).to_have_text(["2026-01-11 00:00", "2026-01-08 00:00"])
    expect(inbox.locator(".where")).to_have_text(["Hardware shop"] * 2)
    assert fits(tab)

    press(tab, inbox.locator(".alerts a").first)
    expect(tab.locator(".page-title")).to_have_text("Hardware shop")
    press(tab, tab.get_by_role("link", name="Next"))
    expect(tab.locator("h1")).to_contain_text("$20.00 → $21.00")
    expect(tab.get_by_role("link", name="Previous")).to_be_visible()
    expect(tab.get_by_role("link", name="Next")).to_have_count(0)
    assert fits(tab)
    press(tab, tab.locator("main").get_by_role("link", name="Inbox"))
    expect(inbox.get_by_label("Team")).to_have_value("sales")
    expect(inbox.locator("time")).to_have_count(2)


def test_a_notice_is_in_the_inbox(tab, told):
    go(tab, told, type="site_change")
    tab.locator(".alerts a").click()
    expect(tab.locator(".edit ins")).to_contain_text(["stocktaking"])
    expect(tab.get_by_label("Seen on").get_by_role("link")).to_have_count(4)


def test_a_pages_state_survives_a_reload_and_going_back(tab, told):
    def check():
        expect(tab.locator(".dial strong")).to_have_text(reading)
        expect(tab.get_by_role("slider")).to_have_value(position)
        expect(tab.get_by_label("Hide the rest")).to_be_checked()
        expect(tab.get_by_role("combobox", name="Show")).to_have_value("alerted")
        expect(tab.get_by_label("More changes")).to_contain_text("11 to 20")
        expect(tab.locator(".fetches details[open] .edits")).to_have_count(1)

    go(tab, told, "page", url=PRICES)
    tab.get_by_role("combobox", name="Show").select_option("alerted")
    tab.get_by_label("More changes").get_by_role("button", name="Next").click()
    expect(tab.get_by_label("More changes")).to_contain_text("11 to 20")
    tab.locator(".fetches summary.entry").first.click()
    tab.get_by_label("Hide the rest").check()
    for _ in range(5):
        tab.get_by_role("slider").press("ArrowRight")
    reading, position = "8 days", "3"
    check()
    tab.locator(".links a").first.click()
    expect(tab.get_by_label("Why you are told")).to_be_visible()
    tab.go_back()
    check()
    tab.reload()
    check()


@WIDTHS
def test_by_keyboard_through_a_pages_history(tab, told, width):
    go(tab, told, "page", width, url=TERMS)
    press(tab, tab.get_by_role("link", name="History: 4 versions"))
    expect(tab.locator(".versions .badge")).to_have_text(["moved"] * 2)
    press(tab, tab.get_by_role("button", name="Earlier change"))
    expect(tab.locator(".versions th")).to_have_text(["2026-01-06 00:00:00", "2026-01-07 00:00:00"])
    tab_to(tab, tab.get_by_label("Show the whole page"))
    tab.keyboard.press("Space")
    tab_to(tab, tab.get_by_role("combobox", name="From"))
    tab.keyboard.press("End")
    expect(tab.locator(".edit")).to_have_count(2)
    tab.reload()
    expect(tab.locator(".edit")).to_have_count(2)
    expect(tab.locator(".versions tbody tr").first).to_have_text("Terms of travel" * 2)
    assert fits(tab)
