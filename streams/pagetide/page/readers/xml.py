"""XML: a feed or a sitemap as a list of items, and any other document as a tree."""

from base64 import b64decode
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from pagetide.model.budget import Budget
from pagetide.model.errors import BadInput
from pagetide.page.readers.builder import Builder
from pagetide.page.readers.feed_items import FeedItem, file_of, plain_title
from pagetide.page.readers.plain import read_text
from pagetide.page.readers.reader import Reader
from pagetide.page.readers.xml_tree import Node, as_html, balanced, decode_xml, parse_xml
from pagetide.page.readers.xpaths import is_xpath, xml_scopes
from pagetide.page.snapshot import BODY, Scope, Snapshot
from pagetide.page.text import tidy

# By the root's name: that of its items.
_ITEMS = {"rss": "item", "RDF": "item", "feed": "entry", "urlset": "url", "sitemapindex": "sitemap"}
_IDENTITIES = ("guid", "id", "loc")
_BODIES = ("description", "encoded", "content", "summary", "body")
# When a feed was built, or an item revised, says nothing unless a text changed too.
_OF_THE_BUILD = ("lastBuildDate", "pubDate", "date", "updated", "modified", "generator", "ttl")
_IS_HTML = {"html": True, "text/html": True, "text": False, "text/plain": False}
_OF_THE_FEED = (*_OF_THE_BUILD, "title", "link", "id", "image", "icon", "logo")
_OF_THE_MARKUP = ("xmlns", "xml:")
_HEAD = 4096


class XmlReader(Reader):
    def read(self) -> Snapshot:
        text = decode_xml(self.source.content, self.source.content_type)
        is_current = self.source.parser > 2
        if (root := _parse(text) if is_current else parse_xml(text)) is None:
            return read_text(text, "it is not well-formed XML, or declares entities")
        channel = _child(root, "channel")
        if not _is_list(root):
            builder = Builder("xml")
            _add_tree(builder, BODY, root)
            return builder.finish()
        title = _child(channel or root, "title")
        builder = Builder("feed", (title and plain_title(title.text, Budget())) or None)
        _add_list(builder, BODY, root, _ITEMS[root.name], is_current)
        return builder.finish()

    @cached_property
    def scopes(self) -> dict[str, Scope]:
        paths = [*filter(is_xpath, self.source.selectors)]
        return xml_scopes(self.snapshot, paths) if paths and self.snapshot.media != "text" else {}


def _parse(text: str) -> Node | None:
    try:
        root = parse_xml(text)
    except BadInput:
        if "<urlset" not in text[:_HEAD]:
            raise
        # A full sitemap with pictures or translations.
        return parse_xml(text, only=("urlset", "url", "loc", "lastmod"))
    if root is None and "<!ENTITY" not in text and (repaired := balanced(text)):
        return parse_xml(repaired)
    return root


def _is_list(root: Node) -> bool:
    if root.name == "feed":  # shops call their product data that too
        is_atom = any("atom" in value.lower() for value in root.attributes.values())
        is_empty = all(child.name in _OF_THE_FEED for child in root.elements)
        return is_atom or is_empty or _child(root, "entry") is not None
    if root.name in ("rss", "RDF"):
        return _child(root, "channel") is not None
    return root.name in _ITEMS


def _add_tree(builder: Builder, parent: int, element: Node) -> None:
    node = builder.node(parent, element.tag)
    for name, value in sorted(element.attributes.items()):
        if not name.startswith("xmlns"):
            builder.block(builder.node(node, f"@{name}"), tidy(f"{element.tag}.{name}: {value}"))
    for child in element.children:
        if not isinstance(child, str):
            _add_tree(builder, node, child)
        elif text := tidy(child):
            builder.block(node, f"{element.tag}: {text}")
    # An element such as <soldOut/> says something by being there.
    if not (element.attributes or element.elements or tidy(element.text)):
        builder.block(node, element.tag)


def _add_list(
    builder: Builder, parent: int, element: Node, item_name: str, is_current: bool
) -> None:
    node = builder.node(parent, element.tag)
    for child in element.elements:
        if child.name == item_name:
            _add_item(builder, node, child, is_current)
        elif child.name == "channel":
            _add_list(builder, node, child, item_name, is_current)
        elif child.name == "items" and _child(child, "Seq"):
            continue  # RSS 1.0's table of contents
        elif child.name not in _OF_THE_FEED:
            _add_tree(builder, node, child)


def _add_item(builder: Builder, parent: int, element: Node, is_current: bool) -> None:
    """Parser version 2 is not `current`, and gives no attribute its name."""
    named = _by_name(element)
    title, own = named.get("title"), _own_link(element)
    link = tidy(own.attributes.get("href") or own.text) if own else None
    identity = next(filter(None, map(named.get, _IDENTITIES)), None)
    known_by = (identity and tidy(identity.text)) or link or (title or element).text
    item = FeedItem(builder, parent, element.tag, known_by)
    if title or own:
        kind = title.attributes.get("type") if title else None
        tag = title.tag if title else own.tag if own else ""
        item.title(tag, title.text if title else "", link, may_be_html=kind != "text")
    for child in element.elements:
        if child is title or child is own or child is identity:
            continue
        if child.name in _BODIES and (child.elements or child.text.strip()):
            (_add_content if is_current else _add_body)(item, child)
        elif child.name not in ("updated", "modified"):
            (_add_values if is_current else _add_value)(item, child)
    if is_current:
        for name, value in _attributes(element).items():
            item.value(f"@{name}", name.rpartition(":")[2], value)
        if item.is_empty and identity:
            item.title(identity.tag, "", tidy(identity.text))


def _attributes(element: Node) -> dict[str, str]:
    if not element.attributes:
        return {}
    named = sorted(element.attributes.items())
    return {name: value for name, value in named if not name.startswith(_OF_THE_MARKUP)}


def _add_values(item: FeedItem, element: Node) -> None:
    """One for each element inside it that has a text or attributes."""
    said = _attributes(element)
    address = said.pop("url", "") or said.pop("href", "")
    text = " ".join([child for child in element.children if isinstance(child, str)])
    if said or address:
        text = " ".join([text, file_of(address) or address, *(f"{n}={v}" for n, v in said.items())])
    if element.name in _BODIES and not (said or address or element.elements):
        _add_content(item, element)
    elif text.strip():
        item.value(element.tag, element.name, text, address)
    elif not element.elements:
        item.value(element.tag, "", element.name)  # such as <soldOut/>
    for child in element.elements:
        _add_values(item, child)


def _add_content(item: FeedItem, element: Node) -> None:
    """Atom's may be XML of any kind, or Base64."""
    kind = element.attributes.get("type", "").partition(";")[0].strip().lower()
    is_data = kind.endswith(("/xml", "+xml")) and "html" not in kind
    if element.elements and (is_data or element.tag == "media:content"):
        for child in [element] if element.tag == "media:content" else element.elements:
            _add_values(item, child)
        return
    is_encoded = "/" in kind and not (kind.startswith("text/") or kind.endswith("xml"))
    if is_encoded or element.attributes.get("mode") == "base64":
        with suppress(ValueError):
            decoded = b64decode("".join(element.text.split()), validate=True).decode()
            declared = {"type": "html" if "html" in kind else "text"}
            element = Node(element.tag, element.name, declared, [decoded], [])
    elif not kind and element.tag in ("summary", "content") and element.text.lstrip()[:1] != "<":
        element = replace(element, attributes={"type": "text"})
    _add_body(item, element)


def _add_value(item: FeedItem, element: Node) -> None:
    """An address is read as a link: an enclosure's is often signed anew at each fetch."""
    address = element.attributes.get("url") or element.attributes.get("href") or ""
    text = _flattened(element).replace(address, address.partition("?")[0])
    if text.strip():
        item.value(element.tag, element.name, text, address)
    elif element.name not in _BODIES:
        item.value(element.tag, "", element.name)  # such as <soldOut/>


def _add_body(item: FeedItem, element: Node) -> None:
    if element.elements and element.tag != "media:content":
        item.body(element.tag, as_html(element.children), is_html=True)
    else:
        is_html = _IS_HTML.get(element.attributes.get("type", ""))
        item.body(
            element.tag, _flattened(element) if element.elements else element.text, is_html=is_html
        )


def _flattened(element: Node) -> str:
    """Its attributes' values and its text, and those of its children."""
    values = (v for name, v in sorted(element.attributes.items()) if not name.startswith("xmlns"))
    inner = (child if isinstance(child, str) else _flattened(child) for child in element.children)
    return " ".join((*inner, *values))


def _child(element: Node, name: str) -> Node | None:
    return _by_name(element).get(name)


def _by_name(element: Node) -> dict[str, Node]:
    """The first child of each name. One with no prefix, such as <title>, comes before the likes
    of <media:title>."""
    found: dict[str, Node] = {}
    for child in element.elements:
        name = child.name
        if name not in found or child.tag == name != found[name].tag:
            found[name] = child
    return found


def _own_link(item: Node) -> Node | None:
    for child in item.elements:
        if (
            child.name in ("link", "loc")
            and child.attributes.get("rel", "alternate") == "alternate"
        ):
            return child
    return None
