"""Questions about where a snapshot's blocks stand in its tree."""

import json
import re
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from math import inf
from typing import TypeVar

import numpy as np

from pagetide.model.budget import Budget
from pagetide.model.limits import MAX_PATH_LENGTH
from pagetide.page.snapshot import BLOCK_TAGS, BODY, FACT, ITEM, TITLE, Snapshot

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_PLAIN_KEY = re.compile(r"\.[A-Za-z_][A-Za-z0-9_]*")
_NEEDS_ESCAPE = re.compile(r"[^\w-]")
_ROOTS = {"html": "body", "json": "$", "json_feed": "$", "xml": "", "feed": ""}
_TITLES = {"html": "head > title", "feed": "(//title)[1]", "json_feed": "$.title"}
_TITLES["json"] = _TITLES["html"]  # of a page whose scripts were read
TITLE_PATHS = frozenset(_TITLES.values())
# More ancestors than this only make two places differ after a redesign far above them.
_PLACE_DEPTH = 4
# Of a step from a node to its parent, with what callers do there.
_STEP_WORK = 0.15
_STEPS_AT_ONCE = 1000

_T = TypeVar("_T")
_Tree = TypeVar("_Tree", bound="Tree")


def kept_with_snapshot(work: "Callable[[_Tree], _T]") -> "cached_property[_T]":
    """A tree's property that later trees of its snapshot share: each version is first the new one
    and then the old. It must spend no budget, or results would depend on what is in memory."""
    name = work.__qualname__

    def shared(tree: _Tree) -> _T:
        if name not in (kept := tree.page.__dict__):
            kept[name] = work(tree)
        value: _T = kept[name]
        return value

    return cached_property(shared)


class Tree:
    """Works out only what is asked, and remembers it: most blocks are never asked about.

    Walks up the tree are spent from `budget`, since nesting multiplies their cost.
    """

    def __init__(self, page: Snapshot, budget: Budget | None = None) -> None:
        self.page = page
        self.budget = budget or Budget(inf, inf)
        self._steps = 0
        self._depths = {-1: 0}
        self._all_children: dict[int, list[int]] = {}
        self._children: dict[tuple[int, bool], dict[str, list[int]]] = {}
        self._paths: dict[int, str] = {}

    def blocks(self, node: int) -> range:
        return range(self.page.starts[node], self.page.stops[node])

    def lineage(self, node: int) -> Iterator[int]:
        """`node`, then its ancestors."""
        if self._steps > _STEPS_AT_ONCE:
            self._spend_steps()
        parents = self.page.parents
        while node >= 0:
            self._steps += 1
            yield node
            node = parents[node]

    def depth(self, node: int) -> int:
        """The length of its lineage."""
        missing = []
        while node not in self._depths:
            missing.append(node)
            node = self.page.parents[node]
        depth = self._depths[node]
        for node in reversed(missing):
            depth = self._depths[node] = depth + 1
        return depth

    def _spend_steps(self) -> None:
        steps, self._steps = self._steps, 0
        self.budget.spend(steps * _STEP_WORK)

    @kept_with_snapshot
    def _by_parent(self) -> tuple[list[int], list[int]]:
        """The nodes sorted by their parents, and where the children of each begin."""
        parents = np.frombuffer(array("i", self.page.parents), np.intc)
        bounds = np.bincount(parents + 1, minlength=len(parents) + 1).cumsum()
        return parents.argsort(kind="stable").tolist(), bounds.tolist()

    @kept_with_snapshot
    def headings(self) -> list[int]:
        """The blocks that are headings of any rank."""
        traits, texts = self.page.traits, self.page.texts
        return [b for b in self.with_traits("h") if traits[b][:2] in HEADINGS and texts[b]]

    def with_traits(self, start: str) -> list[int]:
        """The blocks whose traits begin so."""
        return [
            block
            for block, traits in enumerate(self.page.traits)
            if traits and traits[0] == start[0] and traits.startswith(start)
        ]

    def kind(self, node: int) -> str:
        """A tag and its first class. Later classes tend to be states, such as "new" or "odd"."""
        return _kind(self.page.tags[node], self.page.labels[node])

    def children(self, parent: int) -> list[int]:
        """The list is shared."""
        if (children := self._all_children.get(parent)) is None:
            order, bounds = self._by_parent
            children = self._all_children[parent] = order[bounds[parent] : bounds[parent + 1]]
        return children

    def children_by(self, parent: int, *, kind: bool) -> dict[str, list[int]]:
        """By their kind, or by their tag alone."""
        if (parent, kind) not in self._children:
            groups = self._children[parent, kind] = defaultdict(list)
            name = self.kind if kind else self.page.tags.__getitem__
            for child in self.children(parent):
                groups[name(child)].append(child)
        return self._children[parent, kind]

    def common(self, first: int, last: int) -> int:
        """The innermost node that holds both, or -1."""
        if last < first:
            first, last = last, first
        parents = self.page.parents
        while last > first:
            last = parents[last]
        return last

    def holds(self, node: int, block: int) -> bool:
        """Whether all of a block's text is inside a node."""
        page = self.page
        return self.common(node, self.common(page.firsts[block], page.lasts[block])) == node

    def owner(self, block: int) -> int:
        """The element that a block stands for: the block-level one that holds nothing else, or
        failing that the innermost that holds all its text."""
        page = self.page
        if (node := page.firsts[block]) != page.lasts[block]:
            node = self.common(node, page.lasts[block])
        if page.media != "html" or not page.texts[block] or block >= page.stops[BODY]:
            return node
        while node > BODY and page.tags[node] not in BLOCK_TAGS:
            parent = page.parents[node]
            if parent == BODY or page.stops[parent] - page.starts[parent] != 1:
                break
            node = parent
        return node

    def own_blocks(self, node: int) -> list[int]:
        return [block for block in self.blocks(node) if self.owner(block) == node]

    def widest(self, block: int, stop: int) -> tuple[int, int]:
        """The outermost node that begins with `block` and ends by `stop`, and where it ends."""
        page = self.page
        node, end = self.owner(block), block + 1
        for above in self.lineage(node):
            if above <= BODY or page.starts[above] != block or page.stops[above] > stop:
                break
            node, end = above, max(end, page.stops[above])
        return node, end

    def depth_before(self, block: int) -> int:
        """How deep in the tree the seam before `block` lies. Items part at shallow seams."""
        page = self.page
        if not 0 < block < len(page.texts):
            return 0
        return self.depth(self.common(page.lasts[block - 1], page.firsts[block]))

    def place(self, block: int, *, labelled: bool) -> tuple[str, ...]:
        """The tags around a block, with or without their stable attributes. No positions."""
        page = self.page
        place = ["" if page.texts[block] else "image"]
        node = self.owner(block)
        while node >= 0 and len(place) <= _PLACE_DEPTH:
            place.append(f"{page.tags[node]} {page.labels[node]}" if labelled else page.tags[node])
            node = page.parents[node]
        return tuple(place)

    def path(self, node: int) -> str:
        """A CSS selector for HTML, a JSONPath for JSON, an XPath for XML, or a page or a line."""
        page = self.page
        if page.media in ("text", "bytes"):
            return f"line {node - BODY}" if node > BODY else ""
        if page.media == "pdf":
            return next(
                (f"page {page.labels[n]}" for n in self.lineage(node) if page.labels[n]), ""
            )
        if node == TITLE:
            return _TITLES[page.media]
        if (
            page.tags[node] == FACT
            and page.media == "html"
            and page.starts[node] >= page.stops[BODY]
        ):
            return page.labels[node]
        missing = []
        while node > BODY and node not in self._paths:
            missing.append(node)
            node = page.parents[node]
        path = self._paths.get(node, _ROOTS[page.media])
        for node in reversed(missing):
            path = self._paths[node] = (path + self._step(node))[:MAX_PATH_LENGTH]
        return path

    def paths(self, nodes: list[int]) -> list[str]:
        """As `path`, and far quicker for the owners of many blocks."""
        page, known = self.page, self._paths
        if page.media not in _ROOTS or not nodes:
            return list(map(self.path, nodes))
        root, starts, stops, end = _ROOTS[page.media], page.starts, page.stops, page.stops[BODY]
        places = list(zip(page.parents, page.tags, strict=True))
        alike, seen = Counter(places), dict[tuple[int, str], int]()
        for node in range(BODY + 1, max(nodes) + 1):
            parent, tag = place = places[node]
            index = seen[place] = seen.get(place, -1) + 1
            if starts[node] < stops[node] <= end:
                step = _step(root, tag, index, index > 0 or alike[place] > 1)
                known[node] = (known.get(parent, root) + step)[:MAX_PATH_LENGTH]
        return [known.get(node) or self.path(node) for node in nodes]

    def _step(self, node: int) -> str:
        tag, root = self.page.tags[node], _ROOTS[self.page.media]
        if root == "$" and tag != ITEM:
            return _step(root, tag, 0, False)
        alike = self.children_by(self.page.parents[node], kind=False)[tag]
        return _step(root, tag, bisect_left(alike, node), len(alike) > 1)


@lru_cache(maxsize=4096)
def _kind(tag: str, label: str) -> str:
    return f"{tag}.{label.partition('.')[2].partition(' ')[0]}"


@lru_cache(maxsize=8192)
def _step(root: str, tag: str, index: int, has_peers: bool) -> str:
    """The part of a path for the child with this index among those of its tag."""
    if root == "$" and tag == ITEM:
        return f"[{index}]"
    if root == "$":
        return tag if _PLAIN_KEY.fullmatch(tag) else f"[{json.dumps(tag[1:], ensure_ascii=False)}]"
    if not root:
        return f"/{tag}[{index + 1}]" if has_peers else f"/{tag}"
    name = _NEEDS_ESCAPE.sub(lambda match: f"\\{ord(match[0]):x} ", tag)
    return f" > {name}:nth-of-type({index + 1})" if has_peers else f" > {name}"
