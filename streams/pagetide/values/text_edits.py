"""What differs between two versions of a text: its words, or only values of some kind."""

import re
from functools import lru_cache
from operator import itemgetter
from typing import Literal, get_args

from msgspec import Struct
from rapidfuzz.distance import Postfix, Prefix

from pagetide.model.times import to_datetime
from pagetide.values.clocks import EditTimes, movement
from pagetide.values.times import TimePhrase, find_times, may_begin_an_age

# From the most telling to the least. An edit to several values has the first of their kinds.
TextEdit = Literal[
    "words",
    "figure",
    "token",
    "time",
    "rolling",
    "timing",
    "clock",
    "timestamp",
    "age",
    "copyright",
    "typography",
]
_ORDER: tuple[TextEdit, ...] = get_args(TextEdit)

_CONTEXT = 44
_LONGEST_READ = 2000
# Two clocks or tokens differ in a few words at most.
_MOST_WORDS = 10
_CHARACTER_WORK, _NUMBER_WORK = 0.4, 35
_DIGITS = re.compile(r"\d+")
_NUMBER = r"[-+−▲▼↑↓]?\d+(?:[.,]\d+)*"
_FIGURE = re.compile(_NUMBER)
_AMOUNT = re.compile(r"[$€£¥]? ?-?\d{1,9}(?:,\d{3})*(?:\.\d+)?%?")
_PRICE = re.compile(r"[$€£¥] ?[\d.,]+")
_VALUE = re.compile(
    r"(?:(?:©|\(c\)(?= ?\d))[^\d]{0,40}|copyright:? )\d{4}(?: ?[-–—] ?\d{4})?"
    r"|(?P<token>\b\d{1,3}(?:\.\d{1,3}){3}\b"
    r"|(?<![\w-])(?=[\w-]{0,64}\d)(?=[\w-]{0,64}[a-f])[0-9a-f]{6,}(?:[-.][0-9a-f]+)*(?![\w-])"
    r"|(?<![\w-])(?=(?:[a-z_-]*\d+[a-z_-]){2})[a-z0-9_-]{10,})"
)
_LETTERS = re.compile(r"[^\W\d_]+")
_PLAIN = str.maketrans("‘’‚“”„«»‐‑–—", '\'\'\'"""""----', "\ufe0f\u200c\u200d")
_NOT_PLAIN = re.compile(f"[{''.join(map(chr, _PLAIN))}]")
_PIECE = re.compile(r"[^\W\d_\u0e00-\U0010ffff]+|\S")


class _Value(Struct, frozen=True, gc=False):
    kind: TextEdit
    text: str
    time: TimePhrase | None = None


def text_edit(before: str, after: str, when: EditTimes) -> TextEdit:
    """
    >>> when = EditTimes(since=8 * 3600, before=8 * 3600, now=9 * 3600 + 600)
    >>> [text_edit(a, b, when) for a, b in (("It is 10:00", "It is 11:10"), ("$5", "$6"))]
    ['clock', 'figure']
    """
    if _AMOUNT.fullmatch(after) and _AMOUNT.fullmatch(before):
        return "figure"
    old, new = _windows(before, after)
    if _is_typography(old, new):
        return "typography"
    otherwise: TextEdit = "figure" if _FIGURE.sub("0", old) == _FIGURE.sub("0", new) else "words"
    if not _may_hold_values(old, new):
        return otherwise
    year = to_datetime(max(when.now, 0)).year
    (was, were), (now, are) = _split(old, year), _split(new, year)
    if was != now:
        return otherwise
    kinds = {_kind(a, b, when) for a, b in zip(were, are, strict=True) if a.text != b.text}
    return min(kinds, key=_ORDER.index, default=otherwise)


def changed_dates(before: str, after: str, now: float) -> dict[str, float]:
    """The dates that `after` has in place of others, each with its earliest reading."""
    if _AMOUNT.fullmatch(after) or not _may_hold_values(*(both := _windows(before, after))):
        return {}
    were, are = (_split(text, to_datetime(max(now, 0)).year)[1] for text in both)
    known = {value.text for value in were}
    times = ((value.text, value.time) for value in are if value.text not in known)
    return {text: min(time.values) for text, time in times if time and time.kind == "date"}


def work_of_edit(before: str, after: str) -> float:
    """What `text_edit` takes to read the values, or `is_only_ages` if there is only one text."""
    if not (before and after):
        return work_of_ages(before or after)
    old, new = _windows(before, after)
    is_read = not _AMOUNT.fullmatch(after) and _may_hold_values(old, new)
    return _work_of_values(old) + _work_of_values(new) if is_read else 0


def work_of_ages(text: str) -> float:
    return _work_of_values(text) if len(text) <= 2 * _CONTEXT and _LETTERS.search(text) else 0


def _work_of_values(text: str) -> float:
    return _CHARACTER_WORK * len(text) + _NUMBER_WORK * len(_DIGITS.findall(text))


def is_only_ages(text: str) -> bool:
    """Whether a text is no more than the likes of "3 hours ago"."""
    if len(text) > 2 * _CONTEXT or not (may_begin_an_age(text.lower()) and _LETTERS.search(text)):
        return not text
    words, values = _split(text, 2000)
    return not any(words) and all(value.time and value.time.kind == "age" for value in values)


def without_values(text: str) -> str:
    """The words of a short text, without its figures, times and tokens.

    >>> without_values("Seen 3 hours ago by 12 people")
    'Seen  by  people'
    """
    return "".join(_split(text, 2000)[0]) if len(text) <= 2 * _CONTEXT else text


def _is_typography(old: str, new: str) -> bool:
    """Other quotes, dashes or spaces. A space that parts or joins two words is an edit."""
    old, new = (t.translate(_PLAIN) if _NOT_PLAIN.search(t) else t for t in (old, new))
    is_alike = old.replace(" ", "") == new.replace(" ", "")
    return is_alike and _PIECE.findall(old) == _PIECE.findall(new)


@lru_cache(maxsize=1024)
def _may_hold_values(old: str, new: str) -> bool:
    """Quick ways to tell that reading the values, which is slow, would explain nothing."""
    if max(len(old), len(new)) > _LONGEST_READ or _PRICE.sub("", old) == _PRICE.sub("", new):
        return False
    return sum(map(str.isalpha, {*old.split()} ^ {*new.split()})) <= _MOST_WORDS


def _windows(before: str, after: str) -> tuple[str, str]:
    head = Prefix.similarity(before, after)
    tail = min(Postfix.similarity(before, after), len(before) - head, len(after) - head)
    start, kept = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    return before[start : len(before) - kept], after[start : len(after) - kept]


# Today's new text is the next change's old one, and a page often shows one value many times.
@lru_cache(maxsize=1024)
def _split(text: str, year: int) -> tuple[list[str], list[_Value]]:
    """The words between a text's values, and the values."""
    lower = text.lower()
    text = text if len(lower) == len(text) else lower
    spans: list[tuple[int, int, _Value]] = []
    taken = bytearray(len(text))

    def add(start: int, stop: int, value: _Value) -> None:
        if taken.find(1, start, stop) < 0:
            taken[start:stop] = b"\1" * (stop - start)
            spans.append((start, stop, value))

    times = find_times(lower, year)
    # A token may hold what reads as "3d", and a date what reads as a token.
    for time in times:
        if time.kind != "duration":
            add(time.start, time.stop, _Value("time", text[time.start : time.stop], time))
    if has_digits := _DIGITS.search(lower):
        for match in _VALUE.finditer(lower):
            add(*match.span(), _Value("token" if match["token"] else "copyright", match[0]))
    for time in times:
        if time.kind == "duration":
            add(time.start, time.stop, _Value("time", text[time.start : time.stop], time))
    for match in _FIGURE.finditer(lower) if has_digits else ():
        add(*match.span(), _Value("figure", match[0]))
    spans.sort(key=itemgetter(0))
    words, after = [], 0
    for start, stop, _ in spans:
        words.append(text[after:start])
        after = stop
    return [*words, text[after:]], [value for _, _, value in spans]


def _kind(old: _Value, new: _Value, when: EditTimes) -> TextEdit:
    if old.time and new.time:
        return movement(old.time, new.time, when) or "figure"
    if old.kind != new.kind:
        # A random string is sometimes all digits.
        return "token" if {old.kind, new.kind} == {"token", "figure"} else "words"
    if old.kind == "copyright" and _LETTERS.findall(old.text) != _LETTERS.findall(new.text):
        return "words"
    return old.kind
