"""Archiving for a running fetcher. A fault here is told, and holds up no alert."""

import asyncio
import logging

from pagetide.archive.folder import ArchiveFolder
from pagetide.archive.warc import Headers
from pagetide.model.events import Fetch
from pagetide.model.names import counted

log = logging.getLogger(__name__)


class Archiver:
    def __init__(self, folder: ArchiveFolder) -> None:
        self._folder = folder
        # Hashes of the pages whose latest response is known to be in the archive.
        self._current: set[int] = set()
        # For each page whose latest response could not be written, why.
        self._failing: dict[str, str] = {}

    def lacks(self, url: str) -> bool:
        """If so it must be fetched whole, since a 304 has nothing to keep."""
        return hash(url) not in self._current

    async def keep(self, fetch: Fetch, headers: Headers) -> None:
        if fetch.status in (0, 304):
            return
        try:
            await asyncio.to_thread(self._folder.add, fetch, headers)
        except OSError as error:
            self._fail(fetch.url, error.strerror or str(error))
        except Exception as error:
            log.exception("A fault in pagetide, while archiving %s", fetch.url)
            self._fail(fetch.url, f"a fault in pagetide ({type(error).__name__})")
        else:
            self._current.add(hash(fetch.url))
            if self._failing.pop(fetch.url, None) and not self._failing:
                log.info("The archive in %s can be written again", self._folder.path)

    def troubles(self) -> list[str]:
        """For other threads too."""
        if not (whys := list(self._failing.copy().values())):
            return []
        pages = counted(len(whys), "page")
        return [f"responses of {pages} are not archived in {self._folder.path}: {whys[-1].lower()}"]

    def _fail(self, url: str, why: str) -> None:
        self._current.discard(hash(url))
        self._failing[url] = why
        log.error("A response of %s is not archived in %s: %s", url, self._folder.path, why)
