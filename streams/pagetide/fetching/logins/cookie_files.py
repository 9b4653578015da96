"""A `cookies.txt`, as curl, wget and browsers' extensions write it."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from pagetide.local.settings_files import read_file

_HTTP_ONLY = "#HttpOnly_"
_FLAG = r"(TRUE|FALSE)"
# Pasting turns tabs into spaces, and an empty value may have lost its tab.
_LINE = re.compile(
    rf"([\w.\[\]:-]+)\s+{_FLAG}\s+(/\S*)\s+{_FLAG}\s+(?:(-?\d+)(?:\.\d*)?\s+|(?<=\t\t))"
    r"([^\s=;]+)(?:\s+([^;]*))?",
    re.IGNORECASE,
)
# Later times are in milliseconds.
_LATEST_S = 10**12


class KeptCookie(Struct, frozen=True):
    """`domain` begins with a dot if it is for subdomains too. With no `expires` it stays."""

    domain: str
    path: str
    name: str
    value: str
    expires: int | None = None
    is_secure: bool = False
    is_http_only: bool = False
    same_site: Literal["Strict", "Lax", "None"] | None = None

    @property
    def key(self) -> tuple[str, str, str]:
        return self.domain, self.path, self.name

    def is_within(self, domain: str) -> bool:
        return f".{self.domain.lstrip('.')}".endswith(f".{domain}")


class CookieFile(NamedTuple):
    path: Path
    cookies: tuple[KeptCookie, ...]
    digest: str

    def has_any_for(self, pattern: str) -> bool:
        name = pattern.removeprefix("*.")
        return pattern == "*" or any(
            each.is_within(name) or name.endswith(f".{each.domain.lstrip('.')}")
            for each in self.cookies
        )


def read_cookie_file(path: Path) -> CookieFile:
    """Raises ValueError, which holds no cookie."""
    cookies = read_file(path, _cookies)
    return CookieFile(path, cookies, xxh3_64_hexdigest(repr(cookies).encode()))


def _cookies(text: str) -> tuple[KeptCookie, ...]:
    if text.lstrip().startswith(("{", "[{", "[\n", "[\r")):
        raise ValueError("it is JSON; export the cookies in the Netscape format")
    cookies = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        line = line.strip()
        if not line or (line.startswith("#") and not line.startswith(_HTTP_ONLY)):
            continue
        if line.split("\t")[5:6] == [""]:
            continue  # it has no name, and its value must not be taken for one
        found = _LINE.fullmatch(line.removeprefix(_HTTP_ONLY))
        if not found or not f"{found[6]}{found[7]}".isprintable():
            raise ValueError(
                f"line {number}: a cookie has seven fields, parted by tabs: its domain, TRUE or "
                "FALSE, its path, TRUE or FALSE, when it expires, its name and its value"
            )
        domain, is_wide, path, is_secure, expires, name, value = found.groups("")
        # Some write a port, which is no part of a cookie.
        domain = re.sub(r":\d+$", "", domain.lower().lstrip("."))
        has_subdomains = is_wide.upper() == "TRUE" and re.search(r"\.[a-z]", domain)
        seconds = max(int(expires or 0), 0)
        cookies.append(
            KeptCookie(
                f".{domain}" if has_subdomains else domain,
                path,
                name,
                value,
                (seconds // 1000 if seconds > _LATEST_S else seconds) or None,
                is_secure.upper() == "TRUE",
                line.startswith(_HTTP_ONLY),
            )
        )
    return tuple(cookies)
