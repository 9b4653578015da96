"""The `rules` topic: a rule's fields as JSON under its key, and a tombstone to delete it."""

import logging
from collections.abc import Iterable
from typing import Any, cast

from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.reading import Received, TopicReader
from pagetide.kafka.topics import RULES
from pagetide.model.codec import load_json
from pagetide.model.names import composed
from pagetide.model.outputs import OutputTopic
from pagetide.rules.rule import Rule, checked_rule

log = logging.getLogger(__name__)


class RuleTopic:
    """`rules` has each rule by its key, with its fields as they were written. It starts with all
    that the topic holds."""

    def __init__(self, config: KafkaConfig) -> None:
        self.rules: dict[str, tuple[Rule, dict[str, Any]]] = {}
        self._name = config.topic(RULES)
        self._reader = TopicReader(config, [cast(OutputTopic, RULES)])
        self._take(self._reader.to_end())

    def poll(self) -> bool:
        """Take in what has arrived, and tell whether there was any."""
        has_news = False
        while messages := self._reader.poll(0.05 if has_news else 0):
            self._take(messages)
            has_news = True
        return has_news

    def close(self) -> None:
        self._reader.close()

    def _take(self, messages: Iterable[Received]) -> None:
        for message in messages:
            key = composed(message.url)
            if not message.value:
                self.rules.pop(key, None)
                continue
            try:
                self.rules[key] = _decoded(key, message.value)
            except ValueError as error:
                place = f"{self._name} at offset {message.offset}"
                log.error("Passing over the rule %r in %s: %r", key, place, str(error))


def _decoded(key: str, value: bytes) -> tuple[Rule, dict[str, Any]]:
    if not isinstance(fields := load_json(value), dict):
        raise ValueError("a rule must be a JSON object")
    fields = {name: field for name, field in fields.items() if field is not None}
    if (rule := checked_rule(fields)).key != key:
        raise ValueError(f"its key must be {rule.key}")
    return rule, fields
