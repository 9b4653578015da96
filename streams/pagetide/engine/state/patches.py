"""Storing a large record as a base and a patch, so that a small edit is a small write.

The base is the record as it once was. The patch is the record as it is now, as a delta against the
base. Each patch replaces the last.
"""

import struct
from collections.abc import Callable

from pagetide.engine.state import deltas
from pagetide.engine.state.encoding import FORMAT, expanded, framed
from pagetide.engine.state.schema import PATCH

# The format; and since the base, itself included, the number of writes and their bytes.
_HEADER = struct.Struct("<BIQ")
# A record that is stored in less is not worth a second key.
_LEAST_BASE_BYTES = 1024

Get = Callable[[bytes], bytes | None]


def read(key: bytes, get: Get) -> tuple[int, bytes] | None:
    """A record's format and its MessagePack."""
    if (base := get(key)) is None:
        return None
    version, packed = expanded(base)
    if len(base) < _LEAST_BASE_BYTES or (patch := get(PATCH + key)) is None:
        return version, packed
    return patch[0], deltas.expand(patch[_HEADER.size :], packed)


def write(key: bytes, packed: bytes | None, get: Get) -> dict[bytes, bytes | None]:
    """The writes that store a record's MessagePack, or with None delete the record."""
    base = get(key) or b""
    last = get(PATCH + key) if len(base) >= _LEAST_BASE_BYTES else None
    if packed is not None and len(base) >= _LEAST_BASE_BYTES:
        _, writes, spent = _HEADER.unpack_from(last) if last else (FORMAT, 1, len(base))
        patch = deltas.compress(packed, expanded(base)[1])
        if deltas.is_worthwhile(len(patch), len(base), writes, spent):
            return {PATCH + key: _HEADER.pack(FORMAT, writes + 1, spent + len(patch)) + patch}
    whole = None if packed is None else framed(packed)
    return {key: whole, PATCH + key: None} if last else {key: whole}
