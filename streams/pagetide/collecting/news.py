"""The news of the public pages, kept ready to be told. Nothing else of a record is kept."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from heapq import merge
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

import msgspec

from pagetide.collecting.options import CollectOptions, origin_of
from pagetide.local.reading import OutputMessage
from pagetide.model.errors import BadInput
from pagetide.model.outputs import OutputTopic
from pagetide.model.profiles import OutlineNews
from pagetide.model.urls import canonical_url
from pagetide.page.text import clip

TOPICS: tuple[OutputTopic, ...] = ("outlines", "pages")
MOST_TOLD = 50
# A site's news is ranked from among its latest.
_MOST_RANKED = 2000
# Clicks show interest, and resonance only suggests it.
_RESONANCE_WEIGHT = 0.25
_LEAST_APPEAL = 0.01
_LONGEST_TEXT = 500
_RETURNS_MOVED = 1.1
_encode = msgspec.json.Encoder().encode


class _NewsOfOutline(msgspec.Struct):
    title: str | None
    news: list[OutlineNews] | None = None


class _Returns(msgspec.Struct):
    gaps: int


class _ReturnsOfProfile(msgspec.Struct):
    revisit: _Returns


class PageNews(msgspec.Struct):
    """All that /since tells of one item or block."""

    at: datetime
    op: str
    path: str
    title: str | None
    text: str


class SiteNews(msgspec.Struct):
    """All that /new tells of an item, or of the blocks that changed together under one `title`.
    `link` is where it leads, or else the page."""

    at: datetime
    op: str
    title: str
    text: str
    link: str
    url: str
    page_title: str | None


class _Told(NamedTuple):
    """`order` is the time with a minus, so that the latest sorts first."""

    order: float
    json: bytes


class _RankedNews(NamedTuple):
    order: float
    appeal: float
    news: SiteNews


_ORDER = attrgetter("order")
_OUTLINE, _PROFILE = msgspec.json.Decoder(_NewsOfOutline), msgspec.json.Decoder(_ReturnsOfProfile)


class PublicNews:
    """Until it `is_current`, it may hold what has since been removed or made private."""

    def __init__(self, options: CollectOptions) -> None:
        self._options, self.is_current = options, False
        self._pages: dict[str, list[_Told]] = {}
        self._stories: dict[str, list[_RankedNews]] = {}
        self._returns: dict[str, int] = {}
        self._ranked: dict[str | None, list[_RankedNews]] = {}

    def __len__(self) -> int:
        return len(self._pages)

    def take(self, messages: Iterable[OutputMessage]) -> None:
        for message in messages:
            if self._options.is_public(message.url):
                take = self._take_outline if message.topic == "outlines" else self._take_profile
                take(message.url, message.value)

    def of_page(self, url: str, since: float) -> bytes | None:
        """As JSON, the latest first. None for a page that is not public, or not known."""
        if (entries := self._pages.get(url)) is None:
            return None
        later = entries[: bisect_left(entries, -since, key=_ORDER)]
        return b'{"news":[%b]}' % b",".join([entry.json for entry in later])

    def of_site(self, origin: str | None, since: float) -> list[SiteNews]:
        """Of one origin or of all. What the most visitors return for comes first."""
        if origin not in self._ranked:
            self._ranked[origin] = list(self._rank(origin))
        later = (story.news for story in self._ranked[origin] if story.order < -since)
        return list(islice(later, MOST_TOLD))

    def _rank(self, origin: str | None) -> Iterator[_RankedNews]:
        pages = (each for url, each in self._stories.items() if origin in (None, origin_of(url)))

        def rank(story: _RankedNews) -> tuple[float, float, str]:
            url = story.news.url
            return -story.appeal * (1 + self._returns.get(url, 0)), story.order, url

        told = set()
        for story in sorted(islice(merge(*pages, key=_ORDER), _MOST_RANKED), key=rank):
            # It may be listed on several pages.
            if (key := (story.news.link, story.news.title)) not in told:
                told.add(key)
                yield story

    def _take_outline(self, url: str, value: bytes | None) -> None:
        self._pages.pop(url, None)
        known = self._stories.pop(url, [])
        with suppress(ValueError):
            if value and (outline := _OUTLINE.decode(value)).news is not None:
                self._pages[url] = list(map(_told, outline.news))
                self._stories[url] = [
                    _story(each, url, outline.title) for each in _runs(outline.news)
                ]
        if known != self._stories.get(url, []):
            self._ranked.clear()

    def _take_profile(self, url: str, value: bytes | None) -> None:
        known, returns = self._returns.get(url, 0), 0
        with suppress(ValueError):
            returns = _PROFILE.decode(value).revisit.gaps if value else 0
        if not known <= returns <= known * _RETURNS_MOVED:
            self._returns[url] = returns
            self._ranked.clear()


def _told(news: OutlineNews) -> _Told:
    told = PageNews(news.at, news.op, news.path, news.title, news.text)
    return _Told(-news.at.timestamp(), _encode(told))


def _runs(news: list[OutlineNews]) -> list[list[OutlineNews]]:
    """Blocks go together if they have one time and one context, and don't lead different ways."""
    runs: list[list[OutlineNews]] = []
    for each in news:
        run = runs[-1] if runs else []
        is_alike = run and each.context and (each.at, each.context) == (run[0].at, run[0].context)
        if is_alike and len({other.link for other in (*run, each)} - {None}) < 2:
            run.append(each)
        else:
            runs.append([each])
    return runs


def _story(run: list[OutlineNews], url: str, page_title: str | None) -> _RankedNews:
    first, link = run[0], url
    with suppress(BadInput):
        link = canonical_url(next((each.link for each in run if each.link), url))
    title = first.title or first.context or first.text
    text = " ".join(each.text for each in run if each.text != title) or title
    appeal = max((e.click_share or 0) + _RESONANCE_WEIGHT * (e.resonance or 0) for e in run)
    news = SiteNews(first.at, first.op, title, clip(text, _LONGEST_TEXT), link, url, page_title)
    return _RankedNews(-first.at.timestamp(), _LEAST_APPEAL + appeal, news)
