"""The record of the `versions` topic. It is pagetide's own: others read history through the API."""

from datetime import datetime

from msgspec import Struct


class VersionPart(Struct):
    """A piece of one packed version, small enough for any topic.

    A page's parts have serial numbers, and this version has `parts` of them from `first` on.
    `base` is the `first` of the version that it was packed against, if any. Under `watch`, the
    first part has the `sha256` of the body that was fetched.
    """

    url: str
    fetched_at: datetime
    seq: int
    serial: int
    first: int
    parts: int
    base: int | None
    data: bytes
    v: int = 1
    sha256: str | None = None


def part_key(url: str, serial: int) -> str:
    return f"{url} {serial}"


def read_part_key(key: str) -> tuple[str, int] | None:
    """
    >>> read_part_key(part_key("https://example.org/", 7)), read_part_key("other")
    (('https://example.org/', 7), None)
    """
    url, _, serial = key.partition(" ")
    return (url, int(serial)) if serial.isdecimal() and len(serial) < 19 else None
