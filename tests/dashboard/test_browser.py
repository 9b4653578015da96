import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from pagetide import to_json
from pagetide.rules.files import parse_rules
from tests.support import front_page
from tests.support.browser import fits, press, tab_to
from tests.support.views import DEAL, MARKUP, NEWS, SCRIPTS, SHOP, Served, analyzed, run

pytestmark = pytest.mark.browser
KEPT, DROPPED = ".block.kept .words", ".block.dropped"


def open_page(tab, served, url):
    tab.goto(f"{served.address}page?{urlencode({'url': url})}")
    expect(tab.locator(".block").first).to_be_visible()
    return served.api("outline", url=url)["blocks"]


def is_drawn(tab, charts):
    expect(tab.locator("canvas")).to_have_count(charts)
    inked = "(all) => all.map((c) => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean))"  # noqa: E501
    return all(tab.locator("canvas").evaluate_all(inked))


@pytest.mark.parametrize("width", [1280, 360])
def test_by_keyboard_from_the_pages_to_a_page_to_an_alert(tab, served, width):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.goto(served.address)
    press(tab, tab.get_by_role("link", name="Pages"))
    expect(tab.locator(".pages tbody tr")).to_have_count(5)
    expect(tab.get_by_role("region", name="Rejects")).to_contain_text("bad url × 2")
    assert fits(tab)
    tab_to(tab, tab.get_by_role("searchbox", name="Search"))
    tab.keyboard.type("daily deal")
    expect(tab.locator(".pages tbody tr")).to_have_count(1)
    tab_to(tab, tab.locator(".pages tbody a"))
    tab.keyboard.press("Enter")

    expect(tab.locator(".story")).to_contain_text("they come for what changes")
    assert is_drawn(tab, charts=3)
    expect(tab.get_by_role("region", name="Fetches")).to_contain_text(
        "No alert: new at every fetch"
    )
    assert fits(tab)
    tab_to(tab, tab.locator(".alerts a", has_text="→").first)
    tab.keyboard.press("Enter")

    expect(tab.get_by_label("Why you are told")).to_be_visible()
    alert = served.api("alert", id=re.search("id=(\\w+)", tab.url)[1])
    expect(tab.get_by_label("Why you are told")).to_contain_text(alert["reason"])
    for side, mark in (("before", "del"), ("after", "ins")):
        words = [span["text"] for m in alert["marked"] for span in m[side] if span["changed"]]
        expect(tab.locator(mark)).to_have_text(words)
    assert fits(tab)


def test_sorting_keeps_the_focus_and_survives_going_back(tab, served):
    tab.goto(f"{served.address}pages")
    tab.get_by_role("button", name="Page", exact=True).press("Enter")
    expect(tab.locator(".pages tbody tr").first).to_contain_text(SCRIPTS)
    tab.keyboard.press("Enter")
    shown = [page["title"] or page["url"] for page in served.api("pages")["items"]]
    expect(tab.locator(".pages tbody a")).to_have_text(sorted(shown, key=str.casefold)[::-1])
    tab.locator(".pages tbody a").first.click()
    expect(tab.locator(".story")).to_be_visible()
    tab.go_back()
    expect(tab.locator("[aria-sort=descending]")).to_have_text("Page")


@pytest.mark.parametrize("width", [1280, 360])
def test_finding_ones_way_through_the_inbox(tab, served, width):
    total, entries = served.api("inbox")["total"], tab.locator(".alerts li")
    tab.set_viewport_size({"width": width, "height": 600})
    tab.goto(served.address)
    tab.get_by_role("button", name="Next").click()
    expect(tab.get_by_label("More alerts")).to_contain_text(f"21 to 40 of {total}")
    expect(entries.first).to_be_in_viewport()
    entries.nth(15).locator("a").click()
    expect(tab.get_by_label("Other alerts")).to_contain_text(f"36 of {total}")
    for word in ("Score", "Resonance", "body >"):
        expect(tab.get_by_text(word).filter(visible=True)).to_have_count(0)
    tab.go_back()
    expect(entries.nth(15)).to_have_class("read")
    expect(entries.nth(15)).to_be_in_viewport()
    entries.nth(19).locator("a").click()
    for key, position in (("j", 40), ("ArrowRight", 41), ("k", 42), ("u", 41)):
        expect(tab.get_by_label("Other alerts")).to_contain_text(f"{position} of {total}")
        tab.keyboard.press(key)
    expect(tab.get_by_label("More alerts")).to_contain_text("41 to ")
    expect(entries).to_contain_class(
        ["read", "read", "unread"] + ["unread"] * (entries.count() - 3)
    )
    tab.get_by_role("button", name="Mark all as read").click()
    expect(tab.locator(".alerts li.unread")).to_have_count(0)


def test_a_served_folder_says_how_to_get_a_muted_change(tab, served):
    tab.goto(f"{served.address}page?{urlencode({'url': DEAL, 'show': 'silent'})}")
    tab.locator(".fetches summary.entry").first.click()
    expect(tab.locator(".fetches .edit").first).to_contain_text("To be told of this next time")
    tab.locator(".fetches").get_by_role("button", name="Copy as a rule").first.click()
    expect(tab.get_by_text("Copied.")).to_be_visible()
    (rule,) = parse_rules(tab.evaluate("() => navigator.clipboard.readText()"))
    assert (rule.url, rule.alert, rule.selector) == ((DEAL,), "always", ("body > main > div > p",))


def test_the_deal_page_keeps_the_deal_until_the_control_is_moved(tab, served):
    blocks = open_page(tab, served, DEAL)
    deal = [b["text"] for b in blocks if "section:nth-of-type(1)" in b["path"]]
    (advertisement,) = [b["text"] for b in blocks if b["path"] == "body > main > div > p"]
    expect(tab.locator(KEPT)).to_have_text([blocks[0]["text"], *deal])
    expect(tab.locator(DROPPED, has_text="Past deals")).to_be_visible()
    expect(tab.locator(DROPPED, has_text=advertisement)).to_contain_text("muted: lasts")

    for _ in range(18):
        tab.get_by_role("slider").press("ArrowLeft")
    expect(tab.locator(".dial strong")).to_have_text("1.1 h")
    expect(tab.locator(KEPT)).to_have_count(0)
    tab.get_by_label("Keep muted").check()
    expect(tab.locator(KEPT)).to_have_text([advertisement])

    tab.get_by_role("button", name="Reset").click()
    tab.get_by_label("Hide the rest").check()
    expect(tab.locator(".block .words")).to_have_text([blocks[0]["text"], *deal])


def test_the_shop_keeps_its_fixed_parts(tab, served):
    blocks = open_page(tab, served, SHOP)
    fixed = [b["text"] for b in blocks if "section:nth-of-type(1)" not in b["path"]]
    assert {"Find a store", "Catalogue"} < set(fixed)
    expect(tab.locator(KEPT)).to_have_text(fixed)
    expect(tab.locator(DROPPED).first).to_contain_text("On offer")


def test_what_is_kept_is_copied_as_selectors_or_as_a_rule(tab, served):
    def copy(button, part):
        tab.get_by_role("button", name=button).click()
        expect(tab.get_by_label("What was copied")).to_have_value(re.compile(part))
        expect(tab.get_by_text("Copied.")).to_be_visible()
        return tab.evaluate("() => navigator.clipboard.readText()")

    open_page(tab, served, NEWS)
    assert copy("Copy as selectors", "^#") == "#latest"
    (rule,) = parse_rules(copy("Copy as a rule", "rule"))
    assert (rule.url, rule.alert, rule.selector) == ((NEWS,), "always", ("#latest",))


def test_a_page_full_of_scripts_stays_text(tab, served):
    def check():
        expect(tab.locator("main")).to_contain_text(SCRIPTS)
        assert tab.evaluate("() => window.ran") is None
        assert tab.locator("main :is(script, img, iframe, [onclick], [onerror])").count() == 0
        links = tab.locator("a").evaluate_all("(all) => all.map((a) => a.href)")
        assert all(link.startswith(served.address) or link == MARKUP for link in links)

    tab.goto(served.address)
    tab.get_by_role("link", name="Pages").click()
    check()
    open_page(tab, served, MARKUP)
    tab.locator(".block", has_text="javascript:").click()
    tab.locator(".fetches summary.entry").click()
    expect(tab.locator(".fetches .edit ins")).to_have_text(["second", "javascript:window.ran=1"])
    check()
    tab.locator(".alerts a").click()
    expect(tab.get_by_label("What changed")).to_be_visible()
    check()
    tab.get_by_role("link", name="See both versions whole").click()
    expect(tab.locator(".versions ins")).to_have_text("second")
    check()
    own = tuple(
        served.address + start for start in ("?", "page", "alert?", "history?", "api/", "static/")
    )
    assert [url for url in tab.asked if not url.startswith(own)] == [served.address]
    # Even a mistake of ours could not turn text into markup.
    mistake = "() => { try { document.body.innerHTML = '<b>'; } catch (e) { return e.name; } }"
    with tab.context.new_page() as other:
        other.goto(served.address)
        assert other.evaluate(mistake) == "TypeError"


def test_a_page_that_is_not_there_says_so(tab, served):
    tab.goto(f"{served.address}page?url=https://none.example/")
    expect(tab.locator("main")).to_contain_text("There is no page https://none.example/")


def test_a_browser_signs_in_with_the_token(browser, folder, tmp_path):
    credentials = {"username": "anyone", "password": "s3cret"}
    with (
        Served(tmp_path, folder, token="s3cret") as served,
        browser.new_page(http_credentials=credentials) as tab,
    ):
        tab.goto(f"{served.address}pages")
        expect(tab.locator(".pages tbody tr")).to_have_count(5)


@pytest.mark.parametrize("width", [1280, 360])
def test_the_report_draws_its_charts_from_one_file(tab, folder, tmp_path, width):
    report = tmp_path / "report.html"
    assert run("report", folder, "--out", report).exit_code == 0
    tab.set_viewport_size({"width": width, "height": 800})
    tab.goto(report.as_uri())
    assert is_drawn(tab, charts=report.read_text().count("<figure"))
    assert tab.locator("canvas").count() >= 8
    tab.get_by_text("The numbers").first.click()
    expect(tab.locator(".chart table")).to_contain_text("Cumulative")
    assert fits(tab)
    assert tab.asked == [report.as_uri()]


def test_a_page_shows_clicks_beside_resonance_and_where_they_disagree(tab, served, tmp_path):
    events = map(to_json, front_page.in_order(front_page.fetches(), front_page.visits()))
    tab.set_viewport_size({"width": 360, "height": 800})
    with Served(tmp_path, analyzed(tmp_path, events)) as clicked:
        open_page(tab, clicked, front_page.FRONT)
        card = tab.get_by_role("region", name="Clicks")
        expect(card).to_contain_text("no proof of interest")
        expect(card.locator("tbody tr")).to_contain_text(
            ["clicked, but does not resonate100%0.08", "resonates, but is hardly clicked0%1.00"]
        )
        expect(tab.locator(".story")).to_contain_text("100% of their clicks go to a part that")
        expect(tab.get_by_text("100% of clicks")).to_have_count(1)
        assert fits(tab)
    open_page(tab, served, NEWS)
    expect(card).to_be_hidden()
