import json
from pathlib import Path

import pytest

from pagetide import Engine, Fetch
from pagetide.engine import fetches
from pagetide.model.codec import to_event
from pagetide.page import body as body_module
from tests.support.pages import PROSE, URL, Watch, at, html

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
    monkeypatch.setattr(body_module, "read_blocks", None)
    assert watch.show(f"{PROSE}<script>token</script>").kind == "invisible"
    monkeypatch.undo()
    watch.send(blocked)
    monkeypatch.setattr(body_module, "parse", None)
    assert watch.send(blocked).kind == "failed"
    assert watch.show(f"{PROSE}<script>token</script>").kind == "unchanged"


@pytest.mark.parametrize("comment", ["", "<!-- other bytes -->"])
def test_a_new_parser_takes_new_baselines_without_alerts(monkeypatch, comment):
    watch, read = Watch(), body_module.read_blocks
    watch.alerted([PROSE, PROSE])

    def read_differently(document):
        page = read(document)
        page.texts = [text.replace("the", "a") for text in page.texts]
        return page

    monkeypatch.setattr(body_module, "read_blocks", read_differently)
    monkeypatch.setattr(fetches, "PARSER_VERSION", fetches.PARSER_VERSION + 1)
    assert watch.alerted([PROSE + comment, PROSE, PROSE.replace("three", "six")]) == [2]
    assert len(watch.told[0].elements) == 1
    assert watch.profile.change.count == 1
