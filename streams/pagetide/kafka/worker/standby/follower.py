"""Keeping a standby copy at the end of its changelog. It reads only what is committed, and never
writes to Kafka, so it needs no fence."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from pagetide.kafka.config import KafkaConfig, consumer_settings
from pagetide.kafka.reading import raise_unless_passing
from pagetide.kafka.topics import STATE
from pagetide.kafka.worker.record_batches import Interrupted
from pagetide.kafka.worker.storage.database import State
from pagetide.model.limits import MIB

log = logging.getLogger(__name__)

_POLL_S, _RETRY_S, _STAMP_S = 0.1, 2.0, 5.0
_WRITE_BYTES = 2 * MIB
# A copy that was at the end so lately has little to catch up on.
_WARM_S = 5.0
_FETCHING = {
    "enable.partition.eof": True,
    "auto.offset.reset": "error",
    "queued.max.messages.kbytes": 8192,
    "fetch.queue.backoff.ms": 10,
}


class Standby:
    """One partition's, on a thread of its own. `fail` gets what no retry mends."""

    def __init__(
        self,
        config: KafkaConfig,
        number: int,
        open_state: Callable[[], State],
        fail: Callable[[BaseException], object],
    ) -> None:
        self.offset = 0
        self.state: State | None = None
        self._config, self._number = config, number
        self._open_state, self._fail = open_state, fail
        # When it first fell behind since it was last at the end. None while it is there.
        self._behind_since: float | None = -_WARM_S
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_following, name="standby", daemon=True)
        self._thread.start()

    @property
    def is_warm(self) -> bool:
        since = self._behind_since
        return since is None or time.monotonic() < since + _WARM_S

    def stop(self) -> None:
        self._stopping.set()

    def join(self) -> None:
        """After `stop`: until its database is closed."""
        self._thread.join()

    def _keep_following(self) -> None:
        while not self._stopping.is_set():
            try:
                with closing(self._open_state()) as self.state:
                    self._follow(self.state)
            except (Interrupted, KafkaException) as why:
                self._behind_since = -_WARM_S
                log.warning("The standby of partition %d starts again: %s", self._number, why)
                self._stopping.wait(_RETRY_S)
            except Exception as error:
                self._fail(error)
                return

    def _follow(self, state: State) -> None:
        config, self.offset, stamp_at = self._config, state.restored, 0.0
        consumer = Consumer(consumer_settings(config, config.prefix + "standbys", _FETCHING))
        try:
            consumer.assign([TopicPartition(config.topic(STATE), self._number, state.restored)])
            while not self._stopping.is_set():
                self._take(consumer, state)
                if self.is_warm and time.monotonic() > stamp_at:
                    state.stamp()
                    stamp_at = time.monotonic() + _STAMP_S
        finally:
            # The partition's next run does not wait for this.
            threading.Thread(target=consumer.close, daemon=True).start()

    def _take(self, consumer: Consumer, state: State) -> None:
        writes: dict[bytes, bytes | None] = {}
        offset, size, is_at_end = state.restored, 0, False
        while size < _WRITE_BYTES and not is_at_end:
            if (message := consumer.poll(0 if writes else _POLL_S)) is None:
                break
            if (error := message.error()) is None:
                key, value = message.key() or b"", message.value()
                writes[key] = value
                offset, size = (message.offset() or 0) + 1, size + len(key) + len(value or b"")
            elif error.code() == KafkaError._PARTITION_EOF:
                offset, is_at_end = max(offset, message.offset() or 0), True
            elif error.code() != KafkaError.GROUP_AUTHORIZATION_FAILED:
                # Going on could pass over a batch that the library was unable to read.
                raise_unless_passing(error, "follow the changelog")
                raise Interrupted("kafka", error.str())
        writes.pop(b"", None)
        if offset > state.restored:
            state.write(writes, offset)
        self.offset = offset
        if is_at_end:
            self._behind_since = None
        elif writes and self._behind_since is None:
            self._behind_since = time.monotonic()
