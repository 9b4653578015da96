"""What browsers accept is fetched, and what is not fetched is said."""

import gzip
import socket
import threading
import time
from contextlib import contextmanager

import pytest

from pagetide.fetching.sites import SiteOptions, Sites
from pagetide.fetching.watches.lists import read_list
from pagetide.model.errors import BadInput
from pagetide.model.times import DAY
from pagetide.sources.formats.payloads import decode_payload
from tests.fetching.rig import PUBLIC, Rig
from tests.fetching.test_fetcher import one_fetch
from tests.support.kafka import wait_until
from tests.support.servers import Web


@contextmanager
def answering(raw):
    """A server that gives these bytes for every request but that of its robots.txt."""

    def serve():
        for answer in (b"HTTP/1.1 404 No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", raw):
            with server.accept()[0] as connection:
                connection.recv(65536)
                connection.sendall(answer)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{server.getsockname()[1]}/a"


@pytest.mark.parametrize(
    "lines",
    [
        b"No colon here\r\nContent-Length: 5",
        b"Bad Name: 1\r\nContent-Length : 5",
        b"Content-Length: 5\r\nContent-Length: 5",
        b"Content-Type: text/html\r\nContent-Type: text/html\r\nContent-Length: 5",
        b"Content-Encoding: none\r\nContent-Length: 5",
        b"X-Name: caf\xe9\0\nContent-Length: 5",
    ],
)
def test_a_head_that_browsers_take(tmp_path, lines):
    raw = b"HTTP/1.1 200 OK\r\n%b\r\n\r\nHello" % lines
    with answering(raw) as url, Rig(tmp_path, [url]) as rig:
        (fetch,) = rig.wait(1)
    assert (fetch.error, fetch.body, fetch.truncated) == (None, b"Hello", False)


@pytest.mark.parametrize(
    ("cookie", "more"),
    [
        ("a=1", "; Partitioned; Priority=High"),
        ("a=1", "; Expires=Friday 1st of never"),
        ('a={"seen":true,"n":[1]}', "; Path=/"),
    ],
)
def test_a_cookie_that_browsers_take(tmp_path, cookie, more):
    answers = {"/a": (302, {"Location": "/b", "Set-Cookie": cookie + more}, "")}
    fetch, _ = one_fetch(tmp_path, answers | {"/b": lambda headers: headers["Cookie"] or "none"})
    assert fetch.body.decode() == cookie


def test_a_location_in_latin_1(tmp_path):
    fetch, web = one_fetch(tmp_path, {"/a": (302, {"Location": "/café"}, ""), "/caf%E9": "Open"})
    assert (fetch.body, fetch.final_url) == (b"Open", f"{web.url}/caf%E9")


@pytest.mark.parametrize("status", [206, 300, 302, 304])
def test_an_answer_that_is_not_the_page_is_a_failure_with_its_cause(tmp_path, status):
    with (
        Web({"/a": (status, {}, "")}) as web,
        Rig(tmp_path, [f"{web.url}/a"], hints=True) as rig,
    ):
        rig.wait(1)
    change, alert = rig.records
    assert (change.kind, alert.type) == ("failed", "failing")
    assert f"status {status}" in alert.summary


@pytest.mark.parametrize(
    ("agent", "is_barred"), [("page", False), ("tide", False), ("PageTide/1.0", True)]
)
def test_robots_txt_must_have_our_whole_name(tmp_path, agent, is_barred):
    fetch, _ = one_fetch(tmp_path, {"/a": "Hi", "/robots.txt": f"User-agent: {agent}\nDisallow: /"})
    assert (fetch.error is not None) == is_barred


@pytest.mark.parametrize("address", [PUBLIC, "127.0.0.3"])
def test_robots_txt_is_followed_to_another_host_if_that_is_public(tmp_path, address):
    with Web({"/rules": "User-agent: *\nDisallow: /a"}, address) as other:
        moved = 301, {"Location": f"{other.url}/rules"}, ""
        fetch, _ = one_fetch(tmp_path, {"/a": "Hi", "/robots.txt": moved})
    assert other.paths() == ["/rules"] * (address == PUBLIC)
    assert "robots.txt" in (fetch.error or "") or address != PUBLIC


def test_a_listed_url_is_asked_for_as_it_is_written(tmp_path):
    paths = ["/a?session_id=12", "/a?session_id=13", "/b?utm_source=x", "/c d.html"]
    with Web(otherwise="Hi") as web, Rig(tmp_path, []) as rig:
        rows = "".join(f"Page,{web.url}{path}\n" for path in paths)
        (file := tmp_path / "list.csv").write_text(f"name,url\n{rows}")
        listing = read_list([str(file)])
        rig.call(rig.fetcher.set_listed, listing.pages, listing.written)
        rig.wait(4)
    assert set(web.paths()) == {"/robots.txt", *(path.replace(" ", "%20") for path in paths)}


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ({"/robots.txt": "User-agent: *\nCrawl-delay: 50"}, "Crawl-delay of 50 s"),
        ({"/a": (429, {"Retry-After": "7200"}, "")}, "asked for a pause"),
    ],
)
def test_pages_that_will_be_overdue_get_a_warning_with_the_cause(tmp_path, answers, cause):
    with Web(answers, otherwise="") as web, Rig(tmp_path, [f"{web.url}/a"], every_s=20) as rig:
        wait_until(lambda: cause in str(rig.fetcher.warnings), "a warning", 30)


@pytest.mark.parametrize("is_restarted", [False, True])
def test_fetching_goes_on_after_the_clock_is_set_back(tmp_path, monkeypatch, is_restarted):
    real, ahead = time.time, [DAY]
    monkeypatch.setattr(time, "time", lambda: real() + ahead[0])
    with Web({"/a": "Hi"}) as web:
        with Rig(tmp_path, [f"{web.url}/a"], every_s=0.2) as rig:
            rig.wait(1)
            if not is_restarted:
                ahead[0] = 0
                rig.wait(len(rig.fetches) + 3)
        ahead[0] = 0
        with Rig(tmp_path, [f"{web.url}/a"], every_s=0.2) as rig:
            assert rig.wait(2)[1].fetched_at.timestamp() <= real()


def test_a_site_without_a_port_covers_all_ports_and_an_unused_one_is_named(tmp_path):
    tables = (f'[[site]]\nhost = "{host}"\ndelay = "7s"\n' for host in ("a.example", "b.example"))
    (file := tmp_path / "sites.toml").write_text("".join(tables))
    sites = Sites(SiteOptions(), file)
    assert sites.of("a.example:8443").delay_s == 7
    assert sites.unused(["a.example:8443"]) == ["b.example"]


def test_gzip_members_are_read_up_to_a_limit():
    member, coding = gzip.compress(b"a"), {"content-encoding": "gzip"}
    assert decode_payload(member * 1000, coding) == (b"a" * 1000, True)
    with pytest.raises(BadInput, match="members"):
        decode_payload(member * 200_001, coding)
