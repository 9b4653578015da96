import json
import subprocess
import sys
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from pagetide import DeletedPassage, Fetch, Forget, Passage, Settings, to_json
from pagetide.devtools.simulation.prose import blurb
from tests.support.kafka import read_topic
from tests.support.pages import DAY, PROSE, URL, Driver, at, html
from tests.support.views import analyzed, read_folder
from tests.support.worker import applied, new_worker, send


class Index(Driver):
    """One page, fetched once an hour, and the index that its records make."""

    def __init__(self, **more):
        super().__init__(**{"emit": ("passages",)} | more)
        self.hour, self.passages = 0, {}

    def send(self, body="", **fields):
        self.hour += 1
        return self.take(self.apply(Fetch(URL, at(self.hour), body, **fields), self.now))

    def show(self, body, title="Notices"):
        return self.send(html(body, title))

    def take(self, batch):
        records = [output.record for output in batch.outputs if output.topic == "passages"]
        for record in records:
            if isinstance(record, Passage):
                self.passages[record.id] = record
            else:
                del self.passages[record.id]
        return records

    @property
    def now(self):
        return at(self.hour).timestamp()

    @property
    def text(self):
        return "\n".join(passage.text for passage in self.passages.values())


def paragraphs(count, seed=0):
    return [f"Clause {seed}.{n} says: {blurb(Random(seed * 1000 + n))}" for n in range(count)]


def terms(**sections):
    parts = (f"<h2>{name}</h2><p>{'<p>'.join(texts)}" for name, texts in sections.items())
    return (
        f"<nav><a href=/>Home</a></nav><main><h1>Terms</h1>{''.join(parts)}</main><footer>Imprint"
    )


def jobs(*names):
    card = "<li><h3><a href=/{0}>{0}</a></h3><p>Oban, full time</p><p>{1}</p></li>".format
    return f"<main><h1>Jobs</h1><ul>{''.join(card(n, blurb(Random(n))) for n in names)}</ul></main>"


def test_passages_follow_sections_and_leave_boilerplate_out():
    index = Index()
    fees, refunds = index.show(terms(Fees=paragraphs(3), Refunds=paragraphs(3, 1)), "Our terms")
    assert (fees.headings, refunds.headings) == (["Terms", "Fees"], ["Terms", "Refunds"])
    assert refunds.text.splitlines() == ["Refunds", *paragraphs(3, 1)]
    assert (fees.url, fees.title, fees.fetched_at) == (URL, "Our terms", at(1))
    assert "Home" not in index.text
    assert "Imprint" not in index.text


@pytest.mark.parametrize("place", range(0, 40, 3))
@pytest.mark.parametrize("edit", ["changed", "added", "removed"])
def test_an_edit_rewrites_one_passage(edit, place):
    index, texts = Index(), paragraphs(40)
    assert len(index.show(terms(Fees=texts))) > 4
    ids = set(index.passages)
    new = {"changed": [texts[place] + " Zebras pay."], "added": ["Zebras pay.", texts[place]]}
    texts[place : place + 1] = new.get(edit, [])
    (record,) = index.show(terms(Fees=texts))
    assert record.id in ids
    assert sorted(index.text.splitlines()) == sorted(["Terms", "Fees", *texts])


def test_an_item_keeps_its_passage_as_others_come_go_and_move():
    index = Index()
    index.show(jobs("Cook", "Pilot", "Mate", "Purser"))
    (mate,) = (id_ for id_, passage in index.passages.items() if "Mate" in passage.text)
    assert index.show(jobs("Cook", "Purser", "Mate", "Pilot")) == []
    diver, gone = index.show(jobs("Cook", "Diver", "Purser", "Pilot"))
    assert diver.text.startswith("Diver\nOban")
    assert gone == DeletedPassage(mate, URL, at(3))


def test_a_new_title_keeps_the_hashes():
    index, body = Index(), terms(Fees=paragraphs(3), Refunds=paragraphs(3, 1))
    before, after = index.show(body, "Terms of sale"), index.show(body, "Conditions of carriage")
    assert [replace(p, title="Conditions of carriage", fetched_at=at(2)) for p in before] == after


def with_clock(hour, more=""):
    return f"<main>{PROSE}{more}<p>Generated at {at(hour):%Y-%m-%d %H:%M}</p></main>"


def test_a_clock_rewrites_nothing_and_hides_no_edit_beside_it():
    index = Index()
    index.show(with_clock(1))
    assert [record for hour in range(2, 60) for record in index.show(with_clock(hour))] == []
    (record,) = index.show(with_clock(60, "<p>The slipway is closed until further notice.</p>"))
    assert "slipway" in record.text


def test_a_muted_value_that_lasts_is_sent_after_all():
    index = Index()
    for hour in range(1, 6):
        index.show(with_clock(hour))
    assert f"{at(5):%H:%M}" not in index.text
    index.restart()
    later = [record for _ in range(30) for record in index.show(with_clock(5))]
    assert len(later) == 1
    assert f"{at(5):%H:%M}" in index.text


def test_a_failing_page_keeps_its_passages_and_one_that_is_gone_loses_them():
    index = Index()
    first = index.show(PROSE)
    assert index.send(status=503) + index.send(status=0) + index.show(PROSE) == []
    assert index.send(status=404) == [DeletedPassage(each.id, URL, at(5)) for each in first]
    assert index.send(status=404) == []
    assert [each.text for each in index.show(PROSE)] == [each.text for each in first]


@pytest.mark.parametrize("how", ["order", "expiry"])
def test_a_forgotten_page_loses_its_passages_also_once_they_are_turned_off(how):
    index = Index()
    assert index.show(PROSE)
    index.settings = Settings()
    index.restart()
    index.tick(index.now + 60)
    if how == "order":
        index.take(index.apply(Forget(URL), index.now))
    else:
        index.take(index.tick(index.now + 400 * DAY))
    assert index.passages == {}


def test_turned_on_later_or_again_a_page_is_brought_up_to_date_at_its_next_fetch():
    index = Index(emit=())

    def turn(**given):
        index.settings = Settings(**given)
        index.restart()

    assert index.show(PROSE) == []
    turn(emit=("passages",))
    assert "Bicycles" in index.send(status=304)[0].text
    turn()
    assert index.show(PROSE.replace("Bicycles", "Prams")) == []
    turn(emit=("passages",), passage_size=100)
    index.send(status=304)
    assert ("Prams" in index.text, "Bicycles" in index.text) == (True, False)
    assert max(len(passage.text) for passage in index.passages.values()) <= 100


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("text/plain", "字" * 5000),
        ("text/plain", "word " * 3000 + "end"),
        ("text/csv", "name,price\n" + "".join(f"Kettle {n},{n}\n" for n in range(6000))),
        ("application/json", json.dumps([{"id": n, "about": "long " * 400} for n in range(9)])),
    ],
    ids=["unspaced", "one sentence", "many rows", "long records"],
)
def test_nothing_is_cut_or_too_long(content_type, body):
    records = Index().send(body, content_type=content_type)
    assert max(len(record.text) for record in records) <= 1500
    held = "".join(record.text for record in records)
    for word in ("字", "word", "Kettle", "long"):
        assert held.count(word) == body.count(word)


_PARTS = [
    *(f"<h2>Part {name}</h2>" for name in "ABC"),
    *(f"<p>{text}</p>" for text in paragraphs(5)),
    *(f"<div class=card><h3>Boat {n}</h3><p>In port</p></div>" for n in "WXYZ"),
    "<p>Again</p>",
    f"<p>{' '.join(paragraphs(4, 1))}</p>",
]


@settings(max_examples=40)
@given(st.lists(st.lists(st.sampled_from(_PARTS), max_size=14), min_size=2, max_size=6))
def test_after_any_edits_the_index_comes_to_hold_each_word_once(versions):
    def words(index):
        return sorted(index.text.split())

    index, fresh = Index(passage_size=300), Index(passage_size=300)
    bodies = [f"<main>{PROSE * 3}{''.join(parts)}</main>" for parts in versions]
    for body in bodies:
        index.show(body)
        assert max(len(passage.text) for passage in index.passages.values()) <= 300
    for _ in range(8):
        index.hour += 24 * 7
        index.show(bodies[-1])
    fresh.show(bodies[-1])
    assert words(index) == words(fresh)


EDITS = [
    Fetch(
        URL,
        at(0),
        terms(
            Fees=paragraphs(9), Meals=paragraphs(3, 1), Pets=["Walruses " + paragraphs(1)[0]] * 3
        ),
    ),
    Fetch(
        URL,
        at(1),
        terms(Fees=[*paragraphs(9), "Zebras travel at half price."], Meals=paragraphs(3, 1)),
    ),
]


def run_example(root, index, *arguments):
    command = [sys.executable, root / "examples" / "search_index.py", index, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def check_search(root, index):
    assert "[Zebras] travel" in run_example(root, index, "search", "zebras")
    assert run_example(root, index, "search", "walruses") == ""


def test_the_example_finds_an_edits_new_words_and_not_its_old_ones(pytestconfig, tmp_path):
    root, index = pytestconfig.rootpath, tmp_path / "index.db"
    for count in (1, 2):
        out = analyzed(tmp_path, list(map(to_json, EDITS[:count])), "--emit", "passages")
        run_example(root, index, "load", out / "passages.jsonl")
        assert count == 2 or "[Walruses]" in run_example(root, index, "search", "walruses")
    check_search(root, index)
    deleted = read_folder(out, "passages")[-1]
    assert list(deleted) == ["id", "url", "fetched_at", "deleted"]


def test_the_example_follows_the_topic(pytestconfig, kafka, tmp_path):
    with new_worker(kafka, tmp_path, "--emit", "passages") as worker:
        send(kafka, "fetches", *(to_json(fetch).encode() for fetch in EDITS))
        applied(kafka, worker)
    assert None in [message.value() for message in read_topic(kafka, "passages")]
    where = "--bootstrap", kafka.bootstrap, "--prefix", kafka.prefix, "--group", kafka.prefix
    run_example(pytestconfig.rootpath, tmp_path / "index.db", "follow", *where, "--idle", "1")
    check_search(pytestconfig.rootpath, tmp_path / "index.db")
