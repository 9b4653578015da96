"""A Scrapy extension that sends every download of a crawl as a fetch event.

EXTENSIONS = {"pagetide.scrapy.SendFetches": 500}
PAGETIDE_BOOTSTRAP = "127.0.0.1:9092"
"""

import dataclasses
import logging
import os
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self

import click
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from pagetide.kafka.client.producer import Producer
from pagetide.kafka.client.sender import DeliveryFailed
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.pairs import PAIR
from pagetide.model.errors import BadInput
from pagetide.model.events import Fetch
from pagetide.model.limits import MAX_LABEL_LENGTH

__all__ = ["SendFetches"]

log = logging.getLogger(__name__)

_CUT_SHORT = ("dataloss", "download_stopped")


class SendFetches:
    """Each field of KafkaConfig is a setting or a variable: `prefix` is PAGETIDE_PREFIX.

    A request's `meta` may have `pagetide_category`, or `pagetide_skip` to leave it out.
    """

    def __init__(self, crawler: Crawler, config: KafkaConfig) -> None:
        self._crawler, self._producer = crawler, Producer(config)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        given: dict[str, Any] = {}
        for field in dataclasses.fields(KafkaConfig):
            # The commands' variables for several pairs are in the singular.
            name = f"PAGETIDE_{field.name.upper()}"
            names = (name, name.removesuffix("S")) if _has_pairs(field) else (name,)
            values = (crawler.settings.get(each, os.environ.get(each)) for each in names)
            if (
                value := next((each for each in values if each not in (None, "")), None)
            ) is not None:
                given[field.name] = _read(field, name, value)
        if not given.get("bootstrap"):
            raise NotConfigured("set PAGETIDE_BOOTSTRAP to send fetches to pagetide")
        extension = cls(crawler, KafkaConfig(**given))
        crawler.signals.connect(extension._received, signals.response_received)
        crawler.signals.connect(extension._closed, signals.engine_stopped)
        return extension

    def _received(self, response: Response, request: Request) -> None:
        """After retries, redirects and decompression. A page goes by the URL that was asked for."""
        meta = request.meta
        url = meta.get("redirect_urls", [response.url])[0]
        is_page = request.method == "GET" and not url.endswith("/robots.txt")
        if not is_page or meta.get("pagetide_skip") or "cached" in response.flags:
            return
        media = (response.headers.get("Content-Type") or b"").decode("latin-1")[:MAX_LABEL_LENGTH]
        is_cut = any(flag in response.flags for flag in _CUT_SHORT)
        body, category = response.body, meta.get("pagetide_category")
        fetch = Fetch(
            url,
            datetime.now(UTC),
            body,
            response.status,
            media or None,
            is_cut,
            category,
            final_url=response.url,
            authenticated=any(name in request.headers for name in ("Authorization", "Cookie")),
        )
        try:
            while not self._succeeds(partial(self._producer.send, fetch)):
                pass
        except BadInput as error:
            log.warning("pagetide can't take %s: %s", url, error.message)
            self._count("rejected")
        else:
            self._count("sent")

    def _closed(self) -> None:
        self._succeeds(self._producer.close)

    def _succeeds(self, call: Callable[[], None]) -> bool:
        """It fails once for each loss of earlier events."""
        try:
            call()
        except DeliveryFailed as failure:
            log.error("pagetide: %s", failure)
            self._count("lost", len(failure.events))
            return False
        return True

    def _count(self, what: str, count: int = 1) -> None:
        if self._crawler.stats:
            self._crawler.stats.inc_value(f"pagetide/{what}", count)


def _has_pairs(field: dataclasses.Field[Any]) -> bool:
    return field.default_factory is not dataclasses.MISSING


def _read(field: dataclasses.Field[Any], name: str, value: object) -> object:
    """As the commands read the variable."""
    try:
        if isinstance(field.default, bool):
            return click.BOOL.convert(str(value), None, None)
        if _has_pairs(field) and isinstance(value, str):
            return dict(PAIR.convert(each, None, None) for each in PAIR.split_envvar_value(value))
    except click.ClickException as error:
        raise ValueError(f"{name}: {error.message}") from None
    return str(value).upper() if field.name == "sasl_mechanism" else value
