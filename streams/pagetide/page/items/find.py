"""Finding the items of a snapshot."""

from pagetide.page.items.columns import ItemColumns
from pagetide.page.items.csv_rows import csv_rows
from pagetide.page.items.data import members
from pagetide.page.items.repeats import repeated
from pagetide.page.items.sections import sections
from pagetide.page.layout import Layout


def find_items(layout: Layout, earlier: ItemColumns | None = None) -> ItemColumns:
    """The kinds of the `earlier` version are still items where only one is left of a list."""
    known = set(earlier.kinds if earlier else ())
    if layout.page.media == "html":
        found = repeated(layout, known)
        found += sections(layout, found)
    elif layout.page.media == "text":
        found = csv_rows(layout.page)
    else:
        found = members(layout, known)
    columns = ItemColumns.of(found)
    if earlier:
        columns.choices = {k: earlier.choices[k] for k in columns.kinds if k in earlier.choices}
    return columns
