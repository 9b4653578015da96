"""Crawling a section, and each watch's own way of being fetched."""

import pytest

from pagetide import Alert, Notice
from pagetide.fetching import fetcher
from pagetide.fetching.watches.watch import Watch
from tests.fetching.rig import Rig
from tests.support.kafka import wait_until
from tests.support.pages import PROSE, html
from tests.support.servers import Web

XML = {"Content-Type": "application/xml"}


def page(title, *links):
    listed = "".join(f"<li><a href='{link}'>Read on</a>" for link in links)
    return html(f"<h1>{title}</h1><p>All about {title}.{PROSE}<ul>{listed}</ul>", title)


def sitemap(web, *paths, root="urlset"):
    entries = "".join(f"<url><loc>{web.url}{path}</loc></url>" for path in paths)
    return 200, XML, f"<{root}>{entries}</{root}>"


@pytest.fixture
def web():
    with Web() as server:
        yield server


def crawling(folder, web, path, **settings):
    watch = Watch(name="Guidance", tags=["gov"], every="0.1s", crawl=["/g/*"], **settings)
    return Rig(folder, {web.url + path: watch}, hints=True)


def rounds(web, path, count=3):
    wanted = web.paths().count(path) + count
    wait_until(lambda: web.paths().count(path) >= wanted, f"{path} is fetched {count} times more")


def news(rig):
    return [(each.type, each.title) for each in rig.records if isinstance(each, Notice)]


def test_links_are_followed_within_the_pattern_the_depth_and_robots_txt(tmp_path, web):
    outside = "/other", "/g/photo.JPG", "/g/private", "/g/dead", "http://elsewhere.invalid/g/x"
    web.answers = {
        "/robots.txt": "User-agent: *\nDisallow: /g/private",
        "/g/": page("Guidance", "a", "a#top", *outside),
        "/g/a": page("A", "/g/", "b"),
        "/g/b": page("B", "c"),
    }
    with crawling(tmp_path, web, "/g/", depth=2) as rig:
        rounds(web, "/g/b")
    assert set(web.paths()) == {"/robots.txt", "/g/", "/g/a", "/g/b", "/g/dead"}
    assert [each for each in rig.records if isinstance(each, Alert | Notice)] == []


def test_a_page_that_comes_or_goes_is_told_once_also_over_a_restart(tmp_path, web, monkeypatch):
    monkeypatch.setattr(fetcher, "_MOST_MISSES", 2)
    web.answers = {"/g/": page("Guidance", "a"), "/g/a": page("A")}
    with crawling(tmp_path, web, "/g/") as first:
        rounds(web, "/g/a")
    web.answers |= {"/g/a": page("A", "b", "late"), "/g/b": page("B", "c"), "/g/c": page("C")}
    with crawling(tmp_path, web, "/g/") as rig:
        rounds(web, "/g/c")
        web.answers["/g/late"] = page("Late")
        del web.answers["/g/c"]
        rounds(web, "/g/a", 5)
        web.answers["/g/c"] = page("C")
        wait_until(lambda: len(news(rig)) >= 5, "all is told")
        rounds(web, "/g/c")
    added = [("page_added", title) for title in ("B", "C", "Late", "C")]
    assert (news(first), sorted(news(rig))) == ([], sorted([*added, ("page_removed", "C")]))
    notice = next(each for each in rig.records if isinstance(each, Notice))
    assert notice.summary.startswith("New page “B”: All about B. ")
    assert (notice.name, notice.tags, notice.urls) == ("Guidance", ["gov"], [f"{web.url}/g/b"])
    assert {each.type for each in rig.records if isinstance(each, Alert)} <= {"content"}


def test_a_wider_crawl_announces_nothing_and_a_full_one_warns(tmp_path, web):
    web.answers = {"/g/": page("G", "a", "b", "/h/c"), "/g/a": page("A"), "/g/b": page("B")}
    web.answers["/h/c"] = page("C")
    with crawling(tmp_path, web, "/g/", max_pages=1) as rig:
        wait_until(lambda: "max_pages is 1" in str(rig.fetcher.warnings), "it warns")
        assert "/g/b" not in web.paths()
        rig.call(rig.fetcher.set_listed, {f"{web.url}/g/": Watch(every="0.1s", crawl=["/*"])})
        rounds(web, "/h/c")
        wait_until(lambda: not rig.fetcher.warnings, "the warning ends")
        rig.call(rig.fetcher.set_listed, {f"{web.url}/g/": Watch(every="0.1s")})
        wait_until(lambda: rig.fetcher.pages.count == 1, "the section is no longer watched")
    assert news(rig) == []


def test_a_sitemaps_pages_are_filtered_and_one_that_moves_within_an_index_is_no_news(tmp_path, web):
    web.otherwise = page("Any")
    web.answers = {
        "/index.xml": sitemap(web, "/1.xml", "/2.xml", root="sitemapindex"),
        "/1.xml": sitemap(web, "/g/a", "/g/moves", "/g/old", "/other"),
        "/2.xml": sitemap(web, "/g/b"),
        "/g/new": page("New"),
        "/g/old": page("Old"),
    }
    watch = Watch(every="0.4s", crawl=["/g/*"])
    with Rig(tmp_path, {f"{web.url}/index.xml": watch}, hints=True) as rig:
        rounds(web, "/g/b", 2)
        web.answers["/2.xml"] = sitemap(web, "/g/b", "/g/moves", "/g/new")
        web.answers["/1.xml"] = sitemap(web, "/g/a")
        wait_until(lambda: len(news(rig)) >= 2, "both are told")
        rounds(web, "/g/moves", 3)
    assert sorted(news(rig)) == [("page_added", "New"), ("page_removed", "Old")]
    assert "/other" not in web.paths()
    assert not [each for each in rig.records if isinstance(each, Alert)]


def test_a_watchs_headers_are_its_own_and_a_paused_one_waits(tmp_path, web):
    web.otherwise = page("Any")
    own, plain, paused = (f"{web.url}/{name}" for name in ("own", "plain", "paused"))
    watches = {own: Watch(headers={"X-Key": "k"}), plain: Watch(), paused: Watch(paused=True)}
    with Rig(tmp_path, watches, every_s=0.1, hints=True) as rig:
        rounds(web, "/plain")
        assert {each.path for each in web.asked if each.headers["X-Key"]} == {"/own"}
        assert "/paused" not in web.paths()
        rig.call(rig.fetcher.hasten, paused, 0)
        rounds(web, "/plain")
        assert web.paths().count("/paused") == 1
        rig.call(rig.fetcher.set_listed, watches | {paused: Watch()})
        rounds(web, "/paused")
    assert not any("X-Key" in str(each.watch) for each in rig.fetches)
