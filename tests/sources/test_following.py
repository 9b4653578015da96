"""Each script is a generator that edits the log, and yields to let the follower catch up."""

import gzip
import os
import shutil
from contextlib import suppress

import pytest

from pagetide import Visit
from pagetide.sources import following
from pagetide.sources.following import LogFollower, Position, Stopped
from pagetide.sources.reading import InputError, ReadOptions

LINE = '192.0.2.1 - - [05/Jan/2026:10:00:00 +0000] "GET /{} HTTP/1.1" 200 9 "-" "Mozilla/5.0"\n'
IIS = "#Fields: date time c-ip cs-method cs-uri-stem sc-status cs(User-Agent)\n"


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setattr(following, "_POLL_S", 0)
    monkeypatch.setattr(following, "_LINGER_S", 0)
    return tmp_path / "access.log"


def add(path, pages, line=LINE):
    with path.open("a") as file:
        file.writelines(map(line.format, pages))


def follow(log, script=(), position=None):
    """The pages that were visited, with ! for a reject; the position; and the notes."""
    steps = _paced(script)
    found, notes = "", []

    def pause():
        if next(steps, Stopped):
            raise Stopped

    options = ReadOptions(site="https://example.org")
    follower = LogFollower(str(log), options, position or Position(), pause, notes.append)
    with suppress(Stopped):
        for finding, _ in follower.findings():
            found += finding.url.rpartition("/")[2] if isinstance(finding, Visit) else "!"
    return found, follower.position, notes


def _paced(script):
    yield from [None] * 5
    for _ in script:
        yield from [None] * 5


def test_it_waits_for_the_file_and_for_the_end_of_a_line(log):
    def script():
        yield log.write_text(LINE.format("a")[:40])
        yield add(log, [LINE.format("a")[40:], "junk\n", LINE.format("b")], "{}")

    found, _, notes = follow(log, script())
    assert (found, notes) == ("a!b", [f"Waiting for {log} to be created"])


def test_a_renamed_log_is_read_until_the_server_turns_to_the_new_one(log):
    def script():
        yield add(log, "ab")
        old = log.rename(log.with_suffix(".log.1"))
        yield log.touch()
        yield add(old, "c")
        add(old, "d")
        yield add(log, "e")

    assert follow(log, script())[0] == "abcde"


@pytest.mark.parametrize("later", ["d", "defgh"])
def test_a_log_that_is_copied_and_emptied_loses_no_line(log, later):
    def script():
        yield add(log, "ab")
        add(log, "c")
        shutil.copy(log, log.with_suffix(".log.1"))
        log.write_text("")
        yield add(log, later)

    assert follow(log, script())[0] == f"abc{later}"


def test_it_goes_on_from_its_position_with_the_logs_own_fields(log):
    line = "2026-01-05 10:00:00 192.0.2.1 GET /{} 200 Mozilla/5.0\n"
    log.write_text(IIS)
    add(log, "a" * 500, line)
    found, position, _ = follow(log)
    add(log, "b", line)
    assert (found, follow(log, position=position)[0]) == ("a" * 500, "b")


def test_a_rotation_that_cannot_be_made_up_for_is_told(log):
    add(log, "a")
    position = follow(log)[1]
    log.write_text(LINE.format("b"))
    found, _, (note,) = follow(log, position=position)
    assert (found, "lines may be lost" in note) == ("b", True)


@pytest.mark.parametrize("content", [gzip.compress(LINE.encode()), b"no log\n" * 500])
def test_what_is_no_log_is_refused_by_name(log, content):
    log.write_bytes(content)
    with pytest.raises(InputError, match=r"access\.log: "):
        follow(log)


def test_every_log_that_was_rotated_meanwhile_is_read_or_named(log):
    add(log, "a")
    position = follow(log)[1]
    add(log, "b")
    os.utime(log.rename(log.with_suffix(".log.3")), (1, 1))
    log.with_suffix(".log.2.gz").write_bytes(gzip.compress(LINE.format("c").encode()))
    add(log.with_suffix(".log.1"), "d")
    add(log, "e")
    found, _, (note,) = follow(log, position=position)
    assert (found, "access.log.2.gz" in note) == ("bde", True)
