"""What waits for a receiver that is failing."""

from datetime import datetime
from typing import Literal

from msgspec import Struct


class Waiting(Struct):
    kind: Literal["alert", "notice"]
    id: str
    summary: str


class Backlog(Struct):
    """`why` is the cause of the last failure, and `since` the time of the first. `records` are
    the oldest of the `waiting`."""

    receiver: str
    why: str
    since: datetime
    waiting: int
    records: list[Waiting]
