"""The folder that `analyze` writes. Each job writes parts, which are merged in one order."""

import heapq
import json
import os
from collections import Counter
from collections.abc import Container, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from xxhash import xxh3_64

from pagetide.analysis.saved import STATE_FILE, Saved, Settled
from pagetide.local.scratch import scratch_folder
from pagetide.model.limits import MIB
from pagetide.model.outputs import ALL_COMPACTED, ALL_TYPES, OutputTopic, Record, encode_record

# Raise this if a folder stops being one JSON Lines file for each output topic.
FOLDER_FORMAT = 1
SCRATCH_PREFIX = ".analyzing-"
# The key of what comes once the input has ended.
AFTER_ALL = 2**63
_KEY_LENGTH = 24
# A folder has these files only if there are such records, or they were asked for.
_OPTIONAL = ("versions.jsonl", "items.jsonl", "passages.jsonl")


class Parts:
    """One job's records, each behind the key that it sorts by."""

    def __init__(self, folder: Path) -> None:
        self._files = {topic: (folder / topic).open("wb") for topic in ALL_TYPES}

    def write(self, topic: OutputTopic, key: int, record: Record | bytes) -> None:
        encoded = record if isinstance(record, bytes) else encode_record(record)
        self._files[topic].write(b"%0*x%b\n" % (_KEY_LENGTH, key, encoded))

    def close(self) -> None:
        for file in self._files.values():
            file.close()


def write_folder(records: Iterable[tuple[OutputTopic, str, Record | None]], out: Path) -> None:
    """A folder from records as their topics hold them: topic, URL and record."""
    with scratch_folder(SCRATCH_PREFIX, out) as scratch:
        parts = Parts(scratch)
        latest: dict[tuple[OutputTopic, str], Record | None] = {}
        for topic, url, record in records:
            if topic in ALL_COMPACTED:
                latest[topic, url] = record
            elif record is not None:
                parts.write(topic, 0, record)
        for (topic, _), record in latest.items():
            if record is not None:
                parts.write(topic, 0, record)
        parts.close()
        merge_parts([scratch], scratch)
        put_in_place(scratch, out)


def merge_parts(
    jobs: list[Path], scratch: Path, earlier: Saved | None = None, emitted: Container[str] = ()
) -> tuple[Counter[OutputTopic], dict[str, Settled]]:
    """Write the files in `scratch`. Gives the number of records that this run has for each, and
    the part of each that is settled."""
    written: Counter[OutputTopic] = Counter()
    settled, unsettled_from = {}, b"%0*x" % (_KEY_LENGTH, AFTER_ALL)
    for topic in ALL_TYPES:
        name, digest = f"{topic}.jsonl", xxh3_64()
        with ExitStack() as stack:
            parts = [stack.enter_context((job / topic).open("rb")) for job in jobs]
            merged = stack.enter_context((scratch / name).open("wb"))
            size = _copy_settled(earlier, name, merged, digest) if earlier else 0
            for line in heapq.merge(*parts, key=lambda line: line[:_KEY_LENGTH]):
                merged.write(record := line[_KEY_LENGTH:])
                written[topic] += 1
                if topic not in ALL_COMPACTED and line < unsettled_from:
                    digest.update(record)
                    size += len(record)
        settled[name] = Settled(size, digest.hexdigest())
        if name in _OPTIONAL and not (size or written[topic] or topic in emitted):
            (scratch / name).unlink()
    (scratch / "format.json").write_text(json.dumps({"format": FOLDER_FORMAT}) + "\n")
    return written, settled


def put_in_place(scratch: Path, out: Path, is_resumed: bool = False) -> None:
    """The state goes last. An earlier one still fits the longer files of a run that resumed it."""
    if not is_resumed:
        (out / STATE_FILE).unlink(missing_ok=True)
    for name in (*(f"{topic}.jsonl" for topic in ALL_TYPES), "format.json", STATE_FILE):
        if (scratch / name).exists():
            os.replace(scratch / name, out / name)
        elif name in _OPTIONAL:
            (out / name).unlink(missing_ok=True)


def has_results(folder: Path) -> bool:
    return (folder / "format.json").exists()


def _copy_settled(earlier: Saved, name: str, to: BinaryIO, digest: xxh3_64) -> int:
    if not (settled := earlier.about.settled.get(name, Settled())).size:
        return 0
    left = settled.size
    with suppress(FileNotFoundError), (earlier.folder / name).open("rb") as file:
        while chunk := file.read(min(left, MIB)):
            left -= to.write(chunk)
            digest.update(chunk)
    if digest.hexdigest() != settled.digest:
        raise earlier.changed(name)
    return settled.size
