"""One fetch as a WARC file, and back.

No request is written, since it holds a site's cookies and headers. The body is the one that the
engine got, so the headers that say how it was packed for the way are renamed.
"""

import hashlib
import io
import re
import string
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from ada_url import URL as WhatwgUrl
from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParser
from warcio.warcwriter import BufferWARCWriter

from pagetide.model.events import Fetch
from pagetide.sources.compression import Unpacked
from pagetide.sources.formats.archives import ERROR, PAGE, RENDERED, read_archive
from pagetide.sources.reading import Capture, ReadOptions

Headers = Iterable[tuple[str, str]]

WITHHELD = "Pagetide-Withheld"
_SECRET = re.compile(r"cookie|auth(?!or\b)|token|secret|session|passw|api.?key|[cx]srf|jwt", re.I)
_OF_THE_WAY = ("content-encoding", "content-length", "transfer-encoding")
_INFO = {"software": f"pagetide/{version('pagetide')}", "format": "WARC File Format 1.1"}


class Archived(NamedTuple):
    """`withheld` names the headers that were left out."""

    fetch: Fetch
    headers: list[tuple[str, str]]
    withheld: str | None


def sha256_of(body: str | bytes) -> str:
    return hashlib.sha256(_raw(body)).hexdigest()


def warc_of(fetch: Fetch, headers: Headers, file_name: str) -> bytes:
    """What a browser drew was never sent so. It is a `resource`, and the headers its `metadata`."""
    body, fields, target = _raw(fetch.body), list(headers), WhatwgUrl(fetch.final_url or fetch.url)
    target.username = target.password = ""
    when = {"WARC-Date": f"{fetch.fetched_at.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"}
    withheld = sorted({name.lower() for name, _ in fields if _SECRET.search(name)})
    given = {
        "WARC-Payload-Digest": f"sha256:{sha256_of(body)}",
        "WARC-Truncated": "disconnect" * fetch.truncated,
        PAGE: fetch.url,
        RENDERED: "true" * fetch.rendered,
        ERROR: " ".join((fetch.error or "").split()),
        WITHHELD: ", ".join(withheld),
    }
    about = when | {name: value for name, value in given.items() if value}
    head = StatusAndHeaders(_status(fetch.status), [*_kept(fields, len(body))], "HTTP/1.1")
    writer = BufferWARCWriter(gzip=True, warc_version="1.1")
    writer.write_record(writer.create_warcinfo_record(file_name, _INFO))

    def write(kind: str, block: bytes, named: dict[str, str], **more: object) -> str:
        record = writer.create_warc_record(
            target.href, kind, io.BytesIO(block), len(block), warc_headers_dict=named, **more
        )
        writer.write_record(record)
        return str(record.rec_headers["WARC-Record-ID"])

    if fetch.rendered and fetch.status < 300:
        id_ = write("resource", body, about, warc_content_type=fetch.content_type or "text/html")
        head.remove_header("content-length")
        kind = "application/http; msgtype=response"
        write("metadata", head.to_bytes(), when | {"WARC-Refers-To": id_}, warc_content_type=kind)
    else:
        write("response", body, about, http_headers=head)
    return bytes(writer.get_contents())


def read_warc(path: Path) -> Archived:
    """Of a file that `warc_of` made. Raises OSError, or ValueError if it is not as it was then."""
    with Unpacked(io.FileIO(path)) as stream:
        found = [each for _, each in read_archive(stream, "warc", ReadOptions())]
    for capture in (each for each in found if isinstance(each, Capture)):
        if capture.digest == f"sha256:{sha256_of(capture.fetch.body)}":
            with path.open("rb") as file, suppress(ArchiveLoadFailed, EOFError, zlib.error):
                return Archived(capture.fetch, *_head(ArchiveIterator(file, no_record_parse=True)))
    raise ValueError(f"{path} is damaged: it has no response that matches its hash")


def _head(records: ArchiveIterator) -> tuple[list[tuple[str, str]], str | None]:
    withheld = None
    for record in records:
        withheld = withheld or record.rec_headers.get_header(WITHHELD)
        if record.rec_type in ("response", "metadata"):
            parser = StatusAndHeadersParser([], verify=False)
            return parser.parse(record.raw_stream).headers, withheld
    return [], withheld


def _kept(headers: Headers, length: int) -> Iterator[tuple[str, str]]:
    for name, value in headers:
        if not _SECRET.search(name):
            text = quote(value, string.punctuation + " ", errors="surrogateescape")
            yield f"x-archive-orig-{name}" if name.lower() in _OF_THE_WAY else name, text
    yield "content-length", str(length)


def _status(code: int) -> str:
    return f"{code} {next((each.phrase for each in HTTPStatus if each == code), 'Unknown')}"


def _raw(body: str | bytes) -> bytes:
    return body.encode() if isinstance(body, str) else body
