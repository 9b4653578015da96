"""From a list of URLs on a real nginx to a webhook and a mail server."""

import os
import re
import time
from contextlib import ExitStack, contextmanager

import pytest
import requests

from pagetide.kafka.topics import ensure_topics
from tests.support.pages import PROSE, html
from tests.support.programs import pagetide
from tests.support.servers import Mailbox, Running, Web, nginx
from tests.support.worker import new_worker, records

LOCATIONS = """
location = /old { return 301 /terms.html; }
location = /news.html {
    if (-f $document_root/busy) { add_header Retry-After 1 always; return 429; }
}
"""
QUICK = "--every", "0.5s", "--delay", "0s"


class Shop:
    def __init__(self, folder, port):
        self.folder, self.url, self._edits = folder, f"http://127.0.0.1:{port}", 0
        self.write("robots.txt", "User-agent: *\nDisallow: /private")
        self.write("busy", "")
        for name in ("terms", "news", "private"):
            self.write(f"{name}.html", html(f"<h1>{name}</h1>{PROSE}"))
        self.price(24)
        self.list = folder / "urls.txt"
        paths = "kettle.html", "old", "news.html", "private.html"
        self.list.write_text("# The shop\n" + "".join(f"{self.url}/{path}\n" for path in paths))

    def write(self, name, text):
        """Dated in the past, since validators of this very second are not used."""
        (fresh := self.folder / "fresh").write_text(text)
        self._edits += 1
        os.utime(fresh, (0, time.time() - 3600 + 10 * self._edits))
        fresh.replace(self.folder / "site" / name)

    def price(self, euros):
        self.write("kettle.html", html(f"<h1>Kettle</h1><p>It costs {euros} euros.</p>{PROSE}"))

    def answered(self):
        log = (self.folder / "access.log").read_text()
        return re.findall(r'"GET (\S+) HTTP/1.1" (\d+) .* "pagetide/', log)


@pytest.fixture
def shop(tmp_path):
    with nginx(tmp_path, LOCATIONS) as port:
        yield Shop(tmp_path, port)


def price_arrives(shop, tmp_path, fetching, notifying):
    """`fetching` and `notifying` give the commands that do so, which may be one."""

    def prices():
        return [alert["summary"] for alert in hook.taken() if alert["type"] == "content"]

    @contextmanager
    def running():
        with ExitStack() as stack:
            children = [fetching(), notifying()] if notifying else [fetching()]
            yield [stack.enter_context(child) for child in children]

    with Web(otherwise=(503, {}, "")) as hook, Mailbox() as mailbox:
        (routes := tmp_path / "routes.toml").write_text(
            f'[[route]]\nwebhook = "{hook.url}"\n[[route]]\nnotify = "${{MAIL}}"\nwait = "0.2s"'
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("MAIL", mailbox.url)
            patch.setenv("PAGETIDE_ROUTES", str(routes))
            with running() as children:
                wait = children[-1].wait_until
                wait(lambda: ("/news.html", "429") in shop.answered(), "the site says 429")
                (tmp_path / "site" / "busy").unlink()
                wait(lambda: ("/kettle.html", "304") in shop.answered(), "the site says 304")
                shop.price(19)
                wait(lambda: "After: It costs 19 euros." in mailbox.text(), "the mail arrives")
                wait(lambda: "Could not send to" in children[-1].said(), "the webhook fails")
                for child in children:
                    child.kill()
            assert hook.taken() == []
            shop.price(17)
            hook.otherwise = ""
            with running() as children:
                wait = children[-1].wait_until
                wait(lambda: len(prices()) >= 2, "both prices are posted")
                wait(lambda: "After: It costs 17 euros." in mailbox.text(), "the mail arrives")
    assert [re.findall(r"\d+", summary) for summary in prices()] == [["24", "19"], ["19", "17"]]
    answered = set(shop.answered())
    assert {("/old", "301"), ("/terms.html", "200"), ("/news.html", "200")} < answered
    assert "/private.html" not in dict(answered)
    failing = {a["url"]: a["summary"] for a in hook.taken() if a["type"] == "failing"}
    assert "robots.txt disallows it" in failing[f"{shop.url}/private.html"]
    assert f"{shop.url}/old" not in failing
    return mailbox


def test_through_watch(shop, tmp_path):
    def watch():
        arguments = shop.list, *QUICK, "--data", tmp_path / "data", "--port", 0
        return Running(tmp_path, "watch", *arguments, says="Watching 4 pages")

    mailbox = price_arrives(shop, tmp_path, watch, None)
    assert re.search(r"http://127.0.0.1:\d+/alert\?id=", mailbox.text())


def test_through_fetch_worker_and_notify(shop, tmp_path, kafka):
    def fetch():
        arguments = shop.list, *QUICK, "--data", tmp_path / "fetch"
        return Running(tmp_path, "fetch", *arguments, says="This fetcher has", kafka=kafka)

    def notify():
        arguments = "--data", tmp_path / "notify"
        return Running(tmp_path, "notify", *arguments, says="Delivering to", kafka=kafka)

    with new_worker(kafka, tmp_path):
        price_arrives(shop, tmp_path, fetch, notify)


def test_watch_follows_its_list_and_a_log_and_serves_the_dashboard(shop, tmp_path):
    shop.list.write_text(f"{shop.url}/kettle.html\n")
    data, log = ("--data", tmp_path / "data"), ("--follow", tmp_path / "access.log")
    arguments = shop.list, *data, *log, "--site", shop.url, "--delay", "0s", "--port", 0
    with Running(tmp_path, "watch", *arguments, says="The dashboard is at") as watch:
        address = re.search(r"The dashboard is at (\S+)", watch.said())[1]
        browser = requests.Session()
        browser.trust_env = False

        def fetched():
            found = browser.get(f"{address}api/pages").json()["items"]
            return {page["url"].removeprefix(shop.url) for page in found if page["fetches"]}

        watch.wait_until(lambda: fetched() == {"/kettle.html"}, "the page is shown")
        shop.list.write_text(f"{shop.url}/kettle.html\n{shop.url}/old\nnot a URL\n")
        browser.get(f"{shop.url}/terms.html", headers={"User-Agent": "Mozilla/5.0 Firefox/140.0"})
        watch.wait_until(lambda: len(fetched()) == 3, "the listed and the visited page are shown")
        assert "line 3" in watch.said()
        shop.list.write_text("")
        watch.wait_until(lambda: "is empty. What it said before" in watch.said(), "it is refused")
        assert "another pagetide is using" in pagetide("watch", shop.list, *data, status=1).stderr


def test_watch_on_a_deployment_tells_of_its_own_hosts_only(shop, tmp_path, kafka):
    shop.list.write_text(f"{shop.url}/kettle.html\n")
    with new_worker(kafka, tmp_path), Web(otherwise="") as hook:
        arguments = shop.list, *QUICK, "--data", tmp_path / "data", "--port", 0
        arguments += "--webhook", hook.url
        with Running(tmp_path, "watch", *arguments, says="status 200", kafka=kafka) as watch:
            failed = (
                '{"url": "https://a.example/", "fetched_at": "2026-01-01T00:00:00Z", "status": 500}'
            )
            pagetide("replay", "-", "--wait", kafka=kafka, input=failed)
            shop.price(19)
            watch.wait_until(hook.taken, "the price is posted")
    assert len(records(kafka, "alerts")) == 2
    assert [alert["url"] for alert in hook.taken()] == [f"{shop.url}/kettle.html"]


def test_fetchers_share_the_hosts_and_take_over_from_one_that_stops(tmp_path, kafka):
    ensure_topics(kafka, 8, None)

    def fetcher(name):
        arguments = *(web.url for web in webs), *QUICK, "--data", tmp_path / name
        arguments += "--user-agent", name
        return Running(tmp_path, "fetch", *arguments, says="This fetcher has", kafka=kafka)

    def agents():
        """For each host, those that fetch it in its next three requests."""
        for web in webs:
            web.asked.clear()
        first.wait_until(lambda: all(len(web.asked) >= 3 for web in webs), "all are fetched")
        return ["".join({each.headers["User-Agent"] for each in web.asked}) for web in webs]

    with ExitStack() as stack:
        webs = [stack.enter_context(Web(otherwise="<p>A page")) for _ in range(24)]
        with fetcher("a") as first:
            with fetcher("b"):
                first.wait_until(lambda: "has 4 of 8" in first.said(), "they share")
                # A request that was waiting for its turn at the handover is still made.
                first.wait_until(lambda: set(agents()) == {"a", "b"}, "each host has one fetcher")
            first.wait_until(lambda: set(agents()) == {"a"}, "the first has them all again")
