"""A single-node Apache Kafka on loopback, for trying pagetide out and for tests."""

import base64
import os
import socket
import subprocess
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from pagetide.devtools.jars import find_jars, find_java
from pagetide.devtools.processes import LOOPBACK, Child, free_port
from pagetide.kafka.cluster import connect
from pagetide.kafka.config import KafkaConfig
from pagetide.kafka.errors import KafkaProblem, Unreachable

_JVM_OPTIONS = (
    "-Xmx1g",
    # The quick compiler and the plain collector start sooner, and leave the cores to the workers.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.showDateTime=true",
    "-Dorg.slf4j.simpleLogger.dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
)
_ONE_NODE = {
    "process.roles": "broker,controller",
    "node.id": "1",
    "controller.listener.names": "CONTROLLER",
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "1000",
    "log.cleaner.dedupe.buffer.size": "33554432",
    "offsets.topic.num.partitions": "1",
    "offsets.topic.replication.factor": "1",
    "transaction.state.log.num.partitions": "1",
    "transaction.state.log.replication.factor": "1",
    "transaction.state.log.min.isr": "1",
}


def new_cluster_id() -> str:
    # Kafka's tools would take an id that starts with a dash for an option.
    return base64.b64encode(uuid.uuid4().bytes, b"ab").decode().rstrip("=")


class LocalBroker(Child):
    """A broker that keeps its topics in `data`, on `port` or any free one.

    Raises BrokerUnavailable at once where Java or Kafka's jars can't be had. `notify` is told of
    a download. `properties` go over the broker's own, and `format_options` to its storage tool.
    `plugins` are further jars or folders of classes.
    """

    name = "broker"

    def __init__(
        self,
        data: Path,
        port: int | None = None,
        *,
        notify: Callable[[str], object] = lambda _: None,
        properties: Mapping[str, str] | None = None,
        format_options: Sequence[str] = (),
        cluster_id: str | None = None,
        plugins: Sequence[Path] = (),
    ) -> None:
        super().__init__(data / "broker.log")
        java, classes = find_java(), [find_jars(notify) / "*", *plugins]
        self._java = [java, *_JVM_OPTIONS, "-cp", os.pathsep.join(map(str, classes))]
        self._data = data.resolve()
        self._format = ["--cluster-id", cluster_id or new_cluster_id(), *format_options]
        self.port = port or free_port()
        self.bootstrap = f"{LOOPBACK}:{self.port}"
        controller = f"{LOOPBACK}:{free_port()}"
        self._properties = {
            **_ONE_NODE,
            "listeners": f"PLAINTEXT://{self.bootstrap},CONTROLLER://{controller}",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": str(self._data / "topics"),
            **(properties or {}),
        }

    def start(self) -> None:
        try:
            socket.create_server((LOOPBACK, self.port)).close()
        except OSError as error:
            raise KafkaProblem(f"cannot listen on {self.bootstrap}: {error.strerror}") from None
        file = self._data / "server.properties"
        try:
            self._data.mkdir(parents=True, exist_ok=True)
            file.write_text("".join(f"{k}={_escaped(v)}\n" for k, v in self._properties.items()))
        except OSError as error:
            raise KafkaProblem(f"cannot write to {self._data}: {error.strerror}") from None
        if not (self._data / "topics" / "meta.properties").exists():
            tool = [*self._java, "kafka.tools.StorageTool", "format", "--config", str(file)]
            run = subprocess.run([*tool, *self._format], capture_output=True, text=True)
            if run.returncode:
                said = " ".join((run.stderr or run.stdout).split())[:400]
                raise KafkaProblem(f"Kafka could not format {self._data}: {said}")
        self._spawn([*self._java, "kafka.Kafka", str(file)])

    def ready(self) -> bool:
        try:
            connect(KafkaConfig(self.bootstrap), timeout_s=1)
        except Unreachable:
            return False
        return True


def _escaped(value: str) -> str:
    """A value for a Java properties file, which is not read as UTF-8."""
    units = memoryview(value.encode("utf-16")).cast("H")[1:]
    return "".join(chr(u) if 32 <= u < 127 and u != ord("\\") else f"\\u{u:04x}" for u in units)
