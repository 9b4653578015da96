"""CSV and TSV, as people and spreadsheets save them."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_MESSAGE_BYTES
from pagetide.sources.formats.columns import Columns, columns_of, role_of
from pagetide.sources.formats.dates import Clock
from pagetide.sources.formats.rows import row_to_event, time_of, with_roles
from pagetide.sources.formats.text import Line
from pagetide.sources.reading import Bad, Finding, Found, InputError, ReadOptions, Skip

_SEPARATORS = ",;\t|"
_NO_VALUE = {"", "-", "null", "none", "n/a", "na", "#n/a", "nan", "\\n"}
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")
_AS_TEXT = re.compile(r'="(.*)"')
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


class Header(NamedTuple):
    line: int
    separator: str
    names: tuple[str, ...]

    @property
    def columns(self) -> Columns:
        return columns_of(self.names)


def find_header(head: Iterable[Line]) -> Header | None:
    """The first line that names all that an event needs, or else the one that comes nearest."""
    best, most = None, 0
    for number, _, raw in head:
        for separator in _SEPARATORS:
            try:
                cells = next(_reader([raw.decode(errors="replace")], separator, strict=False), [])
            except csv.Error:
                continue
            header = Header(number, separator, tuple(map(_trimmed, cells)))
            if header.columns.missing is None:
                return header
            if len(cells) > 1 and len(header.columns.names) > most:
                best, most = header, len(header.columns.names)
    return best


def read_table(
    lines: Callable[[], Iterable[Line]], header: Header, options: ReadOptions
) -> Iterator[Found]:
    _check(header)

    def times() -> Iterator[object]:
        return (time_of(row) for _, _, row in _rows(lines(), header) if isinstance(row, dict))

    clock = Clock(options, times)
    for number, text, row in _rows(lines(), header):
        try:
            if isinstance(row, BadInput):
                raise row
            finding: Finding = row if isinstance(row, Skip) else row_to_event(row, options, clock)
        except BadInput as error:
            finding = Bad(error, text.rstrip("\r\n").encode(errors="surrogateescape"))
        yield number, finding


def _check(header: Header) -> None:
    counts = Counter(map(role_of, header.names))
    for name in header.columns.names.values():
        if counts[role_of(name)] > 1:
            raise InputError(f"line {header.line} has two columns named {name!r}; remove one")


def _reader(lines: Iterable[str], separator: str, strict: bool) -> Iterator[list[str]]:
    csv.field_size_limit(MAX_MESSAGE_BYTES)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _trimmed(cell: str) -> str:
    return cell.strip().strip("\u200b\ufeff")


def _rows(
    lines: Iterable[Line], header: Header
) -> Iterator[tuple[int, str, dict[str, Any] | Skip | BadInput]]:
    body = (line for line in lines if line[0] > header.line)
    for number, text, cells in _records(body, header):
        if cells is None:
            yield number, text, BadInput("bad_line", "a quoted cell is not closed properly")
        elif tuple(map(_trimmed, cells)) == header.names:
            yield number, text, Skip("a repeated header")
        elif text.startswith("#") and len(cells) != len(header.names):
            yield number, text, Skip("a comment")
        elif any(map(_trimmed, cells)):
            try:
                yield number, text, _row(cells, header)
            except BadInput as error:
                yield number, text, error


def _records(lines: Iterator[Line], header: Header) -> Iterator[tuple[int, str, list[str] | None]]:
    """A stray quote would take the lines after it into its cell, so those are read again."""
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []
    has_bodies = bool(header.columns.names.keys() & {"body", "body_base64"})

    def feed() -> Iterator[str]:
        while again or (line := next(lines, None)):
            if not again and line:
                again.append((line[0], line[2].decode(errors="surrogateescape")))
            taken.append(again.popleft())
            yield taken[-1][1]

    reader = _reader(feed(), header.separator, strict=True)
    while True:
        taken.clear()
        try:
            cells = next(reader, None)
            if cells is None:
                return
            if len(taken) > 1 and not has_bodies and _swallowed_rows(cells, header):
                raise csv.Error
        except csv.Error:
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            cells = _with_padding(taken[0][1], header.separator)
            reader = _reader(feed(), header.separator, strict=True)
        yield taken[0][0], "".join(text for _, text in taken), cells


def _swallowed_rows(cells: list[str], header: Header) -> bool:
    """Whether a cell that spans lines holds what looks like further rows."""
    later = (line for cell in cells for line in cell.splitlines()[1:])
    return any("://" in line and header.separator in line for line in later)


def _with_padding(text: str, separator: str) -> list[str] | None:
    """The cells of a line whose only fault is space after a closing quote."""
    tight = re.sub(f'" +(?=[{separator}\r\n]|$)', '"', text)
    try:
        return next(_reader([tight], separator, strict=True))
    except csv.Error:
        return None


def _row(cells: list[str], header: Header) -> dict[str, Any]:
    width = len(header.names)
    while width and not header.names[width - 1]:
        width -= 1
    if any(map(_trimmed, cells[width:])):
        message = f"{len(cells)} cells under {width} names; quote cells that hold the separator"
        raise BadInput("bad_line", message)
    row = with_roles(dict(zip(header.names, cells, strict=False)), header.columns)
    for role, cell in row.items():
        if cell is None:
            continue
        if not cell.isascii() and _NOT_UTF8.search(cell):
            raise BadInput("bad_line", f"{role} is not UTF-8; give --encoding, such as cp1252")
        if role != "body":
            cell = _trimmed(cell)
            cell = as_text[1] if (as_text := _AS_TEXT.fullmatch(cell)) else cell
            row[role] = None if cell.lower() in _NO_VALUE else cell
    if _ROUNDED.fullmatch(row.get("visitor") or ""):
        message = f"visitor was rounded to {row['visitor']} by a spreadsheet; save it as text"
        raise BadInput("bad_field", message)
    return row
