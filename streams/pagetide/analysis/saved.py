"""The state that an analysis leaves in its folder, for `--resume` to go on from.

It is taken at the end of the input, before waits are cut short and pages' records are worked out.
So the next run goes on exactly as one run would have. The alerts and notices that were only sent
because the input had ended stand last in their files, and the next run takes them back.

The file is a zip. `about.json` has the format and each file's settled length and hash; `pages-N`
and `sites` have entries of the stores, each after its two lengths; `seen` has events' hashes.
"""

import hashlib
import shutil
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

import msgspec

from pagetide.analysis.versions import page_of_part
from pagetide.engine.state.keys import page_of_key
from pagetide.engine.state.schema import SITE_MARKS, URL, VERSION
from pagetide.local.folders import FolderProblem
from pagetide.model.settings import Settings

# Hidden, so that a folder of results among the inputs is passed over.
STATE_FILE = ".state.zip"
PAGES, SITES, SEEN = "pages-", "sites", "seen"
_FORMAT = 1
_LENGTHS = struct.Struct("<II")
_FOR_ALL_JOBS = (VERSION.letter, SITE_MARKS.letter)
_AGAIN = "Analyze all the files once without --resume"


class Settled(msgspec.Struct, frozen=True):
    """The part of an output file that no later run changes."""

    size: int = 0
    digest: str = ""


class Manifest(msgspec.Struct):
    """`site_time` is the site stage's clock, and `key_check` a hash of the visitor key."""

    key_check: str
    settled: dict[str, Settled]
    site_time: float
    has_site_feedback: bool
    format: int = _FORMAT


class _ManifestFormat(msgspec.Struct):
    format: int


def key_check(settings: Settings) -> str:
    # So short that it does not confirm a guess at the key.
    return hashlib.sha256(settings.visitor_key.encode()).hexdigest()[:4]


def write_entries(path: Path, entries: Iterable[tuple[bytes, bytes]]) -> None:
    with path.open("wb") as file:
        for key, value in entries:
            file.writelines((_LENGTHS.pack(len(key), len(value)), key, value))


def pack(path: Path, about: Manifest, members: Mapping[str, Path]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("about.json", msgspec.json.encode(about))
        for name, member in members.items():
            archive.write(member, name)


class Saved:
    """Its calls raise FolderProblem."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self._path = folder, folder / STATE_FILE
        if not self._path.exists():
            raise FolderProblem(f"{folder} has results, but no state to go on from. {_AGAIN}")
        try:
            with zipfile.ZipFile(self._path) as archive:
                raw, self._names = archive.read("about.json"), archive.namelist()
            if (found := msgspec.json.decode(raw, type=_ManifestFormat).format) > _FORMAT:
                raise FolderProblem(
                    f"{self._path} has format {found}, and this release reads up to {_FORMAT}: "
                    "upgrade pagetide"
                )
            self.about = msgspec.json.decode(raw, type=Manifest)
        except (zipfile.BadZipFile, LookupError, ValueError):
            raise self._damaged() from None
        if self.about.key_check != key_check(settings):
            raise FolderProblem(f"{folder} was written with another --visitor-key: give that one")

    def entries(self, prefix: str) -> Iterator[tuple[bytes, bytes]]:
        try:
            with zipfile.ZipFile(self._path) as archive:
                for name in (name for name in self._names if name.startswith(prefix)):
                    with archive.open(name) as file:
                        while header := file.read(_LENGTHS.size):
                            key_size, value_size = _LENGTHS.unpack(header)
                            yield file.read(key_size), file.read(value_size)
        except (zipfile.BadZipFile, struct.error, EOFError, zlib.error):
            raise self._damaged() from None

    def pages(self, wanted: Callable[[str], bool] | None) -> Iterator[tuple[bytes, bytes]]:
        """The entries that a job needs for the pages that it wants."""
        if wanted is None:
            yield from self.entries(PAGES)
            return
        urls = ((key, value) for key, value in self.entries(PAGES) if key.startswith(URL.letter))
        ids = {page_of_key(key) for key, value in urls if wanted(URL.decode(value))}
        for key, value in self.entries(PAGES):
            if key.startswith(_FOR_ALL_JOBS) or (page_of_key(key) or page_of_part(key)) in ids:
                yield key, value

    def copy(self, name: str, to: Path) -> None:
        try:
            with zipfile.ZipFile(self._path) as archive, to.open("wb") as copy:
                shutil.copyfileobj(archive.open(name), copy)
        except (zipfile.BadZipFile, LookupError, EOFError):
            raise self._damaged() from None

    def changed(self, name: str) -> FolderProblem:
        return FolderProblem(f"{self.folder / name} was changed after it was written. {_AGAIN}")

    def _damaged(self) -> FolderProblem:
        return FolderProblem(f"{self._path} is damaged. {_AGAIN}")
