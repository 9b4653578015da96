"""A real S3 server on loopback: SeaweedFS, which checks each request's signature."""

import json
import os
import subprocess

import pytest

from pagetide.devtools.processes import LOOPBACK, Child, free_port
from pagetide.objects.store import ObjectStore
from tests.support.programs import require

BUCKET, _KEY, _SECRET = "crawl", "tester", "no-secret"


class S3Server(Child):
    name = "S3 server"

    def __init__(self, folder):
        super().__init__(folder / "s3.log")
        self._weed, self._folder = require("weed"), folder
        parts = ("master", "volume", "filer", "s3")
        self._ports = {f"{p}.port{kind}": free_port() for p in parts for kind in ("", ".grpc")}
        # With all of these set, a client asks no other host for credentials.
        self.env = {
            "AWS_ACCESS_KEY_ID": _KEY,
            "AWS_SECRET_ACCESS_KEY": _SECRET,
            "AWS_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{self._ports['s3.port']}",
            "no_proxy": LOOPBACK,
            "NO_PROXY": LOOPBACK,
        }

    def start(self):
        user = {"name": _KEY, "credentials": [{"accessKey": _KEY, "secretKey": _SECRET}]}
        users = self._folder / "users.json"
        users.write_text(json.dumps({"identities": [user | {"actions": ["Admin"]}]}))
        options = self._ports | {
            "dir": self._folder,
            "ip": LOOPBACK,
            "ip.bind": LOOPBACK,
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64,
            "master.electionTimeout": "1s",
            "volume.max": 20,
            "s3.config": users,
            "s3.port.iceberg": 0,
        }
        flags = (f"-{name}={value}" for name, value in options.items())
        self._spawn([self._weed, "server", "-s3", *flags], os.environ | self.env)

    def ready(self):
        """Once it has its bucket, and takes objects."""
        if "Start Seaweed S3 API Server" not in self.log.read_text():
            return False
        master = f"{LOOPBACK}:{self._ports['master.port']}.{self._ports['master.port.grpc']}"
        command, script = (
            [self._weed, "shell", f"-master={master}"],
            f"s3.bucket.create -name {BUCKET}",
        )
        subprocess.run(command, input=script.encode(), capture_output=True, timeout=60)
        try:
            with pytest.MonkeyPatch.context() as patch:
                self.use(patch)
                with ObjectStore(f"s3://{BUCKET}", "probes", ConnectionError).using() as store:
                    for number in range(20):
                        store.put(f"probe-{number}", b"1")
        except ConnectionError:
            return False
        return True

    def use(self, monkeypatch):
        for name, value in self.env.items():
            monkeypatch.setenv(name, value)

    def stop(self, timeout_s=0):
        super().stop(timeout_s)


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with S3Server(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def s3(s3_server, monkeypatch):
    """The URL of a bucket, with the variables that lead to it."""
    s3_server.use(monkeypatch)
    return f"s3://{BUCKET}"
