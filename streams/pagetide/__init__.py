"""Find the changes that matter on web pages, from their history and their audience.

The names here are the whole public interface. Every module below is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pagetide.describe.compare import compare
    from pagetide.engine.embedded import Engine
    from pagetide.kafka.client.producer import Producer
    from pagetide.kafka.client.rules import Rules
    from pagetide.kafka.client.sender import DeliveryFailed
    from pagetide.kafka.client.subscriber import Subscriber, TopicSubscriber
    from pagetide.kafka.config import KafkaConfig
    from pagetide.kafka.errors import KafkaProblem
    from pagetide.model.errors import BadInput
    from pagetide.model.events import Feedback, Fetch, Forget, Visit
    from pagetide.model.outputs import to_json
    from pagetide.model.passages import DeletedPassage, Passage
    from pagetide.model.records import (
        Alert,
        AlertElement,
        Change,
        ItemChange,
        ItemField,
        ItemRecord,
        Notice,
    )
    from pagetide.model.settings import Settings
    from pagetide.model.urls import canonical_url

__all__ = [
    "Alert",
    "AlertElement",
    "BadInput",
    "Change",
    "DeletedPassage",
    "DeliveryFailed",
    "Engine",
    "Feedback",
    "Fetch",
    "Forget",
    "ItemChange",
    "ItemField",
    "ItemRecord",
    "KafkaConfig",
    "KafkaProblem",
    "Notice",
    "Passage",
    "Producer",
    "Rules",
    "Settings",
    "Subscriber",
    "TopicSubscriber",
    "Visit",
    "canonical_url",
    "compare",
    "to_json",
]

# Loaded on first use, so that a producer does not pay for the parser, nor `analyze` for Kafka.
_HOMES = {
    "describe.compare": ["compare"],
    "engine.embedded": ["Engine"],
    "kafka.client.producer": ["Producer"],
    "kafka.client.rules": ["Rules"],
    "kafka.client.sender": ["DeliveryFailed"],
    "kafka.client.subscriber": ["Subscriber", "TopicSubscriber"],
    "kafka.config": ["KafkaConfig"],
    "kafka.errors": ["KafkaProblem"],
    "model.errors": ["BadInput"],
    "model.events": ["Feedback", "Fetch", "Forget", "Visit"],
    "model.outputs": ["to_json"],
    "model.passages": ["DeletedPassage", "Passage"],
    "model.records": [
        "Alert",
        "AlertElement",
        "Change",
        "ItemChange",
        "ItemField",
        "ItemRecord",
        "Notice",
    ],
    "model.settings": ["Settings"],
    "model.urls": ["canonical_url"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
