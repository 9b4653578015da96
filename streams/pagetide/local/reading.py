"""Where the views get their records. A folder is read through the same interface as the topics."""

import json
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from time import sleep
from typing import NamedTuple, Protocol

import msgspec

from pagetide.model.outputs import ALL_TYPES, OutputTopic, Record

# The newest layout of an `analyze` folder that this release can read.
_KNOWN_FORMAT = 1
_BATCH = 200
# Older folders lack these, and a folder has versions only if some were kept.
_OPTIONAL: tuple[OutputTopic, ...] = ("notices", "versions", "items")
_DECODERS = {topic: msgspec.json.Decoder(kind) for topic, kind in ALL_TYPES.items()}


class ViewProblem(Exception):
    """Why a view can't be made or served, in one line."""


class OutputMessage(Protocol):
    """`value` is a record as JSON, or None for a tombstone, whose page `url` names. `sent_at` is
    when it was written, in Unix seconds, where that is known."""

    @property
    def topic(self) -> OutputTopic: ...
    @property
    def url(self) -> str: ...
    @property
    def value(self) -> bytes | None: ...
    @property
    def sent_at(self) -> float | None: ...


class OutputReader(Protocol):
    @property
    def caught_up(self) -> bool: ...
    def poll(self, timeout_s: float) -> Sequence[OutputMessage]: ...
    def to_end(self) -> Iterator[OutputMessage]: ...
    def close(self) -> None: ...

    def places(self) -> dict[str, int]:
        """Where to go on, after all that has been polled. A key's first word ends in its topic."""


class OutputSource(NamedTuple):
    """A folder or a deployment. `is_live` says that more may come after the end.

    `open` reads topics from some places on. `identify` gives, for each topic that is there, a text
    that differs once it is made anew. `stall` says why input is not being applied, if so. These and
    the readers raise `fault` while the source can't be read.
    """

    name: str
    is_live: bool
    open: Callable[[Sequence[OutputTopic], Mapping[str, int]], OutputReader]
    identify: Callable[[], Mapping[OutputTopic, str]] = lambda: dict.fromkeys(ALL_TYPES, "")
    stall: Callable[[], str | None] = lambda: None
    fault: type[Exception] = ViewProblem


def decode(topic: OutputTopic, value: bytes) -> Record | None:
    """None for what is not a record of its topic, or is one that this release does not know."""
    try:
        record: Record = _DECODERS[topic].decode(value)
    except (ValueError, RecursionError):
        return None
    return record if getattr(record, "v", None) == 1 else None


def folder_source(folder: Path) -> OutputSource:
    def identify() -> dict[OutputTopic, str]:
        """A folder is read from its start, so if one file is new, all are."""
        _check_format(folder)
        stamps = {}
        for topic in ALL_TYPES:
            with suppress(OSError):
                status = (folder / f"{topic}.jsonl").stat()
                stamps[topic] = status.st_ino, status.st_size, status.st_mtime_ns
        return dict.fromkeys(ALL_TYPES, repr(stamps))

    _check_format(folder)
    name = folder.resolve().name
    return OutputSource(name, False, lambda topics, _: _FolderReader(folder, topics), identify)


def _check_format(folder: Path) -> None:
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


class _FolderMessage(NamedTuple):
    topic: OutputTopic
    value: bytes
    sent_at: float | None
    url: str = ""


class _FolderReader:
    def __init__(self, folder: Path, topics: Sequence[OutputTopic]) -> None:
        paths = {topic: folder / f"{topic}.jsonl" for topic in topics}
        self._paths = {t: path for t, path in paths.items() if t not in _OPTIONAL or path.exists()}
        for path in self._paths.values():
            if not path.is_file():
                raise ViewProblem(f"{path} is missing: run `pagetide analyze` again")
        self._lines = self._read()
        self.caught_up = False

    def poll(self, timeout_s: float) -> list[_FolderMessage]:
        if self.caught_up:
            sleep(timeout_s)
        return list(islice(self._lines, _BATCH))

    def to_end(self) -> Iterator[_FolderMessage]:
        return self._lines

    def places(self) -> dict[str, int]:
        return {}

    def close(self) -> None:
        self._lines.close()

    def _read(self) -> Generator[_FolderMessage, None, None]:
        for topic, path in self._paths.items():
            try:
                with path.open("rb") as lines:
                    # The other records have times of their own, which a new analysis keeps.
                    at = path.stat().st_mtime if topic == "rejects" else None
                    yield from (
                        _FolderMessage(topic, line, at) for line in lines if not line.isspace()
                    )
            except OSError as error:
                raise ViewProblem(f"can't read {path}: {error.strerror}") from None
        self.caught_up = True
