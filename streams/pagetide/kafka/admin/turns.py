"""Dividing a stream of events into as few turns as keep each page's events in order.

A turn is all for one input topic. Only visits move, and none passes an event of its own page, or
of the page that it is a click on. So the fetches keep their order among all pages, which the site
stage goes by.
"""

from collections.abc import Iterable, Iterator
from math import inf
from typing import Any, TypeVar

from pagetide.audience.clicks import click_of
from pagetide.kafka.topics import FETCHES, VISITS
from pagetide.model.events import Fetch, Visit
from pagetide.model.limits import MIB
from pagetide.model.records import Reject

# An event or a reject, and whatever the caller keeps with it.
Item = TypeVar("Item", bound=tuple[Any, ...])

_HELD_BYTES = 64 * MIB
_EVENT_BYTES = 1000


def turns(items: Iterable[Item], skew_s: float = 0) -> Iterator[tuple[str, list[Item]]]:
    """Each turn's topic and items. A fetch may go ahead of visits up to `skew_s` before it."""
    before: list[Item] = []
    fetches: list[Item] = []
    after: list[Item] = []
    # For each page in `fetches` or `after`, the time of its earliest visit in `after`.
    passed: dict[str, float] = {}
    held = 0
    for item in items:
        if held > _HELD_BYTES or _must_follow(item[0], passed, skew_s):
            yield from _filled((VISITS, before), (FETCHES, fetches))
            before, fetches, after, passed = after, [], [], {}
            held = len(before) * _EVENT_BYTES
        event = item[0]
        held += _EVENT_BYTES + len(getattr(event, "body", None) or b"")
        if isinstance(event, Reject):
            held += len(event.original_base64 or b"")
            fetches.append(item)
        elif not isinstance(event, Visit):
            fetches.append(item)
            passed.setdefault(event.url, inf)
        elif not passed.keys().isdisjoint(pages := _pages_of(event)):
            after.append(item)
            for url in pages:
                passed[url] = min(passed.get(url, inf), event.visited_at.timestamp())
        else:
            before.append(item)
    yield from _filled((VISITS, before), (FETCHES, fetches), (VISITS, after))


def _pages_of(visit: Visit) -> tuple[str, ...]:
    return (visit.url, click.page) if (click := click_of(visit)) else (visit.url,)


def _must_follow(event: Any, passed: dict[str, float], skew_s: float) -> bool:
    """Whether an event for the fetches' topic has to wait for visits that are held back."""
    if isinstance(event, Visit | Reject) or (since := passed.get(event.url, inf)) == inf:
        return False
    if not skew_s or not isinstance(event, Fetch):
        return True
    return event.fetched_at.timestamp() - since > skew_s


def _filled(*candidates: tuple[str, list[Item]]) -> Iterator[tuple[str, list[Item]]]:
    return (turn for turn in candidates if turn[1])
