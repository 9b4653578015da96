"""The events that earlier runs have read, as sorted hashes in a file.

They go by what the event holds and not by its file, so a log that has grown, or was renamed and
compressed, adds only its new lines.
"""

import shutil
from collections.abc import Callable, Iterable
from operator import attrgetter
from pathlib import Path, PurePath

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from pagetide.model.events import Event, Feedback, Fetch, Forget, Visit
from pagetide.model.records import Reject, Source
from pagetide.model.settings import Settings

_HASH = np.dtype("<u8")
# Folders hold hashes of these fields in this order, so a new field may count only where it is set.
_HASHED: dict[type, Callable[[Event], object]] = {
    Fetch: attrgetter(*"url fetched_at body status content_type truncated category error".split()),
    Visit: attrgetter(*"url visitor visited_at referrer user_agent".split()),
    Feedback: attrgetter(*"url path verdict given_at team scope element_id text".split()),
}
_pack = msgspec.msgpack.Encoder().encode


class Seen:
    """`earlier` is the file of the earlier runs, if any. This run's hashes go to `own`."""

    def __init__(self, earlier: Path | None, own: Path, settings: Settings) -> None:
        has_any = earlier is not None and earlier.stat().st_size
        self._earlier = np.asarray(np.memmap(earlier, _HASH, "r")) if earlier and has_any else None
        self._own = own.open("wb")
        self._seed = xxh3_64_intdigest(settings.visitor_key.encode())

    def hash(self, event: Event | Reject, source: Source) -> int:
        """What has no time of its own is told from its like by its place."""
        if isinstance(event, Reject):
            key: object = event.message, event.original_base64, source.line
        elif isinstance(event, Forget):
            key = event.url, event.visitor, source.line, PurePath(source.file or "").name
        else:
            key = _HASHED[type(event)](event)
        if isinstance(event, Feedback) and event.list:
            key = key, event.list, event.field
        return xxh3_64_intdigest(_pack(key), self._seed)

    def was_read(self, hash_: int) -> bool:
        if self._earlier is None:
            return False
        at = self._earlier.searchsorted(np.uint64(hash_))
        return bool(at < len(self._earlier) and int(self._earlier[at]) == hash_)

    def add(self, hash_: int) -> None:
        self._own.write(hash_.to_bytes(8, "little"))

    def close(self) -> None:
        self._own.close()
        self._earlier = None


def join_seen(path: Path, parts: Iterable[Path]) -> None:
    with path.open("ab") as file:
        for part in parts:
            with part.open("rb") as more:
                shutil.copyfileobj(more, file)
    if path.stat().st_size:
        hashes = np.memmap(path, _HASH, "r+")
        hashes.sort()
        hashes.flush()
