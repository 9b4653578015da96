import bz2
import gzip
import io
import lzma
import multiprocessing
import random
import sys
import tracemalloc
import zlib
from contextlib import closing

import psutil
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from pagetide.model.events import Fetch, Forget
from pagetide.model.records import Reject
from pagetide.sources import index
from pagetide.sources.formats import json_lines
from pagetide.sources.inputs import open_inputs
from pagetide.sources.reading import InputError
from pagetide.sources.spool import Sorter
from pagetide.sources.tally import Tally
from tests.support.inputs import URL, Reading, at, fetch_line, visit_line

LONG = "x" * 5000


def long_window(data):
    parameters = zstandard.ZstdCompressionParameters.from_level(1, window_log=30)
    stream = zstandard.ZstdCompressor(compression_params=parameters).compressobj()
    return stream.compress(data) + stream.flush()


def in_parts(compress):
    return lambda data: compress(data[:100]) + compress(data[100:])


PACKERS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "gzip members": in_parts(gzip.compress),
    "zstd": zstandard.ZstdCompressor(write_checksum=True).compress,
    "zstd frames": in_parts(zstandard.compress),
    "zstd long": long_window,
    "zstd skippable": lambda data: b"\x50\x2a\x4d\x18\x01\0\0\0!" + zstandard.compress(data),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
}
RECORDS = st.tuples(st.integers(0, 5), st.sampled_from(["visit", "short", "long"]))


@settings(max_examples=60)
@given(
    st.lists(st.tuples(st.sampled_from(list(PACKERS)), st.lists(RECORDS)), max_size=4),
    st.booleans(),
)
def test_files_merge_as_a_stable_sort_would(tmp_path_factory, files, keep_order):
    folder, expected = tmp_path_factory.mktemp("merge"), []
    for number, (packer, records) in enumerate(files):
        lines = []
        for hours, kind in records:
            name = str(len(expected)) + (LONG if kind == "long" else "")
            expected.append((hours, name))
            lines.append((visit_line if kind == "visit" else fetch_line)(hours, name))
        (folder / str(number)).write_bytes(PACKERS[packer]("".join(lines).encode()))
    if not keep_order:
        expected.sort(key=lambda item: item[0])
    events = Reading(folder, keep_order=keep_order).events
    found = [
        (e.fetched_at, e.body) if isinstance(e, Fetch) else (e.visited_at, e.visitor)
        for e in events
    ]
    assert found == [(at(hours), name) for hours, name in expected]


@pytest.mark.parametrize("packer", PACKERS)
def test_each_compression_is_told_from_the_content(read, packer):
    data = (fetch_line(0, LONG) + fetch_line(1)).encode()
    reading = read(PACKERS[packer](data))
    assert reading.events == [Fetch(URL, at(0), LONG), Fetch(URL, at(1), "<p>text</p>")]
    assert reading.failure is None


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress])
def test_a_file_cut_short_gives_what_it_holds_and_fails(read, compress):
    bodies = [random.Random(n).randbytes(3000).hex() for n in range(100)]
    data = compress("".join(fetch_line(n, body) for n, body in enumerate(bodies)).encode())
    reading = read(data[: len(data) * 3 // 4])
    assert 50 < len(reading.events) < 100
    assert [event.body for event in reading.events] == bodies[: len(reading.events)]
    assert [reject.source.line for reject in reading.rejects] == [len(reading.events) + 1]
    assert "cut short" in reading.failure


def test_the_sort_is_right_across_runs_and_tiers():
    times = [float(random.Random(n).randrange(50)) for n in range(9000)]
    with closing(Sorter(run_bytes=300)) as sorter:
        for serial, time in enumerate(times):
            sorter.add((time, serial, URL, 0, 0, "", None))
        sorter.finish()
        assert [entry[:2] for entry in sorter] == sorted(zip(times, range(9000), strict=True))


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_many_files_that_overlap_keep_few_open(tmp_path, compress):
    for number in range(400):
        lines = fetch_line(number, LONG) + fetch_line(1000 + number, LONG)
        (tmp_path / f"{number:03}").write_bytes(compress(lines.encode()))
    process = psutil.Process()
    before = process.num_fds()
    with open_inputs([tmp_path]) as inputs:
        open_files = [process.num_fds() - before for _ in inputs.events()]
    assert len(open_files) == 800
    assert max(open_files) < 110
    assert process.num_fds() <= before


def test_memory_does_not_follow_the_size_of_a_file_out_of_order(tmp_path, monkeypatch):
    monkeypatch.setattr(index, "_PLAIN_SPOOL_BYTES", 10_000_000)
    with gzip.open(tmp_path / "reversed", "wt", compresslevel=1) as file:
        file.writelines(fetch_line(-n, f"{n:>100000}") for n in range(400))
    tracemalloc.start()
    try:
        with open_inputs([tmp_path]) as inputs:
            order = [int(item.event.body) for item in inputs.events()]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert order == list(reversed(range(400)))
    assert peak < 8_000_000


def test_an_unwanted_fetch_is_never_decoded(tmp_path, monkeypatch):
    (tmp_path / "in").write_text(fetch_line(0, LONG) + fetch_line(1, LONG, URL + "?utm_id=1&a=2"))
    decoded, load = [], json_lines.load_json
    monkeypatch.setattr(json_lines, "load_json", lambda raw: decoded.append(raw) or load(raw))
    with open_inputs([tmp_path]) as inputs:
        (item,) = inputs.events(lambda url: url == URL + "?a=2")
    assert (item.position, item.source.line, len(decoded)) == (1, 2, 1)


def test_forked_processes_each_take_their_share(tmp_path):
    lines = [fetch_line(n % 7, LONG + str(n), f"{URL}/{n % 5}") for n in range(40)]
    (tmp_path / "a").write_bytes(gzip.compress("".join([*lines, "oops\n"]).encode()))
    (tmp_path / "b").write_text("".join(visit_line(n, url=f"{URL}/{n}") for n in range(9)))
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()

    def share(inputs, number):
        tally = Tally()
        items = inputs.events(lambda url: zlib.crc32(url.encode()) % 2 == number, tally)
        results.put(([(item.position, hash(repr(item))) for item in items], tally))

    with open_inputs([tmp_path]) as inputs:
        children = [context.Process(target=share, args=(inputs, number)) for number in (0, 1)]
        for child in children:
            child.start()
        (one, tally), (other, other_tally) = results.get(), results.get()
        for child in children:
            child.join()
        whole = [(item.position, hash(repr(item))) for item in inputs.events()]
    tally.merge(other_tally)
    assert min(len(one), len(other)) > 0
    assert sorted(one + other) == whole
    assert tally == inputs.tally


def test_bad_lines_cost_only_themselves(read):
    broken_body = fetch_line(2, LONG)[:-5] + "\n"
    reading = read("oops\n" + visit_line(1) + "\n" + broken_body + "[1]\n" + fetch_line(3))
    assert len(reading.events) == 2
    found = [(reject.source.line, reject.reason) for reject in reading.rejects]
    assert found == [(1, "not_json"), (4, "not_json"), (5, "not_an_event")]
    assert reading.rejects[0].original_base64 == b"oops"
    assert reading.summary[0] == "Read 5 records: 1 fetch, 1 visit, 0 skipped, 3 rejected."
    assert "rejected 2: not_json, first at " in reading.summary[1]
    assert reading.failure is None


def test_an_order_to_forget_follows_what_came_before_it(read):
    events = read(fetch_line(5) + f'{{"url": "{URL}", "forget": true}}\n' + fetch_line(6)).events
    assert events[1] == Forget(URL)


def test_an_event_rejected_later_is_counted_once(tmp_path):
    (tmp_path / "in").write_text(visit_line(0))
    with open_inputs([tmp_path / "in"]) as inputs:
        for event, source, _ in inputs.events():
            inputs.tally.refuse(event, Reject("future", "too far ahead", source))
    assert inputs.summary()[0] == "Read 1 record: 0 skipped, 1 rejected."
    assert "nothing usable" in inputs.failure()


def test_standard_input_is_sorted_like_a_file(monkeypatch):
    data = gzip.compress((fetch_line(2, LONG) + fetch_line(1, LONG)).encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert [event.fetched_at for event in Reading("-").events] == [at(1), at(2)]


def test_a_folder_may_hold_other_files_and_each_is_read_once(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "visits").write_text(visit_line(0))
    (tmp_path / "notes.txt").write_text("Crawled in March.\n")
    (tmp_path / "truth.json").write_text('{\n "pages": [{"url": "https://example.org/"}]\n}')
    (tmp_path / "changes.jsonl").write_text(fetch_line(2, None, status=404, elements_omitted=0))
    (tmp_path / ".hidden").write_text(visit_line(1))
    (tmp_path / "empty.log").touch()
    reading = Reading(tmp_path, tmp_path / "deep" / "visits")
    assert (len(reading.events), reading.rejects, reading.failure) == (1, [], None)
    assert [line.startswith("Passed over") for line in reading.summary] == [True] * 3 + [False]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"Dear reader,\n", "it is not JSON Lines"),
        (b"PK\x03\x04....", "zip file"),
        (bytes(range(256)), "it is not JSON Lines"),
        (b"\x1f\x8bnot gzip at all", "damaged"),
    ],
)
def test_a_file_that_cannot_be_read_stops_the_run(read, content, cause):
    with pytest.raises(InputError, match=f"input-1: .*{cause}"):
        read(visit_line(0), content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        Reading(tmp_path / "absent")


def test_a_file_replaced_between_the_passes_is_noticed(tmp_path):
    (tmp_path / "in").write_text(fetch_line(0, LONG))
    with open_inputs([tmp_path]) as inputs:
        (tmp_path / "in").write_text(fetch_line(0))
        with pytest.raises(InputError, match="replaced"):
            list(inputs.events())


SAMPLES = [
    (fetch_line(0, LONG) + visit_line(1)).encode(),
    b'url,visitor,date,time\n"https://a.example/",u,13/03/2026,8:00 PM\n',
    b'192.0.2.1 - - [01/Mar/2026:08:00:00 +0000] "GET /a HTTP/1.1" 200 5 "-" "Agent"\n',
    b"#Fields: date time c-ip cs-uri-stem\n2026-03-01 08:00:00 192.0.2.1 /a\n",
    b'{"ts":1772352000.5,"status":200,"request":{"remote_ip":"::1","uri":"/","host":"a:1"}}\n',
    b"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: https://a.example/\r\n"
    b"WARC-Date: 2026-03-01T08:00:00Z\r\nContent-Length: 57\r\n\r\n"
    b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n\r\n\r\n",
    b"filedesc://a.arc 0.0.0.0 20260301080000 text/plain 9\n1 0 A\nB\n\n\n"
    b"https://a.example/ 192.0.2.1 20260301080000 text/html 20\nHTTP/1.0 200 OK\r\n\r\na\n",
]
EDITS = st.tuples(
    st.integers(0, 260),
    st.integers(0, 4),
    st.binary(max_size=3) | st.sampled_from([b'"', b"\n", b"9"]),
)


@settings(max_examples=400)
@given(st.sampled_from(SAMPLES), st.lists(EDITS, max_size=3))
def test_a_mangled_file_is_read_or_refused_in_words(tmp_path_factory, sample, edits):
    for start, length, new in edits:
        start %= len(sample)
        sample = sample[:start] + new + sample[start + length :]
    path = tmp_path_factory.getbasetemp() / "mangled"
    path.write_bytes(sample)
    try:
        reading = Reading(path, site="https://a.example")
    except InputError:
        assert edits
    else:
        assert reading.events or (edits and reading.failure)
