"""Temporary storage: a file of blobs, and a sort that is not bound by memory.

The files have no name, so they go when the last process closes them, however it ends. They are read
by position, so forked processes can share them.
"""

import heapq
import os
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import zstandard

from pagetide.model.limits import MIB
from pagetide.sources.reading import InputError

# Offset, length, and whether the bytes are compressed.
Blob = tuple[int, int, bool]
# Time and serial number, which order it; then URL, file, line, kind and data.
Entry = tuple[float, int, str, int, int, str, Any]

_RUN_BYTES = 24 * MIB
_BLOCK_BYTES = 128 * 1024
# With the block size, this bounds the memory of a merge.
_RUNS_MERGED_AT_ONCE = 64
_pack = msgspec.msgpack.Encoder().encode
_unpack_block = msgspec.msgpack.Decoder(list[Entry]).decode


class Spool:
    """Past `plain_bytes`, it spends the time to compress what it is given."""

    def __init__(self, plain_bytes: int = 0) -> None:
        self._file = tempfile.TemporaryFile(buffering=0, prefix="pagetide-")  # noqa: SIM115
        self._size = 0
        self._plain_bytes = plain_bytes
        self._compress = zstandard.ZstdCompressor(level=1).compress
        self._decompress = zstandard.ZstdDecompressor().decompress

    def put(self, data: bytes) -> Blob:
        offset, compressed = self._size, self._size >= self._plain_bytes
        rest = memoryview(self._compress(data) if compressed else data)
        self._size += len(rest)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            folder = tempfile.gettempdir()
            raise InputError(f"can't sort in {folder}: {error.strerror}; set TMPDIR") from None
        return offset, self._size - offset, compressed

    def get(self, blob: Blob) -> bytes:
        offset, length, compressed = blob
        data = os.pread(self._file.fileno(), length, offset)
        return self._decompress(data) if compressed else data

    def close(self) -> None:
        self._file.close()


class Sorter:
    """Add entries, `finish`, and then iterate over them in order, as often as needed."""

    def __init__(self, run_bytes: int = _RUN_BYTES) -> None:
        self.count = 0
        self._spool = Spool()
        self._run_bytes = run_bytes
        self._held: list[tuple[float, int, bytes]] = []
        self._held_bytes = 0
        # Runs by how many merges they have been through.
        self._tiers: list[list[list[Blob]]] = []

    def add(self, entry: Entry) -> None:
        packed = _pack(entry)
        self.count += 1
        self._held.append((entry[0], entry[1], packed))
        self._held_bytes += len(packed) + 160  # what Python takes to hold it
        if self._held_bytes > self._run_bytes:
            self.finish()

    def finish(self) -> None:
        self._held.sort()
        run = self._write(packed for _, _, packed in self._held)
        self._held, self._held_bytes = [], 0
        for tier in self._tiers:
            tier.append(run)
            if len(tier) < _RUNS_MERGED_AT_ONCE:
                return
            run = self._write(map(_pack, self._merge(tier)))
            tier.clear()
        self._tiers.append([run])

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._merge(run for tier in self._tiers for run in tier))

    def close(self) -> None:
        self._spool.close()

    def _merge(self, runs: Iterable[list[Blob]]) -> Iterable[Entry]:
        return heapq.merge(*map(self._read, runs))

    def _read(self, run: list[Blob]) -> Iterator[Entry]:
        for blob in run:
            yield from _unpack_block(self._spool.get(blob))

    def _write(self, entries: Iterable[bytes]) -> list[Blob]:
        run: list[Blob] = []
        block: list[msgspec.Raw] = []
        size = 0
        for packed in entries:
            if size > _BLOCK_BYTES:
                run.append(self._spool.put(_pack(block)))
                block, size = [], 0
            block.append(msgspec.Raw(packed))
            size += len(packed)
        return [*run, self._spool.put(_pack(block))]
