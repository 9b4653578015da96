"""Where Kafka is and how to sign in: set once, and rendered for each client library."""

import logging
import os
import re
import ssl
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cache
from typing import Any, Literal, get_args

from pagetide.kafka.tokens import TokenProvider, Tokens, endpoint_provider, named_provider
from pagetide.model.limits import MAX_MESSAGE_BYTES, MIB

SaslMechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"]
SASL_MECHANISMS: tuple[SaslMechanism, ...] = get_args(SaslMechanism)

# The largest message, with room for its key, its headers and the batch around it.
MAX_RECORD_BYTES = MAX_MESSAGE_BYTES + MIB
# librdkafka's own.
_TRANSACTION_TIMEOUT_MS, _DEFAULT_MESSAGE_BYTES = 60_000, 1_000_000

_ADDRESS = re.compile(r"(?:\[[0-9A-Fa-f:.]+\]|[\w.-]+)(?::(?P<port>[0-9]{1,5}))?")
# A password goes to no other machine in the clear.
_TOKEN_URL = re.compile(r"https://\S+|http://(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?(?:/\S*)?")
# Client settings that would reach only one of the worker's two libraries, and those that the
# guarantee rests on.
_HAS_OPTION = re.compile(
    r"bootstrap\.servers|metadata\.broker\.list|security\.protocol|sasl\..*"
    r"|ssl\.(?:ca|certificate|key|keystore)\..*"
)
_RELIED_ON = re.compile(
    r"(?:topic\.)?(?:(?:request\.required\.)?acks|enable\.idempotence|max\.in\.flight.*|partitioner"
    r"|transactional\.id|isolation\.level|group\.(?:instance\.)?id|.*auto\.(?:commit|offset).*)"
)

# librdkafka would write to stderr by itself. Its lines go here, and stay unseen unless asked for.
_LIBRDKAFKA_LOG = logging.getLogger("pagetide.librdkafka")
_LIBRDKAFKA_LOG.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class KafkaConfig:
    """A Kafka cluster, and the prefix of one deployment's topics on it.

    `bootstrap` is `host:port`, or several with commas between. The `tls_*` files are PEM, and
    naming one turns `tls` on. A `sasl_username` turns SASL on.

    OAUTHBEARER takes its tokens from `sasl_token_url`, with the username and password as client id
    and secret, or from `sasl_token_provider`: a function, or its name as `module:function`, that
    gives a token and the Unix time at which it expires. Either selects that mechanism.

    `client_settings` are further librdkafka properties. `topic_settings` are for topics that are
    created, by `name` or by `topic:name`; an empty value leaves a setting to the broker.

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
    sasl_token_url: str | None = field(default=None, repr=False)
    sasl_scope: str | None = None
    sasl_token_provider: TokenProvider | str | None = field(default=None, hash=False, repr=False)
    sasl_extensions: Mapping[str, str] = field(default_factory=dict, hash=False)
    client_settings: Mapping[str, str] = field(default_factory=dict, hash=False, repr=False)
    topic_settings: Mapping[str, str] = field(default_factory=dict, hash=False)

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
        if self.sasl_token_url or self.sasl_token_provider or self.sasl_mechanism == "OAUTHBEARER":
            self._check_tokens()
            object.__setattr__(self, "sasl_mechanism", "OAUTHBEARER")
        elif self.sasl_scope or self.sasl_extensions:
            raise ValueError("a SASL scope or extension needs a token URL or a token provider")
        for name in self.client_settings:
            if _HAS_OPTION.fullmatch(name):
                raise ValueError(f"set {name} with the bootstrap, TLS and SASL options")
            if _RELIED_ON.fullmatch(name):
                raise ValueError(f"{name} can't be set: pagetide's guarantee rests on it")

    def _check_tokens(self) -> None:
        if self.sasl_mechanism.startswith("SCRAM"):
            raise ValueError(f"tokens are for OAUTHBEARER, not for {self.sasl_mechanism}")
        if bool(self.sasl_token_url) == bool(self.sasl_token_provider):
            raise ValueError("OAUTHBEARER needs either a token URL or a token provider")
        if bool(self.sasl_token_url) != bool(self.sasl_username):
            raise ValueError("a token URL needs a username and a password, and a provider neither")
        if self.sasl_token_url and not _TOKEN_URL.fullmatch(self.sasl_token_url):
            raise ValueError("the token URL must start with https://")
        if isinstance(self.sasl_token_provider, str):
            named_provider(self.sasl_token_provider)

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


@cache
def tokens(config: KafkaConfig) -> Tokens:
    """Where the clients of a config with OAUTHBEARER get their token."""
    if provider := config.sasl_token_provider:
        return Tokens(named_provider(provider) if isinstance(provider, str) else provider)
    url, client = config.sasl_token_url or "", config.sasl_username or ""
    return Tokens(endpoint_provider(url, client, config.sasl_password or "", config.sasl_scope))


def client_settings(config: KafkaConfig) -> dict[str, Any]:
    """What every confluent-kafka client needs. It holds secrets, so never log it."""
    transport, sasl = "SSL" if config.tls else "PLAINTEXT", _sasl_settings(config)
    settings: dict[str, Any] = {
        "bootstrap.servers": ",".join(addresses(config)),
        "client.id": "pagetide",
        "security.protocol": f"SASL_{transport}" if sasl else transport,
        "enable.metrics.push": False,
        "logger": _LIBRDKAFKA_LOG,
    }
    optional = {
        "ssl.ca.location": config.tls_ca,
        "ssl.certificate.location": config.tls_cert,
        "ssl.key.location": config.tls_key,
        "ssl.key.password": config.tls_key_password,
    }
    tls = {name: os.fspath(value) for name, value in optional.items() if value}
    return settings | tls | sasl | dict(config.client_settings)


def _sasl_settings(config: KafkaConfig) -> dict[str, Any]:
    if config.sasl_mechanism == "OAUTHBEARER":
        source, extensions = tokens(config), dict(config.sasl_extensions)
        return {
            "sasl.mechanism": config.sasl_mechanism,
            "oauth_cb": lambda _: (*source.current(), "pagetide", extensions),
        }
    if config.sasl_username:
        return {
            "sasl.mechanism": config.sasl_mechanism,
            "sasl.username": config.sasl_username,
            "sasl.password": config.sasl_password,
        }
    return {}


def producer_settings(config: KafkaConfig, own: Mapping[str, Any] = {}) -> dict[str, Any]:
    """For a confluent-kafka producer that keeps order and partitions as the workers do. `own`
    are the caller's settings, to which the user's are fitted: librdkafka refuses any that clash."""
    defaults = {"compression.type": "zstd", "message.max.bytes": MAX_RECORD_BYTES}
    settings: dict[str, Any] = {
        **defaults,
        **client_settings(config),
        "enable.idempotence": True,
        # A broker takes any sequence number from a producer that it doesn't know. If the first
        # request meets a change of leader and the second does not, the first is lost unnoticed.
        "max.in.flight": 1,
        "partitioner": "murmur2_random",
    }
    if (timeout := settings.pop("delivery.timeout.ms", None)) is not None:
        settings["message.timeout.ms"] = timeout  # its other name
    settings |= own
    if "transactional.id" in settings:
        most = int(settings.get("transaction.timeout.ms", _TRANSACTION_TIMEOUT_MS))
        _cap(settings, "message.timeout.ms", most)
        _cap(settings, "socket.timeout.ms", most - 100)
    if str(timeout := settings.get("message.timeout.ms", 0)).isdecimal() and int(timeout):
        _cap(settings, "linger.ms", int(timeout) - 1)
    return settings


def _cap(settings: dict[str, Any], name: str, most: int) -> None:
    if str(settings.get(name)).isdecimal():
        settings[name] = min(int(settings[name]), most)


def consumer_settings(
    config: KafkaConfig, group: str, own: Mapping[str, Any] = {}
) -> dict[str, Any]:
    """For a confluent-kafka consumer that sees committed records only, and commits by hand."""
    settings: dict[str, Any] = client_settings(config) | {
        "group.id": group,
        "isolation.level": "read_committed",
        "enable.auto.commit": False,
        "auto.offset.reset": "earliest",
        **own,
    }
    # A consumer sends nothing large, and must not ask for less than it may send.
    _cap(settings, "message.max.bytes", _DEFAULT_MESSAGE_BYTES)
    if str(timeout := settings.get("socket.timeout.ms", "")).isdecimal():
        settings["socket.timeout.ms"] = max(
            int(timeout), int(settings.get("fetch.wait.max.ms", 500)) + 1000
        )
    return settings


def ssl_context(config: KafkaConfig) -> ssl.SSLContext | None:
    """The same TLS settings for aiokafka. Raises ValueError for a file that can't be used."""
    if not config.tls:
        return None
    try:
        context = ssl.create_default_context(cafile=config.tls_ca)
    except OSError as error:
        raise ValueError(f"{config.tls_ca}: not a PEM file of certificates: {error}") from None
    # From Python 3.13 on, this refuses a private CA without a keyUsage, which librdkafka takes.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if config.tls_cert:
        try:
            # With no password at all, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(config.tls_cert, config.tls_key, config.tls_key_password or "")
        except OSError as error:
            files = f"{config.tls_cert} and {config.tls_key}"
            raise ValueError(f"{files}: bad certificate, key or key password: {error}") from None
    return context
