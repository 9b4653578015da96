import html
import os
import shutil

import pytest

from pagetide.model.codec import encode_event
from pagetide.simulation.site import simulate
from tests.support.views import FEED, MARKUP, SCRIPTS, Served, analyzed, fetch

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
).split()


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
    return analyzed(tmp_path_factory.mktemp("site"), events)


@pytest.fixture(scope="module")
def served(folder, tmp_path_factory):
    with Served(tmp_path_factory.mktemp("served"), folder) as server:
        yield server


# Not for the whole session: while Playwright is up, no other test could start an event loop.
@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if program is None:
        stop = pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip
        stop("browser tests need chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def tab(browser):
    """Fails the test on a script's error or a breach of the policy. `asked` lists the requests."""
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.asked, faults = [], []
        page.on("request", lambda request: page.asked.append(request.url))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        yield page
        # The browser logs each 404, and each request that leaving a view cuts short.
        expected = ("Failed to load resource", "TypeError: Failed to fetch")
        assert [fault for fault in faults if not fault.startswith(expected)] == []
