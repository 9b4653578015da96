"""The recipe in the docs, on a real nginx and wget."""

import time
import urllib.request

import pytest

from tests.support.programs import doc_blocks, json_lines, require, shell
from tests.support.servers import nginx

PAGE = '<title>Shop</title><link rel="stylesheet" href="/a.css"><main>{}</main>'
BROWSERS = [f"Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/{n}.0" for n in (139, 140)]


@pytest.fixture
def site(tmp_path):
    with nginx(tmp_path) as port:
        yield f"http://127.0.0.1:{port}"


def test_two_crawls_and_a_log_give_the_alert_and_the_revisits(site, tmp_path):
    require("wget")
    _, crawl, analyze, *_ = doc_blocks("inputs.md", "sh")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def publish(price):
        pages = {
            "index.html": '<a href="/deals.html">Deals</a> <a href="/about.html">About</a>',
            "deals.html": f"<h1>Today's deal</h1><p>A steel kettle for {price} euros.</p>",
            "about.html": f"<p>We have sold kettles since 1952.</p><!-- build {price} -->",
        }
        for name, content in pages.items():
            (tmp_path / "site" / name).write_text(PAGE.format(content))
        (tmp_path / "site" / "a.css").write_text(f"p {{ margin: {price}px }}")

    def visit(browser):
        for path in ("/deals.html?utm_source=mail", "/a.css"):
            opener.open(urllib.request.Request(site + path, None, {"User-Agent": browser})).close()

    publish(24)
    shell(crawl, tmp_path, SITE=site)
    for browsers in (BROWSERS, BROWSERS, BROWSERS[:1]):
        for browser in browsers:
            visit(browser)
        time.sleep(1.1)  # the log and the archives tell time in whole seconds
    publish(19)
    shell(crawl, tmp_path, SITE=site)
    shell(analyze, tmp_path, SITE=site, ACCESS_LOG="access.log")

    def results(name):
        return json_lines((tmp_path / "results" / f"{name}.jsonl").read_text())

    (alert,) = results("alerts")
    assert (alert["url"], alert["type"]) == (f"{site}/deals.html", "content")
    assert [element["after"] for element in alert["elements"]] == ["A steel kettle for 19 euros."]
    second = {change["url"]: change["kind"] for change in results("changes") if change["seq"] == 2}
    kinds = {"": "unchanged", "deals.html": "visible", "about.html": "invisible"}
    assert second == {f"{site}/{path}": kind for path, kind in kinds.items()}
    revisit = {page["url"]: page["revisit"] for page in results("pages")}[alert["url"]]
    assert [revisit[name] for name in ("visits", "visitors", "gaps", "robots")] == [5, 2, 3, 2]
    assert results("rejects") == []
