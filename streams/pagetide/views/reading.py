"""Where the views get their records. A folder is read through the same interface as the topics."""

import json
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import islice
from pathlib import Path
from time import sleep
from typing import NamedTuple, Protocol

import msgspec

from pagetide.model.outputs import RECORD_TYPES, OutputTopic, Record

# The newest layout of an `analyze` folder that this release can read.
_KNOWN_FORMAT = 1
_BATCH = 200
_DECODERS = {topic: msgspec.json.Decoder(kind) for topic, kind in RECORD_TYPES.items()}


class ViewProblem(Exception):
    """Why a view can't be made or served, in one line."""


class Message(Protocol):
    """`value` is a record as JSON, or None for a tombstone, whose page `url` names."""

    @property
    def topic(self) -> OutputTopic: ...
    @property
    def url(self) -> str: ...
    @property
    def value(self) -> bytes | None: ...


class Reader(Protocol):
    @property
    def caught_up(self) -> bool: ...
    def poll(self, timeout_s: float) -> Sequence[Message]: ...
    def to_end(self) -> Iterator[Message]: ...
    def close(self) -> None: ...


class Origin(NamedTuple):
    """A folder or a deployment. `is_live` says that more may come after the end."""

    name: str
    is_live: bool
    open: Callable[[Sequence[OutputTopic]], Reader]


def decode(topic: OutputTopic, value: bytes) -> Record | None:
    """None for what is not a record of its topic, or is one that this release does not know."""
    try:
        record: Record = _DECODERS[topic].decode(value)
    except (ValueError, RecursionError):
        return None
    return record if record.v == 1 else None


def folder_origin(folder: Path) -> Origin:
    try:
        version = json.loads((folder / "format.json").read_bytes())["format"]
        is_newer = version > _KNOWN_FORMAT
    except FileNotFoundError:
        raise ViewProblem(
            f"{folder} has no format.json: give a folder that `pagetide analyze --out` wrote"
        ) from None
    except OSError as error:
        raise ViewProblem(f"can't read {error.filename}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError):
        raise ViewProblem(
            f"{folder / 'format.json'} is damaged: run `pagetide analyze` again"
        ) from None
    if is_newer:
        raise ViewProblem(
            f"{folder} has format {version}, and this release reads up to {_KNOWN_FORMAT}: "
            "upgrade pagetide"
        )
    return Origin(folder.resolve().name, False, lambda topics: _FolderReader(folder, topics))


class _Line(NamedTuple):
    topic: OutputTopic
    value: bytes
    url: str = ""


class _FolderReader:
    def __init__(self, folder: Path, topics: Sequence[OutputTopic]) -> None:
        self._paths = {topic: folder / f"{topic}.jsonl" for topic in topics}
        for path in self._paths.values():
            if not path.is_file():
                raise ViewProblem(f"{path} is missing: run `pagetide analyze` again")
        self._lines = self._read()
        self.caught_up = False

    def poll(self, timeout_s: float) -> list[_Line]:
        if self.caught_up:
            sleep(timeout_s)
        return list(islice(self._lines, _BATCH))

    def to_end(self) -> Iterator[_Line]:
        return self._lines

    def close(self) -> None:
        self._lines.close()

    def _read(self) -> Generator[_Line, None, None]:
        for topic, path in self._paths.items():
            try:
                with path.open("rb") as lines:
                    yield from (_Line(topic, line) for line in lines if not line.isspace())
            except OSError as error:
                raise ViewProblem(f"can't read {path}: {error.strerror}") from None
        self.caught_up = True
