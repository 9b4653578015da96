"""The files of changedetection.io, in a folder or in a backup zip.

Earlier releases keep all in `url-watches.json`. Later ones keep their settings in
`changedetection.json`, and each watch and tag in a folder of its own.
"""

import json
import re
from importlib.resources.abc import Traversable
from typing import Any

from pagetide.importing.changedetection import SharedSettings, convert, general_notes
from pagetide.importing.watch import ImportedList

SETTINGS, ALL_IN_ONE = "changedetection.json", "url-watches.json"


def is_datastore(folder: Traversable) -> bool:
    has_watches = any((each / "watch.json").is_file() for each in folder.iterdir())
    return has_watches or any((folder / name).is_file() for name in (SETTINGS, ALL_IN_ONE))


def read_datastore(folder: Traversable, main: Traversable | None = None) -> ImportedList:
    """`main` is an older release's one file, by any name. Raises ValueError or OSError."""
    found, folders = ImportedList("changedetection.io"), {f.name: f for f in folder.iterdir()}
    if main and SETTINGS in folders:
        found.notes.append(f"{main.name} may be out of date: import its folder, for {SETTINGS}")
    is_split = not main and (SETTINGS in folders or ALL_IN_ONE not in folders)
    if (main := main or folders.get(SETTINGS) or folders.get(ALL_IN_ONE)) is None:
        found.notes.append(f"{SETTINGS} is missing, so the default interval and filters are too")
    document = _json(main) if main else {}
    if not is_split and "watching" not in document:
        raise ValueError("it has no `watching`, so it is not changedetection.io's list of watches")
    settings = _table(document, "settings")
    watches = _table(document, "watching")
    tags = _table(_table(settings, "application"), "tags")
    for uuid, each in sorted(folders.items()) if is_split else ():
        for name, into in (("watch.json", watches), ("tag.json", tags)):
            if (each / name).is_file() and (table := _optional(each / name, found)) is not None:
                into[uuid] = table
    found.notes += general_notes(settings)
    # Folders have no order.
    for uuid, watch in sorted(watches.items(), key=lambda each: _created_at(each[1])):
        if not isinstance(watch, dict):
            found.notes.append(f"the watch {uuid} is left out: it is not a JSON object")
            continue
        around = SharedSettings(settings, tags)
        titles = (re.sub(r"[\W_]", "", title).lower() for title in around.titles_of(watch))
        own = [folders[uuid] / "headers.txt"] if uuid in folders else []
        files = [folder / "headers.txt", *own, *(folder / f"headers-{t}.txt" for t in titles)]
        headers = [pair for file in files if file.is_file() for pair in _headers(file)]
        if own and (file := folders[uuid] / "restock_diff.json").is_file():
            watch["restock_settings"] = (_optional(file, found) or {}).get("restock_diff")
        found.watches.append(convert(watch, around._replace(file_headers=dict(headers))))
    return found


def _created_at(watch: object) -> float:
    at = watch.get("date_created") if isinstance(watch, dict) else None
    return at if isinstance(at, int | float) else 0


def _json(file: Traversable) -> dict[str, Any]:
    try:
        document = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{file.name} is not valid JSON: {error}") from None
    if not isinstance(document, dict):
        raise ValueError(f"{file.name} is not a JSON object")
    return document


def _optional(file: Traversable, found: ImportedList) -> dict[str, Any] | None:
    try:
        return _json(file)
    except (ValueError, OSError) as error:
        found.notes.append(f"{file} is left out: {getattr(error, 'strerror', None) or error}")
        return None


def _table(document: dict[str, Any], key: str) -> dict[str, Any]:
    if not isinstance(table := document.get(key) or {}, dict):
        raise ValueError(f"its `{key}` is not a JSON object")
    return table


def _headers(file: Traversable) -> list[tuple[str, str]]:
    lines = (line.partition(":") for line in file.read_text("utf-8-sig").splitlines())
    pairs = ((name.strip(), value.strip()) for name, colon, value in lines if colon)
    return [pair for pair in pairs if not pair[0].startswith("#")]
