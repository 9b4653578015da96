"""Telling a file's format from its first lines."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from pagetide.sources.compression import Damaged, Unpacked
from pagetide.sources.files import InputFile
from pagetide.sources.formats.access_logs import is_fields_line, is_log_line, read_log, read_w3c
from pagetide.sources.formats.columns import role_of
from pagetide.sources.formats.json_lines import read_json, spread_objects
from pagetide.sources.formats.tables import find_header, read_table
from pagetide.sources.formats.text import Line, TextEncoding
from pagetide.sources.reading import Found, InputError, ReadOptions, UnknownFormat

_HEAD_BYTES = 128 * 1024
HEAD_LINES = 200
_ARCHIVE = re.compile(rb"\s*(?:(?P<warc>WARC/\d)|(?P<arc>filedesc://))")
_OBJECT = re.compile(rb'\s*(?:\[\s*)?\{\s*["}]')
# An array that does not end on its first line, or an object that is indented.
_SPREAD = re.compile(rb'\s*(?:\[\s*\{\s*"|\{[ \t]*[\r\n]\s*")')
_ARRAY_LINE = re.compile(rb"\s*\[.*\]\s*$")
_KEY = re.compile(rb'"([^"\\]{1,60})"\s*:')
# The results of an earlier run may lie among the inputs, and they have URLs and times too.
_OUTPUT_KEYS = {b"elements_omitted", b"as_of", b"next_fetch_at", b"original_base64"}
_UTF16 = (b"\xff\xfe", b"\xfe\xff")
_OTHER_FILES = {
    b"PK\x03\x04": "it is a zip file: unpack a WACZ or zip, or save a spreadsheet as CSV",
    b"\xd0\xcf\x11\xe0": "it is a spreadsheet: save it as CSV",
    b"PAR1": "it is a Parquet file: export it as JSON Lines or CSV",
}


def read_file(file: InputFile, stream: Unpacked, options: ReadOptions) -> Iterator[Found]:
    """`stream` is the file, opened by the caller so that it can follow the progress."""
    head = _head(file)
    if archive := _ARCHIVE.match(head):
        from pagetide.sources.formats.archives import read_archive

        return read_archive(stream, archive.lastgroup or "", options)
    for magic, advice in _OTHER_FILES.items():
        if head.startswith(magic):
            raise UnknownFormat(advice)
    if head[257:262] == b"ustar":
        raise UnknownFormat("it is a tar file: unpack it")
    saved_as, unread = TextEncoding.of(head, options.encoding), [stream]

    def lines() -> Iterator[Line]:
        if unread:
            yield from saved_as.lines(unread.pop())
        else:
            with file.open() as again, suppress(Damaged):
                yield from saved_as.lines(again)

    text = head.decode(saved_as.encoding, errors="replace").encode()
    first = islice(saved_as._replace(encoding="utf-8").lines(io.BytesIO(text)), HEAD_LINES)
    return read_text([line for line in first if line[2].strip()], lines, file.named, options)


def refuse_packed(head: bytes) -> None:
    """For a reader that takes lines as they come."""
    if _ARCHIVE.match(head) or head.startswith((b"\x1f\x8b", b"\x28\xb5\x2f\xfd", *_UTF16)):
        raise InputError("only plain text can be followed, not an archive, a packed file or UTF-16")


def _head(file: InputFile) -> bytes:
    head = b""
    with file.open() as stream:
        try:
            while len(head) < _HEAD_BYTES and (more := stream.read1(_HEAD_BYTES)):
                head += more
        except Damaged as damage:
            if not head:
                raise InputError(str(damage)) from None
    return head


def read_text(
    head: list[Line], lines: Callable[[], Iterable[Line]], named: bool, options: ReadOptions
) -> Iterator[Found]:
    """The first line that belongs to a format decides, so a bad first line costs only itself."""
    if not head:
        return read_json(lines, options)
    start = b"".join(raw for _, _, raw in head)
    at = 0
    for line in head:
        raw = line[2]
        is_spread = _SPREAD.match(start, at) and not _ARRAY_LINE.match(raw)
        at += len(raw)
        if is_spread or _OBJECT.match(raw):
            if not named and not _has_events(start):
                raise UnknownFormat("it is JSON, but not of events")
            return read_json((lambda: spread_objects(lines())) if is_spread else lines, options)
        if is_fields_line(raw):
            return read_w3c(lines(), options)
        if is_log_line(raw):
            return read_log(lines(), options)
        if (header := find_header([line])) and not header.columns.missing:
            return read_table(lines, header, options)
    if all(raw.startswith(b"#") for _, _, raw in head):
        return read_json(lines, options)
    if header := find_header(head):
        names = ", ".join(header.names)
        problem = f"line {header.line} has no column for {header.columns.missing}"
        raise UnknownFormat(f"{problem}, among {names!r:.200}")
    raise UnknownFormat(
        "it is not JSON Lines, WARC, ARC, an access log, or a table whose header names its columns "
        "(url, visitor, visited_at or url, fetched_at, body)"
    )


def _has_events(start: bytes) -> bool:
    """Whether JSON that was found in a folder is meant for us."""
    keys = set(_KEY.findall(start))
    if keys & _OUTPUT_KEYS:
        return False
    if keys >= {b"verdict", b"given_at"}:
        return True
    roles = {found[0] for key in keys if (found := role_of(key.decode(errors="replace")))}
    is_timed = roles & {"fetched_at", "visited_at", "time", "date"} and roles & {"url", "request"}
    return bool(is_timed or roles & {"body", "body_base64", "forget"})
