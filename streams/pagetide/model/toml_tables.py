"""Reading a TOML file that is a list of tables, and saying where a mistake in it is."""

import json
import re
import tomllib
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

T = TypeVar("T")

# Mistakes that are hard to see, for the line that TOML stops at.
_HINTS = {
    "[\u00a0\u202f]": "the line has a no-break space; type a plain one",
    "= *[“”„‘’]": "the line has curly quotes; type straight ones",
    r'".*\\': "put a value that has backslashes in single quotes",
    "^```": "remove the Markdown fence",
}


class BadField(ValueError):
    """`field` is the one at fault, or None where the table as a whole is."""

    def __init__(self, field: str | None, message: str) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.field = field


def checked_fields(
    table: Mapping[str, Any], readers: Mapping[str, Callable[[Any], Any]]
) -> dict[str, Any]:
    """What each key's reader makes of its value. Raises BadField."""
    fields = {}
    for key, value in table.items():
        if key not in readers:
            raise BadField(key, f"unknown key; {advice_on(key, readers)}")
        try:
            fields[key] = readers[key](value)
        except (ValueError, re.error, OverflowError, RecursionError) as error:
            raise BadField(key, str(error)) from None
    return fields


def advice_on(unknown: str, known: Collection[str]) -> str:
    close = get_close_matches(unknown.lower(), known, 1)
    return f"did you mean {close[0]}?" if close else f"use {', '.join(known)}"


def read_array(text: str, name: str, check: Callable[[dict[str, Any]], T]) -> list[T]:
    """What `check` makes of each `[[name]]`. Its BadField becomes a ValueError with the line."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    document = _loaded(text, lines := text.split("\n"))
    tables, advice = document.pop(name, []), f"each {name} begins with [[{name}]]"
    for key in document:
        raise ValueError(f"line {_line_of(key, lines, 0)}: unknown key {key!r}; {advice}")
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ValueError(f"line {_line_of(name, lines, 0)}: {advice}")
    starts = [n for n, line in enumerate(lines) if re.match(rf"\s*\[\[\s*{name}\s*\]\]", line)]
    checked = []
    for index, table in enumerate(tables):
        start = starts[index] if index < len(starts) else 0
        try:
            checked.append(check(table))
        except BadField as error:
            line = _line_of(error.field, lines, start) if error.field else start + 1
            raise ValueError(f"line {line}: {error}") from None
    return checked


def as_toml(value: object) -> str:
    r"""Most values are spelled as in JSON. Escapes keep them from acting on a terminal.

    >>> print(as_toml({"X-Key": ["a\tb", r"\d+", 1.5, True]}))
    { X-Key = ["a\tb", '\d+', 1.5, true] }
    """
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    if isinstance(value, dict):
        keys = (key if re.fullmatch(r"[\w-]+", key, re.ASCII) else as_toml(key) for key in value)
        pairs = (f"{key} = {as_toml(each)}" for key, each in zip(keys, value.values(), strict=True))
        return f"{{ {', '.join(pairs)} }}"
    if (
        isinstance(value, str)
        and re.search(r'[\\"]', value)
        and "'" not in value
        and value.isprintable()
    ):
        return f"'{value}'"
    text = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08X}" for c in text)


def _loaded(text: str, lines: list[str]) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("its lists are nested too deeply") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = lines[int(place[1]) - 1] if place else ""
        hint = next((f": {hint}" for signs, hint in _HINTS.items() if re.search(signs, line)), "")
        raise ValueError(f"{error}{hint}") from None


def _line_of(key: str, lines: list[str], start: int) -> int:
    begins = re.compile(rf"[\s\[\"']*(?:\w+\.)?{re.escape(key)}\b")
    return next((n for n in range(start, len(lines)) if begins.match(lines[n])), start) + 1
