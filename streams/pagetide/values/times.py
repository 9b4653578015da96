"""Finding the dates, times, ages and durations in a text, in any language that CLDR covers."""

import json
import re
from calendar import timegm
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple

from pagetide.model.times import DAY, HOUR, MINUTE
from pagetide.page.text import UNSPACED

# What pages write and CLDR does not list: another word for "ago", and articles for a count of one.
_EVERYDAY_AGO = {"قبل": "منذ", "há": "faz"}
_ONE = {"en": "a|an|one|about an|a few|less than a", "de": "einem|einer", "fr": "un|une"}
_ONE |= {"es": "un|una", "it": "un|una", "pt": "um|uma", "nl": "een"}
_EVERYDAY_NAMED = ("just now", "moments ago", "gerade eben", "à l’instant", "刚刚", "剛剛")
_EVERYDAY_UNITS = {"ms": 0.001, "secs": 1, "mins": MINUTE, "hrs": HOUR, "yrs": 365 * DAY}

_NUMBER = re.compile(r"(?<!\d)\d{1,13}(?:[.,]\d{1,9})?(?!\d)")
_NUMERIC_DATE = re.compile(
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)|(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d\d(?:\d\d)?)(?![\d:])"
    r"|(?:(\d{4}) ?[年년] ?)?(\d\d?) ?[月월] ?(\d\d?) ?[日일]"
    r"(?: ?[(（]?(?:星期|周|週)?[一二三四五六日月火水木金土天][)）]?)?"
)
_TIME = re.compile(
    r"(\d{1,3})[:时時](\d\d)(?:[:分](\d\d)?)?(?:[.,](\d+))?(?: ?([ap])\.?m\b\.?)?(?!\d)"
)
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3})?(?![\w-])")
_WORD = r"[^\s\d.,:;()/|]{2,20}"
_ORDINAL = r"(\d\d?)(?!\d)(?:st|nd|rd|th|er|\.)?"
_DAY_FIRST = re.compile(rf"{_ORDINAL}[ -](?:de |of )?({_WORD})(?:\.?,?[ -](?:de )?(\d{{4}}))?")
_DAY_LAST = re.compile(rf"{_ORDINAL}(?!:)(?:,? (\d{{4}}))?")
_WORD_BEFORE = re.compile(rf"({_WORD})[.,]{{0,2}} $")
_WORD_START = rf"(?<![^\W\d])[^\W\d]|[{UNSPACED}]"
_ENDS_WORD = re.compile(rf"(?![^\W\d])|(?<=[{UNSPACED}])")
_LONGEST_WORDS = 28
_LONGEST_JOINT = 6


class TimePhrase(NamedTuple):
    """`values` are what it may mean, in seconds: of age or duration, since 1970 for a date (read
    as UTC), or since midnight for a time. `unit` is how precise it is."""

    start: int
    stop: int
    kind: Literal["age", "duration", "date", "time"]
    values: tuple[float, ...]
    unit: float


class _Vocabulary:
    """All languages at once. Where two of them share a spelling, it has both meanings."""

    def __init__(self) -> None:
        # By the words after a number: the words before it, and the unit.
        self.ages: defaultdict[str, set[tuple[str, float]]] = defaultdict(set)
        self.units: defaultdict[str, set[float]] = defaultdict(set)
        # By their first two characters: ages with no number, with their count and unit.
        self.named: defaultdict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
        self.months: defaultdict[str, set[int]] = defaultdict(set)
        self.weekdays: set[str] = set()
        table = files(__package__).joinpath("data/time_phrases.json").read_bytes()
        for language, phrases in json.loads(table).items():
            for pattern, unit in phrases["ages"].items():
                self._add_age(pattern, unit, _ONE.get(language, ""))
            for pattern, unit in phrases["durations"].items():
                self.units[pattern[1:].strip()].add(unit)
            for name, (count, unit) in phrases["named"].items():
                self.named[name[:2]][name] = count, unit
            for name, month in phrases["months"].items():
                self.months[name].add(month)
            self.weekdays.update(phrases["weekdays"])
        for name, unit in _EVERYDAY_UNITS.items():
            self.units[name].add(unit)
            self._add_age(f"# {name} ago", unit, "")
        for name in _EVERYDAY_NAMED:
            self.named[name[:2]][name] = 0, MINUTE
        self.before_ages = tuple(
            {before for each in self.ages.values() for before, _ in each} - {""}
        )
        first, second = (re.escape("".join({name[n:][:1] for name in self.named})) for n in (0, 1))
        # Where an age with no number may begin.
        self.named_start = re.compile(rf"(?=[{first}](?:[{second}]|$))(?:{_WORD_START})")
        # All that the words after a number may begin with.
        after = {*self.ages, *self.units}
        self.beginnings = {words[: n + 1] for words in after for n in range(len(words))}

    def _add_age(self, pattern: str, unit: float, ones: str) -> None:
        before, _, after = map(str.strip, pattern.partition("#"))
        self.ages[after] |= {(before, unit), (_EVERYDAY_AGO.get(before, before), unit)}
        for one in filter(None, ones.split("|")):
            name = pattern.replace("#", one)
            self.named[name[:2]][name] = 1, unit


_vocabulary = cache(_Vocabulary)


def find_times(text: str, year: int) -> list[TimePhrase]:
    """Those of lower-cased `text`, in order. A date with no year is near `year`.

    >>> [(p.kind, p.values) for p in find_times("vor 2 stunden, um 10:30", 2026)]
    [('age', (7200.0,)), ('time', (37800.0,))]
    """
    found: list[TimePhrase] = []
    for number in _NUMBER.finditer(text):
        at, free = number.start(), found[-1].stop if found else 0
        if at >= free and (
            phrase := _numeric_date(text, at, year)
            or _time(text, at)
            or _age(text, number)
            or _worded_date(text, at, year)
            or _duration(text, number)
        ):
            phrase = _with_weekday(text, phrase) if phrase.kind == "date" else phrase
            phrase = phrase._replace(start=max(phrase.start, free))
            is_close = found and phrase.start - free <= _LONGEST_JOINT
            if is_close and (joined := _joined(found[-1], phrase)):
                found[-1] = joined
            else:
                found.append(phrase)
    for phrase in _named_ages(text):
        if all(phrase.stop <= other.start or other.stop <= phrase.start for other in found):
            found.append(phrase)
    return sorted(found)


def may_begin_an_age(text: str) -> bool:
    """Quick, and False for most lower-cased texts that don't begin with one."""
    known = _vocabulary()
    return text[:1].isdecimal() or text[:2] in known.named or text.startswith(known.before_ages)


def _dates(years: list[int], days: list[tuple[int, int]]) -> tuple[float, ...]:
    """`days` are pairs of month and day."""
    real = [(month, day) for month, day in days if 1 <= month <= 12 and 1 <= day <= 31]
    return tuple(float(timegm((y, m, d, 0, 0, 0))) for y in years if y for m, d in real)


def _years(written: str | None, near: int) -> list[int]:
    if written is None:
        return [near - 1, near, near + 1]
    return [int(written) + 2000 * (len(written) == 2)]


def _numeric_date(text: str, at: int, near: int) -> TimePhrase | None:
    if unix := _UNIX_TIME.match(text, at):
        return TimePhrase(at, unix.end(), "date", (float(unix[1]),), 1)
    if not (match := _NUMERIC_DATE.match(text, at)):
        return None
    if match[4]:
        first, second = int(match[4]), int(match[5])
        values = _dates(_years(match[6], near), [(first, second), (second, first)])
    else:
        year, month, day = match.group(1, 2, 3) if match[1] else match.group(7, 8, 9)
        values = _dates(_years(year, near), [(int(month), int(day))])
    return TimePhrase(at, match.end(), "date", values, DAY) if values else None


def _worded_date(text: str, at: int, near: int) -> TimePhrase | None:
    months = _vocabulary().months
    if (match := _DAY_FIRST.match(text, at)) and match[2] in months:
        start, name, year = at, match[2], match[3]
    elif (word := _word_before(text, at)) and (match := _DAY_LAST.match(text, at)):
        start, name, year = word.start(), word[1], match[2]
    else:
        return None
    days = [(month, int(match[1])) for month in sorted(months.get(name, ()))]
    values = _dates(_years(year, near), days)
    return TimePhrase(start, match.end(), "date", values, DAY) if values else None


def _word_before(text: str, at: int) -> re.Match[str] | None:
    return _WORD_BEFORE.search(text, max(at - _LONGEST_WORDS, 0), at)


def _with_weekday(text: str, date: TimePhrase) -> TimePhrase:
    word = _word_before(text, date.start)
    return date._replace(start=word.start()) if word and word[1] in _vocabulary().weekdays else date


def _time(text: str, at: int) -> TimePhrase | None:
    if not (match := _TIME.match(text, at)) or int(match[2]) > 59:
        return None
    if int(match[1]) > 24 and not match[3]:
        return None  # with seconds, it is a countdown
    hours = int(match[1]) % 12 + 12 * (match[5] == "p") if match[5] else int(match[1])
    seconds = float(f"{match[3] or 0}.{(match[4] or '0')[:9]}")
    value = hours * HOUR + int(match[2]) * MINUTE + seconds
    # People set times to the minute, also where the format shows seconds.
    return TimePhrase(at, match.end(), "time", (value,), 1 if seconds else MINUTE)


def _words_after(text: str, number: re.Match[str]) -> Iterator[tuple[str, int]]:
    """Each run of whole words after a number that may be a unit, and its end. Longest first."""
    start = number.end() + text.startswith(" ", number.end())
    if start == len(text) or text[start].isdigit():
        return
    beginnings, end = _vocabulary().beginnings, start
    most = min(start + _LONGEST_WORDS, len(text))
    while end < most and text[start : end + 1] in beginnings:
        end += 1
    for stop in range(end, start, -1):
        if _ENDS_WORD.match(text, stop):
            yield text[start:stop], stop


def _amounts(number: re.Match[str], units: list[float]) -> tuple[float, ...]:
    return tuple(float(number[0].replace(",", ".")) * unit for unit in sorted(units))


def _age(text: str, number: re.Match[str]) -> TimePhrase | None:
    ages = _vocabulary().ages
    for words, stop in _words_after(text, number):
        head = text[: number.start()].rstrip()
        if fitting := [(b, unit) for b, unit in ages.get(words, ()) if head.endswith(b)]:
            before, units = max(len(b) for b, _ in fitting), [unit for _, unit in fitting]
            start = len(head) - before if before else number.start()
            return TimePhrase(start, stop, "age", _amounts(number, units), min(units))
    return None


def _duration(text: str, number: re.Match[str]) -> TimePhrase | None:
    for words, stop in _words_after(text, number):
        if units := list(_vocabulary().units.get(words, ())):
            return TimePhrase(number.start(), stop, "duration", _amounts(number, units), min(units))
    return None


def _named_ages(text: str) -> Iterator[TimePhrase]:
    named = _vocabulary().named
    for word in _vocabulary().named_start.finditer(text):
        at = word.start()
        if names := named.get(text[at : at + 2]):
            fitting = (
                n for n in names if text.startswith(n, at) and _ENDS_WORD.match(text, at + len(n))
            )
            if name := max(fitting, key=len, default=""):
                count, unit = names[name]
                yield TimePhrase(at, at + len(name), "age", (count * unit,), unit)


def _joined(first: TimePhrase, second: TimePhrase) -> TimePhrase | None:
    """A date with its time, or the parts of "1 hour 5 minutes ago"."""
    kinds = {first.kind, second.kind}
    is_moment = kinds == {"date", "time"} and DAY in (first.unit, second.unit)
    is_span = "duration" in kinds and kinds <= {"duration", "age"} and first.unit > second.unit
    if not is_moment and not is_span:
        return None
    values = tuple(a + b for a in first.values for b in second.values)
    kind = first.kind if first.kind in ("date", "age") else second.kind
    return TimePhrase(first.start, second.stop, kind, values, min(first.unit, second.unit))
