"""Telling which tool wrote a file or a folder."""

import zipfile
import zlib
from collections import Counter
from importlib.resources.abc import Traversable
from pathlib import Path

from pagetide.fetching.watches.lists import page_url
from pagetide.importing.datastore import ALL_IN_ONE, SETTINGS, is_datastore, read_datastore
from pagetide.importing.urlwatch import JOB_FILES, read_jobs
from pagetide.importing.watch import ImportedList


def read_source(path: Path) -> ImportedList:
    """Raises ValueError."""
    if jobs := _jobs_file(path):
        found = read_jobs(jobs)
    else:
        try:
            found = _of_changedetection(path)
        except OSError as error:
            raise ValueError(f"{error.filename or path}: {error.strerror or error}") from None
        # An encrypted zip is a RuntimeError.
        except (ValueError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
            raise ValueError(f"{path}: {error}") from None
    listed = [watch for watch in found.watches if "url" in watch.table]
    counts = Counter(page_url(watch.address) for watch in listed)
    for watch in (each for each in listed if counts[page_url(each.address)] > 1):
        watch.note("it is listed more than once, and pagetide merges those watches")
    return found


def _jobs_file(path: Path) -> Path | None:
    if path.is_dir():
        return next(filter(Path.is_file, (path / name for name in JOB_FILES)), None)
    is_other = path.suffix.lower() in (".json", ".zip") or ".json." in path.name
    return None if is_other or zipfile.is_zipfile(path) else path


def _of_changedetection(path: Path) -> ImportedList:
    if path.is_dir():
        return read_datastore(_datastore_in(path))
    if path.name in (SETTINGS, "watch.json"):
        return read_datastore(_datastore_in(path.parent))
    if path.suffix.lower() == ".zip" or zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as backup:
            found = read_datastore(_datastore_in(zipfile.Path(backup)))
        found.notes.append("a backup lacks the data folder's own headers*.txt files, if it had any")
        return found
    return read_datastore(path.parent, path)


def _datastore_in(folder: Traversable) -> Traversable:
    """It may be one level down, as in a zip of the folder itself."""
    if is_datastore(folder):
        return folder
    inner = [each for each in folder.iterdir() if each.is_dir() and is_datastore(each)]
    if len(inner) != 1:
        raise ValueError(f"it has no {SETTINGS}, {ALL_IN_ONE}, {' or '.join(JOB_FILES)}")
    return inner[0]
