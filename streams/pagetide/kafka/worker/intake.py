"""Step 2 of the commit: each event goes to the engine, to its own partition or to `rejects`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec
from zstandard import ZstdError

from pagetide.engine.shard import Shard
from pagetide.engine.state.schema import SITE_REPORT
from pagetide.engine.state.store import NewerFormat, Store
from pagetide.kafka.input_topics import InputTopic
from pagetide.kafka.topics import SITE_REPORTS, SUMMARIES, input_of, partition_for
from pagetide.kafka.worker.commit import Outgoing
from pagetide.kafka.worker.faults import FaultGuard
from pagetide.kafka.worker.inputs.feed import Fed
from pagetide.kafka.worker.inputs.positions import position_key
from pagetide.kafka.worker.inputs.read_ahead import ReadAhead
from pagetide.kafka.worker.sizes import pieces
from pagetide.kafka.worker.sizes.capping import encode_within
from pagetide.kafka.worker.sizes.topic_limits import TopicLimits
from pagetide.model.codec import dump_json, encode_event, encode_message, split_message, to_event
from pagetide.model.errors import BadInput
from pagetide.model.events import Event, Fetch
from pagetide.model.limits import MIB
from pagetide.model.outputs import Output
from pagetide.model.records import Alert, Notice, Reject, Source
from pagetide.objects.bodies import with_body
from pagetide.sites.reports import SiteReport

_FORWARDED_PACK_BYTES = MIB // 2


class Changes(NamedTuple):
    """What one transaction carries. `counts` are for the metrics, by kind and label."""

    writes: dict[bytes, bytes | None]
    messages: list[Outgoing]
    counts: Counter[tuple[str, str]]


class Intake:
    """Gathers one partition's batch, in messages that fit their topics."""

    def __init__(
        self,
        shard: Shard,
        store: Store,
        partition: int,
        partitions: int,
        guard: FaultGuard,
        limits: TopicLimits,
        bodies: ReadAhead | None = None,
    ) -> None:
        self._bodies = bodies
        self._positions: dict[bytes, bytes | None] = {}
        self._pieces = pieces.Pieces(store, partitions)
        self._limits = limits
        self._shard = shard
        self._partition = partition
        self._partitions = partitions
        self._guard = guard
        self._messages: list[Outgoing] = []
        self._counts: Counter[tuple[str, str]] = Counter()
        self._bytes = 0

    @property
    def pending_bytes(self) -> int:
        return self._bytes + self._pieces.pending_bytes + self._shard.pending_bytes

    def take(
        self, topic: str, source: Source, raw: bytes, now: float, refusal: BadInput | None = None
    ) -> None:
        """One message of the topic with the short name `topic`. With a `refusal` it is rejected."""
        if pieces.is_piece(raw):
            try:
                if (whole := self._pieces.add(topic, raw)) is None:
                    return
                raw, sender, offset = whole
                # There `resend` finds it in one piece.
                source = source if offset < 0 else Source(source.topic, sender, offset)
            except BadInput as error:
                refusal = error
        if refusal:
            self._reject(refusal, source, raw or None)
        elif topic == SITE_REPORTS:
            self._take_report(source, raw, now)
        else:
            self._take_events(topic, source, raw, now)

    def relay(self, inputs: Mapping[str, InputTopic], fed: Fed) -> None:
        """Send the events of other programs' topics on to our own, in our form. Those of this
        partition go that way too, so that all that can go wrong with one happens there."""
        for source, raw in fed.messages:
            try:
                items = split_message(raw)
            except BadInput as error:
                self._reject(error, source, raw)
                continue
            for item in items:
                try:
                    event = _checked(item, inputs[source.topic or ""].event)
                    value = encode_message(event)
                except BadInput as error:
                    self._reject(error, source, _as_json(item) if len(items) > 1 else raw)
                    continue
                home = partition_for(event.url, self._partitions)
                self._counts["forwarded", source.topic or ""] += 1
                self._pass_on(input_of(event), event.url.encode(), value, home)
        for place, position in fed.positions.items():
            self._positions[position_key(place)] = msgspec.json.encode(position)

    def drain(self) -> Changes:
        batch = self._shard.drain()
        self._messages += map(self._outgoing, batch.outputs)
        for report in batch.reports:
            key, value = report.site.encode(), SITE_REPORT.encode(report)
            for home in self._homes(report):
                self._pass_on(SITE_REPORTS, key, value, home)
        messages, counts = self._messages, self._counts
        self._messages, self._counts, self._bytes = [], Counter(), 0
        if batch.summary is not None:
            messages.append(Outgoing(SUMMARIES, b"%d" % self._partition, batch.summary))
        counts.update({("events", kind): count for kind, count in batch.counts.items()})
        for _, _, record in batch.outputs:
            if isinstance(record, Alert):
                counts["alerts", record.type] += 1
            elif isinstance(record, Notice):
                counts["notices", record.type] += 1
            elif isinstance(record, Reject):
                counts["rejects", record.reason] += 1
        positions, self._positions = self._positions, {}
        return Changes(batch.writes | self._pieces.drain() | positions, messages, counts)

    def _take_events(self, topic: str, source: Source, raw: bytes, now: float) -> None:
        try:
            items = split_message(raw)
        except BadInput as error:
            self._reject(error, source, raw)
            return
        packed = len(items) > 1
        fault: BaseException | None = None
        strays: dict[int, list[Event]] = defaultdict(list)
        for item in items:
            try:
                event = _checked(item)
                home = partition_for(event.url, self._partitions)
                if home == self._partition:
                    self._shard.apply(self._whole(event, source), now)
                else:
                    strays[home].append(event)
            except BadInput as error:
                # Only the bad item of a pack, so that sending it again repeats none of the rest.
                self._reject(error, source, _as_json(item) if packed else raw)
                if error.reason == "internal":
                    fault = error.__cause__ or error
        for home, events in strays.items():
            self._counts["forwarded", topic] += len(events)
            for value in _packs(events) if packed else (raw,):
                self._pass_on(topic, events[0].url.encode(), value, home, source.offset or 0)
        self._guard.note(source, fault)

    def _whole(self, event: Event, source: Source) -> Event:
        if self._bodies and isinstance(event, Fetch) and event.body_ref:
            return with_body(event, self._bodies.read(source, event.body_ref))
        return event

    def _homes(self, report: SiteReport) -> list[int]:
        """Feedback for a site goes wherever its pages may be. This partition has it already."""
        if report.marks is None:
            return [partition_for(report.site, self._partitions)]
        return [number for number in range(self._partitions) if number != self._partition]

    def _take_report(self, source: Source, raw: bytes, now: float) -> None:
        fault = None
        try:
            self._shard.apply_report(_as_report(raw), now)
        except BadInput as error:
            self._reject(error, source, raw)
            fault = (error.__cause__ or error) if error.reason == "internal" else None
        self._guard.note(source, fault)

    def _reject(self, error: BadInput, source: Source, original: bytes | None) -> None:
        self._counts["rejects", error.reason] += 1
        # One key for each input partition keeps its rejects in order, for sending them again.
        key = f"{source.topic}:{source.partition}"
        self._add(self._outgoing(Output("rejects", key, Reject.of(error, source, original))))

    def _pass_on(self, topic: str, key: bytes, value: bytes, home: int, offset: int = -1) -> None:
        for piece in pieces.cut(value, self._limits.room(topic, key), self._partition, offset):
            self._add(Outgoing(topic, key, piece, home))

    def _outgoing(self, output: Output) -> Outgoing:
        key, record = output.url.encode(), output.value
        room = self._limits.room(output.topic, key)
        message = Outgoing(
            output.topic, key, None if record is None else encode_within(record, room)
        )
        if not isinstance(record, Alert):
            return message
        # Empty where there is none: some clients can't read a header that is null.
        names = {"type": record.type, "rule": record.rule, "team": record.team}
        return message._replace(headers=[(name, value or "") for name, value in names.items()])

    def _add(self, message: Outgoing) -> None:
        self._messages.append(message)
        self._bytes += len(message.value or b"")


def _checked(item: object, read: Callable[[object], Event] = to_event) -> Event:
    try:
        return read(item)
    except BadInput:
        raise
    except Exception as fault:
        raise BadInput("internal", f"a fault in pagetide: {type(fault).__name__}") from fault


def _as_report(raw: bytes) -> SiteReport:
    # Text begins with what would read as a far later format, and must not stop the worker.
    try:
        return SITE_REPORT.decode(raw)
    except (ValueError, IndexError, ZstdError, NewerFormat):
        raise BadInput("not_an_event", "not a site report that this release can read") from None


def _as_json(item: object) -> bytes | None:
    with suppress(TypeError):  # JSON can be read that is too deep to be written
        return dump_json(item)
    return None


def _packs(events: list[Event]) -> Iterator[bytes]:
    """JSON arrays of bounded size: canonical URLs can be longer than those that came."""
    pack: list[bytes] = []
    size = 0
    for encoded in map(encode_event, events):
        if pack and size + len(encoded) > _FORWARDED_PACK_BYTES:
            yield b"[%b]" % b",".join(pack)
            pack, size = [], 0
        pack.append(encoded)
        size += len(encoded)
    yield b"[%b]" % b",".join(pack)
