"""Downloading one page: its robots.txt, its turn at the host, and its redirects."""

import asyncio
import string
import time
from copy import copy
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from ada_url import URL as WhatwgUrl

from pagetide.fetching.hosts import Scope, host_of
from pagetide.fetching.http import Client, Failed, Forbidden, Request, Response
from pagetide.fetching.logins.cookies import Cookies, CookieStore
from pagetide.fetching.robots import Robots, RobotsUnavailable
from pagetide.fetching.schedule import Schedule, ScheduledPage
from pagetide.fetching.sites import Sites
from pagetide.fetching.timing import conditions
from pagetide.fetching.turns import Turns
from pagetide.fetching.watches.watch import Watch
from pagetide.model.limits import MAX_URL_LENGTH
from pagetide.model.times import HOUR, MINUTE, retry_after_s

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 10
_FIRST_PAUSE_S, _LONGEST_PAUSE_S = MINUTE, HOUR


class NotFollowed(Failed):
    """A redirect that leads where we may not go."""

    def __init__(self, why: str, status: int) -> None:
        super().__init__(why)
        self.status = status


class Downloaded(NamedTuple):
    """The answer of `final_url`. `retry_at` is when its host wants to be asked again, and
    `problem` why the answer may not be the page although its status is no error."""

    final_url: str
    response: Response
    retry_at: float | None = None
    problem: str | None = None


class Downloader:
    """`sites` and `scope` may be replaced at any time."""

    def __init__(
        self,
        client: Client,
        sites: Sites,
        schedule: Schedule,
        cookies: CookieStore,
        every_s: float,
        concurrency: int,
    ) -> None:
        self.sites, self.scope, self._cookies = sites, Scope(), cookies
        self.turns = Turns(schedule.pauses(time.time()))
        self._client, self._schedule, self._every_s = client, schedule, every_s
        self._robots = Robots(self._robots_file, schedule, min(every_s, MINUTE))
        self._slots = asyncio.Semaphore(concurrency)
        # For each host that is refusing us with a 429, how long its next pause is.
        self._pause_s: dict[str, float] = {}
        # The hosts that ask for a longer rest than ours.
        self.crawl_delays: dict[str, float] = {}

    def for_watch(self, host: str, watch: Watch) -> "Downloader":
        """It shares all but the settings for that host."""
        if not (watch.headers or watch.render):
            return self
        own = copy(self)
        own.sites = self.sites.with_own(host, watch.headers, watch.render)
        return own

    def cookies(self) -> Cookies:
        """For one fetch."""
        return Cookies(
            self._cookies, lambda url: self.sites.of(host_of(url)).cookies, self._signs_in
        )

    def _signs_in(self, url: str) -> bool:
        return "@" in urlsplit(url).netloc or self.sites.of(host_of(url)).has_credentials

    async def download(self, page: ScheduledPage, url: str, cookies: Cookies) -> Downloaded:
        """`url` is the page's as it was listed. Raises Failed, or Paused."""
        return await self._follow(url.partition("#")[0], page.public_only, page, cookies)

    async def admit(self, url: str, public_only: bool) -> None:
        """Wait until a browser may go on to `url`, as a redirect would. Raises Failed or Paused."""
        if not self.scope.includes(host := host_of(url)):
            raise Failed(f"it leads to {host}, which is not listed (see --allow)")
        site = self.sites.of(host)
        is_checked = site.robots and not site.steps
        asked_s = await self._robots.check(url.partition("#")[0], public_only) if is_checked else 0
        async with self.turns.take(host, max(site.delay_s, asked_s)):
            pass

    def rest(self, host: str) -> None:
        """After a browser has made its requests there."""
        delay_s = self.crawl_delays.get(host) or self.sites.of(host).delay_s
        self.turns.rest(host, time.time() + delay_s)

    async def _follow(
        self, url: str, public_only: bool, page: ScheduledPage | None, cookies: Cookies
    ) -> Downloaded:
        """Without a `page` it is a robots.txt that is wanted."""
        is_secure, status = False, 0
        for _ in range(_MOST_REDIRECTS + 1):
            site, is_https = self.sites.of(host_of(url)), url.startswith("https:")
            # A site's secrets don't follow a redirect from TLS to plain text.
            headers = {} if is_secure and not is_https else dict(site.headers)
            cookies.add_to(headers, url)
            headers |= (validators := conditions(page, url) if page else {})
            request = Request(
                url,
                headers,
                self.sites.proxy_for(url),
                site.timeout_s,
                public_only,
                bool(page and page.may_list),
            )
            try:
                # Most robots.txt files disallow the login page that a site's steps are for.
                is_checked = page and site.robots and not (status and site.steps)
                asked_s = await self._robots.check(url, public_only) if is_checked else 0
                if page and asked_s > site.delay_s:
                    self.crawl_delays[host_of(url)] = asked_s
                elif page:
                    self.crawl_delays.pop(host_of(url), None)
                found = await self._ask(request, max(site.delay_s, asked_s))
            except Forbidden as refusal:
                if status:
                    raise NotFollowed(
                        f"it redirects to {url:.200}, and {refusal}", status
                    ) from None
                raise
            status, location = found.response.status, found.response.headers.get("Location")
            cookies.take(found.response.headers.getall("Set-Cookie", []), url)
            if status not in _REDIRECTS or not location:
                return found._replace(problem=_problem(found.response, bool(validators)))
            public_only |= not found.response.is_private
            is_secure |= is_https
            url = _target(url, location, status)
            if not self.scope.includes(host := host_of(url)):
                if page:
                    why = f"it redirects to {host}, which is not listed (see --allow)"
                    raise NotFollowed(why, status)
                public_only = True  # a robots.txt may be on any host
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

    async def _robots_file(self, url: str, public_only: bool) -> bytes:
        try:
            cookies = Cookies(self._cookies, lambda url: False)
            response = (await self._follow(url, public_only, None, cookies)).response
        except NotFollowed:
            return b""
        if response.status == 429 or response.status >= 500:
            raise RobotsUnavailable(response.status)
        if not response.is_whole:
            raise Failed("the download of its robots.txt broke off")
        return response.body


def _target(url: str, location: str, status: int) -> str:
    """With its session and tracking parameters, without which a server may redirect again. Bytes
    that are not ASCII are sent back as they came, whatever their encoding."""
    try:
        target = WhatwgUrl(
            quote(location, string.punctuation + " ", errors="surrogateescape"), base=url
        )
        if target.protocol not in ("http:", "https:") or len(target.href) > MAX_URL_LENGTH:
            raise ValueError
    except ValueError:
        raise NotFollowed(f"it redirects to {location!r:.100}, no web page", status) from None
    target.username = target.password = target.hash = ""
    return str(target.href)


def _problem(response: Response, was_conditional: bool) -> str | None:
    status = response.status
    if status == 206:
        return "it answers with only a part (status 206); check its headers in --sites"
    if status == 304 and not was_conditional:
        return "it answers “not modified” unasked (status 304); check its headers in --sites"
    if 300 <= status < 400 and status != 304:
        return f"it answers with status {status} and leads nowhere; list the page's own address"
    return None
