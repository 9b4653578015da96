"""When digests go out."""

import re
from datetime import UTC, tzinfo
from typing import NamedTuple

from pagetide.local.zones import parse_zone
from pagetide.model.times import DAY, HOUR, MINUTE, to_datetime

# From the weekday of 1 January 1970 on.
_DAYS = "thursday friday saturday sunday monday tuesday wednesday".split()
_AT = re.compile(r"(?:([a-z]{3,9}),?\s+)?([01]?\d|2[0-3]):([0-5]\d)(?:\s+(\S+))?", re.I | re.A)
WEEK = 7 * DAY


class DigestTime(NamedTuple):
    """A time on the clocks of `zone`, from which a digest's periods are counted."""

    offset_s: float = 0.0
    zone: tzinfo = UTC
    has_weekday: bool = False

    def comes_round(self, period_s: float) -> bool:
        """Whether such periods keep beginning at this time."""
        return not (period_s % WEEK if self.has_weekday else period_s % DAY and DAY % period_s)

    def period_at(self, now: float, period_s: float) -> int:
        """Its number. It goes by the clock on the wall, so 08:00 stays 08:00 in summer."""
        ahead = to_datetime(now).astimezone(self.zone).utcoffset()
        return int((now + (ahead.total_seconds() if ahead else 0) - self.offset_s) // period_s)


def parse_digest_time(text: str) -> DigestTime:
    """
    >>> at = parse_digest_time("Fri 08:30 Europe/Paris")
    >>> at.offset_s / HOUR, str(at.zone)
    (32.5, 'Europe/Paris')
    """
    found = _AT.fullmatch(" ".join(text.split()))
    day = (found and found[1]) or ""
    days = [n for n, name in enumerate(_DAYS) if name.startswith(day.lower())]
    if not (found and days) or (found[4] or "").lower() in ("am", "pm"):
        raise ValueError(
            f'{text!r} is not a 24-hour time such as "08:00 Europe/Paris" or "Mon 17:30 UTC"'
        )
    offset_s = days[0] * DAY + int(found[2]) * HOUR + int(found[3]) * MINUTE
    try:
        return DigestTime(offset_s, parse_zone(found[4] or "UTC"), bool(day))
    except ValueError as error:
        raise ValueError(f"its zone {error}") from None
