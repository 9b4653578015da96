"""Times as people, servers and spreadsheets write them. What is ambiguous is never guessed."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from pagetide.model.errors import BadInput
from pagetide.model.times import parse_time
from pagetide.sources.reading import DateOrder, InputError, ReadOptions

_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_LOG = re.compile(r"(\d\d?)/([A-Za-z]{3})/(\d{4})[: ](\d\d:\d\d:\d\d(?:[.,]\d+)?) ?([-+][\d:]+)?")
_NUMERIC = re.compile(
    r"(?:[A-Za-z]{2,9}\.?,? )?(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d?)(?!\d)\.?[,T_ ]*(.*)"
)
_DOTTED_TIME = re.compile(r"([^:]{6,}\d,?[ T])(\d\d?\.\d\d(?:\.\d\d)?)(?!\d)")
_NUMBER = re.compile(r"(\d+)(?:[.,](\d+))?")
_ROUNDED = re.compile(r"\d(?:[.,](\d*))?[eE]\+?(\d\d?)")
_CJK = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_HAS_MONTH = re.compile("|".join(_MONTHS), re.IGNORECASE)
_OFFSET_FROM = re.compile(r"\b(?:GMT|UTC) ?(?=[-+]\d)")
_NAMED_ZONE = re.compile(r"(.*\d(?:Z| ?[AaPp][Mm])?)[ \[]+([A-Z][a-z]+(?:/[A-Z][\w-]+)+)\]?")
_ZONE_REMARK = re.compile(r"(?<=[-+]\d{4}) (?:\(.*\)|[A-Z]{3,5})$")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
# From 1995 to 2100. No Unix time since April 1970 is so small.
_SPREADSHEET_DAYS = range(34_700, 73_100)
_MAX_LENGTH = 100


class Clock:
    """Reads one file's times. `survey` gives them all, should the order of day and month be in
    doubt: one 31/01/2026 settles it for the file."""

    def __init__(self, options: ReadOptions, survey: Callable[[], Iterable[object]] = list) -> None:
        self._zone = options.timezone
        self._survey = survey
        self._orders = {options.date_order} if options.date_order else None

    def read(self, value: object, field: str) -> datetime:
        if isinstance(value, str) and len(value) <= _MAX_LENGTH:
            try:
                moment = self._read(value.strip(), field)
            except BadInput:
                raise
            except (ValueError, ArithmeticError, LookupError, OSError):
                moment = None
            if isinstance(moment, datetime) and moment.tzinfo is None:
                moment = moment.replace(tzinfo=self._zone)
            if moment is not None:
                value = moment
        elif isinstance(value, int | float) and 1e14 <= value < 1e20:
            value = _from_fine_units(value)
        return parse_time(value, field)

    def _read(self, text: str, field: str) -> datetime | float | None:
        if number := _NUMBER.fullmatch(text):
            return _from_number(number[1], number[2])
        if "." in text and (dotted := _DOTTED_TIME.match(text)):
            # fromisoformat would take 15.30 for a fraction of a second past three.
            text = dotted[1] + dotted[2].replace(".", ":") + text[dotted.end() :]
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        if named := _NAMED_ZONE.fullmatch(text):
            moment = self._read(named[1], field)
            if isinstance(moment, datetime) and moment.tzinfo is None:
                return moment.replace(tzinfo=ZoneInfo(named[2]))
            return moment
        if log := _LOG.fullmatch(text):
            month = _MONTHS.index(log[2].lower()) + 1
            return datetime.fromisoformat(
                f"{log[3]}-{month:02}-{log[1]:0>2}T{log[4]}{log[5] or ''}"
            )
        if rounded := _ROUNDED.fullmatch(text):
            if len(rounded[1] or "") >= 9:
                return _from_fine_units(float(text.replace(",", ".")))
            message = f"{field} was rounded to {text} by a spreadsheet; save it as text"
            raise BadInput("bad_time", message)
        text = _CJK.sub(r"\1-\2-\3 ", " ".join(text.split()).lstrip("'"))
        if numeric := _NUMERIC.fullmatch(text):
            day = self._day(numeric[1], numeric[3], numeric[4], text)
            text = f"{day.day} {_MONTHS[day.month - 1]} {day.year} {numeric[5]}"
        return self._in_words(text, field) if _HAS_MONTH.search(text) else None

    def _day(self, first: str, second: str, third: str, text: str) -> date:
        readings = _readings(first, second, third)
        if len(first) <= 2 and readings:
            if self._orders is None:
                self._orders = _possible_orders(self._survey())
            readings = {order: day for order, day in readings.items() if order in self._orders}
            if not readings:
                order = " or ".join(sorted(self._orders))
                raise BadInput("bad_time", f"{text!r} is not a date in the order {order}")
        days = set(readings.values())
        if len(days) > 1:
            choices = " or ".join(f"--date-order {o} ({d:%d %B %Y})" for o, d in readings.items())
            raise InputError(f"the order of day and month in {text!r} is ambiguous: give {choices}")
        if not days:
            raise ValueError(text)
        return days.pop()

    def _in_words(self, text: str, field: str) -> datetime | None:
        from dateutil import parser, tz

        def zone(name: str | None, offset: int | None) -> tzinfo | None:
            if offset is not None:
                return tz.tzoffset(None, offset) if offset else UTC
            year = (datetime(2020, month, 1, tzinfo=self._zone).tzname() for month in (1, 7))
            if name is None or name in year:
                return None
            message = f"{field} has the zone {name}, a name that is not unique; give --timezone"
            raise BadInput("bad_time", message)

        # dateutil takes GMT+1 for an hour west, as POSIX does, and fills in what is missing.
        text = _ZONE_REMARK.sub("", _OFFSET_FROM.sub("", text))
        one, other = (
            parser.parse(text, default=default, tzinfos=zone)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
        return one if one == other else None


def _from_fine_units(value: float) -> float:
    """Seconds from microseconds or nanoseconds; seconds and milliseconds stay as they are."""
    return value if value < 1e14 else value / (1e6 if value < 1e17 else 1e9)


def _from_number(whole: str, fraction: str | None) -> datetime | float | None:
    value = float(f"{whole}.{fraction or 0}")
    if int(whole) in _SPREADSHEET_DAYS:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(value * 86400))
    if len(whole) in (8, 14) or (len(whole) == 12 and whole.startswith(("19", "20"))):
        return datetime.strptime(whole.ljust(14, "0"), "%Y%m%d%H%M%S")
    return _from_fine_units(value) if len(whole) > 8 else None


@lru_cache(maxsize=1024)
def _readings(first: str, second: str, third: str) -> dict[DateOrder, date]:
    """The date in each order that gives one."""
    readings = {}
    for order in _ORDERS:
        year, month, day = ((first, second, third)[order.index(part)] for part in "ymd")
        if len(year) in (2, 4) and len(day) <= 2 and len(month) <= 2:
            century = 0 if len(year) == 4 else 1900 if year >= "70" else 2000
            try:
                readings[order] = date(century + int(year), int(month), int(day))
            except ValueError:
                continue
    return readings


def _possible_orders(values: Iterable[object]) -> set[DateOrder]:
    orders = set(_ORDERS)
    for value in values:
        text = " ".join(str(value)[:_MAX_LENGTH].split()).lstrip("'")
        numeric = _NUMERIC.fullmatch(text)
        if numeric and len(numeric[1]) <= 2 and (readings := _readings(*numeric.group(1, 3, 4))):
            orders &= readings.keys()
            if not orders:
                raise InputError(
                    f"{text!r} has day and month in another order than the dates before it: "
                    "give --date-order, and those that don't fit are rejected"
                )
    return orders
