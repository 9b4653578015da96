"""Each site's cookies, which downloads and the browser share, and which outlast the process.

The standard library's jar decides what is taken and sent: it takes what browsers take, and
aiohttp's does not.
"""

import time
from collections.abc import Callable, Iterable
from http.client import HTTPMessage, HTTPResponse
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from io import BytesIO
from pathlib import Path
from typing import Any, cast
from urllib.request import Request as UrlRequest
from urllib.response import addinfourl

import msgspec

from pagetide.fetching.hosts import domain_of
from pagetide.fetching.logins.cookie_files import CookieFile, KeptCookie
from pagetide.local.folders import open_private_database

_SCHEMA = "CREATE TABLE sites (domain TEXT PRIMARY KEY, used_at REAL, kept BLOB) WITHOUT ROWID"
# As in browsers. Past the first, the oldest go.
_MOST_COOKIES, _LONGEST_COOKIE = 180, 4096
_LONGEST_UNUSED_S = 400 * 86400
_MOST_STORAGE = 1_000_000
_SAME_SITE: dict[str, Any] = {"strict": "Strict", "lax": "Lax", "none": "None"}
_POLICY = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)


class SiteLogin(msgspec.Struct):
    """`files` are the digests of the cookie files that were taken in, by their paths. `storage`
    has each origin's local storage, where scripts keep their tokens. `is_signed_in` says that a
    fetch with credentials has used them, so that they may hold its session."""

    cookies: list[KeptCookie] = []
    files: dict[str, str] = {}
    storage: dict[str, dict[str, str]] = {}
    is_signed_in: bool = False


class CookieStore:
    def __init__(self, path: Path) -> None:
        self._db = open_private_database(path, _SCHEMA)
        with self._db as db:
            db.execute("DELETE FROM sites WHERE used_at < ?", (time.time() - _LONGEST_UNUSED_S,))

    def close(self) -> None:
        self._db.close()

    def get(self, domain: str) -> SiteLogin:
        row = self._db.execute("SELECT kept FROM sites WHERE domain = ?", (domain,)).fetchone()
        return msgspec.msgpack.decode(row[0], type=SiteLogin) if row else SiteLogin()

    def put(self, domain: str, login: SiteLogin) -> None:
        row = domain, time.time(), msgspec.msgpack.encode(login)
        with self._db as db:
            db.execute("REPLACE INTO sites VALUES (?, ?, ?)", row)


class Cookies:
    """Those of one fetch. `setting` gives for a URL its site's `cookies`: where that is false,
    they last for this fetch only. `signs_in` says whether a URL is asked with credentials, and
    `is_authenticated` whether any has been, or with cookies that came of them."""

    def __init__(
        self,
        store: CookieStore,
        setting: Callable[[str], bool | CookieFile],
        signs_in: Callable[[str], bool] = lambda url: False,
    ) -> None:
        self._store, self._setting, self._signs_in = store, setting, signs_in
        self._passing: dict[str, SiteLogin] = {}
        self.is_authenticated = False

    def of(self, url: str) -> SiteLogin:
        domain, setting, signs_in = domain_of(url), self._setting(url), self._signs_in(url)
        self.is_authenticated |= signs_in
        if setting is False:
            return self._passing.setdefault(domain, SiteLogin())
        login = self._store.get(domain)
        if signs_in and not login.is_signed_in:
            login.is_signed_in = True
            self._store.put(domain, login)
        self.is_authenticated |= login.is_signed_in and bool(login.cookies or login.storage)
        # Only once for each export, since the site may have replaced its cookies since.
        if setting is not True and login.files.get(str(setting.path)) != setting.digest:
            login.files[str(setting.path)] = setting.digest
            self._change(url, login, [], setting.cookies)
        return login

    def add_to(self, headers: dict[str, str], url: str) -> None:
        if not (cookies := self.of(url).cookies):
            return
        _jar(cookies).add_cookie_header(request := UrlRequest(url))
        if (found := request.get_header("Cookie")) and found.isprintable():
            given = [headers.pop(name) for name in list(headers) if name.lower() == "cookie"]
            # A cookie that the user gives stays as it is given.
            names = {pair.partition("=")[0].strip() for line in given for pair in line.split(";")}
            kept = (pair for pair in found.split("; ") if pair.partition("=")[0] not in names)
            headers["Cookie"] = "; ".join([*given, *kept])

    def take(self, set_cookies: list[str], url: str) -> None:
        if not set_cookies:
            return
        head, login = HTTPMessage(), self.of(url)
        for line in set_cookies:
            head["Set-Cookie"] = line
        jar = _jar(login.cookies)
        jar.extract_cookies(cast(HTTPResponse, addinfourl(BytesIO(), head, url)), UrlRequest(url))
        if {*(now := [_kept(each, url) for each in jar])} != {*login.cookies}:
            self._change(url, login, login.cookies, now)

    def take_from_browser(
        self,
        url: str,
        given: Iterable[KeptCookie],
        now: Iterable[KeptCookie],
        storage: dict[str, dict[str, str]] | None,
    ) -> None:
        """Only what differs from the `given`, since other fetches may have had cookies too."""
        login = self.of(url)
        if storage is not None:
            own = {key: each for key, each in storage.items() if domain_of(key) == domain_of(url)}
            own = own if len(msgspec.msgpack.encode(own)) <= _MOST_STORAGE else {}
            login.storage = own
        self._change(url, login, given, now)

    def _change(
        self, url: str, login: SiteLogin, were: Iterable[KeptCookie], are: Iterable[KeptCookie]
    ) -> None:
        domain, old, new = domain_of(url), {c.key: c for c in were}, {c.key: c for c in are}
        fresh = {key: cookie for key, cookie in new.items() if old.get(key) != cookie}
        gone = (old.keys() - new.keys()) | fresh.keys()
        login.cookies = [
            cookie
            for cookie in (*(c for c in login.cookies if c.key not in gone), *fresh.values())
            if cookie.is_within(domain) and _is_sound(cookie)
        ][-_MOST_COOKIES:]
        if self._setting(url) is not False:
            self._store.put(domain, login)


def _is_sound(cookie: KeptCookie) -> bool:
    text = f"{cookie.name}{cookie.value}{cookie.path}"
    is_live = cookie.expires is None or cookie.expires > time.time()
    return is_live and len(text) <= _LONGEST_COOKIE and text.isprintable()


def _jar(cookies: Iterable[KeptCookie]) -> CookieJar:
    jar = CookieJar(_POLICY)
    for each in cookies:
        is_wide, rest = each.domain.startswith("."), {"httponly": ""} if each.is_http_only else {}
        rest |= {"samesite": each.same_site} if each.same_site else {}
        # The library has this suffix for a name with no dot.
        domain = each.domain if "." in each.domain else f"{each.domain}.local"
        place = domain, is_wide, is_wide, each.path, True
        life = each.is_secure, each.expires, False
        jar.set_cookie(Cookie(0, each.name, each.value, None, False, *place, *life, "", "", rest))
    return jar


def _kept(cookie: Cookie, url: str) -> KeptCookie:
    rest = {name.lower(): value for name, value in vars(cookie)["_rest"].items()}
    domain = domain_of(url)
    is_one_host = cookie.domain.lstrip(".") == f"{domain}.local"
    return KeptCookie(
        domain if is_one_host else cookie.domain,
        cookie.path,
        cookie.name,
        cookie.value or "",
        cookie.expires and min(cookie.expires, 2**35),
        cookie.secure,
        "httponly" in rest,
        _SAME_SITE.get((rest.get("samesite") or "").lower()),
    )
