"""A record on its way to a topic."""

from typing import Literal, NamedTuple

import msgspec

from pagetide.model.profiles import Outline, Profile, RecrawlHint
from pagetide.model.records import Alert, Change, Reject

Record = Change | Alert | Profile | Outline | RecrawlHint | Reject
OutputTopic = Literal["changes", "alerts", "pages", "outlines", "recrawl", "rejects"]

RECORD_TYPES: dict[OutputTopic, type[Record]] = {
    "changes": Change,
    "alerts": Alert,
    "pages": Profile,
    "outlines": Outline,
    "recrawl": RecrawlHint,
    "rejects": Reject,
}
COMPACTED: tuple[OutputTopic, ...] = ("pages", "outlines", "recrawl")


class Output(NamedTuple):
    """`record` is None for a tombstone: the page was forgotten."""

    topic: OutputTopic
    url: str
    record: Record | None


encode_record = msgspec.json.Encoder().encode
