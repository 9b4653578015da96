"""The names that the examples in docstrings use."""

from datetime import UTC, datetime, timedelta

import pytest

from pagetide import Engine, Fetch, ItemRecord, Settings
from pagetide.page.body import Body
from pagetide.page.items.find import find_items
from pagetide.page.items.view import Items
from pagetide.page.layout import Layout

ARTICLE = (
    "<h1>Ferry</h1>"
    "<p>The ferry crosses the sound every day of the year, unless the wind is too strong.</p>"
    "<p>Bicycles travel free, and dogs must stay on the lower deck with their owners.</p>"
    "<p>Tickets are sold on board, and can be refunded until the boat has left the quay.</p>"
)


def _last_records(bodies, hours_apart=1):
    """Fetch one page's versions in turn, from 2026-03-02 08:00."""
    engine, start = Engine(Settings(emit=("items",))), datetime(2026, 3, 2, 8, tzinfo=UTC)
    for n, body in enumerate(bodies):
        at = start + timedelta(hours=n * hours_apart)
        records = engine.process(Fetch("https://example.org/", at, body))
    return records


def summary(*bodies):
    return _last_records(bodies)[-1].summary


def show_items(*bodies):
    for item in _last_records(bodies):
        if isinstance(item, ItemRecord):
            print(item.op, item.key, item.title)


def show(*bodies, hours_apart=1):
    """Print the edits of the last version."""
    change, *_ = _last_records(bodies, hours_apart)
    if not change.elements:
        print(": ".join(filter(None, (change.kind, change.reason))))
    for element in change.elements:
        texts = " → ".join(repr(text) for text in (element.before, element.after) if text)
        print(f"{element.op} {texts}: {f'muted, {element.noise}' if element.noise else 'matters'}")


def own_content(body):
    """The first words of each block that is taken for the page's own content."""
    layout = Layout(Body(body, None).snapshot)
    return [" ".join(layout.page.texts[block].split()[:2]) for block in layout.content]


def items(body):
    """Print each item's title and its other fields, indented by the items around it."""
    layout = Layout(Body(body, None).snapshot)
    found, depths = Items(layout, find_items(layout)), {-1: -1}
    for item, parent in enumerate(found.columns.parents):
        depths[item] = depths[parent] + 1
        others = [field for field in found.fields(item) if field != found.title_field(item)]
        fields = "; ".join(f"{field.name}: {field.text}" for field in others)
        print("  " * depths[item] + found.title(item) + (f" ({fields})" if fields else ""))


@pytest.fixture(autouse=True)
def _names(doctest_namespace):
    doctest_namespace.update(ARTICLE=ARTICLE, show=show, items=items, own_content=own_content)
    doctest_namespace.update(summary=summary, show_items=show_items)
