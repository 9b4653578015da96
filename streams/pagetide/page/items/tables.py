"""An HTML table's grid: which rows are headers, and which column each cell is in."""

from itertools import islice

from pagetide.page import traits
from pagetide.page.tree import Tree

_MOST_HEADER_ROWS = 4
_MOST_COLUMNS = 1000


def rows_of(tree: Tree, table: int) -> list[int]:
    tags = tree.page.tags
    parts = ([part] if tags[part] == "tr" else tree.children(part) for part in tree.children(table))
    return [row for part in parts for row in part if tags[row] == "tr"]


def header_count(tree: Tree, rows: list[int]) -> int:
    """How many of the first rows are headers. Authors put data into <thead> and headers into <td>,
    so a row that is not all <th> counts only if it has no figures and something sets it apart."""
    page = tree.page
    for count, row in enumerate(islice(rows, _MOST_HEADER_ROWS)):
        cells = tree.children(row)
        filled = [cell for cell in cells if tree.blocks(cell)]
        if all(page.tags[cell] == "th" for cell in filled):
            continue
        firsts = [page.starts[cell] for cell in filled]
        has_figures = any(not any(map(str.isalpha, page.texts[b][:40])) for b in firsts)
        is_head = page.tags[page.parents[row]] == "thead"
        is_bold = all(f"{traits.SPAN}b" in page.traits[block] for block in firsts)
        has_corner = filled[0] != cells[0] and len(filled) == len(cells) - 1
        is_all_head = is_head and page.parents[rows[-1]] == page.parents[row]
        if is_head and not is_all_head:
            continue
        if has_figures or not (is_bold or has_corner or (is_head and not count)):
            return count
    return min(len(rows), _MOST_HEADER_ROWS)


class Grid:
    """`columns` has each cell's first column, and `headers` each column's, from the top down.

    >>> items(
    ...     "<table><tr><th><th colspan=2>Staff<tr><td><td>On campus<td>Off campus"
    ...     "<tr><td>New cases<td>2<td>5<tr><td>All cases<td>40<td>61</table>"
    ... )
    New cases (Staff, On campus: 2; Staff, Off campus: 5)
    All cases (Staff, On campus: 40; Staff, Off campus: 61)
    """

    def __init__(self, tree: Tree, table: int) -> None:
        page, rows = tree.page, rows_of(tree, table)
        self.columns: dict[int, int] = {}
        self.headers: dict[int, list[str]] = {}
        # For each column that a cell from above reaches into: the first row where it is free.
        taken: dict[int, int] = {}
        heads = header_count(tree, rows)
        for number, row in enumerate(rows):
            column = 0
            for cell in tree.children(row):
                while taken and taken.get(column, 0) > number:
                    column += 1
                self.columns[cell] = column
                width, height = page.spans.get(cell, (1, 1))
                covered = range(column, min(column + width, _MOST_COLUMNS))
                if height > 1:
                    tree.budget.spend(len(covered) * min(height, len(rows)) / 10)
                    taken.update(dict.fromkeys(covered, number + height))
                is_caption = width > 1 and len(tree.children(row)) == 1
                if number < heads and tree.blocks(cell) and not is_caption:
                    for each in covered:
                        self.headers.setdefault(each, []).append(page.texts[page.starts[cell]])
                column += width
