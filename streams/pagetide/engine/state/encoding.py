"""How a record becomes a stored value, and how a value of any format becomes a record again.

A value is one byte (the format, with the top bit set if the rest is compressed) and then
MessagePack. A value of today's format is decoded straight into the live structs. An earlier one
is decoded by that format's frozen structs, and then converted by the names of their fields.
"""

import threading
from typing import Any, Generic, TypeVar

import msgspec
import zstandard

from pagetide.engine.state import format1, format2
from pagetide.engine.state.store import NewerFormat

FORMAT = 3
_COMPRESSED = 0x80
_COMPRESS_FROM = 2048
_pack = msgspec.msgpack.Encoder().encode
T = TypeVar("T")


class _Codecs(threading.local):
    """Making one costs more than using it on a small record, and no two threads may share it."""

    def __init__(self) -> None:
        self.compressor = zstandard.ZstdCompressor(level=1)
        self.decompressor = zstandard.ZstdDecompressor()


_codecs = _Codecs()


def framed(packed: bytes) -> bytes:
    """A record's MessagePack as it is stored."""
    if len(packed) < _COMPRESS_FROM:
        return bytes((FORMAT,)) + packed
    return bytes((FORMAT | _COMPRESSED,)) + _codecs.compressor.compress(packed)


def expanded(stored: bytes) -> tuple[int, bytes]:
    """A stored record's format and its MessagePack."""
    _check(version := stored[0] & ~_COMPRESSED)
    return version, _codecs.decompressor.decompress(stored[1:]) if stored[
        0
    ] & _COMPRESSED else stored[1:]


def _check(version: int) -> None:
    if version > FORMAT:
        raise NewerFormat(f"the state has format {version}, and this release reads up to {FORMAT}")


def through_frozen(packed: bytes, frozen: Any, live: type[T]) -> T:
    """Decode by a frozen type, and give each value to the live field of the same name."""
    return msgspec.convert(msgspec.msgpack.decode(packed, type=frozen), live, from_attributes=True)


class RecordType(Generic[T]):
    """One kind of record. One that `is_patched` is read and written through patches.py."""

    def __init__(self, letter: bytes, type_: type[T], *, is_patched: bool = False) -> None:
        self.letter, self.type, self.is_patched = letter, type_, is_patched
        self._unpack = msgspec.msgpack.Decoder(type_).decode

    def encode(self, value: T) -> bytes:
        return framed(self.pack(value))

    def decode(self, stored: bytes) -> T:
        return self.unpack(*expanded(stored))

    def pack(self, value: T) -> bytes:
        return _pack(value)

    def unpack(self, version: int, packed: bytes) -> T:
        if version == FORMAT:
            return self._unpack(packed)
        _check(version)
        if version == 1:
            packed = format1.upgrade(self.letter, packed)
        return through_frozen(packed, format2.RECORDS[self.letter], self.type)

    def copy(self, value: T) -> T:
        return self._unpack(_pack(value))
