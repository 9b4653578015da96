import sqlite3
from contextlib import closing
from itertools import chain
from types import SimpleNamespace

import msgspec
import pytest
from playwright.sync_api import expect

from pagetide.dashboard import parameters
from pagetide.dashboard.actions import Actions
from pagetide.dashboard.mirror.database import Mirror
from pagetide.dashboard.queries.base import NotFound
from pagetide.dashboard.queries.inbox import InboxQueries
from pagetide.dashboard.queries.pages import PageQueries
from pagetide.model.times import DAY
from tests.support.views import DEAL, Served, read_folder, write_folder


class Queries(InboxQueries, PageQueries):
    pass


@pytest.fixture
def mirror(tmp_path):
    with closing(Mirror(tmp_path, keep=50)) as opened:
        yield opened


@pytest.fixture
def queries(mirror):
    with closing(sqlite3.connect(mirror.path)) as db:
        yield Queries(db, None, Actions())


def messages(topic, records):
    return [
        SimpleNamespace(topic=topic, url=DEAL, sent_at=None, value=r and msgspec.json.encode(r))
        for r in records
    ]


def of_deal(folder, topic):
    return [record for record in read_folder(folder, topic) if record["url"] == DEAL]


def test_past_the_limit_the_oldest_records_go_however_they_arrive(mirror, queries, folder):
    changes = of_deal(folder, "changes")
    mirror.add(messages("changes", changes[-30:]))
    mirror.add(messages("changes", changes[:-30]))
    kept = queries.changes(parameters.ChangesQuery(url=DEAL, limit=500)).items
    assert [change.id for change in kept] == [change["id"] for change in changes[:-51:-1]]


def test_an_alert_that_is_replayed_is_listed_once(mirror, queries, folder):
    alerts = of_deal(folder, "alerts")[:5]
    mirror.add(messages("alerts", alerts * 20))
    assert queries.alerts(parameters.AlertsQuery()).total == 5


def test_a_forgotten_page_is_gone_even_if_its_alerts_are_read_later(mirror, queries, folder):
    profile, alerts = of_deal(folder, "pages"), of_deal(folder, "alerts")[:5]
    mirror.add(messages("pages", [*profile, None]) + messages("alerts", alerts))
    assert queries.pages(parameters.PagesQuery()).total == 0
    assert queries.alerts(parameters.AlertsQuery()).total == 0
    with pytest.raises(NotFound):
        queries.alert(parameters.IdQuery(id=alerts[0]["id"]))
    with pytest.raises(NotFound):
        queries.changes(parameters.ChangesQuery(url=DEAL))
    mirror.add(messages("pages", profile))
    assert queries.alerts(parameters.AlertsQuery(url=DEAL)).total == 5


def test_a_page_that_stays_forgotten_is_erased_from_the_copy(mirror, folder, monkeypatch):
    def held():
        with closing(sqlite3.connect(mirror.path)) as db:
            return db.execute(
                "SELECT (SELECT count(*) FROM inbox), count(*) FROM changes"
            ).fetchone()

    told = (messages(topic, of_deal(folder, topic)[:5]) for topic in ("alerts", "changes"))
    mirror.add([*chain(*told), *messages("pages", [None])])
    mirror.note_current()
    assert held() == (5, 5)
    monkeypatch.setattr("pagetide.dashboard.mirror.database._ERASE_AFTER_S", 0)
    mirror.note_current()
    assert held() == (0, 0)


def test_after_a_long_absence_the_compacted_topics_are_read_again(mirror, queries, folder):
    topics, places = {"pages": "a", "alerts": "b"}, {"p.pages a 0": 1, "p.alerts b 0": 5}
    mirror.adopt("here", topics, resumes=True)
    alerts = messages("alerts", of_deal(folder, "alerts")[:5])
    mirror.add(messages("pages", of_deal(folder, "pages")) + alerts, places)
    mirror.adopt("here", topics, resumes=True)
    assert (mirror.about.places, queries.alerts(parameters.AlertsQuery()).total) == (places, 5)
    # The page may have been forgotten meanwhile, and its tombstone may have expired.
    mirror.about.current_at -= 7 * DAY
    mirror.adopt("here", topics, resumes=True)
    assert mirror.about.places == {"p.alerts b 0": 5}
    assert queries.alerts(parameters.AlertsQuery()).total == 0
    mirror.add(messages("pages", of_deal(folder, "pages")))
    assert queries.alerts(parameters.AlertsQuery()).total == 5


def test_a_damaged_copy_is_made_anew(tmp_path):
    with closing(Mirror(tmp_path, keep=50)) as first:
        first.add(messages("pages", [None]))
    first.path.write_bytes(b"not a database" * 500)
    with closing(Mirror(tmp_path, keep=50)) as second:
        assert second.about.records == 0


def test_unreadable_records_are_counted_and_the_rest_is_kept(mirror, queries, folder):
    (profile,) = of_deal(folder, "pages")
    broken = [{"url": 3}, profile | {"v": 2}, profile | {"fetches": 2**63}]
    mirror.add(messages("pages", [profile, *broken]))
    assert (mirror.about.records, mirror.about.unreadable) == (4, 3)
    assert queries.page(parameters.PageQuery(url=DEAL)).fetches == profile["fetches"]


@pytest.mark.browser
def test_the_overview_of_100_000_pages_is_searched_sorted_and_paged(folder, tab, tmp_path):
    (profile,) = of_deal(folder, "pages")
    profile["elements"] = profile["change"]["curve"] = profile["revisit"]["curve"] = []

    def numbered(n):
        profile["revisit"]["visitors"] = n
        return profile | {"url": f"https://example.org/{n}/"}

    many = write_folder(tmp_path / "many", pages=map(numbered, range(100_000)))
    with Served(tmp_path, many) as served:
        last = served.api("pages", sort="visitors", offset=99_998)
        assert [row["visitors"] for row in last["items"]] == [1, 0]
        assert (last["total"], last["next_offset"]) == (100_000, None)
        tab.goto(f"{served.address}pages")
        tab.get_by_role("button", name="Visitors").click()
        rows = tab.locator(".pages tbody tr")
        expect(rows.first).to_contain_text("example.org/99999/")
        tab.get_by_role("button", name="Next").click()
        expect(tab.get_by_label("More pages")).to_contain_text("26 to 50 of 100,000")
        tab.get_by_role("searchbox", name="Search").fill("/4711/")
        expect(rows.locator(".soft")).to_have_text(["example.org/4711/"])
        tab.close()
