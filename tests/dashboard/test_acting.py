"""Writes through the dashboard: feedback, and the list of pages."""

import http.client
import json
import ssl
from contextlib import closing

import pytest
from playwright.sync_api import expect

from pagetide.devtools.processes import LOOPBACK
from tests.support.browser import fits, press, tab_to
from tests.support.kafka import wait_until
from tests.support.pages import PROSE, html
from tests.support.secured import certificates
from tests.support.servers import Web, nginx
from tests.support.views import Watching


def notices(tip, views=1):
    return html(f"<main>{PROSE}<p id=tip>{tip}</p><p>{views} views</p></main>", "Ferry")


@pytest.fixture(scope="module")
def web():
    with Web({"/": notices("Bring a coat")}) as server:
        yield server


@pytest.fixture(scope="module")
def watching(web, tmp_path_factory):
    with Watching(tmp_path_factory.mktemp("watch"), web.url) as running:
        yield running


def fetches(server, url):
    return sum(row["fetches"] for row in server.api("pages")["items"] if row["url"] == url)


@pytest.mark.browser
def test_a_muted_field_can_be_made_to_alert_from_its_notice(tab, web, tmp_path):
    def rows(n):
        cells = (f"<tr><td>{name}<td>Quay<td>{7 * n + k}" for k, name in enumerate(("Oban", "Ayr")))
        return html(f"{PROSE}<table><tr><th>Place<th>Berth<th>Row{''.join(cells)}</table>")

    def show(n):
        web.answers["/rows"] = rows(n)
        watching.wait_for("changes", n, url=url, kind="visible")
        watching.wait_for("versions", n + 1, url=url)
        return watching.api("changes", url=url, kind="visible")["items"][0]["alerts"]

    url, web.answers["/rows"] = f"{web.url}/rows", rows(0)
    with Watching(tmp_path, url) as watching:
        watching.wait_until(lambda: fetches(watching, url), "the page is fetched")
        assert [bool(show(n)) for n in (1, 2, 3)] == [True, True, False]
        tab.goto(watching.address)
        tab.get_by_role("link", name="Now muted").click()
        tab.get_by_role("button", name="Always alert on this").click()
        expect(tab.locator(".teach")).to_have_text(
            "“Row” of every item:Marked to always alert.Undo"
        )
        (id_,) = show(4)
        assert len(watching.api("alert", id=id_)["elements"]) == 2


@pytest.mark.browser
@pytest.mark.parametrize("width", [1280, 360])
def test_by_keyboard_a_page_is_added_taught_and_removed(tab, web, watching, width):
    def show(*content):
        """Gives the alerts of that change."""
        before = watching.api("changes", url=url, kind="visible")["total"]
        web.answers[f"/{width}"] = notices(*content)
        watching.wait_for("changes", before + 1, url=url, kind="visible")
        # Alerts are copied before the change records that came with them.
        watching.wait_for("versions", before + 2, url=url)
        return watching.api("changes", url=url, kind="visible")["items"][0]["alerts"]

    def button(name):
        return tab.get_by_role("button", name=name)

    url, web.answers[f"/{width}"] = f"{web.url}/{width}", notices("Bring a coat")
    tab.set_viewport_size({"width": width, "height": 800})
    tab.goto(watching.address)
    tab_to(tab, tab.get_by_label("Watch a page"))
    tab.keyboard.type("not a url\n")
    expect(tab.locator("form .problem")).to_contain_text("is not a URL")
    tab.keyboard.press("Control+a")
    tab.keyboard.type(f"{web.host}/{width}\n")
    expect(tab.locator(".preview strong")).to_have_text("Ferry")
    assert show("Wear boots")
    expect(tab.locator(".alerts li.new a")).to_contain_text(["Wear boots"])
    assert fits(tab)

    press(tab, tab.locator(".alerts li.new a"))
    press(tab, button("This is noise"))
    expect(tab.locator(".acts > .teach")).to_have_text("Marked as noise.Undo")
    assert not show("Take an umbrella")
    tab.reload()
    press(tab, button("Undo"))
    expect(button("This is noise")).to_be_focused()
    assert show("The quay is closed")
    assert not show("The quay is closed", 2)
    assert fits(tab)

    press(tab, tab.locator(".page-title a"))
    expect(tab.locator(".alerts li.new a")).to_contain_text(["The quay is closed"])
    tab.goto(f"{tab.url}&show=silent")
    press(tab, tab.locator(".fetches summary.entry").first)
    expect(tab.locator(".evidence")).to_contain_text("Taken for noise")
    press(tab, button("Always alert on this"))
    expect(tab.get_by_label("Feedback")).to_contain_text("Marked to always alert")
    assert show("The quay is closed", 3)
    assert fits(tab)
    press(tab, tab.get_by_label("Feedback").get_by_role("button", name="Undo"))
    wait_until(lambda: not watching.api("page", url=url)["feedback"], "the mark is gone")

    press(tab, button("Delete…"))
    press(tab, button("Stop watching"))
    expect(button("Watch this page")).to_be_visible()
    tab.goto(f"{watching.address}pages")
    expect(tab.locator(".pages tr", has_text=f"/{width}")).to_contain_text("not watched")
    tab.goto(watching.address)
    press(tab, button("Mark all as read"))
    expect(tab.locator(".alerts li.new")).to_have_count(0)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec_Fetch_Site": "same-site"}, 403),
        ({"Host": "elsewhere.example", "Origin": "http://elsewhere.example"}, 403),
        ({"Content_Type": "text/plain"}, 415),
    ],
)
def test_another_site_can_change_nothing(web, watching, headers, status):
    watching.post("unwatch", {"url": web.url}, status, **headers)
    assert watching.api("watched", url=web.url)["watched"]


@pytest.mark.parametrize(
    ("route", "body", "says"),
    [
        ("watch", {"url": "ftp://example.org/"}, "http or https"),
        ("watch", {"url": "example.org", "every": "soon"}, "every: 'soon' is not a duration"),
        ("watch", {"url": "example.org", "headers": {}}, "unknown field `headers`"),
        ("check", {"url": "example.org"}, "is not watched"),
        ("watch", [], "Expected `object`"),
        ("feedback", {"url": "x", "path": "p", "verdict": "noise"}, "http or https"),
        ("feedback", {"url": "x", "path": "p", "verdict": "dull"}, "verdict"),
    ],
)
def test_a_wrong_write_is_told_what_is_wrong(watching, route, body, says):
    assert says in watching.post(route, body, 400)["error"]
    assert "post" in watching.api("openapi.json")["paths"][f"/api/{route}"]


def test_behind_a_tls_proxy_writes_need_the_token_and_outlast_a_restart(tmp_path):
    def ask(path, body=None, **headers):
        trust = ssl.create_default_context(cafile=ca)
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        usual = {"Host": "pagetide.example", "Content-Type": "application/json"}
        with closing(http.client.HTTPSConnection(LOOPBACK, port, context=trust)) as proxy:
            proxy.request(
                "POST" if body else "GET", path, body and json.dumps(body), usual | headers
            )
            return proxy.getresponse().status

    def sitemap(*paths):
        urls = "".join(f"<url><loc>{web.url}{path}</loc></url>" for path in paths)
        body = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'
        return 200, {"Content-Type": "application/xml"}, body

    ca, _ = certificates(tmp_path)
    with Web(otherwise=notices("Bring a coat")) as web:
        web.answers = {"/robots.txt": "", "/map.xml": sitemap("/mapped")}
        listed, mapped, added = (f"{web.url}/{name}" for name in ("listed", "mapped", "added"))
        first = Watching(tmp_path, listed, f"{web.url}/map.xml", env={"PAGETIDE_TOKEN": "s3cret"})
        first.token = "s3cret"
        proxying = (
            "ssl_certificate b.pem; ssl_certificate_key broker.key; location / { "
            f"proxy_pass http://{LOOPBACK}:{first.port}; proxy_set_header Host $http_host; }}"
        )
        with first, nginx(tmp_path, proxying, " ssl") as port:
            first.wait_until(lambda: fetches(first, mapped), "the sitemap's page is fetched")
            signed = {"Authorization": "Bearer s3cret", "Origin": "https://pagetide.example"}
            assert (ask("/api/pages"), ask("/api/pages", **signed)) == (401, 200)
            assert ask("/api/watch", {"url": added}) == 401
            assert ask("/api/watch", {"url": added}, **signed | {"Origin": web.url}) == 403
            for route, url in (("watch", added), ("unwatch", listed), ("unwatch", mapped)):
                assert ask(f"/api/{route}", {"url": url}, **signed) == 200

        web.asked.clear()
        web.answers["/map.xml"] = sitemap("/mapped", "/new")
        with Watching(tmp_path, listed, f"{web.url}/map.xml") as second:
            second.wait_until(lambda: web.paths().count("/new") > 2, "rounds have passed")
            assert set(web.paths()) - {"/robots.txt"} == {"/map.xml", "/added", "/new"}
            assert f"removed in the dashboard, such as {listed}" in second.said()
            second.post("watch", {"url": listed})
            second.wait_until(lambda: "/listed" in web.paths(), "it is fetched again")
