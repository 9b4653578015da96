"""Parsing HTML, and cutting it down to the part that a reader can see."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import msgspec
import turbohtml
from turbohtml import Element, Text
from xxhash import xxh3_64_intdigest

from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_ELEMENTS
from pagetide.page import kernel
from pagetide.page.readers.html.facts import Declaration, Fact, find_facts
from pagetide.page.readers.html.folds import is_folded, opened_ids
from pagetide.page.snapshot import BODY, EMBEDS, PARSER_VERSION
from pagetide.page.text import tidy
from pagetide.page.traits import DISABLED, STRUCK

IMAGE_TAGS = frozenset({"img", "video", "audio", "source", "embed", "input", *EMBEDS})

# Whole kinds of element go, so the position of any other among its kind stays true.
_NEVER_SHOWN = (
    "script,style,template,noscript,noembed,noframes,datalist,title,meta,link,base,param,"
    "desc,defs,metadata,symbol,path,use,circle,rect,line,polygon,polyline,ellipse"
)
_HIDING_STYLE = re.compile(r"(?:^|;)\s*display\s*:\s*none\s*(?:!\s*important\s*)?(?:;|$)", re.I)
_STRIKING_STYLE = re.compile(r"text-decoration(?:-line)?\s*:[^;]{0,80}line-through", re.IGNORECASE)
_WITH_STATE = "[disabled],[aria-disabled=true i],[style*=line-through i]"
_NO_SIZE = re.compile(r"[01](?:px)?")
_UNSEEN_STYLE = re.compile(
    r"(?<![\w-])(?:width|height)\s*:\s*[01](?:px)?\s*(?:[;!]|$)|visibility\s*:\s*hidden", re.I
)
# The visible attributes that belong to no block of text.
_EXTRAS = {"option": "value", "ol": "type", "li": "type", "font": "size", "object": "standby"}
_EXTRAS |= {"applet": "alt", "path": "d"}
# Visible by being there, whatever their attributes.
_BARE_EXTRAS = ("area", "basefont")


# Text, or an element's tag and its number of children.
Token = str | tuple[str, int]


@dataclass
class Document:
    """A page's body, with only what is shown. `states` has the formats that attributes give, by
    node, and `origins` where each fact is declared."""

    body: Element
    origins: list[Declaration]
    title: str | None
    links: list[str | None]
    images: list[tuple[str, str] | None]
    extras: int
    base: str | None
    states: dict[int, str]
    facts: list[Fact]
    parser: int

    @cached_property
    def tokens(self) -> list[Token]:
        """The body's nodes in document order."""
        text, element = Text, Element  # local names are quicker, and this runs for every node
        return [
            n.data if type(n) is text else (n.tag, len(n)) if type(n) is element else ""
            for n in self.body.descendants
        ]

    @property
    def spans(self) -> dict[int, tuple[int, int]]:
        cells = {
            cell: span
            for cell in self.body.select("[colspan],[rowspan]")
            if (span := (_span(cell, "colspan"), _span(cell, "rowspan"))) != (1, 1)
        }
        elements = enumerate(self.body.iter_elements(), BODY + 1) if cells else ()
        return {node: cells[element] for node, element in elements if element in cells}

    @property
    def fingerprint(self) -> int:
        """Two documents with the same one look the same and have the same tree. It costs a
        fraction of reading the blocks, and most fetches stop here."""
        compiled = kernel.compiled
        tokens = msgspec.Raw(compiled.packed_tokens(self.body)) if compiled else self.tokens
        first = self.title, tokens, self.links, self.images, self.extras, self.base
        return _hash((*first, self.states, self.facts, self.parser) if self.parser > 1 else first)


def parse(body: str | bytes, encoding: str | None) -> turbohtml.Document:
    if isinstance(body, str):
        body, encoding = body.removeprefix("\ufeff"), None
    return turbohtml.parse(
        body,
        encoding=encoding,
        detect_encoding=True,
        positions=False,
        scripting=True,
        allow_declarative_shadow_roots=False,
    )


def title_of(tree: turbohtml.Document) -> str | None:
    for element in tree.iter_elements("title"):
        if element.namespace is turbohtml.Namespace.HTML:
            return tidy(element.text)
    return None


def flatten(
    tree: turbohtml.Document,
    parser: int = PARSER_VERSION,
    *,
    with_facts: bool = True,
    more_facts: Sequence[tuple[Fact, Declaration]] = (),
) -> Document:
    """Strip `tree` of all that is not shown, and gather what its attributes show."""
    title = title_of(tree)
    declared = [*find_facts(tree, parser), *more_facts] if with_facts and parser > 1 else []
    head, body = tree.find("head"), tree.find("body") or Element("body")
    base = head.select_one("base[href]") if head else None
    _unfold(body, parser)
    hidden = list(filter(_is_hidden, body.select("[hidden],[style*=none i]")))
    ids = opened_ids(body) if hidden and parser > 2 else None
    for element in hidden:
        if ids is None or not is_folded(element, ids):
            element.clear()
            element.attrs.clear()
    extras = [element.attr(_EXTRAS[element.tag]) for element in body.iter_elements(_EXTRAS)]
    body.remove(_NEVER_SHOWN if parser > 1 else f"{_NEVER_SHOWN},iframe")
    for frame in list(body.iter_elements("iframe")):
        frame.clear()
    if parser > 1:
        extras += [element.tag for element in tree.iter_elements(_BARE_EXTRAS)]
    if next(islice(body.iter_elements(), MAX_ELEMENTS, None), None) is not None:
        raise BadInput("too_complex", f"the page has over {MAX_ELEMENTS} elements")
    links = [element.attr("href") for element in body.iter_elements("a")]
    images = [_image(element, parser) for element in body.iter_elements(IMAGE_TAGS)]
    href = base.attr("href") if base else None
    return Document(
        body,
        [origin for _, origin in declared],
        title,
        links,
        images,
        _hash(list(filter(None, extras))),
        href,
        _states(body) if parser > 1 else {},
        [fact for fact, _ in declared],
        parser,
    )


def _states(body: Element) -> dict[int, str]:
    """Text that is struck out by a style, or belongs to a disabled control."""
    if not (elements := body.select(_WITH_STATE)):
        return {}
    nodes = {element: node for node, element in enumerate(body.iter_elements(), BODY + 1)}
    states = {nodes[element]: letters for element in elements if (letters := _state(element))}
    # A radio button or a checkbox has its words in a label.
    labels = {label.attr("for"): label for label in body.select("label[for]")}
    for element in elements:
        if element.tag == "input" and DISABLED in states.get(nodes[element], ""):
            label = labels.get(element.attr("id") or " ") or element.closest("label")
            if label is not None:
                states[nodes[label]] = states.get(nodes[label], "") + DISABLED
    return states


def _state(element: Element) -> str:
    is_struck = _STRIKING_STYLE.search(element.attr("style") or "") is not None
    is_off = "disabled" in element.attrs or (element.attr("aria-disabled") or "").lower() == "true"
    return STRUCK * is_struck + DISABLED * is_off


def _span(cell: Element, name: str) -> int:
    value = (cell.attr(name) or "").strip()
    return max(int(value), 1) if len(value) < 5 and value.isdecimal() else 1


def _hash(value: object) -> int:
    return xxh3_64_intdigest(msgspec.msgpack.encode(value))


def _unfold(body: Element, parser: int) -> None:
    """Bring out the text that a reader sees but no text node holds."""
    for element in list(body.iter_elements(("template", "input"))):
        if element.tag == "template":
            if element.attr("shadowrootmode") and len(element):
                element.insert_before(*element[0].children)
        elif (element.attr("type") or "").lower() in ("submit", "button") and not _is_hidden(
            element
        ):
            label = Text(f" {element.attr('value') or ''} ")
            if parser > 1:
                element.append(label)  # inside, to share its state
            else:
                element.insert_after(label)


def _is_hidden(element: Element) -> bool:
    if "hidden" in element.attrs:
        return element.attr("hidden") != "until-found"
    return _HIDING_STYLE.search(element.attr("style") or "") is not None


def _embedded(element: Element) -> tuple[str, str] | None:
    source = element.attr("data-src") or element.attr("src") or element.attr("data") or ""
    sizes = (element.attr("width") or "", element.attr("height") or "")
    is_unseen = any(map(_NO_SIZE.fullmatch, sizes)) or _UNSEEN_STYLE.search(
        element.attr("style") or ""
    )
    if is_unseen or not source or source.startswith(("about:", "javascript:", "blob:", "data:")):
        return None
    return source, element.attr("title") or ""


def _image(element: Element, parser: int) -> tuple[str, str] | None:
    if element.tag in EMBEDS:
        return _embedded(element) if parser > 1 else None
    source = element.attr("src")
    if not source or source.startswith("data:"):
        # A lazy image keeps its real source aside until it scrolls into view.
        source = element.attr("data-src") or element.attr("srcset") or source
    if poster := element.attr("poster"):
        source = f"{source or ''} {poster}"
    alt = element.attr("alt")
    if not source and not alt:
        return None
    if source and source.startswith("data:"):
        source = f"data:{xxh3_64_intdigest(source.encode()):x}"
    return source or "", alt or ""
