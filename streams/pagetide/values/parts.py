"""The values that differ between two texts whose words are the same.

A *value* is a word with a digit in it. One that is a single number, perhaps with a unit, is a
*figure*. Any other is a *code*. Nothing here knows how times or tokens are spelled.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz.distance import Postfix, Prefix

from pagetide.page.text import UNSPACED
from pagetide.values.numbers import read_numbers

_LONGEST_READ, _CONTEXT = 2000, 60
# The spaces in 1 234 567.
_GROUPS = re.compile(r"(?<=\d)(?<!\d{4})[ \u00a0](?=\d{3}(?![\d:/-]))")
_WORD = re.compile(rf"[{UNSPACED}]|[^ \u00a0;|{UNSPACED}：，（）]+")
_DIGIT = re.compile(r"\d")
# A score such as 2:1 or 3/10 counts as a figure too.
_FIGURE = re.compile(
    r"(?:[^\W\d]\w*[:=])?\W*?(?:[A-Z]{0,3}[$€£¥])?"
    r"(?P<number>[-−]?(?!0\d)\d+(?:[.,'’ \u00a0\u202f]\d{3})*(?:[.,]\d+)?)"
    r"(?::\d|[-–/](?!0\d)\d{1,3})?(?P<unit>\D*)"
)
_SHORTEST_CODE = 6


class ChangedPart(Struct, frozen=True, gc=False):
    """`anchor` is the word before the value. A code has no `numbers`. `rolled` is the word after a
    figure, where that changed as the figure fell, as from "6 days" to "1 week"."""

    anchor: str
    before: str
    after: str
    numbers: tuple[float, float] | None = None
    rolled: str = ""


@lru_cache(maxsize=1024)
def changed_parts(before: str, after: str) -> Sequence[ChangedPart]:
    """None at all if any other word differs.

    >>> for part in changed_parts("Depth 4.5 m at 7h05 Z", "Depth 5 m at 8h10 Z"):
    ...     print(part[:4])
    ('Depth', '4.5', '5', (4.5, 5.0))
    ('at', '7h05', '8h10', None)
    >>> changed_parts("Open at 7h05", "Shut at 8h10")
    []
    """
    both = _windows(before, after)
    old, new = (_words(_GROUPS.sub("\u202f", text)) for text in both)
    if len(old) != len(new):
        old, new = map(_words, both)
    if len(old) != len(new):
        return []
    parts, last = list[ChangedPart](), -2
    for n, (was, now) in enumerate(zip(old, new, strict=True)):
        if was == now:
            continue
        if _are_values(was, now):
            anchor = new[n - 1] if n and not _DIGIT.search(new[n - 1]) else ""
            parts.append(ChangedPart(anchor, was, now, _numbers(was, now)))
            last = n
        elif n != last + 1 or not (numbers := parts[-1].numbers):
            return []
        elif not _are_inflections(was, now):
            if numbers[1] > numbers[0]:
                return []
            parts[-1] = replace(parts[-1], rolled=now)
    return parts


def without_codes(text: str) -> str:
    """
    >>> without_codes("2 left at 10:05")
    '2 left at'
    """
    if len(text) > _LONGEST_READ or not _DIGIT.search(text):
        return text
    return " ".join(word for word in _words(text) if word.isalpha() or not _is_code(word))


def _windows(before: str, after: str) -> tuple[str, str]:
    head = Prefix.similarity(before, after)
    tail = min(Postfix.similarity(before, after), len(before) - head, len(after) - head)
    start, kept = before.rfind(" ", 0, max(head - _CONTEXT, 0)) + 1, max(tail - _CONTEXT, 0)
    old, new = before[start : len(before) - kept], after[start : len(after) - kept]
    return (old, new) if max(len(old), len(new)) <= _LONGEST_READ else ("", "")


def _words(text: str) -> list[str]:
    """A code takes in the values beside it, so that a date and its time are one."""
    words: list[str] = []
    last = ""
    for word in _WORD.findall(text):
        value = "" if word.isalpha() or not _DIGIT.search(word) else word
        if value and last and (_is_code(word) or _is_code(last)):
            words[-1] += f" {word}"
        else:
            words.append(word)
        last = value
    return words


@lru_cache(maxsize=4096)
def _is_code(word: str) -> bool:
    return bool(_DIGIT.search(word)) and not _FIGURE.fullmatch(word)


def _are_values(was: str, now: str) -> bool:
    """A random string has no digit now and then."""
    if _DIGIT.search(was) and _DIGIT.search(now):
        return True
    is_as_long = len(was) == len(now) >= _SHORTEST_CODE
    return is_as_long and (_is_code(was) or _is_code(now) or len(now) > 3 * _SHORTEST_CODE)


def _are_inflections(was: str, now: str) -> bool:
    return Prefix.similarity(was, now) >= max(len(was) - 2, len(now) - 2, 3)


def _numbers(was: str, now: str) -> tuple[float, float] | None:
    old, new = _FIGURE.fullmatch(was), _FIGURE.fullmatch(now)
    if not (old and new):
        return None
    first, second = _number(old["number"]), _number(new["number"])
    return None if first is None or second is None else (first, second)


def _number(text: str) -> float | None:
    if text.isascii() and text.isdigit():
        return float(text[:30])
    return next((number.value for number in read_numbers(text)), None)
