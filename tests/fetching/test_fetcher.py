import gzip
import time
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
import zstandard

from pagetide import Alert
from pagetide.devtools.processes import free_port
from pagetide.fetching.sites import SiteOptions, Sites
from pagetide.fetching.timing import HintAllowance
from pagetide.fetching.watches.watch import Watch
from pagetide.model.limits import MAX_BODY_BYTES
from pagetide.model.profiles import RecrawlHint
from tests.fetching.rig import Rig
from tests.support.pages import PROSE, html
from tests.support.servers import Web

PAGE = html(PROSE)


def one_fetch(tmp_path, answers, **options):
    with Web(answers) as web, Rig(tmp_path, [f"{web.url}/a"], **options) as rig:
        return rig.wait(1)[0], web


def conditional(pages):
    """Serves the last of `pages`, with its number as ETag."""

    def answer(headers):
        tag = f'"{len(pages)}"'
        return (304, {}, "") if headers["If-None-Match"] == tag else (200, {"ETag": tag}, pages[-1])

    return answer


def test_a_host_gets_one_request_at_a_time_with_a_rest_and_holds_up_no_other(tmp_path):
    def slow(_):
        time.sleep(0.1)
        return PAGE

    with Web(otherwise=slow) as busy, Web(otherwise=PAGE) as other:
        urls = [*(f"{busy.url}/{n}" for n in range(5)), f"{other.url}/"]
        with Rig(tmp_path, urls, site=SiteOptions(delay_s=0.1, proxy="")) as rig:
            order = [fetch.url for fetch in rig.wait(6)]
    assert busy.paths()[0] == "/robots.txt"
    assert all(b.at - a.at >= 0.2 for a, b in pairwise(busy.asked))
    assert order.index(urls[-1]) < 4


@pytest.mark.parametrize(
    ("robots", "status", "error"),
    [
        ((404, {}, ""), 200, None),
        ((403, {}, ""), 200, None),
        ("User-agent: *\nDisallow: /", 0, "robots.txt disallows it"),
        ("\ufeffUser-agent: PageTide\nDisallow: /a$", 0, "robots.txt disallows it"),
        ("User-agent: *\nDisallow: /\nUser-agent: pagetide\nDisallow: /b", 200, None),
        ("User-agent: *\nDisallow: /\nAllow: /a", 200, None),
        ((500, {}, ""), 500, "its robots.txt answers with status 500"),
        ((301, {"Location": "/rules"}, ""), 0, "robots.txt disallows it"),
    ],
)
def test_robots_txt(tmp_path, robots, status, error):
    answers = {"/robots.txt": robots, "/rules": "User-agent: *\nDisallow: /", "/a": PAGE}
    fetch, web = one_fetch(tmp_path, answers)
    assert (fetch.status, fetch.error, "/a" in web.paths()) == (status, error, error is None)


def test_retry_after_pauses_the_whole_host_also_over_a_restart(tmp_path):
    with Web({"/a": (429, {"Retry-After": "2"}, ""), "/b": PAGE}) as web:
        urls = [f"{web.url}/a", f"{web.url}/b"]
        with Rig(tmp_path, urls) as rig:
            assert rig.wait(1)[0].status == 429
        web.answers["/a"] = PAGE
        with Rig(tmp_path, urls) as rig:
            assert [fetch.status for fetch in rig.wait(2)] == [200, 200]
    assert web.paths() == ["/robots.txt", "/a", "/b", "/a"]
    assert web.asked[2].at - web.asked[1].at >= 2


def test_requests_are_conditional_once_the_engine_holds_the_version(tmp_path):
    pages = [PAGE]
    with Web({"/a": conditional(pages)}) as web:
        with Rig(tmp_path, [f"{web.url}/a"], every_s=0.02) as rig:
            assert {fetch.status for fetch in rig.wait(3)} == {200}
        with Rig(tmp_path, [f"{web.url}/a"], every_s=0.02, hints=True) as rig:
            assert [fetch.status for fetch in rig.wait(12)] == [200, *[304] * 9, 200, 304]


def test_a_304_never_vouches_for_a_version_that_the_engine_held_back(tmp_path):
    pages = [PAGE]
    with (
        Web({"/a": conditional(pages)}) as web,
        Rig(tmp_path, [f"{web.url}/a"], every_s=0.02, hints=True) as rig,
    ):
        rig.wait(3)
        pages.append(html("<h1>Access denied</h1><p>Please verify that you are a human.</p>"))
        rig.wait(len(rig.fetches) + 6)
    assert [record.type for record in rig.records if isinstance(record, Alert)] == ["failing"]


def test_validators_of_a_page_changed_this_very_second_are_not_trusted(tmp_path):
    def answer(_):
        now = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime())
        return 200, {"ETag": '"same"', "Last-Modified": now}, PAGE

    with (
        Web({"/a": answer}) as web,
        Rig(tmp_path, [f"{web.url}/a"], every_s=0.02, hints=True) as rig,
    ):
        rig.wait(4)
    assert not any(asked.headers["If-None-Match"] for asked in web.asked)


def hint(fetch, seconds):
    return RecrawlHint(fetch.url, fetch.fetched_at + timedelta(seconds=seconds), seconds, "rate")


def test_a_hint_brings_a_fetch_forward_and_never_past_every(tmp_path):
    with Web(otherwise=PAGE) as web:
        with Rig(tmp_path, [f"{web.url}/a"], every_s=3600) as rig:
            (first,) = rig.wait(1)
            rig.call(rig.fetcher.hear, first.url, hint(first, 0.3))
            assert 0.3 <= (rig.wait(2)[1].fetched_at - first.fetched_at).total_seconds() < 30
        with Rig(tmp_path, [f"{web.url}/a"], every_s=0.3) as rig:
            (first,) = rig.wait(1)
            rig.call(rig.fetcher.hear, first.url, hint(first, 86400))
            rig.wait(2)


def test_hints_at_most_double_the_fetches():
    budget = HintAllowance(3600, None, 0)
    granted = sum(budget.spend(1, 100, second) for second in range(36_000))
    assert granted == pytest.approx(120 + 100 * 10, abs=2)


def test_the_schedule_goes_on_after_a_restart_and_follows_the_list(tmp_path):
    with Web(otherwise=PAGE) as web:
        a, b, c = (f"{web.url}/{name}" for name in "abc")
        with Rig(tmp_path, [a]) as rig:
            (first,) = rig.wait(1)
        with Rig(tmp_path, [a, b]) as rig:
            rig.wait(1)
            rig.call(rig.fetcher.set_listed, {b: Watch(), c: Watch(category="news")})
            rig.call(rig.fetcher.hear, a, hint(first, 0.01))
            assert [(f.url, f.category) for f in rig.wait(2)] == [(b, None), (c, "news")]
            time.sleep(0.2)
    assert web.paths() == ["/robots.txt", "/a", "/b", "/c"]


@pytest.mark.parametrize(
    ("coding", "pack"), [("gzip", gzip.compress), ("zstd", zstandard.compress)]
)
def test_a_compressed_body_is_unpacked_within_the_limit(tmp_path, coding, pack):
    headers = {"Content-Encoding": coding}
    answers = {"/a": (200, headers, pack(PAGE.encode()))}
    answers["/b"] = 200, headers, pack(b" " * (4 * MAX_BODY_BYTES))
    with Web(answers) as web, Rig(tmp_path, [f"{web.url}/a", f"{web.url}/b"]) as rig:
        small, bomb = rig.wait(2)
    assert (small.body, small.content_type) == (PAGE.encode(), "text/html")
    assert (bomb.status, bomb.error) == (0, "it is larger than 16 MiB")


def test_a_download_that_keeps_breaking_off_becomes_a_failure(tmp_path):
    with (
        Web({"/a": (200, {"Content-Length": 9999}, PAGE)}) as web,
        Rig(tmp_path, [f"{web.url}/a"], every_s=0.02) as rig,
    ):
        found = [(fetch.truncated, fetch.status) for fetch in rig.wait(3)]
    assert found == [(True, 200), (True, 200), (False, 0)]


def test_each_failure_is_an_event_and_its_alert_names_the_cause(tmp_path):
    answers = {"/slow": lambda _: time.sleep(3) or PAGE, "/loop": (302, {"Location": "/loop"}, "")}
    answers |= {"/mail": (302, {"Location": "mailto:a@example.org"}, "")}
    with Web(answers) as web, Web() as plain:
        causes = {
            f"{web.url}/slow": "no whole answer in 1 s",
            f"{web.url}/loop": "it redirects more than 10 times",
            f"{web.url}/mail": "it redirects to 'mailto:a@example.org', no web page",
            f"http://127.0.0.1:{free_port()}/": "it could not be reached: connection refused",
            "http://nowhere.test/": "the name nowhere.test was not found",
            f"https://{plain.host}/": "TLS failed",
        }
        with Rig(tmp_path, [*causes], site=SiteOptions(0, 1, ""), hints=True) as rig:
            rig.wait(len(causes))
    told = {alert.url: alert.summary for alert in rig.records if isinstance(alert, Alert)}
    for url, cause in causes.items():
        assert told[url].startswith(f"The page is failing: {cause}")


def test_a_redirect_keeps_its_cookies_and_a_sites_secret_stays_with_it(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "s3cret")
    with Web(otherwise=PAGE) as other, Web() as web:
        web.answers["/a"] = 302, {"Location": "/b?sessionid=1", "Set-Cookie": "seen=1"}, ""
        web.answers["/b?sessionid=1"] = 301, {"Location": f"{other.url}/c"}, ""
        (sites := tmp_path / "sites.toml").write_text(
            f'[[site]]\nhost = "{web.host}"\nheaders.Authorization = "Bearer ${{SHOP_TOKEN}}"'
        )
        with Rig(tmp_path, [f"{web.url}/a"], sites=sites, allow=(other.host,)) as rig:
            (fetch,) = rig.wait(1)
    assert (fetch.url, fetch.body) == (f"{web.url}/a", PAGE.encode())
    assert [web.asked[-1].headers[n] for n in ("Authorization", "Cookie")] == [
        "Bearer s3cret",
        "seen=1",
    ]
    assert other.paths() == ["/robots.txt", "/c"]
    assert not any(asked.headers["Authorization"] for asked in other.asked)


def test_a_site_may_have_a_proxy_and_leave_out_robots_txt(tmp_path):
    with Web({"http://shop.test/": PAGE}) as proxy:
        (sites := tmp_path / "sites.toml").write_text(
            f'[[site]]\nhost = "*.test"\nproxy = "http://me:pw@{proxy.host}"\nrobots = false'
        )
        with Rig(tmp_path, ["http://shop.test/"], sites=sites) as rig:
            assert rig.wait(1)[0].body == PAGE.encode()
    assert [asked.headers["Proxy-Authorization"] for asked in proxy.asked] == ["Basic bWU6cHc="]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('headers = { A = "${NO_SUCH_VARIABLE}" }', "headers: the variable NO_SUCH_VARIABLE"),
        ('headers = { A = "a\\r\\nB: b" }', "headers: 'A' has a character"),
        ('proxy = "socks5://me:pw@a"', "proxy: must be a URL"),
        ('delay = "soon"', "delay: 'soon' is not a duration"),
        ("dellay = 1", "dellay: unknown key"),
        ('robots = "no"', "robots: expected `bool`"),
    ],
)
def test_a_mistake_in_the_sites_file_is_named_with_its_line(tmp_path, line, cause):
    (file := tmp_path / "sites.toml").write_text(f'[[site]]\nhost = "example.org"\n{line}\n')
    with pytest.raises(ValueError, match=f"line 3: {cause}"):
        Sites(SiteOptions(), file)


def test_a_page_fetched_by_another_fetcher_is_not_fetched_again_at_once(tmp_path):
    with Web(otherwise=PAGE) as web, Rig(tmp_path, [f"{web.url}/a"]) as rig:
        rig.wait(1)
        for name, age in (("fresh", 10), ("stale", 7200)):
            next_at = datetime.now(UTC) + timedelta(seconds=86400 - age)
            url = f"{web.url}/{name}"
            rig.call(rig.fetcher.hear, url, RecrawlHint(url, next_at, 86400, "rate"))
        rig.wait(2)
        time.sleep(0.2)
    assert web.paths()[2:] == ["/stale"]
