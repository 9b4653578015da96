import gzip
import hashlib
import zlib

import cramjam
import pytest
import zstandard

from pagetide.model.events import Fetch
from pagetide.model.limits import MAX_BODY_BYTES
from tests.support.inputs import URL, at

PAGE = b"<title>Deals</title><p>Kettle: 24 euros, while stocks last</p>"
OTHER = "https://example.org/other"


def record(kind, block, hours=0, url=URL, version="1.1", **headers):
    fields = {"Type": kind, "Target-URI": url, "Date": f"{at(hours):%Y-%m-%dT%H:%M:%SZ}", **headers}
    head = "".join(f"WARC-{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
    return (
        f"WARC/{version}\r\n{head}Content-Length: {len(block)}\r\n\r\n".encode()
        + block
        + b"\r\n\r\n"
    )


def http(body, status="200 OK", headers="", media="text/html"):
    return f"HTTP/1.1 {status}\r\nContent-Type: {media}\r\n{headers}\r\n".encode() + body


def response(body=PAGE, hours=0, url=URL, **headers):
    digest = hashlib.sha1(body).hexdigest()
    return record("response", http(body), hours, url, Payload_Digest=digest, **headers)


def revisit(body, hours, url=URL, status="200 OK", **headers):
    digest = hashlib.sha1(body).hexdigest()
    return record("revisit", http(b"", status), hours, url, Payload_Digest=digest, **headers)


def page(hours=0, body=PAGE, url=URL, **more):
    return Fetch(url, at(hours), body, content_type="text/html", **more)


def chunked(body):
    return b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in (body[:9], body[9:], b""))


def with_dictionary(records):
    dictionary = zstandard.ZstdCompressionDict(PAGE * 4)
    frames = map(zstandard.ZstdCompressor(dict_data=dictionary).compress, records)
    return b"\x5d\x2a\x4d\x18" + (len(PAGE) * 4).to_bytes(4, "little") + PAGE * 4 + b"".join(frames)


@pytest.mark.parametrize(
    "pack",
    [
        b"".join,
        lambda records: b"".join(map(gzip.compress, records)),
        lambda records: gzip.compress(b"".join(records)),
        with_dictionary,
    ],
)
def test_responses_are_fetches_in_time_order(read, pack):
    records = [
        record("warcinfo", b"a: b"),
        response(hours=1, version="1.0"),
        response(url=f"<{URL}>"),
    ]
    reading = read(pack(records))
    assert (reading.events, reading.skipped.total()) == ([page(0), page(1)], 1)


def test_arc(read):
    version = b"1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n"
    head = b"filedesc://test.arc 0.0.0.0 20260301080000 text/plain %d\n%b\n" % (
        len(version),
        version,
    )
    block = http(PAGE)
    body = b"%b 192.0.2.1 20260301080000 text/html %d\n%b\n" % (URL.encode(), len(block), block)
    reading = read(head + body + body)
    assert (reading.events, reading.rejects) == ([page(), page()], [])


@pytest.mark.parametrize(
    ("headers", "payload"),
    [
        ("Transfer-Encoding: Chunked", chunked(PAGE)),
        ("Content-Encoding: gzip", gzip.compress(PAGE)),
        ("Content-Encoding: gzip\r\nTransfer-Encoding: chunked", chunked(gzip.compress(PAGE))),
        ("Content-Encoding: deflate", zlib.compress(PAGE)),
        ("Content-Encoding: deflate", zlib.compress(PAGE, wbits=-15)),
        ("Content-Encoding: br", bytes(cramjam.brotli.compress(PAGE))),
        ("Content-Encoding: zstd", zstandard.compress(PAGE)),
        *(
            (f"Content-Encoding: {coding}\r\nTransfer-Encoding: chunked", PAGE)
            for coding in ("gzip", "deflate", "br", "zstd", "utf-8")
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_body_is_decoded_unless_the_crawler_did_that(read, headers, payload):
    assert read(record("response", http(payload, headers=headers + "\r\n"))).events == [page()]


@pytest.mark.parametrize(
    ("payload", "reason"),
    [
        (b"\x1f\x8b\x01\x02\x03", "bad_field"),
        (gzip.compress(bytes(MAX_BODY_BYTES + 1)), "too_large"),
    ],
    ids=["corrupt", "too large"],
)
def test_a_body_that_cannot_be_used_is_rejected(read, payload, reason):
    bad = record("response", http(payload, headers="Content-Encoding: gzip\r\n"))
    reading = read(bad + response())
    assert reading.events == [page()]
    assert [(reject.reason, reject.source.line) for reject in reading.rejects] == [(reason, 1)]


@pytest.mark.parametrize(
    "data",
    [
        response(PAGE[:30], Truncated="length"),
        response()[: -4 - len(PAGE) + 30],
        record("response", http(PAGE[:30], "206 Partial", "Content-Range: bytes 0-29/61\r\n")),
        record(
            "response", http(b"1e\r\n%b\r\n" % PAGE[:30], headers="Transfer-Encoding: chunked\r\n")
        ),
    ],
    ids=["marked", "file ends", "range", "last chunk missing"],
)
def test_a_cut_body_is_truncated_and_not_a_shorter_page(read, data):
    assert read(data).events == [page(body=PAGE[:30], truncated=True)]


def test_a_body_may_unpack_to_many_times_its_size(read):
    payload = bytes(cramjam.brotli.compress(PAGE * 9000))
    data = record("response", http(payload, headers="Content-Encoding: br\r\n"))
    assert read(data).events == [page(body=PAGE * 9000)]


def test_damage_costs_only_the_records_that_it_hits(read):
    records = [response(), b"garbage\r\nmore garbage\r\n", response(hours=1), response(hours=2)]
    reading = read(b"".join(map(gzip.compress, records))[:-100])
    assert reading.events == [page(0), page(1)]
    assert [reject.source.line for reject in reading.rejects] == [2, 4]
    assert reading.failure is None


def test_redirects_and_errors_keep_their_status(read):
    blocks = [
        http(b"", "301 Moved"),
        b"HTTP/1.1 100 Continue\r\n\r\n" + http(b"no", "404 Not Found"),
    ]
    data = b"".join(record("response", block) for block in blocks)
    assert [fetch.status for fetch in read(data).events] == [301, 404]


def test_assets_are_skipped_unless_asked_for(read):
    data = b"".join(
        [
            record("response", http(b"x", media="image/png")),
            record("response", http(b"x", media="text/plain"), url=f"{URL}.css"),
            record("response", http(b"x", "404 Not Found"), url=f"{URL}.png"),
            record("response", http(b"{}", media="application/ld+json")),
            record("response", http(b"x"), url=f"{URL}/Node.js"),
            record("response", b"192.0.2.1", url="dns:example.org"),
        ]
    )
    assert [fetch.url for fetch in read(data).events] == [URL, f"{URL}/Node.js"]
    assert len(read(data, assets=True).events) == 5


@pytest.mark.parametrize("step", [1, -1], ids=["request first", "response first"])
def test_the_answer_to_a_post_is_not_the_page(read, step):
    def exchange(method, body):
        ids = {"Record_ID": f"<q{method}>", "Concurrent_To": f"<r{method}>"}
        request = record("request", f"{method} /deals HTTP/1.1\r\n\r\n".encode(), **ids)
        return b"".join([request, response(body, Record_ID=f"<r{method}>")][::step])

    data = exchange("GET", PAGE) + exchange("POST", b"Thanks") + exchange("GET", PAGE)
    assert read(data).events == [page(), page()]


def test_a_revisit_of_the_latest_version_is_a_304(read):
    later = revisit(PAGE, 1, Truncated="length")
    assert read(later, response()).events == [page(), Fetch(URL, at(1), status=304)]
    assert read(later).events == [Fetch(URL, at(1), status=304)]


def test_a_revisit_of_an_older_version_or_another_page_brings_its_body(read):
    data = response() + response(b"new", 1) + revisit(PAGE, 2) + revisit(PAGE, 3)
    assert read(data + revisit(b"new", 4, OTHER)).events[2:] == [
        page(2),
        Fetch(URL, at(3), status=304),
        page(4, b"new", OTHER),
    ]


def test_a_revisit_may_name_its_original_by_id(read):
    data = response(Record_ID="<a>") + record("revisit", b"", 1, OTHER, Refers_To="<a>")
    assert read(data).events[1] == page(1, url=OTHER)


def test_a_revisit_of_an_error_page_is_that_error(read):
    assert read(response() + revisit(b"no", 1, status="404 Not Found")).events[1].status == 404


def test_a_revisit_of_another_body_that_is_absent_is_not_called_unchanged(read):
    reading = read(response() + revisit(b"unseen", 1))
    assert reading.events == [page()]
    assert ["add its archive" in reject.message for reject in reading.rejects] == [True]


LONG = b"".join(b"<p>Paragraph %d of a long page</p>" % n for n in range(20_000))


@pytest.mark.parametrize("says_length", [True, False])
@pytest.mark.parametrize(
    ("coding", "pack"),
    [
        ("identity", bytes),
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("zstd", zstandard.compress),
        ("br", lambda body: bytes(cramjam.brotli.compress(body, level=1))),
    ],
)
def test_a_download_cut_at_four_fifths_is_truncated(read, coding, pack, says_length):
    sent = pack(LONG)
    headers = f"Content-Encoding: {coding}\r\n" + f"Content-Length: {len(sent)}\r\n" * says_length
    bodies = sent, sent[: len(sent) * 4 // 5]
    records = (record("response", http(b, headers=headers), n) for n, b in enumerate(bodies))
    whole, cut = read(b"".join(records)).events
    assert (whole.body, whole.truncated) == (LONG, False)
    assert cut.truncated == (says_length or coding != "identity")


def test_a_decoded_body_under_the_servers_headers_is_whole(read):
    headers = "Content-Encoding: gzip\r\nContent-Length: 9000\r\n"
    assert read(record("response", http(PAGE, headers=headers))).events == [page()]


def test_a_range_that_covers_the_whole_body_is_whole(read):
    headers = f"Content-Range: bytes 0-{len(PAGE) - 1}/{len(PAGE)}\r\n"
    assert read(record("response", http(PAGE, "206 Partial", headers))).events == [page()]


def test_a_pdf_is_no_asset(read):
    (fetch,) = read(record("response", http(b"%PDF-1.4", media="application/pdf"))).events
    assert fetch.body == b"%PDF-1.4"
