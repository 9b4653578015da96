"""A KafkaConfig as Faust and aiokafka take it."""

import asyncio
from typing import Any

import faust
from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaConnectionError
from faust.auth import OAuthCredentials
from faust.types.auth import CredentialsT

from pagetide.kafka.config import KafkaConfig, addresses, ssl_context, tokens
from pagetide.kafka.errors import Unreachable

# The librdkafka properties that Faust has a setting for.
_MILLISECONDS = {
    "connections.max.idle.ms": "consumer_connections_max_idle_ms",
    "metadata.max.age.ms": "consumer_metadata_max_age_ms",
}


def faust_settings(config: KafkaConfig) -> dict[str, Any]:
    given = config.client_settings
    return {
        "broker": [f"kafka://{address}" for address in addresses(config)],
        "broker_client_id": given.get("client.id", "pagetide"),
        "broker_credentials": _credentials(config),
        # To librdkafka 0 means never, and to aiokafka at once.
        **{own: ms for name, own in _MILLISECONDS.items() if (ms := int(given.get(name, 0)))},
    }


def _credentials(config: KafkaConfig) -> CredentialsT | None:
    context = ssl_context(config)
    if config.sasl_mechanism == "OAUTHBEARER":
        return OAuthCredentials(oauth_cb=_TokenProvider(config), ssl_context=context)
    if config.sasl_username:
        return faust.SASLCredentials(
            username=config.sasl_username,
            password=config.sasl_password,
            mechanism=config.sasl_mechanism,
            ssl_context=context,
        )
    return faust.SSLCredentials(context) if context else None


class _TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, config: KafkaConfig) -> None:
        self._config = config

    async def token(self) -> str:
        try:
            return (await asyncio.to_thread(tokens(self._config).current))[0]
        except Unreachable as problem:
            # So that aiokafka tries again, as it does while a broker is away.
            raise KafkaConnectionError(str(problem)) from None

    def extensions(self) -> dict[str, str]:
        return dict(self._config.sasl_extensions)
