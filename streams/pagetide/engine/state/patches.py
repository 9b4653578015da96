"""Storing a large record as a base and a patch, so that a small edit is a small write.

The base is the record as it once was. The patch is the record as it is now, compressed with the
base as its dictionary. Each patch replaces the last, so patches grow as the record drifts, until a
new base is cheaper.
"""

import struct
from collections.abc import Callable

import zstandard

from pagetide.engine.state.schema import FORMAT, PATCH, expanded, framed

# The format; and since the base, itself included, the number of writes and their bytes.
_HEADER = struct.Struct("<BIQ")
# A record that is stored in less is not worth a second key.
_LEAST_BASE_BYTES = 1024
_LEAST_WINDOW_BITS, _MOST_WINDOW_BITS = 17, 27

Get = Callable[[bytes], bytes | None]


def read(key: bytes, get: Get) -> tuple[int, bytes] | None:
    """A record's format and its MessagePack."""
    if (base := get(key)) is None:
        return None
    version, packed = expanded(base)
    if len(base) < _LEAST_BASE_BYTES or (patch := get(PATCH + key)) is None:
        return version, packed
    decompressor = zstandard.ZstdDecompressor(_dictionary(packed))
    return patch[0], decompressor.decompress(patch[_HEADER.size :])


def write(key: bytes, packed: bytes | None, get: Get) -> dict[bytes, bytes | None]:
    """The writes that store a record's MessagePack, or with None delete the record."""
    base = get(key) or b""
    last = get(PATCH + key) if len(base) >= _LEAST_BASE_BYTES else None
    if packed is not None and len(base) >= _LEAST_BASE_BYTES:
        _, writes, spent = _HEADER.unpack_from(last) if last else (FORMAT, 1, len(base))
        patch = _patch(expanded(base)[1], packed)
        # A patch is taken for as long as it lowers the mean size of a write.
        if len(patch) <= min(spent / writes, len(base) / 2):
            return {PATCH + key: _HEADER.pack(FORMAT, writes + 1, spent + len(patch)) + patch}
    whole = None if packed is None else framed(packed)
    return {key: whole, PATCH + key: None} if last else {key: whole}


def _patch(base: bytes, packed: bytes) -> bytes:
    bits = min(max((len(base) + len(packed)).bit_length(), _LEAST_WINDOW_BITS), _MOST_WINDOW_BITS)
    # The checksum would show a patch that met another base than its own.
    settings = zstandard.ZstdCompressionParameters.from_level(
        3, window_log=bits, hash_log=bits - 3, chain_log=bits - 3, write_checksum=1
    )
    compressor = zstandard.ZstdCompressor(compression_params=settings, dict_data=_dictionary(base))
    return compressor.compress(packed)


def _dictionary(base: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(base, zstandard.DICT_TYPE_RAWCONTENT)
