"""An outline's news: the items and blocks that have come or changed, and are no noise."""

from collections.abc import Iterator
from itertools import compress, islice

from pagetide.change.difference import absolute
from pagetide.engine.publish.elements import SHORT_TEXT, Elements
from pagetide.model.limits import MAX_URL_LENGTH
from pagetide.model.profiles import Outline, OutlineNews
from pagetide.model.times import to_datetime
from pagetide.page import traits
from pagetide.page.items.view import NO_ITEM
from pagetide.page.snapshot import BODY
from pagetide.page.text import clip

MOST_NEWS = 200


def outline_news(elements: Elements, outline: Outline, oldest: float) -> list[OutlineNews]:
    """Since `oldest`, the latest first. It is made from the outline's own blocks and items."""
    return list(islice(_News(elements, outline).since(oldest), MOST_NEWS))


class _News:
    def __init__(self, elements: Elements, outline: Outline) -> None:
        self._elements, self._outline, self._items = elements, outline, elements.items
        self._page, self._times = elements.tree.page, elements.content.history.news_at

    def since(self, oldest: float) -> Iterator[OutlineNews]:
        page, times, told = self._page, self._times, set[int]()
        shown = range(page.starts[BODY], min(page.stops[BODY], len(self._outline.blocks)))
        blocks = (b for b in compress(shown, times[shown.start :]) if times[b] > oldest)
        for block in sorted(blocks, key=lambda block: -times[block]):
            if block in told or not page.texts[block] or self._elements.is_noise(block):
                continue
            if (item := self._new_item(block)) == NO_ITEM:
                yield self._of_block(block)
            else:
                whole = [b for b in self._items.blocks(item) if times[b] == times[block]]
                told.update(whole)
                yield self._of_item(item, block, whole)

    def _new_item(self, block: int) -> int:
        """The outermost one that came with the block and is one element, or NO_ITEM."""
        items, since = self._items, self._elements.content.inventory.since
        found, item = NO_ITEM, items.owners[block]
        while item != NO_ITEM and since[item] == self._times[block]:
            is_element = self._elements.tree.blocks(items.columns.nodes[item]) == items.blocks(item)
            found, item = item if is_element else found, items.columns.parents[item]
        return found

    def _of_item(self, item: int, first: int, blocks: list[int]) -> OutlineNews:
        own, texts = self._outline.items[item], (self._page.texts[block] for block in blocks[:20])
        news = self._of_block(first)
        news.op, news.path = "added", self._elements.tree.path(self._items.columns.nodes[item])
        news.text = clip(" ".join(filter(None, texts)), SHORT_TEXT)
        news.title, news.context, news.link = own.title or None, None, own.link or news.link
        return news

    def _of_block(self, block: int) -> OutlineNews:
        own, item = self._outline.blocks[block], self._items.owners[block]
        around = None if item == NO_ITEM else self._outline.items[item]
        is_named = own.field or (around and not own.context and self._items.form(item) == "section")
        links, link = traits.links(self._page.traits[block]), around.link if around else None
        if links and len(links[0]) <= MAX_URL_LENGTH:
            link = absolute(links[0], self._page, self._outline.url)
        return OutlineNews(
            to_datetime(self._times[block]),
            "changed" if own.element_id else "added",
            own.path,
            clip(own.text, SHORT_TEXT),
            None,
            around.title if around and is_named else own.context,
            link,
            own.resonance,
            own.click_share,
        )
