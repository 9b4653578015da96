"""The options of every command that talks to Kafka."""

import functools
from pathlib import Path
from typing import Any

import click

from pagetide.cli.options import Command, option, option_group
from pagetide.kafka.config import SASL_MECHANISMS, KafkaConfig, ssl_context
from pagetide.kafka.errors import KafkaProblem
from pagetide.kafka.topics import DEFAULT_PARTITIONS

_DEFAULT = KafkaConfig()
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _config(**given: Any) -> KafkaConfig:
    config = KafkaConfig(**given)
    ssl_context(config)  # a bad file is reported before anything starts
    return config


_options = option_group(
    "kafka",
    _config,
    {
        "--bootstrap": {
            "default": _DEFAULT.bootstrap,
            "metavar": "HOST:PORT",
            "help": "Kafka brokers, with commas between.",
        },
        "--prefix": {"default": _DEFAULT.prefix, "help": "What the topics' names start with."},
        "--tls": {"is_flag": True, "help": "Connect over TLS. Any --tls-* file implies it."},
        "--tls-ca": {"type": _FILE, "help": "The certificates to trust, as PEM."},
        "--tls-cert": {"type": _FILE, "help": "A client certificate, as PEM."},
        "--tls-key": {"type": _FILE, "help": "The client certificate's key, as PEM."},
        "--tls-key-password": {"help": "That key's password. Prefer the variable."},
        "--sasl-mechanism": {
            "type": click.Choice(SASL_MECHANISMS, case_sensitive=False),
            "default": _DEFAULT.sasl_mechanism,
            "help": "How to sign in.",
        },
        "--sasl-username": {"help": "Sign in with SASL as this user."},
        "--sasl-password": {"help": "That user's password. Prefer the variable."},
    },
)


def plain_errors(command: Command) -> Command:
    """Report a KafkaProblem as one line."""

    @functools.wraps(command)
    def run(*args: Any, **given: Any) -> Any:
        try:
            return command(*args, **given)
        except KafkaProblem as problem:
            raise click.ClickException(str(problem)) from None

    return run


def kafka_options(command: Command) -> Command:
    """Give a command its argument `kafka`, a KafkaConfig, and `plain_errors`."""
    return _options(plain_errors(command))


def new_topic_options(command: Command) -> Command:
    """Give a command that creates topics its arguments `partitions` and `replication`."""
    partitions = option(
        "--partitions",
        type=click.IntRange(1, 512),
        help="Partitions of new topics: the most workers there can ever be."
        f"  [default: {DEFAULT_PARTITIONS}]",
    )
    replication = option(
        "--replication",
        type=click.IntRange(1),
        help="Replicas of new topics.  [default: 3, or every broker if fewer]",
    )
    return partitions(replication(command))
