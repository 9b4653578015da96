"""The producer that applications use."""

import atexit
from pathlib import Path
from typing import Self

from pagetide.kafka.client.sender import Sender
from pagetide.kafka.config import KafkaConfig
from pagetide.model.codec import checked
from pagetide.model.events import Event
from pagetide.objects.bodies import Bodies


class Producer:
    """Sends fetches and visits to a deployment. One producer can serve many threads.

    With `hash_key`, each visitor id is replaced by its HMAC before it leaves the process.
    A delivery that Kafka has not confirmed within `timeout_s` has failed. With `body_store`, the
    workers' folder or s3://bucket/path, large bodies are put there and sent by reference.
    """

    def __init__(
        self,
        config: KafkaConfig | None = None,
        *,
        hash_key: str | None = None,
        timeout_s: float = 120,
        body_store: str | Path | None = None,
    ) -> None:
        if hash_key == "":
            raise ValueError("hash_key must not be empty")
        try:
            bodies = None if body_store is None else Bodies(body_store)
        except ValueError as error:
            raise ValueError(f"body_store {error}") from None
        self._sender = Sender(config or KafkaConfig(), hash_key, timeout_s, bodies=bodies)
        atexit.register(self.close)

    def send(self, event: Event) -> None:
        """Queue a Fetch, Visit, Forget or Feedback. This waits only while the queue is full.

        Raises BadInput if the event is not valid, and DeliveryFailed if earlier events were not
        delivered. In both cases this event was not taken, and the producer can go on.
        """
        if not isinstance(event, Event):
            raise TypeError(
                f"expected a Fetch, Visit, Forget or Feedback, not {type(event).__name__}"
            )
        self._sender.send(checked(event))

    def flush(self) -> None:
        """Return once Kafka holds all that was sent, or raise DeliveryFailed."""
        self._sender.flush()

    def close(self) -> None:
        """Flush, and take no more events."""
        atexit.unregister(self.close)
        self._sender.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
