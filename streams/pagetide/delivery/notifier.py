"""Taking records in, and keeping one courier at work for each route."""

import logging
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from math import inf

import msgspec

from pagetide.delivery.contents import site_of_record
from pagetide.delivery.courier import Courier, decoded
from pagetide.delivery.queues import MutedCounts, QueuedRecord, Queues
from pagetide.delivery.routes import Deliverable, Route, merged
from pagetide.kafka.errors import KafkaProblem
from pagetide.model.errors import BadInput
from pagetide.model.names import counted
from pagetide.model.outputs import OutputTopic
from pagetide.model.records import Change
from pagetide.pictures.store import Pictures

log = logging.getLogger(__name__)

_IDLE_S = 0.2
_LAST_WAIT_S = 3.0
_AT_ONCE = 500
_decode_change = msgspec.json.Decoder(Change).decode


class _IdAndVersion(msgspec.Struct):
    id: str
    v: int


class Notifier:
    """Each courier has a thread, so a slow receiver holds up no other. `on_fault` is called from
    one that can't go on. Only the records that `heed` wants are taken."""

    def __init__(
        self,
        queues: Queues,
        dashboard: str | None,
        heed: Callable[[Deliverable], bool],
        on_fault: Callable[[Exception], None],
        pictures: Pictures | None = None,
    ) -> None:
        self._queues, self._dashboard, self._on_fault = queues, dashboard, on_fault
        self._heed, self._pictures = heed, pictures
        self._couriers: dict[str, tuple[Courier, threading.Thread, threading.Event]] = {}

    @property
    def has_digests(self) -> bool:
        return any(courier.route.tells_muted for courier, _, _ in self._couriers.values())

    def set_routes(self, routes: Iterable[Route]) -> None:
        wanted, known = merged(routes), self._queues.digest_times()
        for key in self._couriers.keys() - wanted.keys():
            self._couriers.pop(key)[2].set()
        new = [route for key, route in wanted.items() if key not in known]
        for key in known.keys() - wanted.keys():
            self._queues.forget_route(key)
        began_at = time.time()
        for key in self._queues.sizes().keys() - wanted.keys():
            self._hand_over(key, new)
        for route in new:
            # What a corrected receiver is handed goes at once. With only a new time, it waits.
            is_retimed = any(key.startswith(route.receiver.key) for key in known)
            self._queues.set_digest_time(route.key, began_at if is_retimed else time.time())
        for key, route in wanted.items():
            if key in self._couriers:
                self._couriers[key][0].route = route
                continue
            courier = Courier(route, self._queues, self._dashboard, self._pictures)
            stop = threading.Event()
            thread = threading.Thread(target=self._work, args=(courier, stop), daemon=True)
            self._couriers[key] = courier, thread, stop
            thread.start()

    def take(
        self, messages: Iterable[tuple[OutputTopic, bytes]], places: Mapping[str, int]
    ) -> None:
        """Queue records, and note `places` as where the reading goes on."""
        routes = [courier.route for courier, _, _ in self._couriers.values()]
        entries: list[tuple[str, QueuedRecord]] = []
        muted: dict[str, MutedCounts] = defaultdict(Counter)
        for topic, value in messages:
            try:
                if topic == "alerts" or topic == "notices":
                    record = decoded(entry := QueuedRecord(0, topic, value, ""))
                    entry = entry._replace(site=site_of_record(record))
                    if self._heed(record):
                        entries += ((route.key, entry) for route in routes if route.passes(record))
                else:
                    _count_muted(_decode_change(value), routes, muted)
            except (BadInput, ValueError) as error:
                _pass_over(topic, value, error)
        self._queues.add(entries, muted, places, time.time())

    def close(self) -> None:
        """A message that is still on its way is sent again at the next start."""
        deadline = time.monotonic() + _LAST_WAIT_S
        for _, _, stop in self._couriers.values():
            stop.set()
        for _, thread, _ in self._couriers.values():
            thread.join(max(deadline - time.monotonic(), 0))

    def _work(self, courier: Courier, stop: threading.Event) -> None:
        try:
            while not stop.is_set():
                if not courier.step(time.time()):
                    stop.wait(_IDLE_S)
        except Exception as error:
            if not stop.is_set():
                self._on_fault(error)

    def _hand_over(self, key: str, new: list[Route]) -> None:
        """A receiver whose address was corrected is a new one, and must get what was waiting."""
        after = moved = kept = 0
        while entries := self._queues.oldest(key, _AT_ONCE, inf, after):
            after = entries[-1].id
            copies = [(r.key, entry) for entry in entries for r in new if r.passes(decoded(entry))]
            self._queues.add(copies, {}, {}, time.time())
            self._queues.remove(taken := {entry for _, entry in copies})
            moved, kept = moved + len(taken), kept + len(entries) - len(taken)
        if moved:
            log.info("Moved %s from a receiver that is gone to new ones", counted(moved, "message"))
        if kept:
            log.warning("Kept %s for a receiver that no route has", counted(kept, "message"))


def _count_muted(change: Change, routes: list[Route], muted: dict[str, MutedCounts]) -> None:
    for route in routes:
        if route.tells_muted and any(choice.covers(change.url) for choice in route.choices):
            muted[route.key].update((change.url, e.noise) for e in change.elements if e.noise)


def _pass_over(topic: OutputTopic, value: bytes, error: Exception) -> None:
    try:
        is_newer = msgspec.json.decode(value, type=_IdAndVersion).v > 1 and topic != "changes"
    except ValueError:
        is_newer = False
    if is_newer:
        raise KafkaProblem(f"can't read a record of {topic}; upgrade pagetide: {error}")
    log.warning("Passing over a message in %s that is not a record: %s", topic, error)
