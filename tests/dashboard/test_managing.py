"""Managing watches in the dashboard of `watch`, which starts with no list."""

import re
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from pagetide.devtools.processes import free_port
from pagetide.rules.files import parse_rules
from tests.support.browser import fits
from tests.support.kafka import wait_until
from tests.support.pages import PROSE, html
from tests.support.servers import Web
from tests.support.views import Watching

WIDTHS = pytest.mark.parametrize("width", [1280, 360])
ATOM = {"": "http://www.w3.org/2005/Atom"}


def shop(tip="Bring a coat", **prices):
    card = "<li><h3><a href=/{0}>{0}</a></h3><p class=price>${1}</p></li>".format
    cards = "".join(
        card(*each) for each in (prices or {"Kettle": 50, "Lamp": 20, "Iron": 70}).items()
    )
    return html(f"<main>{PROSE}<p id=tip>{tip}</p><ul id=goods>{cards}</ul></main>", "Café Zoë")


@pytest.fixture(scope="module")
def web():
    with Web(otherwise=shop()) as server:
        yield server


@pytest.fixture(scope="module")
def watching(tmp_path_factory):
    with Watching(tmp_path_factory.mktemp("watch")) as running:
        yield running


@pytest.fixture
def url(web, watching, request):
    """Of a page that is watched, and has been fetched."""
    url = f"{web.url}/{request.node.name}".replace("[", "-").replace("]", "")
    watching.post("watch", {"url": url})
    wait_until(lambda: watching.request(f"/api/outline?url={url}").status == 200, "it is fetched")
    yield url
    watching.post("unwatch", {"url": url})


def visit(tab, watching, width, view="", **query):
    tab.set_viewport_size({"width": width, "height": 800})
    tab.goto(f"{watching.address}{view}?{urlencode(query)}")
    return lambda name, within=tab: within.get_by_role("button", name=name, exact=True)


def show(web, watching, url, body):
    """Gives the summaries of that change's alerts."""
    before = watching.api("changes", url=url, kind="visible")["total"]
    web.answers[url.removeprefix(web.url)] = body
    watching.wait_for("changes", before + 1, url=url, kind="visible")
    watching.wait_for("versions", before + 2, url=url)
    ids = watching.api("changes", url=url, kind="visible")["items"][0]["alerts"]
    return [watching.api("alert", id=id_)["summary"] for id_ in ids]


@pytest.mark.browser
@WIDTHS
def test_several_pages_are_added_and_each_says_what_it_is(tab, web, watching, url, width):
    new, dead, slow = f"{url}/new", f"http://127.0.0.1:{free_port()}/", f"{url}/slow"
    button = visit(tab, watching, width, "pages")
    tab.get_by_label("Watch a page").fill(f"{new},{dead}\n{url} nonsense")
    button("Add").dblclick()
    added = tab.locator(".added > li")
    said = ["Bring a coat", "so check its address", "is watched already", "is not a URL"]
    expect(added).to_contain_text(said)
    expect(tab.get_by_label("Watch a page")).to_have_value("nonsense")
    expect(button("Undo")).to_have_count(2)
    assert fits(tab)
    for _ in (new, dead):
        button("Undo").first.click()
        expect(added.first).to_contain_text("no longer watched")
    wait_until(lambda: not watching.api("watched", url=dead)["watched"], "both are undone")
    assert watching.api("watched", url=url)["watched"]

    watching.post("watch", {"url": slow, "paused": True})
    button = visit(tab, watching, width, "pages", q=slow)
    tab.locator(".pages tbody a").click()
    expect(tab.locator(".story")).to_have_text("It awaits its first fetch.")
    button("Check now").click()
    expect(tab.locator("h1")).to_contain_text("Café Zoë")


@pytest.mark.browser
@WIDTHS
def test_a_page_is_named_paused_checked_and_deleted(tab, web, watching, url, width):
    def settings():
        return watching.api("watched", url=url)["settings"]

    button = visit(tab, watching, width, "page", url=url)
    tab.get_by_text("Settings", exact=True).click()
    given = {"Name": f"Joe’s {width}", "Tags": f"shops, t{width}", "Interval": "soon"}
    for label, value in (given | {"Watch only": "#tip"}).items():
        tab.get_by_label(label, exact=True).fill(value)
    button("Save").click()
    expect(tab.locator(".watch .problem")).to_contain_text("'soon' is not a duration")
    tab.get_by_label("Interval", exact=True).fill("2d")
    button("Save").click()
    expect(tab.locator(".watch")).to_contain_text("Checked every 2 days")
    expect(tab.locator("h1")).to_contain_text(f"Joe’s {width} shops")
    assert fits(tab)

    button("Pause").dblclick()
    expect(button("Resume")).to_be_visible()
    web.answers[url.removeprefix(web.url)] = shop("Wear boots", Kettle=1, Lamp=2, Iron=3)
    button("Check now").click()
    expect(tab.locator(".alerts a")).to_have_text(["“Bring a coat” → “Wear boots”"])
    assert settings()["paused"]
    button("Resume").click()
    wait_until(lambda: "paused" not in settings(), "it is resumed")

    visit(tab, watching, width, tag=f"t{width}", text="JOE'S cafe “zoe”")
    expect(tab.locator(".alerts .where")).to_have_text([f"Joe’s {width} · Café Zoë"])
    feed = watching.request("/" + tab.get_by_role("link", name="Feed").get_attribute("href"))
    (entry,) = ElementTree.fromstring(feed.text).findall("entry", ATOM)
    assert "<ins>Wear boots</ins>" in entry.findtext("content", "", ATOM)
    assert entry.find("category", ATOM).get("term") == "shops"

    visit(tab, watching, width, "page", url=url)
    button("Delete…").dblclick()
    button("Delete it and its history").click()
    expect(tab.get_by_role("region", name="Pages")).to_be_visible()
    watching.wait_for("inbox", 0, tag=f"t{width}")
    assert not watching.api("watched", url=url)["watched"]


@pytest.mark.browser
@WIDTHS
def test_any_element_is_muted_copied_or_given_a_line(tab, web, watching, url, width):
    def choose(text):
        tab.locator(".block", has_text=text).click()
        expect(chosen).to_contain_text(text)

    def copied(kind):
        button(f"Copy as a {kind}", chosen).click()
        expect(chosen.get_by_label("What was copied")).to_have_value(
            re.compile("^#" if kind == "selector" else "rule")
        )
        return tab.evaluate("() => navigator.clipboard.readText()")

    button, chosen = visit(tab, watching, width, "page", url=url), tab.locator(".picked")
    choose("Bring a coat")
    assert copied("selector") == "#tip"
    assert parse_rules(copied("rule"))[0].name.startswith("tip on 127.0.0.1")
    button("This is noise", chosen).dblclick()
    expect(chosen).to_contain_text("Marked as noise.")
    wait_until(lambda: watching.api("page", url=url)["feedback"], "it is applied")
    assert show(web, watching, url, shop("Wear boots")) == []

    choose("$50")
    button("Tell me when this is below…", chosen).click()
    chosen.get_by_label("Figure").fill("40")
    button("Set", chosen).click()
    expect(tab.locator(".rules")).to_contain_text("Kettle price is below 40")
    assert fits(tab)
    # The list is sorted anew, so another price is in the kettle's place, and below the line.
    assert not any(
        "below" in s for s in show(web, watching, url, shop(Lamp=20, Kettle=45, Iron=70))
    )
    (summary,) = show(web, watching, url, shop(Lamp=20, Kettle=39, Iron=70))
    assert "below 40" in summary
    button("Remove").click()
    expect(tab.locator(".rules li")).to_have_count(0)

    items = tab.get_by_role("region", name="Items")
    items.locator("summary", has_text="Iron").click()
    button("“price” of every item is noise", items).click()
    wait_until(lambda: len(watching.api("page", url=url)["feedback"]) == 2, "it is applied")
    assert show(web, watching, url, shop(Lamp=25, Kettle=39, Iron=70)) == []


def test_settings_outlast_a_restart_until_the_file_says_otherwise(web, tmp_path):
    def listed(**settings):
        lines = [f'url = "{web.url}"', *(f'{key} = "{value}"' for key, value in settings.items())]
        file.write_text("\n".join(["[[watch]]", *lines, 'headers = { X-Key = "s3cret" }']))

    file = tmp_path / "watches.toml"
    listed(name="Shop", every="1h")
    with Watching(tmp_path, file) as first:
        assert first.post("watch", {"url": web.url, "name": "Ours", "every": None})["was_watched"]
    listed(name="Store", every="1h")
    with Watching(tmp_path, file) as second:
        (watch,) = second.api("watches")["items"]
    assert (watch["settings"], watch["every_s"]) == ({"name": "Store"}, 0.3)
