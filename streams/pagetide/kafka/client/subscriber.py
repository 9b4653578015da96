"""The subscribers that applications use."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Generic, Literal, Self, TypeVar

import msgspec
from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from pagetide.kafka.client.filters import AlertFilter
from pagetide.kafka.cluster import plainly
from pagetide.kafka.config import KafkaConfig, consumer_settings
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.reading import raise_unless_passing, require_topics
from pagetide.kafka.topics import worker_group
from pagetide.model.events import Forget
from pagetide.model.outputs import COMPACTED, RECORD_TYPES, OutputTopic, Record
from pagetide.model.passages import DeletedPassage
from pagetide.model.records import Alert, AlertType

_LOG = logging.getLogger("pagetide.subscriber")
_POLL_S = 0.2
R = TypeVar("R")


class _RecordVersion(msgspec.Struct):
    v: int


class _Subscription(Generic[R]):
    """A consumer group's way through one output topic. `wanted` gives a record, or None to pass it
    over."""

    def __init__(
        self,
        group: str,
        config: KafkaConfig | None,
        topic: OutputTopic,
        start: str,
        wanted: Callable[[Record | Forget], R | None],
    ) -> None:
        config = config or KafkaConfig()
        if not isinstance(group, str) or group in ("", worker_group(config)):
            raise ValueError("group must be a name of the subscriber's own, such as 'price-watch'")
        if start not in ("beginning", "end"):
            raise ValueError("start must be 'beginning' or 'end'")
        self._name, self._topic, self._wanted = topic, config.topic(topic), wanted
        self._decode = msgspec.json.Decoder(RECORD_TYPES[topic]).decode
        self._handling: Message | None = None
        self._stopped = threading.Event()
        self._closed = self._joined = False
        self._active_at = 0.0
        require_topics(config, [topic])
        settings = {
            "auto.offset.reset": "earliest" if start == "beginning" else "latest",
            # The library commits only what we have stored, which covers alerts filtered out.
            "enable.auto.commit": True,
            "enable.auto.offset.store": False,
            "enable.partition.eof": True,
        }
        with plainly(f"subscribe to {self._topic}"):
            self._consumer = Consumer(consumer_settings(config, group) | settings)
            self._consumer.subscribe([self._topic], on_assign=self._assigned)

    def __iter__(self) -> Iterator[R]:
        return self._records(None)

    def _records(self, idle_s: float | None) -> Iterator[R]:
        self._active_at = time.monotonic()
        while not self._stopped.is_set():
            self._commit()
            with plainly(f"read {self._topic}"):
                message = self._consumer.poll(_POLL_S)
            if message is None:
                quiet_s = time.monotonic() - self._active_at
                if idle_s is not None and self._joined and quiet_s >= idle_s:
                    return
            elif error := message.error():
                raise_unless_passing(error, f"read {self._topic}")
                if error.code() == KafkaError._PARTITION_EOF:
                    self._joined = True
                    self._pass(message, message.offset() or 0)
            else:
                if (found := self._record(message)) and (record := self._wanted(found)):
                    self._handling = message
                    yield record
                else:
                    self._pass(message, (message.offset() or 0) + 1)
                self._active_at = time.monotonic()

    def stop(self) -> None:
        """End the iteration. This may be called from another thread or a signal handler."""
        self._stopped.set()

    def close(self) -> None:
        """Leave the group. A record that was yielded and not committed will come again."""
        self.stop()
        if not self._closed:
            self._closed = True
            self._consumer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None and not self._closed:
                self._commit()
        finally:
            self.close()

    def _assigned(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        # With partitions, quiet counts only once we have seen the end of one.
        self._joined, self._active_at = not partitions, time.monotonic()

    def _record(self, message: Message) -> Record | Forget | None:
        if message.value() is None and self._name in COMPACTED:
            return Forget((message.key() or b"").decode(errors="replace"))
        if message.value() is None and self._name == "passages":
            return DeletedPassage((message.key() or b"").decode(errors="replace"))
        value, place = message.value() or b"", f"{message.partition()}:{message.offset()}"
        try:
            record: Record = self._decode(value)
            return record
        except (msgspec.DecodeError, UnicodeError) as error:
            try:
                msgspec.json.decode(value, type=_RecordVersion)
            except (msgspec.DecodeError, UnicodeError):
                _LOG.warning("passing over %s at %s: it is not a record", self._topic, place)
                return None
            # Going on would commit past it.
            self.close()
            raise KafkaProblem(
                f"can't read the record at {place}; upgrade pagetide: {error}"
            ) from None

    def _pass(self, message: Message, offset: int) -> None:
        place = TopicPartition(self._topic, message.partition() or 0, offset)
        # It fails if the partition has a new owner, who then gets the alert again.
        with suppress(KafkaException):
            self._consumer.store_offsets(offsets=[place])

    def _commit(self) -> None:
        if (message := self._handling) is None:
            return
        self._handling = None
        self._pass(message, (message.offset() or 0) + 1)
        if self._name not in ("alerts", "notices"):
            return  # these come by the thousand, so the library's own commits must do
        try:
            self._consumer.commit(asynchronous=False)
        except KafkaException as failure:
            # The offset stays stored, and the library commits it when it can.
            raise_unless_passing(failure.args[0], "commit")


class Subscriber(_Subscription[Alert]):
    """Yields a deployment's alerts, each at least once. Subscribers of one `group` share them.

    An alert counts as handled, and is committed, when the caller asks for the next one or leaves
    the `with` block without an exception. `start` is where a new group begins. In `urls`, a `*`
    stands for any text. In `teams`, "" stands for the alerts that have no team. `names` and
    `tags` are those of the pages' watches.
    """

    def __init__(
        self,
        group: str,
        config: KafkaConfig | None = None,
        *,
        types: AlertType | Iterable[AlertType] | None = None,
        rules: str | Iterable[str] | None = None,
        teams: str | Iterable[str] | None = None,
        names: str | Iterable[str] | None = None,
        tags: str | Iterable[str] | None = None,
        urls: str | Iterable[str] | None = None,
        min_score: float = 0,
        start: Literal["beginning", "end"] = "beginning",
    ) -> None:
        chosen = AlertFilter(types, rules, urls, min_score, teams, names, tags)

        def wanted(record: Record | Forget) -> Alert | None:
            return record if isinstance(record, Alert) and chosen.passes(record) else None

        super().__init__(group, config, "alerts", start, wanted)

    def alerts(self, idle_s: float | None = None) -> Iterator[Alert]:
        """Until `stop`, or until the topic has been quiet for `idle_s` since we joined."""
        return self._records(idle_s)


class TopicSubscriber(_Subscription[Record | Forget]):
    """Yields the records of any output topic, such as "notices" or "changes", as Subscriber yields
    alerts. On "pages", "outlines" and "recrawl", a Forget stands for a page that was forgotten.
    On "passages", a DeletedPassage stands for a tombstone."""

    def __init__(
        self,
        group: str,
        config: KafkaConfig | None = None,
        *,
        topic: OutputTopic,
        start: Literal["beginning", "end"] = "beginning",
    ) -> None:
        if topic not in RECORD_TYPES:
            raise ValueError(f"topic must be one of {', '.join(RECORD_TYPES)}")
        super().__init__(group, config, topic, start, lambda record: record)

    def records(self, idle_s: float | None = None) -> Iterator[Record | Forget]:
        """Until `stop`, or until the topic has been quiet for `idle_s` since we joined."""
        return self._records(idle_s)
