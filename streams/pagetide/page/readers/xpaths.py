"""XPath 1.0 as a selector, for HTML and for XML."""

import re
from functools import lru_cache
from html import escape

import turbohtml
from turbohtml import Element

from pagetide.page.snapshot import BODY, Scope, Snapshot
from pagetide.page.tree import Tree

_PREFIX = "xpath:"
_NAME = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)


def is_xpath(selector: str) -> bool:
    return selector.startswith(("/", "(", _PREFIX))


@lru_cache(maxsize=1024)
def compile_xpath(selector: str) -> turbohtml.XPath:
    """Raises ValueError."""
    try:
        path = turbohtml.XPath(selector.removeprefix(_PREFIX).strip(), smart_strings=True)
        found = path(turbohtml.parse(""))
    except (TypeError, ValueError) as error:
        raise ValueError(f"not an XPath that pagetide takes: {error}") from None
    if not isinstance(found, list):
        raise ValueError("an XPath must find elements, texts or attributes, and not a value")
    return path


def find(document: turbohtml.Document, selector: str) -> tuple[list[Element], list[Element]]:
    """The elements that it finds, or finds an attribute of; and those whose own text it finds.

    >>> page = turbohtml.parse("<p><a href=/x>Fares</a> from <b>9</b>")
    >>> find(page, "//a/@href | //p/text()")
    ([Element('a')], [Element('p')])
    """
    whole, own = dict[Element, None](), dict[Element, None]()
    try:
        found = compile_xpath(selector)(document)
    except (TypeError, ValueError):  # a part of it that only some documents reach
        found = []
    for each in found if isinstance(found, list) else ():
        if isinstance(each, Element):
            whole[each] = None
        elif isinstance(each, turbohtml.XPathString) and (parent := each.getparent()) is not None:
            (own if each.is_text else whole)[parent] = None
    return [*whole], [*own]


def xml_scopes(page: Snapshot, selectors: list[str]) -> dict[str, Scope]:
    """By what was read of the document, with no prefix on any name."""
    tree, scopes = Tree(page), dict[str, Scope]()
    nodes = [node for node in range(BODY + 1, len(page.tags)) if page.tags[node][:1] != "@"]
    try:
        document = turbohtml.parse_xml(_as_xml(tree, BODY + 1))
    except (turbohtml.HTMLParseError, RecursionError):
        return {}
    node_of = dict(zip(find(document, "//*")[0], nodes, strict=False))
    for selector in selectors:
        if found := [node_of[each] for side in find(document, selector) for each in side]:
            scopes[selector] = {block: [] for node in found for block in tree.blocks(node)}
    return scopes


def _as_xml(tree: Tree, node: int) -> str:
    page, attributes, inside = tree.page, dict[str, str](), [_value(tree, node)]
    for child in tree.children(node):
        if page.tags[child][:1] == "@":
            attributes[_local(page.tags[child][1:])] = _value(tree, child)
        else:
            inside.append(_as_xml(tree, child))
    tag, written = _local(page.tags[node]), "".join(f' {n}="{v}"' for n, v in attributes.items())
    return f"<{tag}{written}>{''.join(inside)}</{tag}>"


def _value(tree: Tree, node: int) -> str:
    """Without the name that the reader puts before it."""
    name = re.escape(tree.page.tags[node].lstrip("@").rpartition(":")[2])
    texts = (tree.page.texts[block] for block in tree.own_blocks(node))
    text = " ".join(re.sub(rf"^(?:\S*[.:])?{name}: ", "", text) for text in texts)
    return escape("".join(filter(str.isprintable, text)))


def _local(tag: str) -> str:
    name = tag.rpartition(":")[2]
    return name if _NAME.fullmatch(name) and name != "xmlns" else "_"
