"""What each origin's robots.txt allows, by RFC 9309."""

import asyncio
import re
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from protego import Protego

from pagetide.fetching.hosts import origin_of
from pagetide.fetching.http import Failed, Forbidden
from pagetide.fetching.schedule import Schedule
from pagetide.model.times import DAY, MINUTE

# The name that a robots.txt addresses us by, whatever the User-Agent header is.
_TOKEN = "pagetide"
_AGENT = re.compile(
    r"(?<![^\r\n])[ \t]*user[ -]?agent[ \t]*:?[ \t]*([\w*-]*)[^\r\n]*", re.IGNORECASE
)
_MOST_BYTES = 512 * 1024
# Parsed files are kept up to this much text, and each counts as at least a little.
_CACHED_CHARACTERS, _LEAST_CHARACTERS = 4_000_000, 500
_LONGEST_DELAY_S = MINUTE


class Disallowed(Failed):
    pass


class RobotsUnavailable(Failed):
    """robots.txt gave a server's error, so nothing may be fetched."""

    def __init__(self, status: int) -> None:
        super().__init__(f"its robots.txt answers with status {status}")
        self.status = status


class _Known(NamedTuple):
    until: float
    rules: Protego | Failed
    size: int = _LEAST_CHARACTERS


class Robots:
    """`download` gives a file's bytes, which are empty where there is none, or raises Failed. After
    that it is not asked again for `retry_s`."""

    def __init__(
        self, download: Callable[[str, bool], Awaitable[bytes]], store: Schedule, retry_s: float
    ) -> None:
        self._download, self._store, self._retry_s = download, store, retry_s
        self._known: OrderedDict[str, _Known] = OrderedDict()
        self._size = 0

    async def check(self, url: str, public_only: bool) -> float:
        """The delay that the site asks for. Raises Failed if `url` may not be fetched."""
        origin = origin_of(url)
        known = self._known.get(origin)
        if known is None or known.until <= time.time():
            known = await self._load(origin, public_only)
            self._remember(origin, known)
        self._known.move_to_end(origin)
        if isinstance(known.rules, Failed):
            raise known.rules.with_traceback(None)
        if not known.rules.can_fetch(url, _TOKEN):
            raise Disallowed("robots.txt disallows it")
        return min(known.rules.crawl_delay(_TOKEN) or 0.0, _LONGEST_DELAY_S)

    async def _load(self, origin: str, public_only: bool) -> _Known:
        fetched_at, text = self._store.robots(origin) or (0.0, None)
        until = fetched_at + DAY
        if text is None or until <= time.time():
            try:
                raw = await self._download(f"{origin}/robots.txt", public_only)
            except Forbidden:
                raise
            except Failed as failure:
                # An older copy may be used while the file is unreachable.
                until = time.time() + self._retry_s
                if text is None:
                    return _Known(until, failure)
            else:
                if len(raw) > _MOST_BYTES:
                    raw = raw[:_MOST_BYTES].rpartition(b"\n")[0]
                text, until = raw.decode("utf-8-sig", errors="replace"), time.time() + DAY
                self._store.keep_robots(origin, time.time(), text)
        text = _AGENT.sub(_whole_name, text)
        is_long = len(text) > 20 * _LEAST_CHARACTERS
        rules = await asyncio.to_thread(Protego.parse, text) if is_long else Protego.parse(text)
        return _Known(until, rules, max(len(text), _LEAST_CHARACTERS))

    def _remember(self, origin: str, known: _Known) -> None:
        if replaced := self._known.pop(origin, None):
            self._size -= replaced.size
        self._known[origin] = known
        self._size += known.size
        while self._size > _CACHED_CHARACTERS:
            self._size -= self._known.popitem(last=False)[1].size


def _whole_name(line: re.Match[str]) -> str:
    """Protego would apply a group for "page" to us."""
    return f"User-agent: {line[1] if line[1].lower() in (_TOKEN, '*') else 'other'}"
