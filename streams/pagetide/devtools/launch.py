"""A worker as a child process, for the demo, load tests and tests."""

import dataclasses
import http.client
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from pagetide.devtools.processes import LOOPBACK, Child, free_port
from pagetide.kafka.config import KafkaConfig


class LocalWorker(Child):
    """`pagetide worker` with its state in `data`, and its log beside that folder.

    `options` are further arguments, such as `["--partitions", "2"]`, and `env` further variables.
    Stopping it publishes the profiles that are pending.
    """

    name = "worker"
    program: Sequence[str] = (sys.executable, "-m", "pagetide")

    def __init__(
        self,
        config: KafkaConfig,
        data: Path,
        options: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(data.with_name(f"{data.name}.log"))
        self.data = data
        self.port = free_port()
        # An empty prefix is a prefix, where an empty variable is no variable.
        self._options = [f"--prefix={config.prefix}", *options]
        # Variables, unlike arguments, don't show a password to other users of the machine.
        self._env = _variables(config) | dict(env or {})

    def start(self) -> None:
        where = ["--host", LOOPBACK, "--port", str(self.port), "--data", str(self.data)]
        self._spawn([*self.program, "worker", *where, *self._options], {**os.environ, **self._env})

    def ready(self) -> bool:
        try:
            return self.get("/readyz")[0] == 200
        except (OSError, http.client.HTTPException):
            return False

    def get(self, path: str) -> tuple[int, str]:
        """The status and text of one of the worker's routes, such as `/metrics`."""
        with closing(http.client.HTTPConnection(LOOPBACK, self.port, timeout=10)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()


def _variables(config: KafkaConfig) -> dict[str, str]:
    variables = {}
    for name in (field.name for field in dataclasses.fields(config)):
        value = getattr(config, name)
        if isinstance(value, Mapping):
            # The option is given once for each pair, and so is named in the singular.
            name, value = name.removesuffix("s"), shlex.join(f"{k}={v}" for k, v in value.items())
        elif callable(value):
            value = f"{value.__module__}:{value.__qualname__}"
        variables[f"PAGETIDE_{name.upper()}"] = "" if value is None else str(value)
    return variables
