"""Choosing alerts by type, rule, team, URL and score."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import get_args

from pagetide.model.errors import BadInput
from pagetide.model.names import composed
from pagetide.model.records import Alert, AlertType
from pagetide.model.urls import canonical_url


def _several(values: str | Iterable[str] | None) -> tuple[str, ...] | None:
    return (values,) if isinstance(values, str) else None if values is None else tuple(values)


def _names(values: str | Iterable[str] | None) -> set[str] | None:
    names = _several(values)
    return None if names is None else {name and composed(name) for name in names}


class UrlPatterns:
    """URLs in which `*` stands for any text. One without a star is made canonical first.

    >>> UrlPatterns(["https://example.org/deals/*"]).match("https://example.org/deals/1?a=b")
    True
    >>> UrlPatterns(["HTTPS://Example.org"]).match("https://example.org/")
    True
    """

    def __init__(self, patterns: Iterable[str]) -> None:
        self._globs = [self._glob(pattern) for pattern in patterns]

    def match(self, url: str) -> bool:
        return any(fnmatchcase(url, glob) for glob in self._globs)

    @staticmethod
    def _glob(pattern: str) -> str:
        if "*" not in pattern:
            pattern = canonical_url(pattern)
        elif not pattern.startswith(("*", "http")):
            raise BadInput("bad_url", f"a URL pattern starts with http or *, not {pattern!r:.100}")
        return pattern.replace("[", "[[]").replace("?", "[?]")


class AlertFilter:
    """An alert must pass each test that is given, by matching any one of its values."""

    def __init__(
        self,
        types: str | Iterable[str] | None,
        rules: str | Iterable[str] | None,
        urls: str | Iterable[str] | None,
        min_score: float,
        teams: str | Iterable[str] | None = None,
        names: str | Iterable[str] | None = None,
        tags: str | Iterable[str] | None = None,
    ) -> None:
        self._types, self._rules, self._min_score = _several(types), _names(rules), min_score
        self._teams, self._names, self._tags = _names(teams), _names(names), _names(tags)
        self._urls = None if (patterns := _several(urls)) is None else UrlPatterns(patterns)
        if unknown := set(self._types or ()) - set(get_args(AlertType)):
            raise ValueError(f"{min(unknown)!r} is not one of {', '.join(get_args(AlertType))}")
        if not 0 <= min_score <= 1:
            raise ValueError("min_score must be from 0 to 1")

    def passes(self, alert: Alert) -> bool:
        return (
            alert.score >= self._min_score
            and (self._types is None or alert.type in self._types)
            and (self._rules is None or alert.rule in self._rules)
            and (self._teams is None or (alert.team or "") in self._teams)
            and (self._names is None or alert.name in self._names)
            and (self._tags is None or any(tag in self._tags for tag in alert.tags))
            and (self._urls is None or self._urls.match(alert.url))
        )
