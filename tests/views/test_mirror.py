import sqlite3
from contextlib import closing
from types import SimpleNamespace

import msgspec
import pytest
from playwright.sync_api import expect

from pagetide.views.dashboard import shapes
from pagetide.views.dashboard.mirror import Mirror
from pagetide.views.dashboard.queries import NotFound, Queries
from tests.support.views import DEAL, Served, read_folder, write_folder


@pytest.fixture
def mirror(tmp_path):
    with closing(Mirror(tmp_path / "mirror.sqlite", keep=50)) as opened:
        yield opened


@pytest.fixture
def queries(mirror):
    with closing(sqlite3.connect(mirror.path)) as db:
        yield Queries(db, None)


def messages(topic, records):
    return [
        SimpleNamespace(topic=topic, url=DEAL, value=r and msgspec.json.encode(r)) for r in records
    ]


def of_deal(folder, topic):
    return [record for record in read_folder(folder, topic) if record["url"] == DEAL]


def test_past_the_limit_the_oldest_records_go_however_they_arrive(mirror, queries, folder):
    changes = of_deal(folder, "changes")
    mirror.add(messages("changes", changes[-30:]))
    mirror.add(messages("changes", changes[:-30]))
    kept = queries.changes(shapes.ChangesQuery(url=DEAL, limit=500)).items
    assert [change.id for change in kept] == [change["id"] for change in changes[:-51:-1]]


def test_an_alert_that_is_replayed_is_listed_once(mirror, queries, folder):
    alerts = of_deal(folder, "alerts")[:5]
    mirror.add(messages("alerts", alerts * 20))
    assert queries.alerts(shapes.AlertsQuery()).total == 5


def test_a_forgotten_page_is_gone_even_if_its_alerts_are_read_later(mirror, queries, folder):
    profile, alerts = of_deal(folder, "pages"), of_deal(folder, "alerts")[:5]
    mirror.add(messages("pages", [*profile, None]) + messages("alerts", alerts))
    assert queries.pages(shapes.PagesQuery()).total == 0
    assert queries.alerts(shapes.AlertsQuery()).total == 0
    with pytest.raises(NotFound):
        queries.alert(shapes.AlertQuery(id=alerts[0]["id"]))
    with pytest.raises(NotFound):
        queries.changes(shapes.ChangesQuery(url=DEAL))
    mirror.add(messages("pages", profile))
    assert queries.alerts(shapes.AlertsQuery(url=DEAL)).total == 5


def test_unreadable_records_are_counted_and_the_rest_is_kept(mirror, queries, folder):
    (profile,) = of_deal(folder, "pages")
    broken = [{"url": 3}, profile | {"v": 2}, profile | {"fetches": 2**63}]
    mirror.add(messages("pages", [profile, *broken]))
    assert (mirror.records, mirror.unreadable) == (4, 3)
    assert queries.page(shapes.PageQuery(url=DEAL)).fetches == profile["fetches"]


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
        tab.goto(served.address)
        tab.get_by_role("button", name="Visitors").click()
        rows = tab.locator(".pages tbody tr")
        expect(rows.first).to_contain_text("example.org/99999/")
        tab.get_by_role("button", name="Next").click()
        expect(tab.get_by_label("More pages")).to_contain_text("26 to 50 of 100,000")
        tab.get_by_role("searchbox").fill("/4711/")
        expect(rows.locator(".soft")).to_have_text(["example.org/4711/"])
        tab.close()
