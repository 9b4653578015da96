"""The client for a deployment's live rules."""

import builtins
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Any

from confluent_kafka import KafkaError, Producer

from pagetide.kafka.cluster import REQUEST_TIMEOUT_S, plainly
from pagetide.kafka.config import KafkaConfig, producer_settings
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.reading import require_topics
from pagetide.kafka.rule_topic import RuleTopic
from pagetide.kafka.topics import RULES
from pagetide.model.codec import dump_json
from pagetide.model.names import composed
from pagetide.rules.files import read_tables
from pagetide.rules.rule import checked_rule, rule_key

_LARGEST_RULE = 512 * 1024


class Rules:
    """The live rules of a deployment. Every worker follows them within seconds."""

    def __init__(self, config: KafkaConfig | None = None) -> None:
        self._config = config or KafkaConfig()
        require_topics(self._config, [RULES])

    def apply(
        self, rules: str | Iterable[Mapping[str, Any]], *, prune: bool = False
    ) -> builtins.list[str]:
        """Add or replace rules: the text of a rules file, or a dict for each.

        With `prune`, delete the other live rules of the teams that these belong to, and give their
        keys. A mistake raises ValueError, and then nothing has changed.
        """
        if isinstance(rules, str):
            tables = read_tables(rules)
        else:
            tables = [(checked_rule(fields), dict(fields)) for fields in rules]
        values: dict[str, bytes | None] = {}
        for rule, fields in tables:
            if rule.key in values:
                raise ValueError(f"two rules are named {rule.key!r}")
            values[rule.key] = value = dump_json(fields)
            if len(value) > _LARGEST_RULE:
                raise ValueError(f"the rule {rule.key!r} is over {_LARGEST_RULE} bytes; split it")
        teams, pruned = {rule.team for rule, _ in tables}, []
        if prune:
            live = self._read().rules.values()
            pruned = [rule.key for rule, _ in live if rule.team in teams and rule.key not in values]
        self._send(values | dict.fromkeys(pruned))
        return pruned

    def list(self) -> builtins.list[dict[str, Any]]:
        """Each live rule's fields, as they were applied."""
        return [fields for _, (_, fields) in sorted(self._read().rules.items())]

    def delete(self, name: str, team: str | None = None) -> bool:
        """False if there is no such live rule."""
        key = composed(rule_key(name, team))
        if exists := key in self._read().rules:
            self._send({key: None})
        return exists

    def _read(self) -> RuleTopic:
        with closing(RuleTopic(self._config)) as topic:
            return topic

    def _send(self, values: Mapping[str, bytes | None]) -> None:
        topic, errors = self._config.topic(RULES), builtins.list[KafkaError | None]()
        limits = {
            "message.timeout.ms": int(REQUEST_TIMEOUT_S * 1000),
            "queue.buffering.max.messages": 0,
        }
        with plainly(f"write to {topic}"):
            producer = Producer(producer_settings(self._config, limits))
            for key, value in values.items():
                producer.produce(topic, value, key, on_delivery=lambda e, _: errors.append(e))
            while producer.flush(0.2):
                pass
        if failed := [error for error in errors if error is not None]:
            share = f"{len(failed):,} of {len(values):,} rules"
            raise KafkaProblem(f"could not write {share} to {topic}: {failed[0].str()}")
