import os
import subprocess
import sys

import pytest

from pagetide.devtools.broker import LocalBroker
from pagetide.kafka.errors import KafkaProblem


def fake_tool(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


@pytest.mark.parametrize(
    ("tools", "env", "message"),
    [
        ({}, {}, "needs Java 17 or later, and none is installed"),
        ({"java": "1.8.0_392"}, {}, "is Java 8"),
        ({"java": "21"}, {}, "needs Maven"),
        ({"java": "17.0.2"}, {"KAFKA_HOME": "."}, "holds no Kafka 4"),
        ({"java": "17.0.2", "mvn": ""}, {}, "Maven could not fetch Kafka"),
    ],
)
def test_what_is_missing_is_said_plainly(tmp_path, tools, env, message):
    for name, version in tools.items():
        fake_tool(tmp_path, name, f"echo 'openjdk version \"{version}\"' >&2; exit 1")
    env = {"PATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), **env}
    command = [sys.executable, "-m", "pagetide", "broker"]
    run = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert run.returncode == 1
    assert run.stderr.splitlines()[-1].startswith("Error: ")
    assert message in run.stderr.splitlines()[-1]
    assert not any(name.startswith("kafka-") for _, names, _ in os.walk(tmp_path) for name in names)


def test_a_port_in_use_is_said_plainly(broker, tmp_path):
    with pytest.raises(KafkaProblem, match=f"cannot listen on {broker.bootstrap}"):
        LocalBroker(tmp_path, broker.port).start()
