"""The list of a running fetcher: what the user's files say, with the dashboard's edits over it."""

import logging
from collections.abc import Mapping, Sequence
from math import inf
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from pagetide.dashboard.actions import Watched
from pagetide.fetching.fetcher import Fetcher, FetchOptions
from pagetide.fetching.hosts import Scope, host_of
from pagetide.fetching.schedule import Schedule
from pagetide.fetching.watches.edits import ListEdits
from pagetide.fetching.watches.lists import PageList, address_of, page_url
from pagetide.fetching.watches.watch import PLAIN, checked_settings
from pagetide.model.errors import BadInput
from pagetide.model.names import counted
from pagetide.model.times import spell_duration, to_datetime
from pagetide.model.toml_tables import BadField

log = logging.getLogger(__name__)

_MOST_PROBLEMS = 20


class RunningList:
    """Once it is started, only the fetcher's own thread may call it. `work` names the list.
    Edits raise BadInput or FolderProblem."""

    def __init__(self, listing: PageList, options: FetchOptions, folder: Path) -> None:
        self._listing, self._options, self._edits = listing, options, ListEdits(folder)
        self.scope = Scope([*options.allow, *map(host_of, self._edits.applied_to(listing.pages))])
        self.work = ""

    def start(self, fetcher: Fetcher, schedule: Schedule) -> None:
        self._fetcher, self._schedule = fetcher, schedule
        self.use(self._listing)

    def use(self, listing: PageList) -> None:
        for problem in listing.problems[:_MOST_PROBLEMS]:
            log.warning("Left out: %s", problem)
        if (more := len(listing.problems) - _MOST_PROBLEMS) > 0:
            log.warning("Left out: %s", counted(more, "more line"))
        self._edits.follow(listing.pages, listing.pages.keys() - self._listing.pages.keys())
        self._listing, is_first = listing, not self.work
        if left_out := sorted(self._edits.removed & listing.pages.keys()):
            pages = counted(len(left_out), "listed page")
            log.warning("Left out: %s removed in the dashboard, such as %s", pages, left_out[0])
        added, removed = self._apply()
        listed = self._fetcher.pages.listed
        pages, every = counted(len(listed), "page"), spell_duration(self._options.every_s)
        if not is_first:
            log.info("The list has %s now: %d added, %d removed", pages, added, removed)
        elif any(watch.every_s for watch in listed.values()):
            log.info("Watching %s, each at its own interval or at least every %s", pages, every)
        elif listed or self._options.allow:
            log.info("Watching %s, each at least every %s", pages, every)
        else:
            log.info("Watching no pages yet: add some in the dashboard")

    def listed(self) -> list[str]:
        return [*self._fetcher.pages.listed]

    def watched(self, urls: Sequence[str]) -> list[Watched]:
        return [*map(self._watched, urls)]

    def watch(self, text: str, settings: Mapping[str, Any]) -> Watched:
        """Add a page unless it is watched, and change these of its settings."""
        page = self._schedule.page(url := _url(text))
        try:
            fields = checked_settings(settings)
        except BadField as error:
            raise BadInput("bad_field", str(error)) from None
        # One that only a visit has brought would go when the engine forgets it.
        if page is None or not self._fetcher.pages.root_of(page):
            self._edits.add(url, url in self._listing.pages, address_of(text.strip()))
            log.info("%s was added in the dashboard", url)
        if fields:
            self._edits.configure(url, self._listing.pages.get(url, PLAIN), fields)
        self._apply()
        answer = self._watched(url)
        answer.was_watched = page is not None
        return answer

    def unwatch(self, text: str) -> Watched:
        self._edits.remove(url := _url(text))
        self._apply()
        log.info("%s was removed in the dashboard", url)
        return self._watched(url)

    def check(self, text: str) -> Watched:
        if not self._schedule.page(url := _url(text)):
            raise BadInput("bad_url", f"{url} is not watched")
        self._fetcher.hasten(url, 0)
        return self._watched(url)

    def _watched(self, url: str) -> Watched:
        if (page := self._schedule.page(url)) is None:
            return Watched(url, False)
        watch, root = self._fetcher.pages.watch_of(page), self._fetcher.pages.root_of(page)
        return Watched(
            url,
            True,
            # Headers may be secrets.
            {key: value for key, value in watch.given().items() if key != "headers"},
            None if watch.paused else watch.every_s or self._options.every_s,
            to_datetime(page.fetched_at) if page.fetches else None,
            to_datetime(page.due) if page.due < inf else None,
            None if root == url else root,
        )

    def _apply(self) -> tuple[int, int]:
        edits, fetcher = self._edits, self._fetcher
        fetcher.pages.exclude(edits.removed)
        listed = edits.applied_to(self._listing.pages)
        changes = fetcher.set_listed(listed, edits.written | self._listing.written, edits.settings)
        self.scope = fetcher.pages.scope
        # Only fetchers with the same list may share, or a page could fall to one that lacks it.
        self.work = xxh3_64_hexdigest("\n".join(sorted([*listed, *self._options.allow])).encode())
        return changes


def _url(text: str) -> str:
    try:
        return page_url(text.strip())
    except ValueError as error:
        raise BadInput("bad_url", str(error)) from None
