"""Items: the jobs, products, rows, entries and sections that a page is made of.

An *item* is a run of blocks. Items of one kind in one place are a *list*, and items nest. An item's
*fields* are its own texts, each with a name. One of them is its *title*, chosen once for each kind.

A *record* is an item that is known by what it holds: a card, a table's row, or a member of a JSON
or XML list. Records are matched between versions before blocks are. The other items, sections and
lines of plain text, are known by their blocks.

find.py finds the items of a snapshot, and view.py answers questions about them.
"""
