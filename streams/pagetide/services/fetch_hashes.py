"""Noting on each kept version the SHA-256 of the body that it was read from, for `show`."""

from collections.abc import Iterable
from pathlib import Path

from pagetide.archive.warc import sha256_of
from pagetide.model.events import Fetch
from pagetide.model.outputs import Output
from pagetide.model.versions import VersionPart
from pagetide.services.local_store import records_of


def note_hashes(outputs: Iterable[Output], fetches: Iterable[Fetch], store: Path) -> None:
    """`fetches` gave the `outputs`. A version that is packed anew takes its hash from `store`."""
    bodies = {(fetch.url, fetch.fetched_at): fetch.body for fetch in fetches if fetch.body}
    for _, _, part in outputs:
        if isinstance(part, VersionPart) and part.serial == part.first:
            body = bodies.get((part.url, part.fetched_at))
            part.sha256 = sha256_of(body) if body else _stored_hash(part, store)


def _stored_hash(part: VersionPart, store: Path) -> str | None:
    for each in records_of(store, "versions", part.url):
        if isinstance(each, VersionPart) and each.sha256 and each.fetched_at == part.fetched_at:
            return each.sha256
    return None
