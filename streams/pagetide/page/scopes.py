"""Which blocks a CSS selector finds."""

from turbohtml import Element

from pagetide.page.snapshot import BODY, TITLE, Snapshot
from pagetide.page.text import tidy
from pagetide.page.tree import Tree

# For each block found: the texts inside it that were found, or none if all of it was.
Scope = dict[int, list[str]]

_ROOTS = {"html": (TITLE, BODY), "head": (TITLE,), "title": (TITLE,), "body": (BODY,)}


def find_scopes(
    selected: dict[str, list[Element]], body: Element, page: Snapshot
) -> dict[str, Scope]:
    tree = Tree(page)
    nodes = {element: node for node, element in enumerate(body.iter_elements(), BODY + 1)}
    scopes: dict[str, Scope] = {}
    for selector, elements in selected.items():
        whole: Scope = {}
        partial: Scope = {}
        for element in elements:
            for node in (nodes[element],) if element in nodes else _ROOTS.get(element.tag, ()):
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
