"""The engine for one partition's pages and sites. A driver gives it events and the time, and
commits what it drains. The worker and `analyze` are both such drivers."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from math import inf
from typing import NoReturn

from pagetide.engine import clicks
from pagetide.engine.backfill.steps import end_archive, take_archived
from pagetide.engine.faults import explain, store_errors
from pagetide.engine.feedback import apply_feedback
from pagetide.engine.fetch import archive, cooldowns
from pagetide.engine.fetch.steps import apply_fetch
from pagetide.engine.global_statistics import PartitionStatistics
from pagetide.engine.outbox import Outbox
from pagetide.engine.page import Page
from pagetide.engine.publish.description import Description
from pagetide.engine.publish.publisher import Publisher
from pagetide.engine.publish.queue import Queue
from pagetide.engine.sites import SiteStage
from pagetide.engine.state.encoding import FORMAT
from pagetide.engine.state.records import Records
from pagetide.engine.state.schema import SUMMARY, URL, VERSION, page_id
from pagetide.engine.state.store import Batch, Store
from pagetide.engine.upkeep import Upkeep
from pagetide.engine.visits import Visitors
from pagetide.judge.decision import Model
from pagetide.model.errors import BadInput
from pagetide.model.events import Event, Feedback, Fetch, Forget, Visit
from pagetide.model.limits import MIB
from pagetide.model.outputs import Output
from pagetide.model.records import Reject, Source
from pagetide.model.settings import Settings
from pagetide.model.times import spell_duration
from pagetide.rules.index import RuleIndex, index_of
from pagetide.sites.reports import SiteReport
from pagetide.sites.site_changes import FIRST_WAIT_S

# A tick stops publishing at about this much, and the next one goes on.
_TICK_BYTES = 4 * MIB
_TICK_PAGES = 2000
_CHANGES_NOTHING = ("late", "archived_known", "visit_copy", "forget")


class Shard:
    """`now` is Unix seconds by the driver's clock. After a failed commit, make a new Shard.

    A driver that asks for pages' records with `account` and `describe` turns `publishes` off.
    One with several shards turns `forwards_reports` on, and gives each page's report to the shard
    of its site. Clicks go the same way, but for those on pages of which it says `has_page`.
    `first_wait_s` is how long an edit that may be a site's waits for a second page.
    """

    def __init__(
        self,
        settings: Settings,
        store: Store,
        partition: int = 0,
        cache_bytes: int = 64 * MIB,
        *,
        publishes: bool = True,
        forwards_reports: bool = False,
        has_page: Callable[[str], bool] = lambda url: False,
        first_wait_s: float = FIRST_WAIT_S,
        model: Model | None = None,
    ) -> None:
        self._rules = index_of(settings.rules)
        self._settings, self._partition, self._publishes = settings, partition, publishes
        self._forwards_reports, self._model = forwards_reports, model
        self._records = records = Records(store, cache_bytes, writes_patches=publishes)
        with store_errors():
            self._is_versioned = records.get(VERSION) == FORMAT
            self._queue = Queue(records, settings.profile_every_s)
            self._statistics = PartitionStatistics(records, settings)
        self._outbox, self._clicks = Outbox(), clicks.GatheredClicks()
        self._has_page, self._now = has_page, 0.0
        self._counts: Counter[str] = Counter()
        self._visitors = Visitors(records, settings)
        self._sites = SiteStage(records, self._outbox, settings.horizon_s, first_wait_s)
        self._publisher = Publisher(records, settings, self._statistics, self._outbox, self._page)
        self._upkeep = Upkeep(records, settings, self._statistics, self._outbox, self._visitors)

    def apply(self, event: Event, now: float) -> None:
        """Take in a checked event. After BadInput the state is as it was."""
        id_, self._now = page_id(event.url), now
        if not isinstance(event, Visit):
            self._pass_clicks(event.url)
        try:
            if isinstance(event, Visit):
                self._refuse_future(event.visited_at.timestamp(), "visited_at", now)
                outcome = self._visitors.apply(id_, event, now)
            elif isinstance(event, Fetch):
                self._refuse_future(event.fetched_at.timestamp(), "fetched_at", now)
                outcome = self._fetch(id_, event, now)
            elif isinstance(event, Feedback):
                outcome = self._feedback(id_, event)
            else:
                outcome = self._forget(id_, event)
        except Exception as error:
            self._fail(error)
        self._records.keep()
        self._counts[outcome] += 1
        if isinstance(event, Visit) and event.referrer and outcome == "visit":
            self._clicks.add(event)
        if self._publishes and outcome not in _CHANGES_NOTHING:
            self._queue.add(id_, now)
        if not self._forwards_reports:
            self._apply_own_reports(now)

    def apply_report(self, report: SiteReport, now: float) -> None:
        """Take in a report to a site or a page of this partition."""
        try:
            if not report.clicks:
                self._sites.apply(report, now)
            else:
                page = self._page(page_id(report.url), report.url)
                if clicks.count(page, report.clicks, now) and self._publishes:
                    self._queue.add(page.id, now)
        except Exception as error:
            self._fail(error)
        self._records.keep()

    def apply_click(self, visit: Visit, now: float) -> None:
        """For a driver that sees every visit: one that counts for a page of another shard."""
        self._now = now
        if visit.visited_at.timestamp() <= now + self._settings.max_future_s:
            self._clicks.add(visit)

    def tick(self, now: float) -> bool:
        """End cooldowns and sites' waits, publish due profiles, and expire what is old. True if
        more profiles are due, so that the next tick should follow the next commit."""
        with store_errors():
            self._end_cooldowns(now, end_all=False)
            self._publish(now, due_by=now, most_pages=_TICK_PAGES)
            self._upkeep.tick(now, self._queue, self._publisher)
            if not self._forwards_reports:
                self._apply_own_reports(now)
        self.tick_sites(now)
        return self._queue.has_due(now)

    def tick_sites(self, now: float) -> None:
        """Send the notices and held alerts that are due."""
        with store_errors():
            self._sites.tick(now)

    @property
    def has_notices_ready(self) -> bool:
        """Whether a notice has all the pages that it expects, and is about to be sent."""
        return self._sites.has_notices_ready

    def send_ready_notices(self) -> None:
        with store_errors():
            self._sites.send_ready_notices()

    def settle(self, now: float, limit: int | None = None) -> bool:
        """Publish the profiles that are waiting, or about `limit` of them. True if more wait."""
        with store_errors():
            self._publish(now, due_by=inf, most_pages=limit or inf)
        return bool(self._queue)

    def account(self, url: str, now: float) -> None:
        """Bring a page's part in the mean curve and the recrawl price up to date."""
        self._publisher.account([page_id(url)], now)

    def release(self, now: float) -> None:
        """End all cooldowns and sites' waits, because the input has ended. Commit first."""
        self._end_cooldowns(now, end_all=True)
        self._sites.tick(now, end_all=True)

    def describe(self, url: str) -> Description | None:
        self._records.keep()
        return self._publisher.describe(page_id(url))

    def urls(self) -> Iterator[str]:
        """Those of all committed pages."""
        key = b""
        while entries := self._records.scan(URL.letter, key, 1000):
            yield from (URL.decode(value) for _, value in entries)
            key = entries[-1][0]

    def use_rules(self, rules: RuleIndex) -> None:
        """From the next event on, in place of those of the settings."""
        self._rules = rules

    def learn(self, summaries: Mapping[int, bytes]) -> None:
        """Take in the latest `Batch.summary` of each partition."""
        self._statistics.hear(
            {n: summary for n, summary in summaries.items() if n != self._partition}
        )

    @property
    def pending_bytes(self) -> int:
        """Roughly the size of what `drain` would give."""
        return self._records.pending_bytes + self._outbox.bytes + self._clicks.bytes

    def take_outputs(self) -> list[Output]:
        """The outputs so far, for a driver that need not commit them with the writes."""
        return self._outbox.take()

    def take_reports(self) -> list[SiteReport]:
        return self._outbox.take_reports()

    def drain(self) -> Batch:
        """The driver must write the batch to the store before its next call."""
        self._pass_clicks()
        with store_errors():
            self._statistics.save()
        self._queue.save()
        writes = self._records.drain()
        if writes and not self._is_versioned:
            writes[VERSION.letter], self._is_versioned = VERSION.encode(FORMAT), True
        counts, self._counts = self._counts, Counter()
        summary, reports = writes.get(SUMMARY.letter), self._outbox.take_reports()
        return Batch(writes, self._outbox.take(), summary, counts, reports)

    def _fail(self, error: Exception) -> NoReturn:
        self._records.undo()
        explained = explain(error)
        raise explained from explained.__cause__

    def _apply_own_reports(self, now: float) -> None:
        for report in self._outbox.take_reports():
            self.apply_report(report, now)

    def _pass_clicks(self, only: str | None = None) -> None:
        for report in self._clicks.take(only):
            if self._forwards_reports and not self._has_page(report.url):
                self._outbox.send_report(report)
                continue
            try:
                self.apply_report(report, self._now)
            except BadInput as fault:
                self._outbox.send("rejects", report.url, Reject.of(fault, Source(), None))

    def _refuse_future(self, at: float, field: str, now: float) -> None:
        if at > now + self._settings.max_future_s:
            ahead = spell_duration(at - now)
            raise BadInput("future", f"{field} is {ahead} in the future; check the sender's clock")

    def _page(self, id_: bytes, url: str) -> Page:
        return Page(
            id_, url, self._records, self._settings, self._statistics, self._rules, self._model
        )

    def _feedback(self, id_: bytes, feedback: Feedback) -> str:
        if report := apply_feedback(self._page(id_, feedback.url), feedback):
            # Its own partition need not wait for it.
            self._sites.apply(report, 0)
            self._outbox.send_report(report)
        return "feedback"

    def _fetch(self, id_: bytes, fetch: Fetch, now: float) -> str:
        page = self._page(id_, fetch.url)
        if fetch.body_ref and fetch.status == 200:
            raise BadInput("missing_field", "a fetch with only a body_ref needs --body-store")
        if fetch.backfill == "archived":
            return take_archived(page, fetch, now)
        if fetch.backfill:
            if report := end_archive(page):
                self._outbox.send_report(report)
            return fetch.backfill
        change, alerts, reports, items, gate, notices, passages = apply_fetch(page, fetch, now)
        if change is None:
            return "copy"
        if gate:
            self._counts[f"gate_{gate}"] += 1
        if self._settings.keep_versions_s:
            self._outbox.send_versions(archive.keep(page, change))
        self._outbox.send("changes", fetch.url, change, len(change.elements))
        for item in items:
            self._outbox.send("items", fetch.url, item, len(item.fields))
        self._outbox.send_passages(passages)
        self._outbox.send_alerts(alerts)
        for notice in notices:
            self._outbox.send("notices", notice.site, notice)
        for report in reports:
            self._outbox.send_report(report)
        return change.kind

    def _forget(self, id_: bytes, order: Forget) -> str:
        if order.visitor is None:
            self._upkeep.forget(id_, order.url)
        else:
            self._visitors.erase(id_, order.visitor)
        return "forget"

    def _end_cooldowns(self, now: float, end_all: bool) -> None:
        self._outbox.send_alerts(cooldowns.end_due(self._records, now, end_all=end_all))
        self._records.keep()

    def _publish(self, now: float, due_by: float, most_pages: float) -> None:
        lots = self._queue.take(due_by)
        most_bytes = inf if most_pages == inf else self.pending_bytes + _TICK_BYTES
        while most_pages > 0 and self.pending_bytes < most_bytes and (pages := next(lots, None)):
            most_pages -= len(pages)
            # All are accounted for first, so that they see the same global statistics.
            described = self._publisher.account(pages, now)
            while described and self.pending_bytes < most_bytes:
                self._publisher.publish(*described.popitem())
            self._queue.put_back(list(described))
