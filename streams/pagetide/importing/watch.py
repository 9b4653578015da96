"""One watch on its way from another tool, with a note on each thing that does not come along."""

import base64
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from pagetide.fetching.watches.lists import page_url
from pagetide.fetching.watches.watch import checked_watch
from pagetide.model.toml_tables import as_toml

_ORDER = "url name tags every only ignore ignore_text render paused headers".split()
# Jinja's, or what a watch file would take for a variable.
_TEMPLATE = re.compile(r"\{[{%]|\$\{\w+\}")


class ImportedWatch:
    """It takes only what a watch file may hold. With no `url` in its `table` it is left out."""

    def __init__(self, address: str) -> None:
        self.address = address
        self.table: dict[str, Any] = {}
        self.rules: list[dict[str, Any]] = []
        self.notes: list[str] = []

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def set_url(self, url: str) -> bool:
        """A password in it becomes a header."""
        try:
            parts = urlsplit(url := url.strip())
            login, has_login, host = parts.netloc.rpartition("@")
        except ValueError:
            login = has_login = host = ""
        self.address = url = url.replace(f"{login}@{host}", host, 1) if has_login else url
        if problem := _problem_with({"url": url}):
            self.note(f"left out: {problem}")
            return False
        self.table["url"] = url
        if has_login:
            user, _, password = map(unquote, login.partition(":"))
            secret = base64.b64encode(f"{user}:{password}".encode()).decode()
            self.add_headers({"Authorization": f"Basic {secret}"})
        return True

    def set(self, key: str, value: object) -> None:
        if value and self._takes(f"{key} {value!r}", {key: value}):
            self.table[key] = value

    def add(self, key: str, values: Iterable[str]) -> None:
        known = self.table.get(key, [])
        if not (new := [each for each in dict.fromkeys(values) if each not in known]):
            return
        if not _problem_with({key: known + new}):
            self.table[key] = known + new
        elif len(new) == 1:
            self._takes(f"{key} {new[0]!r}", {key: known + new})
        else:
            for value in new:
                self.add(key, [value])

    def narrow(self, selectors: Mapping[str, str | None]) -> None:
        """By how the tool spelled them. With only some, the others' changes would be lost."""
        for source, selector in selectors.items():
            problem = _problem_with({"only": [selector]}) if selector else "it has no equivalent"
            if problem:
                self.note(
                    f"the whole page is watched, for want of the filter {source!r}: {problem}"
                )
                return
        self.set("only", [*dict.fromkeys(selectors.values())])

    def add_headers(self, headers: Mapping[str, object]) -> None:
        """Each takes the place of an earlier one of its name. A note never shows a value."""
        for name, value in ((str(name), str(value)) for name, value in headers.items()):
            if _TEMPLATE.search(value) or _problem_with({"headers": {name: value}}):
                self.note(f"the header {name!r} is not converted: it can't be sent as it stands")
                continue
            earlier = self.table.get("headers", {}).items()
            others = {key: text for key, text in earlier if key.lower() != name.lower()}
            self.table["headers"] = others | {name: value}

    def add_rule(self, what: str, **rule: object) -> None:
        if rule not in self.rules and self._takes(what, {"rule": [*self.rules, rule]}):
            self.rules.append(rule)

    def pause_unless_get(self, method: object, has_body: bool) -> None:
        if (name := str(method or ("POST" if has_body else "GET")).upper()) != "GET" or has_body:
            self.table["paused"] = True
            body = " with a body" * has_body
            self.note(f"paused: it needs a {name} request{body}, and pagetide sends plain GETs")

    def toml(self) -> str:
        if "url" not in self.table:
            return "".join(_comment(f"{self.address}: {note}") for note in self.notes)
        keys = {key: self.table[key] for key in _ORDER if key in self.table}
        rules = (f"[[watch.rule]]\n{_lines(rule)}" for rule in self.rules)
        return "".join([*map(_comment, self.notes), f"[[watch]]\n{_lines(keys)}", *rules])

    def _takes(self, what: str, keys: dict[str, Any]) -> bool:
        if problem := _problem_with(keys):
            self.note(f"{what} is not converted: {problem}")
        return not problem


@dataclass
class ImportedList:
    """`notes` are about all of its watches, or about its files."""

    tool: str
    watches: list[ImportedWatch] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def toml(self) -> str:
        top = "".join(map(_comment, [f"Imported from {self.tool}.", *self.notes]))
        return "\n".join([top, *(watch.toml() for watch in self.watches)])


def texts(value: object) -> list[str]:
    """A setting that is a list of texts, or in older files one text."""
    values = value if isinstance(value, list) else [value] if value else []
    return [text for each in values if each is not None and (text := str(each).strip())]


def _problem_with(keys: dict[str, Any]) -> str | None:
    """Why a watch file may not hold these."""
    try:
        if "url" in keys:
            page_url(keys["url"])
        else:
            checked_watch(keys)
    except ValueError as error:
        return re.sub(f"^(?:{'|'.join(keys)}): ", "", str(error))
    return None


def _lines(table: Mapping[str, object]) -> str:
    return "".join(f"{key} = {as_toml(value)}\n" for key, value in table.items())


def _comment(text: str) -> str:
    return f"# {''.join(c if c.isprintable() else ' ' for c in text)}\n"
