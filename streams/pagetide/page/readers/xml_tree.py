"""Parsing XML, with entities and external references off."""

import re
from collections.abc import Container
from html import escape
from html.entities import html5
from xml.parsers import expat

from msgspec import Struct

from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_ELEMENTS, MAX_XML_DEPTH
from pagetide.page.media import declared_encoding, decode_text

_DECLARATION = re.compile(r"\s*<\?xml\s[^>]*>")
_ENCODING = re.compile(rb"\s*<\?xml\s[^>]*?encoding\s*=\s*[\"']([\w.:-]+)")
# What generators most often get wrong: HTML's entities, a bare "&", and control characters.
_SLIPS = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)(\w{1,32};)?",
    re.S,
)
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NAME = r"[^\W\d][\w:.-]*+"
_PIECE = re.compile(
    rf"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<\?[^<>]*>|</(?P<end>{_NAME})\s*>"
    rf"""|<(?P<start>{_NAME})(?:\s++{_NAME}\s*=\s*(?:"[^"<]*"|'[^'<]*'))*+\s*/?>""",
    re.S,
)
_FEED_ROOT = re.compile(r"<(?:rss|feed|rdf:RDF|urlset|sitemapindex)[\s>]")
_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())


class Node(Struct, gc=False):
    """`tag` keeps its prefix, and `name` does not. `elements` are the children that are no text."""

    tag: str
    name: str
    attributes: dict[str, str]
    children: "list[Node | str]"
    elements: "list[Node]"

    @property
    def text(self) -> str:
        if len(self.children) == 1 and isinstance(only := self.children[0], str):
            return only
        return "".join(c if isinstance(c, str) else f" {c.text} " for c in self.children)


class _UnsafeXml(Exception):
    """The document declares an entity, or is nested too deeply."""


def decode_xml(content: str | bytes, content_type: str | None) -> str:
    """By byte order mark, then header, then the XML declaration, then the bytes."""
    declared = _ENCODING.match(content) if isinstance(content, bytes) else None
    # A declaration that could be read as ASCII is wrong to say UTF-16.
    if declared and b"16" not in declared[1] and not declared_encoding(content_type):
        content_type = f"text/xml; charset={declared[1].decode()}"
    return decode_text(content, content_type)


def mended(text: str) -> str:
    """Without its declaration and the usual slips."""
    declaration = _DECLARATION.match(text)
    return _SLIPS.sub(_mend, _CONTROLS.sub(" ", text[declaration.end() if declaration else 0 :]))


def balanced(text: str) -> str | None:
    """Ill-formed XML made well-formed: from its root's start to its end, with open elements closed
    and what is no tag made text. None if the root does not end, since it may have been cut short.

    >>> balanced("Warning <rss><a>1<br></a><3x3>2</b></rss> junk")
    '<rss><a>1<br></br></a>&lt;3x3>2</rss>'
    """
    start = _FEED_ROOT.search(text) or _PIECE.search(text)
    parts, stack, at = list[str](), list[str](), start.start() if start else len(text)
    for piece in _PIECE.finditer(text, at):
        parts.append(
            text[at : piece.start()].replace("<", "&lt;").replace("]]>", "]]&gt;") if stack else ""
        )
        at = piece.end()
        if piece["end"] in stack:
            while (name := stack.pop()) != piece["end"]:
                parts.append(f"</{name}>")
            parts.append(piece[0])
            if not stack:
                return "".join(parts)
        elif piece["start"] or (stack and piece[0].startswith("<![")):
            parts.append(piece[0])
            stack += [piece["start"]] if piece["start"] and not piece[0].endswith("/>") else []
        if len(stack) > MAX_XML_DEPTH:
            break
    return None


def parse_xml(text: str, only: Container[str] | None = None) -> Node | None:
    """The root, or None for a document that is broken or refused. With `only`, other elements are
    left out."""
    text = mended(text)
    stack, count = [Node("", "", {}, [], [])], 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        if only is not None and tag not in only:
            stack.append(Node(tag, tag, {}, [], []))
            return
        if (count := count + 1 + len(attributes)) > MAX_ELEMENTS:
            raise BadInput(
                "too_complex", f"the XML has over {MAX_ELEMENTS} elements and attributes"
            )
        if len(stack) > MAX_XML_DEPTH:
            raise _UnsafeXml
        node = Node(tag, tag.rpartition(":")[2], attributes, [], [])
        stack[-1].children.append(node)
        stack[-1].elements.append(node)
        stack.append(node)

    def refuse(*_: object) -> None:
        raise _UnsafeXml

    parser = expat.ParserCreate()
    parser.buffer_text, parser.buffer_size, parser.specified_attributes = (
        True,
        len(text) * 4 + 1,
        True,
    )
    parser.StartElementHandler, parser.EndElementHandler = start, lambda _: stack.pop()
    parser.CharacterDataHandler = lambda data: stack[-1].children.append(data)
    parser.EntityDeclHandler = refuse
    try:
        parser.Parse(text.lstrip(), True)
    except (expat.ExpatError, _UnsafeXml):
        return None
    return stack[0].elements[0]


def as_html(nodes: "list[Node | str]") -> str:
    """XHTML written so that an HTML parser makes the same tree of it."""
    return "".join(escape(n, False) if isinstance(n, str) else _element_as_html(n) for n in nodes)


def _element_as_html(node: Node) -> str:
    name = node.name
    attributes = "".join(f' {key}="{escape(value)}"' for key, value in node.attributes.items())
    if name in _VOID:
        return f"<{name}{attributes}>{as_html(node.children)}"
    is_raw = name in ("script", "style")
    inner = node.text.replace("<", "\\u003c") if is_raw else as_html(node.children)
    return f"<{name}{attributes}>{inner}</{name}>"


def _mend(slip: re.Match[str]) -> str:
    if slip[0].startswith("<"):
        return slip[0]
    return escape(html5.get(slip[1] or "", slip[0]))
