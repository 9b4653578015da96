import pytest
from click.testing import CliRunner

from pagetide.cli.main import main
from pagetide.kafka.cluster import connect
from pagetide.kafka.config import KafkaConfig, client_settings
from pagetide.kafka.errors import Unreachable
from pagetide.kafka.processes import LOOPBACK, free_port

SASL = {"sasl_username": "ann", "sasl_password": "horse"}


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
    assert "horse" not in repr(KafkaConfig(tls_key_password="horse", **SASL))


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
