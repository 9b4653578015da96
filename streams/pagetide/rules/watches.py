"""The settings of a watch that the engine needs. They come with the page's fetches, so they take
effect in order, and in a replay too. All but its name and tags become rules for that page."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from pagetide.model.limits import MAX_URL_LENGTH
from pagetide.model.names import checked_name, composed
from pagetide.model.toml_tables import BadField, checked_fields
from pagetide.page.text import tidy
from pagetide.rules.rule import Rule, checked_pattern, checked_rule, checked_selector, strings

_LONGEST_NAME, _LONGEST_TAG = 200, 100
_MOST = 100
_MOST_BYTES = 64_000


class WatchSettings(NamedTuple):
    """`section` is the URL of the crawl that found the page. It was `added` if that was after the
    first round, and is `removed` if the section no longer lists it. `problem` says why some
    settings were left out."""

    name: str | None = None
    tags: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()
    section: str | None = None
    added: bool = False
    removed: bool = False
    problem: str = ""


def checked_label(value: Any, longest: int = _LONGEST_NAME) -> str:
    if not isinstance(value, str) or len(label := composed(tidy(value))) > longest:
        raise ValueError(f"must be a text of up to {longest} characters")
    return "".join(" " if c < " " or "\x7f" <= c <= "\x9f" else c for c in label)


def checked_tags(value: Any) -> list[str]:
    """
    >>> checked_tags("legal, R&D"), checked_tags(["legal", "legal"])
    (['legal', 'R&D'], ['legal'])
    """
    tags = (tag for text in _some(value) for tag in text.split(","))
    return _few([*filter(None, dict.fromkeys(checked_label(tag, _LONGEST_TAG) for tag in tags))])


def _some(value: Any) -> list[str]:
    return [] if value in ("", []) else _few(strings(value))


def _few(values: list[Any]) -> list[Any]:
    if len(values) > _MOST:
        raise ValueError(f"has more than {_MOST} values")
    return values


def _selectors(value: Any) -> list[str]:
    if selectors := _some(value):
        checked_selector(selectors)
    return selectors


def _patterns(value: Any) -> list[str]:
    return [checked_pattern(each).source for each in _some(value)]


def _rule_tables(value: Any) -> list[dict[str, Any]]:
    """Each with a name of its own."""
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise ValueError("each begins with [[watch.rule]]")
    named: dict[str, dict[str, Any]] = {}
    for table in _few(value):
        if "url" in table:
            raise ValueError("a watch's rule is for its own pages, and takes no url")
        name = checked_rule({"name": _default_name(table)} | table).name
        if name in named and "name" in table:
            raise ValueError(f"another rule is named {name!r}")
        while name in named:
            name = f"{name[:90]} {len(named) + 1}"
        named[name] = table | {"name": name}
    return [*named.values()]


def _default_name(table: Mapping[str, Any]) -> str:
    key = next((key for key in Rule._fields[::-1] if key in table), "rule")
    with suppress(ValueError):
        return checked_name(f"{key} {table.get(key, '')}".strip())
    return key


def _url(value: Any) -> str:
    return checked_label(value, MAX_URL_LENGTH)


def checked_flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be true or false")
    return value


# What users write. Each reader gives the value in its plain form.
READERS: dict[str, Callable[[Any], Any]] = {
    "name": checked_label,
    "tags": checked_tags,
    "only": _selectors,
    "ignore": _selectors,
    "ignore_text": _patterns,
    "rule": _rule_tables,
}
_OF_EVENTS = READERS | {"section": _url, "added": checked_flag, "removed": checked_flag}


def stored_form(watch: Mapping[str, Any]) -> bytes:
    """Of an event's `watch`, without the keys that say nothing to us."""
    known = {key: value for key, value in watch.items() if key in _OF_EVENTS and value}
    if not known:
        return b""
    stored = orjson.dumps(known, str, orjson.OPT_SORT_KEYS | orjson.OPT_NON_STR_KEYS)
    return stored if len(stored) <= _MOST_BYTES else b"null"


@lru_cache(maxsize=4096)
def settings_of(stored: bytes) -> WatchSettings:
    """A key with a mistake is left out, so that no fetch is lost for it."""
    if (given := orjson.loads(stored or b"{}")) is None:
        return WatchSettings(problem=f"its settings have over {_MOST_BYTES:,} bytes")
    fields, problem = dict[str, Any](), ""
    for key, value in given.items():
        try:
            fields |= checked_fields({key: value}, _OF_EVENTS)
        except BadField as error:
            problem = problem or f"{error!s:.200}"
    rules = [checked_rule(table)._replace(of_watch="rule") for table in fields.get("rule", ())]
    if only := fields.get("only"):
        rules.append(Rule("only", (), "never", checked_selector(only), of_watch="only"))
    ignoring = Rule("ignore", (), "never", of_watch="ignore")
    if ignore := fields.get("ignore"):
        rules.append(ignoring._replace(selector=checked_selector(ignore)))
    rules += (ignoring._replace(text=checked_pattern(t)) for t in fields.get("ignore_text", ()))
    return WatchSettings(
        fields.get("name"),
        tuple(fields.get("tags", ())),
        tuple(rules),
        fields.get("section"),
        fields.get("added", False),
        fields.get("removed", False),
        problem,
    )
