"""Which blocks a CSS selector or an XPath finds."""

from typing import NamedTuple

import turbohtml
from turbohtml import Element

from pagetide.page.readers import xpaths
from pagetide.page.readers.html.document import Document
from pagetide.page.readers.html.facts import DECLARING
from pagetide.page.readers.json_paths import Location, Search
from pagetide.page.snapshot import BODY, OWN_TEXT, TITLE, Scope, Snapshot
from pagetide.page.text import tidy
from pagetide.page.tree import Tree

_ROOTS = {"html": (TITLE, BODY), "head": (TITLE,), "title": (TITLE,), "body": (BODY,)}


class Selected(NamedTuple):
    """The elements that a selector finds whole, and those of which it finds the `own` text.
    `declaring` are those among or inside the first that may declare a fact."""

    elements: list[Element]
    own: list[Element]
    declaring: set[Element]


def select(tree: turbohtml.Document, selector: str) -> Selected:
    if xpaths.is_xpath(selector):
        elements, own = xpaths.find(tree, selector)
    else:
        found = tree.select(selector.removesuffix(OWN_TEXT))
        elements, own = ([], found) if selector.endswith(OWN_TEXT) else (found, [])
    around = set(elements)
    declaring = {
        each
        for each in (tree.select(DECLARING) if elements else ())
        if each in around or not around.isdisjoint(each.ancestors)
    }
    return Selected(elements, own, declaring)


def facts_at(path: str, document: Document, page: Snapshot, search: Search) -> Scope:
    """The declared facts at or under what a JSONPath finds in the JSON that declares them."""
    found: dict[int, set[Location]] = {}
    scope = Scope()
    for block, (_, value, location) in enumerate(document.origins, page.stops[BODY]):
        if id(value) not in found:
            found[id(value)] = search.locations(path, value)
        if any(location[:length] in found[id(value)] for length in range(len(location) + 1)):
            scope[block] = []
    return scope


def find_scopes(
    selected: dict[str, Selected], document: Document, page: Snapshot
) -> dict[str, Scope]:
    tree = Tree(page)
    nodes = {element: node for node, element in enumerate(document.body.iter_elements(), BODY + 1)}
    scopes: dict[str, Scope] = {}

    def nodes_of(element: Element) -> tuple[int, ...]:
        return (nodes[element],) if element in nodes else _ROOTS.get(element.tag, ())

    for selector, (elements, own, declaring) in selected.items():
        facts = enumerate((origin.element for origin in document.origins), page.stops[BODY])
        whole: Scope = {block: [] for block, element in facts if element in declaring}
        partial: Scope = {}
        for element in own:
            blocks = [block for node in nodes_of(element) for block in tree.own_blocks(node)]
            whole |= {block: [] for block in blocks}
            # An XPath's `text()` is mostly put after an inline element, which owns no block.
            elements += [element] if not blocks and xpaths.is_xpath(selector) else []
        for element in elements:
            for node in nodes_of(element):
                # An inline element may lie inside a block that began before it.
                for block in range(max(page.starts[node] - 1, 0), page.stops[node]):
                    holder = tree.common(page.firsts[block], page.lasts[block])
                    if tree.common(node, holder) == node:
                        whole[block] = []
                    elif tree.common(node, holder) == holder:
                        text = tidy(element.text)
                        if text and text in page.texts[block]:
                            partial.setdefault(block, []).append(text)
        scopes[selector] = partial | whole
    return scopes
