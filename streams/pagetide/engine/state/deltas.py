"""A delta: bytes compressed by zstd with an earlier form of them, the base, as the dictionary.

Patches to stored records and kept versions are both deltas.

>>> base = bytes(range(256)) * 4
>>> delta = compress(base + b"more", base)
>>> len(delta) < 40, expand(delta, base) == base + b"more"
(True, True)
"""

import zstandard

_LEAST_WINDOW_BITS, _MOST_WINDOW_BITS = 17, 27


def compress(data: bytes, base: bytes = b"", level: int = 3) -> bytes:
    # The level's own tables would forget most of a large base.
    bits = min(max((len(base) + len(data)).bit_length(), _LEAST_WINDOW_BITS), _MOST_WINDOW_BITS)
    settings = zstandard.ZstdCompressionParameters.from_level(
        level, window_log=bits, hash_log=bits - 3, chain_log=bits - 3, write_checksum=1
    )
    compressor = zstandard.ZstdCompressor(compression_params=settings, dict_data=_dictionary(base))
    return compressor.compress(data)


def expand(delta: bytes, base: bytes = b"") -> bytes:
    """Raises ZstdError with another base than its own, which the checksum shows."""
    return zstandard.ZstdDecompressor(_dictionary(base)).decompress(delta)


def is_worthwhile(delta_bytes: int, base_bytes: int, writes: int, written_bytes: int) -> bool:
    """Deltas grow as the data drifts from its base. One is written for as long as it lowers the
    mean size of the `writes` since the base, the base included. After that a new base is cheaper.

    >>> is_worthwhile(300, 1000, 3, 1300), is_worthwhile(400, 1000, 5, 1900)
    (True, False)
    """
    return delta_bytes * writes <= written_bytes and 2 * delta_bytes <= base_bytes


def _dictionary(base: bytes) -> zstandard.ZstdCompressionDict | None:
    return zstandard.ZstdCompressionDict(base, zstandard.DICT_TYPE_RAWCONTENT) if base else None
