"""What `--archive` keeps, as warcio and as our own readers find it."""

import errno
import gzip
import hashlib
import os

import pytest
from msgspec.structs import replace
from warcio.archiveiterator import ArchiveIterator

from pagetide import Fetch
from pagetide.archive.folder import ArchiveFolder
from pagetide.archive.keeper import Archiver
from pagetide.archive.warc import read_warc
from pagetide.sources.inputs import open_inputs
from tests.fetching.rig import Rig
from tests.support.inputs import URL, at
from tests.support.servers import Web
from tests.support.views import run


@pytest.fixture
def archive(tmp_path):
    return ArchiveFolder(tmp_path / "archive")


@pytest.fixture
def rig(tmp_path, archive):
    with Rig(tmp_path, [], hints=True) as running:
        running.fetcher.archiver = Archiver(archive)
        yield running


def replayed(archive):
    with open_inputs([archive.path]) as inputs:
        return [each.event for each in inputs.events()]


def records(file):
    """Each with its payload. warcio checks their digests."""
    with file.open("rb") as stream:
        found = ArchiveIterator(stream, check_digests="raise")
        return [(record, record.content_stream().read()) for record in found]


def test_each_changed_response_is_kept_and_replays_as_it_was_fetched(rig, archive):
    with Web({"/old": (301, {"Location": "/new"}, "")}) as web:
        for answer in ("<p>One", "<p>One", "<p>Two", (404, {}, ""), (404, {}, ""), "<p>Two"):
            web.answers["/new"] = answer
            rig.fetch(f"{web.url}/old")
    kept = [replace(fetch, body=fetch.body or b"", watch={}) for fetch in replayed(archive)]
    assert kept == [rig.fetches[n] for n in (0, 2, 3, 5)]
    _, (response, _) = records(archive.files(f"{web.url}/old")[0])
    assert response.rec_headers["WARC-Target-URI"] == f"{web.url}/new"


def test_headers_are_kept_but_no_secret_and_no_coding_that_was_undone(rig, archive):
    secrets = {"Set-Cookie": "id=hunter2", "X-Auth-Token": "hunter2"}
    headers = {"Content-Encoding": "gzip", "ETag": '"1"', "X-Town": "Malmö", **secrets}
    with Web({"/": (200, headers, gzip.compress(b"<p>Terms"))}) as web:
        rig.configure(f'[[site]]\nhost = "{web.host}"\nheaders = {{ X-Key = "hunter2" }}')
        rig.fetch(f"{web.url}/")
    assert web.asked[-1].headers["X-Key"] == "hunter2"
    (file,) = archive.files(f"{web.url}/")
    assert b"hunter2" not in gzip.decompress(file.read_bytes())
    _, (response, body) = records(file)
    kept = response.http_headers.get_header
    assert (body, kept("ETag"), kept("Content-Length")) == (b"<p>Terms", '"1"', "8")
    assert (kept("Content-Encoding"), kept("X-Archive-Orig-Content-Encoding")) == (None, "gzip")
    assert response.rec_headers["Pagetide-Withheld"] == "set-cookie, x-auth-token"
    digest = hashlib.sha256(body).hexdigest()
    assert response.rec_headers["WARC-Payload-Digest"] == f"sha256:{digest}"


def test_a_full_disk_is_told_and_the_page_is_fetched_whole_until_it_is_kept(
    rig, archive, monkeypatch, caplog
):
    def answer(headers):
        is_known = headers["If-None-Match"] == f'"{price}"'
        return (
            304 if is_known else 200,
            {"ETag": f'"{price}"'},
            f"<p>{price} euros" * (not is_known),
        )

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    price, troubles = 24, rig.fetcher.archiver.troubles
    with Web({"/": answer}) as web:
        url = f"{web.url}/"
        assert [rig.fetch(url).status for _ in range(2)] == [200, 304]
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            price = 19
            assert rig.fetch(url).body == b"<p>19 euros"
        assert f"{url} is not archived" in caplog.text
        assert "no space left" in troubles()[0]
        assert len(os.listdir(archive.folder_of(url))) == 1
        assert [rig.fetch(url).status for _ in range(2)] == [200, 304]
    assert [fetch.body for fetch in replayed(archive)] == [b"<p>24 euros", b"<p>19 euros"]
    assert troubles() == []


@pytest.mark.parametrize(
    "fields",
    [
        {"rendered": True},
        {"truncated": True},
        {"error": "it has no content until “scripts” draw it"},
        {"url": "https://example.org/logo.png", "content_type": "image/png"},
    ],
)
def test_a_fetch_of_any_kind_comes_back_with_its_headers(archive, fields):
    usual = {"url": URL, "content_type": "text/html", "final_url": f"{URL}/today"}
    fetch = Fetch(fetched_at=at(0.123456), body=b"<p>Tea", **usual | fields)
    archive.add(fetch, [("content-type", fetch.content_type), ("server", "x")])
    (file,) = archive.files(fetch.url)
    assert replayed(archive) == [read_warc(file).fetch] == [fetch]
    assert ("server", "x") in read_warc(file).headers
    assert records(file)[1][0].rec_type == ("resource" if fetch.rendered else "response")


def test_what_a_kill_left_is_not_read_and_is_cleared_away(archive):
    archive.add(Fetch(URL, at(0), b"<p>One"), [])
    (whole,) = archive.files(URL)
    (left := whole.with_name(f".unfinished-{whole.name}")).write_bytes(whole.read_bytes()[:-40])
    os.utime(left, (0, 0))
    assert len(replayed(archive)) == 1
    archive.add(Fetch(URL, at(1), b"<p>Two"), [])
    assert (left.exists(), len(replayed(archive))) == (False, 2)


def test_erasing_a_page_leaves_the_others(archive):
    for url in (URL, f"{URL}/"):
        archive.add(Fetch(url, at(0), b"<p>One"), [])
    archive.erase(URL)
    assert [fetch.url for fetch in replayed(archive)] == [f"{URL}/"]
    assert not archive.folder_of(URL).exists()


@pytest.mark.parametrize("command", ["watch", "fetch"])
def test_a_folder_that_can_not_be_written_ends_the_start(tmp_path, command):
    (tmp_path / "file").touch()
    given = "--archive", tmp_path / "file" / "archive", "--data", tmp_path / "data"
    result = run(command, "http://127.0.0.1:9/", *given)
    assert (result.exit_code, "--archive: can't write" in result.output) == (1, True)
