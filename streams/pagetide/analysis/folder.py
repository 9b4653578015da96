"""The folder that `analyze` writes. Each job writes parts, which are merged in one order."""

import heapq
import json
import os
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from pagetide.model.outputs import RECORD_TYPES, OutputTopic, Record, encode_record

# Raise this if a folder stops being one JSON Lines file for each output topic.
FOLDER_FORMAT = 1
_KEY_LENGTH = 24


class Parts:
    """One job's records, each behind the key that it sorts by."""

    def __init__(self, folder: Path) -> None:
        self._files = {topic: (folder / topic).open("wb") for topic in RECORD_TYPES}

    def write(self, topic: OutputTopic, key: int, record: Record) -> None:
        self._files[topic].write(b"%0*x%b\n" % (_KEY_LENGTH, key, encode_record(record)))

    def close(self) -> None:
        for file in self._files.values():
            file.close()


def merge_parts(jobs: list[Path], scratch: Path, out: Path) -> Counter[OutputTopic]:
    """Files take their place in `out` only once all are whole. Gives the records in each."""
    written: Counter[OutputTopic] = Counter()
    for topic in RECORD_TYPES:
        with ExitStack() as stack:
            parts = [stack.enter_context((job / topic).open("rb")) for job in jobs]
            merged = stack.enter_context((scratch / f"{topic}.jsonl").open("wb"))
            for line in heapq.merge(*parts, key=lambda line: line[:_KEY_LENGTH]):
                merged.write(line[_KEY_LENGTH:])
                written[topic] += 1
    (scratch / "format.json").write_text(json.dumps({"format": FOLDER_FORMAT}) + "\n")
    for name in (*(f"{topic}.jsonl" for topic in RECORD_TYPES), "format.json"):
        os.replace(scratch / name, out / name)
    return written
