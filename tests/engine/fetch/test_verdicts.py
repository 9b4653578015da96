import json
from collections import Counter
from pathlib import Path

import pytest

from pagetide import Engine, Fetch
from pagetide.model.codec import to_event
from pagetide.page.body import Body
from pagetide.page.readers.html import reader as html_reader
from tests.support.pages import PROSE, URL, Driver, Watch, at, html

CASES = [
    json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_bytes().splitlines()
]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_cases_from_other_tools_bug_reports(case):
    engine, expect = Engine(), case["expect"]
    change = [engine.process(to_event(fetch))[0] for fetch in case["fetches"]][-1]
    assert change.kind == expect["kind"]
    for key, side in (("added_contains", "after"), ("removed_contains", "before")):
        text = " ".join(getattr(element, side) or "" for element in change.elements)
        assert all(word in text for word in expect.get(key, []))


@pytest.mark.parametrize(
    ("fields", "kind", "reason"),
    [
        ({"status": 304}, "unchanged", None),
        ({"status": 0}, "failed", "network_error"),
        ({"status": 301, "body": "Moved"}, "failed", "redirect"),
        ({"status": 403, "body": "No"}, "failed", "error_status"),
        ({"status": 204}, "failed", "empty_body"),
        ({"status": 410}, "gone", None),
    ],
)
def test_statuses_leave_the_baseline_alone(fields, kind, reason):
    watch = Watch()
    watch.show(PROSE)
    change = watch.send(**fields)
    assert (change.kind, change.reason, change.seq) == (kind, reason, 2)
    assert watch.show(PROSE).kind == "unchanged"


def test_a_304_with_no_baseline_fails():
    assert Watch().send(status=304).reason == "no_baseline"


def test_a_late_fetch_changes_nothing_and_a_copy_gives_no_record():
    watch = Watch()
    watch.alerted([PROSE, PROSE])
    before = watch.profile
    (late,) = watch.engine.process(Fetch(URL, at(0.5), html("other")))
    assert (late.kind, late.seq, watch.profile) == ("late", None, before)
    assert watch.engine.process(Fetch(f"{URL}#top", at(1), html(PROSE))) == []
    assert (watch.profile.fetches, watch.profile.verdicts["copy"]) == (2, 1)
    other, _ = watch.engine.process(Fetch(URL, at(1), html(PROSE + "more")))
    assert (other.kind, other.seq) == ("visible", 3)
    assert other.id != watch.changes[-1].id


def test_ids_are_the_same_in_a_replay():
    first, second = Watch(), Watch(visitor_key="another")
    second.crowd(24)
    for watch in (first, second):
        watch.alerted([PROSE, PROSE + "more"])
    assert first.changes == second.changes
    assert [alert.id for alert in first.alerts] == [alert.id for alert in second.alerts] != []


def test_a_probe_compares_only_the_title():
    watch = Watch()
    page = ("<meta charset=koi8-r><title>{}</title>" + PROSE).format
    watch.send(page("Паром").encode("koi8-r"))
    starts = ["<title>Паром</title><p>Anything", "<title>Мост</title>", "<title>Мо"]
    probes = [watch.send(start.encode("koi8-r"), truncated=True) for start in starts]
    assert [(p.kind, p.title_changed) for p in probes] == [
        ("probe", False),
        ("probe", True),
        ("probe", None),
    ]
    assert watch.alerts == []
    assert watch.send(page("Паром").encode("koi8-r")).kind == "unchanged"


def test_the_profile_says_how_often_the_title_revealed_a_change():
    watch = Watch()
    for body, title in [
        ("a", "one"),
        ("b", "two"),
        ("c", "two"),
        ("d", "two"),
        ("d", "three"),
        ("e", "four"),
    ]:
        watch.show(PROSE + body, title)
    probe = watch.profile.title_probe
    assert (probe.body_changes, probe.revealed, probe.share) == (4, 2, 0.5)


def test_the_same_bytes_are_never_parsed_and_the_same_look_is_never_read(monkeypatch):
    watch, blocked = Watch(), html("<h1>Access denied</h1>")
    watch.show(PROSE)
    monkeypatch.setattr(html_reader, "read_blocks", None)
    assert watch.show(f"{PROSE}<script>token</script>").kind == "invisible"
    monkeypatch.undo()
    watch.send(blocked)
    monkeypatch.setattr(html_reader, "parse", None)
    assert watch.send(blocked).kind == "failed"
    assert watch.show(f"{PROSE}<script>token</script>").kind == "unchanged"


def tokens(checked):
    """Pages that differ in a script, and that the gate has parsed anyway or not."""
    pages = (html(f"{PROSE}<script>token({n})</script>") for n in range(400))
    return [page for page in pages if checked == (Body(page, None).digest % 32 == 0)]


@pytest.mark.usefixtures("compiled_kernel")
def test_a_page_that_passes_the_gate_is_not_parsed_and_gives_the_same_record(monkeypatch):
    gated, parsed, (first, second, *_) = Watch(), Watch(), tokens(checked=False)
    gated.send(first), parsed.send(first)
    with monkeypatch.context() as patch:
        patch.setattr(html_reader.HtmlReader, "gate", 0)
        expected = parsed.send(second)
    monkeypatch.setattr(html_reader, "parse", None)
    assert gated.send(second) == expected
    assert expected.kind == "invisible"


@pytest.mark.usefixtures("compiled_kernel")
def test_a_share_of_what_passes_the_gate_is_parsed_and_a_wrong_hit_is_told(monkeypatch):
    monkeypatch.setattr(html_reader.HtmlReader, "gate", 1)
    edited = (html(f"{PROSE}<p>Closed for {n} days") for n in range(400))
    wrong = next(page for page in edited if Body(page, None).digest % 32 == 0)
    driver, counts = Driver(), Counter()
    for hour, page in enumerate([*tokens(checked=False)[:3], tokens(checked=True)[0], wrong]):
        counts += driver.apply(Fetch(URL, at(hour), page), at(hour).timestamp()).counts
    assert [counts[f"gate_{name}"] for name in ("trusted", "confirmed", "wrong")] == [2, 1, 1]
    assert "Closed for" in driver.records("alerts")[-1].summary
    driver.apply(Fetch(URL, at(9), tokens(checked=False)[0]), at(9).timestamp())
    assert driver.records("changes")[-1].kind == "visible"


def test_data_that_comes_into_the_scripts_of_a_page_with_no_other_content_is_seen():
    watch = Watch()
    watch.show("<h1>Our shop</h1><p>Welcome<script>start()</script>")
    stock = json.dumps({"stock": [{"name": f"Kettle {n}", "price": n} for n in range(30)]})
    later = watch.show(f"<h1>Our shop</h1><p>Welcome<script>window.data = {stock}</script>")
    assert later.kind == "visible"


def test_status_206_is_a_partial_fetch_unless_the_page_is_whole():
    watch, whole = Watch(), html(PROSE)
    parts = whole[:200], whole[200:], whole
    kinds = [watch.send(whole).kind, *(watch.send(part, status=206).kind for part in parts)]
    assert (kinds, watch.alerts) == (["new", "probe", "probe", "unchanged"], [])
