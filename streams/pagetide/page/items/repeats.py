"""The items of HTML: elements that repeat, as in Liu and Zhai's "Mining Data Records in Web Pages".

Siblings of one kind and shape are *candidates*. Pages repeat their wrappers too, and so do the
parts of a card. So a candidate that is mostly titled candidates is only a *group* of them. Any
other is an item whose inner repeats are only its fields.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from itertools import pairwise
from typing import NamedTuple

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


class _Candidate(NamedTuple):
    start: int
    stop: int
    node: int
    form: Form
    kind: str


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
        self._counts = Counter(layout.page.texts)
        # Only elements with blocks, and outside the site's menus.
        self._children: defaultdict[int, list[int]] = defaultdict(list)
        page, apart_until = layout.page, 0
        apart = {node for node in layout.with_markup if layout.is_apart(node)}
        for node, (start, stop) in enumerate(zip(page.starts, page.stops, strict=True)):
            if apart_until <= start < stop and page.parents[node] >= BODY:
                if node in apart:
                    apart_until = stop
                elif start < page.stops[BODY]:
                    self._children[page.parents[node]].append(node)

    def items(self, known: set[str]) -> list[FoundItem]:
        candidates = {each.node: each for each in self._repeats()}
        kinds = {each.kind for each in candidates.values() if each.form != "line"}
        candidates |= {each.node: each for each in self._singles(candidates, kinds | known)}
        ordered = sorted(candidates.values(), key=lambda each: (each.start, -each.stop, each.node))
        covered = self._covered(ordered)
        found: list[FoundItem] = []
        groups: list[_Candidate] = []
        inside_until = 0
        for each in ordered:
            if each.start < inside_until:
                continue
            while groups and groups[-1].stop <= each.start:
                groups.pop()
            # Groups side by side, such as a grid's rows, hold one list between them.
            place = self._page.parents[(groups[0] if groups else each).node]
            length = self._layout.length(range(each.start, each.stop))
            if 2 * covered[each.node] <= length:
                inside_until = each.stop
                found.append(FoundItem(*each, place))
            else:
                groups.append(each)
        return found

    def _covered(self, ordered: list[_Candidate]) -> Counter[int]:
        """For each candidate, the length of the titled ones inside it. However short they are, they
        count as all of it if they are many, or if its heading only leads to their linked ones.

        >>> town = "<div><h3>{}, Scotland</h3><ul><li><h4><a href=/{}>Cook</a></h4></ul></div>"
        >>> items(town.format("Oban", 1) + town.format("Portree", 2))
        Oban, Scotland
          Cook
        Portree, Scotland
          Cook
        """
        covered, after = Counter[int](), list[_Candidate]()
        titled = {each.node for each in ordered if self._is_titled(each)}
        # Of a card's two alike columns, only one has the title.
        shares = Counter[str]()
        for each in ordered:
            shares[each.kind] += 1 if each.node in titled else -2
        for each in reversed(ordered):
            cards, is_heading = 0, False
            while after and after[-1].start < each.stop:
                inner = after.pop()
                length = self._layout.length(range(inner.start, inner.stop))
                is_plain = 2 * covered[inner.node] <= length
                is_titled = is_plain and inner.node in titled and shares[inner.kind] >= 0
                covered[each.node] += length if is_titled else covered[inner.node]
                cards += is_titled and inner.form == "card" and inner.stop - inner.start > 1
                is_heading = is_heading or self._stands_over(each, inner)
            if is_heading or cards >= _MANY_CARDS:
                covered[each.node] = self._layout.length(range(each.start, each.stop))
            after.append(each)
        return covered

    def _stands_over(self, outer: _Candidate, inner: _Candidate) -> bool:
        def first_heading(start: int, stop: int) -> int | None:
            blocks = range(start, stop)[:_LONGEST_RUN]
            return next((b for b in blocks if self._page.traits[b][:2] in HEADINGS), None)

        if (title := first_heading(inner.start, inner.stop)) is None or not self._is_link(title):
            return False
        heading = first_heading(outer.start, inner.start)
        return heading is not None and not self._is_link(heading)

    def _is_titled(self, each: _Candidate) -> bool:
        """Whether it has a heading or a link of its own, as the parts of a card have not. A row's
        first cell does as well, unless other cards have it too."""
        page, blocks = self._page, range(each.start, each.stop)
        if each.form == "row":
            return self._counts[page.texts[each.start]] == 1
        if len(blocks) == 1:
            is_own = each.form == "card" or page.tags[each.node] == "option"
            return is_own and len(page.texts[each.start]) >= _HEADLINE_LENGTH
        return any(
            self._counts[page.texts[block]] <= 2 and self._is_lead(block)
            for block in blocks[:_LARGEST_CARD]
            if page.texts[block]
        )

    def _is_lead(self, block: int) -> bool:
        return self._page.traits[block][:2] in HEADINGS or self._is_link(block)

    def _is_link(self, block: int) -> bool:
        """Whether its text begins with a link."""
        each = self._page.traits[block]
        if traits.LINK not in each or not (text := self._page.texts[block]):
            return False
        style, _, words = each.split(traits.SPAN, 2)[1].partition(traits.TEXT)
        return traits.LINK in style and text[:40].replace(" ", "").startswith(words[:20])

    def _repeats(self) -> Iterator[_Candidate]:
        page = self._page
        for parent, children in self._children.items():
            tag = page.tags[parent]
            if tag == "table":
                yield from self._rows(parent)
            elif len(children) > 1 and tag not in ("thead", "tbody", "tfoot"):
                if runs := self._runs(children):
                    yield from self._listed(runs)
                    continue
                by_tag = defaultdict(list)
                for child in children:
                    by_tag[page.tags[child]].append(child)
                for nodes in by_tag.values():
                    for alike in self._alike(nodes) if len(nodes) > 1 else ():
                        yield from self._listed([(node, node) for node in alike])

    def _singles(self, candidates: Container[int], kinds: set[str]) -> Iterator[_Candidate]:
        """A lone <li>, one of several <article>s, or one of a kind that repeats elsewhere."""
        page = self._page
        kinds = kinds | {"article"} if page.tags.count("article") > 1 else kinds
        for children in self._children.values():
            for node in children:
                tag, size = page.tags[node], page.stops[node] - page.starts[node]
                if node in candidates or size > _LARGEST_CARD:
                    continue
                may_be = size > 1 and (page.labels[node] or tag == "article")
                if tag == "li" or (may_be and self._kind(node) in kinds):
                    yield from self._listed([(node, node)])

    def _rows(self, table: int) -> Iterator[_Candidate]:
        """A row with a table in it, or with a great many blocks in a cell, lays out the page."""
        layout, page = self._layout, self._page
        rows = rows_of(layout, table)
        rows = [row for row in rows[header_count(layout, rows) :] if row in self._children]
        if runs := self._runs(rows):
            yield from self._listed(runs)
            return
        width = max((len(layout.children(row)) for row in rows), default=0)
        kind = f"{layout.kind(table).rstrip('.')} > tr ({width} columns)"
        for row in rows:
            cells, blocks = self._children[row], layout.blocks(row)
            if len(blocks) > len(cells) and (
                len(blocks) > _LARGEST_CARD * len(cells)
                or "table" in page.tags[row : page.lasts[blocks[-1]]]
            ):
                continue
            is_alone = len(blocks) == 1 == len(layout.children(row))
            yield _Candidate(blocks.start, blocks.stop, row, "line" if is_alone else "row", kind)

    def _runs(self, nodes: list[int]) -> list[tuple[int, int]]:
        """Where siblings of two kinds take turns, each turn is one item: its first and last node.

        >>> items("<dl><dt>Crane<dd>$5<dt>Mooring<dd>$49<dd>by the night</dl>")
        Crane (text: $5)
        Mooring (text: $49; text: by the night)
        """
        page, kind = self._page, self._layout.kind
        is_terms = bool(nodes) and page.tags[nodes[0]] == "dt"
        if not is_terms and (
            len(nodes) < 6 or not page.labels[nodes[0]] or page.tags[nodes[0]] == "option"
        ):
            return []
        if not is_terms and (
            page.traits[page.starts[nodes[0]]][:2] in HEADINGS
            or self._are_alike(self._shape(nodes[0]), self._shape(nodes[1]))
        ):
            return []
        name = page.tags.__getitem__ if is_terms else kind
        first = name(nodes[0])
        leads = [n for n, node in enumerate(nodes) if name(node) == first]
        turns = list(pairwise([*leads, len(nodes)]))
        if not is_terms and not all(1 < b - a <= _LONGEST_RUN for a, b in turns):
            return []
        return [(nodes[a], nodes[b - 1]) for a, b in turns]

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
            left = [n for n in left if len(self._layout.blocks(n)) > 1 or tag == "p"]
            left = [n for n in left if self._is_lead(page.starts[n])]
        kinds = list(map(self._layout.kind, left))
        taken: set[int] = set()
        for kind, count in Counter(kinds).most_common(_LONGEST_RUN):
            same = [n for n, each in zip(left, kinds, strict=True) if each == kind]
            model = same[len(same) // 2]
            is_block = page.stops[model] - page.starts[model] == 1
            if model in taken or (is_block and count < 3):
                continue
            shape = self._shape(model)
            is_distinct = len(shape) > 2 or any(map(self._is_lead, self._layout.blocks(model)))
            alike = [
                n
                for n in (left if is_distinct and not is_block else same)
                if n not in taken and (is_block or self._are_alike(shape, self._shape(n)))
            ]
            if len(alike) > 2 or (len(alike) == 2 and (is_distinct or page.labels[model])):
                taken.update(alike)
                yield alike

    def _shape(self, node: int) -> set[str]:
        """The classes, or else the tags, of the elements that hold its texts."""
        page = self._page
        holders = page.firsts[page.starts[node] : page.stops[node]][:_LARGEST_CARD]
        return {page.labels[holder] or page.tags[holder] for holder in holders}

    @staticmethod
    def _are_alike(first: set[str], second: set[str]) -> bool:
        return 2 * len(first & second) >= _SHAPE_SHARE * (len(first) + len(second))

    def _listed(self, runs: list[tuple[int, int]]) -> Iterator[_Candidate]:
        """Members with several texts or a link are cards, and others lines. Long prose under no
        link is left to its headings, and so are members that each stand under one, and a plain
        <section>."""
        layout, page = self._layout, self._page
        spans = [range(page.starts[first], page.stops[last]) for first, last in runs]
        if page.tags[runs[0][0]] == "li" and self._are_bare(spans):
            kind = self._kind(runs[0][0])
            yield from (
                _Candidate(s.start, s.stop, run[0], "line", kind)
                for run, s in zip(runs, spans, strict=True)
            )
            return
        between = (b.start - 1 for a, b in pairwise(spans) if a.stop < b.start)
        if (
            2 * sum(page.traits[block][:2] in HEADINGS for block in between) >= len(spans) > 1
            and page.tags[runs[0][0]] not in _MEMBER_TAGS
        ):
            return
        sample = spans[:: len(spans) // 8 + 1]
        tag, length = page.tags[runs[0][0]], sum(map(layout.length, sample)) / len(sample)
        has_parts = 2 * sum(sum(map(bool, page.texts[s.start : s.stop])) > 1 for s in sample)
        is_linked = 2 * sum(any(map(self._is_link, s[:_LONGEST_RUN])) for s in sample) > len(sample)
        if not is_linked and layout.kind(runs[0][0]).rstrip(".") == "section":
            return
        form: Form = "card"
        if not is_linked and (has_parts < len(sample) or length > _PROSE_LENGTH):
            is_named = page.labels[runs[0][0]] and length <= _PROSE_LENGTH
            is_line = length >= _HEADLINE_LENGTH if tag == "option" else tag == "li" or is_named
            if not is_line and tag != "dt":
                return
            form = "card" if tag == "dt" else "line"
        kind = Counter(self._kind(first) for first, _ in runs[:9]).most_common(1)[0][0]
        for (node, _), blocks in zip(runs, spans, strict=True):
            is_heading = len(blocks) == 1 and page.traits[blocks.start][:2] in HEADINGS
            if layout.length(blocks) and not (is_heading and form == "line"):
                yield _Candidate(blocks.start, blocks.stop, node, form, kind)

    def _are_bare(self, spans: list[range]) -> bool:
        """Whether each is one plain text, which is by far the commonest list."""
        page, start, stop = self._page, spans[0].start, spans[-1].stop
        is_one_each = stop - start == len(spans) and all(page.texts[start:stop])
        return is_one_each and set(page.traits[start:stop]) == {"li"}

    def _kind(self, node: int) -> str:
        if self._page.tags[node] == "article":
            return "article"
        nodes = self._page.parents[node], node
        return " > ".join(self._layout.kind(each).rstrip(".") for each in nodes)
