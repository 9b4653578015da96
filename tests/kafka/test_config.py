import pytest
from click.testing import CliRunner
from confluent_kafka import Consumer, Producer

from pagetide.cli.main import main
from pagetide.devtools.processes import LOOPBACK, free_port
from pagetide.kafka.cluster import connect
from pagetide.kafka.config import KafkaConfig, client_settings, consumer_settings, producer_settings
from pagetide.kafka.errors import Unreachable
from pagetide.kafka.topics import topic_settings

SASL = {"sasl_username": "ann", "sasl_password": "horse"}
SIGN_IN = ["--sasl-username", "ann", "--sasl-password", "horse"]


@pytest.mark.parametrize(
    ("given", "protocol"),
    [
        ({}, "PLAINTEXT"),
        ({"tls": True}, "SSL"),
        ({"tls_ca": "ca.pem"}, "SSL"),
        (SASL, "SASL_PLAINTEXT"),
        ({"tls": True, **SASL}, "SASL_SSL"),
    ],
)
def test_the_protocol_follows_from_what_is_set(given, protocol):
    assert client_settings(KafkaConfig(**given))["security.protocol"] == protocol


def test_secrets_stay_out_of_the_repr():
    config = KafkaConfig(tls_key_password="horse", client_settings={"a": "horse"}, **SASL)
    assert "horse" not in repr(config)
    assert config in {config}


def test_client_settings_go_over_the_defaults():
    config = KafkaConfig(client_settings={"compression.type": "lz4", "client.id": "mine"})
    assert producer_settings(config).items() >= config.client_settings.items()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--bootstrap", f"kafka://ann:horse@{LOOPBACK}"], "must be host:port"),
        (["--bootstrap", f"{LOOPBACK}:99999"], "must be host:port"),
        (["--prefix", "my topics/"], "prefix may hold"),
        (["--sasl-password", "horse"], "both a username and a password"),
        (["--tls-ca", __file__], "not a PEM file"),
        (["--tls-cert", __file__], "go together"),
        (["--tls-cert", __file__, "--tls-key", __file__], "bad certificate"),
        (["--sasl-mechanism", "oauthbearer"], "either a token URL or a token provider"),
        (["--sasl-token-url", "https://id.example/"], "needs a username and a password"),
        (["--sasl-token-url", "http://id.example/", *SIGN_IN], "must start with https://"),
        (["--sasl-token-provider", "no_such:token"], "No module named 'no_such'"),
        (["--sasl-extension", "a=b", *SIGN_IN], "needs a token URL"),
        (["--client-setting", "sasl.password=horse"], "with the bootstrap, TLS and SASL options"),
        (["--client-setting", "isolation.level=read_uncommitted"], "can't be set"),
        (["--client-setting", "no.such=horse"], 'No such configuration property: "no.such"'),
    ],
)
def test_a_bad_setting_gives_one_line_before_anything_starts(arguments, message):
    result = CliRunner().invoke(main, ["resend", *arguments])
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1
    assert message in line
    assert "horse" not in line


def test_an_absent_broker_gives_one_line(capfd):
    address = f"{LOOPBACK}:{free_port()}"
    with pytest.raises(Unreachable, match=f"^cannot reach Kafka at {address}: .*refused.*broker`$"):
        connect(KafkaConfig(address), timeout_s=2)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "setting",
    [
        {"message.max.bytes": "100000000"},
        {"delivery.timeout.ms": "300000"},
        {"delivery.timeout.ms": "50"},
        {"socket.timeout.ms": "120000"},
        {"socket.timeout.ms": "1000"},
    ],
)
def test_clients_are_built_with_common_settings(setting):
    config = KafkaConfig(f"127.0.0.1:{free_port()}", client_settings=setting | {"log_level": "0"})
    own = {"transactional.id": "t", "transaction.timeout.ms": 60_000, "linger.ms": 100}
    Producer(producer_settings(config, own))
    Consumer(consumer_settings(config, "group", {"fetch.max.bytes": 8 << 20})).close()
    # Where nothing clashes, the value is the user's.
    assert set(setting.values()) <= set(producer_settings(config).values())


@pytest.mark.parametrize(("replicas", "in_sync"), [(1, "1"), (2, "1"), (3, "2"), (5, "3")])
def test_one_broker_may_restart(replicas, in_sync):
    assert topic_settings("fetches", replicas)["min.insync.replicas"] == in_sync
