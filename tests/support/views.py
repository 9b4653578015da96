"""Folders of records, and `pagetide serve` as a child process."""

import http.client
import json
import os
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from click.testing import CliRunner

from pagetide.cli.main import main
from pagetide.devtools.processes import LOOPBACK, Child, free_port
from pagetide.model.outputs import RECORD_TYPES, encode_record
from tests.support.kafka import wait_until
from tests.support.servers import Running

START = datetime(2026, 1, 5, tzinfo=UTC)
NEWS, DEAL, SHOP = (f"https://{kind}.example/" for kind in ("news", "deal", "shop"))
MARKUP = "https://markup.example/?q=%3Cscript%3E&a=b"
FEED = "https://feed.example/prices.json"
# Any of these sets the flag if a browser runs it.
SCRIPTS = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1>"


def run(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)


def fetch(url, hour, body="", **rest):
    at = (START + timedelta(hours=hour)).isoformat()
    return {"url": url, "fetched_at": at, "body": body, **rest}


def analyzed(folder, events, *options):
    """Events are dicts, or lines as they are."""
    folder.mkdir(exist_ok=True)
    lines = (event if isinstance(event, str) else json.dumps(event) for event in events)
    (folder / "in.jsonl").write_text("\n".join(lines) + "\n")
    result = run("analyze", folder / "in.jsonl", "--out", folder / "out", "--jobs", 1, *options)
    assert result.exit_code == 0, result.output
    return folder / "out"


def write_folder(folder, **records):
    folder.mkdir(exist_ok=True)
    (folder / "format.json").write_text('{"format": 1}')
    for topic in RECORD_TYPES:
        with (folder / f"{topic}.jsonl").open("wb") as file:
            for record in records.get(topic, ()):
                file.write((record if isinstance(record, bytes) else encode_record(record)) + b"\n")
    return folder


def read_folder(folder, topic):
    return [json.loads(line) for line in (folder / f"{topic}.jsonl").read_bytes().splitlines()]


class Api:
    """A client of the dashboard on `port`."""

    token = ""

    @property
    def address(self):
        return f"http://{LOOPBACK}:{self.port}/"

    def request(self, path, method="GET", body=None, **headers):
        """The response, with its text in `text`."""
        with closing(http.client.HTTPConnection(LOOPBACK, self.port, timeout=60)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    def api(self, route, status=200, **query):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        response = self.request(f"/api/{route}?{urlencode(query)}", **headers)
        assert response.status == status, response.text
        return json.loads(response.text)

    def wait_for(self, route, total, **query):
        wait_until(lambda: self.api(route, **query)["total"] == total, f"{route} number {total}")

    def post(self, route, body, status=200, **headers):
        usual = {"Content-Type": "application/json"}
        usual |= {"Authorization": f"Bearer {self.token}"} if self.token else {}
        given = {name.replace("_", "-"): value for name, value in headers.items()}
        response = self.request(f"/api/{route}", "POST", json.dumps(body), **usual | given)
        assert response.status == status, response.text
        return json.loads(response.text)

    def wait_for_warning(self, words):
        wait_until(lambda: words in "".join(self.api("status")["warnings"]), f"it says {words}")


class Watching(Api, Running):
    """`pagetide watch`, fetching several times a second."""

    def __init__(self, folder, *arguments, **more):
        self.port = free_port()
        quick = "--every", "0.3s", "--delay", "0s", "--data", folder / "data", "--port", self.port
        super().__init__(folder, "watch", *arguments, *quick, says="The dashboard is at", **more)


class Served(Api, Child):
    """It is ready once it has read all that there was."""

    name = "dashboard"

    def __init__(self, scratch, *arguments, token=""):
        self.port, self.token, self.scratch = free_port(), token, scratch
        super().__init__(scratch / f"serve-{self.port}.log")
        self._arguments = [*map(str, arguments), "--port", str(self.port)]

    def start(self):
        env = os.environ | {
            "TMPDIR": str(self.scratch),
            "PAGETIDE_DATA": str(self.scratch / "copy"),
        }
        env |= {"PAGETIDE_TOKEN": self.token} if self.token else {}
        self._spawn([sys.executable, "-m", "pagetide", "serve", *self._arguments], env)

    def ready(self):
        try:
            return not self.api("status")["loading"]
        except OSError:
            return False
