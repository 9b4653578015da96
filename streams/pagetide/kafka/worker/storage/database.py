"""The local copy of the state: one RocksDB database for each partition.

The changelog is the truth. A copy that is damaged, or too old to catch up, is thrown away.
"""

import fcntl
import logging
import os
import shutil
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

import rocksdict

from pagetide.engine.state.store import DRIVER_PREFIX
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.topics import TOMBSTONE_LIFE_S
from pagetide.kafka.worker.record_batches import Interrupted
from pagetide.kafka.worker.storage import parts
from pagetide.model.limits import MIB
from pagetide.model.times import DAY

log = logging.getLogger(__name__)

Writes = Mapping[bytes, bytes | None]

# For all partitions together, however many the worker has.
_BLOCK_CACHE_BYTES = 64 * MIB
_WRITE_BUFFERS_BYTES = 64 * MIB
# An older copy could miss tombstones that compaction has dropped, and bring erased data back.
_STALE_AFTER_S = TOMBSTONE_LIFE_S - DAY
# Stored with each write, and only here: the next changelog offset that this copy needs.
_RESTORED = DRIVER_PREFIX + b"restored"
_STAMP = "pagetide-current"


class StateFolder:
    """The worker's `--data` folder, which it holds alone."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.mkdir(0o700, parents=True, exist_ok=True)
            self._lock = (path / "lock").open("a")
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise KafkaProblem(
                f"another worker is using {path}: give each its own --data"
            ) from None
        except OSError as error:
            raise KafkaProblem(f"cannot keep state in {path}: {error.strerror}") from None
        self._options = _options()

    def path_of(self, changelog_id: str, partition: int | str) -> Path:
        """The name ties a copy to one changelog, not to any of the same name."""
        return self._path / f"state-{changelog_id}-{partition}"

    def offsets(self, changelog_id: str) -> dict[int, int]:
        """By partition, how far each copy went when it was last stamped."""
        found = {}
        for path in self._path.glob(self.path_of(changelog_id, "*").name):
            with suppress(OSError, ValueError):
                if not _is_stale(path):
                    found[int(path.name.rpartition("-")[2])] = int((path / _STAMP).read_bytes())
        return found

    def open(self, changelog_id: str, partition: int, changelog_end: int) -> "State":
        path = self.path_of(changelog_id, partition)
        if path.exists():
            try:
                if _is_stale(path):
                    raise Interrupted("corrupt", "it is damaged, or has not been used for days")
                state = State(path, self._options)
                if state.restored <= changelog_end:
                    return state
                state.close()
                raise Interrupted("corrupt", "it is ahead of the changelog")
            except (Interrupted, KafkaProblem) as why:
                log.warning("Restoring %s afresh from the changelog: %s", path, why)
                _remove(path)
        state = State(path, self._options)
        state.stamp()
        return state

    def sweep(self, in_use: Collection[Path]) -> None:
        """Remove the stale copies of partitions that went to other workers."""
        for stamp in self._path.glob(f"state-*/{_STAMP}"):
            if stamp.parent not in in_use and _is_stale(stamp.parent):
                _remove(stamp.parent)


class State:
    """One partition's database. Reads also see `unconfirmed`, the batch being committed.

    It holds the changelog's records. `get` and `scan` give whole values, joined from their parts.
    """

    def __init__(self, path: Path, options: rocksdict.Options) -> None:
        self.path = path
        self.unconfirmed: Writes = {}
        try:
            self._db = rocksdict.Rdict(str(path), options)
        except Exception as error:
            raise self._failure(error) from None
        self.restored = int(self.get(_RESTORED) or 0)

    def get(self, key: bytes, /) -> bytes | None:
        stored = self.record(key)
        return None if stored is None else self._whole(key, stored)

    def record(self, key: bytes) -> bytes | None:
        if key in self.unconfirmed:
            return self.unconfirmed[key]
        try:
            return self._db.get(key)
        except Exception as error:
            raise self._failure(error) from None

    def scan(self, start: bytes, stop: bytes, limit: int, /) -> list[tuple[bytes, bytes]]:
        over = {key: value for key, value in self.unconfirmed.items() if start <= key < stop}
        found: list[tuple[bytes, bytes]] = []
        try:
            # Without the bound, a seek walks over every deleted key that follows the range.
            bounds = rocksdict.ReadOptions()
            bounds.set_iterate_upper_bound(stop)
            cursor = self._db.iter(bounds)
            cursor.seek(start)
            while len(found) < limit and cursor.valid() and (key := cursor.key()) < stop:
                if key not in over and not parts.is_part(key):
                    found.append((key, cursor.value()))
                cursor.next()
            cursor.status()
        except Exception as error:
            raise self._failure(error) from None
        found += [
            (k, value) for k, value in over.items() if not (value is None or parts.is_part(k))
        ]
        return [(key, self._whole(key, stored)) for key, stored in sorted(found)[:limit]]

    def write(self, writes: Writes, restored: int) -> None:
        """Store, as one, what the changelog holds before the offset `restored`."""
        batch = rocksdict.WriteBatch(raw_mode=True)
        for key, value in writes.items():
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        batch.put(_RESTORED, b"%d" % restored)
        try:
            self._db.write(batch)
        except Exception as error:
            raise self._failure(error) from None
        self.restored, self.unconfirmed = restored, {}

    def size(self) -> int:
        names = ("rocksdb.total-sst-files-size", "rocksdb.cur-size-all-mem-tables")
        return sum(self._db.property_int_value(name) or 0 for name in names)

    def stamp(self) -> None:
        """Note that this copy has every tombstone so far, and how far it goes."""
        try:
            (self.path / _STAMP).write_bytes(b"%d" % self.restored)
        except OSError as error:
            raise self._failure(error) from None

    def close(self) -> None:
        # A failed flush loses nothing that the changelog doesn't have.
        with suppress(Exception):
            self._db.close()

    def _whole(self, key: bytes, stored: bytes) -> bytes:
        try:
            return parts.join(key, stored, self.record)
        except parts.MissingPart as error:
            _make_stale(self.path)
            raise Interrupted("corrupt", str(error)) from None

    def _failure(self, error: Exception) -> Exception:
        """rocksdict raises plain exceptions, so only their text tells damage from a full disk."""
        if "Corruption" in str(error) or "No such file" in str(error):
            _make_stale(self.path)
            return Interrupted("corrupt", str(error))
        return KafkaProblem(f"the state in {self.path} can't be used: {error}")


def _options() -> rocksdict.Options:
    blocks = rocksdict.BlockBasedOptions()
    blocks.set_block_cache(rocksdict.Cache(_BLOCK_CACHE_BYTES))
    blocks.set_cache_index_and_filter_blocks(True)
    blocks.set_pin_l0_filter_and_index_blocks_in_cache(True)
    blocks.set_bloom_filter(10, False)
    options = rocksdict.Options(raw_mode=True)
    options.create_if_missing(True)
    options.set_block_based_table_factory(blocks)
    options.set_write_buffer_manager(rocksdict.WriteBufferManager(_WRITE_BUFFERS_BYTES, False))
    options.set_write_buffer_size(16 * MIB)
    options.set_compression_type(rocksdict.DBCompressionType.lz4())
    options.set_max_open_files(128)
    options.set_keep_log_file_num(2)
    options.set_max_log_file_size(MIB)
    return options


def _is_stale(path: Path) -> bool:
    try:
        return time.time() - (path / _STAMP).stat().st_mtime > _STALE_AFTER_S
    except OSError:
        return True


def _make_stale(path: Path) -> None:
    with suppress(OSError):
        os.utime(path / _STAMP, (0, 0))


def _remove(path: Path) -> None:
    _make_stale(path)  # so that a crash halfway leaves nothing that looks usable
    try:
        shutil.rmtree(path)
    except OSError as error:
        raise KafkaProblem(f"cannot remove {path}: {error.strerror}") from None
