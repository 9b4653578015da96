"""The engine in this process as a pipeline. One thread applies events and commits."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from pagetide.engine.shard import Shard
from pagetide.model.errors import BadInput
from pagetide.model.events import Event, Fetch
from pagetide.model.limits import MIB
from pagetide.model.outputs import Output, OutputTopic
from pagetide.model.records import Reject, Source
from pagetide.model.settings import Settings
from pagetide.model.times import HOUR
from pagetide.services.fetch_hashes import note_hashes
from pagetide.services.local_store import FILE, LocalStore, StoreReader
from pagetide.services.pipeline import Owns
from pagetide.services.running import in_thread

log = logging.getLogger(__name__)

_MOST_WAITING = 32
_BATCH_S, _BATCH_BYTES = 0.1, 8 * MIB
_TICK_S = 0.5
_PROFILES_IN_TICK = 100


class LocalPipeline:
    """`settings` may be replaced at any time."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.settings = settings
        self._path = folder / FILE
        self._store = LocalStore(self._path)
        self._shard, self._applied = Shard(settings, self._store), settings
        # A threading.Event among the events is set once those before it are committed.
        self._waiting: queue.Queue[Event | Reject | threading.Event] = queue.Queue(_MOST_WAITING)
        self._rejects: list[Output] = []
        self._fetches: list[Fetch] = []
        self._ended = threading.Event()

    def send(self, event: Event | Reject) -> None:
        self._put(event)

    def flush(self) -> None:
        self._put(done := threading.Event())
        while not done.wait(_TICK_S):
            self._check()

    def store(self, event: Event) -> None:
        self.send(event)
        self.flush()

    def take_lost(self) -> list[str]:
        return []

    def close(self) -> None:
        self._store.close()

    def read(
        self,
        topics: Sequence[OutputTopic],
        places: Mapping[str, int] = {},
        from_end: bool = False,
    ) -> StoreReader:
        return StoreReader(self._path, topics, places, from_end)

    def share(
        self, work: Callable[[], str], tell: Callable[[Owns], None], stop: threading.Event
    ) -> None:
        tell(lambda host: True)
        stop.wait()

    async def run(self) -> None:
        await in_thread(self._work)

    def _work(self, stop: threading.Event) -> None:
        ticked_at = trimmed_at = -HOUR
        try:
            while not (stop.is_set() and self._waiting.empty()):
                if self.settings is not self._applied:
                    self._applied = self.settings
                    self._shard = Shard(self._applied, self._store)
                flushes = self._take_batch()
                self._commit()
                for done in flushes:
                    done.set()
                if time.monotonic() - ticked_at >= _TICK_S:
                    # With no broker to spare, profiles and hints need not wait for further events.
                    self._shard.settle(time.time(), _PROFILES_IN_TICK)
                    self._commit()
                    self._shard.tick(time.time())
                    self._commit()
                    ticked_at = time.monotonic()
                if time.monotonic() - trimmed_at >= HOUR:
                    self._store.trim()
                    trimmed_at = time.monotonic()
        finally:
            self._ended.set()

    def _take_batch(self) -> list[threading.Event]:
        deadline = None
        with suppress(queue.Empty):
            while self._shard.pending_bytes < _BATCH_BYTES:
                wait_s = _TICK_S if deadline is None else deadline - time.monotonic()
                if wait_s <= 0:
                    break
                item = self._waiting.get(timeout=wait_s)
                if isinstance(item, threading.Event):
                    return [item]
                deadline = deadline or time.monotonic() + _BATCH_S
                if isinstance(item, Reject):
                    self._rejects.append(Output("rejects", "", item))
                else:
                    self._apply(item)
        return []

    def _apply(self, event: Event) -> None:
        try:
            self._shard.apply(event, time.time())
            if isinstance(event, Fetch):
                self._fetches.append(event)
        except BadInput as error:
            log.warning("%s: %s", event.url, error.message)
            self._rejects.append(Output("rejects", event.url, Reject.of(error, Source(), None)))
            if isinstance(event, Fetch) and event.body:
                # Its changes can't be seen, and whoever waits for them must hear of that.
                self._apply(replace(event, body="", status=0, error=error.message))

    def _commit(self) -> None:
        batch = self._shard.drain()
        batch.outputs.extend(self._rejects)
        self._rejects.clear()
        note_hashes(batch.outputs, self._fetches, self._path)
        self._fetches.clear()
        if batch.writes or batch.outputs:
            self._store.commit(batch)

    def _put(self, item: Event | Reject | threading.Event) -> None:
        while True:
            self._check()
            with suppress(queue.Full):
                return self._waiting.put(item, timeout=_TICK_S)

    def _check(self) -> None:
        if self._ended.is_set():
            raise RuntimeError("the engine has stopped")
