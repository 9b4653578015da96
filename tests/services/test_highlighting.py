"""New since your last visit: in Chromium under `watch`, and from a deployment."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from random import Random
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from pagetide.devtools.processes import free_port
from pagetide.devtools.simulation.prose import advertisement
from tests.support.front_page import story
from tests.support.pages import PROSE
from tests.support.servers import Running, Web
from tests.support.views import Api, Watching
from tests.support.worker import applied, fetch, new_worker, send

MARKED = "[data-pagetide]"
LABEL = "New since your last visit"
BOXES = "[...document.querySelectorAll('*')].map((each) => JSON.stringify(each.getClientRects()))"
LISTEN = (
    "document.addEventListener('pagetide:highlight', (e) => window.told = e.detail.marks.length)"
)


class Shop(Web):
    """Its clock and its advertisement differ at each request. `unseen` is a headline that only
    browsers get, as one that came after the last fetch."""

    def __init__(self):
        super().__init__({"/": self.page, "/members": self.page, "/own.css": self.style})
        self.headlines, self.price, self.unseen, self.own_style = [2, 1, 0], 24, [], ""
        self.collector, self._requests = Api(), count()
        self.collector.port = free_port()

    def style(self, _):
        return 200, {"Content-Type": "text/css"}, self.own_style

    def page(self, headers):
        numbers = self.unseen * ("Chrome" in headers["User-Agent"]) + self.headlines
        items = "".join(f'<li><a href="/story/{n}">{story(n)}</a></li>' for n in numbers)
        policy = f"default-src 'self' {self.collector.address}"
        body = (
            "<!doctype html><title>Shop</title><link rel=stylesheet href=/own.css>"
            f'<script async src="{self.collector.address}beacon.js" data-highlight></script>'
            f"<main>{PROSE}<ul>{items}</ul><p>A day ticket costs <b>${self.price}.00</b></p>"
            f"<p>It is now {datetime.now(UTC):%H:%M:%S}</p>"
            f"<div><p>{advertisement(Random(next(self._requests)))}</p></div></main>"
        )
        return 200, {"Content-Security-Policy": policy}, body

    def since(self, path="/"):
        return self.collector.request(f"/since?{urlencode({'url': self.url + path})}")


@contextmanager
def watched_shop(folder):
    with Shop() as shop:
        members = f'url = "{shop.url}/members"\nheaders = {{ Authorization = "Bearer k" }}'
        (folder / "w.toml").write_text(f'[[watch]]\nurl = "{shop.url}/"\n[[watch]]\n{members}')
        options = "--origin", shop.url, "--public", "/*", "--collect-port", shop.collector.port
        with Watching(folder, folder / "w.toml", *options, "--render", "never") as watch:
            # Until then it has not learned what the noise is.
            watch.wait_until(lambda: shop.paths().count("/") > 12, "the page has a history")
            watch.wait_until(lambda: shop.since().text == '{"news":[]}', "nothing is news")
            yield shop, watch


@pytest.mark.browser
def test_a_second_visit_marks_what_is_new_and_no_noise(tmp_path, tab, browser):
    def visit(page=tab):
        with page.expect_response("**/since?*"):
            page.goto(shop.url)
        page.wait_for_load_state("networkidle")

    def change(headline, price):
        shop.headlines, shop.price = [headline, *shop.headlines], price
        watch.wait_until(lambda: f"${price}" in shop.since().text, "the change is told")

    tab.add_init_script(LISTEN)
    with watched_shop(tmp_path) as (shop, watch):
        change(3, 22)
        tab.goto(shop.url, wait_until="networkidle")
        assert [url for url in tab.asked if "since" in url] == []
        expect(tab.locator(MARKED)).to_have_count(0)

        change(4, 19)
        shop.unseen = [5]
        visit()
        expect(tab.locator(MARKED)).to_have_text([story(4), "A day ticket costs $19.00"])
        assert tab.evaluate("window.told") == 2
        expect(tab.locator(MARKED).first).to_have_css("background-color", "rgba(255, 196, 0, 0.22)")
        tree = tab.context.new_cdp_session(tab).send("Accessibility.getFullAXTree")["nodes"]
        described = [n["role"]["value"] for n in tree if LABEL in str(n.get("description"))]
        assert sorted(described) == ["link", "listitem", "paragraph"]
        boxes = tab.evaluate(BOXES)
        tab.locator(MARKED).evaluate_all("(all) => all.map((each) => delete each.dataset.pagetide)")
        assert tab.evaluate(BOXES) == boxes

        visit()
        expect(tab.locator(MARKED)).to_have_count(0)
        shop.own_style = "[data-pagetide=added] { background-color: rgb(1, 2, 3) }"
        change(6, 18)
        visit()
        expect(tab.locator(MARKED).first).to_have_css("background-color", "rgb(1, 2, 3)")

        with browser.new_context() as private:
            private.add_init_script("navigator.globalPrivacyControl = true")
            (other := private.new_page()).goto(shop.url, wait_until="networkidle")
            assert other.evaluate("localStorage.length") == 0
        assert shop.since("/members").status == 404
        assert "/members" not in shop.collector.request("/new").text

        # A cache still has the script, and then it has not.
        script = shop.collector.request("/beacon.js").text
        change(7, 17)
        watch.stop()
        tab.route("**/beacon.js", lambda route: route.fulfill(body=script), times=1)
        for _ in range(2):
            tab.goto(shop.url, wait_until="networkidle")
            expect(tab.locator("li")).to_have_count(len(shop.headlines) + 1)
            expect(tab.locator(MARKED)).to_have_count(0)
        assert "since?" in "".join(tab.asked[-8:])


def test_a_collector_tells_what_a_deployment_has_seen_and_only_if_asked_to(tmp_path, kafka):
    url, api = "https://shop.example/terms", Api()
    api.port = free_port()
    options = "collect", "--origin", "https://shop.example", "--port", api.port
    with new_worker(kafka, tmp_path) as worker:
        send(kafka, "fetches", fetch(url, 0), fetch(url, 1, "Returns are no longer free."))
        with Running(tmp_path, *options, says="Taking", kafka=kafka):
            assert [api.request(path).status for path in (f"/since?url={url}", "/new")] == [404] * 2
        with Running(tmp_path, *options, "--public", "/*", says="Telling", kafka=kafka) as child:
            child.wait_until(lambda: "no longer" in api.request("/new").text, "it is told")
            (news,) = json.loads(api.request(f"/since?url={url}&t=0").text)["news"]
            assert news["text"] == "Returns are no longer free."
            send(kafka, "fetches", {"url": url, "forget": True})
            applied(kafka, worker)
            child.wait_until(lambda: api.request(f"/since?url={url}").status == 404, "it is gone")
