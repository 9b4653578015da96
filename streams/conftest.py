"""The names that the examples in docstrings use."""

from datetime import UTC, datetime, timedelta

import pytest

from pagetide import Engine, Fetch
from pagetide.page.body import Body
from pagetide.page.layout import Layout

ARTICLE = (
    "<h1>Ferry</h1>"
    "<p>The ferry crosses the sound every day of the year, unless the wind is too strong.</p>"
    "<p>Bicycles travel free, and dogs must stay on the lower deck with their owners.</p>"
    "<p>Tickets are sold on board, and can be refunded until the boat has left the quay.</p>"
)


def show(*bodies, hours_apart=1):
    """Fetch one page's versions in turn, from 2026-03-02 08:00, and print the last one's edits."""
    engine, start = Engine(), datetime(2026, 3, 2, 8, tzinfo=UTC)
    for n, body in enumerate(bodies):
        at = start + timedelta(hours=n * hours_apart)
        change, *_ = engine.process(Fetch("https://example.org/", at, body))
    if not change.elements:
        print(": ".join(filter(None, (change.kind, change.reason))))
    for element in change.elements:
        texts = " → ".join(repr(text) for text in (element.before, element.after) if text)
        print(f"{element.op} {texts}: {f'muted, {element.noise}' if element.noise else 'matters'}")


def own_content(body):
    """The first words of each block that is taken for the page's own content."""
    layout = Layout(Body(body, None).snapshot)
    return [" ".join(layout.page.texts[block].split()[:2]) for block in layout.content]


@pytest.fixture(autouse=True)
def _names(doctest_namespace):
    doctest_namespace.update(ARTICLE=ARTICLE, show=show, own_content=own_content)
