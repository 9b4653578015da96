"""One process's share of an analysis: the engine on a store of its own."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

from pagetide.analysis import versions
from pagetide.analysis.disk import DiskStore
from pagetide.analysis.folder import AFTER_ALL, Parts
from pagetide.analysis.others import OthersVisits
from pagetide.analysis.saved import PAGES, SEEN, write_entries
from pagetide.analysis.seen import Seen
from pagetide.analysis.sites import ReportFile
from pagetide.audience.clicks import click_of
from pagetide.engine.shard import Shard
from pagetide.engine.state.schema import page_id
from pagetide.model.codec import encode_event
from pagetide.model.errors import BadInput
from pagetide.model.events import Event, Visit
from pagetide.model.limits import MIB
from pagetide.model.records import Reject, Source
from pagetide.model.settings import Settings

# An event or a reject, where it came from, and its position in the whole input.
Input = tuple[Event | Reject, Source, int]

_BATCH_BYTES = 6 * MIB
_PAGES_IN_BATCH = 1000


class Counting(Protocol):
    def refuse(self, event: Event, reject: Reject) -> None: ...
    def repeat(self, event: Event | Reject) -> None: ...


class Job:
    """Its pages are those that are `wanted`, or all. `stored` are their entries from earlier runs,
    and `seen` those runs' events."""

    def __init__(
        self,
        number: int,
        folder: Path,
        settings: Settings,
        wanted: Callable[[str], bool] | None,
        stored: Iterable[tuple[bytes, bytes]] = (),
        seen: Path | None = None,
    ) -> None:
        folder.mkdir()
        self._folder, self._has_outlines = folder, settings.outlines
        self._store = DiskStore(folder / "state")
        for key, value in stored:
            self._store.write({key: value})
        self._parts = Parts(folder)
        self._reports = ReportFile(folder)
        self._seen = Seen(seen, folder / SEEN, settings)
        self._wanted, self._others = wanted or (lambda url: True), OthersVisits()
        self._shard = Shard(
            settings,
            self._store,
            number,
            48 * MIB,
            publishes=False,
            forwards_reports=True,
            has_page=self._wanted,
        )
        self._summary: bytes | None = None

    def consume(self, items: Iterable[Input], tally: Counting) -> bytes | None:
        """Run the events through the engine. Gives this job's summary, for the others."""
        shard, seen, now = self._shard, self._seen, time.time()
        for event, source, position in items:
            if shard.pending_bytes > _BATCH_BYTES:
                self._commit()
            if isinstance(event, Visit) and not self._wanted(event.url):
                self._take_click(event, source, now)
                continue
            if seen.was_read(hash_ := seen.hash(event, source)):
                tally.repeat(event)
                continue
            if isinstance(event, Reject):
                self._parts.write("rejects", position, event)
                seen.add(hash_)
                continue
            try:
                shard.apply(event, now)
            except BadInput as error:
                reject = Reject.of(error, source, encode_event(event))
                # Its time may have come by the next run, which then reads it again.
                is_early = error.reason == "future"
                self._parts.write("rejects", position + AFTER_ALL * is_early, reject)
                tally.refuse(event, reject)
                if is_early:
                    continue
            seen.add(hash_)
            self._write_outputs(position)
        self._commit()
        self._reports.close()
        seen.close()
        write_entries(self._folder / PAGES, self._store.entries())
        shard.release(now)
        self._write_outputs(AFTER_ALL)
        for count, url in enumerate(shard.urls(), 1):
            shard.account(url, now)
            if count % _PAGES_IN_BATCH == 0:
                self._commit()
        self._commit()
        return self._summary

    def finish(self, summaries: dict[int, bytes]) -> None:
        """Write each page's last records, now that all pages are known."""
        self._shard.learn(summaries)
        for url in self._shard.urls():
            if page := self._shard.describe(url):
                key = int.from_bytes(page_id(url))
                self._parts.write("pages", key, page.profile())
                self._parts.write("recrawl", key, page.hint())
                if self._has_outlines and (outline := page.outline()):
                    self._parts.write("outlines", key, outline)
                for part in versions.stored_parts(self._store, url):
                    self._parts.write("versions", key, part)
            if self._shard.pending_bytes > _BATCH_BYTES / 50:
                self._commit()
        self._parts.close()
        self._store.close()

    def _take_click(self, visit: Visit, source: Source, now: float) -> None:
        click = self._others.counts(visit) and click_of(visit)
        is_ours = click and self._wanted(click.page)
        if is_ours and not self._seen.was_read(self._seen.hash(visit, source)):
            self._shard.apply_click(visit, now)

    def _write_outputs(self, position: int) -> None:
        for output in self._shard.take_outputs():
            if output.topic == "versions":
                self._store.write(versions.entry(output))
            elif output.record is not None:
                self._parts.write(output.topic, position, output.record)
        for report in self._shard.take_reports():
            self._reports.write(position, report)

    def _commit(self) -> None:
        """The batch's reports are clicks on other jobs' pages, which those count themselves."""
        batch = self._shard.drain()
        self._store.write(batch.writes)
        self._summary = batch.summary or self._summary
        for topic, _, record in batch.outputs:
            if record is not None:
                self._parts.write(topic, AFTER_ALL, record)
