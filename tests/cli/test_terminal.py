import io
from pathlib import Path

import msgspec
import pytest
from rich.console import Console

from pagetide.cli import progress
from pagetide.cli.terminal import render
from pagetide.model.outputs import RECORD_TYPES
from pagetide.model.records import AlertElement
from schemas.shapes import RECORD_NAMES
from tests.support.records import alert

EXAMPLES = Path(__file__).parents[2] / "schemas" / "examples"
HOSTILE = "[red]x[/] :smile: \x1b]0;title\x07 \x9b2J \u202e\r\n"
FREE_TEXT = {"url", "title", "summary", "text", "before", "after", "message", "rule", "file"}
FREE_TEXT |= {"name", "link", "list"}


def shown(record):
    console = Console(file=io.StringIO(), width=200, color_system=None)
    console.print(render(record))
    return console.file.getvalue()


def poisoned(value):
    if isinstance(value, dict):
        return {k: HOSTILE if k in FREE_TEXT else poisoned(item) for k, item in value.items()}
    return list(map(poisoned, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("topic", RECORD_TYPES)
def test_page_text_stays_text(topic):
    fields = msgspec.json.decode((EXAMPLES / f"{RECORD_NAMES[topic]}.json").read_bytes())
    text = shown(msgspec.convert(poisoned(fields), RECORD_TYPES[topic]))
    assert "[red]x[/] :smile:" in text
    assert not set(text) & set("\x1b\x07\x9b\u202e\r")


def test_an_alert_shows_each_kind_of_difference():
    elements = [
        AlertElement("p", "changed", "24 euros", "19 euros"),
        AlertElement("li", "added", None, "Toaster"),
        AlertElement(
            "a", "changed", "Terms", "Terms", aspect="link", target_before="/1", target_after="/2"
        ),
        AlertElement("li", "moved", "Mug", "Mug"),
    ]
    text = shown(alert(elements=elements, elements_omitted=3, rule="prices"))
    assert [line.strip() for line in text.strip().splitlines()] == [
        "● content  https://example.org/deals  2026-03-01 09:00:00Z  score 0.50  rule prices"
        "  id id-1",
        "A new price",
        "It is rare.",
        "- 24 euros",
        "+ 19 euros",
        "+ Toaster",
        "- Terms → /1",
        "+ Terms → /2",
        "~ Mug  (moved)",
        "… and 3 more",
    ]


def test_only_a_long_run_shows_progress(monkeypatch, capsys):
    clock = iter([0, 1, 30, 31])
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    with progress.ProgressBar("Reading") as bar:
        for share in (0.1, 0.25, 0.3):
            bar.update(share)
    assert capsys.readouterr() == ("", "Reading: 25%, about 2 min left\n")
