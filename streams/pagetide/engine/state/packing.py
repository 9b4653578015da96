"""A kept version in few bytes: compressed whole, or as a delta against another of its page.

The bytes are a snapshot as format 3 stores it. Format 2 lacks only its last field, which a reader
of either does without. Any other layout needs a new `v` in VersionPart.
"""

import msgspec
from zstandard import ZstdError

from pagetide.engine.state import deltas
from pagetide.engine.state.encoding import through_frozen
from pagetide.engine.state.format3 import SnapshotV3
from pagetide.engine.state.relative import from_relative, to_relative
from pagetide.page.snapshot import Snapshot

# Slower than the level of patches, and a fifth smaller: versions are kept for months.
_LEVEL = 6


def pack(page: Snapshot, base: bytes = b"") -> bytes:
    """`base` is another version as `pack` gave it with no base."""
    flat = msgspec.msgpack.encode(to_relative(page))
    return deltas.compress(flat, base and deltas.expand(base), _LEVEL)


def unpack(packed: bytes, base: bytes | None = None) -> Snapshot:
    """Raises ValueError if the two don't belong together."""
    try:
        flat = deltas.expand(packed, deltas.expand(base) if base else b"")
    except ZstdError as error:
        raise ValueError(str(error)) from None
    return from_relative(through_frozen(flat, SnapshotV3, Snapshot))
