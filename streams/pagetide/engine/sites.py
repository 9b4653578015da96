"""The site stage: it takes in pages' reports, keeps each site's records, and runs their timers.

A site keeps a sample of its pages and its latest changes, each in a record of its own, so the work
and the writes for one report don't grow with the site.
"""

from math import ceil, inf

from msgspec.structs import replace

from pagetide.alerts import wording
from pagetide.alerts.drafts import record_id
from pagetide.engine.feedback import store_site_marks
from pagetide.engine.outbox import Outbox
from pagetide.engine.state.records import Records
from pagetide.engine.state.schema import (
    ID_BYTES,
    SITE,
    SITE_CHANGE,
    SITE_PAGE,
    SITE_TIMER,
    SiteRecord,
    page_id,
)
from pagetide.model.urls import site_of
from pagetide.sites import site_changes
from pagetide.sites.muting import MOST_SLOTS, Muting, notice_of
from pagetide.sites.reports import OutsideEdit, Sighting, SiteReport, ToldEdit, Tried
from pagetide.sites.site_changes import SiteChange

SAMPLED_PAGES = 64
MOST_CHANGES = 16
_MOST_TOLD = 256
_SERIAL_BYTES = 4
_TIMERS_AT_ONCE = 1000


class SiteStage:
    """`keep_s` is how long a change is remembered for pages that are fetched rarely."""

    def __init__(
        self, records: Records, outbox: Outbox, keep_s: float, first_wait_s: float
    ) -> None:
        self._records, self._outbox = records, outbox
        self._keep_s, self._first_wait_s = keep_s, first_wait_s
        self._next_due = -inf
        # The changes whose notices wait for no page in particular.
        self._complete: set[bytes] = set()

    @property
    def has_notices_ready(self) -> bool:
        return bool(self._complete)

    def apply(self, report: SiteReport, now: float) -> None:
        if report.marks is not None:
            store_site_marks(self._records, report.url, report.site, report.marks)
            return
        if report.tried:
            self._note_selector(report.site, report.tried)
            return
        id_, page = page_id(report.site), page_id(report.url)
        site = known = self._records.get(SITE, id_) or SiteRecord(report.site)
        if report.blocks is None and not report.sightings and not report.muting:
            site = self._forget(id_, site, page, report.url)
        if report.blocks is not None:
            site = self._sample(id_, site, page, report.blocks)
        if report.muting:
            site = self._mute(site, report.muting)
        for sighting in filter(
            None, (each.without(site.muted, site.told) for each in report.sightings)
        ):
            site = self._sight(id_, site, page, sighting, now)
            self._records.put(SITE, id_, site)
        if site != known:
            self._records.put(SITE, id_, site if site.pages or site.changes else None)

    def tick(self, now: float, *, end_all: bool = False) -> None:
        """Send the notices and held alerts that are due, or all of them."""
        if now < self._next_due and not end_all:
            return
        self._next_due, after = inf, b""
        timers = set(self._records.uncommitted(SITE_TIMER))
        while stored := self._records.scan(SITE_TIMER, after, _TIMERS_AT_ONCE):
            timers.update(key for key, _ in stored)
            after = stored[-1][0]
            if _due_of(after) > now and not end_all:
                break
        for timer in sorted(timers):
            if _due_of(timer) > now and not end_all:
                self._next_due = min(self._next_due, _due_of(timer))
                return
            if self._records.get_bytes(timer):
                self._run(timer[-ID_BYTES - _SERIAL_BYTES :], now, end_all)

    def send_ready_notices(self) -> None:
        for key in sorted(self._complete):
            if change := self._records.get(SITE_CHANGE, key):
                self._put(key, change, self._tell(key, change))
        self._complete.clear()
        self._records.keep()

    def _sample(self, id_: bytes, site: SiteRecord, page: bytes, blocks: list[int]) -> SiteRecord:
        """The pages with the lowest ids are kept, so the order of arrival does not matter."""
        pages = sorted({*site.pages, page})
        for other in pages[SAMPLED_PAGES:]:
            if other != page:
                self._records.put(SITE_PAGE, id_ + other, None)
        if page in pages[:SAMPLED_PAGES]:
            self._records.put(SITE_PAGE, id_ + page, blocks)
        return replace(site, pages=pages[:SAMPLED_PAGES])

    def _note_selector(self, name: str, tried: Tried) -> None:
        """Only the first report counts. One of a match comes a fetch sooner than one of none."""
        if self._records.get(SITE, page_id(name)):
            return
        self._records.put(SITE, page_id(name), SiteRecord(name))
        fetch, fault, site = tried.fetch, tried.fault, site_of(tried.fetch.url)
        if not tried.has_matched:
            id_, summary = record_id(name), wording.never_matched(fault.rule, fault.detail)
            notice = fetch.notice(id_, fault.type, site, summary)
            notice.rule, notice.team = fault.rule or None, fault.team
            self._outbox.send("notices", site, notice)

    def _mute(self, site: SiteRecord, muting: Muting) -> SiteRecord:
        if notice := notice_of(muting, site.name, site.muted):
            self._outbox.send("notices", site.name, notice, len(notice.elements))
        slots = [*site.muted, *(each.slot for each in muting.elements if each.slot)]
        return replace(site, muted=list(dict.fromkeys(slots))[-MOST_SLOTS:])

    def _sight(
        self, id_: bytes, site: SiteRecord, page: bytes, sighting: Sighting, now: float
    ) -> SiteRecord:
        changes = self._changes(id_, site)
        key = next((k for k in reversed(changes) if changes[k].covers(sighting, page)), None)
        old = changes[key] if key else None
        if key is None:
            site = self._make_room(site, changes)
            site = replace(site, serial=site.serial + 1, changes=[*site.changes, site.serial])
            key = _key(id_, site.changes[-1])
        change = old or SiteChange.of(sighting, now)
        new_edits = [edit for edit in sighting.edits if edit.key not in change.edits]
        sharers = self._sharers(id_, site, page, new_edits) if new_edits else {}
        sampled = page if page in site.pages else None
        change, alerts = site_changes.join(
            change, sighting, sampled, sharers, now, self._first_wait_s
        )
        self._outbox.send_alerts(alerts)
        self._put(key, old, change)
        return site

    def _sharers(
        self, id_: bytes, site: SiteRecord, page: bytes, edits: list[OutsideEdit]
    ) -> dict[int, list[bytes]]:
        wanted = {anchor for edit in edits for anchor in (*edit.replaced, *edit.neighbours)}
        others = {
            other: wanted.intersection(self._records.get(SITE_PAGE, id_ + other) or ())
            for other in site.pages
            if other != page
        }

        def having(hashes: list[int]) -> list[bytes]:
            return [other for other, blocks in others.items() if not blocks.isdisjoint(hashes)]

        return {edit.key: having(edit.replaced) or having(edit.neighbours) for edit in edits}

    def _changes(self, id_: bytes, site: SiteRecord) -> dict[bytes, SiteChange]:
        keys = (_key(id_, serial) for serial in site.changes)
        return {key: change for key in keys if (change := self._records.get(SITE_CHANGE, key))}

    def _make_room(self, site: SiteRecord, changes: dict[bytes, SiteChange]) -> SiteRecord:
        """Half the room is for changes that several pages made, and half for those of one page
        so far. So neither kind can crowd out the other."""
        if len(changes) < MOST_CHANGES:
            return site
        shared = [key for key, change in changes.items() if len(change.urls) > 1]
        crowded = shared if 2 * len(shared) > MOST_CHANGES else changes.keys() - shared
        key = min(crowded, key=lambda k: (changes[k].due < inf, changes[k].joined, k))
        # Pages whose partition lags behind have yet to report it.
        edits, after, until = changes[key].edits, changes[key].after, changes[key].until
        told = [ToldEdit(each, after, until) for each in edits if edits[each].is_confirmed]
        return self._drop(replace(site, told=[*site.told, *told][-_MOST_TOLD:]), key, changes[key])

    def _drop(self, site: SiteRecord, key: bytes, change: SiteChange) -> SiteRecord:
        self._send_due(key, change, inf)
        self._put(key, change, None)
        serial = int.from_bytes(key[ID_BYTES:])
        return replace(site, changes=[other for other in site.changes if other != serial])

    def _forget(self, id_: bytes, site: SiteRecord, page: bytes, url: str) -> SiteRecord:
        self._records.put(SITE_PAGE, id_ + page, None)
        site = replace(site, pages=[other for other in site.pages if other != page])
        for key, change in self._changes(id_, site).items():
            left = site_changes.without_page(change, page, url)
            if left != change:
                self._put(key, change, left)
            if not left.urls and not left.held:
                site = self._drop(site, key, left)
        return site

    def _run(self, key: bytes, now: float, end_all: bool) -> None:
        change, site = self._records.get(SITE_CHANGE, key), self._records.get(SITE, key[:ID_BYTES])
        assert change is not None, "a timer has its change"
        assert site is not None, "a change has its site"
        if change.due < inf:
            self._put(key, change, self._send_due(key, change, inf if end_all else now))
        elif self._wake(change) <= now:
            site = self._drop(site, key, change)
            self._records.put(SITE, key[:ID_BYTES], site if site.pages or site.changes else None)
        self._records.keep()

    def _send_due(self, key: bytes, change: SiteChange, now: float) -> SiteChange:
        if change.confirmed and change.notice_due <= now:
            change = self._tell(key, change)
        change, alerts = site_changes.release(change, now)
        self._outbox.send_alerts(alerts)
        return change

    def _tell(self, key: bytes, change: SiteChange) -> SiteChange:
        site = self._records.get(SITE, key[:ID_BYTES])
        assert site is not None, "a change has its site"
        change, notice = site_changes.tell(change, site.name)
        self._outbox.send("notices", site.name, notice, len(notice.elements))
        return change

    def _wake(self, change: SiteChange) -> int:
        return ceil(change.due if change.due < inf else change.joined + self._keep_s)

    def _put(self, key: bytes, old: SiteChange | None, new: SiteChange | None) -> None:
        """Store a change and its one timer."""
        self._records.put(SITE_CHANGE, key, new)
        was, wake = (self._wake(change) if change else None for change in (old, new))
        if was != wake and was is not None:
            self._records.put_bytes(SITE_TIMER + was.to_bytes(8) + key, None)
        if was != wake and wake is not None:
            self._records.put_bytes(SITE_TIMER + wake.to_bytes(8) + key, b"\0")
            self._next_due = min(self._next_due, wake)
        if new and new.is_complete:
            self._complete.add(key)
        else:
            self._complete.discard(key)


def _key(id_: bytes, serial: int) -> bytes:
    return id_ + (serial % (1 << 8 * _SERIAL_BYTES)).to_bytes(_SERIAL_BYTES)


def _due_of(timer: bytes) -> int:
    return int.from_bytes(timer[len(SITE_TIMER) : -ID_BYTES - _SERIAL_BYTES])
