"""Lending a site's cookies to a tab, and taking back what has become of them."""

from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, Error

from pagetide.fetching.hosts import domain_of, host_of, without_port
from pagetide.fetching.logins.cookie_files import KeptCookie
from pagetide.fetching.logins.cookies import Cookies
from pagetide.fetching.sites import SiteOptions


class LentCookies:
    """Only the sites that the tab itself goes to have theirs. Those of others are thrown away."""

    def __init__(self, context: BrowserContext, cookies: Cookies) -> None:
        self._context, self._cookies = context, cookies
        self._lent: dict[str, tuple[str, list[KeptCookie]]] = {}

    async def lend(self, url: str, site: SiteOptions, anew: bool = False) -> None:
        if domain_of(url) in self._lent and not anew:
            return
        given = _of_header(url, site)
        names = {cookie.name for cookie in given}
        given += (each for each in self._cookies.of(url).cookies if each.name not in names)
        self._lent[domain_of(url)] = url, []
        try:
            if given:
                await self._context.add_cookies([*map(_for_browser, given)])
        except Error:  # it refuses all for one that it does not like
            for cookie in given:
                with suppress(Error):
                    await self._context.add_cookies([_for_browser(cookie)])
        # As the browser spells them, so that only those count as changed that are.
        self._lent[domain_of(url)] = url, await self._held(url) if given else []

    async def take_back(self, with_storage: bool = False) -> None:
        storage = None
        if with_storage:
            storage = {
                each["origin"]: {item["name"]: item["value"] for item in each["localStorage"]}
                for each in (await self._context.storage_state())["origins"]
            }
        for domain, (url, given) in [*self._lent.items()]:
            if (now := await self._held(url)) != given or with_storage:
                self._cookies.take_from_browser(url, given, now, storage)
                self._lent[domain] = url, now

    async def _held(self, url: str) -> list[KeptCookie]:
        found = (
            KeptCookie(
                each["domain"],
                each["path"],
                each["name"],
                each["value"],
                int(each["expires"]) if each["expires"] > 0 else None,
                each["secure"],
                each["httpOnly"],
                each.get("sameSite"),
            )
            for each in await self._context.cookies()
        )
        return [cookie for cookie in found if cookie.is_within(domain_of(url))]


def stored_state(cookies: Cookies, url: str) -> Any:
    """A site's local storage, as a new context takes it."""
    origins = [
        {"origin": origin, "localStorage": [{"name": n, "value": v} for n, v in items.items()]}
        for origin, items in cookies.of(url).storage.items()
    ]
    return {"cookies": [], "origins": origins} if origins else None


def _of_header(url: str, site: SiteOptions) -> list[KeptCookie]:
    """A browser sends its own Cookie header, whatever it is told."""
    lines = (value for name, value in site.headers.items() if name.lower() == "cookie")
    pairs = (pair.strip().partition("=") for line in lines for pair in line.split(";"))
    host, is_secure = without_port(host_of(url)), url.startswith("https:")
    return [KeptCookie(host, "/", name, value, None, is_secure) for name, _, value in pairs if name]


def _for_browser(cookie: KeptCookie) -> Any:
    fields = {
        "domain": cookie.domain,
        "path": cookie.path,
        "name": cookie.name,
        "value": cookie.value,
        "expires": cookie.expires,
        "secure": cookie.is_secure,
        "httpOnly": cookie.is_http_only,
        "sameSite": cookie.same_site,
    }
    return {name: value for name, value in fields.items() if value is not None}
