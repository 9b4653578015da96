"""Parsing HTML, and cutting it down to the part that a reader can see."""

import re
from typing import NamedTuple

import msgspec
import turbohtml
from turbohtml import Element, Text
from xxhash import xxh3_64_intdigest

from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_ELEMENTS
from pagetide.page.text import tidy

IMAGE_TAGS = frozenset({"img", "video", "audio", "source", "embed", "input"})

# Whole kinds of element go, so the position of any other among its kind stays true.
_NEVER_SHOWN = (
    "script,style,template,noscript,noembed,noframes,iframe,datalist,title,meta,link,base,param,"
    "desc,defs,metadata,symbol,path,use,circle,rect,line,polygon,polyline,ellipse"
)
_HIDING_STYLE = re.compile(r"(?:^|;)\s*display\s*:\s*none\s*(?:!\s*important\s*)?(?:;|$)", re.I)
# The visible attributes that belong to no block of text.
_EXTRAS = {"option": "value", "ol": "type", "li": "type", "font": "size", "object": "standby"}
_EXTRAS |= {"applet": "alt", "path": "d"}


# Text, or an element's tag and its number of children.
Token = str | tuple[str, int]


class Document(NamedTuple):
    """A page's body, flattened in document order."""

    body: Element
    title: str | None
    tokens: list[Token]
    links: list[str | None]
    images: list[tuple[str, str] | None]
    extras: int
    base: str | None

    @property
    def fingerprint(self) -> int:
        """Two documents with the same one look the same and have the same tree. It costs a
        fraction of reading the blocks, and most fetches stop here."""
        return _hash(self[1:])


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


def flatten(tree: turbohtml.Document) -> Document:
    """Strip `tree` of all that is not shown, and flatten the rest."""
    title = title_of(tree)
    head, body = tree.find("head"), tree.find("body") or Element("body")
    base = head.select_one("base[href]") if head else None
    _unfold(body)
    for element in body.select("[hidden],[style*=none i]"):
        if _is_hidden(element):
            element.clear()
            element.attrs.clear()
    extras = [element.attr(_EXTRAS[element.tag]) for element in body.iter_elements(_EXTRAS)]
    body.remove(_NEVER_SHOWN)
    tokens = _tokens(body)
    if len(tokens) > MAX_ELEMENTS and sum(1 for _ in body.iter_elements()) > MAX_ELEMENTS:
        raise BadInput("too_complex", f"the page has over {MAX_ELEMENTS} elements")
    links = [element.attr("href") for element in body.iter_elements("a")]
    images = [_image(element) for element in body.iter_elements(IMAGE_TAGS)]
    href = base.attr("href") if base else None
    return Document(body, title, tokens, links, images, _hash(list(filter(None, extras))), href)


def _tokens(body: Element) -> list[Token]:
    text, element = Text, Element  # local names are quicker, and this runs for every node
    return [
        node.data if type(node) is text else (node.tag, len(node)) if type(node) is element else ""
        for node in body.descendants
    ]


def _hash(value: object) -> int:
    return xxh3_64_intdigest(msgspec.msgpack.encode(value))


def _unfold(body: Element) -> None:
    """Bring out the text that a reader sees but no text node holds."""
    for element in list(body.iter_elements(("template", "input"))):
        if element.tag == "template":
            if element.attr("shadowrootmode") and len(element):
                element.insert_before(*element[0].children)
        elif (element.attr("type") or "").lower() in ("submit", "button") and not _is_hidden(
            element
        ):
            element.insert_after(Text(f" {element.attr('value') or ''} "))


def _is_hidden(element: Element) -> bool:
    if "hidden" in element.attrs:
        return element.attr("hidden") != "until-found"
    return _HIDING_STYLE.search(element.attr("style") or "") is not None


def _image(element: Element) -> tuple[str, str] | None:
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
