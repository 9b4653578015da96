"""The command, and the two studies of change against plain counts over the same records."""

import json
import re
import sys
from collections import Counter
from statistics import fmean

import numpy as np
import pytest
from msgspec.structs import replace

from pagetide import to_json
from tests.support import front_page
from tests.support.front_page import FRONT, in_order
from tests.support.pages import at
from tests.support.views import SCRIPTS, analyzed, fetch, read_folder, run, write_folder

EXHIBITS = 14


def report(folder, tmp_path, *options):
    result = run("report", folder, "--out", tmp_path / "new" / "report.html", *options)
    assert (result.exit_code, result.stdout) == (0, ""), result.output
    html = (tmp_path / "new" / "report.html").read_text("utf-8")
    return json.loads((tmp_path / "new" / "report.json").read_bytes()), html.split("<script>")[0]


def page(title, text, padding=""):
    return (
        f"<head>{padding}<title>{title}</title></head><main><p>The museum is {text} today.</main>"
    )


def test_the_distributions_are_those_of_the_change_records(folder, tmp_path):
    figures, html = report(folder, tmp_path)
    found = figures["document_change"]
    changes = [change for change in read_folder(folder, "changes") if change["distance"]]
    samples = [(found["distance"], [change["distance"] for change in changes])]
    for measure, keys in (("clusteredness", ("32", "p")), ("touched", ("1", "8", "32", "128"))):
        samples += [(found[measure][key], [c[measure][key] for c in changes]) for key in keys]
    for distribution, values in samples:
        assert distribution["bins"] == np.histogram(values, np.arange(201) / 200)[0].tolist()
        assert distribution["mean"] == pytest.approx(fmean(values))
    small = fmean(change["distance"] < 0.2 for change in changes)
    assert found["claims"][0]["yours"] == pytest.approx(small)
    assert f"<strong>{small:.1%}</strong>" in html
    kinds = Counter(change["kind"] for change in read_folder(folder, "changes"))
    pairs = figures["visible_change"]["yours"]["pairs"]
    assert pairs == {kind: kinds[kind] for kind in ("unchanged", "invisible", "visible")}
    assert html.count('<section class="card">') == EXHIBITS
    assert html.count("No data") == html.count("This needs revisited pages with 20 clicks") == 1


def test_the_papers_percentages_follow_from_its_counts(folder, tmp_path):
    printed = " ".join(re.findall('class="paper">([^<]*)', report(folder, tmp_path)[1]))
    for figure in ("55,417", "15,636 (28.2%)", "(26.9%)", "709 (4.5%)", "98.1%", "83.6%", "83.7%"):
        assert figure in printed


def test_titles_against_bodies(tmp_path):
    late = f"<!--{'x' * 5000}-->"
    versions = [("A", "open"), ("A", "open"), ("A", "shut"), ("B", "shut"), ("C", "full")]
    events = [fetch("https://a.example/", n, page(*v)) for n, v in enumerate(versions)]
    events += [fetch("https://b.example/", n, page(*v, late)) for n, v in enumerate(versions[:3])]
    events += [fetch("https://c.example/", n, f"<p>No title, take {n}") for n in range(2)]
    found = report(analyzed(tmp_path, events), tmp_path)[0]["visible_change"]
    assert found["yours"]["title"] == {"both": 1, "body_only": 2, "title_only": 1, "neither": 2}
    assert found["yours"]["title_4k"] == dict.fromkeys(found["paper"]["title"], 1)
    assert found["yours"]["share_of_titles_in_4k"] == 0.5
    assert [end["to_byte"] for end in found["title_ends"] if end["pages"]] == [32, 8192]


@pytest.mark.parametrize("apart_h", [0.1, 12, 24 * 30])
@pytest.mark.parametrize("crawls", [2, 3])
def test_the_last_two_crawls_are_found(tmp_path, apart_h, crawls):
    earlier = dict.fromkeys(("same", "token", "edited", "unlinked", "gone"), "open")
    last = {"same": "open", "token": "open<!--7-->", "edited": "shut", "gone": None, "new": "open"}
    events = [
        fetch(
            f"https://example.org/{name}",
            apart_h * (number + place / 20),
            page("Hours", text),
            status=200 if text else 404,
        )
        for number, crawl in enumerate([earlier] * (crawls - 1) + [last])
        for place, (name, text) in enumerate(crawl.items())
    ]
    table = report(analyzed(tmp_path, events), tmp_path)[0]["document_change"]["crawls"]
    counts = {"first": 5, "second": 4, "deleted": 2, "inserted": 1, "common": 3, "unchanged": 2}
    assert table["yours"] == counts


def test_crawls_last_about_12_hours_unless_chosen(folder, tmp_path):
    usual = report(folder, tmp_path)[0]["document_change"]["crawls"]
    assert (round(usual["length_s"] / 3600), usual["yours"]["common"]) in ((12, 3), (13, 3))
    chosen = ("--crawl-length", "1d", "--crawl-end", "2026-01-06T23:00:00Z")
    assert report(folder, tmp_path, *chosen)[0]["document_change"]["crawls"]["yours"]["common"] == 5


@pytest.mark.parametrize(("fetches", "with_data"), [(0, 0), (1, 1), (2, 9)])
def test_each_section_without_data_says_so(tmp_path, fetches, with_data):
    events = [fetch("https://example.org/", n, page("Hours", n)) for n in range(fetches)]
    folder = analyzed(tmp_path, events) if events else write_folder(tmp_path / "empty")
    assert report(folder, tmp_path)[1].count("No data. ") == EXHIBITS - with_data


def test_a_category_stays_text(folder, tmp_path):
    pages = [page | {"category": SCRIPTS} for page in read_folder(folder, "pages")]
    figures, html = report(write_folder(tmp_path / "<b>", pages=pages), tmp_path)
    assert figures["resonance"]["categories"][0]["name"] == SCRIPTS
    assert "&lt;script&gt;window.ran=1" in html
    assert html.endswith("</main>")
    assert not re.search("<b>|<img|</script", html)


def test_damaged_lines_are_counted_and_the_rest_is_used(folder, tmp_path):
    changes = [b"{cut", *read_folder(folder, "changes")[:9], b"", b'{"url": "\xff"}']
    figures, html = report(write_folder(tmp_path / "damaged", changes=changes), tmp_path)
    assert (figures["coverage"]["fetches"], figures["coverage"]["unreadable"]) == (9, 2)
    assert "2 records could not be read" in html


@pytest.mark.parametrize("command", [("report", "--out", "unwritten.html"), ("serve", "--port", 0)])
@pytest.mark.parametrize(
    ("name", "content", "says"),
    [
        ("format.json", '{"format": 2}', "has format 2, and this release reads up to 1"),
        ("format.json", "[", "format.json is damaged"),
        ("format.json", None, "give a folder that `pagetide analyze --out` wrote"),
        ("changes.jsonl", None, "changes.jsonl is missing"),
    ],
)
def test_a_folder_that_cannot_be_read_is_one_line(tmp_path, command, name, content, says):
    (write_folder(tmp_path) / name).unlink()
    if content:
        (tmp_path / name).write_text(content)
    result = run(*command, tmp_path)
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1
    assert says in line


def test_the_html_is_never_overwritten_by_the_json(folder, tmp_path):
    assert "can't be both files" in run("report", folder, "--out", tmp_path / "r.json").stderr


def test_without_scipy_it_names_the_extra(folder, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    result = run("report", folder, "--out", tmp_path / "report.html")
    (line,) = result.stderr.splitlines()
    assert "`report` extra" in line


def test_each_figure_says_its_pages_and_each_term_is_explained_at_its_first_use(folder, tmp_path):
    figures, html = report(folder, tmp_path)
    assert figures["visible_change"]["pages"] == {"pairs": 5, "title": 4, "title_4k": 4}
    exhibits = html.split('<section class="card">')[1:]
    pages = [int(re.search(r"This rests on (\d+) page", each)[1]) for each in exhibits[:-1]]
    assert pages[1:9] == [5, 5, 5, 5, 5, 4, 4, 4]
    assert len(re.findall(r">On \d+ pages?<", html)) == 3
    text = html.partition("<main>")[2]
    assert text.partition("knot")[2].startswith(", the time in which")
    assert text.partition("Dice")[2].startswith(" is how alike two versions are")


def test_clicks_are_compared_with_resonance(tmp_path):
    events = [to_json(event) for event in in_order(front_page.fetches(), front_page.visits())]
    # On a second site they open the item of the day.
    daily = [
        replace(visit, url=f"{FRONT}word/{(visit.visited_at - at(0)).days}")
        if visit.referrer
        else visit
        for visit in front_page.visits()
    ]
    events += [to_json(e).replace("paper.", "word.") for e in (*front_page.fetches(), *daily)]
    figures, html = report(analyzed(tmp_path, events), tmp_path)
    (apart,) = figures["clicks"].pop("disagreements")
    assert figures["clicks"] == {
        "pages": 2,
        "clicks": 2 * front_page.CLICKS,
        "resonant_click_share": 0.5,
        "compared": 2,
        "agreement": 0.5,
        "chance": 0.5,
    }
    assert (apart["url"], apart["most_resonant"]["text"][:7]) == (FRONT, "Word of")
    assert "100% of clicks, resonance 0.08" in html
