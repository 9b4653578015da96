"""What every reader is given, and what it answers."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

from pagetide.page.snapshot import Scope, Snapshot


class ReaderInput(NamedTuple):
    """`content` is the body as it came and `raw` its bytes. `selectors` are those of the page's
    rules, and `parser` is the version to read as. What `paths` find in scripts is read too."""

    content: str | bytes
    raw: bytes
    content_type: str | None
    digest: int
    selectors: tuple[str, ...]
    parser: int
    paths: tuple[str, ...] = ()


class Reader(ABC):
    """A document that can't be read in its format gives a plainer snapshot, of lines or of bytes,
    so that a change to it is still seen. Only one past a limit raises BadInput."""

    def __init__(self, source: ReaderInput) -> None:
        self.source = source
        # The selectors that took too long, and so found nothing.
        self.slow: set[str] = set()

    @abstractmethod
    def read(self) -> Snapshot: ...

    @cached_property
    def snapshot(self) -> Snapshot:
        return self.read()

    @property
    def fingerprint(self) -> int:
        """Two bodies with the same one have the same snapshot. It must cost less than reading."""
        return self.source.digest

    @property
    def gate(self) -> int:
        """As `fingerprint`, but it needs no parsing. 0 if there is none."""
        return 0

    @property
    def scopes(self) -> dict[str, Scope]:
        """The blocks that each of the selectors finds. One that finds no element is left out."""
        return {}

    @property
    def encoding(self) -> str | None:
        """To read a later body with, if that is too short to show its own."""
        return None

    @property
    def title(self) -> str | None:
        return self.snapshot.title

    @property
    def title_end(self) -> int | None:
        """The byte at which the title ends."""
        return None

    @cached_property
    def title_tag_end(self) -> int | None:
        """As `title_end`, of a body that is known to have a title. It needs no parsing."""
        return None

    def probe_title(self, usual_encoding: str | None) -> str | None:
        """The title of a body that was cut short, if all of it is there."""
        return None
