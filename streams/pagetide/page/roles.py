"""Which part of a page a block stands in: its content, or the furniture around it."""

import re
from collections import Counter
from functools import cached_property, lru_cache
from itertools import accumulate, compress
from math import inf
from typing import Literal

from pagetide.page.marks import SPAN, linked_length
from pagetide.page.snapshot import BODY, Snapshot
from pagetide.page.tree import Tree

# "links" looks like a menu, but nothing in the markup says that it is one.
Part = Literal[
    "content", "navigation", "links", "header", "footer", "aside", "dialog", "advertisement"
]
_Hint = Part | Literal["main", "article", "notice", "menu", "top", "bottom"]

_BY_TAG: dict[str, _Hint] = {
    "main": "main",
    "article": "article",
    "nav": "navigation",
    "header": "top",
    "footer": "bottom",
    "aside": "aside",
    "dialog": "dialog",
}
_BY_ROLE: dict[str, _Hint] = {
    "main": "main",
    "article": "article",
    "alert": "notice",
    "status": "notice",
    "banner": "header",
    "contentinfo": "footer",
    "complementary": "aside",
    "dialog": "dialog",
    "alertdialog": "dialog",
    **dict.fromkeys(("navigation", "menu", "menubar", "menuitem", "tree", "search"), "navigation"),
}
# Words that authors use in classes and ids, whatever the site.
_NAMES: dict[_Hint, str] = {
    "advertisement": "ads?|adverts?|advertis(?:ement|ing)|adsbygoogle|adslot|sponsored",
    "dialog": "(?:cookies?|consent|gdpr)-?(?:banner|bar|notice|consent|popup|modal|dialog|message)"
    "|onetrust|cookiebot|didomi|modal|popup",
    "bottom": "(?:site|page|global)?footer|colophon",
    "header": "(?:site|global|main)-?header|top-?bar|announcement-?bar",
    "aside": "sidebar|newsletter|subscribe|sign-?up|related|recommended|recommendations|trending"
    "|social|share",
    "notice": "alert|notice|status",
    "menu": "nav|navbar|navigation|menu|megamenu|submenu|header|breadcrumbs?|pagination|toc"
    "|table-of-contents|skip-?(?:link|to|nav)s?"
    "|(?:lang|language|locale|country)-?(?:selector|switcher|picker|select)",
}
# A name ends in what it names, or in a word for a box. "sidebar-layout" is no sidebar.
_BOX = (
    "wrap|wrapper|container|inner|outer|area|section|block|box|bar|panel|widget|slot|unit|banner"
    "|sdk|form|list|items?|links?|buttons?|content|posts|articles|products|top|bottom|left|right"
)
_BY_NAME = {
    hint: re.compile(rf"[#.-](?:{names})(?:-(?:{_BOX}))*(?: |$)") for hint, names in _NAMES.items()
}
_DIGIT = re.compile(r"\d")
_DESCRIBES_STATE = re.compile(r"[#.](?:\S*-)?(?:has|with|without|no|is)-\S*")

# Furniture never holds most of a page's own text. What does is a wrapper, whatever its name.
_MOST_FURNITURE = 0.5
_SMALL = 0.1
# A menu is a few links or more, each of a few words, on a page that is mostly something else.
_MENU_BLOCKS = 3
_MENU_LINK_SHARE = 0.7
_MENU_LINK_LENGTH = 24
_PROSE = 2000
# A text is about this much longer with its spaces.
_WITH_SPACES = 1.12


@lru_cache(maxsize=4096)
def _hint(tag: str, label: str) -> _Hint | None:
    if label.startswith("@") and (hint := _BY_ROLE.get(label[1:].partition(" ")[0])):
        return hint
    if tag in _BY_TAG:
        return _BY_TAG[tag]
    names = _DESCRIBES_STATE.sub("", label)
    return next((hint for hint, name in _BY_NAME.items() if name.search(names)), None)


class Roles(Tree):
    """A tree that also knows each block's part, from tags, ARIA roles, names and link density."""

    def __init__(self, page: Snapshot) -> None:
        super().__init__(page)
        # For each node asked about: its part, and whether it is inside main or an article.
        self._parts: dict[int, tuple[Part, bool]] = {-1: ("content", False)}
        self._own: dict[int, int] = {}

    def part(self, block: int) -> Part:
        if self.page.media != "html" or (node := self.owner(block)) < BODY:
            return "content"
        part, in_main = self._part_of(node)
        is_headline = self.page.marks[block] == "h1" and part in ("content", "header")
        if is_headline or part != "content" or in_main:
            return "content" if is_headline else part
        if self._is_in_menu(block, node):
            return "links"
        if self._main is not None:
            return "header" if block < self.page.starts[self._main] else "footer"
        return part

    def length(self, blocks: range) -> int:
        return self._lengths[blocks.stop] - self._lengths[blocks.start]

    @property
    def total_length(self) -> int:
        return self._lengths[-1]

    def is_link(self, block: int) -> bool:
        """Whether the block's text is all, or nearly all, links."""
        text = self.page.texts[block]
        return linked_length(self.page.marks[block]) >= 0.8 * (len(text) - text.count(" ")) > 0

    def content_length(self, at_least: float = inf) -> int:
        """Characters of text outside the furniture. Counting stops once it reaches `at_least`."""
        length = 0
        for block, text in enumerate(self.page.texts):
            if (
                text
                and self.part(block) == "content"
                and (length := length + len(text)) >= at_least
            ):
                break
        return length

    @cached_property
    def _labels(self) -> Counter[str]:
        return Counter(self.page.labels)

    @cached_property
    def _lengths(self) -> list[int]:
        return [0, *accumulate(map(len, self.page.texts))]

    def _own_text(self, node: int) -> int:
        """Characters of text outside links, roughly."""
        if node not in self._own:
            page, blocks = self.page, self.blocks(node)
            worded = compress(
                page.marks[blocks.start : blocks.stop], page.texts[blocks.start : blocks.stop]
            )
            linked = linked_length(SPAN + SPAN.join(worded))
            self._own[node] = max(self.length(blocks) - round(linked * _WITH_SPACES), 0)
        return self._own[node]

    @cached_property
    def _main(self) -> int | None:
        """The one main element, if it holds a real share of the page."""
        page = self.page
        if page.tags.count("main") == 1:
            main = page.tags.index("main")
        else:
            mains = [node for node, label in enumerate(page.labels) if label.startswith("@main")]
            if len(mains) != 1:
                return None
            main = mains[0]
        if self.length(self.blocks(main)) > _MOST_FURNITURE * self.total_length:
            return main
        return main if self._own_text(main) > 0.25 * self._own_text(BODY) else None

    def _part_of(self, node: int) -> tuple[Part, bool]:
        missing = []
        while node not in self._parts:
            missing.append(node)
            node = self.page.parents[node]
        part, in_main = self._parts[node]
        for node in reversed(missing):
            hint = _hint(self.page.tags[node], self.page.labels[node])
            if hint == "main":
                part, in_main = "content", True
            elif hint in ("article", "notice"):
                in_main = True
            elif hint is not None and part != "navigation":
                part = self._furniture(node, hint, in_main) or part
            self._parts[node] = part, in_main
        return part, in_main

    def _furniture(self, node: int, hint: _Hint, in_main: bool) -> Part | None:
        length = self.length(self.blocks(node))
        is_most = length > _MOST_FURNITURE * self.total_length
        is_small = length < _SMALL * self.total_length
        is_most_own = not is_small and self._own_text(node) > _MOST_FURNITURE * self._own_text(BODY)
        if is_most_own and (is_most or hint not in ("navigation", "top", "bottom", "footer")):
            return None
        # On a page of small advertisements, they are the content.
        if hint == "advertisement":
            is_most = (
                alike := self._labels[self.page.labels[node]]
            ) > 3 and length * alike > _MOST_FURNITURE * self.total_length
        if hint in ("aside", "advertisement") and is_most:
            return None
        if in_main and hint in ("aside", "dialog") and self._is_prose(node):
            return None
        if hint == "menu":
            is_links = self._own_text(node) <= (1 - _MENU_LINK_SHARE) * length
            return "navigation" if is_links and self._has_short_blocks(node) else None
        if hint in ("top", "bottom"):
            # An article has a header and a footer of its own, and they are content.
            in_section = any(self.page.tags[above] == "section" for above in self.lineage(node))
            if in_main or (in_section and hint == "top"):
                return None
            return "header" if hint == "top" else "footer"
        return None if hint == "main" or hint == "article" or hint == "notice" else hint

    def _is_prose(self, node: int) -> bool:
        """Terms and answers are often folded away in a pop-up or a side panel of the content."""
        own = self._own_text(node)
        return own > _PROSE and own > 0.8 * self.length(self.blocks(node))

    def _has_short_blocks(self, node: int) -> bool:
        blocks = self.blocks(node)
        return self.length(blocks) <= 1.5 * _MENU_LINK_LENGTH * len(blocks)

    def _is_in_menu(self, block: int, node: int) -> bool:
        """Whether a block is one of a group of short links, on a page of prose."""
        text = self.page.texts[block]
        if len(text) > 2 * _MENU_LINK_LENGTH or _DIGIT.search(text) or not self.is_link(block):
            return False
        group = next((n for n in self.lineage(node) if len(self.blocks(n)) >= _MENU_BLOCKS), BODY)
        blocks = self.blocks(group)
        length = self.length(blocks)
        return (
            length <= _MENU_LINK_LENGTH * len(blocks)
            and self._own_text(group) <= (1 - _MENU_LINK_SHARE) * length
            and self._own_text(BODY) > 4 * length
        )
