import csv
import io
import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from pagetide.model.events import Fetch, Visit
from pagetide.sources.reading import InputError
from tests.support.inputs import URL, at

CLEAN = f"url,visitor,visited_at\n{URL},Zoë,2026-03-01T08:00:00Z\n{URL},007,2026-03-01T09:00:00Z\n"
VISITS = [Visit(URL, "Zoë", at(0)), Visit(URL, "007", at(1))]
OBJECTS = list(csv.DictReader(io.StringIO(CLEAN)))
LINES = "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in OBJECTS)
HEADER = "url,visitor,visited_at"
SAME = {
    "clean": CLEAN,
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "pipes": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "padded quotes": '"' + CLEAN.replace(",", '" , "').replace("\n", '" \n"')[:-1],
    "title rows": "Visits in March,,\nExported on 2 April; all pages\n,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "synonyms": CLEAN.replace(HEADER, "Page URL,User ID,Timestamp (UTC)"),
    "capitals": CLEAN.replace(HEADER, "URL,VISITOR,VisitedAt"),
    "date and time apart": CLEAN.replace("visited_at", "Date,Time").replace("T0", ",0"),
    "ids kept as text": CLEAN.replace("007", '"=""007"""'),
    "repeated header": CLEAN.replace("Z\n", f"Z\n{HEADER}\n", 1),
    "a worse synonym too": CLEAN.replace("\n", ",page\n"),
    "a status of its own": CLEAN.replace("visited_at", "time,status").replace("Z\n", "Z,new\n"),
    "json lines": LINES,
    "json from powershell": LINES.replace("\n", "\r\n").encode("utf-16"),
    "json joined with cat": b"".join(line.encode("utf-8-sig") for line in LINES.splitlines(True)),
    "json synonyms": LINES.replace("visited_at", "Timestamp").replace("visitor", "userId"),
    "json with other fields": LINES.replace("}", ', "agent": {"id": 1}, "page": 2, "status": 7}'),
    "json array": json.dumps(OBJECTS),
    "json array, indented": "// visits\n" + json.dumps(OBJECTS, indent=2),
    "json objects, indented": "\n".join(json.dumps(item, indent=2) for item in OBJECTS),
}


@pytest.mark.parametrize("name", SAME)
def test_an_ordinary_variation_gives_the_same_visits(read, name):
    reading = read(SAME[name])
    assert (reading.events, reading.rejects) == (VISITS, [])


def test_a_body_keeps_its_quotes_spaces_and_lines(read):
    body = ' <a href="https://example.org/">x</a>,\r\nhttps://example.org/, ' + "y" * 200_000
    text = io.StringIO()
    header = ["Link", "Crawled at", "Status code", "Truncated", "HTML"]
    rows = [[URL, at(0), "200.0", "FALSE", body], [URL, at(1), "404 Not Found", "yes", ""]]
    csv.writer(text).writerows([header, *rows])
    expected = [Fetch(URL, at(0), body), Fetch(URL, at(1), "", 404, truncated=True)]
    assert read(text.getvalue()).events == expected


def test_one_table_may_hold_fetches_and_visits(read):
    text = f"url,time,visitor,status,body\n{URL},{at(0)},,200,<p>a\n{URL},{at(1)},u,,\n"
    assert read(text).events == [Fetch(URL, at(0), "<p>a"), Visit(URL, "u", at(1))]


def test_a_long_line_may_have_its_keys_in_any_order_or_spelling(read):
    body = "x" * 5000
    first = {"html": body, "Timestamp": "1 Mar 2026 08:00", "link": URL}
    second = {"url": URL, "fetched_at": "2026-03-01 09:00", "body": body, "Status Code": "503"}
    events = read(f"{json.dumps(first)}\n{json.dumps(second)}").events
    assert events == [Fetch(URL, at(0), body), Fetch(URL, at(1), body, 503)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f'{URL},"open,2026-03-01T08:30:00Z', "not closed"),
        (f"{URL},Doe, Jane,2026-03-01T08:30:00Z", "4 cells under 3 names"),
        (f"{URL},1.23457E+11,2026-03-01T08:30:00Z", "rounded"),
        (f"{URL},N/A,2026-03-01T08:30:00Z", "visitor is missing"),
        ("/deals,u,2026-03-01T08:30:00Z", "--site"),
        (f"{URL},Zo\udceb,2026-03-01T08:30:00Z", "--encoding"),
    ],
)
def test_a_bad_row_is_named_and_the_rest_is_read(read, row, cause):
    reading = read(CLEAN.replace("\n", f"\n{row}\n", 1).encode(errors="surrogateescape"))
    assert reading.events == VISITS
    ((line, message),) = [(reject.source.line, reject.message) for reject in reading.rejects]
    assert line == 2
    assert cause in message


def test_two_stray_quotes_do_not_swallow_the_rows_between(read):
    rows = [f'{URL},"a,{at(0)}', f"{URL},b,{at(1)}", f'{URL},c",{at(2)}']
    reading = read("\n".join([HEADER, *rows]))
    assert [event.visitor for event in reading.events] == ["b", 'c"']
    assert len(reading.rejects) == 1


def test_encoding_and_site_can_be_given(read):
    text = CLEAN.replace("https://example.org", "").encode("cp1252")
    assert read(text, encoding="cp1252", site="https://example.org").events == VISITS


@pytest.mark.parametrize(
    ("header", "cause"),
    [("url,who,visited_at", "no column for visitor"), ("url,URL,visitor,time", "two columns")],
)
def test_a_header_that_will_not_do_says_why(read, header, cause):
    with pytest.raises(InputError, match=cause):
        read(CLEAN.replace(HEADER, header))


def times(*cells, header="visited_at"):
    return f"url\tvisitor\t{header}\n" + "".join(f"{URL}\tu\t{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14 15:30:00",
        "2026-03-14T16:30+01:00",
        "2026-03-14 15:30:00 UTC",
        "2026-03-14 16:30:00 +0100 CET",
        "2026-03-14 16:30:00 Europe/Paris",
        "2026-03-14T16:30:00+01:00[Europe/Paris]",
        "2026/3/14 15:30",
        "2026-03-14 15.30",
        "2026年3月14日 15:30",
        "14/03/2026 15:30",
        "14.03.2026, 15:30:00",
        "14.03.2026 15.30.00",
        "3/14/2026 3:30 PM",
        "3/14/26 3:30:00\u202fpm",
        "14-Mar-2026 15:30",
        "March 14th, 2026 at 3:30 PM",
        "Sat, 14 Mar 2026 15:30:00 GMT",
        "Sat Mar 14 2026 16:30:00 GMT+0100 (Central European Standard Time)",
        "14/Mar/2026:10:30:00 -0500",
        "20260314153000",
        "20260314T153000Z",
        "1773502200",
        "1773502200000",
        "1773502200000000",
        "1773502200000000000",
        "1.7735022000E+09",
        "46095.6458333333",
        "46095,6458333333",
    ],
)
def test_each_spelling_of_a_time(read, text):
    (visit,) = read(times(text)).events
    assert visit.visited_at == datetime(2026, 3, 14, 15, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        *("15:30", "March 2026", "14 March 15:30", "2026", "31/02/2026", "1.77E+09", "noon"),
        *("2026-03-14 15:30 CST", "2026-13-01 10:00", "2026-03-14 15:30 Mars/Olympus"),
        "14/03/2026 1530 hours ago",
        f"14 Mar 2026 {'9' * 30}:00",
    ],
)
def test_a_time_that_would_need_a_guess_is_rejected(read, text):
    reading = read(times(text))
    assert (reading.events, [reject.reason for reject in reading.rejects]) == ([], ["bad_time"])


def test_a_zone_can_be_given_for_times_without_one(read):
    paris = {"timezone": ZoneInfo("Europe/Paris")}
    cells = ("2026-03-01 09:00", "1 Mar 2026 09:00 CET", "2026-03-01T08:00Z", "1772352000")
    assert [visit.visited_at for visit in read(times(*cells), **paris).events] == [at(0)] * 4
    (visit,) = read(times("2026-03-01 08:00", header="Time (UTC)"), **paris).events
    assert visit.visited_at == at(0)


@pytest.mark.parametrize("cell", ["01/03/2026 08:00", "01.03.2026", "26-03-01"])
def test_an_ambiguous_date_is_not_guessed(read, cell):
    with pytest.raises(InputError, match=r"ambiguous: give --date-order dmy .* or --date-order"):
        read(times(cell))


@pytest.mark.parametrize(("later", "month"), [("13/03/2026", 3), ("03/13/2026", 1)])
def test_one_later_date_settles_the_order(read, later, month):
    assert read(times("01/03/2026", later)).events[0].visited_at.month == month


def test_dates_in_both_orders_need_the_option(read):
    text = times("01/03/2026 08:00", "13/03/2026", "03/14/2026")
    with pytest.raises(InputError, match="another order"):
        read(text)
    reading = read(text, date_order="dmy")
    assert reading.events[0].visited_at == at(0)
    assert [reject.source.line for reject in reading.rejects] == [4]
