"""Which blocks a CSS selector finds."""

from typing import NamedTuple

import turbohtml
from turbohtml import Element

from pagetide.page.readers.html.document import Document
from pagetide.page.readers.html.facts import DECLARING
from pagetide.page.readers.json_paths import Location, Search
from pagetide.page.snapshot import BODY, OWN_TEXT, TITLE, Scope, Snapshot
from pagetide.page.text import tidy
from pagetide.page.tree import Tree

_ROOTS = {"html": (TITLE, BODY), "head": (TITLE,), "title": (TITLE,), "body": (BODY,)}


class Selected(NamedTuple):
    """What a selector finds, and the elements among or inside those that may declare a fact."""

    elements: list[Element]
    declaring: set[Element]


def select(tree: turbohtml.Document, selector: str) -> Selected:
    elements = tree.select(selector.removesuffix(OWN_TEXT))
    declaring = tree.select(DECLARING) if elements and not selector.endswith(OWN_TEXT) else []
    return Selected(elements, {each for each in declaring if each.closest(selector) is not None})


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
    for selector, (elements, declaring) in selected.items():
        facts = enumerate((origin.element for origin in document.origins), page.stops[BODY])
        whole: Scope = {block: [] for block, element in facts if element in declaring}
        partial: Scope = {}
        for element in elements:
            for node in (nodes[element],) if element in nodes else _ROOTS.get(element.tag, ()):
                if selector.endswith(OWN_TEXT):
                    whole |= {block: [] for block in tree.own_blocks(node)}
                    continue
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
