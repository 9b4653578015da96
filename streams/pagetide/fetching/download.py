"""Downloading one page: its robots.txt, its turn at the host, and its redirects."""

import asyncio
import time
from collections.abc import Mapping
from contextlib import suppress
from http.cookies import CookieError, SimpleCookie
from typing import NamedTuple

import aiohttp
from ada_url import URL as WhatwgUrl
from yarl import URL

from pagetide.fetching.hosts import Scope, host_of
from pagetide.fetching.http import Client, Failed, Forbidden, Request, Response
from pagetide.fetching.robots import Robots, RobotsUnavailable
from pagetide.fetching.schedule import Schedule, ScheduledPage
from pagetide.fetching.sites import Sites
from pagetide.fetching.timing import conditions
from pagetide.fetching.turns import Turns, retry_after_s
from pagetide.model.limits import MAX_URL_LENGTH
from pagetide.model.times import HOUR, MINUTE

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 10
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = MINUTE, HOUR


class NotFollowed(Failed):
    """A redirect that leads where we may not go."""

    def __init__(self, why: str, status: int) -> None:
        super().__init__(why)
        self.status = status


class Downloaded(NamedTuple):
    """The answer of `final_url`. `retry_at` is when its host wants to be asked again."""

    final_url: str
    response: Response
    retry_at: float | None = None


class Downloader:
    """`sites` and `scope` may be replaced at any time."""

    def __init__(
        self, client: Client, sites: Sites, schedule: Schedule, every_s: float, concurrency: int
    ) -> None:
        self.sites, self.scope = sites, Scope()
        self.turns = Turns(schedule.pauses(time.time()))
        self._client, self._schedule, self._every_s = client, schedule, every_s
        self._robots = Robots(self._robots_file, schedule, min(every_s, MINUTE))
        self._slots = asyncio.Semaphore(concurrency)
        # For each host that is refusing us with a 429, how long its next pause is.
        self._pause_s: dict[str, float] = {}

    async def download(self, page: ScheduledPage) -> Downloaded:
        """Raises Failed, or Paused."""
        return await self._follow(page.url, page.public_only, page)

    async def _follow(self, url: str, public_only: bool, page: ScheduledPage | None) -> Downloaded:
        """Without a `page` it is a robots.txt that is wanted."""
        cookies, is_secure, status = _Cookies(), False, 0
        for _ in range(_MOST_REDIRECTS + 1):
            site, is_https = self.sites.of(host_of(url)), url.startswith("https:")
            # A site's secrets don't follow a redirect from TLS to plain text.
            headers = {} if is_secure and not is_https else dict(site.headers)
            cookies.add_to(headers, url)
            headers |= conditions(page, url) if page else {}
            request = Request(url, headers, self.sites.proxy_for(url), site.timeout_s, public_only)
            try:
                asked_s = await self._robots.check(url, public_only) if page and site.robots else 0
                found = await self._ask(request, max(site.delay_s, asked_s))
            except Forbidden as refusal:
                if status:
                    raise NotFollowed(
                        f"it redirects to {url:.200}, and {refusal}", status
                    ) from None
                raise
            status, location = found.response.status, found.response.headers.get("Location")
            if status not in _REDIRECTS or not location:
                return found
            cookies.take(found.response, url)
            public_only |= not found.response.is_private
            is_secure |= is_https
            url = self._target(url, location, status)
        raise NotFollowed(f"it redirects more than {_MOST_REDIRECTS} times", status)

    async def _ask(self, request: Request, delay_s: float) -> Downloaded:
        host = host_of(request.url)
        async with self.turns.take(host, delay_s), self._slots:
            response = await self._client.get(request)
            if (pause_s := self._pause_for(host, response)) is None:
                return Downloaded(request.url, response)
            self.turns.rest(host, until := time.time() + pause_s)
            self._schedule.pause(host, until)
            return Downloaded(request.url, response, until)

    def _pause_for(self, host: str, response: Response) -> float | None:
        last_s = self._pause_s.pop(host, None)
        if response.status not in (429, 503):
            return None
        asked_s = retry_after_s(response.headers.get("Retry-After"), time.time())
        if asked_s is None and response.status == 503:
            return None
        # A host that refuses again when its time is up gets longer pauses than it asks for.
        own_s = 2 * last_s if last_s else _FIRST_PAUSE_S if asked_s is None else 1.0
        self._pause_s[host] = max(asked_s or 0, min(own_s, self._every_s, _LONGEST_PAUSE_S))
        return self._pause_s[host]

    def _target(self, url: str, location: str, status: int) -> str:
        """With its session and tracking parameters, without which a server may redirect again."""
        try:
            target = WhatwgUrl(location.encode(errors="surrogateescape").decode(), base=url)
            if target.protocol not in ("http:", "https:") or len(target.href) > MAX_URL_LENGTH:
                raise ValueError
        except ValueError:
            raise NotFollowed(f"it redirects to {location!r:.100}, no web page", status) from None
        target.username = target.password = target.hash = ""
        if not self.scope.includes(target.host):
            why = f"it redirects to {target.host}, which is not listed (see --allow)"
            raise NotFollowed(why, status)
        return str(target.href)

    async def _robots_file(self, url: str, public_only: bool) -> bytes:
        try:
            response = (await self._follow(url, public_only, None)).response
        except NotFollowed:
            return b""
        if response.status == 429 or response.status >= 500:
            raise RobotsUnavailable(response.status)
        if not response.is_whole:
            raise Failed("the download of its robots.txt broke off")
        return response.body


class _Cookies:
    """Those that are set along one chain of redirects. None is kept for the next fetch."""

    def __init__(self) -> None:
        self._jar: aiohttp.CookieJar | None = None

    def take(self, response: Response, url: str) -> None:
        for line in response.headers.getall("Set-Cookie", ()):
            if self._jar is None:
                self._jar = aiohttp.CookieJar(unsafe=True)
            with suppress(CookieError, ValueError):
                self._jar.update_cookies(SimpleCookie(line), URL(url, encoded=True))

    def add_to(self, headers: dict[str, str], url: str) -> None:
        found: Mapping[str, object] = {}
        if self._jar is not None:
            matching = self._jar.filter_cookies(URL(url, encoded=True))
            found = {name: cookie.coded_value for name, cookie in matching.items()}
        if found:
            own = [headers.pop(name) for name in list(headers) if name.lower() == "cookie"]
            headers["Cookie"] = "; ".join([*own, *(f"{n}={v}" for n, v in found.items())])
