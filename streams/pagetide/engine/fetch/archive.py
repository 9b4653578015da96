"""Keeping a page's versions on the `versions` topic, and erasing them from it.

A *run* of versions begins with one that is packed whole, and the others are packed against that
one. So any version is read from two, and a run is erased as a whole. The state has only where each
run begins, and the first version of the latest.
"""

from msgspec.structs import replace

from pagetide.engine.page import Page
from pagetide.engine.state.deltas import is_worthwhile
from pagetide.engine.state.packing import pack
from pagetide.engine.state.records import Records
from pagetide.engine.state.schema import ARCHIVE, ARCHIVE_BASE, HEAD, Archive
from pagetide.model.outputs import Output
from pagetide.model.records import Change
from pagetide.model.times import to_datetime
from pagetide.model.versions import VersionPart, part_key

# In base64, and with the longest URL twice, this fits the smallest topic that a worker accepts.
_PART_BYTES = 32_000
# A run takes new versions for this share of the time that they are kept.
_LONGEST_RUN = 1 / 4
_GOOD = ("new", "unchanged", "invisible", "visible")


def keep(page: Page, change: Change) -> list[Output]:
    """After a fetch: the page's version if it is not kept yet, and tombstones for the expired."""
    records = page.records
    if change.kind == "late" or (head := records.get(HEAD, page.id)) is None:
        return []
    archive = stored = records.get(ARCHIVE, page.id) or Archive()
    # By their count, so that changes are also noticed that came while nothing was kept.
    changes, outputs = head.verdicts.get("visible", 0), list[Output]()
    expiry = head.latest_at - page.settings.keep_versions_s
    if change.kind in _GOOD and changes != archive.changes:
        archive = replace(archive, changes=changes, fetched_at=head.latest_at, seq=head.record_seq)
        archive, outputs = _add(page, archive)
    elif changes == archive.changes and archive.run_versions > 1 and archive.fetched_at <= expiry:
        # Only the latest is still wanted, so it is packed anew without the others.
        archive, outputs = _add(page, archive, is_whole=True)
    runs = archive.runs
    while len(runs) > 1 and runs[1][1] <= expiry:
        outputs += _tombstones(page.url, runs[0][0], runs[1][0])
        runs = runs[1:]
    if (archive := replace(archive, runs=runs)) != stored:
        records.put(ARCHIVE, page.id, archive)
    return outputs


def erase(records: Records, id_: bytes, url: str) -> list[Output]:
    archive = records.get(ARCHIVE, id_)
    return _tombstones(url, archive.runs[0][0], archive.end) if archive else []


def _add(page: Page, archive: Archive, is_whole: bool = False) -> tuple[Archive, list[Output]]:
    snapshot, at = page.content().snapshot, archive.fetched_at
    runs, first, data = archive.runs, archive.end, None
    if runs and not is_whole and at - runs[-1][1] < _LONGEST_RUN * page.settings.keep_versions_s:
        base = page.records.get(ARCHIVE_BASE, page.id) or b""
        data = pack(snapshot, base)
        if not is_worthwhile(len(data), len(base), archive.run_versions, archive.run_bytes):
            data = None
    if data is None:
        data = pack(snapshot)
        page.records.put(ARCHIVE_BASE, page.id, data)
        archive = replace(archive, runs=[*runs, (first, at)], run_versions=0, run_bytes=0)
    pieces = [data[start : start + _PART_BYTES] for start in range(0, len(data), _PART_BYTES)]
    shared = first, len(pieces), archive.runs[-1][0] if archive.run_versions else None
    parts = (
        VersionPart(page.url, to_datetime(at), archive.seq, serial, *shared, piece)
        for serial, piece in enumerate(pieces, first)
    )
    archive = replace(
        archive,
        end=first + len(pieces),
        run_versions=archive.run_versions + 1,
        run_bytes=archive.run_bytes + len(data),
    )
    return archive, [Output("versions", part_key(page.url, part.serial), part) for part in parts]


def _tombstones(url: str, start: int, stop: int) -> list[Output]:
    return [Output("versions", part_key(url, serial), None) for serial in range(start, stop)]
