"""The store as the engine sees it: with its own uncommitted writes, and decoded once."""

from collections import OrderedDict
from typing import Any, TypeVar

from pagetide.engine.state import patches
from pagetide.engine.state.encoding import RecordType, expanded, framed
from pagetide.engine.state.schema import CONTENT, Content
from pagetide.engine.state.store import Store

T = TypeVar("T")

_USUAL_WRITE_BYTES = 240


class StoreFailure(Exception):
    """Carries an error of the store past the handler for faults in the engine's own code."""


class Records:
    """Values that `get` returns are shared: copy one before changing it.

    Writes are staged until `keep` or `undo`, so an event that fails leaves no trace. A store
    with no changelog need not have `writes_patches`, if it has never had it.
    """

    def __init__(self, store: Store, cache_bytes: int, writes_patches: bool = True) -> None:
        self._store, self._writes_patches = store, writes_patches
        self._cache_bytes = cache_bytes
        self._cache: OrderedDict[bytes, tuple[Any, int]] = OrderedDict()
        self._cached_bytes = 0
        # By key: the kind, or None for plain bytes, and the value, or None to delete it.
        self._dirty: dict[bytes, tuple[RecordType[Any] | None, Any]] = {}
        self._staged: dict[bytes, tuple[RecordType[Any] | None, Any]] = {}
        self._large_bytes: dict[bytes, int] = {}
        self._large_total = 0

    def get(self, kind: RecordType[T], id_: bytes = b"") -> T | None:
        key = kind.letter + id_
        value: T | None
        if entry := self._staged.get(key) or self._dirty.get(key):
            value = entry[1]
        elif cached := self._cache.get(key):
            self._cache.move_to_end(key)
            value = cached[0]
        else:
            if kind.is_patched:
                found = patches.read(key, self._read)
            else:
                found = None if (stored := self._read(key)) is None else expanded(stored)
            value = None if found is None else kind.unpack(*found)
            self._remember(key, kind, value, len(found[1]) if found else 0)
        return value

    def copy(self, kind: RecordType[T], id_: bytes = b"") -> T | None:
        value = self.get(kind, id_)
        return None if value is None else kind.copy(value)

    def put(self, kind: RecordType[T], id_: bytes, value: T | None) -> None:
        self._staged[kind.letter + id_] = kind, value

    def get_bytes(self, key: bytes) -> bytes | None:
        entry = self._staged.get(key) or self._dirty.get(key)
        value: bytes | None = entry[1] if entry else self._read(key)
        return value

    def put_bytes(self, key: bytes, value: bytes | None) -> None:
        self._staged[key] = None, value

    def scan(self, prefix: bytes, after: bytes, limit: int) -> list[tuple[bytes, bytes]]:
        """Committed entries under `prefix` whose keys come after `after`. Some may be outdated."""
        start = max(prefix, after + b"\0")
        try:
            return self._store.scan(start, prefix + b"\xff" * 40, limit)
        except Exception as error:
            raise StoreFailure from error

    def uncommitted(self, prefix: bytes) -> list[bytes]:
        return [key for key in self._dirty if key.startswith(prefix)]

    def keep(self) -> None:
        for key, (kind, value) in self._staged.items():
            if kind is CONTENT and value is not None:
                size = _weight(value) // 8
                self._large_total += size - self._large_bytes.get(key, 0)
                self._large_bytes[key] = size
        self._dirty.update(self._staged)
        self._staged.clear()

    def undo(self) -> None:
        self._staged.clear()

    @property
    def pending_bytes(self) -> int:
        return len(self._dirty) * _USUAL_WRITE_BYTES + self._large_total

    def drain(self) -> dict[bytes, bytes | None]:
        writes: dict[bytes, bytes | None] = {}
        for key, (kind, value) in self._dirty.items():
            if kind is None:
                writes[key] = value
                continue
            packed = None if value is None else kind.pack(value)
            if kind.is_patched and self._writes_patches:
                writes |= patches.write(key, packed, self._read)
            else:
                writes[key] = None if packed is None else framed(packed)
            self._remember(key, kind, value, len(packed or b""))
        self._dirty.clear()
        self._large_bytes, self._large_total = {}, 0
        return writes

    def _read(self, key: bytes) -> bytes | None:
        try:
            return self._store.get(key)
        except Exception as error:
            raise StoreFailure from error

    def _remember(self, key: bytes, kind: RecordType[Any], value: Any, packed_bytes: int) -> None:
        is_content = kind is CONTENT and value is not None
        size = _weight(value) if is_content else 300 + 8 * packed_bytes
        self._cached_bytes += size - self._cache.pop(key, (None, 0))[1]
        self._cache[key] = value, size
        while self._cached_bytes > self._cache_bytes:
            self._cached_bytes -= self._cache.popitem(last=False)[1][1]


def _weight(content: Content) -> int:
    """Roughly the memory that it takes, with its keys and words."""
    page = content.snapshot
    return 5 * sum(map(len, page.texts)) + 480 * len(page.texts) + 230 * len(page.tags)
