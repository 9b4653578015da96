"""Every release must go on from the folders that an earlier one wrote."""

import json
import sqlite3
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from pagetide.delivery.queues import Queues
from pagetide.delivery.receivers import Webhook
from pagetide.delivery.routes import Route
from pagetide.fetching.schedule import Schedule
from pagetide.kafka.topics import ensure_topics
from pagetide.services.local_store import LocalStore
from pagetide.services.visit_parts import LogPart
from pagetide.sources.reading import ReadOptions
from tests.support import released
from tests.support.kafka import read_topic
from tests.support.released import ADDED, HOURS, KETTLE, LISTED, MAPPED, REMOVED, SITE, SITEMAP
from tests.support.servers import Running, Web
from tests.support.views import Served, Watching, read_folder


@pytest.fixture(params=released.ARCHIVES, ids=lambda archive: archive.stem)
def stored(request, tmp_path):
    return released.unpacked(request.param, tmp_path)


def tables(path):
    with closing(sqlite3.connect(path)) as db:
        version = db.execute("PRAGMA user_version").fetchone()
        return version, db.execute("SELECT sql FROM sqlite_master ORDER BY name").fetchall()


@pytest.mark.parametrize(
    ("name", "opener"),
    [
        ("watch/engine.sqlite", LocalStore),
        ("watch/schedule.sqlite", Schedule),
        ("watch/deliveries.sqlite", Queues),
        ("fetch/schedule.sqlite", Schedule),
        ("notify/deliveries.sqlite", Queues),
    ],
)
def test_a_database_that_has_been_opened_has_the_tables_of_a_new_one(stored, name, opener):
    for path in (stored / name, stored / "new.sqlite"):
        opener(path).close()
    assert tables(stored / name) == tables(stored / "new.sqlite")


def test_analyze_skips_what_was_read_and_goes_on_as_one_run_would(stored):
    def others(alerts):
        # The release kept no slots, so that the shop's lamp is learned as noise anew.
        return [a for a in alerts if a["rule"] or a["url"] != released.SHOP]

    def told(out):
        alerts, notices = read_folder(out, "alerts"), read_folder(out, "notices")
        return (
            [(c["url"], c["seq"], c["kind"]) for c in read_folder(out, "changes")],
            [(a["url"], a["seq"], a["type"], a["rule"], a["gathered"]) for a in others(alerts)],
            [(n["id"], n["pages"]) for n in notices if n["type"] != "element_muted"],
            [(p["url"], p["verdicts"], p["revisit"]) for p in read_folder(out, "pages")],
        )

    said = released.analyze(stored, HOURS + 12, stored / "analyze", "--resume").stderr
    assert f"skipped {len(list(released.events(HOURS)))}: read by an earlier run" in said
    released.analyze(stored, HOURS + 12, stored / "whole")
    assert told(stored / "analyze") == told(stored / "whole")
    assert all(told(stored / "whole"))


def test_kept_versions_are_shown_beside_new_ones(stored):
    released.analyze(stored, HOURS + 12, stored / "analyze", "--resume")
    with Served(stored, stored / "analyze") as served:
        times = served.api("versions", url=released.TERMS, limit=500)["items"]
        versions = [served.api("version", url=released.TERMS, at=t["fetched_at"]) for t in times]
    tips = [block["text"] for v in versions for block in v["blocks"] if "Tip" in block["text"]]
    assert tips == [f"Tip {hour}" for hour in reversed(range(HOURS + 12))]


def test_watch_delivers_what_waited_and_goes_on(stored):
    (stored / "watch").rename(stored / "data")
    log = stored / "access.log"
    log.write_text("".join(map(released.LOG_LINE.format, (1, 2, 3))))
    (position,) = stored.glob("data/position-*.json")
    with released.site(14) as proxy, Web(otherwise="") as hook:
        options = "--proxy", proxy.url, "--webhook", hook.url, "--forget-after", "36500d"
        with Watching(stored, *LISTED, *options) as watch:
            watch.wait_until(lambda: len(hook.taken()) >= 2, "both alerts are posted")
            watch.wait_until(lambda: {ADDED, MAPPED} <= {*proxy.paths()}, "the others are fetched")
            assert watch.api("page", url=KETTLE)["revisit"]["visits"] == 2
            watch.wait_for("versions", 3, url=KETTLE)
    assert [alert["elements"][0]["after"][-9:] for alert in hook.taken()] == [
        "19 euros.",
        "14 euros.",
    ]
    assert REMOVED not in proxy.paths()
    assert lines_after(position, log) == 1


def lines_after(position, log):
    sent, stop = [], threading.Event()
    pipeline = SimpleNamespace(send=lambda event: (sent.append(event), stop.set()), flush=list)
    LogPart(str(log), ReadOptions(site=SITE), pipeline, position).follow(stop)
    return len(sent)


def test_the_fetchers_pages_are_read_field_by_field(stored):
    with closing(Schedule(stored / "fetch" / "schedule.sqlite")) as schedule:
        kettle, mapped = schedule.page(KETTLE), schedule.page(MAPPED)
        assert "Disallow: /private" in schedule.robots(SITE)[1]
    assert (kettle.source, kettle.fetches, kettle.etag) == ("list", 1, '"24"')
    assert (mapped.source, mapped.due - mapped.fetched_at) == (SITEMAP, pytest.approx(300, abs=60))


def test_fetch_goes_on_with_the_pages_that_it_had_found(stored, kafka):
    ensure_topics(kafka, 1)
    with released.site(14) as proxy:
        proxy.answers[SITEMAP] = 500, {}, ""
        options = "--proxy", proxy.url, "--delay", "0s", "--every", "1s", "--data", stored / "fetch"
        with Running(stored, "fetch", *LISTED, *options, kafka=kafka) as fetch:
            fetch.wait_until(lambda: f"{MAPPED}: status 200" in fetch.said(), "it is fetched")
    assert MAPPED in {json.loads(each.value())["url"] for each in read_topic(kafka, "fetches")}


def test_notify_delivers_what_waited(stored, kafka):
    with closing(Queues(stored / "notify" / "deliveries.sqlite")) as queues:
        assert queues.sizes() == {Route(Webhook(released.WEBHOOK)).key: 1}
    ensure_topics(kafka, 1)
    with Web(otherwise="") as hook:
        options = "--webhook", hook.url, "--data", stored / "notify"
        with Running(stored, "notify", *options, kafka=kafka) as notify:
            notify.wait_until(hook.taken, "the alert is posted")
    assert [alert["url"] for alert in hook.taken()] == [f"{SITE}/earlier"]
