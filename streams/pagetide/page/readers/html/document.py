"""Parsing HTML, and cutting it down to the part that a reader can see."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
import turbohtml
from turbohtml import Element, Text
from xxhash import xxh3_64_intdigest

from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_ELEMENTS, MAX_READ_CHARACTERS
from pagetide.page.readers.builder import too_much_text
from pagetide.page.readers.html.cut import IMAGE_TAGS, STATE, VOID_TAGS, Columns, cut
from pagetide.page.readers.html.facts import Declaration, Fact, find_facts
from pagetide.page.readers.html.folds import is_folded, opened_ids
from pagetide.page.snapshot import EMBEDS, PARSER_VERSION
from pagetide.page.text import tidy
from pagetide.page.traits import DISABLED, STRUCK

# Whole kinds of element go, so the position of any other among its kind stays true.
_NEVER_SHOWN = (
    "script,style,template,noscript,noembed,noframes,datalist,title,meta,link,base,param,"
    "desc,defs,metadata,symbol,path,use,circle,rect,line,polygon,polyline,ellipse"
)
_HIDING_STYLE = re.compile(r"(?:^|;)\s*display\s*:\s*none\s*(?:!\s*important\s*)?(?:;|$)", re.I)
_STRIKING_STYLE = re.compile(r"text-decoration(?:-line)?\s*:[^;]{0,80}line-through", re.IGNORECASE)
_WITH_STATE = f"[disabled],[aria-disabled=true i],[style*=line-through i],[{STATE}]"
_ODD_PICTURES = 'iframe,object,[poster],[src^="data:"],[data-src^="data:"],[srcset^="data:"]'
_NO_SIZE = re.compile(r"[01](?:px)?")
_UNSEEN_STYLE = re.compile(
    r"(?<![\w-])(?:width|height)\s*:\s*[01](?:px)?\s*(?:[;!]|$)|visibility\s*:\s*hidden", re.I
)
# The visible attributes that belong to no block of text.
_EXTRAS = {"option": "value", "ol": "type", "li": "type", "font": "size", "object": "standby"}
_EXTRAS |= {"applet": "alt", "path": "d"}
_WITH_EXTRAS = ",".join(f"{tag}[{name}]" for tag, name in _EXTRAS.items())
# Visible by being there, whatever their attributes.
_BARE_EXTRAS = ("area", "basefont")


@dataclass
class Document:
    """A page's body with only what is shown, as a tree and as columns. `origins` has where each
    fact is declared."""

    body: Element
    columns: Columns
    origins: list[Declaration]
    title: str | None
    extras: int
    base: str | None
    facts: list[Fact]

    @property
    def fingerprint(self) -> int:
        """Two documents with the same one look the same and have the same tree."""
        shown = self.columns._replace(name_numbers=b"", names=b"")
        return _hash((shown, self.title, self.extras, self.base, self.facts))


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
    """Strip `tree` of all that is not shown, and cut the rest into columns."""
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
    extras = [element.attr(_EXTRAS[element.tag]) for element in body.select(_WITH_EXTRAS)]
    body.remove(_NEVER_SHOWN if parser > 1 else f"{_NEVER_SHOWN},iframe")
    _settle_pictures(body, parser)
    if parser > 1:
        extras += [element.tag for element in tree.iter_elements(_BARE_EXTRAS)]
    _mark_states(body, parser)
    columns = cut(_markup(body), bool(title), parser > 1)
    if len(columns.parents) > 4 * MAX_ELEMENTS:
        raise BadInput("too_complex", f"the page has over {MAX_ELEMENTS} elements")
    return Document(
        body,
        columns,
        [origin for _, origin in declared],
        title,
        _hash(list(filter(None, extras))),
        base.attr("href") if base else None,
        [fact for fact, _ in declared],
    )


def _markup(body: Element) -> bytes:
    """In the regular form that `cut` needs."""
    irregular = list(body.iter_elements(("xmp", "plaintext", "input")))
    # In SVG and MathML, a tag that is void in HTML is an element like any other.
    drawings = body.iter_elements(("svg", "math"))
    if any(next(each.iter_elements(VOID_TAGS), None) is not None for each in drawings):
        irregular += body.iter_elements(VOID_TAGS)
    for element in irregular:
        element.tag = f"_{element.tag.removeprefix('_')}"
    # The parser may copy an element many times, so the markup can be far longer than the page.
    markup = bytearray()
    for piece in body.serialize_iter(inner=True):
        markup += piece.encode()
        if len(markup) > 2 * MAX_READ_CHARACTERS:
            raise too_much_text()
    return bytes(markup)


def _settle_pictures(body: Element, parser: int) -> None:
    """Give a plain `src` and `alt` to each picture or embedded document that has others."""
    for element in body.select(_ODD_PICTURES):
        if element.tag == "iframe":
            element.clear()
        if element.tag in IMAGE_TAGS:
            source, alt = _image(element, parser) or ("", "")
            element.attrs.update({"src": source, "alt": alt, "data-src": "", "srcset": ""})


def _mark_states(body: Element, parser: int) -> None:
    """Text that is struck out by a style, or belongs to a disabled control."""
    states = {each: _state(each) if parser > 1 else "" for each in body.select(_WITH_STATE)}
    # A radio button or a checkbox has its words in a label.
    if inputs := [e for e, state in states.items() if e.tag == "input" and DISABLED in state]:
        labels = {label.attr("for"): label for label in body.select("label[for]")}
        for element in inputs:
            label = labels.get(element.attr("id") or " ") or element.closest("label")
            if label is not None:
                states[label] = states.get(label, "") + DISABLED
    for element, letters in states.items():
        element.attrs[STATE] = letters


def _state(element: Element) -> str:
    is_struck = _STRIKING_STYLE.search(element.attr("style") or "") is not None
    is_off = "disabled" in element.attrs or (element.attr("aria-disabled") or "").lower() == "true"
    return STRUCK * is_struck + DISABLED * is_off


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
