"""Where a block stands: in the page's own content, or in the boilerplate around it.

The own content is found from the text itself. It runs from the page's heading to the end of the
smallest element that holds nearly all of the text, links counting for little. Landmarks such as
<nav> and <footer> are cut out of it.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate, compress, count, islice, repeat
from operator import contains

from msgspec import Struct
from msgspec.structs import replace

from pagetide.page.landmarks import Boilerplate, Markup, markup_of, may_have_markup
from pagetide.page.snapshot import BODY
from pagetide.page.traits import LINK, linked_length
from pagetide.page.tree import Tree, kept_with_snapshot

# Shares of a page's text. An element with most of it is a wrapper, whatever its markup says.
_MOST = 0.5
_NEARLY_ALL = 0.8
_LITTLE = 0.25
_LINK_WEIGHT = 0.25
# A menu is a few blocks or more, each of a few words, and mostly links.
_MENU_BLOCKS = 3
_MENU_LINK_SHARE = 0.7
_MENU_BLOCK_LENGTH = 32
_ITEMS = ("li", "article", "tr")
_SITE_FOOTER_BLOCKS = 8
_PROSE_LENGTH = 2000


class Region(Struct, frozen=True, gc=False):
    """What the markup around a block says: by a landmark, and by a name."""

    landmark: Boilerplate | None = None
    name: Boilerplate | None = None
    in_article: bool = False
    is_notice: bool = False

    @property
    def is_marked(self) -> bool:
        return bool(self.landmark or self.name)


_UNMARKED = Region()


class Layout(Tree):
    # The blocks that a watch is narrowed to. They count as content wherever they stand.
    chosen: frozenset[int] = frozenset()

    def region(self, block: int) -> Region:
        return _UNMARKED if block in self.chosen else self._region(block)

    def _region(self, block: int) -> Region:
        page = self.page
        if page.media != "html" or block >= page.stops[BODY]:
            return _UNMARKED
        region = self._regions[page.firsts[block]]
        is_headline = page.traits[block] == "h1" and region.landmark in (None, "header")
        return _UNMARKED if is_headline else region

    def is_content(self, block: int) -> bool:
        page = self.page
        if page.media != "html" or block >= page.stops[BODY] or block in self.chosen:
            return True
        return block in self._content_span and self._region(block).landmark is None

    def may_be_shared(self, block: int) -> bool:
        """Whether the site's other pages may show it too: boilerplate, or the title."""
        is_title = self.page.traits[block] == "title" and block not in self.chosen
        return is_title or not self.is_content(block)

    def is_in_landmark(self, node: int) -> bool:
        return self._regions[node].landmark is not None

    def is_apart(self, node: int) -> bool:
        """Whether it is in one of the site's menus, headers, footers or dialogs."""
        return self._regions[node].landmark not in (None, "aside")

    def is_outside_main(self, block: int) -> bool:
        return self._main != BODY and block not in self.blocks(self._main)

    def is_below_footer(self, block: int) -> bool:
        """Where scripts append their overlays and widgets."""
        return block >= max(self._footer_end, self._content_span.stop)

    @kept_with_snapshot
    def _footer_end(self) -> int:
        nodes = (n for n in self.with_markup if self._markup[n].purpose == "footer")
        ends = (self.page.stops[n] for n in nodes if self._is_footer(n))
        return max(ends, default=len(self.page.texts))

    def _is_footer(self, node: int) -> bool:
        return "footer" in (self._regions[node].landmark, self._regions[node].name)

    @kept_with_snapshot
    def content(self) -> list[int]:
        """The blocks of the page's own content.

        >>> own_content(f"<nav>Home</nav><p>Free delivery</p>{ARTICLE}<footer>Imprint</footer>")
        ['Ferry', 'The ferry', 'Bicycles travel', 'Tickets are']
        """
        if self.page.media != "html":
            return list(range(len(self.page.texts)))
        page, span = self.page, self._content_span
        is_own = bytearray(b"\1" * len(page.texts))
        # Outer elements come first, so the innermost has the last word.
        for node in self.with_markup:
            start, stop = max(page.starts[node], span.start), min(page.stops[node], span.stop)
            if start < stop and is_own[start] != (own := not self.is_in_landmark(node)):
                is_own[start:stop] = bytes([own]) * (stop - start)
        for block in self._first_rank_headings:
            is_own[block] = self._region(block).landmark is None
        return list(compress(span, is_own[span.start : span.stop]))

    @kept_with_snapshot
    def content_length(self) -> int:
        return sum(map(len, map(self.page.texts.__getitem__, self.content)))

    def length(self, blocks: range) -> int:
        return self.lengths[blocks.stop] - self.lengths[blocks.start]

    @property
    def total_length(self) -> int:
        return self.lengths[-1]

    def link_density(self, blocks: range) -> float:
        """The share of the text that is in links."""
        return 1 - self._unlinked(blocks) / length if (length := self.length(blocks)) else 0.0

    def is_link(self, block: int) -> bool:
        """Whether most of its text is in links."""
        unlinked = self._unlinked_lengths
        return 2 * (unlinked[block + 1] - unlinked[block]) < len(self.page.texts[block])

    def is_in_menu(self, block: int) -> bool:
        """Whether a block is one of a group of short links, or the heading of one."""
        around = map(self.blocks, self.lineage(self.page.firsts[block]))
        group = next((blocks for blocks in around if len(blocks) >= _MENU_BLOCKS), range(0))
        return len(self.page.texts[block]) <= 2 * _MENU_BLOCK_LENGTH and self._is_menu(group)

    def _is_menu(self, blocks: range) -> bool:
        is_short = self.length(blocks) <= _MENU_BLOCK_LENGTH * len(blocks)
        return is_short and self.link_density(blocks) >= _MENU_LINK_SHARE

    @kept_with_snapshot
    def lengths(self) -> list[int]:
        """For each block, and for the end, the length of all text before it."""
        return [0, *accumulate(map(len, self.page.texts))]

    @kept_with_snapshot
    def _unlinked_lengths(self) -> list[int]:
        texts, traits = self.page.texts, self.page.traits
        lengths = list(map(len, texts))
        for block in compress(count(), map(contains, traits, repeat(LINK))):
            if length := lengths[block]:
                unlinked = length - texts[block].count(" ") - linked_length(traits[block])
                lengths[block] = unlinked if unlinked > 0 else 0
        return [0, *accumulate(lengths)]

    def _unlinked(self, blocks: range) -> int:
        return self._unlinked_lengths[blocks.stop] - self._unlinked_lengths[blocks.start]

    def _weight(self, blocks: range) -> float:
        return (1 - _LINK_WEIGHT) * self._unlinked(blocks) + _LINK_WEIGHT * self.length(blocks)

    @kept_with_snapshot
    def _markup(self) -> dict[int, Markup]:
        tags, labels = self.page.tags, self.page.labels
        found = ((n, markup_of(tags[n], labels[n])) for n in may_have_markup(tags, labels))
        return {node: markup for node, markup in found if markup}

    @property
    def with_markup(self) -> Iterable[int]:
        return self._markup

    @kept_with_snapshot
    def _first_rank_headings(self) -> list[int]:
        return [block for block in self.headings if self.page.traits[block][1] == "1"]

    @kept_with_snapshot
    def text_counts(self) -> Counter[str]:
        return Counter(self.page.texts)

    @kept_with_snapshot
    def traits_length(self) -> int:
        return sum(map(len, self.page.traits))

    @kept_with_snapshot
    def _main(self) -> int:
        """The one main element, if it holds a real share of the page, and else the body."""
        mains = [node for node in self.with_markup if self._markup[node] == ("main", True)]
        if len(mains) != 1:
            return BODY
        node = mains[0]
        is_real = self._weight(self.blocks(node)) > _LITTLE * self._weight(self.blocks(BODY))
        return node if is_real else BODY

    @cached_property
    def _boilerplate(self) -> tuple[list[int], list[float]]:
        """Where each outermost element of boilerplate ends, and the weight of all up to there."""
        stops, weights = [0], [0.0]
        for node in self.with_markup:
            blocks = self.blocks(node)
            if blocks and blocks.start >= stops[-1] and self._regions[node].is_marked:
                stops.append(blocks.stop)
                weights.append(weights[-1] + self._weight(blocks))
        return stops, weights

    def _own_weight(self, blocks: range) -> float:
        """Without the boilerplate that ends inside."""
        stops, weights = self._boilerplate
        first, last = (bisect_right(stops, edge) - 1 for edge in (blocks.start, blocks.stop))
        return self._weight(blocks) - weights[last] + weights[first]

    @kept_with_snapshot
    def _content_span(self) -> range:
        page, outer = self.page, self.blocks(self._main)
        whole, core = self._own_weight(outer), self._main
        # No element weighs more than its length.
        least, lengths, starts, stops = _NEARLY_ALL * whole, self.lengths, page.starts, page.stops
        while children := [
            n for n in self.children(core) if lengths[stops[n]] - lengths[starts[n]] >= least
        ]:
            heaviest = max(children, key=lambda child: self._own_weight(self.blocks(child)))
            blocks = self.blocks(heaviest)
            if len(blocks) < _MENU_BLOCKS or self._own_weight(blocks) < least:
                break
            core = heaviest
        span = self.blocks(core)
        stop = outer.stop if self._main != BODY else span.stop
        while stop > span.stop and not page.texts[stop - 1] and LINK in page.traits[stop - 1]:
            stop -= 1  # linked pictures after the text are banners
        if core == BODY:
            stop = self._flat_end(whole)
        headings = [
            block
            for block in self._first_rank_headings
            if outer.start <= block < stop and not self._region(block).landmark
        ]
        above = [block for block in headings if block <= span.start]
        start = above[-1] if above else span.start
        # What stands over the heading of a page with no container of its own is not its content.
        if not above:
            first = headings[0] if headings else self._first_heading(range(start, stop))
            over = (b for b in range(start, first) if not self._region(b).is_marked)
            is_few = len(list(islice(over, _MENU_BLOCKS))) < _MENU_BLOCKS
            if is_few or self._own_weight(range(start, first)) < _MOST * whole:
                start = max(self._item_start(first), start)
        if self._main == BODY:
            start, stop = self._without_named_ends(start, stop)
        return range(start, stop)

    def _without_named_ends(self, start: int, stop: int) -> tuple[int, int]:
        """A class such as "footer" is believed only at either end of the text.

        >>> box = "<div class=footer>Small print</div>"
        >>> own_content(f"<section>{ARTICLE}{box}</section>")[-1]
        'Tickets are'
        >>> own_content(f"<section>{ARTICLE}{box}<p>More text</section>")[-2]
        'Small print'
        """
        frame = ("navigation", "header", "footer")

        def is_own(block: int) -> bool:
            region = self._region(block)
            return not region.landmark and region.name not in frame and self.page.texts[block] != ""

        def is_frame(block: int) -> bool:
            return self._region(block).name in frame

        blocks = range(start, stop)
        first = next(filter(is_own, blocks), start)
        last = next(filter(is_own, reversed(blocks)), stop - 1)
        start = max((b + 1 for b in range(start, first) if is_frame(b)), default=start)
        return start, min(filter(is_frame, range(last + 1, stop)), default=stop)

    def _item_start(self, block: int) -> int:
        """A card's picture and date may stand over its heading."""
        page = self.page
        node = page.firsts[block] if block < len(page.texts) else -1
        while node >= 0 and page.tags[node] not in _ITEMS:
            node = page.parents[node]
        return page.starts[node] if node >= 0 else block

    def _first_heading(self, blocks: range) -> int:
        """Of a page with no <h1>, if only a block or two come before it."""
        own = (block for block in blocks if not self._region(block).is_marked)
        for block in islice(own, _MENU_BLOCKS):
            if self.page.traits[block].startswith(("h2", "h3")):
                return block
        return blocks.start

    def _flat_end(self, whole: float) -> int:
        """Where the text stands directly in the body: before the small boxes that trail it.

        >>> own_content(f"{ARTICLE}<div>Share this</div>")[-1]
        'Tickets are'
        """
        stop = end = self.page.stops[BODY]
        for child in reversed(self.children(BODY)):
            blocks = self.blocks(child)
            is_box = self.page.tags[child] == "div" or self._regions[child].is_marked
            if blocks and not (is_box and blocks.stop == stop):
                break
            if self._own_weight(range(blocks.start, end)) > _LITTLE * whole:
                return end
            stop = blocks.start if blocks else stop
        return stop

    @kept_with_snapshot
    def _regions(self) -> list[Region]:
        """For each node. The last entry is for the parent of a root."""
        parents, markup = self.page.parents, self._markup
        regions = [_UNMARKED] * (len(parents) + 1)
        for node in range(BODY + 1, len(parents) if markup else 0):
            region = regions[parents[node]]
            regions[node] = self._inside(region, node, markup[node]) if node in markup else region
        return regions

    def _inside(self, outer: Region, node: int, markup: Markup) -> Region:
        purpose = markup.purpose
        if purpose == "main":
            return Region(in_article=True)
        if purpose == "article":
            return replace(outer, in_article=True)
        if purpose == "notice":
            return replace(outer, is_notice=True)
        if outer.landmark == "navigation" or self._holds_content(node, purpose, outer):
            return outer
        if markup.is_landmark:
            return replace(outer, landmark=purpose)
        is_named_rightly = purpose != "navigation" or self._is_menu(self.blocks(node))
        return replace(outer, name=purpose) if is_named_rightly else outer

    def _holds_content(self, node: int, purpose: Boilerplate, outer: Region) -> bool:
        """Whether an element that is marked up as boilerplate is none, as when it holds most of the
        page's text.

        >>> own_content(f"<aside>{ARTICLE}</aside>")[0]
        'Ferry'
        """
        blocks, body = self.blocks(node), self.blocks(BODY)
        is_most = (length := self.length(blocks)) > _MOST * self.total_length
        if purpose == "navigation" and not is_most:
            return False
        unlinked = self._unlinked(blocks)
        is_most_unlinked = unlinked > _MOST * self._unlinked(body)
        if purpose == "advertisement":
            # On a page of small advertisements, they are the content.
            alike = self._labels[self.page.labels[node]]
            return is_most or (alike > _MENU_BLOCKS and length * alike > _MOST * self.total_length)
        if purpose in ("aside", "dialog"):
            # Terms and answers are often folded away in a pop-up or a side panel of the content.
            is_prose = unlinked > max(_PROSE_LENGTH, _NEARLY_ALL * length)
            is_wrapper = is_most or (is_most_unlinked and length > _LITTLE * self.total_length)
            return is_wrapper or (outer.in_article and is_prose)
        # An article has a header and a footer of its own. The site's are long lists of links.
        if purpose != "navigation" and outer.in_article:
            return len(blocks) < _SITE_FOOTER_BLOCKS or self.link_density(blocks) < _MOST
        if purpose == "header" and self._in_section[node]:
            return True
        return is_most and is_most_unlinked

    @cached_property
    def _in_section(self) -> list[bool]:
        found = [tag == "section" for tag in self.page.tags] + [False]
        for node, parent in enumerate(self.page.parents) if True in found else ():
            if found[parent]:
                found[node] = True
        return found

    @cached_property
    def _labels(self) -> Counter[str]:
        return Counter(self.page.labels)
