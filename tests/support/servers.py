"""Servers on loopback for the fetcher and the notifier to talk to, and commands as children."""

import email
import email.policy
import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from aiosmtpd.controller import Controller

from pagetide.devtools.processes import LOOPBACK, Child, free_port
from tests.support.kafka import wait_until
from tests.support.programs import require

_NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
    access_log access.log;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
    uwsgi_temp_path t; scgi_temp_path t;
    types {{ text/html html; text/css css; }}
    server {{ listen 127.0.0.1:{port}{listen}; root site; {more} }}
}}"""


class Asked(NamedTuple):
    path: str
    headers: dict
    body: bytes
    at: float
    status: int


class Web:
    """`answers` has for each path a body, a (status, headers, body), or a function that gives one
    of these for a request's headers. `asked` lists the requests."""

    def __init__(self, answers=None, address=LOOPBACK, otherwise=(404, {}, "")):
        self.answers, self.asked, self.otherwise = answers or {}, [], otherwise
        web = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                started, answer = time.time(), web.answers.get(self.path, web.otherwise)
                answer = answer(self.headers) if callable(answer) else answer
                status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
                body = body.encode() if isinstance(body, str) else body
                web.asked.append(Asked(self.path, self.headers, sent, started, status))
                with suppress(ConnectionError):
                    self.send_response(status)
                    usual = {"Content-Length": len(body), "Content-Type": "text/html"}
                    for name, value in (usual | headers).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((address, 0), Handler)
        self.port = self._server.server_port
        self.host = f"{address}:{self.port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def paths(self):
        return [asked.path for asked in self.asked]

    def taken(self):
        """The JSON of each request that was answered with 200."""
        return [json.loads(asked.body) for asked in self.asked if asked.status == 200]


class Mailbox:
    """An SMTP server. `url` is for --notify."""

    def __init__(self):
        self.mails, port = [], free_port()
        self.url = f"mailto://{LOOPBACK}:{port}?from=pagetide@example.org&to=me@example.org"
        self._controller = Controller(self, LOOPBACK, port, server_hostname="localhost")

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    def text(self):
        return "\n".join(mail.get_body(["plain"]).get_content() for mail in self.mails)


@contextmanager
def nginx(folder, more="", listen=""):
    """Serves `folder`/site and writes `folder`/access.log. Gives its port."""
    port = free_port()
    (folder / "site").mkdir(exist_ok=True)
    (folder / "nginx.conf").write_text(_NGINX.format(port=port, more=more, listen=listen))
    command = [require("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as server:
        try:
            wait_until(lambda: is_listening(port), "nginx listens", 30)
            yield port
        finally:
            server.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Running(Child):
    """A long-running command. It is ready once its log has `says`."""

    def __init__(self, folder, name, *arguments, says="", kafka=None, env=None):
        super().__init__(folder / f"{name}-{free_port()}.log")
        where = ["--bootstrap", kafka.bootstrap, "--prefix", kafka.prefix] if kafka else []
        self.name, self._says, self._env = name, says, env or {}
        self._command = [sys.executable, "-m", "pagetide", name, *map(str, arguments), *where]

    def start(self):
        self._spawn(self._command, os.environ | {"no_proxy": "*"} | self._env)

    def ready(self):
        return self._says in self.said()

    def said(self):
        return self.log.read_text()

    def wait_until(self, condition, what):
        wait_until(lambda: self.check() or condition(), f"{what}; see {self.log}", 90)

    def __exit__(self, error, *_):
        was_running = self.process.poll() is None
        self.stop()
        if error is None:
            assert "Traceback" not in self.said()
            assert not was_running or self.process.returncode == 0, self.said()
