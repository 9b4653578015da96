"""The site stage of an analysis. A site's pages may be with any job, so each job keeps its pages'
reports in a file, and one pass takes them all in the order of the input."""

import heapq
import struct
from collections.abc import Iterator
from pathlib import Path

from pagetide.analysis.disk import DiskStore
from pagetide.analysis.folder import AFTER_ALL, Parts
from pagetide.analysis.saved import SITES, Saved, write_entries
from pagetide.engine.shard import Shard
from pagetide.engine.state.schema import SITE_REPORT
from pagetide.model.limits import MIB
from pagetide.model.settings import Settings
from pagetide.sites.reports import SiteReport

_NAME = "site-reports"
# A report's position in the input, and its length.
_HEADER = struct.Struct("<QI")
_REPORTS_IN_BATCH = 500


class ReportFile:
    def __init__(self, folder: Path) -> None:
        self._file = (folder / _NAME).open("wb")

    def write(self, position: int, report: SiteReport) -> None:
        encoded = SITE_REPORT.encode(report)
        self._file.write(_HEADER.pack(position, len(encoded)) + encoded)

    def close(self) -> None:
        self._file.close()


def run_site_stage(
    jobs: list[Path], folder: Path, settings: Settings, earlier: Saved | None
) -> float:
    """Writes its alerts and notices as one more job's parts. The fetches' times are its clock, and
    it gives the last."""
    folder.mkdir()
    store, parts = DiskStore(folder / "state"), Parts(folder)
    for key, value in earlier.entries(SITES) if earlier else ():
        store.write({key: value})
    shard = Shard(settings, store, cache_bytes=16 * MIB, publishes=False)
    now = earlier.about.site_time if earlier else 0.0

    def write_outputs(position: int) -> None:
        for topic, _, record in shard.take_outputs():
            if record is not None:
                parts.write(topic, position, record)

    for count, (position, encoded) in enumerate(heapq.merge(*map(_read, jobs)), 1):
        report = SITE_REPORT.decode(encoded)
        now = max(now, report.at)
        shard.tick_sites(now)
        shard.apply_report(report, now)
        write_outputs(position)
        if count % _REPORTS_IN_BATCH == 0:
            store.write(shard.drain().writes)
    store.write(shard.drain().writes)
    write_entries(folder / SITES, store.entries())
    shard.release(now)
    write_outputs(AFTER_ALL)
    parts.close()
    store.close()
    return now


def _read(job: Path) -> Iterator[tuple[int, bytes]]:
    with (job / _NAME).open("rb") as file:
        while header := file.read(_HEADER.size):
            position, length = _HEADER.unpack(header)
            yield position, file.read(length)
