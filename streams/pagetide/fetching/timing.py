"""When a page is next due, and when a request may be conditional.

A 304 tells the engine that the page is as its baseline. That holds only if the engine took the
version that the validators are for as its baseline, and it may not have: the event may have been
lost, or have looked like an error page. So validators are sent only after a recrawl hint has shown
a good fetch of that version.
"""

import time
from collections.abc import Mapping
from math import inf

from pagetide.fetching.schedule import ScheduledPage
from pagetide.model.profiles import RecrawlHint
from pagetide.model.times import DAY, MINUTE, http_time

# A new page's first interval, which doubles with each fetch.
FIRST_INTERVAL_S = 5 * MINUTE
_SETTLED_FETCHES = 32
# Some servers keep their validators when a page changes, so it is sometimes fetched whole.
MOST_CONDITIONALS = 9
# A hint's times are rounded to microseconds.
_ROUNDING_S = 0.001
_SPARE_FETCHES = 20


def longest_interval_s(fetches: int, every_s: float) -> float:
    """
    >>> [longest_interval_s(n, 3600) / MINUTE for n in range(1, 7)]
    [5.0, 10.0, 20.0, 40.0, 60.0, 60.0]
    """
    return min(every_s, FIRST_INTERVAL_S * 2.0 ** (min(fetches, _SETTLED_FETCHES) - 1))


def note_fetch(page: ScheduledPage, at: float, every_s: float) -> None:
    page.fetches, page.fetched_at = page.fetches + 1, at
    plan(page, every_s)


def plan(page: ScheduledPage, every_s: float) -> None:
    """From its last fetch. `every_s` is for a page with no interval of its own."""
    if page.every_s == inf:
        page.due = page.latest_due = inf
    else:
        interval_s = longest_interval_s(page.fetches, page.every_s or every_s)
        page.due = page.latest_due = page.fetched_at + interval_s if page.fetches else time.time()


def conditions(page: ScheduledPage, url: str) -> dict[str, str]:
    if not page.is_confirmed or url != page.final_url or page.conditionals >= MOST_CONDITIONALS:
        return {}
    given = {"If-None-Match": page.etag, "If-Modified-Since": page.modified}
    return {name: value for name, value in given.items() if value}


def note_validators(page: ScheduledPage, url: str | None, headers: Mapping[str, str]) -> None:
    """After a whole answer from `url`, or with None after any other but a 304."""
    etag, modified = (_sendable(headers.get(name)) for name in ("ETag", "Last-Modified"))
    # It may change again within the same second, and keep both (RFC 9110, 8.8.2.2).
    modified_at = http_time(modified)
    if modified_at and abs((http_time(headers.get("Date")) or page.fetched_at) - modified_at) <= 1:
        etag = modified = None
    page.conditionals = 0
    if (url, etag, modified) != (page.final_url, page.etag, page.modified):
        page.final_url, page.etag, page.modified = url, etag, modified
        page.validated_at, page.is_confirmed = page.fetched_at, False


def _sendable(value: str | None) -> str | None:
    return value if value and value.isascii() and value.isprintable() and len(value) < 512 else None


class HintAllowance:
    """The fetches that hints may add to those that --every asks for.

    Unless it is given a budget, the engine shares out as many fetches as arrive. A fetcher that
    followed every hint, and fetched the slow pages early as well, would raise that without end.
    """

    def __init__(self, every_s: float, per_day: float | None, now: float) -> None:
        self._every_s, self._per_day, self._at = every_s, per_day, now
        self._spent = 0.0

    def spend(self, fetches: float, pages: int, now: float) -> bool:
        needed = pages / self._every_s
        spare = max(self._per_day / DAY - needed, 0.0) if self._per_day else needed
        self._spent, self._at = max(self._spent - spare * (now - self._at), 0.0), now
        if fetches > 0 and self._spent + fetches > pages + _SPARE_FETCHES:
            return False
        self._spent += fetches
        return True


def note_hint(page: ScheduledPage, hint: RecrawlHint, every_s: float, now: float) -> float | None:
    """Take in what a hint shows of the engine's state. Gives the time at which it would have the
    page fetched, if it is about the latest fetch of a page with no interval of its own."""
    if hint.basis == "never_fetched":
        page.is_confirmed = False
        return None
    wanted_at = hint.next_fetch_at.timestamp()
    fetched_at = wanted_at - hint.interval_s
    if fetched_at > now + MINUTE:
        return None  # by a clock that was ahead
    if fetched_at > page.fetched_at + _ROUNDING_S:  # by another fetcher
        page.fetches = _SETTLED_FETCHES
        note_fetch(page, fetched_at, every_s)
        note_validators(page, None, {})
    page.is_confirmed = hint.basis == "rate" and fetched_at >= page.validated_at - _ROUNDING_S
    is_current = fetched_at >= page.fetched_at - _ROUNDING_S
    is_free = is_current and not (page.every_s or page.is_removed)
    return min(wanted_at, page.latest_due) if is_free else None
