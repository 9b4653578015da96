"""What kind of thing changed in a text: words, a figure, or a value that only follows the clock."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from pagetide.decide import phrases
from pagetide.model.times import DAY, HOUR, MINUTE, to_datetime

Shape = Literal[
    "words",
    "figure",
    "typography",
    "copyright",
    "relative",
    "clock",  # a time or date that is the fetch's own
    "time",  # any other time of day
    "elapsed",  # a duration that moved as much as the clock did
    "timing",  # fractions of a second
    "counter",
    "count",  # a counter's words inside a sentence, where they may be a limit
    "token",
]

_CONTEXT = 44
_LONGEST_READ = 2000
# The characters that may stand beside a count that is plainly a counter.
_BARE_COUNTER = 16
_CLOCK_TOLERANCE_S = 3 * MINUTE
_AMOUNT = re.compile(r"\d{1,9}(?:,\d{3})*(?:\.\d+)?")
_FIGURE = re.compile(r"[-+−▲▼↑↓]?\d+(?:[.,]\d+)*")
_PRICE_VALUE = re.compile(r"[$€£¥] ?[\d.,]+")
_HINT = re.compile(rf"\d|{phrases.RELATIVE_WITHOUT_DIGITS}", re.IGNORECASE)
_MOST_WORDS_IN_SHAPES = 10
# Symbols and unspaced letters that no shape holds.
_NO_SHAPE = re.compile(
    f"[^\\x00-\\u052f{''.join(sorted(set(phrases.SHAPES.pattern) - set(map(chr, range(128)))))}]"
)
_CENTS = re.compile(r"\d[.,]\d\d(?![\dkm])")
_DIGITS = re.compile(r"\d+")
_LETTERS = re.compile(r"[^\W\d_]+")
_PLAIN = str.maketrans("‘’‚“”„«»‐‑–—", '\'\'\'"""""----', " \ufe0f\u200c\u200d")
_FANCY = re.compile(f"[{''.join(map(chr, _PLAIN)).replace(' ', '')}]")
_UNITS = [(re.compile(rf"(\d+(?:\.\d+)?) ?(?:{u})", re.I), s) for u, s in phrases.UNITS.items()]
_TIMELIKE = ("relative", "date", "time")


class Interval(NamedTuple):
    """The fetch that last showed the old text, this one, and when the old text was first seen."""

    before: float
    now: float
    since: float


def shape_of(before: str, after: str, when: Interval) -> Shape:
    """
    >>> when = Interval(before=8 * 3600, now=9 * 3600 + 600, since=8 * 3600)
    >>> [shape_of(a, b, when) for a, b in (("It is 10:00", "It is 11:10"), ("$5", "$6"))]
    ['clock', 'figure']
    """
    if _AMOUNT.fullmatch(after) and _AMOUNT.fullmatch(before):
        return "figure"
    old, new = _windows(before, after)
    if _plain(old) == _plain(new):
        return "typography"
    otherwise: Shape = "figure" if _FIGURE.sub("0", old) == _FIGURE.sub("0", new) else "words"
    if not _may_have_shape(old, new, otherwise):
        return otherwise
    (was, values_were), (now, values) = _masked(old), _masked(new)
    if was != now:
        return otherwise
    differing = [(a, b) for a, b in zip(values_were, values, strict=True) if a[0] != b[0]]
    shapes = [_shape(a, b, when) for a, b in differing]
    if "clock" in shapes or "time" in shapes:
        # A date beside a time goes with it.
        shapes = [
            s for s, (a, _) in zip(shapes, differing, strict=True) if a.lastgroup != "date"
        ] or shapes
    if not shapes or None in shapes:
        return otherwise
    # The kind that takes the most evidence to call noise speaks for all.
    return next(
        (s for s in ("time", "elapsed", "token", "timing", "count") if s in shapes),
        shapes[0] or otherwise,
    )


def lone_shape(text: str) -> Shape:
    """For a text that came or went: whether it is no more than an age or a count."""
    if len(text) <= _CONTEXT and (match := phrases.SHAPES.fullmatch(text.lower())):
        if match.lastgroup == "relative":
            return "relative"
        if match.lastgroup == "counter":
            return "counter"
    return "words"


def _plain(text: str) -> str:
    return text.translate(_PLAIN) if _FANCY.search(text) else text.replace(" ", "")


def _may_have_shape(old: str, new: str, otherwise: Shape) -> bool:
    """Quick ways to tell that the full search, which is slow, would find nothing."""
    if otherwise == "figure":
        return _PRICE_VALUE.sub("", old) != _PRICE_VALUE.sub("", new) and len(new) <= _LONGEST_READ
    if max(len(old), len(new)) > _LONGEST_READ or not (_HINT.search(old) and _HINT.search(new)):
        return False
    if not old.isascii() and _NO_SHAPE.findall(old) != _NO_SHAPE.findall(new):
        return False
    # Two clocks or tokens differ in a few words at most.
    were, are = set(old.split()), set(new.split())
    return sum(word.isalpha() for word in were ^ are) <= _MOST_WORDS_IN_SHAPES


def _windows(before: str, after: str) -> tuple[str, str]:
    head = Prefix.similarity(before, after)
    tail = min(Postfix.similarity(before, after), len(before) - head, len(after) - head)
    start, kept = max(head - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    return before[start : len(before) - kept], after[start : len(after) - kept]


# Today's new text is the next change's old one, and a page often shows one value many times.
@lru_cache(maxsize=512)
def _masked(text: str) -> tuple[list[str], list[re.Match[str]]]:
    """The text with each value replaced by its kind, and the values."""
    lower = text.lower()
    values = list(phrases.SHAPES.finditer(lower))
    if len(lower) != len(text):
        text = lower
    pieces, at = [], 0
    for value in values:
        pieces += [
            text[at : value.start()],
            "time" if value.lastgroup in _TIMELIKE else value.lastgroup or "",
        ]
        at = value.end()
    return [*pieces, text[at:]], values


def _shape(old: re.Match[str], new: re.Match[str], when: Interval) -> Shape | None:
    kinds = {old.lastgroup, new.lastgroup}
    if "relative" in kinds:
        return "relative" if _has_aged(old, new, when) else None
    if kinds == {"copyright"}:
        return "copyright" if _LETTERS.findall(old[0]) == _LETTERS.findall(new[0]) else None
    if kinds == {"token"}:
        return "token"
    if kinds == {"time"}:
        return "clock" if _time_follows(old[0], new[0], when) else "time"
    if kinds == {"date"}:
        return "clock" if _date_follows(old[0], new[0], when) else None
    if kinds == {"counter"}:
        if not _counts_on(old[0], new[0]) or phrases.PRICE.search(new.string):
            return None
        return "counter" if len(new.string) - len(new[0]) <= _BARE_COUNTER else "count"
    if kinds == {"duration"}:
        (was, unit), (now, other) = _duration(old[0]), _duration(new[0])
        if max(was, now) < 10 and (min(unit, other) < 1 or was % 1 or now % 1):
            return "timing"
        if abs(abs(now - was) - (when.now - when.since)) <= max(unit, other):
            return "elapsed"
    return None


def _time_follows(old: str, new: str, when: Interval) -> bool:
    """Whether both are their fetch's time, in one time zone."""
    half_day = DAY / 2

    def offset(text: str, at: float) -> float:
        hours, minutes = map(int, _DIGITS.findall(text)[:2])
        return hours * HOUR + minutes * MINUTE - at

    def apart(seconds: float, period: float) -> float:
        return min(seconds % period, -seconds % period)

    now = offset(new, when.now)
    return (
        when.since == when.before
        and apart(now - offset(old, when.before), half_day) <= _CLOCK_TOLERANCE_S
        and apart(now, 15 * MINUTE) <= _CLOCK_TOLERANCE_S
    )


def _date_follows(old: str, new: str, when: Interval) -> bool:
    """Whether there is a time zone in which each was today's date."""

    def parts(text: str) -> list[int]:
        names = (phrases.MONTH_NUMBERS.get(name.lower()) for name in _LETTERS.findall(text))
        return [*map(int, _DIGITS.findall(text)), *filter(None, names)]

    def days(at: float, zone: int) -> Iterator[list[int]]:
        day = to_datetime(max(at + zone * HOUR, 0))
        for year in ([], [day.year], [day.year % 100]):
            yield sorted([day.day, day.month, *year])

    was, now = sorted(parts(old)), sorted(parts(new))
    zones = range(-12, 15)
    return any(was in days(when.before, zone) and now in days(when.now, zone) for zone in zones)


def _has_aged(old: re.Match[str], new: re.Match[str], when: Interval) -> bool:
    """The word "ago" can mean nothing else. "3日前" and "today" can be deadlines."""
    if phrases.AGO.search(old[0] + " " + new[0]) or when.since == when.before:
        return True
    (was, unit), (now, _) = _duration(old[0]), _duration(new[0])
    if not was:
        is_named = old.lastgroup == new.lastgroup or not phrases.TODAY.search(old[0])
        return is_named and when.before - when.since <= DAY
    return (
        when.before - when.since <= 1.1 * unit and now - was <= when.now - when.since + 1.1 * unit
    )


def _counts_on(old: str, new: str) -> bool:
    """A counter grows, and by uneven steps. A round number is a limit that someone set."""
    was, now = ("".join(_DIGITS.findall(text))[:30] for text in (old, new))
    if (was.endswith("00") and now.endswith("00")) or _CENTS.search(new):
        return False
    is_shortened = _LETTERS.findall(old) != _LETTERS.findall(new) or "." in old + new
    return int(now) > int(was) or is_shortened or phrases.PRESENT_AUDIENCE.search(new) is not None


def _duration(text: str) -> tuple[float, float]:
    """Its seconds, and those of its smallest unit."""
    parts = [(float(n) * size, size) for unit, size in _UNITS for n in unit.findall(text)]
    return sum(seconds for seconds, _ in parts), min((size for _, size in parts), default=1)
