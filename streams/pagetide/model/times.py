"""Reading times, and writing durations for people."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from pagetide.model.errors import BadInput

MINUTE = 60.0
HOUR = 3600.0
DAY = 86400.0

# As seconds this is the year 5138, and as milliseconds 1973.
_MILLISECONDS_FROM = 1e11
# Nine digits at least, so that "2026" and "20260301" are not taken for times in 1970.
_UNIX = re.compile(r"[0-9]{9,13}(\.[0-9]+)?")
_YEARS = range(1970, 9000)


def parse_time(value: object, field: str) -> datetime:
    """Read RFC 3339 (UTC if it has no zone), Unix seconds or Unix milliseconds.

    >>> parse_time("2026-03-01 09:00:00+01:00", "t") == parse_time(1772352000000, "t")
    True
    """
    try:
        moment = _moment(value)
        if moment is not None:
            if moment.tzinfo is not UTC:
                moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
            if moment.year in _YEARS:
                return moment
    except (ValueError, OverflowError, OSError):
        pass
    raise BadInput(
        "bad_time",
        f"{field} must be a time since 1970, such as 2026-03-01T08:00:00Z or Unix seconds, "
        f"not {value!r:.60}",
    )


def _moment(value: object) -> datetime | None:
    if isinstance(value, str):
        text = value.strip()
        if not _UNIX.fullmatch(text):
            return datetime.fromisoformat(text.upper())
        value = float(text)
    if isinstance(value, datetime):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return to_datetime(value / 1000 if value >= _MILLISECONDS_FROM else value)
    return None


def to_datetime(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def spell_duration(seconds: float) -> str:
    """A duration in the unit that suits it.

    >>> [spell_duration(s) for s in (40, 600, 5400, 86400, 302400)]
    ['40 s', '10 min', '1.5 h', '24 h', '3.5 days']
    """
    for unit, size, start in (("days", DAY, 2 * DAY), ("h", HOUR, 0.99 * HOUR)):
        if seconds >= start:
            count = seconds / size
            return f"{round(count, 1 if count < 10 else 0):g} {unit}"
    return f"{seconds / MINUTE:.0f} min" if seconds >= MINUTE else f"{seconds:.0f} s"


def parse_duration(text: str) -> float:
    """Seconds, from a number with a unit.

    >>> parse_duration("90"), parse_duration("1.5h"), parse_duration("5w")
    (90.0, 5400.0, 3024000.0)
    """
    match = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]+)?) ?(ms|[smhdw]?)", str(text).strip())
    if match is None:
        raise ValueError(f"{text!r} is not a duration such as 90s, 15m, 6h, 2d or 5w")
    units = {"ms": 0.001, "": 1.0, "s": 1.0, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
    return float(match[1]) * units[match[2]]


def as_duration(seconds: float) -> str:
    """As `parse_duration` reads it.

    >>> as_duration(5400), as_duration(172800), as_duration(0.5)
    ('90m', '2d', '0.5s')
    """
    units = (("d", DAY), ("h", HOUR), ("m", MINUTE), ("s", 1))
    whole = (f"{seconds // size:.0f}{unit}" for unit, size in units if seconds % size == 0)
    return next(whole, f"{seconds:g}s")


def http_time(header: str | None) -> float | None:
    try:
        return parsedate_to_datetime(header or "").timestamp()
    except (ValueError, OverflowError):
        return None


def retry_after_s(header: str | None, now: float) -> float | None:
    """At most a day.

    >>> retry_after_s("120", 0), retry_after_s("Thu, 01 Jan 1970 00:01:00 GMT", 0)
    (120.0, 60.0)
    """
    text = (header or "").strip()
    if text.isascii() and text.isdigit():
        return min(float(text), DAY)
    return None if (at := http_time(text)) is None else min(max(at - now, 0.0), DAY)
