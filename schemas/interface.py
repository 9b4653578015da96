"""The AsyncAPI description, and the test vectors for producers in other languages."""

from importlib.metadata import version
from typing import Any

from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.topics import INPUTS, RULES, partition_for, topic_settings
from pagetide.model.errors import BadInput
from pagetide.model.urls import canonical_url
from schemas.shapes import RECORD_NAMES

_TOPICS = {
    "fetches": "Fetches of pages, feedback on their elements, and orders to forget one.",
    "visits": "Visits, one to a message or packed in an array.",
    "rules": "The live rules. A tombstone deletes one.",
    "changes": "One change record for each accepted fetch.",
    "alerts": "The changes that matter.",
    "items": "With --emit items: a record for each item that comes, goes or changes.",
    "passages": "With --emit passages: the pages' content. A tombstone deletes a passage.",
    "notices": "Edits to what a site's pages share, each told once, and rules that fail.",
    "pages": "Each page's latest profile. A tombstone means that it was forgotten.",
    "outlines": "Each page's latest text blocks. A tombstone means that it was forgotten.",
    "recrawl": "When to fetch each page next. A tombstone means that it was forgotten.",
    "rejects": "Input that could not be used. It is as private as the inputs.",
}
_MESSAGES = {
    "fetches": ["fetch", "forget", "feedback"],
    "visits": ["visit", "visits"],
    "rules": ["rule"],
} | {topic: [name] for topic, name in RECORD_NAMES.items()}
_ALERT_HEADERS = {
    "type": "object",
    "properties": {
        "type": {"type": "string", "description": "The alert's type."},
        "rule": {"type": "string", "description": "The alert's rule, or empty."},
        "team": {"type": "string", "description": "The alert's team, or empty."},
    },
}
_PARTITION_COUNTS = (1, 3, 8, 12, 100)
_URLS = (
    "https://example.org/deals",
    "https://example.org",
    "HTTPS://Example.ORG:443/Deals",
    "http://example.org:80/",
    "http://example.org:8080/",
    "https://example.org./",
    "https://me:secret@example.org/",
    "https://example.org/deals#today",
    "https://example.org/deals/",
    "https://example.org/a/./b/../c",
    "https://example.org//a\\b",
    "  https://example.org/a b\t",
    "https://example.org/%7euser/%c3%a9",
    "https://bücher.example/café?q=thé",
    "https://例え.example/価格",
    "http://[2001:DB8:0:0::1]/",
    "http://0xC0.0.2.1/",
    "https://example.org/deals?",
    "https://example.org/deals?b=2&a=1",
    "https://example.org/deals?a=1&&b",
    "https://example.org/deals?utm_source=mail&page=2&UTM_Medium=x",
    "https://example.org/deals?gclid=1&fbclid=2&msclkid=3",
    "https://example.org/deals?PHPSESSID=abc&page=2",
    "https://example.org/deals;jsessionid=A1B2?page=2",
    "https://example.org/story?sid=42",
    "https://example.org/story?sid=0123456789abcdef0123456789abcdef",
    "/deals",
    "example.org/deals",
    "ftp://example.org/deals",
    "https://",
)


def asyncapi() -> dict[str, Any]:
    default = KafkaConfig()
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "pagetide",
            "version": version("pagetide"),
            "description": "The topics of a pagetide worker. Read its outputs as read_committed.",
        },
        "defaultContentType": "application/json",
        "servers": {"local": {"host": default.bootstrap, "protocol": "kafka"}},
        "channels": {topic: _channel(topic, default.prefix) for topic in _MESSAGES},
        "operations": {
            topic: {
                "action": "receive" if topic in (*INPUTS, RULES) else "send",
                "channel": {"$ref": f"#/channels/{topic}"},
            }
            for topic in _MESSAGES
        },
    }


def _channel(topic: str, prefix: str) -> dict[str, Any]:
    settings = topic_settings(topic)
    configuration = {
        "cleanup.policy": [settings["cleanup.policy"]],
        "max.message.bytes": int(settings["max.message.bytes"]),
    }
    return {
        "address": "{prefix}" + topic,
        "description": _TOPICS[topic],
        "parameters": {"prefix": {"default": prefix}},
        "messages": {name: _message(topic, name) for name in _MESSAGES[topic]},
        "bindings": {"kafka": {"topicConfiguration": configuration}},
    }


def _message(topic: str, name: str) -> dict[str, Any]:
    message: dict[str, Any] = {"payload": {"$ref": f"./{name}.schema.json"}}
    if topic != "rejects":
        key = {"notices": "The site.", "passages": "Its id."}.get(topic, "The canonical URL.")
        if topic in INPUTS:
            key = "Any key. The canonical URL, with the murmur2 partitioner, saves a hop."
        elif topic == RULES:
            key = "The rule's name, or name@team."
        message["bindings"] = {"kafka": {"key": {"type": "string", "description": key}}}
    return message | ({"headers": _ALERT_HEADERS} if topic == "alerts" else {})


def vector(url: str) -> dict[str, Any]:
    """A URL's canonical form, and its partition for several counts. Null: it is rejected."""
    try:
        canonical = canonical_url(url)
    except BadInput:
        return {"url": url, "canonical": None, "partition": None}
    partitions = {str(count): partition_for(canonical, count) for count in _PARTITION_COUNTS}
    return {"url": url, "canonical": canonical, "partition": partitions}


def vectors() -> list[dict[str, Any]]:
    return [vector(url) for url in _URLS]
