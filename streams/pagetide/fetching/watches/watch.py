"""A watch's settings, as a file or the API gives them."""

from collections.abc import Callable, Mapping
from math import inf
from typing import Any

import msgspec
from msgspec.structs import replace

from pagetide.fetching.sites import Render, checked_headers, checked_render
from pagetide.model.limits import MAX_LABEL_LENGTH
from pagetide.model.times import parse_duration
from pagetide.model.toml_tables import BadField, checked_fields
from pagetide.rules import watches
from pagetide.rules.rule import strings, url_pattern

# Stands before a path while that is made canonical.
_ANY_ORIGIN = "https://host"


class Watch(msgspec.Struct, frozen=True, omit_defaults=True):
    """The fields are the keys of a `[[watch]]`. One with a `crawl` has a *section*: the pages that
    its links or its sitemap lead to, within those patterns."""

    name: str = ""
    tags: list[str] = []
    category: str = ""
    every: str = ""
    paused: bool = False
    only: list[str] = []
    ignore: list[str] = []
    ignore_text: list[str] = []
    rule: list[dict[str, Any]] = []
    render: Render | None = None
    headers: dict[str, str] = {}
    crawl: list[str] = []
    depth: int = 3
    max_pages: int = 1000

    @property
    def every_s(self) -> float | None:
        return inf if self.paused else parse_duration(self.every) if self.every else None

    def given(self) -> dict[str, Any]:
        """Those that are not the default."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields

    def for_fetch(self) -> "Watch":
        """Without what can change with no new fetch."""
        return replace(self, every="", paused=False)

    def for_engine(self) -> dict[str, Any]:
        return {key: value for key in watches.READERS if (value := getattr(self, key))}


# That of a page which is listed with nothing but its URL.
PLAIN = Watch()


def checked_settings(table: Mapping[str, Any]) -> dict[str, Any]:
    """Fields for a Watch. None stands for the default. Raises BadField."""
    unset = {key: getattr(PLAIN, key) for key in READERS if table.get(key, 0) is None}
    fields = checked_fields({k: v for k, v in table.items() if k not in unset}, READERS)
    if watches.settings_of(watches.stored_form(fields)).problem:
        raise BadField(None, "its settings are too long")
    return fields | unset


def checked_watch(table: Mapping[str, Any]) -> Watch:
    watch = Watch(**checked_settings(table))
    for key in ("depth", "max_pages"):
        if key in table and not watch.crawl:
            raise BadField(key, "is of use only with crawl")
    return watch


def merged(one: Watch, other: Watch) -> Watch:
    """For a page that is listed twice, the watch that misses no change that either would tell.

    >>> one, other = Watch(only=["#a"], every="1h", ignore=[".ad"]), Watch(only=["#b"], every="5m")
    >>> merged(one, other).given()
    {'every': '5m', 'only': ['#a', '#b']}
    """
    if one is PLAIN or other is PLAIN:
        return other if one is PLAIN else one

    def either(key: str) -> list[Any]:
        first = getattr(one, key)
        return [*first, *(each for each in getattr(other, key) if each not in first)]

    def both(key: str) -> list[Any]:
        return [each for each in getattr(one, key) if each in getattr(other, key)]

    rules = [r for r in either("rule") if r.get("alert") != "never" or r in both("rule")]
    names = [rule["name"] for rule in rules]
    rules = [
        rule | {"name": f"{rule['name']:.90} {n + 1}"} if names.index(rule["name"]) < n else rule
        for n, rule in enumerate(rules)
    ]
    return replace(
        one,
        name=one.name or other.name,
        tags=either("tags"),
        category=other.category or one.category,
        every=min(filter(None, (one.every, other.every)), key=parse_duration, default=""),
        paused=one.paused and other.paused,
        only=either("only") if one.only and other.only else [],
        ignore=both("ignore"),
        ignore_text=both("ignore_text"),
        rule=rules,
        render="always" if other.render == "always" else one.render or other.render,
        headers=other.headers | one.headers,
        crawl=either("crawl"),
        depth=max((each.depth for each in (one, other) if each.crawl), default=one.depth),
        max_pages=max((w.max_pages for w in (one, other) if w.crawl), default=one.max_pages),
    )


def _every(value: Any) -> str:
    if value != "" and not parse_duration(str(value).lower()) > 0:
        raise ValueError("must be above 0")
    return str(value).strip().lower()


def _crawl(value: Any) -> list[str]:
    """
    >>> _crawl(["/bücher/*", "*.pdf", "HTTPS://Example.org/a/*"])
    ['/b%C3%BCcher/*', '*.pdf', 'https://example.org/a/*']
    """
    patterns = [] if value in ("", []) else strings(value)
    for pattern in patterns:
        if not pattern.lower().startswith(("/", "*", "http://", "https://")) or "*" not in pattern:
            raise ValueError(f"{pattern!r:.100} is no pattern such as /guidance/*")
    return [
        url_pattern(_ANY_ORIGIN + each).removeprefix(_ANY_ORIGIN)
        if each.startswith("/")
        else url_pattern(each)
        for each in patterns
    ]


def _count(value: Any) -> int:
    if type(value) is not int or not 1 <= value <= 10**9:
        raise ValueError("must be a whole number above 0")
    return value


READERS: dict[str, Callable[[Any], Any]] = watches.READERS | {
    "category": lambda value: watches.checked_label(value, MAX_LABEL_LENGTH),
    "every": _every,
    "paused": watches.checked_flag,
    "render": checked_render,
    "headers": checked_headers,
    "crawl": _crawl,
    "depth": _count,
    "max_pages": _count,
}
