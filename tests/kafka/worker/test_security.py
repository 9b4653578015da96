"""A worker on a real broker that takes only SASL over TLS."""

import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from pagetide.kafka.broker import LocalBroker
from pagetide.kafka.cluster import connect
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.errors import Unreachable
from pagetide.kafka.jars import find_java
from pagetide.kafka.processes import LOOPBACK, free_port
from tests.support.worker import applied, fetch, last_words, new_worker, records, send

PASSWORD = "correct-horse"
LOGIN = "org.apache.kafka.common.security.{} required {};"


@pytest.fixture(scope="module")
def secured(kafka_installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("secured")
    keys, ca = folder / "keys.p12", folder / "ca.pem"
    keytool = [
        Path(find_java()).resolve().with_name("keytool"),
        "-keystore",
        keys,
        "-storepass",
        "changeit",
    ]
    subject = ["-dname", "CN=broker", "-ext", f"san=ip:{LOOPBACK}", "-keyalg", "EC"]
    for job in (["-genkeypair", *subject], ["-exportcert", "-rfc", "-file", ca]):
        subprocess.run([*keytool, *job], check=True, capture_output=True)
    inside, outside, controller = (free_port() for _ in range(3))
    listeners = {"PLAINTEXT": inside, "SASL_SSL": outside, "CONTROLLER": controller}
    protocols = "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT"
    properties = {
        "listeners": ",".join(f"{name}://{LOOPBACK}:{port}" for name, port in listeners.items()),
        "listener.security.protocol.map": protocols,
        "controller.quorum.voters": f"1@{LOOPBACK}:{controller}",
        "ssl.keystore.location": str(keys),
        "ssl.keystore.password": "changeit",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": LOGIN.format(
            "plain.PlainLoginModule", f'user_ann="{PASSWORD}"'
        ),
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": LOGIN.format(
            "scram.ScramLoginModule", ""
        ),
    }
    user = ["--add-scram", f"SCRAM-SHA-512=[name=ann,password={PASSWORD}]"]
    with LocalBroker(folder, inside, properties=properties, format_options=user):
        yield KafkaConfig(
            f"{LOOPBACK}:{outside}", tls_ca=ca, sasl_username="ann", sasl_password=PASSWORD
        )


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_one_setting_serves_both_clients(secured, tmp_path, mechanism):
    config = replace(secured, prefix=f"{mechanism}.", sasl_mechanism=mechanism)
    secret = {"PAGETIDE_VISITOR_KEY": "battery-staple"}
    with new_worker(config, tmp_path, "--log-level", "debug", **secret) as worker:
        send(config, "fetches", fetch("https://example.org/", 0))
        applied(config, worker)
    assert [change["kind"] for change in records(config, "changes")] == ["new"]
    log = worker.log.read_text()
    assert not any(text in log for text in (PASSWORD, "battery-staple", "visitor key"))


def test_a_wrong_password_gives_one_line_without_it(secured, tmp_path):
    worker = new_worker(replace(secured, sasl_password="wrong-horse"), tmp_path)
    worker.start()
    assert "uthentication" in last_words(worker)
    assert len(worker.log.read_text().splitlines()) == 1
    assert "horse" not in worker.log.read_text()


def test_a_certificate_that_nobody_vouches_for_is_refused(secured):
    with pytest.raises(Unreachable, match="certificate"):
        connect(replace(secured, tls_ca=None))
