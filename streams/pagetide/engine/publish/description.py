"""A page as it stands: its profile, outline, recrawl hint and part in the global statistics."""

from functools import cached_property
from math import log2

from msgspec.structs import replace
from xxhash import xxh32_intdigest

from pagetide.audience import recrawl
from pagetide.audience.clicks import ClickShares
from pagetide.audience.resonance import AudienceModel, page_resonance
from pagetide.change.rates.trend import Fitted
from pagetide.engine import clicks
from pagetide.engine.feedback import listed_feedback
from pagetide.engine.global_statistics import FETCH_UNITS
from pagetide.engine.page import Page
from pagetide.engine.publish import elements
from pagetide.engine.publish.news import outline_news
from pagetide.engine.publish.outline import outline_blocks, outline_ids, outline_items
from pagetide.engine.state.schema import (
    CONTENT,
    COUNTS,
    FITTED,
    HEAD,
    PROFILE_CACHE,
    PageContribution,
    ProfileCache,
)
from pagetide.model.profiles import (
    ChangeProfile,
    ClickProfile,
    Outline,
    Profile,
    RecrawlHint,
    RevisitProfile,
    TitleProbe,
)
from pagetide.model.times import DAY, to_datetime

# An outline is sent again when the audience's peak or median gap has moved by this factor.
_HABIT_MOVED = 1.09
# Its rates count silence, so it is also sent when that has lasted this long, and at each doubling.
_FIRST_SILENCE_S = 2 * DAY
# A profile lists the parts with this share of the clicks.
_MUCH_CLICKED = 0.05


class Description:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._head = head = page.records.get(HEAD, page.id)
        self._counts = counts = page.records.get(COUNTS, page.id)
        self._marks = page.marks(head) if head else []
        self._as_of = max(head.latest_at if head else 0.0, counts.last_at if counts else 0.0)
        self._visible = head.verdicts.get("visible", 0) if head else 0

    def contribution(self, old: PageContribution) -> PageContribution:
        """`old`, with the page's present part in the mean curve and in the recrawl budget."""
        head, counts = self._head, self._counts
        # Several fetches at one time say nothing of a rate.
        pace_s = max(head.pace_s, 1.0) if head and head.pace_s else None
        return replace(
            old,
            units=counts.units() if counts else {},
            cell=self._demand.cell if head and head.health.state == "ok" else 0,
            fetch_units=int(float(f"{FETCH_UNITS * DAY / pace_s:.2g}")) if pace_s else 0,
        )

    def profile(self) -> Profile:
        head, counts, trend, cache = self._head, self._counts, self._trend, self._cache
        mean = self._page.global_statistics.mean
        habit = self._audience.habit if trend else counts.habit(mean) if counts else None
        change, listed, linked = replace(trend.profile) if trend else ChangeProfile(), [], []
        if trend and cache:
            listed = elements.ranked_elements(cache, self._audience, self._clicks)
            linked = elements.linked_parts(cache, self._audience, self._clicks)
            change.element_intervals = elements.interval_shares(cache, self._audience.watched_s)
        probe = TitleProbe()
        if head and head.body_changes:
            probe = TitleProbe(
                head.body_changes, head.revealed, round(head.revealed / head.body_changes, 4)
            )
        return Profile(
            url=self._page.url,
            as_of=to_datetime(self._as_of),
            fetches=head.seq if head else 0,
            title=cache.title if cache else None,
            category=head.category if head else None,
            health=head.health.state if head else None,
            cause=head.cause if head else None,
            first_fetch_at=to_datetime(head.first_at) if head else None,
            last_fetch_at=to_datetime(head.latest_at) if head else None,
            fetch_interval_s=trend.fetch_interval_s if trend else None,
            verdicts=dict(head.verdicts) if head else {},
            change=change,
            title_probe=probe,
            revisit=counts.profile(mean, habit) if counts else RevisitProfile(),
            resonance=page_resonance(change.knot, counts, habit, mean),
            elements=listed,
            elements_omitted=max(cache.blocks - len(listed), 0) if cache else 0,
            feedback=listed_feedback(self._marks, self._page.content()) if self._marks else [],
            name=self._page.watch.name,
            tags=[*self._page.watch.tags],
            clicks=ClickProfile(self._clicks.total, linked),
        )

    def with_outline(self, old: PageContribution) -> PageContribution:
        """`old` itself, unless the outline differs by more than a little from the one it notes."""
        if (cache := self._cache) is None:
            return old
        audience = self._audience
        habit = tuple(max(seconds, 1.0) for seconds in audience.habit or ())
        seen = cache.content_seq, cache.rules, len(habit), audience.wants_fixed_parts
        shares = [(part, share) for part, share in self._clicks.by_part.items() if share]
        version = xxh32_intdigest(repr((seen, shares, self._has_news)).encode()) or 1
        if version == old.outline and all(
            1 / _HABIT_MOVED < now / then < _HABIT_MOVED
            for now, then in zip(habit, old.habit, strict=False)
        ):
            return old
        return replace(old, outline=version, habit=habit)

    def outline(self) -> Outline | None:
        if (cache := self._cache) is None or (own := self._elements) is None:
            return None
        url, audience, as_of = self._page.url, self._audience, to_datetime(self._as_of)
        blocks = outline_blocks(own, audience, elements.wants_churn(cache, audience), self._clicks)
        outline = Outline(url, as_of, cache.title, blocks, cache.blocks - len(blocks))
        outline.items = outline_items(own, url)
        outline.items_omitted = len(own.items) - len(outline.items)
        outline.ids = outline_ids(own.tree)
        if self._has_news and own.tree.page.media == "html":
            # By the latest change, so that it is the same whenever it is made.
            oldest = max(own.content.history.news_at, default=0) - self._page.settings.horizon_s
            outline.news = outline_news(own, outline, oldest)
        return outline

    def hint(self) -> RecrawlHint:
        page, head = self._page, self._head
        interval_s = recrawl.interval_s(self._demand, page.global_statistics.price, page.settings)
        if head is None:
            return RecrawlHint(page.url, to_datetime(self._as_of), interval_s, "never_fetched")
        state = head.health.state
        if state != "ok":
            interval_s = recrawl.backed_off(
                interval_s, state == "gone", head.health.streak, page.settings
            )
        # A probe does not refresh the copy, so the wait runs from the last whole fetch.
        last_at = self._trend.last_at if self._trend and state == "ok" else head.latest_at
        return RecrawlHint(
            page.url,
            to_datetime(last_at + interval_s),
            interval_s,
            "rate" if state == "ok" else state,
        )

    @property
    def _has_news(self) -> bool:
        """Whether anyone may be told of its content. What a failing page had may be taken down."""
        head = self._head
        return bool(head and head.health.state == "ok" and not head.is_authenticated)

    @cached_property
    def _clicks(self) -> ClickShares:
        return clicks.shares(self._page, self._head)

    @cached_property
    def _trend(self) -> Fitted | None:
        """It is stored for a page with visitors, whose every visit would work it out again."""
        page, head = self._page, self._head
        if head is None:
            return None
        stored = page.records.get(FITTED, page.id) if self._counts else None
        if stored and stored.fetches == head.good_fetches:
            return stored
        if (trend := page.trend(head)) is None:
            return None
        fitted = trend.fitted(head.good_fetches, self._visible)
        if self._counts:
            page.records.put(FITTED, page.id, fitted)
        return fitted

    @cached_property
    def _demand(self) -> recrawl.Demand:
        visits = self._counts.gaps.visits_per_day(self._as_of) if self._counts else 0.0
        return recrawl.Demand.of(visits, *(self._trend.mattering if self._trend else (0.0, 0.0)))

    @cached_property
    def _audience(self) -> AudienceModel:
        assert self._trend is not None, "only a page with content has elements"
        return self._page.audience(self._trend, self._trend.last_at)

    @cached_property
    def _elements(self) -> elements.Elements | None:
        content = self._page.records.get(CONTENT, self._page.id)
        if content is None or self._trend is None:
            return None
        first_at, has_clicks = self._trend.first_at, bool(self._clicks.by_part)
        return elements.Elements(content, first_at, self._page.rules, self._marks, has_clicks)

    @cached_property
    def _silent_until(self) -> float:
        """The latest good fetch, rounded down to a step of the silence since the latest change."""
        if (trend := self._trend) is None or self._visible < 2 or not trend.changed_at:
            return 0.0
        steps = (trend.last_at - trend.changed_at) / _FIRST_SILENCE_S
        return trend.changed_at + (_FIRST_SILENCE_S * 2.0 ** int(log2(steps)) if steps >= 1 else 0)

    @cached_property
    def _cache(self) -> ProfileCache | None:
        page, head = self._page, self._head
        if head is None or not head.content_seq:
            return None
        shares = self._clicks.by_part
        clicked = [part for part in shares if shares[part] >= _MUCH_CLICKED]
        inputs = page.rules, self._marks, self._silent_until, bool(shares), clicked
        version = head.content_seq, xxh32_intdigest(repr(inputs).encode())
        cache = page.records.get(PROFILE_CACHE, page.id)
        if (cache is None or (cache.content_seq, cache.rules) != version) and self._elements:
            cache = self._elements.cache(*version, self._silent_until, page.settings.horizon_s)
            cache.linked = self._elements.linked(page.url, clicked) if shares else []
            page.records.put(PROFILE_CACHE, page.id, cache)
        return cache
