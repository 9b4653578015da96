"""Facts that a page declares without showing them: schema.org's, and where it redirects to."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import turbohtml
from turbohtml import Element

from pagetide.page.readers.html.script_data import ScriptData
from pagetide.page.readers.json_paths import Location
from pagetide.page.text import mended, tidy

MOST_FACTS = 1000
_PRICES = ("price", "lowPrice", "highPrice")
_PROPERTIES = (*_PRICES, "priceCurrency", "availability", "softwareVersion", "version")
DECLARING = "script, meta[http-equiv=refresh i], " + ", ".join(
    f'[itemprop~={name}], [itemprop~="schema:{name}"], [property~="schema:{name}"]'
    for name in _PROPERTIES
)
_DECLARING = DECLARING.replace("script,", 'script[type*="ld+json" i],')
# This one is far quicker to try on every element.
_MAY_DECLARE = 'script[type], meta[http-equiv], [itemprop], [property^="schema:"]'
# Of job postings and events, from parser version 3 on.
_OF_POSTINGS = ("title", "validThrough", "employmentType", "baseSalary")
_OF_EVENTS = ("startDate", "endDate", "eventStatus")
_OF_AN_AMOUNT = ("@value", "value", "minValue", "maxValue", "currency", "unitText")
_NAME = "[itemprop~=name]"
_MENTIONS = re.compile("rice|availability|ersion|JobPosting|startDate")
_JSON_START = re.compile(r"\{|(?<!CDATA)\[\s*\{")
_LAST_COMMA = re.compile(r",(?=\s*[}\]])")
_VOCABULARY = re.compile(r"^(?:https?://schema\.org/|schema:)")
_REFRESH = re.compile(r"\s*[\d.]*\s*[;,]\s*(?:url\s*=\s*)?[\"']?([^\"']+)", re.IGNORECASE)
_LONGEST = 2000


class Fact(NamedTuple):
    """`text` is such as "price: 34.00 USD", and `owner` the name of what it is said of. `path`
    selects the element that declares it."""

    text: str
    owner: str
    path: str


class Declaration(NamedTuple):
    """The element that declares a fact, what it declares as JSON, and the fact's place in that."""

    element: Element
    value: Any = None
    location: Location = ()


_Declared = Iterator[tuple[str, str, Declaration]]


def find_facts(tree: turbohtml.Document, parser: int) -> list[tuple[Fact, Declaration]]:
    """The tree must be as it was served."""
    paths: dict[Element, str] = {}
    declaring = [element for element in tree.select(_MAY_DECLARE) if element.matches(_DECLARING)]
    if parser > 2 and any(element.tag != "script" for element in declaring):
        # Their code is no part of the text of an element around them.
        for element in {*tree.iter_elements(("script", "style"))}.difference(declaring):
            element.clear()
    found = (
        (Fact(tidy(text)[:_LONGEST], tidy(owner)[:_LONGEST], _path(element, paths)), origin)
        for element in declaring
        for text, owner, origin in _declared_by(element, parser > 2)
    )
    return list(islice(found, MOST_FACTS))


def facts_in(
    data: list[ScriptData], find: Callable[[Any], set[Location]]
) -> list[tuple[Fact, Declaration]]:
    """The values at and under the locations that are found in the data of scripts."""
    paths: dict[Element, str] = {}
    found = (
        (
            Fact(tidy(text)[:_LONGEST], tidy(owner)[:_LONGEST], _path(script, paths)),
            Declaration(script, value, at),
        )
        for script, _, value in data
        if (wanted := find(value))
        for text, owner, at in _values_at(value, wanted)
    )
    return list(islice(found, MOST_FACTS))


def _values_at(whole: Any, wanted: set[Location]) -> Iterator[tuple[str, str, Location]]:
    above = {location[:length] for location in wanted for length in range(len(location))}
    stack: list[tuple[Any, str, Location, bool]] = [(whole, "", (), () in wanted)]
    while stack:
        value, owner, location, is_wanted = stack.pop()
        if isinstance(value, dict):
            names = (value.get(key) for key in ("name", "title"))
            owner = next((name for name in names if isinstance(name, str)), owner)
        if isinstance(value, dict | list):
            for key, item in reversed(
                list(value.items() if isinstance(value, dict) else enumerate(value))
            ):
                if (is_inside := is_wanted or (*location, key) in wanted) or (
                    *location,
                    key,
                ) in above:
                    stack.append((item, owner, (*location, key), is_inside))
        elif is_wanted:
            name = next((key for key in reversed(location) if isinstance(key, str)), "value")
            shown = value if isinstance(value, str) else json.dumps(value)
            yield mended(f"{name}: {shown}"), mended(owner), location


def _declared_by(element: Element, is_current: bool) -> _Declared:
    if element.tag == "script":
        yield from _json_ld(element, is_current)
    elif element.attr("itemprop") or element.attr("property"):
        yield from _microdata(element, is_current)
    elif refresh := _REFRESH.match(element.attr("content") or "", 0, _LONGEST):
        yield f"redirects to: {refresh[1]}", "", Declaration(element)


def _json_ld(script: Element, is_current: bool) -> _Declared:
    if not _MENTIONS.search(text := script.text):
        return
    try:
        # Pages wrap it in comments or CDATA marks, and leave line breaks and commas in it.
        text = _LAST_COMMA.sub("", text)
        start = _JSON_START.search(text)
        decoder = json.JSONDecoder(strict=False, parse_float=_Spelt, parse_int=_Spelt)
        whole = decoder.raw_decode(text, start.start() if start else 0)[0]
    except (ValueError, RecursionError):
        return
    stack: list[tuple[Any, str, Location]] = [(whole, "", ())]
    while stack:
        value, owner, location = stack.pop()
        if isinstance(value, dict):
            keys = {_VOCABULARY.sub("", key) if is_current else key: key for key in value}
            said = {
                name: t
                for name, key in keys.items()
                if (t := _said(value[key], is_current)) is not None
            }
            said |= _availability(value.get(keys.get("availability")))
            kind = str(value.get("@type")) if is_current else ""
            more = (
                _OF_POSTINGS
                if "JobPosting" in kind
                else _OF_EVENTS
                if is_current and "startDate" in said
                else ()
            )
            owner = said.get("name") or (more and said.get("title")) or _with_sku(owner, said)
            for name, text in _texts(said, more):
                yield text, owner, Declaration(script, whole, (*location, keys[name]))
                # A price in quotes is a number to a JSONPath too.
                if name in _PRICES and isinstance(value[keys[name]], str):
                    with suppress(ValueError):
                        value[keys[name]] = _Spelt(said[name])
        if isinstance(value, dict | list):
            members = list(value.items() if isinstance(value, dict) else enumerate(value))
            inner = ((k, item) for k, item in reversed(members) if isinstance(item, dict | list))
            stack += ((item, owner, (*location, key)) for key, item in inner)


class _Spelt(float):
    """A number that keeps its spelling, and equals that too."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __eq__(self, other: object) -> bool:
        return other == self.text or super().__eq__(other) is True

    __hash__ = float.__hash__


def _said(value: Any, may_be_wrapped: bool, depth: int = 0) -> str | None:
    """A value may stand in a list, under "@value", or in an amount with its bounds and unit."""
    if isinstance(value, str | _Spelt):
        return mended(value) if isinstance(value, str) else value.text
    if isinstance(value, dict):
        value = [value[key] for key in _OF_AN_AMOUNT if key in value]
    if not may_be_wrapped or not isinstance(value, list) or depth > 2:
        return None
    return " ".join(filter(None, (_said(each, True, depth + 1) for each in value[:20]))) or None


def _texts(said: dict[str, str], more: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    has_price = any(name in said for name in _PRICES)
    for name in (*_PROPERTIES, *more):
        if name in _PRICES and name in said:
            yield name, f"{name}: {said[name]} {said.get('priceCurrency', '')}"
        elif name in said and not (name == "priceCurrency" and has_price):
            yield name, f"{name}: {_VOCABULARY.sub('', said[name])}"


def _availability(value: object) -> dict[str, str]:
    """It may also be written as a list, or as a reference."""
    listed = value if isinstance(value, list) else [value]
    terms = (term.get("@id") if isinstance(term, dict) else term for term in listed)
    said = " ".join(_VOCABULARY.sub("", mended(term)) for term in terms if isinstance(term, str))
    return {"availability": said} if said else {}


def _with_sku(owner: str, said: dict[str, str]) -> str:
    """The variants of a product often have no other name."""
    return f"{owner} {said['sku']}" if "sku" in said else owner


def _microdata(element: Element, is_current: bool) -> _Declared:
    """What an element shows as text is read with the page's text. The availability that it
    declares may be another."""
    text = element.text.strip()
    names = (element.attr("itemprop") or "").split()
    machine = None
    if is_current:
        names = [
            _VOCABULARY.sub("", name) for name in names or (element.attr("property") or "").split()
        ]
        machine = element.attr("value") if element.tag in ("data", "meter") else None
    has_term = machine or (names == ["availability"] and {"content", "href"} & {*element.attrs})
    if text and not has_term and not element.closest("[hidden],[style*=none i]"):
        return
    value = machine or element.attr("content") or element.attr("href") or text
    scopes = (e for e in element.ancestors if isinstance(e, Element) and "itemscope" in e.attrs)
    name = next((n for e in islice(scopes, 2) if (n := e.select_one(_NAME)) is not None), None)
    owner = "" if name is None else name.attr("content") or name.text
    said = dict.fromkeys(names if value else (), value)
    yield from ((text, owner, Declaration(element, said, (key,))) for key, text in _texts(said))


def _path(element: Element, known: dict[Element, str]) -> str:
    """The steps of all of an element's siblings are worked out together."""
    steps = []
    while isinstance(parent := element.parent, Element):
        if element not in known:
            alike = [c for c in parent.children if isinstance(c, Element) and c.tag == element.tag]
            for number, child in enumerate(alike, 1):
                known[child] = child.tag + (f":nth-of-type({number})" if len(alike) > 1 else "")
        steps.append(known[element])
        element = parent
    return " > ".join(reversed(steps))
