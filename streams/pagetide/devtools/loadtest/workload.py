"""The events of a load test, made so that each must leave exactly one trace."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import count

from msgspec.structs import replace

from pagetide.model.events import Event, Fetch, Visit
from pagetide.model.limits import MAX_URL_LENGTH

_COPY = "pagetide-copy"
_STEP = timedelta(milliseconds=1)


def workload(
    events: Callable[[], Iterable[Event]], multiply: int, repeat: bool
) -> Iterator[Fetch | Visit]:
    """Each event for `multiply` URLs; with `repeat`, over and over, each time for new URLs."""
    for lap in count():
        copies, empty = range(lap * multiply, (lap + 1) * multiply), True
        for event in _distinct(events()):
            empty = False
            for copy in copies:
                yield replace(event, url=_copy_of(event.url, copy))
        if empty or not repeat:
            return


def _distinct(events: Iterable[Event]) -> Iterator[Fetch | Visit]:
    """A worker drops an event that repeats the last one, so no two may have the same time."""
    last: datetime | None = None
    for event in events:
        if not isinstance(event, Fetch | Visit) or len(event.url) > MAX_URL_LENGTH - 2 * len(_COPY):
            continue
        at = event.fetched_at if isinstance(event, Fetch) else event.visited_at
        at = at.replace(microsecond=at.microsecond // 1000 * 1000)
        last = at if last is None else max(at, last + _STEP)
        if isinstance(event, Fetch):
            yield replace(event, fetched_at=last)
        else:
            yield replace(event, visited_at=last)


def _copy_of(url: str, copy: int) -> str:
    return f"{url}{'&' if '?' in url else '?'}{_COPY}={copy}" if copy else url
