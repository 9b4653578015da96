"""What the collector takes and tells."""

from collections.abc import Iterable
from typing import NamedTuple

from pagetide.rules.rule import matches, url_pattern


class CollectOptions(NamedTuple):
    """`client_rate` is requests a minute from one address, and `total_rate` a second from all.
    `proxies` is the number of the operator's own in front of us. `public` are patterns of URLs."""

    origins: frozenset[str]
    client_rate: int = 120
    total_rate: int = 2000
    proxies: int = 0
    public: tuple[str, ...] = ()

    def is_public(self, url: str) -> bool:
        """A query may hold a secret, so only a pattern with a ? covers a URL with one."""
        return origin_of(url) in self.origins and any(
            matches(pattern, url) and ("?" in pattern or "?" not in url) for pattern in self.public
        )


def origin_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def public_patterns(given: Iterable[str], origins: frozenset[str]) -> tuple[str, ...]:
    """A path stands for that of each origin. Raises ValueError."""
    patterns: list[str] = []
    for pattern in map(str.strip, given):
        if not origins:
            raise ValueError("--public needs --origin")
        whole = [each + pattern for each in sorted(origins)] if pattern[:1] == "/" else [pattern]
        try:
            patterns += map(url_pattern, whole)
        except ValueError:
            raise ValueError(f"--public {pattern!r} must begin with /, https:// or *") from None
        start = patterns[-1].partition("*")[0]
        if not any(f"{o}/".startswith(start) or start.startswith(f"{o}/") for o in origins):
            raise ValueError(f"--public {pattern!r} matches no page of an --origin")
    return tuple(patterns)
