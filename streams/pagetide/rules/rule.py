"""The user's rules: what one is, and checking its fields."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from math import isfinite
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

import turbohtml

from pagetide.model.errors import BadInput
from pagetide.model.names import checked_name
from pagetide.model.times import parse_duration
from pagetide.model.toml_tables import BadField, checked_fields
from pagetide.model.urls import canonical_url
from pagetide.page.readers.json_paths import compile_path, is_json_path
from pagetide.page.readers.xpaths import compile_xpath, is_xpath
from pagetide.page.snapshot import OWN_TEXT
from pagetide.page.text import tidy
from pagetide.rules.patterns import Pattern
from pagetide.values.numbers import read_numbers

_STAR = "xstarx"
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_CONDITIONS = ("below", "above", "drops_by", "rises_by", "appears", "disappears")


class Amount(NamedTuple):
    """An amount, or a percentage."""

    size: float
    is_percent: bool = False


class Rule(NamedTuple):
    """One with no name stands for a team's alerts that no rule raised. `of_watch` is the key of a
    page's watch that it comes from. That of `only` is for all that its selector does not find."""

    name: str
    url: tuple[str, ...] = ("*",)
    alert: Literal["auto", "always", "never"] = "auto"
    # The CSS selectors joined into one, those for own text into another, and each path.
    selector: tuple[str, ...] = ()
    text: Pattern | None = None
    min_words: int = 0
    cooldown: float = 0.0
    team: str | None = None
    of_watch: Literal["only", "ignore", "rule"] | None = None
    below: float | None = None
    above: float | None = None
    drops_by: Amount | None = None
    rises_by: Amount | None = None
    appears: str | None = None
    disappears: str | None = None

    @property
    def key(self) -> str:
        return rule_key(self.name, self.team)

    @property
    def has_condition(self) -> bool:
        return self[-len(_CONDITIONS) :] != (None,) * len(_CONDITIONS)

    def covers(self, url: str) -> bool:
        return any(matches(pattern, url) for pattern in self.url)


def rule_key(name: str, team: str | None) -> str:
    """What tells one rule from another. No name holds an @."""
    return f"{name}@{team}" if team else name


def checked_rule(table: Mapping[str, Any]) -> Rule:
    fields = checked_fields(table, _READERS)
    if "name" not in fields:
        raise BadField(None, "the rule needs a name")
    rule = Rule(**fields)
    if rule.alert == "never" and (rule.min_words or rule.cooldown or rule.has_condition):
        raise BadField(None, "a rule that never alerts has no min_words, cooldown or condition")
    if rule.has_condition and rule.min_words:
        raise BadField("min_words", "a met condition always alerts, however few words changed")
    numeric = next((key for key in _CONDITIONS[:4] if key in fields), None)
    if numeric and not (rule.selector or rule.text):
        raise BadField(numeric, "needs a selector or a text, to say which figure is meant")
    return rule


def strings(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not values or not all(isinstance(item, str) and item.strip() for item in values):
        raise ValueError("must be a string, or a list of them")
    return [item.strip() for item in values]


def _urls(value: Any) -> tuple[str, ...]:
    return tuple(map(url_pattern, strings(value)))


def url_pattern(pattern: str) -> str:
    """As canonical URLs are spelled."""
    if not pattern.lower().startswith(("*", "http")):
        raise ValueError(f"{pattern!r} matches no URL; begin it with https:// or *")
    if "*" in pattern and pattern.isascii() and pattern.startswith(("*", "http")):
        return pattern
    pattern = unicodedata.normalize("NFC", pattern)
    with suppress(BadInput):
        canonical = canonical_url(pattern.replace("*", _STAR)).replace(_STAR, "*")
        return canonical.removesuffix("/") if pattern.endswith("*") else canonical
    return "".join(c if c.isascii() else quote(c) for c in pattern)


def _alert(value: Any) -> Any:
    word = value.strip().lower() if isinstance(value, str) else None
    if word not in ("auto", "always", "never"):
        raise ValueError('must be "auto", "always" or "never"')
    return word


def checked_selector(value: Any) -> tuple[str, ...]:
    selectors = strings(value)
    paths = [selector for selector in selectors if is_json_path(selector) or is_xpath(selector)]
    for path in paths:
        (compile_path if is_json_path(path) else compile_xpath)(path)
    css = [selector for selector in selectors if selector not in paths]
    own = [selector.removesuffix(OWN_TEXT) for selector in css if selector.endswith(OWN_TEXT)]
    if any("," in _BRACKETED.sub("", selector) for selector in own):
        raise ValueError(f"a selector with {OWN_TEXT} must be an item of the list by itself")
    joined = []
    for group, suffix in (([s for s in css if not s.endswith(OWN_TEXT)], ""), (own, OWN_TEXT)):
        if group:
            turbohtml.parse("").select(", ".join(group))
            joined.append(", ".join(group) + suffix)
    return (*joined, *paths)


def checked_pattern(value: Any) -> Pattern:
    if not isinstance(value, str) or not value:
        raise ValueError("must be a regular expression")
    return Pattern(unicodedata.normalize("NFC", value))


def _min_words(value: Any) -> int:
    if type(value) is not int or value < 0:
        raise ValueError("must be a whole number")
    return value


def _figure(value: Any) -> float:
    if isinstance(value, str) and re.search(r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$", value):
        raise ValueError(f"{value!r} can be read in two ways; write the number without quotes")
    if isinstance(value, str) and len(numbers := read_numbers(tidy(value))) == 1:
        value = numbers[0].value
    if type(value) not in (int, float) or not isfinite(value):
        raise ValueError("must be a number")
    return float(value)


def _amount(value: Any) -> Amount:
    amount = Amount(_figure(value), isinstance(value, str) and "%" in value)
    if amount.size <= 0:
        raise ValueError('must be an amount above 0, or a percentage such as "10%"')
    return amount


def _phrase(value: Any) -> str:
    if not isinstance(value, str) or not tidy(value):
        raise ValueError("must be the text to look for")
    return tidy(value)


_READERS: dict[str, Callable[[Any], Any]] = {
    "name": checked_name,
    "team": checked_name,
    "url": _urls,
    "alert": _alert,
    "selector": checked_selector,
    "text": checked_pattern,
    "min_words": _min_words,
    "cooldown": parse_duration,
    "below": _figure,
    "above": _figure,
    "drops_by": _amount,
    "rises_by": _amount,
    "appears": _phrase,
    "disappears": _phrase,
}


def matches(pattern: str, url: str) -> bool:
    """Only * is special, because ? and brackets are common in URLs."""
    first, *rest = pattern.split("*")
    if not rest:
        return url in (pattern, pattern + "/")
    at = len(first)
    for piece in rest[:-1]:
        if (at := url.find(piece, at)) < 0:
            return False
        at += len(piece)
    return url.startswith(first) and url.endswith(rest[-1]) and len(url) - len(rest[-1]) >= at
