"""The user's rules: reading the TOML file, and saying where a mistake in it is."""

import re
import tomllib
from collections.abc import Callable
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import turbohtml

from pagetide.model.times import parse_duration

_NAME = re.compile(r"[\w.:/ -]{1,100}")
_TABLE = re.compile(r"\s*\[\[\s*rule\s*\]\]")


class Rule(NamedTuple):
    name: str
    url: tuple[str, ...] = ("*",)
    alert: Literal["auto", "always", "never"] = "auto"
    selector: str | None = None
    text: re.Pattern[str] | None = None
    min_words: int = 0
    cooldown: float = 0.0

    def covers(self, url: str) -> bool:
        return any(_matches(pattern, url) for pattern in self.url)


@lru_cache(maxsize=8)
def parse_rules(text: str) -> tuple[Rule, ...]:
    """Raises ValueError, with the line of the mistake."""
    document = tomllib.loads(text)
    lines = text.splitlines()
    tables = document.pop("rule", [])
    for key in document:
        raise ValueError(
            f"line {_line_of(key, lines, 0)}: unknown key {key!r}; each rule begins with [[rule]]"
        )
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise ValueError(f"line {_line_of('rule', lines, 0)}: each rule begins with [[rule]]")
    starts = [number for number, line in enumerate(lines) if _TABLE.match(line)]
    rules: dict[str, Rule] = {}
    for index, table in enumerate(tables):
        start = starts[index] if index < len(starts) else 0
        fields = {}
        for key, value in table.items():
            try:
                fields[key] = _field(key, value)
                if key == "name" and value in rules:
                    raise ValueError(f"another rule is named {value!r}")
            except (ValueError, re.error) as error:
                raise ValueError(f"line {_line_of(key, lines, start)}: {key}: {error}") from None
        if "name" not in fields:
            raise ValueError(f"line {start + 1}: the rule needs a name")
        rule = rules[fields["name"]] = Rule(**fields)
        if rule.alert == "never" and (rule.min_words or rule.cooldown):
            raise ValueError(
                f"line {start + 1}: a rule that never alerts has no min_words or cooldown"
            )
    return tuple(rules.values())


def _line_of(key: str, lines: list[str], start: int) -> int:
    begins = re.compile(rf"[\s\[\"']*{re.escape(key)}\b")
    return next((n for n in range(start, len(lines)) if begins.match(lines[n])), start) + 1


def _field(key: str, value: Any) -> Any:
    if key not in _READERS:
        close = get_close_matches(key, _READERS, 1)
        raise ValueError(
            f"unknown key; {f'did you mean {close[0]}?' if close else 'use ' + ', '.join(_READERS)}"
        )
    return _READERS[key](value)


def _strings(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not values or not all(isinstance(item, str) and item for item in values):
        raise ValueError("must be a string, or a list of them")
    return values


def _name(value: Any) -> str:
    if not isinstance(value, str) or not _NAME.fullmatch(value):
        raise ValueError("must be up to 100 letters, digits, spaces and . : / _ -")
    return value


def _urls(value: Any) -> tuple[str, ...]:
    for pattern in _strings(value):
        if not pattern.startswith(("*", "http")):
            raise ValueError(f"{pattern!r} matches no URL; begin it with https:// or *")
    return tuple(_strings(value))


def _alert(value: Any) -> Any:
    if value not in ("auto", "always", "never"):
        raise ValueError('must be "auto", "always" or "never"')
    return value


def _selector(value: Any) -> str:
    selector = ", ".join(_strings(value))
    turbohtml.parse("").select(selector)
    return selector


def _text(value: Any) -> re.Pattern[str]:
    if not isinstance(value, str) or not value:
        raise ValueError("must be a regular expression")
    return re.compile(value)


def _min_words(value: Any) -> int:
    if type(value) is not int or value < 0:
        raise ValueError("must be a whole number")
    return value


_READERS: dict[str, Callable[[Any], Any]] = {
    "name": _name,
    "url": _urls,
    "alert": _alert,
    "selector": _selector,
    "text": _text,
    "min_words": _min_words,
    "cooldown": parse_duration,
}


def _matches(pattern: str, url: str) -> bool:
    """Only * is special, because ? and brackets are common in URLs."""
    first, *rest = pattern.split("*")
    if not rest:
        return url in (pattern, pattern + "/")
    at = len(first)
    for piece in rest[:-1]:
        if (at := url.find(piece, at)) < 0:
            return False
        at += len(piece)
    return url.startswith(first) and url.endswith(rest[-1]) and len(url) - len(rest[-1]) >= at
