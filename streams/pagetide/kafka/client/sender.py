"""Sending checked events: keyed, compressed, visits in packs, and no failure passed over."""

import hmac
import threading
from collections import deque
from collections.abc import Callable
from functools import partial

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException, Message
from msgspec.structs import replace

from pagetide.kafka.cluster import Place, plainly
from pagetide.kafka.config import MAX_RECORD_BYTES, KafkaConfig, producer_settings
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.reading import require_topics
from pagetide.kafka.topics import FETCHES, INPUTS, VISITS, partition_for
from pagetide.model.codec import encode_message
from pagetide.model.errors import BadInput
from pagetide.model.events import Event, Feedback, Fetch, Visit
from pagetide.model.outputs import encode_record
from pagetide.model.records import Reject, Source
from pagetide.objects.bodies import Bodies, BodyStoreDown

# A worker's cost is mostly for each message, and hardly falls past this many visits in one.
_PACK_VISITS = 500
_PACK_BYTES = 256 * 1024
# How long a visit waits for others.
_PACK_WAIT_S = 0.05
_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)

OnDelivery = Callable[[Place, int, list[Event]], None]


class DeliveryFailed(KafkaProblem):
    """Kafka did not confirm `events`. They can be sent again: their ids are not hashed yet."""

    def __init__(self, message: str, events: list[Event]) -> None:
        super().__init__(message, events)
        self.events = events

    def __str__(self) -> str:
        return str(self.args[0])


class _Pack:
    def __init__(self) -> None:
        self.visits: list[Event] = []
        self.parts: list[bytes] = []
        self.size = 0


class Sender:
    """Safe to share between threads. `ends` has the offset after the last message delivered.

    A fetch that is sent with its source, and that its topic finds too large, is no failure: it
    comes back in `refused`, with its reject.
    """

    def __init__(
        self,
        config: KafkaConfig,
        hash_key: str | None = None,
        timeout_s: float = 120,
        on_delivery: OnDelivery | None = None,
        bodies: Bodies | None = None,
    ) -> None:
        self._bodies = bodies
        self.ends: dict[Place, int] = {}
        self.refused: deque[tuple[Event, Reject]] = deque()
        self._config = config
        self._counts = require_topics(config, INPUTS)
        self._hash_key = hash_key
        self._on_delivery = on_delivery
        settings = {
            "message.timeout.ms": max(100, int(timeout_s * 1000)),
            # It must take the largest message, and when it is full `send` waits.
            "queue.buffering.max.kbytes": MAX_RECORD_BYTES // 1024,
        }
        with plainly("set up a producer"):
            self._producer = confluent_kafka.Producer(producer_settings(config, settings))
        self._packs: dict[int, _Pack] = {}
        self._failures: list[tuple[str, list[Event]]] = []
        # Delivery reports also run under it, since only its holder polls.
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._timer = threading.Thread(target=self._keep_moving, name="pagetide", daemon=True)
        self._timer.start()

    def send(self, event: Event, source: Source | None = None) -> None:
        """`event` must have been through `to_event`. If this raises, it was not taken."""
        value = encode_message(self._as_sent(event))
        with self._lock:
            if self._closed.is_set():
                raise RuntimeError("the producer is closed")
            self._raise_failures()
            if isinstance(event, Visit):
                self._pack(event, value)
                return
            if not isinstance(event, Fetch):
                self._send_packs()  # what is to be forgotten must not arrive afterwards
            partition = partition_for(event.url, self._counts[FETCHES])
            self._produce(FETCHES, partition, event.url.encode(), value, [event], source)

    def send_reject(self, reject: Reject) -> None:
        with self._lock:
            self._produce("rejects", 0, None, encode_record(reject), [])

    def flush(self) -> None:
        with self._lock:
            self._send_packs()
            # In steps, so that Ctrl-C is heard. Each message fails by itself in the end.
            while self._poll(self._producer.flush, 0.2):
                pass
            self._raise_failures()

    def close(self) -> None:
        with self._lock:
            self._closed.set()
        self._timer.join()
        self.flush()

    def abandon(self) -> None:
        """Close without waiting for what has not been delivered."""
        self._closed.set()
        self._producer.purge(blocking=False)
        self._timer.join()

    def _as_sent(self, event: Event) -> Event:
        if self._bodies and isinstance(event, Fetch):
            try:
                return self._bodies.by_reference(event)
            except BodyStoreDown as problem:
                raise DeliveryFailed(str(problem), [event]) from None
        if self._hash_key is None or isinstance(event, Fetch | Feedback) or event.visitor is None:
            return event
        digest = hmac.digest(self._hash_key.encode(), event.visitor.encode(), "sha256")
        return replace(event, visitor=digest[:16].hex())

    def _pack(self, visit: Visit, value: bytes) -> None:
        partition = partition_for(visit.url, self._counts[VISITS])
        pack = self._packs.get(partition)
        if pack and (len(pack.visits) >= _PACK_VISITS or pack.size + len(value) > _PACK_BYTES):
            self._send_pack(partition)
            pack = None
        if pack is None:
            pack = self._packs[partition] = _Pack()
        pack.visits.append(visit)
        pack.parts.append(value)
        pack.size += len(value)

    def _send_packs(self) -> None:
        for partition in list(self._packs):
            self._send_pack(partition)

    def _send_pack(self, partition: int) -> None:
        pack = self._packs[partition]
        self._produce(VISITS, partition, None, b"[%b]" % b",".join(pack.parts), pack.visits)
        del self._packs[partition]

    def _produce(
        self,
        name: str,
        partition: int,
        key: bytes | None,
        value: bytes,
        events: list[Event],
        source: Source | None = None,
    ) -> None:
        topic, report = self._config.topic(name), partial(self._report, events, source)
        while True:
            try:
                self._producer.produce(topic, value, key, partition, on_delivery=report)
            except BufferError:
                self._poll(self._producer.poll, 0.05)
                continue
            except KafkaException as failure:
                self._failures.append((f"{topic}: {failure.args[0].str()}", events))
            return

    def _poll(self, poll: Callable[[float], int], timeout_s: float) -> int:
        try:
            return poll(timeout_s)
        except KafkaException as failure:
            self._failures.append((failure.args[0].str(), []))
            return 0

    def _report(
        self, events: list[Event], source: Source | None, error: KafkaError | None, message: Message
    ) -> None:
        if error is not None and source and error.code() in _TOO_LARGE:
            why = f"even compressed, it is over the max.message.bytes of {message.topic()}"
            self.refused.append((events[0], Reject.of(BadInput("too_large", why), source, None)))
        elif error is not None:
            self._failures.append((f"{message.topic()}: {error.str()}", events))
        elif events:
            place, offset = (message.topic() or "", message.partition() or 0), message.offset() or 0
            self.ends[place] = max(offset + 1, self.ends.get(place, 0))
            if self._on_delivery:
                self._on_delivery(place, offset, events)

    def _raise_failures(self) -> None:
        if self._failures:
            failures, self._failures = self._failures, []
            events = [event for _, lost in failures for event in lost]
            what = f"{len(events):,} event{'s' * (len(events) != 1)}" if events else "a message"
            raise DeliveryFailed(f"could not deliver {what} to {failures[0][0]}", events)

    def _keep_moving(self) -> None:
        while not self._closed.wait(_PACK_WAIT_S):
            with self._lock:
                self._send_packs()
                self._poll(self._producer.poll, 0)
