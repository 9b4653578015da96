"""What a page is about: its heading and what follows that, its prices, and its main list."""

from bisect import bisect_left
from functools import cached_property
from itertools import accumulate, takewhile

from pagetide.judge import word_lists
from pagetide.page.items.context import section_of
from pagetide.page.items.view import Items
from pagetide.page.snapshot import BODY, FEEDS
from pagetide.page.text import split_words
from pagetide.page.traits import LINK

# Lengths are characters. A label is about the page if it stands within so much of its start.
LONGEST_LABEL = 40
_LEAD = 600
# With so much text that is not in links, a page is a document, and its links lead elsewhere.
_DOCUMENT = 1500
# Shares of the text.
_MAIN_SHARE, _MINOR_SHARE = 0.25, 0.15
_NEAR_BLOCKS = 3
_LEAST_TOPIC_WORD = 4


class PageSubject:
    """Answers questions about the blocks of one version."""

    def __init__(self, items: Items) -> None:
        self._items, self._layout, self._page = items, items.layout, items.layout.page
        self._list_lengths: dict[str, int] = {}

    def is_own(self, block: int) -> bool:
        """Whether it is content, or plain text beside that which nothing marks as boilerplate."""
        layout = self._layout
        if layout.is_content(block) or self.is_in_main_list(block):
            return True
        region = layout.region(block)
        is_marked = region.landmark or region.name or layout.is_outside_main(block)
        is_apart = is_marked or layout.is_below_footer(block) or self.is_link(block)
        return region.is_notice or not is_apart

    def is_link(self, block: int) -> bool:
        return self._layout.is_link(block)

    def is_in_main_list(self, block: int) -> bool:
        """A list with a good share of the text outside the landmarks, whatever its class names.

        >>> ad = "<li><a href=/{0}>{0} for sale, as good as new, to be collected</a></li>".format
        >>> page = f"{ARTICLE}<ul id=ad-list>{{}}</ul>".format
        >>> ads = ad("Boat") + ad("Tent") + ad("Sofa")
        >>> show(page(ads), page(ad("Lamp") + ads))
        added 'Lamp for sale, as good as new, to be collected': matters
        """
        items, region = self._items, self._layout.region(block)
        if not region.name or region.landmark or not items.is_record(item := items.owners[block]):
            return False
        is_long = len(items.by_kind[items.kind(item)]) >= _NEAR_BLOCKS
        return is_long and self._list_length(item) >= _MAIN_SHARE * self._unmarked_length

    def is_prominent(self, block: int, length: int) -> bool:
        """Whether a text of this length is a label that stands near the page's start or near a
        price, a sentence that opens the page, or much of the page."""
        layout = self._layout
        if self._page.media != "html" or self._page.is_fact(block) or block in layout.chosen:
            return True
        lead = self._leads[bisect_left(layout.content, block)]
        if length > LONGEST_LABEL:
            return lead <= _LEAD / 3 or length >= _MAIN_SHARE * layout.content_length
        return lead <= _LEAD or any(map(word_lists.PRICE.search, self._near(block)))

    def is_in_teaser(self, block: int) -> bool:
        """An entry of a feed, or a card that leads to another page."""
        items = self._items
        item = items.owners[block]
        around = (item, items.columns.parents[item]) if items.is_record(item) else ()
        return any(
            self._page.media in FEEDS or (items.form(each) == "card" and items.link(each))
            for each in filter(items.is_record, around)
        )

    def is_named(self, block: int) -> bool:
        """Whether words say what a figure is: its own, or those of the label before it."""
        texts = self._page.texts
        label = texts[block - 1] if len(texts[block - 1]) <= LONGEST_LABEL else ""
        is_field = self._items.is_record(self._items.owners[block])
        return is_field or not texts[block].replace(" ", "").isdigit() or bool(label)

    def is_measure(self, block: int) -> bool:
        """Whether the page is there to give this figure, though it may only ever rise."""
        items, text = self._items, self._page.texts[block]
        if self.is_in_teaser(block):
            return False
        if not self.is_document or items.is_record(items.owners[block]):
            return True
        others = sum(
            len(t) <= LONGEST_LABEL and any(map(str.isdigit, t)) for t in self._near(block)
        )
        is_set_apart = self._page.traits[block].startswith("h") or others >= _NEAR_BLOCKS
        return is_set_apart or len(text) > 1.5 * LONGEST_LABEL or self._is_on_topic(text)

    @cached_property
    def is_document(self) -> bool:
        """Whether most of its content is prose, and that is no list of teasers."""
        layout, items = self._layout, self._items
        if self._page.media != "html" or layout.content_length < _DOCUMENT:
            return False
        traits = self._page.traits
        links = {b for b in layout.content if LINK in traits[b] and self.is_link(b)}
        teasers = {item for item in map(items.owners.__getitem__, links) if items.is_record(item)}
        texts, owners = self._page.texts, items.owners
        prose = [texts[b] for b in layout.content if b not in links and owners[b] not in teasers]
        length = sum(map(len, prose))
        return length >= max(_DOCUMENT, layout.content_length / 2)

    def is_in_side_list(self, block: int) -> bool:
        """Whether it is in a list of links beside the page's content, or in a small one inside a
        document. One whose heading has a word of the page's own is none."""
        items, layout = self._items, self._layout
        if self._page.media != "html" or self._page.is_fact(block) or self.is_in_main_list(block):
            return False
        if block in layout.chosen or not (self.is_link(block) or self.is_in_teaser(block)):
            return False
        if layout.is_content(block):
            item = items.owners[block]
            length = self._list_length(item) if items.is_record(item) else 0
            if not self.is_document or length > _MINOR_SHARE * layout.content_length:
                return False
        heading = section_of(items, block)
        return heading == items.main_heading or not self._is_on_topic(heading)

    def box(self, block: int) -> int:
        """The outermost element around a block that holds none of the page's content."""
        layout, node = self._layout, self._page.firsts[block]

        def is_outside(node: int) -> bool:
            blocks, content = layout.blocks(node), layout.content
            is_empty = bisect_left(content, blocks.start) == bisect_left(content, blocks.stop)
            return node > BODY and is_empty

        return min(takewhile(is_outside, layout.lineage(node)), default=node)

    def _is_on_topic(self, text: str) -> bool:
        return not self._topic.isdisjoint(split_words(text.lower()[: 2 * LONGEST_LABEL]))

    def _near(self, block: int) -> list[str]:
        return self._page.texts[max(block - _NEAR_BLOCKS, 0) : block + _NEAR_BLOCKS + 1]

    def _list_length(self, item: int) -> int:
        items = self._items
        if (kind := items.kind(item)) not in self._list_lengths:
            members = map(items.blocks, items.by_kind[kind])
            self._list_lengths[kind] = sum(map(self._layout.length, members))
        return self._list_lengths[kind]

    @cached_property
    def _topic(self) -> set[str]:
        words = split_words(self._items.main_heading.lower()[:_LEAD])
        return {word for word in words if len(word) >= _LEAST_TOPIC_WORD}

    @cached_property
    def _leads(self) -> list[int]:
        """For each block of the content, the length of those before it."""
        return [0, *accumulate(map(len, map(self._page.texts.__getitem__, self._layout.content)))]

    @cached_property
    def _unmarked_length(self) -> int:
        layout, page = self._layout, self._page
        inside = (not layout.is_in_landmark(node) for node in page.firsts)
        return sum(
            len(text) for text, is_inside in zip(page.texts, inside, strict=True) if is_inside
        )
