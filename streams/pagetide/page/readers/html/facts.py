"""Facts that a page declares without showing them: schema.org's, and where it redirects to."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import turbohtml
from turbohtml import Element

from pagetide.page.readers.json_paths import Location
from pagetide.page.text import mended, tidy

MOST_FACTS = 1000
_PRICES = ("price", "lowPrice", "highPrice")
_PROPERTIES = (*_PRICES, "priceCurrency", "availability", "softwareVersion", "version")
DECLARING = 'script[type*="ld+json" i], meta[http-equiv=refresh i], ' + ", ".join(
    f"[itemprop~={name}]" for name in _PROPERTIES
)
# This one is far quicker to try on every element.
_MAY_DECLARE = "script[type], meta[http-equiv], [itemprop]"
_NAME = "[itemprop~=name]"
_MENTIONS = re.compile("rice|availability|ersion")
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


def find_facts(tree: turbohtml.Document) -> list[tuple[Fact, Declaration]]:
    """The tree must be as it was served."""
    paths: dict[Element, str] = {}
    found = (
        (Fact(tidy(text)[:_LONGEST], tidy(owner)[:_LONGEST], _path(element, paths)), origin)
        for element in tree.select(_MAY_DECLARE)
        if element.matches(DECLARING)
        for text, owner, origin in _declared_by(element)
    )
    return list(islice(found, MOST_FACTS))


def _declared_by(element: Element) -> _Declared:
    if element.tag == "script":
        yield from _json_ld(element)
    elif element.attr("itemprop"):
        yield from _microdata(element)
    elif refresh := _REFRESH.match(element.attr("content") or "", 0, _LONGEST):
        yield f"redirects to: {refresh[1]}", "", Declaration(element)


def _json_ld(script: Element) -> _Declared:
    if not _MENTIONS.search(text := script.text):
        return
    try:
        # Pages wrap it in comments or CDATA marks, and leave line breaks and commas in it.
        text = _LAST_COMMA.sub("", text)
        start = _JSON_START.search(text)
        decoder = json.JSONDecoder(strict=False, parse_float=str, parse_int=str)
        whole = decoder.raw_decode(text, start.start() if start else 0)[0]
    except (ValueError, RecursionError):
        return
    stack: list[tuple[Any, str, Location]] = [(whole, "", ())]
    while stack:
        value, owner, location = stack.pop()
        if isinstance(value, dict):
            said = {key: mended(item) for key, item in value.items() if isinstance(item, str)}
            said |= _availability(value.get("availability"))
            owner = said.get("name") or _with_sku(owner, said)
            for name, text in _texts(said):
                yield text, owner, Declaration(script, whole, (*location, name))
        if isinstance(value, dict | list):
            members = list(value.items() if isinstance(value, dict) else enumerate(value))
            inner = ((k, item) for k, item in reversed(members) if isinstance(item, dict | list))
            stack += ((item, owner, (*location, key)) for key, item in inner)


def _texts(said: dict[str, str]) -> Iterator[tuple[str, str]]:
    has_price = any(name in said for name in _PRICES)
    for name in _PROPERTIES:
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


def _microdata(element: Element) -> _Declared:
    """What an element shows as text is read with the page's text. The availability that it
    declares may be another."""
    text = element.text.strip()
    has_term = element.attr("itemprop") == "availability" and {"content", "href"} & {*element.attrs}
    if text and not has_term and not element.closest("[hidden],[style*=none i]"):
        return
    value = element.attr("content") or element.attr("href") or text
    scopes = (e for e in element.ancestors if isinstance(e, Element) and "itemscope" in e.attrs)
    name = next((n for e in islice(scopes, 2) if (n := e.select_one(_NAME)) is not None), None)
    owner = "" if name is None else name.attr("content") or name.text
    said = dict.fromkeys((element.attr("itemprop") or "").split() if value else (), value)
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
