"""Going through all stored records, a few at each tick: to expire them, and to publish again the
pages that an older mean curve or price described."""

from math import inf

from pagetide.engine.feedback import site_marks_report, store_site_marks
from pagetide.engine.fetch import archive, cooldowns, passages
from pagetide.engine.global_statistics import PartitionStatistics
from pagetide.engine.outbox import Outbox
from pagetide.engine.publish.publisher import SEEN_LAG, Publisher
from pagetide.engine.publish.queue import Queue
from pagetide.engine.state.records import Records
from pagetide.engine.state.schema import (
    CONTRIBUTION,
    COOLDOWNS,
    HEAD,
    MARKS,
    PAGE_RECORDS,
    PAST_RECORDS,
    URL,
    PageContribution,
    past_id,
)
from pagetide.engine.visits import Visitors
from pagetide.model.outputs import COMPACTED
from pagetide.model.settings import Settings
from pagetide.model.times import to_datetime
from pagetide.model.urls import site_of
from pagetide.sites.reports import SiteReport

# These bound one tick's work, so that it never holds up the input.
_PAGES_A_SECOND = 20
_VISITORS_A_SECOND = 2000
_MOST_SECONDS = 10
# Expiry goes through all records this many times in the time that they last.
_ROUNDS = 32
_REPUBLISH_S = 5.0


class _Round:
    def __init__(self) -> None:
        self.after, self._began = b"", -inf

    def goes_on(self, now: float, every_s: float) -> bool:
        if not self.after:
            if now < self._began + every_s:
                return False
            self._began = now
        return True


class Upkeep:
    def __init__(
        self,
        records: Records,
        settings: Settings,
        statistics: PartitionStatistics,
        outbox: Outbox,
        visitors: Visitors,
    ) -> None:
        self._records, self._settings, self._statistics = records, settings, statistics
        self._outbox, self._visitors = outbox, visitors
        self._contributions, self._visitor_records = _Round(), _Round()
        self._contributions_epoch, self._ticked_at = -1, inf

    def tick(self, now: float, queue: Queue, publisher: Publisher) -> None:
        seconds = min(max(now - self._ticked_at, 0.1), _MOST_SECONDS)
        self._ticked_at = now
        for id_, contribution in self._next_contributions(now, int(seconds * _PAGES_A_SECOND)):
            if id_ in queue:
                continue
            if now - contribution.seen_at > self._settings.forget_after_s * (1 + SEEN_LAG):
                self.forget(id_, self._records.get(URL, id_) or "")
                self._records.keep()
            elif contribution.epoch != self._statistics.epoch:
                publisher.publish(id_)
        round_ = self._visitor_records
        if round_.goes_on(now, self._settings.horizon_s / _ROUNDS):
            round_.after = self._visitors.sweep(
                round_.after, int(seconds * _VISITORS_A_SECOND), now
            )
            self._records.keep()

    def forget(self, id_: bytes, url: str) -> None:
        records = self._records
        contribution = records.get(CONTRIBUTION, id_) or PageContribution()
        if not self._visitors.erase_page(id_, _MOST_SECONDS * _VISITORS_A_SECOND):
            self._visitor_records = _Round()
        cooldowns.store(records, id_, records.get(COOLDOWNS, id_) or {}, {})
        if (head := records.get(HEAD, id_)) and head.site_blocks:
            self._outbox.send_report(SiteReport(site_of(url), url))
        if any(mark.is_for_site for mark in records.get(MARKS, id_) or ()):
            store_site_marks(records, url, site_of(url), [])
            self._outbox.send_report(site_marks_report(url, []))
        self._outbox.send_versions(archive.erase(records, id_, url))
        if head:
            at = to_datetime(head.latest_at)
            self._outbox.send_passages(passages.erase(records, id_, url, at))
        for kind in PAGE_RECORDS:
            records.put(kind, id_, None)
        for kind in PAST_RECORDS if records.get(HEAD, past_id(id_)) else ():
            records.put(kind, past_id(id_), None)
        self._statistics.exchange(contribution, PageContribution())
        for topic in COMPACTED:
            self._outbox.send(topic, url, None)

    def _next_contributions(self, now: float, most: int) -> list[tuple[bytes, PageContribution]]:
        round_, epoch = self._contributions, self._statistics.epoch
        every_s = (
            self._settings.forget_after_s / _ROUNDS
            if epoch == self._contributions_epoch
            else _REPUBLISH_S
        )
        if not round_.goes_on(now, every_s):
            return []
        if not round_.after:
            self._contributions_epoch = epoch
        keys = [key for key, _ in self._records.scan(CONTRIBUTION.letter, round_.after, most)]
        round_.after = keys[-1] if len(keys) == most else b""
        contributions = ((key[1:], self._records.get(CONTRIBUTION, key[1:])) for key in keys)
        return [(id_, contribution) for id_, contribution in contributions if contribution]
