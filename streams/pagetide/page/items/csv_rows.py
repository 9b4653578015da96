"""The items of plain text that is CSV: its rows."""

import csv
import re
from itertools import islice
from typing import NamedTuple

from pagetide.page.items.columns import FoundItem
from pagetide.page.snapshot import Snapshot

_SAMPLED_ROWS = 20
_MOST_TITLE_ROWS = 6
_MOST_WORDS = 5
_DIGITS = re.compile(r"\d+")


class CsvHeader(NamedTuple):
    """`row` counts the title rows before it."""

    delimiter: str
    row: int
    names: list[str]


def csv_rows(page: Snapshot) -> list[FoundItem]:
    r"""A quoted cell may hold line breaks.

    >>> items("Spring prices\nItem;Price\nKettle;20\n;\nToaster;35")
    Kettle (Price: 20)
    Toaster (Price: 35)
    """
    if (header := csv_header(page)) is None:
        return []
    found, rows, start = [], csv.reader(page.texts, delimiter=header.delimiter), 0
    try:
        for number, cells in enumerate(rows):
            if number > header.row and any(map(str.strip, cells)):
                found.append(FoundItem(start, rows.line_num, page.firsts[start], "csv", "rows"))
            start = rows.line_num
    except csv.Error:
        return []
    return found


def csv_header(page: Snapshot) -> CsvHeader | None:
    """The first row that has short names in its cells, and as many cells as the rows after it."""
    for delimiter in ",;|":
        try:
            rows = list(islice(csv.reader(page.texts, delimiter=delimiter), _SAMPLED_ROWS))
        except csv.Error:
            continue
        for row, names in enumerate(rows[:_MOST_TITLE_ROWS]):
            below = rows[row + 1 :]
            is_table = len(below) > bool(row) and all(len(each) == len(names) for each in below)
            if is_table and sum(map(bool, names)) >= max(len(names) - 1, 2):
                return CsvHeader(delimiter, row, names) if _is_header(names, below[0]) else None
    return None


def _is_header(names: list[str], first: list[str]) -> bool:
    """Prose has commas too, and a list's lines may differ only in their figures."""
    is_prose = any(len(name.split()) > _MOST_WORDS or name.endswith(".") for name in names)
    return not is_prose and _DIGITS.sub("", "".join(names)) != _DIGITS.sub("", "".join(first))
