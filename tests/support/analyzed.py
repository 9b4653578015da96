"""Analyzed folders and their dashboards, as fixtures for the dashboard and the report."""

import html

import pytest

from pagetide.devtools.simulation.site import simulate
from pagetide.model.codec import encode_event
from tests.support import stories
from tests.support.views import FEED, MARKUP, SCRIPTS, Served, analyzed, fetch


def markup_page(word, link):
    """It holds scripts both as markup and as text that reads like markup."""
    text = html.escape(SCRIPTS)
    return (
        f"<title>{text}</title><main><h1>Notes</h1><script>window.ran=1</script>"
        f"<p>The {word} lesson is about {text}</p>"
        f'<p>Read on in <a href="{link}">the next lesson</a>, when you have the time.</p>'
        '<p><a href="javascript:window.ran=1" onclick="window.ran=1">javascript:window.ran=1</a>'
        '<img src="/picture.png" alt="A picture" onerror="window.ran=1"></main>'
    )


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """An analysis of the three simulated pages, one full of scripts, JSON, and three bad lines."""
    events = [
        *(encode_event(event).decode() for event in simulate(days=21).events()),
        fetch(MARKUP, 0, markup_page("first", "/next"), category=SCRIPTS),
        fetch(MARKUP, 24, markup_page("<b>second</b>", "javascript:window.ran=1")),
        fetch(FEED, 0, '{"tea": 3, "cake": 5}', content_type="application/json"),
        fetch(FEED, 24, '{"tea": 4, "cake": 5}', content_type="application/json"),
        fetch(SCRIPTS, 0, "<p>No URL"),
        {"url": "nowhere", "visitor": "visitor-4711", "visited_at": "2026-01-05T00:00:00Z"},
        "{broken",
    ]
    return analyzed(tmp_path_factory.mktemp("site"), events, "--keep-versions", "30d")


@pytest.fixture(scope="module")
def served(folder, tmp_path_factory):
    with Served(tmp_path_factory.mktemp("served"), folder) as server:
        yield server


@pytest.fixture(scope="session")
def told(tmp_path_factory):
    """The dashboard of the pages in stories.py."""
    scratch = tmp_path_factory.mktemp("stories")
    (scratch / "rules.toml").write_text(stories.RULES)
    options = "--rules", scratch / "rules.toml", "--keep-versions", "90d"
    with Served(scratch, analyzed(scratch, stories.events(), *options)) as server:
        yield server
