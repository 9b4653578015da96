"""Files, folders and standard input as one stream of events in time order."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple

import msgspec

from pagetide.model.errors import BadInput
from pagetide.model.events import Event, Feedback, Fetch, Forget, Visit
from pagetide.model.limits import MIB
from pagetide.model.records import Reject, Source
from pagetide.sources.compression import Damaged, Unpacked
from pagetide.sources.files import find_files
from pagetide.sources.formats.json_lines import decode_long_line
from pagetide.sources.index import Index
from pagetide.sources.reading import InputError, ReadOptions
from pagetide.sources.tally import READ_BEFORE, Tally

_INLINE: dict[str, Callable[..., Event]] = {
    kind.__name__: kind for kind in (Fetch, Visit, Forget, Feedback)
}
_OPEN_PLAIN_FILES = 32
_NO_SOURCE = Source()


class Sourced(NamedTuple):
    """An event, or the reject in its stead. `position` counts from 0 in the merged stream."""

    event: Event | Reject
    source: Source
    position: int


class Inputs:
    """`total` is the number of events and rejects, and `done` the share of them passed so far.
    `span_s` is the time from the first to the last, or 0 if they were not sorted."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._position = -1
        self.total = index.entries.count
        self.span_s = max(0.0, index.latest - index.earliest)
        self.has_site_feedback = index.has_site_feedback
        self.tally = Tally(skipped=index.skipped)

    @property
    def done(self) -> float:
        return (self._position + 1) / self.total if self.total else 1.0

    def events(
        self,
        wanted: Callable[[str], bool] | None = None,
        tally: Tally | None = None,
        *,
        all_visits: bool = False,
    ) -> Iterator[Sourced]:
        """Those whose canonical URL is `wanted`; it is asked with "" for a reject without one.

        They are counted in `tally`, or else in `self.tally`. Several forked processes may call this
        at once: give each a new Tally, and merge those into `self.tally`. With `all_visits`, those
        that are not wanted come too, uncounted.
        """
        tally = self.tally if tally is None else tally
        names = [file.name for file in self._index.files]
        with closing(_Rereader(self._index)) as files:
            for position, (_, _, url, file, line, kind, data) in enumerate(self._index.entries):
                self._position = position
                if wanted is not None and not wanted(url):
                    if kind == "in place":
                        files.pass_over(file, data[1][0])
                    elif all_visits and kind == Visit.__name__:
                        yield Sourced(Visit(*data), _NO_SOURCE, position)
                    continue
                source = Source(file=names[file], line=line)
                if kind in _INLINE:
                    event: Event | Reject = _INLINE[kind](*data)
                else:
                    event = self._load(url, kind, data, source, files, file)
                if isinstance(event, Reject):
                    tally.reject(event)
                else:
                    tally.use(event, source.file)
                yield Sourced(event, source, position)

    def summary(self) -> list[str]:
        """The lines that close a run."""
        return [*(f"Passed over {note}" for note in self._index.notes), *self.tally.summary()]

    def failure(self) -> str | None:
        """Why the run should exit with an error, once the events have been read."""
        named = {file.name for file in self._index.files if file.named}
        useless = [name for name in self.tally.useless_files() if name in named]
        if self._index.faults:
            return self._index.faults[0]
        if useless:
            return f"{useless[0]} holds nothing usable"
        is_usable = self.tally.used.total() or self.tally.skipped[READ_BEFORE]
        return None if is_usable else "the input holds no usable fetch or visit"

    def _load(
        self, url: str, kind: str, data: Any, source: Source, files: "_Rereader", file: int
    ) -> Event | Reject:
        if kind == "reject":
            return Reject(data[0], data[1], source, data[2])
        fetched_at, place = data
        raw = files.read(file, *place) if kind == "in place" else self._index.spool.get(place)
        if kind == "stored":
            return Fetch(url, fetched_at, *msgspec.msgpack.decode(raw)[2:])
        try:
            return decode_long_line(raw, url, fetched_at)
        except BadInput as error:
            return Reject.of(error, source, raw)


@contextmanager
def open_inputs(
    paths: Iterable[str | os.PathLike[str]],
    options: ReadOptions | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Iterator[Inputs]:
    """Read the files once, to sort them. Raises InputError for a file that can't be read."""
    with ExitStack() as cleanup:
        index = Index(find_files(paths, cleanup), options or ReadOptions(), cleanup)
        index.build(on_progress)
        yield Inputs(index)


class _Rereader:
    """Reads the lines that were left in place: a compressed file's in order, and others in any."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._plain: dict[int, Unpacked] = {}
        self._compressed: dict[int, tuple[Unpacked, int]] = {}

    def read(self, file: int, offset: int, length: int) -> bytes:
        try:
            raw = self._read(file, offset, length)
            if len(raw) < length:
                raise InputError("the file changed while it was being read")
        except (OSError, Damaged, InputError) as error:
            raise InputError(f"{self._index.files[file].name}: {error}") from None
        self.pass_over(file, offset)
        return raw

    def pass_over(self, file: int, offset: int) -> None:
        if file in self._compressed and offset == self._index.last_offsets[file]:
            self._compressed.pop(file)[0].close()

    def close(self) -> None:
        for stream in (*self._plain.values(), *(pair[0] for pair in self._compressed.values())):
            stream.close()

    def _read(self, file: int, offset: int, length: int) -> bytes:
        if file in self._compressed:
            stream, at = self._compressed[file]
        else:
            held = self._plain.pop(file, None)
            stream, at = held or self._index.files[file].open(), 0
        if stream.decoder_bytes is None:
            self._plain[file] = stream
            if len(self._plain) > _OPEN_PLAIN_FILES:
                self._plain.pop(next(iter(self._plain))).close()
            return os.pread(stream.file.fileno(), length, offset)
        self._compressed[file] = stream, offset + length
        while at < offset and (skipped := len(stream.read(min(offset - at, MIB)))):
            at += skipped
        return stream.read(length)
