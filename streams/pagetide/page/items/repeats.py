"""The items of HTML: elements that repeat, as in Liu and Zhai's "Mining Data Records in Web Pages".

Siblings of one kind and shape are *candidates*. Pages repeat their wrappers too, and so do the
parts of a card. So a candidate that is mostly titled candidates is only a *group* of them. Any
other is an item whose inner repeats are only its fields.
"""

from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import chain, compress, count, filterfalse, pairwise
from operator import lt

from pagetide.page import traits
from pagetide.page.items.columns import Form, FoundItem
from pagetide.page.items.tables import header_count, rows_of
from pagetide.page.layout import Layout
from pagetide.page.snapshot import BODY
from pagetide.page.tree import HEADINGS

# Sizes are blocks, and lengths characters.
_LARGEST_CARD = 60
_LONGEST_RUN = _MANY_CARDS = 4
_PROSE_LENGTH = 300
_HEADLINE_LENGTH = 20
_SHAPE_SHARE = 0.6
# These are items by their tag, and these never are.
_MEMBER_TAGS = ("li", "article", "option")
_NEVER = frozenset("table thead tbody tfoot tr th ul ol dl select optgroup main form".split())


def repeated(layout: Layout, known: set[str]) -> list[FoundItem]:
    """`known` kinds are items also where one stands alone.

    >>> card = "<div class=card><h3>{}</h3><ul><li>Steel<li>Two litres</ul></div>".format
    >>> items(f"<div class=row>{card('Kettle')}{card('Urn')}</div><div class=row>{card('Pot')}")
    Kettle (text: Steel; text: Two litres)
    Urn (text: Steel; text: Two litres)
    Pot (text: Steel; text: Two litres)
    """
    return _Finder(layout).items(known)


class _Finder:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._page = layout, layout.page
        # Only elements with blocks, and outside the site's menus.
        self._children: defaultdict[int, list[int]] = defaultdict(list)
        page, children = layout.page, self._children
        starts, stops, parents = page.starts, page.stops, page.parents
        apart = set(filter(layout.is_apart, layout.with_markup))
        apart_until, end = 0, stops[BODY]
        for node in compress(count(), map(lt, starts, stops)):
            if apart_until <= starts[node] < end and node > BODY:
                if node in apart:
                    apart_until = stops[node]
                else:
                    children[parents[node]].append(node)

    def items(self, known: set[str]) -> list[FoundItem]:
        candidates = {each.node: each for each in self._repeats()}
        kinds = {each.kind for each in candidates.values() if each.form != "line"}
        candidates |= {each.node: each for each in self._singles(candidates, kinds | known)}
        ordered = list(map(candidates.__getitem__, sorted(candidates)))
        covered, parents = self._covered(ordered), self._page.parents
        found: list[FoundItem] = []
        groups: list[FoundItem] = []
        inside_until = 0
        for each in ordered:
            if each.start < inside_until:
                continue
            while groups and groups[-1].stop <= each.start:
                groups.pop()
            if each.node in covered and 2 * covered[each.node] > self._length(each):
                groups.append(each)
            else:
                # Groups side by side, such as a grid's rows, hold one list between them.
                each.place, inside_until = parents[(groups[0] if groups else each).node], each.stop
                found.append(each)
        return found

    def _length(self, each: FoundItem) -> int:
        lengths = self._layout.lengths
        return lengths[each.stop] - lengths[each.start]

    def _covered(self, ordered: list[FoundItem]) -> dict[int, int]:
        """For each candidate with others inside, the length of the titled ones. However short, they
        count as all of it if they are many, or if its heading only leads to their linked ones.

        >>> town = "<div><h3>{}, Scotland</h3><ul><li><h4><a href=/{}>Cook</a></h4></ul></div>"
        >>> items(town.format("Oban", 1) + town.format("Portree", 2))
        Oban, Scotland
          Cook
        Portree, Scotland
          Cook
        """
        holds: defaultdict[int, list[FoundItem]] = defaultdict(list)
        around: list[FoundItem] = []
        outers: dict[int, FoundItem] = {}
        for each in ordered:
            while around and around[-1].stop <= each.start:
                around.pop()
            if around:
                outers[around[-1].node] = around[-1]
                holds[around[-1].node].append(each)
            around.append(each)
        nested = {each.kind for inner in holds.values() for each in inner}
        titled, shares = set[int](), dict.fromkeys(nested, 0)
        # Of a card's two alike columns, only one has the title.
        for each in ordered if nested else ():
            if each.kind not in nested:
                continue
            if self._is_titled(each):
                titled.add(each.node)
                shares[each.kind] += 1
            else:
                shares[each.kind] -= 2
        covered: dict[int, int] = {}
        for node in sorted(holds, reverse=True):
            outer, total, cards = outers[node], 0, 0
            for inner in holds[node]:
                length, own = self._length(inner), covered.get(inner.node, 0)
                if inner.node in titled and 2 * own <= length and shares[inner.kind] >= 0:
                    own, cards = (
                        length,
                        cards + (inner.form == "card" and inner.stop - inner.start > 1),
                    )
                total += own
            is_all = cards >= _MANY_CARDS or self._stands_over(outer, holds[node])
            covered[node] = self._length(outer) if is_all else total
        return covered

    def _stands_over(self, outer: FoundItem, inner: list[FoundItem]) -> bool:
        heading = self._first_heading(outer)
        if heading is None or self._is_link(heading):
            return False
        titles = (self._first_heading(each) for each in inner if heading < each.start)
        return any(title is not None and self._is_link(title) for title in titles)

    def _first_heading(self, each: FoundItem) -> int | None:
        for block in range(each.start, min(each.stop, each.start + _LONGEST_RUN)):
            if self._page.traits[block][:2] in HEADINGS:
                return block
        return None

    def _is_titled(self, each: FoundItem) -> bool:
        """Whether it has a heading or a link of its own, as the parts of a card have not. A row's
        first cell does as well, unless other cards have it too."""
        texts, start, stop = self._page.texts, each.start, each.stop
        if each.form == "row":
            return self._layout.text_counts[texts[start]] == 1
        if stop - start == 1:
            is_own = each.form == "card" or self._page.tags[each.node] == "option"
            return is_own and len(texts[start]) >= _HEADLINE_LENGTH
        counts = self._layout.text_counts
        for block in range(start, min(stop, start + _LARGEST_CARD)):
            if texts[block] and self._is_lead(block) and counts[texts[block]] <= 2:
                return True
        return False

    def _is_lead(self, block: int) -> bool:
        return self._page.traits[block][:2] in HEADINGS or self._is_link(block)

    def _is_link(self, block: int) -> bool:
        """Whether its text begins with a link."""
        each = self._page.traits[block]
        if traits.LINK not in each or not (text := self._page.texts[block]):
            return False
        style, _, words = each.split(traits.SPAN, 2)[1].partition(traits.TEXT)
        return traits.LINK in style and text[:40].replace(" ", "").startswith(words[:20])

    def _repeats(self) -> list[FoundItem]:
        tags, found = self._page.tags, list[FoundItem]()
        for parent, children in self._children.items():
            if (tag := tags[parent]) == "table":
                found += self._rows(parent)
            elif len(children) > 1 and tag not in ("thead", "tbody", "tfoot"):
                if runs := self._runs(children):
                    found += self._listed(*runs)
                    continue
                for nodes in _by_tag(tags, children):
                    for alike in self._alike(nodes):
                        found += self._listed(alike, alike)
        return found

    def _singles(self, candidates: Container[int], kinds: set[str]) -> list[FoundItem]:
        """A lone <li>, one of several <article>s, or one of a kind that repeats elsewhere."""
        page, found = self._page, list[FoundItem]()
        tags, starts, stops = page.tags, page.starts, page.stops
        kinds = kinds | {"article"} if tags.count("article") > 1 else kinds
        # This spares spelling out the kinds of most nodes.
        ends = {kind.rpartition(" > ")[2].partition(".")[0] for kind in kinds} | {"li"}
        for node in filterfalse(candidates.__contains__, chain(*self._children.values())):
            if (tag := tags[node]) not in ends or (
                size := stops[node] - starts[node]
            ) > _LARGEST_CARD:
                continue
            may_be = size > 1 and (page.labels[node] or tag == "article")
            if tag == "li" or (may_be and self._kind(node) in kinds):
                found += self._listed([node], [node])
        return found

    def _rows(self, table: int) -> Iterator[FoundItem]:
        """A row with a table in it, or with a great many blocks in a cell, lays out the page."""
        layout, page = self._layout, self._page
        rows = rows_of(layout, table)
        rows = [row for row in rows[header_count(layout, rows) :] if row in self._children]
        if runs := self._runs(rows):
            yield from self._listed(*runs)
            return
        width = max(map(len, map(layout.children, rows)), default=0)
        kind = f"{layout.kind(table).rstrip('.')} > tr ({width} columns)"
        for row in rows:
            cells, blocks = self._children[row], layout.blocks(row)
            if len(blocks) > len(cells) and (
                len(blocks) > _LARGEST_CARD * len(cells)
                or "table" in page.tags[row : page.lasts[blocks[-1]]]
            ):
                continue
            is_alone = len(blocks) == 1 == len(layout.children(row))
            yield FoundItem(blocks.start, blocks.stop, row, "line" if is_alone else "row", kind)

    def _runs(self, nodes: list[int]) -> tuple[list[int], list[int]] | None:
        """Where siblings of two kinds take turns, each turn is one item, from a node to a node.

        >>> items("<dl><dt>Crane<dd>$5<dt>Mooring<dd>$49<dd>by the night</dl>")
        Crane (text: $5)
        Mooring (text: $49; text: by the night)
        """
        page, kind = self._page, self._layout.kind
        is_terms = bool(nodes) and page.tags[nodes[0]] == "dt"
        if not is_terms and (
            len(nodes) < 6 or not page.labels[nodes[0]] or page.tags[nodes[0]] == "option"
        ):
            return None
        if not is_terms and (
            page.traits[page.starts[nodes[0]]][:2] in HEADINGS
            or self._are_alike(self._shape(nodes[0]), self._shape(nodes[1]))
        ):
            return None
        name = page.tags.__getitem__ if is_terms else kind
        first = name(nodes[0])
        leads = [n for n, node in enumerate(nodes) if name(node) == first]
        turns = list(pairwise([*leads, len(nodes)]))
        if not is_terms and not all(1 < b - a <= _LONGEST_RUN for a, b in turns):
            return None
        return [nodes[a] for a, _ in turns], [nodes[b - 1] for _, b in turns]

    def _alike(self, nodes: list[int]) -> Iterator[list[int]]:
        """The lists among siblings of one tag. A sibling with another class joins one if it has its
        shape, as a card does that is marked as new."""
        page = self._page
        if (tag := page.tags[nodes[0]]) in _MEMBER_TAGS:
            yield nodes
        if tag in _MEMBER_TAGS or tag in _NEVER or tag in HEADINGS:
            return
        left = [n for n in nodes if page.stops[n] - page.starts[n] <= _LARGEST_CARD]
        if tag in ("p", "td"):
            left = [n for n in left if tag == "p" or page.stops[n] - page.starts[n] > 1]
            left = [n for n in left if self._is_lead(page.starts[n])]
        if len(left) < 2:
            return
        taken: set[int] = set()
        for same in sorted(self._by_kind(left), key=len, reverse=True)[:_LONGEST_RUN]:
            model = same[len(same) // 2]
            is_block = page.stops[model] - page.starts[model] == 1
            if model in taken or (is_block and len(same) < 3):
                continue
            shape = set[str]() if is_block else self._shape(model)
            is_distinct = len(shape) > 2 or any(map(self._is_lead, self._layout.blocks(model)))
            alike = left if is_distinct and not is_block else same
            alike = [n for n in alike if n not in taken] if taken else alike
            if not is_block:
                alike = [n for n in alike if n == model or self._are_alike(shape, self._shape(n))]
            if len(alike) > 2 or (len(alike) == 2 and (is_distinct or page.labels[model])):
                taken.update(alike)
                yield alike

    def _by_kind(self, nodes: list[int]) -> list[list[int]]:
        """Of nodes that have one tag."""
        if len(set(map(self._page.labels.__getitem__, nodes))) == 1:
            return [nodes]
        groups = defaultdict(list)
        for node in nodes:
            groups[self._layout.kind(node)].append(node)
        return list(groups.values())

    def _shape(self, node: int) -> set[str]:
        """The classes, or else the tags, of the elements that hold its texts."""
        page = self._page
        holders = page.firsts[page.starts[node] : page.stops[node]][:_LARGEST_CARD]
        return {page.labels[holder] or page.tags[holder] for holder in holders}

    @staticmethod
    def _are_alike(first: set[str], second: set[str]) -> bool:
        return 2 * len(first & second) >= _SHAPE_SHARE * (len(first) + len(second))

    def _listed(self, firsts: list[int], lasts: list[int]) -> list[FoundItem]:
        """The members that reach from each first node to each last."""
        page, lengths = self._page, self._layout.lengths
        starts = list(map(page.starts.__getitem__, firsts))
        stops = list(map(page.stops.__getitem__, lasts))
        if page.tags[firsts[0]] == "li" and self._are_bare(starts, stops):
            kind = self._kind(firsts[0])
            return [
                FoundItem(*own, "line", kind) for own in zip(starts, stops, firsts, strict=True)
            ]
        if (form := self._form(firsts[0], starts, stops)) is None:
            return []
        kind = self._kind(max(self._by_kind(firsts[:9]), key=len)[0])
        return [
            FoundItem(start, stop, node, form, kind)
            for start, stop, node in zip(starts, stops, firsts, strict=True)
            if lengths[stop] > lengths[start]
            and (form != "line" or stop - start > 1 or page.traits[start][:2] not in HEADINGS)
        ]

    def _form(self, first: int, starts: list[int], stops: list[int]) -> Form | None:
        """Members with several texts or a link are cards, and others lines. Long prose under no
        link is left to its headings, and so are members that each stand under one, and a plain
        <section>."""
        page, lengths, tag = self._page, self._layout.lengths, self._page.tags[first]
        if tag not in _MEMBER_TAGS and len(starts) > 1 and stops[:-1] != starts[1:]:
            between = (b - 1 for a, b in zip(stops, starts[1:], strict=False) if a < b)
            if 2 * sum(page.traits[block][:2] in HEADINGS for block in between) >= len(starts):
                return None
        sampled = length = with_parts = linked = 0
        for n in range(0, len(starts), len(starts) // 8 + 1):
            start, stop, sampled = starts[n], stops[n], sampled + 1
            length += lengths[stop] - lengths[start]
            if stop - start == 1:
                linked += traits.LINK in page.traits[start] and self._is_link(start)
            else:
                with_parts += stop - start - page.texts[start:stop].count("") > 1
                linked += any(map(self._is_link, range(start, stop)[:_LONGEST_RUN]))
        if 2 * linked > sampled:
            return "card"
        if self._layout.kind(first).rstrip(".") == "section":
            return None
        is_short = length <= _PROSE_LENGTH * sampled
        if tag == "dt" or (2 * with_parts >= sampled and is_short):
            return "card"
        if tag == "option":
            return "line" if length >= _HEADLINE_LENGTH * sampled else None
        return "line" if tag == "li" or (page.labels[first] and is_short) else None

    def _are_bare(self, starts: list[int], stops: list[int]) -> bool:
        """Whether each is one plain text, which is by far the commonest list."""
        page, start, stop = self._page, starts[0], stops[-1]
        is_one_each = stop - start == len(starts) and all(page.texts[start:stop])
        return is_one_each and set(page.traits[start:stop]) == {"li"}

    def _kind(self, node: int) -> str:
        if self._page.tags[node] == "article":
            return "article"
        outer, own = self._layout.kind(self._page.parents[node]), self._layout.kind(node)
        return f"{outer.rstrip('.')} > {own.rstrip('.')}"


def _by_tag(tags: list[str], nodes: list[int]) -> list[list[int]]:
    """The groups of several."""
    if len(set(map(tags.__getitem__, nodes))) == 1:
        return [nodes]
    groups = defaultdict(list)
    for node in nodes:
        groups[tags[node]].append(node)
    return [group for group in groups.values() if len(group) > 1]
