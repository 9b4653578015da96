"""Finding what a page said at a time, in an archive or among its kept versions."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from pagetide.archive.folder import ArchiveFolder, time_of
from pagetide.archive.warc import Archived, read_warc, sha256_of
from pagetide.engine.state.packing import unpack
from pagetide.local.reading import OutputSource, ViewProblem, decode, folder_source
from pagetide.model.errors import BadInput
from pagetide.model.outputs import OutputTopic, Record
from pagetide.model.records import Change
from pagetide.model.versions import VersionPart, read_part_key
from pagetide.page.body import Body
from pagetide.page.snapshot import Snapshot
from pagetide.services.local_store import FILE, records_of

_TOPICS: tuple[OutputTopic, ...] = ("versions", "changes")
_GOOD = ("new", "unchanged", "invisible", "visible")


class PastPage(NamedTuple):
    """`sha256` is of the fetch's body, where that is known. The page said the same when it was
    `confirmed_at`, and something else when it was `replaced_at`. `caveat` says why it may not be
    what the page said at the time that was asked for."""

    url: str
    page: Snapshot
    fetched_at: datetime
    sha256: str | None
    source: str
    replaced_at: datetime | None = None
    confirmed_at: datetime | None = None
    caveat: str | None = None
    archived: Archived | None = None


def in_folder(folder: Path, url: str, at: datetime) -> PastPage:
    """Of `watch`, of `analyze` or of an archive. Raises ViewProblem."""
    if (folder / FILE).is_file():
        try:
            records = [*records_of(folder / FILE, "versions", url)]
            records += records_of(folder / FILE, "changes", url)
        except sqlite3.Error as error:
            raise ViewProblem(f"can't read {folder / FILE}: {error}") from None
        return _among(records, url, at, folder.resolve().name)
    if (folder / "format.json").is_file():
        return in_source(folder_source(folder), url, at)
    if next(folder.glob("*/*/*.warc.gz"), None):
        return in_archive(ArchiveFolder(folder), url, at)
    raise ViewProblem(
        f"{folder} has no kept versions: give watch's --data, an --archive, or analyze's --out"
    )


def in_source(source: OutputSource, url: str, at: datetime) -> PastPage:
    """It reads two topics to their ends. Raises ViewProblem, or the source's fault."""
    parts: dict[int, Record] = {}
    changes: list[Record] = []
    with closing(source.open(_TOPICS, {})) as reader:
        for message in reader.to_end():
            if message.value is None:
                if (key := read_part_key(message.url)) and key[0] == url:
                    parts.pop(key[1], None)
            elif not message.url or message.url.partition(" ")[0] == url:
                record = decode(message.topic, message.value)
                if isinstance(record, VersionPart) and record.url == url:
                    parts[record.serial] = record
                elif isinstance(record, Change) and record.url == url:
                    changes.append(record)
    return _among([*parts.values(), *changes], url, at, source.name)


def in_archive(archive: ArchiveFolder, url: str, at: datetime) -> PastPage:
    """Raises ViewProblem."""
    try:
        if not (files := archive.files(url)):
            raise ViewProblem(f"the archive in {archive.path} has nothing of {url}")
        if not (earlier := [file for file in files if time_of(file) <= at]):
            raise ViewProblem(_too_early(url, time_of(files[0])))
        later, trouble = files[len(earlier) :], None
        for file in reversed(earlier):
            fetch = (archived := read_warc(file)).fetch
            if fetch.body and not (fetch.truncated or fetch.error):
                return PastPage(
                    url,
                    Body(fetch.body, fetch.content_type).snapshot,
                    fetch.fetched_at,
                    sha256_of(fetch.body),
                    file.relative_to(archive.path).as_posix(),
                    time_of(later[0]) if later and not trouble else None,
                    caveat=trouble,
                    archived=archived,
                )
            why = fetch.error or ("it broke off" if fetch.truncated else f"status {fetch.status}")
            trouble = trouble or _failure(fetch.fetched_at, why)
    except OSError as error:
        raise ViewProblem(f"can't read {error.filename}: {error.strerror}") from None
    except (BadInput, ValueError) as error:
        raise ViewProblem(str(error)) from None
    raise ViewProblem(f"the archive has only failed fetches of {url} up to {spelled(at)}")


def spelled(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _among(records: Sequence[Record], url: str, at: datetime, source: str) -> PastPage:
    parts = {each.serial: each for each in records if isinstance(each, VersionPart)}
    firsts = sorted(
        (part for part in parts.values() if part.serial == part.first),
        key=lambda part: (part.fetched_at, part.seq, part.serial),
    )
    if not firsts:
        raise ViewProblem(
            f"{source} has no version of {url}: check the address, and see --keep-versions"
        )
    if not (earlier := [part for part in firsts if part.fetched_at <= at]):
        raise ViewProblem(_too_early(url, firsts[0].fetched_at))
    kept = earlier[-1]
    since = [*_fetches(records, kept.fetched_at)]
    until = [change for change in since if change.fetched_at <= at]
    if missed := [change.fetched_at for change in until if change.kind == "visible"]:
        raise ViewProblem(f"{url} changed at {spelled(missed[-1])}, and that version is not kept")
    try:
        base = None if kept.base is None else _packed(parts, kept.base)
        page = unpack(_packed(parts, kept.first), base)
    except (KeyError, ValueError):
        raise ViewProblem(
            f"the version of {spelled(kept.fetched_at)} has not all arrived, or is expiring"
        ) from None
    changed = [change.fetched_at for change in since if change.kind == "visible"]
    replaced_at = min([*changed, *(p.fetched_at for p in firsts[len(earlier) :])], default=None)
    same = (c.fetched_at for c in since if c.kind in _GOOD)
    confirmed_at = max((t for t in same if not replaced_at or t < replaced_at), default=None)
    caveat = None
    if until and (last := until[-1]).kind not in _GOOD:
        caveat = _failure(last.fetched_at, last.cause or last.reason or f"status {last.status}")
    return PastPage(
        url, page, kept.fetched_at, kept.sha256, source, replaced_at, confirmed_at, caveat
    )


def _fetches(records: Iterable[Record], after: datetime) -> Iterator[Change]:
    changes = (each for each in records if isinstance(each, Change) and each.fetched_at > after)
    ordered = sorted(changes, key=lambda change: change.fetched_at)
    return (change for change in ordered if change.kind not in ("late", "probe"))


def _packed(parts: dict[int, VersionPart], first: int) -> bytes:
    return b"".join(parts[serial].data for serial in range(first, first + parts[first].parts))


def _too_early(url: str, first: datetime) -> str:
    return f"the earliest kept version of {url} is of {spelled(first)}"


def _failure(at: datetime, why: str) -> str:
    return f"The fetch of {spelled(at)} failed ({why}), so this is the last version before that."
