"""What was done to the list in the dashboard: pages added or taken off, and settings changed."""

import os
from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from pagetide.fetching.watches.watch import PLAIN, Watch
from pagetide.local.folders import FolderProblem

_FILE = "list-edits.json"


class _SavedEdits(msgspec.Struct, frozen=True, omit_defaults=True):
    added: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()
    # As in a PageList.
    written: dict[str, str] = {}
    # For each page and key, what the user's list said at the time, and the value that was set.
    settings: dict[str, dict[str, tuple[Any, Any]]] = {}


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

    @property
    def settings(self) -> dict[str, dict[str, Any]]:
        saved = self._edits.settings.items()
        return {url: {key: value for key, (_, value) in own.items()} for url, own in saved}

    def applied_to(self, listed: Mapping[str, Watch]) -> dict[str, Watch]:
        """Without their `settings`."""
        pages = dict.fromkeys(sorted(self.added), PLAIN) | dict(listed)
        return {url: watch for url, watch in pages.items() if url not in self.removed}

    def add(self, url: str, is_listed: bool, address: str) -> None:
        """One that the user's list has stays that list's to take away."""
        written = self.written | ({} if address == url else {url: address})
        added = self.added if is_listed else self.added | {url}
        self._change(added=added, removed=self.removed - {url}, written=written)

    def remove(self, url: str) -> None:
        self._change(
            added=self.added - {url},
            removed=self.removed | {url},
            written={key: address for key, address in self.written.items() if key != url},
            settings={key: own for key, own in self._edits.settings.items() if key != url},
        )

    def configure(self, url: str, listed: Watch, fields: Mapping[str, Any]) -> None:
        own = {key: (getattr(listed, key), value) for key, value in fields.items()}
        saved = self._edits.settings
        self._change(settings=saved | {url: saved.get(url, {}) | own})

    def follow(self, listed: Mapping[str, Watch], new: Set[str]) -> None:
        """The user's list is the later word on the pages that are `new` in it, whatever was clicked
        before, and on each setting that has changed in it."""
        settings = {}
        for url, own in self._edits.settings.items():
            watch = listed.get(url, PLAIN)
            settings[url] = {k: pair for k, pair in own.items() if pair[0] == getattr(watch, k)}
        self._change(removed=self.removed - new, settings=settings)

    def _change(self, **fields: Any) -> None:
        if (edits := replace(self._edits, **fields)) != self._edits:
            self._save(edits)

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
