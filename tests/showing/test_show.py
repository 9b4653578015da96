"""`pagetide show`"""

import gzip
import hashlib
import re
from contextlib import closing

import lxml.html
import pytest

from pagetide import Fetch
from pagetide.archive.folder import ArchiveFolder
from pagetide.model.codec import encode_event
from pagetide.model.settings import Settings
from pagetide.model.times import DAY
from pagetide.services.in_process import LocalPipeline
from tests.support.inputs import URL, at
from tests.support.pages import html
from tests.support.servers import Running, Web
from tests.support.views import analyzed, run


def terms(days):
    return html(f"<main><h1>Terms</h1><p>Refunds take {days} days at most.</p></main>").encode()


# From 08:00 on 1 March.
FETCHES = [
    Fetch(URL, at(0), terms(14)),
    Fetch(f"{URL}/other", at(1), terms(99)),
    Fetch(URL, at(24), terms(30)),
    Fetch(URL, at(48), b"", 503),
    Fetch(URL, at(72), terms(60)),
]


def watched(folder, fetches, keep_s=90 * DAY):
    """As `watch` leaves its folder."""
    folder.mkdir(exist_ok=True)
    with closing(LocalPipeline(folder, Settings(keep_versions_s=keep_s))) as pipeline:
        for fetch in fetches:
            pipeline._apply(fetch)
            pipeline._commit()
    return folder


def archived(folder, fetches):
    for fetch in fetches:
        ArchiveFolder(folder).add(fetch, [("content-type", fetch.content_type or "text/html")])
    return folder


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    events, new = [encode_event(fetch).decode() for fetch in FETCHES], tmp_path_factory.mktemp
    return {
        "watch": ("--data", watched(new("watch"), FETCHES)),
        "archive": ("--archive", archived(new("archive"), FETCHES)),
        "analyze": ("--data", analyzed(new("analyze"), events, "--keep-versions", "90d")),
    }


def shown(*arguments, url=URL):
    result = run("show", url, "--out", "-", *arguments)
    assert result.exit_code == 0, result.output
    return lxml.html.document_fromstring(result.stdout)


def fact(tree, name):
    return tree.xpath(f"string(//header//dt[. = '{name}']/following-sibling::dd[1])")


def sha256(body):
    return hashlib.sha256(body).hexdigest()


@pytest.mark.parametrize("source", ["watch", "archive", "analyze"])
@pytest.mark.parametrize(
    ("when", "days", "fetched"),
    [
        (["--at", "2026-03-02T08:59+01:00"], 14, "01"),
        (["--at", "2026-03-02"], 30, "02"),
        (["--at", "2026-03-02 08:00:00 UTC"], 30, "02"),
        (["--at", "2026-03-03"], 30, "02"),
        ([], 60, "04"),
    ],
)
def test_it_has_the_version_of_that_time_with_its_fetch(sources, source, when, days, fetched):
    tree = shown(*sources[source], *when)
    assert tree.xpath("//main/div/text()") == [f"Refunds take {days} days at most."]
    assert fact(tree, "Fetched") == f"2026-03-{fetched} 08:00:00 UTC"
    assert fact(tree, "SHA-256 of the body") == ("" if source == "analyze" else sha256(terms(days)))
    assert ("failed" in tree.xpath("string(//*[@class = 'caveat'])")) == ("2026-03-03" in when)


@pytest.mark.parametrize("source", ["watch", "archive"])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([URL, "--at", "2026-02-28"], "earliest kept version .* is of 2026-03-01 08:00:00 UTC"),
        (["example.org/deal"], "of https://example.org/deal"),
        ([URL, "--at", "01/03/2026"], "must be a time"),
    ],
)
def test_what_can_not_be_shown_is_named(sources, source, arguments, cause):
    result = run("show", *arguments, *sources[source])
    assert (result.exit_code > 0, bool(re.search(cause, result.stderr))) == (True, True)


def test_a_version_that_was_not_kept_is_not_passed_off_as_the_one_before(tmp_path):
    watched(watched(tmp_path, FETCHES[:1]), FETCHES[2:3], keep_s=0)
    result = run("show", URL, "--data", tmp_path, "--at", "2026-03-02")
    assert "changed at 2026-03-02 08:00:00 UTC, and that version is not kept" in result.stderr


def test_the_hash_outlasts_the_versions_before_it(tmp_path):
    later = [Fetch(URL, at(hours), terms(30)) for hours in (1, 100)]
    given = "--data", watched(tmp_path, [FETCHES[0], *later], keep_s=DAY)
    assert "earliest kept" in run("show", URL, *given, "--at", "2026-03-01T08:30").stderr
    assert fact(tree := shown(*given), "SHA-256 of the body") == sha256(terms(30))
    assert fact(tree, "Last seen the same") == "2026-03-05 12:00:00 UTC"


@pytest.mark.parametrize(
    "damage",
    [
        lambda raw: raw[:-60],
        lambda raw: gzip.compress(gzip.decompress(raw).replace(b"take 14", b"take 15")),
    ],
)
def test_a_file_that_was_damaged_is_refused(tmp_path, damage):
    (file,) = ArchiveFolder(archived(tmp_path, FETCHES[:1])).files(URL)
    file.write_bytes(damage(file.read_bytes()))
    assert f"{file} is damaged" in run("show", URL, "--archive", tmp_path).stderr


def test_it_keeps_structure_and_meaning_and_nothing_that_acts(tmp_path):
    body = (
        "<title>&lt;/title>&lt;script></title><script>go()</script><h2 onclick=go()>Fees</h2>"
        "<table><tr><th>Plan<th>Setup<th>Month<tr><td>Basic<td><td><s>9 €</s> 7 €</table>"
        "<ul><li>See <a href=/more>all fees</a> or <a href='javascript:go()'>&lt;b>this</a></ul>"
        "<img src=/a.png alt=Chart><iframe src=/b></iframe><form action=/c><input></form>"
    )
    tree = shown("--archive", archived(tmp_path, [Fetch(URL, at(0), body.encode())]))
    assert [cell.text_content() for cell in tree.xpath("//tr[2]/td")] == ["Basic", "", "9 € 7 €"]
    assert tree.xpath("//main//s/text() | //main/h2/div/text()") == ["Fees", "9 €"]
    assert tree.xpath("string(//li)") == "See all fees or <b>this"
    assert tree.xpath("//li//@href") == ["https://example.org/more"]
    assert tree.xpath("//script | //iframe | //form | //link | //@src | //@onclick") == []
    assert "default-src 'none'" in tree.xpath("string(//meta[@http-equiv]/@content)")


def test_json_is_shown_by_its_paths(tmp_path):
    fetch = Fetch(URL, at(0), b'{"plans": [{"price": 7}]}', content_type="application/json")
    tree = shown("--archive", archived(tmp_path, [fetch]))
    assert tree.xpath("//main//td/text()") == ["$.plans[0].price", "7"]


def test_it_reads_the_folder_and_the_archive_of_a_watch_that_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Web({"/": terms(14)}) as web:
        options = "--archive", "kept", "--port", 0, "--delay", 0, "--render", "never"
        with Running(tmp_path, "watch", web.url, *options, says="status 200") as watch:
            watch.wait_until(lambda: run("show", web.url).exit_code == 0, "a version is kept")
            from_archive = shown("--archive", "kept", url=web.url)
    (file,) = tmp_path.glob("127.0.0.1-*.html")
    for tree in (lxml.html.parse(file), from_archive):
        assert fact(tree, "SHA-256 of the body") == sha256(terms(14))
    assert fact(from_archive, "Content-Type") == "text/html"
