"""Taking the head of an answer as browsers do, where aiohttp would refuse it whole."""

import re
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

_END = re.compile(rb"\r?\n\r?\n")
_FIELD = re.compile(rb"([\w!#$%&'*+.^`|~-]+)[ \t]*:[ \t]*(.*)", re.DOTALL)
_IS_INTERIM = re.compile(rb"HTTP/\S+ +1")
_LONGEST_HEAD = 1024 * 1024


def mended(head: bytes) -> bytes:
    r"""Without the lines that are no field, and with one length or coding.

    >>> mended(b"HTTP/1.1 200 OK\nJunk\nContent-Length : 2\nContent-Length: 2, 2")
    b'HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n'
    """
    status, *lines = re.split(rb"\r?\n(?![ \t])", head.lstrip(b"\r\n"))
    fields: dict[tuple[bytes, bytes], None] = {}
    for found in filter(None, map(_FIELD.fullmatch, lines)):
        name, value = found[1].lower(), re.sub(rb"[\0\r\n]+", b" ", found[2]).strip()
        # Lengths that disagree are kept, and refused as browsers refuse them.
        for each in value.split(b",") if name == b"content-length" else [value]:
            fields[name, each.strip()] = None
    is_chunked = any(n == b"transfer-encoding" and b"chunked" in v.lower() for n, v in fields)
    unwanted = (b"transfer-encoding", b"content-length" * is_chunked)
    kept = [b"%b: %b" % field for field in fields if field[0] not in unwanted]
    return b"\r\n".join([status, *kept, *[b"transfer-encoding: chunked"] * is_chunked, b"", b""])


class _Handler(ResponseHandler):
    # What has come of a head, or None once that is passed on.
    _head: bytes | None = None

    def set_response_params(self, **parameters: Any) -> None:
        self._head = b""
        super().set_response_params(**parameters)

    def data_received(self, data: bytes) -> None:
        while self._head is not None and data:
            seen, self._head = len(self._head), self._head + data
            if end := _END.search(self._head, max(seen - 3, 0)):
                head, data = mended(self._head[: end.start()]), self._head[end.end() :]
                self._head = b"" if _IS_INTERIM.match(head) else None
                super().data_received(head)
            elif len(self._head) > _LONGEST_HEAD:
                data, self._head = self._head, None
            else:
                return
        if self._head is None:
            super().data_received(data)


class TolerantConnector(aiohttp.TCPConnector):
    """aiohttp has no public way to do this. A test fails if its `_factory` is no longer used."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        handler: type[ResponseHandler] = _Handler
        self._factory = partial(handler, loop=self._loop)
