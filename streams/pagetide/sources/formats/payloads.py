"""An archived HTTP payload, as the browser would have had it: unchunked and unpacked."""

import io
import re
import zlib
from collections.abc import Callable, Mapping

import cramjam
import zstandard
from warcio.bufferedreaders import ChunkedDataReader

from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_BODY_BYTES
from pagetide.sources.compression import walk_frames

_MOST_MEMBERS, _SLICE_BYTES = 200_000, 4096
# Browsers pass over a coding that they don't know. These are real ones, which we can't undo.
_UNREAD = ("compress", "x-compress", "sdch", "dcb", "dcz", "aes128gcm")
_CHUNK = re.compile(rb"[0-9a-fA-F]{1,16}[ \t]*(?:;[^\r\n]*)?\r\n")
_LAST_CHUNK = re.compile(rb"(?:^|\r\n)0+[ \t]*(?:;[^\r\n]*)?(?:\r\n(?:[\w-]+:[^\r\n]*\r\n)*)?\s*$")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]")


def decode_payload(
    payload: bytes, headers: Mapping[str, str], limit: int = MAX_BODY_BYTES
) -> tuple[bytes, bool]:
    """The body, and whether it is whole. Crawlers that drive a browser store a decoded body under
    the server's headers, so a coding is undone only where the bytes bear it out."""
    length, sent = headers.get("content-length", "").strip(), len(payload)
    whole, is_as_sent = True, True
    transfer = headers.get("transfer-encoding", "").lower()
    if "chunked" in transfer and _CHUNK.match(payload):
        whole = _LAST_CHUNK.search(payload[-4096:]) is not None
        payload = ChunkedDataReader(io.BytesIO(payload)).read()
    codings = re.findall(r"[\w-]+", f"{headers.get('content-encoding', '')},{transfer}".lower())
    for coding in reversed(codings):
        if not (payload and (coding in _DECODERS or coding in _UNREAD)):
            continue
        try:
            # One byte over the limit, so that the event is rejected and not cut.
            payload, ended = _DECODERS[coding](payload, limit + 1)
            whole &= ended
        except (KeyError, zlib.error, zstandard.ZstdError, cramjam.DecompressionError):
            if _is_text(payload):
                is_as_sent = False
            elif coding == "br" or _is_short(sent, length):
                return b"", False  # Brotli's decoder does not tell a cut stream from a damaged one
            else:
                raise BadInput("bad_field", f"the body can't be decoded as {coding}") from None
    return payload, whole and not (is_as_sent and not transfer and _is_short(sent, length))


def _is_short(size: int, content_length: str) -> bool:
    return content_length.isdecimal() and size < int(content_length[:20])


def _is_text(payload: bytes) -> bool:
    start = payload[:1024]
    return start.startswith((b"\xff\xfe", b"\xfe\xff")) or not _BINARY.search(start)


def _inflate(payload: bytes, most: int, bits: int = zlib.MAX_WBITS | 32) -> tuple[bytes, bool]:
    """In slices, since the decoder copies all that follows a member."""
    body, at = bytearray(), 0
    for _ in range(_MOST_MEMBERS):
        decoder = zlib.decompressobj(bits)
        while at < len(payload) and not decoder.eof and len(body) < most:
            part = payload[at : at + _SLICE_BYTES]
            body += decoder.decompress(part, most - len(body))
            at += len(part) - len(decoder.unused_data)
        if len(body) >= most or not payload.startswith(b"\x1f\x8b", at):
            return bytes(body), decoder.eof
    raise BadInput("too_complex", f"the body is gzip of over {_MOST_MEMBERS:,} members")


def _deflate(payload: bytes, most: int) -> tuple[bytes, bool]:
    try:
        return _inflate(payload, most)
    except zlib.error:
        # Some servers leave zlib's header out. Plain text can pass for the start of such a stream.
        body, ended = _inflate(payload, most, -zlib.MAX_WBITS)
        if not ended and _is_text(payload):
            raise
        return body, ended


def _brotli(payload: bytes, most: int) -> tuple[bytes, bool]:
    def within(size: int) -> bytes:
        body = bytearray(size)
        return bytes(body[: cramjam.brotli.decompress_into(payload, body)])

    try:
        return within(min(32 * len(payload), most)), True
    except cramjam.DecompressionError:
        return within(most), True


def _zstd(payload: bytes, most: int) -> tuple[bytes, bool]:
    reader = zstandard.ZstdDecompressor().stream_reader(payload, read_across_frames=True)
    body = reader.read(most)
    return body, len(body) >= most or walk_frames(io.BytesIO(payload))[0]


_DECODERS: dict[str, Callable[[bytes, int], tuple[bytes, bool]]] = {
    "gzip": _inflate,
    "x-gzip": _inflate,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
