"""Where a page may go, and that no page harms another."""

import base64
import hashlib
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, suppress

import psutil
import pytest

from pagetide.devtools.processes import LOOPBACK, free_port
from pagetide.fetching.browser import process, tab
from tests.fetching.rig import BROWSER, PUBLIC, Rig
from tests.support.apps import INTRO, JSON, errors_of, texts
from tests.support.kafka import wait_until
from tests.support.programs import require
from tests.support.servers import Web, is_listening

pytestmark = pytest.mark.browser
SCRIPT = {"Content-Type": "text/javascript"}


def drawn(more=""):
    return f"<div id=app></div><script>app.innerHTML = '<h1>Open</h1>{INTRO}'; {more}</script>"


def reaching(port, *hosts):
    """A page that asks each host in every way, under a path that says which."""
    ways = """for (const host of HOSTS) {
      const to = (way) => `http://${host}/${way}`;
      fetch(to("fetch"), { mode: "no-cors" }).catch(() => {});
      fetch(`/redirect-${HOSTS.indexOf(host)}`, { mode: "no-cors" }).catch(() => {});
      new Image().src = to("image");
      navigator.sendBeacon(to("beacon"));
      new WebSocket(`ws://${host}/socket`);
      document.body.append(Object.assign(document.createElement("iframe"), { src: to("frame") }));
      const work = `fetch("${to("worker")}", { mode: "no-cors" }); new WebSocket("ws://${host}/deep")`;
      new Worker(URL.createObjectURL(new Blob([work])));
      open(to("pop-up"));
      Object.assign(document.createElement("a"), { href: to("tab"), target: "_blank" }).click();
    }"""
    named = [f"{host}:{port}" for host in hosts]
    redirects = {
        f"/redirect-{n}": (302, {"Location": f"http://{host}/redirect"}, "")
        for n, host in enumerate(named)
    }
    return redirects | {"/": drawn(ways.replace("HOSTS", str(named)))}


def test_a_public_page_reaches_public_hosts_in_every_way_and_no_private_one(rig):
    with Web() as inner, Web(address=PUBLIC) as outer, ExitStack() as stack:
        rig.fetch(f"{inner.url}/listed", f"http://inner.test:{inner.port}/listed")
        inner.asked.clear()
        pages = reaching(inner.port, LOOPBACK, "inner.test"), reaching(outer.port, "cdn.test")
        webs = [stack.enter_context(Web(answers, PUBLIC)) for answers in pages]
        rig.fetch(*(f"{web.url}/" for web in webs))
    assert inner.asked == []
    ways = {"/fetch", "/redirect", "/image", "/beacon", "/socket", "/frame", "/worker", "/deep"}
    assert set(outer.paths()) == ways
    assert [texts(each)[0] for each in rig.fetches[-2:]] == ["Open", "Open"]


def test_a_private_page_reaches_only_the_private_hosts_that_are_listed(rig, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("a local file")
    with Web() as listed, Web() as other, Web() as web:
        rig.fetch(f"{listed.url}/")
        asks = "".join(f"<img src={each.url}/image>" for each in (listed, other))
        files = f"<iframe src={secret.as_uri()}></iframe><a id=save download href=/file></a>"
        web.answers["/"] = drawn() + asks + files + "<script>save.click()</script>"
        fetch = rig.fetch(f"{web.url}/")
    assert ("/image" in listed.paths(), other.asked) == (True, [])
    assert (texts(fetch)[0], b"a local file" in fetch.body) == ("Open", False)


def test_a_script_leads_only_where_a_redirect_may(rig):
    with Web(address=PUBLIC) as web, Web() as inner, Web(address=PUBLIC) as other:
        rig.fetch(f"{inner.url}/listed")
        web.answers |= {"/robots.txt": "User-agent: *\nDisallow: /private", "/next": drawn()}
        web.answers["/hop"] = 302, {"Location": f"{other.url}/"}, ""
        targets = {
            "/next": None,
            "/private": "robots.txt disallows it",
            "/hop": f"it leads to {other.host}, which is not listed (see --allow)",
            f"{inner.url}/admin": "has a private address",
        }
        for n, (target, error) in enumerate(targets.items()):
            web.answers[f"/{n}"] = f"<script>location = '{target}'</script>"
            fetch = rig.fetch(f"{web.url}/{n}")
            assert error in fetch.error if error else fetch.final_url == f"{web.url}/next"
    assert (other.asked, "/admin" in inner.paths(), "/private" in web.paths()) == ([], False, False)


def test_a_sites_headers_stay_with_it_and_its_proxy_is_used(rig):
    with Web(address=PUBLIC) as web, Web(otherwise=(200, SCRIPT, "")) as proxy:
        cdn = f"http://cdn.test:{web.port}"
        web.answers["/"] = drawn(f"fetch('/api'); fetch('/away'); fetch('{cdn}/direct')")
        web.answers["/"] += "<script src=http://far.test/a.js></script>"
        web.answers |= {"/api": (200, JSON, "1"), "/away": (302, {"Location": f"{cdn}/led"}, "")}
        rig.configure(
            '[[site]]\nhost = "shop.test"\nheaders = { X-Token = "secret", Cookie = "a=1; b=2" }\n'
            'wait_for = "h1"\n[[site]]\nhost = "cdn.test"\nheaders = { X-Token = "other" }\n'
            f'[[site]]\nhost = "far.test"\nproxy = "http://me:pw@{proxy.host}"'
        )
        assert texts(rig.fetch(f"http://shop.test:{web.port}/"))[0] == "Open"
    sent = {each.path: (each.headers["X-Token"], each.headers["Cookie"]) for each in web.asked}
    assert sent["/api"] == sent["/"] == ("secret", "a=1; b=2")
    assert sent["/direct"] == sent["/led"] == (None, None)
    assert [(each.path, each.headers["Proxy-Authorization"]) for each in proxy.asked] == [
        ("http://far.test/a.js", "Basic bWU6cHc=")
    ]


def test_what_a_websocket_brings_is_waited_for_through_a_proxys_tunnel(rig):
    def tunnel():
        connection, _ = proxy.accept()
        with connection, connection.makefile("rb") as lines:
            heads.append(list(iter(lines.readline, b"\r\n")))
            connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            fields = dict(line.split(None, 1) for line in iter(lines.readline, b"\r\n"))
            key = fields[b"Sec-WebSocket-Key:"].strip() + b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
            connection.sendall(
                b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                b"Sec-WebSocket-Accept: %b\r\n\r\n" % base64.b64encode(hashlib.sha1(key).digest())
            )
            threading.Event().wait(2)
            connection.sendall(b"\x81\x05Live!")
            lines.read(1)

    page = drawn("new WebSocket('ws://far.test/').onmessage = (got) => app.append(got.data)")
    with closing(socket.create_server((LOOPBACK, 0))) as proxy, Web({"/": page}) as web:
        heads = []
        threading.Thread(target=tunnel, daemon=True).start()
        address = f"http://{LOOPBACK}:{proxy.getsockname()[1]}"
        rig.configure(f'[[site]]\nhost = "far.test"\nproxy = "{address}"')
        assert texts(rig.fetch(f"{web.url}/"))[-1] == "Live!"
    assert heads[0][0] == b"CONNECT far.test:80 HTTP/1.1\r\n"


def test_a_page_that_loops_allocates_or_opens_dialogs_harms_no_other(rig, monkeypatch):
    monkeypatch.setattr(tab, "_GRACE_S", 0)
    hoard = "const all = []; for (let n = 0; n < 60; n++) all.push(new Uint8Array(5e7).fill(1))"
    cases = {
        "for (;;);": ("3s", "its scripts were still busy after 3 s"),
        "for (;;) alert('Hello')": ("3s", "its scripts were still busy after 3 s"),
        f"{hoard}; for (;;);": ("60s", "it takes too much memory"),
        "alert(1); confirm(2); prompt(3); print(); onbeforeunload = () => 4": ("60s", None),
        "": ("60s", None),
    }
    sites = {drawn(script): f'timeout = "{timeout}"' for script, (timeout, _) in cases.items()}
    assert errors_of(rig, sites) == [why for _, why in cases.values()]


def browsers():
    """The main processes of those that this test's own process has started."""
    found = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            line = " ".join(child.cmdline())
            found += [child] * ("--block-new-web-contents" in line and "--type=" not in line)
    return found


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["crash", "hang"])
def test_a_browser_that_crashes_or_hangs_is_replaced_with_nothing_lost(rig, fault, monkeypatch):
    def data(_):
        if not struck:
            struck.extend(browsers())
            os.kill(struck[0].pid, fault)
            # The hung one is given up soon, and the next has time.
            monkeypatch.setattr(process, "_ANSWER_S", 1)
            monkeypatch.setattr(tab, "_HUNG_S", 1)
            monkeypatch.setattr(tab, "_GRACE_S", -59)
            threading.Thread(target=lambda: (struck[0].wait(60), monkeypatch.undo())).start()
        return 200, JSON, '"Fresh"'

    page = drawn("fetch('/data').then((got) => got.json()).then((text) => app.append(text))")
    with Web({"/": page, "/data": data}) as web:
        struck = []
        assert texts(rig.fetch(f"{web.url}/"))[-1] == "Fresh"
    assert (len(struck), struck[0] in browsers(), rig.alerts(f"{web.url}/")) == (1, False, [])


@pytest.mark.parametrize("kind", ["devtools", "playwright"])
def test_a_remote_browser_goes_through_the_fetcher_too(tmp_path, kind):
    port, program = free_port(), require("chromium")
    quiet = ["--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    if kind == "devtools":
        command = [program, "--headless", f"--remote-debugging-port={port}", *quiet]
        command += [f"--user-data-dir={tmp_path}/profile", "--disable-background-networking"]
        command += ["about:blank"]
    else:
        config = {"executablePath": program, "args": quiet, "host": LOOPBACK, "port": port}
        (tmp_path / "server.json").write_text(str(config | {"wsPath": "/"}).replace("'", '"'))
        command = [sys.executable, "-m", "playwright", "launch-server", "--browser", "chromium"]
        command += ["--config", tmp_path / "server.json"]
    where = f"{'http' if kind == 'devtools' else 'ws'}://{LOOPBACK}:{port}/"
    with ExitStack() as stack:
        server = stack.enter_context(
            subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL)
        )
        stack.callback(os.killpg, server.pid, signal.SIGKILL)
        wait_until(lambda: is_listening(port), "the browser listens")
        inner = stack.enter_context(Web())
        answers = {"/": f"<body><script src=/app.js></script><img src={inner.url}/image>"}
        answers["/app.js"] = 200, SCRIPT, f"document.write('<h1>Open</h1>{INTRO}')"
        web = stack.enter_context(Web(answers, PUBLIC))
        more = {"names": {"shop.test": PUBLIC}, "browser": BROWSER._replace(where=where)}
        rig = stack.enter_context(Rig(tmp_path, [], **more))
        assert texts(rig.fetch(f"http://shop.test:{web.port}/"))[0] == "Open"
    assert inner.asked == []
