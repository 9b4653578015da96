"""The API's inbox, history and figures."""

from datetime import datetime, timedelta

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagetide.change.difference import Difference
from pagetide.dashboard.queries.figures import ChangeElements, figures_of
from pagetide.dashboard.queries.side_by_side import rows_of
from pagetide.page.body import Body
from tests.support.stories import BUSY, LINKED, POGO, PRICES, TERMS
from tests.support.views import START, read_folder


def records(told, *topics):
    found = [record for topic in topics for record in read_folder(told.scratch / "out", topic)]
    return sorted(found, key=lambda record: (record["fetched_at"], record["id"]), reverse=True)


def ids(told, route, **query):
    return [item["id"] for item in told.api(route, limit=500, **query)["items"]]


@pytest.mark.parametrize(
    ("query", "fits"),
    [
        ({}, lambda r: True),
        ({"type": "site_change"}, lambda r: r["type"] == "site_change"),
        ({"team": "sales"}, lambda r: r["team"] == "sales"),
        ({"team": ""}, lambda r: r["team"] is None),
        ({"rule": "kettle"}, lambda r: r["rule"] == "kettle"),
        ({"since": "2026-01-08", "until": "2026-01-09"}, lambda r: "01-08T" in r["fetched_at"]),
        ({"q": "REFUND"}, lambda r: False),
        ({"q": "travel MONEY"}, lambda r: r.get("url") == TERMS and r["seq"] == 5),
        ({"q": "HTTP://www.Linked.example/?utm_source=x#top"}, lambda r: r.get("url") == LINKED),
    ],
)
def test_the_inbox_is_filtered(told, query, fits):
    wanted = [record["id"] for record in records(told, "alerts", "notices") if fits(record)]
    assert ids(told, "inbox", **query) == wanted
    assert bool(wanted) == (query != {"q": "REFUND"})


def test_alerts_and_changes_take_since_and_until(told):
    limits = {"url": PRICES, "since": "2026-01-08T00:00:00Z", "until": "2026-01-11T01:00:00+01:00"}
    for topic in ("alerts", "changes"):
        own = [record for record in records(told, topic) if record["url"] == PRICES]
        wanted = [r["id"] for r in own if "2026-01-08" < r["fetched_at"] < "2026-01-11"]
        assert ids(told, topic, **limits) == wanted != []
    assert "since must be a time" in told.api("alerts", status=400, since="yesterday")["error"]


def test_stepping_from_neighbour_to_neighbour_keeps_the_filter(told):
    listed = ids(told, "inbox", rule="kettle")
    for n, id_ in enumerate(listed):
        around = told.api("neighbours", id=id_, rule="kettle")
        found = [entry and entry["id"] for entry in (around["newer"], around["older"])]
        assert found == [[None, *listed][n], [*listed, None][n + 1]]
    assert told.api("filters")["teams"] == ["sales"]


def test_pages_are_found_by_a_url_in_any_form_and_sorted_by_what_is_shown(told):
    for form in ("http://BUSY.example:80/#top", "www.busy.example/?gclid=1", "Busy"):
        assert [row["url"] for row in told.api("pages", q=form)["items"]] == [BUSY]
    rows = told.api("pages", sort="interval", order="asc")["items"]
    intervals = [row["interval_s"] for row in rows[:-1]]
    assert (intervals, rows[-1]["url"]) == (sorted(intervals), POGO)
    titles = [row["title"] for row in told.api("pages", sort="title", order="asc")["items"]]
    assert titles == sorted(titles)


def test_rejects_have_their_times_and_several_messages(told):
    (reason,) = told.api("rejects")["items"]
    written = (told.scratch / "out" / "rejects.jsonl").stat().st_mtime
    assert datetime.fromisoformat(reason["last_at"]).timestamp() == pytest.approx(written, abs=0.01)
    assert reason["count"] == 7
    assert len({each["message"] for each in reason["messages"]}) == 5


def test_a_version_is_the_page_as_it_was_at_a_time(told):
    version = told.api("version", url=PRICES, at="2026-01-12T12:00:00Z")
    texts = [block["text"] for block in version["blocks"]]
    assert texts[:6] == ["Hardware shop", "Hardware", "Kettle", "$22.00", "Details", "Toaster"]
    assert version["fetched_at"] <= "2026-01-12T12" < version["next_at"]
    assert told.api("version", url=PRICES)["next_at"] is None
    assert "earliest" in told.api("version", status=404, url=PRICES, at="2025-01-01")["error"]


@pytest.mark.parametrize("url", [TERMS, PRICES])
def test_a_diff_has_the_elements_of_the_change_record(told, url):
    def plain(record):
        learned = "mean_interval_s", "noise", "matters", "evidence", "element_id", "item", "field"
        return [element | dict.fromkeys(learned) for element in record["elements"]]

    changes = told.api("changes", url=url, kind="visible")["items"]
    assert told.api("versions", url=url)["total"] == len(changes) + 1
    for change in changes:
        diff = told.api("diff", url=url, to=change["fetched_at"])
        assert (plain(diff), diff["words"]) == (plain(change), change["words"])
    whole = told.api("diff", url=url, **{"from": "2026-01-05"})
    assert whole["previous_at"] is whole["next_at"] is None
    assert len(whole["elements"]) > 1


@given(*[st.lists(st.sampled_from(["tea", "cake", "a pot of jam", "a pot of honey", "milk"]))] * 2)
def test_the_rows_hold_each_version_whole_and_in_order(old, new):
    pages = [
        Body("".join(f"<p>{text}" for text in side), "text/html").snapshot for side in (old, new)
    ]
    rows = rows_of(Difference(*pages, TERMS))
    for side, texts in (("before", old), ("after", new)):
        cells = [cell for row in rows if (cell := getattr(row, side)) is not None]
        assert ["".join(span.text for span in cell) for cell in cells] == texts
    assert any(row.op for row in rows) == (old != new)


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1.299,00 € for 2", "999,00 € for 3"], [1299, 999]),
        (["4 of 12 beds free", "Closed for 1 week", "7 of 12 beds free"], [4, 7]),
        (["On 3 March 2026: 1 case", "On 4 March 2026: 2 cases"], [1, 2]),
        (["Updated 3 March 2026", "Updated 4 March 2026"], None),
        (["5 ways to save", "7 dead in storm"], None),
    ],
)
def test_a_figures_values(texts, values):
    def change(day):
        element = {
            "path": "body > p",
            "op": "changed",
            "before": texts[day],
            "after": texts[day + 1],
        }
        record = {"fetched_at": START + timedelta(day + 1), "elements": [element]}
        return msgspec.convert(record, ChangeElements), (START + timedelta(day)).timestamp()

    found = figures_of(map(change, range(len(texts) - 1)))
    assert [[value for _, value in each.values] for each in found] == [values] * bool(values)
