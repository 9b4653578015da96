"""How each site is to be fetched: the `--sites` file, over the command's own options."""

import re
from collections.abc import Iterable, Mapping
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from msgspec import Struct

from pagetide.fetching.hosts import Scope, host_of, host_pattern, patterns_for, without_port
from pagetide.fetching.logins.cookie_files import CookieFile, read_cookie_file
from pagetide.fetching.logins.steps import LoginStep, checked_selector, read_steps
from pagetide.local.settings_files import read_settings, several
from pagetide.model.times import parse_duration
from pagetide.model.toml_tables import BadField

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HARMLESS_HEADER = re.compile(r"accept(-\w+)?|user-agent|from|cache-control|pragma|dnt", re.I)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_LOOPBACK = re.compile(r"(?:localhost|127(?:\.\d+){3}|\[::1\])(?::\d+)?")

Render = Literal["auto", "always", "never"]


class SiteOptions(NamedTuple):
    """`delay_s` is the rest between two requests. `proxy` is "" for none. `cookies` says whether
    they are kept, or gives those to begin with. `skip_requests` are patterns of URLs."""

    delay_s: float = 1.0
    timeout_s: float = 30.0
    proxy: str | None = None
    headers: Mapping[str, str] = {}
    robots: bool = True
    cookies: bool | CookieFile = True
    render: Render = "auto"
    wait_for: str | None = None
    skip_requests: tuple[str, ...] = ()
    steps: tuple[LoginStep, ...] = ()

    @property
    def has_credentials(self) -> bool:
        """A header that is not known to be harmless may hold a key."""
        has_secret = not all(map(_HARMLESS_HEADER.fullmatch, self.headers))
        fills = any(step.action == "fill" for step in self.steps)
        return has_secret or fills or isinstance(self.cookies, CookieFile)


class _SiteTable(Struct, forbid_unknown_fields=True):
    host: str | list[str]
    headers: dict[str, str] = {}
    proxy: str | None = None
    delay: str | float | None = None
    timeout: str | float | None = None
    robots: bool = True
    cookies: bool | str = True
    render: bool | str | None = None
    wait_for: str | None = None
    skip_requests: str | list[str] = []
    steps: list[dict[str, object]] = []


def checked_proxy(proxy: str) -> str:
    try:
        parts = urlsplit(proxy)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if proxy and not is_sound:
        # The value is left out, since it may hold a password.
        raise ValueError("must be a URL such as http://proxy.example:3128")
    return proxy


def checked_headers(headers: object) -> dict[str, str]:
    if not isinstance(headers, dict) or not all(isinstance(v, str) for v in headers.values()):
        raise ValueError('must be a table of texts, such as { Accept-Language = "de" }')
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or _CONTROL.search(value):
            raise ValueError(f"{name!r:.60} has a character that a header can't hold")
    return headers


def checked_render(given: object) -> Render:
    match given.strip().lower() if isinstance(given, str) else given:
        case True | "always":
            return "always"
        case False | "never":
            return "never"
        case "auto":
            return "auto"
    raise ValueError('must be "auto", "always" or "never"')


class Sites:
    """Raises ValueError for a mistake in `file`."""

    def __init__(self, default: SiteOptions, file: Path | None = None) -> None:
        self.default, self.file = default, file
        self._by_pattern: dict[str, SiteOptions] = {}
        self._own: tuple[Scope, SiteOptions] | None = None
        if file:
            read_settings(file, "site", _SiteTable, self._add)

    @property
    def files(self) -> list[Path]:
        """All that were read."""
        given = (site.cookies for site in self._by_pattern.values())
        cookies = {each.path for each in given if isinstance(each, CookieFile)}
        return [self.file, *cookies] if self.file else []

    def with_own(self, host: str, headers: Mapping[str, str], render: Render | None) -> "Sites":
        """For the fetches of one watch, whose settings outrank its host's."""
        sites, site, names = copy(self), self.of(host), {name.lower() for name in headers}
        kept = {name: value for name, value in site.headers.items() if name.lower() not in names}
        own = site._replace(headers=kept | dict(headers), render=render or site.render)
        sites._own = Scope([host]), own
        return sites

    def of(self, host: str) -> SiteOptions:
        if self._own and self._own[0].includes(host):
            return self._own[1]
        return next(filter(None, map(self._by_pattern.get, _patterns(host))), self.default)

    def unused(self, hosts: Iterable[str]) -> list[str]:
        """The patterns that match none of these hosts."""
        return sorted(self._by_pattern.keys() - {p for host in hosts for p in _patterns(host)})

    def proxy_for(self, url: str) -> str | None:
        """The site's, or else that of the usual variables, which does not apply to loopback."""
        host = host_of(url)
        if (proxy := self.of(host).proxy) is not None:
            return proxy or None
        proxies = _environment()
        if not proxies or _LOOPBACK.fullmatch(host) or proxy_bypass_environment(host, proxies):
            return None
        proxy = proxies.get(url.partition(":")[0])
        return proxy if proxy is None or "://" in proxy else f"http://{proxy}"

    def _add(self, table: _SiteTable) -> None:
        site, field = self.default._replace(headers=table.headers, robots=table.robots), "headers"
        try:
            checked_headers(table.headers)
            if table.proxy is not None:
                field = "proxy"
                site = site._replace(proxy=checked_proxy(table.proxy))
            if table.delay is not None:
                field = "delay"
                site = site._replace(delay_s=parse_duration(str(table.delay)))
            if table.timeout is not None:
                field = "timeout"
                site = site._replace(timeout_s=parse_duration(str(table.timeout)))
                if not site.timeout_s:
                    raise ValueError("must be above 0")
            field = "wait_for"
            wait_for = None if table.wait_for is None else checked_selector(table.wait_for)
            field = "steps"
            site = site._replace(wait_for=wait_for, steps=read_steps(table.steps))
            field = "skip_requests"
            site = site._replace(skip_requests=_url_patterns(several(table.skip_requests)))
            field = "render"
            site = site._replace(render=_render(table.render, site))
            field = "host"
            patterns = [*map(host_pattern, several(table.host))]
            field = "cookies"
            site = site._replace(cookies=self._cookies(table.cookies, patterns))
            field = "host"
            for pattern in patterns:
                if self._by_pattern.setdefault(pattern, site) is not site:
                    raise ValueError(f"an earlier site has {pattern} too")
        except ValueError as error:
            raise BadField(field, str(error)) from None

    def _cookies(self, given: bool | str, patterns: list[str]) -> bool | CookieFile:
        if isinstance(given, bool):
            return given
        assert self.file
        found = read_cookie_file(self.file.parent / Path(given).expanduser())
        if not any(found.has_any_for(without_port(each)) for each in patterns):
            raise ValueError(f"{found.path} has no cookie for {', '.join(patterns)}")
        return found


def _render(given: bool | str | None, site: SiteOptions) -> Render:
    """Steps, and something to wait for, are of use only in a browser."""
    needs_browser = bool(site.steps or site.wait_for)
    if given is None:
        return "always" if needs_browser and site.render != "never" else site.render
    if (render := checked_render(given)) == "never" and needs_browser:
        raise ValueError("a site with steps or wait_for needs a browser")
    return "always" if render == "auto" and site.steps else render


def _url_patterns(given: list[str]) -> tuple[str, ...]:
    for pattern in given:
        if not pattern.startswith(("*", "http://", "https://")):
            raise ValueError(f"{pattern!r:.100} matches no URL; begin it with https:// or *")
    return tuple(given)


def _patterns(host: str) -> list[str]:
    """One without a port covers all ports."""
    with_port, without = patterns_for(host), patterns_for(without_port(host))
    return list(
        dict.fromkeys(each for pair in zip(with_port, without, strict=True) for each in pair)
    )


@lru_cache(maxsize=1)
def _environment() -> dict[str, str]:
    proxies: dict[str, str] = getproxies_environment()
    return proxies
