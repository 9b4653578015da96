"""`collect`, its beacon, and `replay --follow`."""

import json
import re
import subprocess
import sys

import pytest
import requests

from pagetide.devtools.processes import free_port
from pagetide.kafka.topics import ensure_topics
from tests.support.kafka import wait_until
from tests.support.servers import Running, Web
from tests.support.worker import records, visit

SHOP = "https://shop.example"


def visits(kafka):
    return [one for message in records(kafka, "visits") for one in message]


def collecting(tmp_path, kafka, *options):
    ensure_topics(kafka, 1, None)
    port = free_port()
    child = Running(tmp_path, "collect", "--port", port, *options, says="Taking", kafka=kafka)
    child.url = f"http://127.0.0.1:{port}"
    return child


@pytest.mark.browser
def test_the_beacon_in_chromium(tmp_path, kafka, browser):
    with (
        Web() as site,
        Web() as other,
        collecting(tmp_path, kafka, "--origin", site.url) as collector,
    ):
        tag = re.search("<script.*</script>", collector.said())[0]
        site.otherwise = other.otherwise = f"{tag}<a href=/b>On</a>"
        with browser.new_context() as private:
            private.add_init_script("navigator.globalPrivacyControl = true")
            (tab := private.new_page()).goto(f"{site.url}/private", wait_until="networkidle")
            assert tab.evaluate("localStorage.length") == 0
        with browser.new_context() as context:
            tab = context.new_page()
            tab.goto(f"{other.url}/unlisted", wait_until="networkidle")
            for go in (lambda: tab.goto(f"{site.url}/a"), lambda: tab.click("a")):
                with tab.expect_response("**/visit"):
                    go()
            assert context.cookies() == []
    first, second = visits(kafka)
    assert [first["url"], second["url"]] == [f"{site.url}/a", f"{site.url}/b"]
    assert (second["referrer"], second["visitor"]) == (first["url"], first["visitor"])


def test_the_collector_takes_only_visits_of_its_origins_within_limits(tmp_path, kafka):
    client = requests.Session()
    client.trust_env = False
    good = {"url": f"{SHOP}/a", "visitor": "v"}

    def post(body, address="192.0.2.1", **headers):
        headers = {"Origin": SHOP, "X-Forwarded-For": f"forged, {address}"} | headers
        data = body if isinstance(body, bytes) else json.dumps(body)
        return client.post(f"{collector.url}/visit", data, headers=headers).status_code

    options = "--origin", SHOP, "--client-rate", 10, "--proxies", 1, "--hash-key", "secret"
    with collecting(tmp_path, kafka, *options) as collector:
        assert post(good, Origin="https://other.example") == 403
        assert post(good, **{"Sec-GPC": "1"}) == 204
        assert post(good | {"url": f"{SHOP}.other.example/"}) == 400
        assert [post(body) for body in (b"\xff", b"[]", {"url": good["url"]})] == [400] * 3
        assert post(good | {"referrer": "x" * 100_000}) == 413
        forged = good | {"visited_at": "2001-01-01T00:00:00Z", "forget": True, "body": "<p>"}
        assert [post(forged, "192.0.2.2") for _ in range(11)] == [204] * 10 + [429]
        assert post(good) == 204
    found = visits(kafka)
    assert len(found) == 11
    assert not any(v["visitor"] == "v" or v["visited_at"] < "2020" or "forget" in v for v in found)


def lines(*visitors):
    return "".join(json.dumps(visit(f"{SHOP}/", visitor)) + "\n" for visitor in visitors)


def visitors(kafka, count):
    wait_until(lambda: len(visits(kafka)) >= count, f"{count} visits", 60)
    return "".join(found["visitor"] for found in visits(kafka))


def test_replay_follows_a_log_and_goes_on_after_a_restart_and_a_rotation(tmp_path, kafka):
    ensure_topics(kafka, 1, None)
    (log := tmp_path / "visits.log").write_text(lines("a", "b"))
    position = tmp_path / "position"
    arguments = "replay", log, "--follow", "--position", position
    with Running(tmp_path, *arguments, says="Following", kafka=kafka):
        assert visitors(kafka, 2) == "ab"
    log.write_text(lines("a", "b", "c") + "{oops\n")
    log.rename(tmp_path / "visits.log.1")
    log.write_text(lines("d"))
    with Running(tmp_path, *arguments, says="Following", kafka=kafka):
        assert visitors(kafka, 4) == "abcd"
    assert [reject["source"]["line"] for reject in records(kafka, "rejects")] == [4]


def test_replay_sends_a_pipes_lines_as_they_come(kafka):
    ensure_topics(kafka, 1, None)
    where = "--bootstrap", kafka.bootstrap, "--prefix", kafka.prefix
    command = [sys.executable, "-m", "pagetide", "replay", "--follow", "-", *where]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as replay:
        print(lines("a"), end="", file=replay.stdin, flush=True)
        assert visitors(kafka, 1) == "a"
        replay.communicate(lines("b"), timeout=60)
    assert (replay.returncode, visitors(kafka, 2)) == (0, "ab")
