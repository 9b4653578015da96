"""Questions about where a snapshot's blocks stand in its tree."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from pagetide.page.blocks import BLOCK_TAGS
from pagetide.page.plain import ITEM
from pagetide.page.snapshot import BODY, TITLE, Snapshot

_PLAIN_KEY = re.compile(r"\.[A-Za-z_][A-Za-z0-9_]*")
_NEEDS_ESCAPE = re.compile(r"[^\w-]")
# More ancestors than this only make two places differ after a redesign far above them.
_PLACE_DEPTH = 4


class Tree:
    """Works out only what is asked, and remembers it: most blocks are never asked about."""

    def __init__(self, page: Snapshot) -> None:
        self.page = page
        self._steps: dict[int, str] = {}
        self._paths: dict[int, str] = {}

    def blocks(self, node: int) -> range:
        return range(self.page.starts[node], self.page.stops[node])

    def lineage(self, node: int) -> Iterator[int]:
        """`node`, then its ancestors."""
        parents = self.page.parents
        while node >= 0:
            yield node
            node = parents[node]

    def children(self, parent: int) -> Iterator[int]:
        # No node inside the parent can begin after its last block ends.
        page = self.page
        stop = bisect_right(page.starts, page.stops[parent])
        child = parent
        try:
            while True:
                yield (child := page.parents.index(parent, child + 1, stop))
        except ValueError:
            return

    def common(self, first: int, last: int) -> int:
        """The innermost node that holds both, or -1."""
        if last < first:
            first, last = last, first
        parents = self.page.parents
        while last > first:
            last = parents[last]
        return last

    def owner(self, block: int) -> int:
        """The element that a block stands for: the block-level one that holds nothing else, or
        failing that the innermost that holds all its text."""
        page = self.page
        node = self.common(page.firsts[block], page.lasts[block])
        if page.media != "html" or not page.texts[block]:
            return node
        while node > BODY and page.tags[node] not in BLOCK_TAGS:
            parent = page.parents[node]
            if parent == BODY or page.stops[parent] - page.starts[parent] != 1:
                break
            node = parent
        return node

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
        return sum(1 for _ in self.lineage(self.common(page.lasts[block - 1], page.firsts[block])))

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
        """A CSS selector for HTML, a JSONPath for JSON, and a line number for text."""
        media = self.page.media
        if media in ("text", "bytes"):
            return f"line {node - BODY}" if node > BODY else ""
        if node == TITLE:
            return "head > title"
        missing = []
        while node > BODY and node not in self._paths:
            missing.append(node)
            node = self.page.parents[node]
        path = self._paths.get(node, "body" if media == "html" else "$")
        for node in reversed(missing):
            if node not in self._steps:
                self._name_children(self.page.parents[node])
            path = self._paths[node] = path + self._steps[node]
        return path

    def _name_children(self, parent: int) -> None:
        children = list(self.children(parent))
        tags = [self.page.tags[child] for child in children]
        totals, seen = Counter(tags), dict.fromkeys(tags, 0)
        for child, tag in zip(children, tags, strict=True):
            seen[tag] += 1
            if self.page.media == "json":
                self._steps[child] = _json_step(tag, seen[tag] - 1)
            elif totals[tag] > 1:
                self._steps[child] = f"{_css_step(tag)}:nth-of-type({seen[tag]})"
            else:
                self._steps[child] = _css_step(tag)


@lru_cache(maxsize=512)
def _css_step(tag: str) -> str:
    return " > " + _NEEDS_ESCAPE.sub(lambda match: f"\\{ord(match[0]):x} ", tag)


def _json_step(tag: str, index: int) -> str:
    if tag == ITEM:
        return f"[{index}]"
    return tag if _PLAIN_KEY.fullmatch(tag) else f"[{json.dumps(tag[1:], ensure_ascii=False)}]"
