"""The pages that were added to the list, or taken off it, in the dashboard."""

import os
from collections.abc import Mapping
from pathlib import Path

import msgspec

from pagetide.local.folders import FolderProblem

_FILE = "list-edits.json"


class _SavedEdits(msgspec.Struct, frozen=True, omit_defaults=True):
    added: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()
    # As in a PageList.
    written: dict[str, str] = {}


class ListEdits:
    """They are kept in the data folder, and the user's own files are never written. Its calls raise
    FolderProblem."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / _FILE
        try:
            self._edits = msgspec.json.decode(self._path.read_bytes(), type=_SavedEdits)
        except FileNotFoundError:
            self._edits = _SavedEdits()
        except (OSError, ValueError) as error:
            raise FolderProblem(f"can't read {self._path}: {error}") from None

    @property
    def added(self) -> frozenset[str]:
        return self._edits.added

    @property
    def removed(self) -> frozenset[str]:
        return self._edits.removed

    @property
    def written(self) -> dict[str, str]:
        return self._edits.written

    def applied_to(self, listed: Mapping[str, str | None]) -> dict[str, str | None]:
        pages = dict.fromkeys(sorted(self.added)) | dict(listed)
        return {url: category for url, category in pages.items() if url not in self.removed}

    def add(self, url: str, is_listed: bool, address: str) -> None:
        """One that the user's list has stays that list's to take away."""
        written = self.written | ({} if address == url else {url: address})
        added = self.added if is_listed else self.added | {url}
        self._save(_SavedEdits(added, self.removed - {url}, written))

    def remove(self, url: str) -> None:
        written = {key: address for key, address in self.written.items() if key != url}
        self._save(_SavedEdits(self.added - {url}, self.removed | {url}, written))

    def restore(self, urls: set[str]) -> None:
        if urls & self.removed:
            self._save(_SavedEdits(self.added, self.removed - urls, self.written))

    def _save(self, edits: _SavedEdits) -> None:
        fresh = self._path.with_suffix(".new")
        try:
            with fresh.open("wb") as file:
                file.write(msgspec.json.encode(edits, order="sorted"))
                file.flush()
                os.fsync(file.fileno())
            fresh.replace(self._path)
        except OSError as error:
            raise FolderProblem(f"can't write {self._path}: {error.strerror}") from None
        self._edits = edits
