"""An archive on disk: `host/page/time-mark.warc.gz`.

Each response has a file, which gets its name only once it is whole. So a kill leaves no half of a
record, several fetchers can share the folder, and a page is erased without rewriting any other.
"""

import os
import re
import tempfile
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

from pagetide.archive.warc import Headers, sha256_of, warc_of
from pagetide.model.events import Fetch
from pagetide.model.times import HOUR

_TIME = "%Y%m%dT%H%M%S.%fZ"
_NAME = re.compile(r"\d{8}T\d{6}\.\d{6}Z-[0-9a-f]{16}\.warc\.gz")
# Hidden, so that `analyze` passes over it.
_UNFINISHED = ".unfinished-"


class ArchiveFolder:
    """Its calls block, and raise OSError."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def prepare(self) -> None:
        # It has what is behind a login.
        self.path.mkdir(0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=self.path).close()

    def folder_of(self, url: str) -> Path:
        """
        >>> ArchiveFolder(Path()).folder_of("https://example.org/legal/terms?v=2").as_posix()[:-17]
        'example.org/legal-terms-v-2'
        """
        parts = urlsplit(url)
        page = _slug(f"{parts.path} {parts.query}", 60) or "index"
        return self.path / (_slug(parts.netloc, 200) or "host") / f"{page}-{sha256_of(url)[:16]}"

    def files(self, url: str) -> list[Path]:
        """The earliest first."""
        folder = self.folder_of(url)
        return [folder / name for name in sorted(filter(_NAME.fullmatch, _names(folder)))]

    def add(self, fetch: Fetch, headers: Headers) -> None:
        """Unless it is as the page's latest."""
        folder = self.folder_of(fetch.url)
        # A redirect may lead to another session's address each time, so that is no change.
        mark = sha256_of(f"{fetch.status} {fetch.truncated} {sha256_of(fetch.body)}")[:16]
        name = f"{fetch.fetched_at.astimezone(UTC):{_TIME}}-{mark}.warc.gz"
        names = _names(folder)
        # Later ones are there if the clock was set back.
        if mark in max((n for n in names if n < name and _NAME.fullmatch(n)), default=""):
            return
        self.path.mkdir(0o700, parents=True, exist_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        for left in (folder / each for each in names if each.startswith(_UNFINISHED)):
            with suppress(FileNotFoundError):
                if left.stat().st_mtime < time.time() - HOUR:
                    left.unlink()
        unfinished = folder / f"{_UNFINISHED}{name}"
        try:
            with unfinished.open("wb") as file:
                file.write(warc_of(fetch, headers, name))
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(folder / name)
        finally:
            unfinished.unlink(missing_ok=True)

    def erase(self, url: str) -> None:
        """Other files are none of ours, and are left alone."""
        folder = self.folder_of(url)
        for name in _names(folder):
            if _NAME.fullmatch(name.removeprefix(_UNFINISHED)):
                (folder / name).unlink()
        with suppress(OSError):
            folder.rmdir()
            folder.parent.rmdir()


def time_of(file: Path) -> datetime:
    return datetime.strptime(file.name.partition("-")[0], _TIME).replace(tzinfo=UTC)


def _names(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []


def _slug(text: str, most: int) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", text.lower()).strip("-.")[:most]
