"""How each site is to be fetched: the `--sites` file, over the command's own options."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from msgspec import Struct

from pagetide.fetching.hosts import host_of, host_pattern, patterns_for
from pagetide.local.settings_files import read_settings, several
from pagetide.model.times import parse_duration
from pagetide.model.toml_tables import BadField

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_LOOPBACK = re.compile(r"(?:localhost|127(?:\.\d+){3}|\[::1\])(?::\d+)?")


class SiteOptions(NamedTuple):
    """`delay_s` is the rest between two requests. `proxy` is "" for none."""

    delay_s: float = 1.0
    timeout_s: float = 30.0
    proxy: str | None = None
    headers: Mapping[str, str] = {}
    robots: bool = True


class _SiteTable(Struct, forbid_unknown_fields=True):
    host: str | list[str]
    headers: dict[str, str] = {}
    proxy: str | None = None
    delay: str | float | None = None
    timeout: str | float | None = None
    robots: bool = True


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


class Sites:
    """Raises ValueError for a mistake in `file`."""

    def __init__(self, default: SiteOptions, file: Path | None = None) -> None:
        self.default, self.file = default, file
        self._by_pattern: dict[str, SiteOptions] = {}
        if file:
            read_settings(file, "site", _SiteTable, self._add)

    def of(self, host: str) -> SiteOptions:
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
            for name, value in table.headers.items():
                if not _HEADER_NAME.fullmatch(name) or _CONTROL.search(value):
                    raise ValueError(f"{name!r:.60} has a character that a header can't hold")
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
            field = "host"
            for pattern in map(host_pattern, several(table.host)):
                if self._by_pattern.setdefault(pattern, site) is not site:
                    raise ValueError(f"an earlier site has {pattern} too")
        except ValueError as error:
            raise BadField(field, str(error)) from None


def _patterns(host: str) -> list[str]:
    """One without a port covers all ports."""
    with_port, without = patterns_for(host), patterns_for(re.sub(r":\d+$", "", host))
    return list(
        dict.fromkeys(each for pair in zip(with_port, without, strict=True) for each in pair)
    )


@lru_cache(maxsize=1)
def _environment() -> dict[str, str]:
    proxies: dict[str, str] = getproxies_environment()
    return proxies
