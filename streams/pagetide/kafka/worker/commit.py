"""The commit: one Kafka transaction for each batch of a partition.

docs/operations.md has the same steps, with what a crash at each one does.

1. Fence: on every assignment, before the state is restored, take over the partition's
   transactional id. That ends the last owner's open transaction and shuts it out.
2. Apply a batch to the engine, which writes nothing yet (intake.py).
3. Send the batch's state, input offsets and outputs in one transaction.
4. Commit the transaction. From here on the batch has happened.
5. Write the state to the local database (partition.py).
6. Report the offsets to the consumer group, for people and tools to read (service.py).
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from pagetide.kafka.config import KafkaConfig, producer_settings
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.topics import STATE, TOPICS, worker_group
from pagetide.kafka.worker.record_batches import Cause, Interrupted
from pagetide.kafka.worker.sizes.topic_limits import TopicLimits
from pagetide.kafka.worker.storage.database import Writes

# Also the longest that a worker's open transaction holds up subscribers, if none takes over.
TRANSACTION_TIMEOUT_S = 60
_LAST_WORDS_S = 2.0
_BY_KEY = -1
_MOST_BATCH_BYTES = 1_000_000
# It is no URL, and no key of the state.
_PROD_KEY = b"_prod"
_CAUSES: dict[int, Cause] = {
    KafkaError._FENCED: "fenced",
    KafkaError.PRODUCER_FENCED: "fenced",
    KafkaError.INVALID_PRODUCER_EPOCH: "fenced",
    KafkaError.MSG_SIZE_TOO_LARGE: "too_large",
    KafkaError.RECORD_LIST_TOO_LARGE: "too_large",
}
# No retry mends these.
_HOPELESS = {
    KafkaError.CLUSTER_AUTHORIZATION_FAILED: "check the ACLs",
    KafkaError.TOPIC_AUTHORIZATION_FAILED: "check the ACLs",
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED: "check the ACLs",
    KafkaError.INVALID_TRANSACTION_TIMEOUT: "raise the brokers' transaction.max.timeout.ms",
}


class Outgoing(NamedTuple):
    """A message for the topic with this short name."""

    topic: str
    key: bytes | None
    value: bytes | None
    partition: int = _BY_KEY
    headers: list[tuple[str, str | bytes | None]] | None = None


def transactional_id(config: KafkaConfig, partition: int) -> str:
    """The same for whichever worker has the partition: that is what lets one fence another."""
    return f"{worker_group(config)}-{partition}"


class Transactions:
    """One partition's producer. Its calls block, and after a failure it is of no more use."""

    def __init__(
        self, config: KafkaConfig, partition: int, limits: TopicLimits | None = None
    ) -> None:
        self.limits = limits = limits or TopicLimits()
        self._partition = partition
        self._topics = {name: config.topic(name) for name in TOPICS}
        self._abandoned = threading.Event()
        self._changelog_end = 0
        self._producer = Producer(
            producer_settings(
                config,
                {
                    "transactional.id": transactional_id(config, partition),
                    "transaction.timeout.ms": TRANSACTION_TIMEOUT_S * 1000,
                    # The commit flushes, so lingering only saves requests. The batch is bounded.
                    "linger.ms": 100,
                    # A topic's limit is on a batch of messages.
                    "batch.size": min(_MOST_BATCH_BYTES, *map(limits.room, limits.sizes)),
                    "queue.buffering.max.messages": 0,
                    "queue.buffering.max.kbytes": 2**31 - 1,
                    "retry.backoff.ms": 10,
                    "reconnect.backoff.max.ms": 1000,
                },
            )
        )

    def fence(self) -> None:
        """Step 1."""
        with self._explained("start transactions"):
            self._insist(self._producer.init_transactions)

    def send(self, writes: Writes, messages: Sequence[Outgoing]) -> None:
        """Step 3. `writes` must not be empty."""
        produce, topics = self._producer.produce, self._topics
        changelog, partition = topics[STATE], self._partition
        *others, last = writes.items()
        with self._explained("send a batch"):
            self._producer.begin_transaction()
            for key, value in others:
                produce(changelog, value, key, partition)
            produce(changelog, last[1], last[0], partition, on_delivery=self._note_end)
            for out in messages:
                produce(topics[out.topic], out.value, out.key, out.partition, headers=out.headers)

    def commit(self) -> int:
        """Step 4. Returns the changelog offset that follows the batch's state."""
        with self._explained("commit a batch"):
            self._insist(self._producer.commit_transaction)
        return self._changelog_end

    def prod(self, partitions: int) -> None:
        """Write to this partition's share of the compacted topics, so that Kafka closes their
        segments when they are due. The write is aborted, so no subscriber sees it."""
        with self._explained("prod the compacted topics"):
            self._producer.begin_transaction()
            for topic, number in self.limits.compacted:
                if number % partitions == self._partition:
                    self._producer.produce(topic, None, _PROD_KEY, number)
            # An abort drops what has not been sent.
            while self._producer.flush(1) and not self._abandoned.is_set():
                pass
            self._insist(self._producer.abort_transaction)

    def last_words(self, writes: Writes) -> None:
        """After a failure: try to commit these in place of the open batch."""
        with suppress(KafkaException):
            self._producer.abort_transaction(_LAST_WORDS_S)
        with suppress(KafkaProblem, Interrupted):
            self.send(writes, [])
            self.commit()

    def abandon(self) -> None:
        """Make a call that waits for the brokers give up. Safe from any thread."""
        self._abandoned.set()

    def close(self) -> None:
        """Drop the producer, without sending what a failed batch has left in it."""
        if not hasattr(self, "_producer"):
            return
        with suppress(KafkaException):  # a fenced producer raises on every call
            self._producer.purge(blocking=False)
            self._producer.poll(0)
        del self._producer

    def _note_end(self, error: KafkaError | None, message: Message) -> None:
        if error is None and (offset := message.offset()) is not None and offset >= 0:
            self._changelog_end = offset + 1

    def _insist(self, call: Callable[[float], object]) -> None:
        """Calls that time out can be resumed, so short ones keep the wait open to `abandon`."""
        deadline = time.monotonic() + TRANSACTION_TIMEOUT_S
        while True:
            try:
                call(1.0)
                return
            except KafkaException as failure:
                over = self._abandoned.is_set() or time.monotonic() > deadline
                if over or not failure.args[0].retriable():
                    raise

    @contextmanager
    def _explained(self, doing: str) -> Iterator[None]:
        try:
            yield
        except KafkaException as failure:
            error: KafkaError = failure.args[0]
            message = f"partition {self._partition} could not {doing}: {error.str()}"
            if advice := _HOPELESS.get(error.code()):
                raise KafkaProblem(f"{message}; {advice}") from None
            raise Interrupted(_CAUSES.get(error.code(), "kafka"), message) from None
