"""A real broker set up like a managed one: TLS from a private CA, SASL, ACLs and a topic policy."""

import base64
import json
import subprocess
import time
from pathlib import Path

import pytest
from confluent_kafka.admin import AclBinding, AclBindingFilter

from pagetide.devtools.broker import LocalBroker
from pagetide.devtools.jars import find_jars, find_java
from pagetide.devtools.processes import LOOPBACK, free_port
from pagetide.kafka.cluster import connect
from pagetide.kafka.config import KafkaConfig
from tests.support.kafka import wait_until
from tests.support.programs import require

PASSWORD = "correct-horse"
EXTENSIONS = {"logicalCluster": "lkc-1"}
_LOGIN = "org.apache.kafka.common.security.{} required {};"


def token_for(user="ann", life_s=600):
    """An unsigned JWT, and when it expires."""
    expires_at = time.time() + life_s
    parts = ({"alg": "none"}, {"sub": user, "exp": expires_at})
    encoded = (base64.urlsafe_b64encode(json.dumps(part).encode()).rstrip(b"=") for part in parts)
    return b".".join([*encoded, b""]).decode(), expires_at


def allow(config, user, resource, name, *operations, pattern="LITERAL"):
    admin = connect(config)
    rows = [(resource, name, pattern, f"User:{user}", "*", each, "ALLOW") for each in operations]
    for created in admin.create_acls([AclBinding(*row) for row in rows]).values():
        created.result()
    wait_until(lambda: admin.describe_acls(AclBindingFilter(*rows[-1])).result(), "the ACL holds")


def certificates(folder):
    """A CA as most guides make one, with no keyUsage, and the broker's key store."""
    key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    (folder / "names").write_text(f"subjectAltName=IP:{LOOPBACK}")
    for job in (
        f"req -x509 {key} -subj /CN=ca -keyout ca.key -out ca.pem",
        f"req {key} -subj /CN=broker -keyout broker.key -out broker.csr",
        "x509 -req -in broker.csr -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names -out b.pem",
        "pkcs12 -export -in b.pem -inkey broker.key -passout pass:changeit -out keys.p12",
    ):
        subprocess.run(
            [require("openssl"), *job.split()], cwd=folder, check=True, capture_output=True
        )
    return folder / "ca.pem", folder / "keys.p12"


def _compile_plugins(folder):
    javac = require(str(Path(find_java()).resolve().with_name("javac")))
    sources = Path(__file__).with_name("java").glob("*.java")
    subprocess.run([javac, "-cp", find_jars(print) / "*", "-d", folder, *sources], check=True)
    return folder


@pytest.fixture(scope="session")
def secured(kafka_installed, tmp_path_factory):
    """The config of ann, who may do anything. bob and cat may do nothing yet."""
    folder = tmp_path_factory.mktemp("secured")
    ca, keys = certificates(folder)
    inside, outside, controller = (free_port() for _ in range(3))
    listeners = {"PLAINTEXT": inside, "SASL_SSL": outside, "CONTROLLER": controller}
    users = " ".join(f'user_{name}="{PASSWORD}"' for name in ("ann", "bob", "cat"))
    sasl = {
        "plain.sasl.jaas.config": _LOGIN.format("plain.PlainLoginModule", users),
        "scram-sha-512.sasl.jaas.config": _LOGIN.format("scram.ScramLoginModule", ""),
        "oauthbearer.sasl.jaas.config": _LOGIN.format("oauthbearer.OAuthBearerLoginModule", ""),
        "oauthbearer.sasl.server.callback.handler.class": "TokenValidator",
        # With this, a connection ends when its token does.
        "oauthbearer.connections.max.reauth.ms": "3600000",
    }
    properties = {
        "listeners": ",".join(f"{name}://{LOOPBACK}:{port}" for name, port in listeners.items()),
        "listener.security.protocol.map": (
            "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT"
        ),
        "controller.quorum.voters": f"1@{LOOPBACK}:{controller}",
        "ssl.keystore.location": str(keys),
        "ssl.keystore.password": "changeit",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512,OAUTHBEARER",
        **{f"listener.name.sasl_ssl.{name}": value for name, value in sasl.items()},
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:ann",
        "create.topic.policy.class.name": "ManagedPolicy",
    }
    user = ["--add-scram", f"SCRAM-SHA-512=[name=ann,password={PASSWORD}]"]
    plugins = [_compile_plugins(folder / "plugins")]
    with LocalBroker(folder, inside, properties=properties, format_options=user, plugins=plugins):
        yield KafkaConfig(
            f"{LOOPBACK}:{outside}", tls_ca=ca, sasl_username="ann", sasl_password=PASSWORD
        )
