"""A snapshot in few bytes: compressed whole, or against another version of its page.

Kept versions hold these bytes, so a change here, in relative.py or to Snapshot's fields needs a
new `v` in VersionPart. A field may be added last, with a default.
"""

import msgspec
import zstandard

from pagetide.engine.state.relative import from_relative, to_relative
from pagetide.page.snapshot import Snapshot

_LEVEL = 6


def flatten(page: Snapshot) -> bytes:
    return msgspec.msgpack.encode(to_relative(page))


def pack(flat: bytes, base: bytes | None = None) -> bytes:
    """`base` is another version as `pack` gave it with no base."""
    compressor = zstandard.ZstdCompressor(_LEVEL, _dictionary(base), write_checksum=True)
    return compressor.compress(flat)


def unpack(packed: bytes, base: bytes | None = None) -> Snapshot:
    """Raises ValueError if the two don't belong together."""
    try:
        flat = zstandard.ZstdDecompressor(_dictionary(base)).decompress(packed)
    except zstandard.ZstdError as error:
        raise ValueError(str(error)) from None
    return from_relative(msgspec.msgpack.decode(flat, type=Snapshot))


def _dictionary(base: bytes | None) -> zstandard.ZstdCompressionDict | None:
    if base is None:
        return None
    return zstandard.ZstdCompressionDict(zstandard.decompress(base), zstandard.DICT_TYPE_RAWCONTENT)
