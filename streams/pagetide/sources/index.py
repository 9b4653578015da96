"""The opening pass: every record of every file gets an entry, and the entries are sorted by time.

An entry holds a small event itself. A large fetch in JSON Lines stays in its file where that file
can be read again in the order needed, and any other goes to a temporary file.
"""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any

import msgspec
from msgspec.structs import astuple

from pagetide.model.errors import BadInput
from pagetide.model.events import Event, Feedback, Fetch, Forget, Visit
from pagetide.model.limits import MAX_ORIGINAL_BYTES, MIB
from pagetide.sources.compression import Damaged, Unpacked
from pagetide.sources.files import InputFile
from pagetide.sources.formats.detection import read_file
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
from pagetide.sources.revisits import Revisits
from pagetide.sources.spool import Blob, Sorter, Spool

# Compressing a page costs about as much as parsing it, so only large inputs pay for it.
_PLAIN_SPOOL_BYTES = 2048 * MIB
# For the decoders of compressed files whose times overlap, which must all be open at once. Each
# counts as at least 1 MiB, so this also bounds descriptors.
_DECODER_BYTES = 96 * MIB
_INLINE_BODY_BYTES = 2048
_RECORDS_BETWEEN_REPORTS = 64


class Index:
    """`notes` names the files that were passed over, and `faults` those that were read in part."""

    def __init__(self, files: list[InputFile], options: ReadOptions, cleanup: ExitStack) -> None:
        self.files = files
        self.entries = cleanup.enter_context(closing(Sorter()))
        self.spool = cleanup.enter_context(closing(Spool(_PLAIN_SPOOL_BYTES)))
        self.skipped: Counter[str] = Counter()
        self.notes: list[str] = []
        self.faults: list[str] = []
        # For each file with fetches left in place, the offset of the last.
        self.last_offsets: dict[int, int] = {}
        self.earliest, self.latest = math.inf, 0.0
        self.has_site_feedback = False
        self._options = options
        self._revisits = cleanup.enter_context(closing(Revisits()))
        self._serial = 0
        # For each compressed file that is read again, its latest time and its decoder's size.
        self._decoders: list[tuple[float, int]] = []
        # The file being read: its number, latest time so far, and whether it is read again.
        self._file, self._latest = 0, 0.0
        self._reread: bool | None = None

    def build(self, on_progress: Callable[[float], None]) -> None:
        total, done = sum(file.size for file in self.files) or 1, 0

        def report(offset: int) -> None:
            on_progress((done + offset) / total)

        for number, file in enumerate(self.files):
            try:
                self._scan(number, file, report)
            except (InputError, OSError) as error:
                problem = f"{file.name}: {getattr(error, 'strerror', None) or error}"
                if file.named or not isinstance(error, UnknownFormat):
                    raise InputError(problem) from None
                self.notes.append(problem)
            done += file.size
        for (time, serial, file_number, line), fetch, body in self._revisits.resolve():
            kind, data = self._resolved(fetch, body)
            key = 0.0 if self._options.keep_order else time
            self.entries.add((key, serial, fetch.url, file_number, line, kind, data))
        self.entries.finish()

    def _scan(self, number: int, file: InputFile, on_progress: Callable[[int], None]) -> None:
        self._file, self._latest, self._reread, line = number, 0.0, None, 0
        with file.open() as stream:
            try:
                for count, (line, finding) in enumerate(read_file(file, stream, self._options)):
                    self._add(line, finding, stream)
                    if count % _RECORDS_BETWEEN_REPORTS == 0:
                        on_progress(stream.file.tell())
            except Damaged as damage:
                self._add(line + 1, Bad(BadInput("bad_line", str(damage)), None), stream)
                self.faults.append(f"{file.name}: {damage}")
        if self._reread and stream.decoder_bytes:
            self._decoders.append((self._latest, stream.decoder_bytes))

    def _add(self, line: int, finding: Finding, stream: Unpacked) -> None:
        if isinstance(finding, Skip):
            self.skipped[finding.reason] += 1
            return
        self._serial += 1
        time = self._time(finding)
        if isinstance(finding, Bad):
            url, (kind, data) = "", _rejected(finding)
        elif isinstance(finding, LongLine):
            url, (kind, data) = finding.url, self._long_line(finding, time, stream)
        elif isinstance(finding, Capture):
            fetch = finding.fetch
            place = (fetch.fetched_at.timestamp(), self._serial, self._file, line)
            body = None if finding.revisit else self._store(fetch)
            self._revisits.add(finding, place, body)
            if finding.revisit:
                return
            url, (kind, data) = fetch.url, self._resolved(fetch, body)
        else:
            url, (kind, data) = finding.url, self._event(finding)
        self._latest = max(self._latest, time)
        self.earliest, self.latest = min(self.earliest, time or math.inf), max(self.latest, time)
        self.entries.add((time, self._serial, url, self._file, line, kind, data))

    def _time(self, finding: Finding) -> float:
        """What has no time of its own follows all that came before it in its file."""
        if self._options.keep_order or isinstance(finding, Bad | Forget | Skip):
            return self._latest
        if isinstance(finding, Visit):
            return finding.visited_at.timestamp()
        if isinstance(finding, Feedback):
            return finding.given_at.timestamp()
        return (finding.fetch if isinstance(finding, Capture) else finding).fetched_at.timestamp()

    def _event(self, event: Event) -> tuple[str, Any]:
        if isinstance(event, Fetch) and len(event.body) > _INLINE_BODY_BYTES:
            return "stored", (event.fetched_at, self._store(event))
        self.has_site_feedback |= isinstance(event, Feedback) and event.scope == "site"
        return type(event).__name__, astuple(event)

    def _store(self, fetch: Fetch) -> Blob:
        return self.spool.put(msgspec.msgpack.encode(astuple(fetch)))

    def _resolved(self, fetch: Fetch, body: Blob | BadInput | None) -> tuple[str, Any]:
        if isinstance(body, BadInput):
            return _rejected(Bad(body, None))
        return self._event(fetch) if body is None else ("stored", (fetch.fetched_at, body))

    def _long_line(self, line: LongLine, time: float, stream: Unpacked) -> tuple[str, Any]:
        cost = stream.decoder_bytes
        if self._reread is None:
            held = sum(size for latest, size in self._decoders if latest > time)
            self._reread = not cost or not held or held + cost <= _DECODER_BYTES
        if line.offset is None or not self._reread or (cost and time < self._latest):
            return "line", (line.fetched_at, self.spool.put(line.raw))
        self.last_offsets[self._file] = line.offset
        return "in place", (line.fetched_at, (line.offset, len(line.raw)))


def _rejected(bad: Bad) -> tuple[str, Any]:
    fits = bad.original is not None and len(bad.original) <= MAX_ORIGINAL_BYTES
    return "reject", (bad.error.reason, bad.error.message, bad.original if fits else None)
