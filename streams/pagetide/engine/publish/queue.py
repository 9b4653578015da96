"""The pages whose profiles are still to be published. It is stored, so a restart loses none."""

from collections import deque
from collections.abc import Iterator

from pagetide.engine.state.records import Records
from pagetide.engine.state.schema import ID_BYTES, QUEUE

# A profile is due this long before it must be readable.
_SPARE_S = 15.0
_MOST_IN_ENTRY = 100
_READ_AT_ONCE = 10_000


class Queue:
    """The events that a page has while it waits share one profile."""

    def __init__(self, records: Records, every_s: float) -> None:
        self._records, self._delay_s = records, every_s - _SPARE_S
        self._entries: deque[tuple[float, bytes, list[bytes]]] = deque()
        self._fresh: list[bytes] = []
        self._fresh_since = 0.0
        self._serial = 0
        key = b""
        while stored := records.scan(QUEUE, key, _READ_AT_ONCE):
            for key, ids in stored:
                pages = [ids[at : at + ID_BYTES] for at in range(0, len(ids), ID_BYTES)]
                self._entries.append((0.0, key, pages))
                self._serial = int.from_bytes(key[len(QUEUE) :])
        self._waiting = {id_ for _, _, pages in self._entries for id_ in pages}

    def __contains__(self, id_: bytes) -> bool:
        return id_ in self._waiting

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, id_: bytes, now: float) -> None:
        if id_ not in self._waiting:
            self._waiting.add(id_)
            if not self._fresh:
                self._fresh_since = now
            self._fresh.append(id_)

    def save(self) -> None:
        for at in range(0, len(self._fresh), _MOST_IN_ENTRY):
            self._serial += 1
            key, pages = QUEUE + self._serial.to_bytes(8), self._fresh[at : at + _MOST_IN_ENTRY]
            self._entries.append((self._fresh_since + self._delay_s, key, pages))
            self._records.put_bytes(key, b"".join(pages))
        self._fresh = []
        self._records.keep()

    def take(self, due_by: float) -> Iterator[list[bytes]]:
        """Pages that are due, a few at a time. Each lot that is yielded must be published."""
        self.save()
        while self._entries and self._entries[0][0] <= due_by:
            _, key, pages = self._entries.popleft()
            self._records.put_bytes(key, None)
            self._records.keep()
            self._waiting.difference_update(pages)
            yield pages
