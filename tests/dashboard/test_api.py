import base64
import json
import logging
import socket
from collections import Counter
from urllib.parse import quote

import jsonschema
import pytest

from pagetide.cli.options.dashboard import checked_token
from pagetide.local.reading import ViewProblem
from tests.support.views import (
    DEAL,
    FEED,
    MARKUP,
    NEWS,
    SHOP,
    Served,
    analyzed,
    fetch,
    read_folder,
    run,
)


def urls(listing):
    return [item["url"] for item in listing["items"]]


def every(served, route, **query):
    items, offset = [], 0
    while offset is not None:
        listing = served.api(route, limit=97, offset=offset, **query)
        items, offset = items + listing["items"], listing["next_offset"]
    assert len(items) == listing["total"]
    return items


def test_a_page_is_its_profile_by_any_form_of_its_url(served, folder):
    profile = next(page for page in read_folder(folder, "pages") if page["url"] == DEAL)
    assert served.api("page", url="HTTPS://Deal.example:443?utm_source=x#top") == profile
    (row,) = served.api("pages", q="deal.example")["items"]
    assert row["last_change_at"] == profile["change"]["last_at"]
    assert row["knot_s"] == profile["change"]["knot"]["lag_s"]
    assert (row["class"], row["intent"], row["rate_is_lower_bound"]) == ("medium", "dynamic", True)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({"q": "WAREHOUSE shopping"}, [SHOP]),
        ({"q": "%"}, [MARKUP]),
        ({"q": "' OR 1 --"}, []),
        ({"intent": "dynamic"}, [DEAL, NEWS]),
        ({"class": "slow"}, [SHOP]),
        ({"health": "gone"}, []),
    ],
)
def test_pages_are_searched_and_filtered(served, query, found):
    assert urls(served.api("pages", sort="url", order="asc", **query)) == found


def test_pages_without_the_value_sort_last_both_ways(served):
    assert urls(served.api("pages", sort="peak", order="asc")) == [NEWS, DEAL, SHOP, FEED, MARKUP]
    assert urls(served.api("pages", sort="peak")) == [SHOP, DEAL, NEWS, FEED, MARKUP]


def test_paging_gives_each_alert_once_newest_first(served, folder):
    written = sorted(read_folder(folder, "alerts"), key=lambda a: (a["fetched_at"], a["id"]))
    assert len(written) > 200
    assert every(served, "alerts") == written[::-1]
    wanted = [a for a in written if a["url"] == DEAL and a["type"] == "content"]
    assert every(served, "alerts", url=DEAL, type="content") == wanted[::-1]


def test_an_alert_marks_the_words_that_changed(served):
    (listed,) = served.api("alerts", url=MARKUP)["items"]
    alert = served.api("alert", id=listed["id"])
    changed = {side: [] for side in ("before", "after")}
    for element, marked in zip(alert["elements"], alert["marked"], strict=True):
        for side, words in changed.items():
            assert "".join(span["text"] for span in marked[side]) == element[side]
            words += [span["text"] for span in marked[side] if span["changed"]]
    assert changed == {"before": ["first"], "after": ["second"]}


def test_the_timeline_and_the_changes_agree_with_the_records(served, folder):
    changes = [c for c in read_folder(folder, "changes") if c["url"] == DEAL]
    alerts = [a for a in read_folder(folder, "alerts") if a["url"] == DEAL]
    steps = served.api("timeline", url=DEAL)["steps"]
    assert sum((Counter(s["verdicts"]) for s in steps), Counter()) == Counter(
        change["kind"] for change in changes
    )
    assert sum(step["alerts"] for step in steps) == len(alerts)
    assert [c["id"] for c in every(served, "changes", url=DEAL)] == [c["id"] for c in changes[::-1]]
    alerted = every(served, "changes", url=DEAL, alerted="true")
    assert all(change["alerts"] for change in alerted)
    types = dict(entry for change in alerted for entry in change["alerts"].items())
    assert types == {alert["id"]: alert["type"] for alert in alerts}


def test_a_change_that_did_not_alert_says_why(served):
    silent = served.api("changes", url=DEAL, kind="visible", alerted="false")["items"][0]
    assert silent["alerts"] == {}
    assert silent["elements"][0]["noise"]
    assert "visitors return after" in silent["marked"][0]["muted"]


def test_rejects_are_counted_without_their_original_bytes(served, folder):
    rejects = served.api("rejects")["items"]
    counts = Counter(reject["reason"] for reject in read_folder(folder, "rejects"))
    assert [(r["reason"], r["count"]) for r in rejects] == counts.most_common()
    assert counts.total() == 3
    assert "original" not in json.dumps(rejects)
    assert "visitor-4711" not in json.dumps(rejects)


@pytest.mark.parametrize(
    ("path", "status", "says"),
    [
        ("/api/page", 400, "url is missing"),
        ("/api/page?url=deals", 400, "absolute http or https URL"),
        ("/api/page?url=%ff%00", 400, "absolute http or https URL"),
        ("/api/pages?limit=0", 400, "limit must be a whole number from 1 to 500"),
        ("/api/pages?offset=99999999999999999999", 400, "offset must be a whole number"),
        ("/api/pages?sort=size", 400, "sort must be one of class, intent"),
        ("/api/pages?limit=1&limit=2", 400, "limit is given twice"),
        ("/api/alerts?page=2", 400, "unknown parameter 'page'; this route takes arrived_after"),
        (f"/api/selection?url={DEAL}&interval_s=nan", 400, "interval_s must be a number"),
        (f"/api/changes?url={DEAL}&alerted=maybe", 400, "alerted must be true or false"),
        ("/api/alerts?url=https://none.example", 404, "no page https://none.example/"),
        (f"/api/page?url={quote('https://none.example/?' + '/' * 8000, '')}", 404, "no page"),
        ("/api/alert?id=7", 404, "no alert"),
        ("/api/nothing", 404, "no such route"),
        ("/static/mirror.py", 404, "no such route"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_wrong_request_is_told_what_is_wrong(served, path, status, says):
    response = served.request(path)
    assert response.status == status
    assert says in json.loads(response.text)["error"]


def test_every_route_answers_as_openapi_says(served):
    description = served.api("openapi.json")
    required = {"url": DEAL, "id": served.api("alerts")["items"][0]["id"]}
    assert {"/api/pages", "/api/page", "/api/alerts"} < description["paths"].keys()
    for path, item in description["paths"].items():
        if path in ("/api/notice", "/api/picture", "/api/screenshot", "/api/boxes", "/api/feed"):
            continue  # this folder has none, or it is no JSON
        query = {
            p["name"]: required[p["name"]] if p["required"] else p["schema"]["default"]
            for p in item["get"]["parameters"]
            if p["required"] or "default" in p["schema"]
        }
        query |= {"path": "body > main"} if path == "/api/element" else {}
        schema = item["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        answer = served.api(path.removeprefix("/api/"), **query)
        jsonschema.validate(answer, schema | {"components": description["components"]})


@pytest.mark.parametrize("path", ["/", "/static/main.js", "/api/pages", "/nothing"])
def test_every_answer_has_the_strict_policy(served, path):
    response = served.request(path)
    policy = response.getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert response.getheader("X-Content-Type-Options") == "nosniff"


def test_it_only_reads(served):
    assert served.request("/api/pages", "POST").status == 405
    assert "--allow-writes" in served.post("feedback", {}, status=403)["error"]
    assert "pagetide watch" in served.post("watch", {"url": DEAL}, status=403)["error"]
    assert served.api("status")["writes"] == []


@pytest.mark.parametrize(
    ("path", "status"), [("/no/where", 404), ("/api/page?url=%3Cb%3E", 400), ("/api/watch", 405)]
)
def test_people_get_a_page_in_place_of_json(served, path, status):
    response = served.request(path, Accept="text/html,*/*")
    assert (response.status, response.getheader("Content-Type")[:9]) == (status, "text/html")
    assert "To the dashboard" in response.text
    assert "<b>" not in response.text


def test_an_empty_variable_is_refused_where_there_are_writes_and_else_named(monkeypatch, caplog):
    monkeypatch.setenv("PAGETIDE_TOKEN", "")
    monkeypatch.setattr("pagetide.cli.options.dashboard.log", logging.getLogger())
    with pytest.raises(ViewProblem, match="the token is empty"):
        checked_token(None, "127.0.0.1", writes=True)
    assert checked_token(None, "127.0.0.1", writes=False) is None
    assert "PAGETIDE_TOKEN is empty" in caplog.text


def test_a_folder_that_is_analyzed_anew_is_read_anew(tmp_path):
    with Served(tmp_path, analyzed(tmp_path, [fetch(NEWS, 0, "<p>One"), "{"])) as served:
        analyzed(tmp_path, [fetch(url, 0, "<p>Two") for url in (DEAL, SHOP)])
        served.wait_for("pages", 2)
        served.api("changes", status=404, url=NEWS)
        assert served.api("rejects")["total"] == 0
        (tmp_path / "out" / "format.json").unlink()
        served.wait_for_warning("has no format.json")


def test_without_a_token_it_answers_only_to_a_loopback_name(served):
    assert served.request("/api/pages", Host="localhost:80").status == 200
    assert served.request("/api/pages", Host="elsewhere.example").status == 403


def test_a_token_guards_all_but_the_health_check(folder, tmp_path):
    def basic(pair):
        return f"Basic {base64.b64encode(pair.encode()).decode()}"

    with Served(tmp_path, folder, token="s3cret:word") as served:
        for path in ("/", "/api/pages", "/api/openapi.json", "/static/main.js"):
            assert served.request(path).status == 401
        for wrong in ("Bearer s3cret", "Bearer", "Basic !é", basic("s3cret:word"), "s3cret:word"):
            assert served.request("/", Authorization=wrong).status == 401
        assert served.request("/", Authorization=basic("anyone:s3cret:word")).status == 200
        assert served.api("pages")["total"] == 5
        assert served.request("/healthz").status == 200
        assert any(tmp_path.glob("pagetide-serve-*"))
    assert served.process.returncode == 0
    assert not any(tmp_path.glob("pagetide-serve-*"))
    assert served.log.read_text() == f"The dashboard is at {served.address} (Ctrl-C stops it).\n"


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ((), "cannot listen on 127.0.0.1"),
        (("--host", "0.0.0.0"), "set PAGETIDE_TOKEN"),
        (("--host", "0.0.0.0", "--token", " "), "set PAGETIDE_TOKEN"),
        (("--token", ""), "the token is empty"),
    ],
)
def test_a_port_in_use_or_an_open_address_without_a_token_is_refused(folder, options, says):
    # The port is taken in each case, so that not even a broken check could open a server.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run("serve", folder, "--port", taken.getsockname()[1], *options)
    assert result.exit_code == 1
    (line,) = result.stderr.splitlines()
    assert says in line
