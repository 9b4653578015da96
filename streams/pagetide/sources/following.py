"""Reading a log as it grows, through its rotations; or a pipe, as lines arrive."""

import os
import re
import select
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

from xxhash import xxh3_64_hexdigest

from pagetide.model.errors import BadInput
from pagetide.model.events import Event
from pagetide.model.limits import MAX_MESSAGE_BYTES
from pagetide.model.records import Reject, Source
from pagetide.sources.files import STANDARD_INPUT
from pagetide.sources.formats.detection import HEAD_LINES, read_text, refuse_packed
from pagetide.sources.formats.json_lines import decode_long_line
from pagetide.sources.formats.text import Line
from pagetide.sources.reading import (
    Bad,
    Capture,
    Finding,
    InputError,
    LongLine,
    ReadOptions,
    Skip,
    UnknownFormat,
)

_POLL_S = 0.2
# A server goes on writing to a renamed log until it is told to open the new one.
_LINGER_S = 2.0
_CHUNK_BYTES = 256 * 1024
_START_BYTES = 1024


class Position(NamedTuple):
    """A file is known by a hash of its first `size` bytes, since rotation changes its name."""

    start: str = ""
    size: int = 0
    line: int = 0


class Stopped(Exception):
    """For `on_pause` to end the reading with."""


class LogFollower:
    """`on_pause` is called whenever all that was read has been yielded, and then `position` is
    where to go on after a restart. `note` gets a line for the user."""

    def __init__(
        self,
        name: str,
        options: ReadOptions,
        position: Position,
        on_pause: Callable[[], None],
        note: Callable[[str], None],
    ) -> None:
        self.position = position
        self.name = "<stdin>" if name == STANDARD_INPUT else name
        self._path = None if name == STANDARD_INPUT else Path(name)
        self._options, self._on_pause, self._note = options, on_pause, note

    def findings(self) -> Iterator[tuple[Event | Reject | Skip, Source]]:
        """Ends only with a pipe. Raises InputError."""
        try:
            for file, done in self._files():
                with file:
                    yield from self._read(file, done)
        except (InputError, OSError) as error:
            raise InputError(f"{self.name}: {getattr(error, 'strerror', None) or error}") from None

    def _files(self) -> Iterator[tuple[BinaryIO, int]]:
        """Each with the number of its lines that were read before."""
        path, stored = self._path, self.position
        if path is None:
            yield os.fdopen(os.dup(sys.stdin.fileno()), "rb", buffering=0), 0
            return
        if path.exists() and not path.is_file():
            yield path.open("rb", buffering=0), 0
            return
        if stored.size:
            siblings = [p for p in path.parent.iterdir() if p.name.startswith(path.stem)]
            if found := next((p for p in chain([path], siblings) if _starts(p, stored)), None):
                # All are opened first, since another rotation would rename them.
                later = [] if found == path else self._rotated_after(found, siblings)
                yield found.open("rb", buffering=0), stored.line
                yield from ((file, 0) for file in later)
            else:
                self._note(f"{self.name} was rotated while it was not followed; lines may be lost")
        if not path.exists():
            self._note(f"Waiting for {self.name} to be created")
        while True:
            try:
                file = path.open("rb", buffering=0)
            except FileNotFoundError:
                self._pause()
            else:
                yield file, 0

    def _rotated_after(self, last: Path, siblings: list[Path]) -> list[BinaryIO]:
        """Its copies are named like access.log.2, access.log-20260302 or access.1.log."""
        assert self._path is not None
        stem, suffix = re.escape(self._path.stem), re.escape(self._path.suffix)
        is_copy = re.compile(
            rf"{stem}(?:{suffix}[._-][\dT_.-]+|[._-][\dT_.-]+{suffix})(\.[a-z]\w*)?"
        ).fullmatch
        since, files = last.stat().st_mtime_ns, list[BinaryIO]()
        for path in sorted(set(siblings) - {last}, key=lambda path: path.stat().st_mtime_ns):
            if (copy := is_copy(path.name)) and path.stat().st_mtime_ns >= since:
                if copy[1]:
                    self._note(f"{path} was packed meanwhile, and is not read: replay it")
                else:
                    files.append(path.open("rb", buffering=0))
        return files

    def _read(self, file: BinaryIO, done: int) -> Iterator[tuple[Event | Reject | Skip, Source]]:
        lines = self._lines(file, done)
        head: list[Line] = []
        unread: list[Iterator[Line]] = []

        def every_line() -> Iterator[Line]:
            """Asked a second time, to settle the order of dates, it has only the first lines."""
            return unread.pop() if unread else iter(head)

        for line in lines:
            head += [line] if line[2].strip() else []
            try:
                if all(raw.startswith(b"#") for _, _, raw in head):
                    continue
                unread[:] = [chain(head, lines)]
                found = read_text(head, every_line, True, self._options)
            except UnknownFormat:
                if len(head) >= HEAD_LINES:
                    raise
                if len(head) == 3:
                    self._note(f"{self.name}: no line so far is of a format that pagetide reads")
                continue
            for number, finding in found:
                if number > done:
                    source = Source(file=self.name, line=number)
                    yield _resolved(finding, source), source
            return
        if head and not all(raw.startswith(b"#") for _, _, raw in head):
            read_text(head, every_line, True, self._options)  # it raises the cause

    def _lines(self, file: BinaryIO, done: int) -> Iterator[Line]:
        """Of the first `done`, only those that may say how the later ones are to be read."""
        number, start, rest = 0, b"", bytearray()
        for chunk in self._chunks(file):
            if not start:
                refuse_packed(chunk)
            start += chunk[: _START_BYTES - len(start)]
            *whole, last = chunk.split(b"\n")
            for part in whole:
                raw, number = bytes(rest + part if rest else part) + b"\n", number + 1
                rest.clear()
                if number > done or number <= HEAD_LINES or raw.startswith(b"#"):
                    yield number, None, self._recoded(raw)
            rest += last[: MAX_MESSAGE_BYTES + 1 - len(rest)]
            if number >= done:
                self.position = Position(xxh3_64_hexdigest(start), len(start), number)
            self._on_pause()
        if rest:
            yield number + 1, None, self._recoded(bytes(rest))

    def _recoded(self, raw: bytes) -> bytes:
        if encoding := self._options.encoding:
            raw = raw.decode(encoding, errors="replace").encode()
        return raw.removeprefix(b"\xef\xbb\xbf")

    def _chunks(self, file: BinaryIO) -> Iterator[bytes]:
        """Until a pipe is closed, or a file has been rotated and is read to its end."""
        if self._path is None or not file.seekable():
            while True:
                while not select.select([file], [], [], _POLL_S)[0]:
                    self._on_pause()
                if not (chunk := file.read(_CHUNK_BYTES)):
                    return
                yield chunk
        start, replaced_at = b"", None
        while True:
            # It was copied and emptied, and may have grown again since.
            if os.pread(file.fileno(), len(start), 0) != start or _size(file) < file.tell():
                yield from self._rest_of_copy(start, file.tell())
                return
            if chunk := file.read(_CHUNK_BYTES):
                start, replaced_at = start + chunk[: _START_BYTES - len(start)], None
                yield chunk
                continue
            if self._is_replaced(file):
                replaced_at = replaced_at or time.monotonic()
                if time.monotonic() - replaced_at >= _LINGER_S:
                    return
            self._pause()

    def _rest_of_copy(self, start: bytes, offset: int) -> Iterator[bytes]:
        assert self._path is not None
        known = Position(xxh3_64_hexdigest(start), len(start))
        for path in self._path.parent.iterdir():
            if (
                path != self._path
                and path.name.startswith(self._path.stem)
                and _starts(path, known)
            ):
                with path.open("rb") as copy:
                    copy.seek(offset)
                    yield from iter(lambda: copy.read(_CHUNK_BYTES), b"")
                return

    def _is_replaced(self, file: BinaryIO) -> bool:
        """Only once the server writes to the new one."""
        with suppress(FileNotFoundError):
            assert self._path is not None
            status = self._path.stat()
            return status.st_size > 0 and not os.path.samestat(status, os.fstat(file.fileno()))
        return False

    def _pause(self) -> None:
        self._on_pause()
        time.sleep(_POLL_S)


def _size(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size


def _starts(path: Path, known: Position) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return xxh3_64_hexdigest(file.read(known.size)) == known.start
    return False


def _resolved(finding: Finding, source: Source) -> Event | Reject | Skip:
    assert not isinstance(finding, Capture), "text holds no archive's records"
    if isinstance(finding, Bad):
        return Reject.of(finding.error, source, finding.original)
    if isinstance(finding, LongLine):
        try:
            return decode_long_line(finding.raw, finding.url, finding.fetched_at)
        except BadInput as error:
            return Reject.of(error, source, finding.raw)
    return finding
