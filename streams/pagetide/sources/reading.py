"""What every reader is given, and what it gives back."""

from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Literal, NamedTuple

from pagetide.model.errors import BadInput
from pagetide.model.events import Event, Fetch

DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What a user can say about files that the files don't say themselves."""

    site: str | None = None
    timezone: tzinfo = UTC
    date_order: DateOrder | None = None
    encoding: str | None = None
    assets: bool = False
    keep_order: bool = False


class InputError(Exception):
    """A whole file can't be read as it stands. The message says what to do."""


class UnknownFormat(InputError):
    """The file is none of those that we read. In a folder it is passed over."""


class Skip(NamedTuple):
    """A sound record that is not an event, such as the request for an image."""

    reason: str


class Bad(NamedTuple):
    error: BadInput
    original: bytes | None


class LongLine(NamedTuple):
    """A fetch in JSON, decoded only when it is wanted. `offset` is its place in the unpacked file,
    or None if the file holds it in another encoding."""

    url: str
    fetched_at: datetime
    raw: bytes
    offset: int | None


class Capture(NamedTuple):
    """A fetch from an archive. A `revisit` has no body: it names an earlier capture's by `digest`,
    or by that capture's `record_id`."""

    fetch: Fetch
    digest: str | None
    record_id: str | None
    revisit: bool = False


Finding = Event | Skip | Bad | LongLine | Capture
# With its line, or in an archive the number of its record.
Found = tuple[int, Finding]
