"""One page's records, and the things that several steps work out from them."""

from collections.abc import Sequence
from functools import cached_property

from msgspec.structs import replace

from pagetide.alerts.follow_ups import PendingFollowUp
from pagetide.audience.resonance import AudienceModel, wants_fixed_parts
from pagetide.change.rates.trend import Fitted, Trend
from pagetide.engine.global_statistics import GlobalStatistics, PartitionStatistics
from pagetide.engine.state.records import Records
from pagetide.engine.state.schema import (
    CONTENT,
    COUNTS,
    FOLLOW_UPS,
    HEAD,
    MARKS,
    SITE_MARKS,
    TREND,
    WATCH,
    Content,
    Head,
    page_id,
)
from pagetide.judge.decision import Model, shipped_model
from pagetide.model.settings import Settings
from pagetide.model.urls import site_of
from pagetide.rules.feedback import FeedbackMark
from pagetide.rules.index import RuleIndex, index_of
from pagetide.rules.rule import Rule
from pagetide.rules.watches import WatchSettings, settings_of


class Page:
    def __init__(
        self,
        id_: bytes,
        url: str,
        records: Records,
        settings: Settings,
        statistics: PartitionStatistics,
        rules: RuleIndex,
        model: Model | None = None,
    ) -> None:
        self.id, self.url, self.model = id_, url, model or shipped_model()
        self._rule_index = rules
        self.records, self.settings, self._statistics = records, settings, statistics

    def without_rules(self, id_: bytes) -> "Page":
        """The records with this id as a page that nobody has asked anything of."""
        settings = replace(self.settings, emit=())
        return Page(
            id_, self.url, self.records, settings, self._statistics, index_of(""), self.model
        )

    @property
    def global_statistics(self) -> GlobalStatistics:
        return self._statistics.current

    @cached_property
    def watch(self) -> WatchSettings:
        head = self.records.get(HEAD, self.id)
        return settings_of(self.stored_watch(head))

    def stored_watch(self, head: Head | None) -> bytes:
        return (self.records.get(WATCH, self.id) or b"") if head and head.has_watch else b""

    @cached_property
    def rules(self) -> Sequence[Rule]:
        rules = self._rule_index.covering(self.url)
        # Two rules with one key would share one alert.
        taken = {rule.key for rule in rules} if self.watch.rules else ()
        return rules + [
            own._replace(name=f"{own.name} of the watch") if own.key in taken else own
            for own in self.watch.rules
        ]

    @cached_property
    def selectors(self) -> list[str]:
        return sorted({selector for rule in self.rules for selector in rule.selector})

    def marks(self, head: Head) -> list[FeedbackMark]:
        return (self.records.get(MARKS, self.id) or []) if head.has_marks else []

    def site_marks(self) -> list[FeedbackMark]:
        """The feedback that other pages have given for the whole site."""
        marks = self.records.get(SITE_MARKS, page_id(site_of(self.url))) or ()
        return [mark for mark in marks if mark.url != self.url]

    def content(self) -> Content:
        content = self.records.get(CONTENT, self.id)
        assert content is not None, "a page with a baseline has content"
        return content

    def store_follow_ups(self, head: Head, pending: list[PendingFollowUp]) -> None:
        if pending or head.follow_up_fetch:
            self.records.put(FOLLOW_UPS, self.id, pending or None)
        head.follow_up_fetch = min((entry.due_fetch for entry in pending), default=0)

    def trend(self, head: Head) -> Trend | None:
        """A copy of the trend that has been told of the quiet fetches in the head."""
        trend = self.records.copy(TREND, self.id)
        if trend is not None:
            for at in head.quiet_at:
                trend.observe(at, self.settings.horizon_s)
        return trend

    def audience(self, trend: Trend | Fitted, at: float) -> AudienceModel:
        counts = self.records.get(COUNTS, self.id)
        habit = counts.habit(self.global_statistics.mean) if counts else None
        is_fixed = False
        if habit is not None and habit.is_slow:
            fitted = trend if isinstance(trend, Fitted) else trend.fitted(0, 0)
            is_fixed = wants_fixed_parts(habit, fitted.shape, fitted.knot)
        interval_s = trend.fetch_interval_s or at - trend.last_at
        return AudienceModel(
            habit, is_fixed, interval_s, at, at - trend.first_at, self.settings.horizon_s
        )
