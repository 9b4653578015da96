"""The records that keep a search index in step with the pages."""

from datetime import datetime

from msgspec import Struct


class Passage(Struct, gc=False):
    """A piece of a page's own content. It replaces the earlier one with its `id`.

    `headings` are those over it, the outermost first. `hash` is of `text` alone: with the same one,
    only the title or a heading has changed.
    """

    id: str
    url: str
    title: str | None
    fetched_at: datetime
    headings: list[str]
    text: str
    hash: str
    v: int = 1


class DeletedPassage(Struct, gc=False):
    """A passage has left its page. On Kafka this is a tombstone, which has only the `id`."""

    id: str
    url: str | None = None
    fetched_at: datetime | None = None
    deleted: bool = True
