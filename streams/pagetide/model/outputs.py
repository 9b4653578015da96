"""A record on its way to a topic."""

from typing import Literal, NamedTuple

import msgspec

from pagetide.model.codec import encode_event
from pagetide.model.events import Event
from pagetide.model.passages import DeletedPassage, Passage
from pagetide.model.profiles import Outline, Profile, RecrawlHint
from pagetide.model.records import (
    Alert,
    Change,
    Comparison,
    ElementChange,
    ItemRecord,
    Notice,
    Reject,
)
from pagetide.model.versions import VersionPart

Record = (
    Change
    | ItemRecord
    | Alert
    | Notice
    | Profile
    | Outline
    | RecrawlHint
    | Reject
    | VersionPart
    | Passage
    | DeletedPassage
)
OutputTopic = Literal[
    "changes",
    "alerts",
    "notices",
    "pages",
    "outlines",
    "recrawl",
    "rejects",
    "versions",
    "items",
    "passages",
]

RECORD_TYPES: dict[OutputTopic, type[Record]] = {
    "changes": Change,
    "alerts": Alert,
    "notices": Notice,
    "pages": Profile,
    "outlines": Outline,
    "recrawl": RecrawlHint,
    "rejects": Reject,
    "items": ItemRecord,
    "passages": Passage,
}
# With those whose records are not public.
ALL_TYPES: dict[OutputTopic, type[Record]] = {**RECORD_TYPES, "versions": VersionPart}
# These have one record for each page.
COMPACTED: tuple[OutputTopic, ...] = ("pages", "outlines", "recrawl")
ALL_COMPACTED: tuple[OutputTopic, ...] = (*COMPACTED, "versions")
# A file has each change to a passage, and a topic only the latest.
COMPACTED_TOPICS: tuple[OutputTopic, ...] = (*ALL_COMPACTED, "passages")


class Output(NamedTuple):
    """`url` is the key, which for a notice is its site, for a passage its id, and for a version has
    its number. `record` is None for a tombstone: the page was forgotten, or the version has
    expired. A DeletedPassage is a tombstone too, wherever records have keys."""

    topic: OutputTopic
    url: str
    record: Record | None

    @property
    def value(self) -> Record | None:
        return None if isinstance(self.record, DeletedPassage) else self.record


encode_record = msgspec.json.Encoder().encode


def to_json(record: Record | Comparison | ElementChange | Event) -> str:
    """A record or an event as the JSON that its topic holds.

    >>> from pagetide import Forget
    >>> to_json(Forget("https://example.org/"))
    '{"url":"https://example.org/","forget":true}'
    """
    return (encode_event(record) if isinstance(record, Event) else encode_record(record)).decode()
