"""WARC and ARC files as fetches."""

import io
import logging
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple

from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecordLoader
from warcio.statusandheaders import StatusAndHeadersParser, StatusAndHeadersParserException

from pagetide.model.codec import to_event
from pagetide.model.errors import BadInput
from pagetide.model.events import Fetch
from pagetide.model.limits import MAX_BODY_BYTES, MIB
from pagetide.sources.compression import Damaged
from pagetide.sources.formats.assets import is_asset
from pagetide.sources.formats.payloads import decode_payload
from pagetide.sources.formats.requests import ASSET, NOT_GET
from pagetide.sources.reading import Bad, Capture, Finding, Found, ReadOptions, Skip

# warcio would print what it mends, in the archive's own words, on standard error.
logging.getLogger("warcio").addHandler(logging.NullHandler())

# What pagetide's own archives add to a record: the URL that was listed, whether a browser drew the
# page, and why the answer may not be the page.
PAGE, RENDERED, ERROR = "Pagetide-Page", "Pagetide-Rendered", "Pagetide-Error"

_MAX_HEADER_LINE = 64 * 1024
_RECORD_START = {
    "warc": re.compile(rb"WARC/\d\.\d+\s*$"),
    "arc": re.compile(rb"\S+:.* \d{14} .* \d+\s*$"),
}
_WEB_URL = re.compile("https?://", re.IGNORECASE)
# Downloads whose text can be read.
_READ_FILE = re.compile(r"^application/pdf|\.pdf(?:\?|$)|\.xml\.gz(?:\?|$)", re.IGNORECASE)
_NOT_A_FETCH = Skip("a record that is not a fetch (request, metadata and the like)")
_NOT_WEB = Skip("a record that is not of an http or https URL")
_PART = Skip("a later part of a response")
_HTTP_HEADERS = StatusAndHeadersParser([], verify=False)


class _Exchange(NamedTuple):
    """What ties a request to its response. `method` is a request's."""

    ids: set[str]
    url_and_time: tuple[str, str]
    method: str | None

    def rules_out(self, response: "_Exchange") -> bool:
        linked = max(len(self.ids), len(response.ids)) > 1
        paired = self.ids & response.ids if linked else self.url_and_time == response.url_and_time
        return bool(paired) and self.method not in (None, "GET")


def read_archive(stream: BinaryIO, kind: str, options: ReadOptions) -> Iterator[Found]:
    """Some crawlers write a request before its response and some after, so each record waits for
    the next."""
    held: tuple[int, Finding, _Exchange | None] | None = None
    for number, (finding, exchange) in enumerate(_records(stream, kind, options), 1):
        if held:
            _, earlier, other = held
            if exchange and other:
                if exchange.rules_out(other) and other.method is None:
                    earlier = NOT_GET
                elif other.rules_out(exchange) and exchange.method is None:
                    finding = NOT_GET
            yield held[0], earlier
        held = number, finding, exchange
    if held:
        yield held[:2]


def _records(
    stream: BinaryIO, kind: str, options: ReadOptions
) -> Iterator[tuple[Finding, _Exchange | None]]:
    loader = ArcWarcRecordLoader(verify_http=False, arc2warc=True)
    lost = False
    try:
        while line := stream.readline(_MAX_HEADER_LINE):
            if not line.strip():
                continue
            record = _record(loader, stream, line, kind)
            if record is None:
                if not lost:
                    yield Bad(BadInput("bad_line", "no sound record starts here"), line), None
                lost = True
                continue
            lost = False
            found = _read_record(record, options)
            while record.raw_stream.read(MIB):
                pass
            yield found
    except Damaged as damage:
        # A crawl that is killed leaves its last record unfinished.
        yield Bad(BadInput("bad_line", f"{damage}; the records before it were read"), None), None


def _record(loader: Any, stream: BinaryIO, line: bytes, kind: str) -> Any:
    if not _RECORD_START[kind].match(line):
        return None
    try:
        record = loader.parse_record_stream(stream, line, kind, no_record_parse=True)
    except (ArchiveLoadFailed, StatusAndHeadersParserException, EOFError, ValueError):
        return None
    return None if record.length is None else record


def _read_record(record: Any, options: ReadOptions) -> tuple[Finding, _Exchange | None]:
    header = record.rec_headers.get_header
    url = (header("WARC-Target-URI") or "").strip("<>")
    ids = {header("WARC-Record-ID"), header("WARC-Concurrent-To")} - {None}
    exchange = _Exchange(ids, (url, header("WARC-Date")), None)
    if record.rec_type == "request":
        method = record.raw_stream.read(16).partition(b" ")[0].decode("latin-1").upper()
        return _NOT_A_FETCH, exchange._replace(method=method or "GET")
    if record.rec_type not in ("response", "resource", "revisit"):
        return _NOT_A_FETCH, None
    if not _WEB_URL.match(url):
        return _NOT_WEB, None
    try:
        return _capture(record, url, options), exchange
    except BadInput as error:
        return Bad(BadInput(error.reason, f"{url:.200}: {error.message}"), None), exchange


def _capture(record: Any, url: str, options: ReadOptions) -> Capture | Skip:
    header, revisit = record.rec_headers.get_header, record.rec_type == "revisit"
    block = io.BytesIO(record.raw_stream.read(MAX_BODY_BYTES + MIB))
    size = len(block.getvalue())
    status, http = _response(block) if record.rec_type != "resource" else ("200", {})
    content_type = (
        record.content_type if record.rec_type == "resource" else http.get("content-type")
    )
    # The error page for a missing image is HTML.
    is_read = header(PAGE) or (status == "200" and _READ_FILE.search(f"{content_type} {url}"))
    if not (options.assets or is_read) and is_asset(url, content_type if status == "200" else None):
        return ASSET
    if status == "206" and not re.match(r"bytes 0-", http.get("content-range", "bytes 0-")):
        return _PART
    fields = {"url": url, "fetched_at": header("WARC-Date") or "", "content_type": content_type}
    if listed := header(PAGE):
        fields |= {"url": listed, "final_url": url, "error": header(ERROR)}
        fields["rendered"] = header(RENDERED) == "true"
    if revisit:
        not_modified = "not-modified" in (header("WARC-Profile") or "")
        fields |= {"status": 304 if not_modified else status, "body": b""}
    else:
        if size >= MAX_BODY_BYTES + MIB:
            raise BadInput("too_large", f"the body is over {MAX_BODY_BYTES} bytes")
        body, whole = decode_payload(block.read(), http)
        cut = size < record.length or bool(
            header("WARC-Truncated") or header("WARC-Segment-Number")
        )
        fields |= {"status": "200" if status == "206" else status, "body": body}
        is_part = status == "206" and not _is_whole_range(http.get("content-range", ""))
        fields["truncated"] = is_part or (status in ("200", "206") and (cut or not whole))
    fetch = to_event(fields)
    assert isinstance(fetch, Fetch)
    digest = (header("WARC-Payload-Digest") or "").lower() or None
    return Capture(
        fetch, digest, header("WARC-Refers-To" if revisit else "WARC-Record-ID"), revisit
    )


def _is_whole_range(content_range: str) -> bool:
    match = re.match(r"bytes 0-(\d{1,20})/(\d{1,20})", content_range)
    return match is not None and int(match[1]) + 1 == int(match[2])


def _response(block: io.BytesIO) -> tuple[str, dict[str, str]]:
    """Status and headers. A revisit may have none, and HTTP/0.9 has none."""
    status, headers = "200", {}
    while block.getvalue().startswith(b"HTTP/", block.tell()):
        parsed = _HTTP_HEADERS.parse(block)
        status = parsed.get_statuscode()
        headers = {name.lower(): value for name, value in parsed.headers}
        if not status.startswith("1"):
            break
    return status, headers
