import os
import subprocess
import sys

import pytest

from pagetide.local import streams
from pagetide.local.scratch import scratch_folder
from pagetide.local.streams import LossyStream
from pagetide.local.watched import WatchedFile

HOLDER = """
import pathlib, sys
from pagetide.local.scratch import scratch_folder
with scratch_folder("run-", pathlib.Path(sys.argv[1])):
    print(flush=True)
    input()
"""


def test_a_killed_runs_folder_is_removed_and_a_running_ones_is_not(tmp_path):
    def left():
        with scratch_folder("run-", tmp_path):
            pass
        return len(list(tmp_path.iterdir()))

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER, tmp_path], **pipes) as holder:
        holder.stdout.readline()
        assert left() == 1
        holder.kill()
    assert left() == 0


@pytest.mark.parametrize(("is_closed", "why"), [(False, "nothing reads it"), (True, "broken pipe")])
def test_a_stream_that_is_not_read_holds_nothing_up(monkeypatch, is_closed, why):
    monkeypatch.setattr(streams, "_PATIENCE_S", 0.01)
    (read, write), stalls = os.pipe(), []
    with open(read) as reader, open(write, "w") as writer:
        if is_closed:
            reader.close()
        stream = LossyStream(writer, stalls.append)
        for _ in range(3):
            stream.write("x" * 200_000)
    assert stalls == [why]


def changes(watched):
    return sum(watched.has_changed() for _ in range(3))


@pytest.mark.parametrize("empty", [b"", b"\r\n", b"\xef\xbb\xbf"])
def test_an_emptied_file_is_not_taken(tmp_path, empty):
    (file := tmp_path / "routes.toml").write_text("a")
    watched = WatchedFile(file)
    file.write_bytes(empty)
    assert changes(watched) == 0
    file.write_text("# none")
    assert changes(watched) == 1


def test_a_file_that_was_edited_during_start_up_is_read_again(tmp_path):
    (file := tmp_path / "list").write_text("a")
    assert changes(WatchedFile(file, was_read_at_start=True)) == 1
