"""Where Kafka is and how to sign in: set once, and rendered for each client library."""

import logging
import os
import re
import ssl
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, get_args

from pagetide.model.limits import MAX_MESSAGE_BYTES, MIB

SaslMechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]
SASL_MECHANISMS: tuple[SaslMechanism, ...] = get_args(SaslMechanism)

# The largest message, with room for its key, its headers and the batch around it.
MAX_RECORD_BYTES = MAX_MESSAGE_BYTES + MIB

_ADDRESS = re.compile(r"(?:\[[0-9A-Fa-f:.]+\]|[\w.-]+)(?::(?P<port>[0-9]{1,5}))?")

# librdkafka would write to stderr by itself. Its lines go here, and stay unseen unless asked for.
_LIBRDKAFKA_LOG = logging.getLogger("pagetide.librdkafka")
_LIBRDKAFKA_LOG.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class KafkaConfig:
    """A Kafka cluster, and the prefix of one deployment's topics on it.

    `bootstrap` is `host:port`, or several with commas between. The `tls_*` files are PEM, and
    naming one turns `tls` on. A `sasl_username` turns SASL on.

    >>> KafkaConfig("kafka:9092", "shop.", sasl_username="me", sasl_password="x").topic("alerts")
    'shop.alerts'
    """

    bootstrap: str = "127.0.0.1:9092"
    prefix: str = "pagetide."
    _: KW_ONLY
    tls: bool = False
    tls_ca: str | os.PathLike[str] | None = None
    tls_cert: str | os.PathLike[str] | None = None
    tls_key: str | os.PathLike[str] | None = None
    tls_key_password: str | None = field(default=None, repr=False)
    sasl_mechanism: SaslMechanism = "PLAIN"
    sasl_username: str | None = None
    sasl_password: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        addresses(self)
        if not re.fullmatch(r"[A-Za-z0-9._-]{0,200}", self.prefix):
            raise ValueError("prefix may hold up to 200 letters, digits, '.', '_' and '-'")
        if self.sasl_mechanism not in SASL_MECHANISMS:
            raise ValueError(f"sasl_mechanism must be one of {', '.join(SASL_MECHANISMS)}")
        if bool(self.sasl_username) != bool(self.sasl_password):
            raise ValueError("SASL needs both a username and a password")
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("a TLS client certificate and its key go together")
        if self.tls_ca or self.tls_cert:
            object.__setattr__(self, "tls", True)

    def topic(self, name: str) -> str:
        """The full name of a topic such as `alerts`."""
        return self.prefix + name


def addresses(config: KafkaConfig) -> list[str]:
    """The bootstrap servers, each with its port.

    >>> addresses(KafkaConfig("a, b:9093"))
    ['a:9092', 'b:9093']
    """
    found = []
    for address in map(str.strip, config.bootstrap.split(",")):
        match = _ADDRESS.fullmatch(address)
        if match is None or int(match["port"] or 0) > 65535:
            # The value is left out: a URL put here may hold a password.
            raise ValueError("bootstrap must be host:port, or several with commas between")
        found.append(address if match["port"] else f"{address}:9092")
    return found


def client_settings(config: KafkaConfig) -> dict[str, Any]:
    """What every confluent-kafka client needs. It holds secrets, so never log it."""
    transport = "SSL" if config.tls else "PLAINTEXT"
    settings: dict[str, Any] = {
        "bootstrap.servers": ",".join(addresses(config)),
        "client.id": "pagetide",
        "security.protocol": f"SASL_{transport}" if config.sasl_username else transport,
        "enable.metrics.push": False,
        "logger": _LIBRDKAFKA_LOG,
    }
    if config.sasl_username:
        settings["sasl.mechanism"] = config.sasl_mechanism
    optional = {
        "ssl.ca.location": config.tls_ca,
        "ssl.certificate.location": config.tls_cert,
        "ssl.key.location": config.tls_key,
        "ssl.key.password": config.tls_key_password,
        "sasl.username": config.sasl_username,
        "sasl.password": config.sasl_password,
    }
    return settings | {name: os.fspath(value) for name, value in optional.items() if value}


def producer_settings(config: KafkaConfig) -> dict[str, Any]:
    """For a confluent-kafka producer that keeps order and partitions as the workers do."""
    return client_settings(config) | {
        "enable.idempotence": True,
        # A broker takes any sequence number from a producer that it doesn't know. If the first
        # request meets a change of leader and the second does not, the first is lost unnoticed.
        "max.in.flight": 1,
        "partitioner": "murmur2_random",
        "compression.type": "zstd",
        "message.max.bytes": MAX_RECORD_BYTES,
    }


def consumer_settings(config: KafkaConfig, group: str) -> dict[str, Any]:
    """For a confluent-kafka consumer that sees committed records only, and commits by hand."""
    return client_settings(config) | {
        "group.id": group,
        "isolation.level": "read_committed",
        "enable.auto.commit": False,
        "auto.offset.reset": "earliest",
    }


def ssl_context(config: KafkaConfig) -> ssl.SSLContext | None:
    """The same TLS settings for aiokafka. Raises ValueError for a file that can't be used."""
    if not config.tls:
        return None
    try:
        context = ssl.create_default_context(cafile=config.tls_ca)
    except OSError as error:
        raise ValueError(f"{config.tls_ca}: not a PEM file of certificates: {error}") from None
    if config.tls_cert:
        try:
            # With no password at all, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(config.tls_cert, config.tls_key, config.tls_key_password or "")
        except OSError as error:
            files = f"{config.tls_cert} and {config.tls_key}"
            raise ValueError(f"{files}: bad certificate, key or key password: {error}") from None
    return context
