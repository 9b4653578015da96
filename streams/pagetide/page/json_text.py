"""The value of JSON as servers really send it."""

import json
import re
from typing import Any

# A guard against being run as a script; a call or an assignment, as in JSONP.
_WRAPPER = re.compile(
    r"\s*(?:\)\]\}',?|while\s?\(1\);|for\s?\(;;\);|/\*\*/)?\s*"
    r"(?:(?:typeof [\w.$]+ ?===? ?.function. ?&& ?)?[\w.$]{1,200}\s*\("
    r"|(?:var |let |const )?[\w.$]{1,200}\s*=)?\s*"
)
_SPACE = re.compile(r"[\s\x1e]*")
_STARTS = ("{", "[")


def looks_like_json(start: str) -> bool:
    wrapper = _WRAPPER.match(start)
    return start.startswith(_STARTS, wrapper.end() if wrapper else 0)


def read_json(text: str, *, is_lines: bool = False, is_all: bool = False) -> Any:
    """Several values in a row, as in JSON Lines, are a list. Strings may hold raw line breaks, and
    other text after the last value is passed over, unless this `is_all`. Raises ValueError or
    RecursionError.

    >>> read_json('show({"a": 1.0});'), read_json('[1] [2]'), read_json('[1]<b>Warning')
    ({'a': 1}, [[1], [2]], [1])
    """
    decoder, values = json.JSONDecoder(parse_float=number, strict=False), []
    if not looks_like_json(text):
        return decoder.decode(text)
    at = _end_of(_WRAPPER, text, 0)
    while text.startswith(_STARTS, at):
        value, end = decoder.raw_decode(text, at)
        values.append(value)
        at = _end_of(_SPACE, text, end)
    # A stray bracket in the middle ends the value early, and the rest would go unseen.
    if text.startswith((",", "]", "}", '"', ":"), at) or (is_all and text[at:].strip(" \t\r\n;)")):
        raise json.JSONDecodeError("Extra data", text, at)
    return values if is_lines or len(values) > 1 else values[0]


def number(text: str) -> float:
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    return match.end() if (match := pattern.match(text, at)) else at
