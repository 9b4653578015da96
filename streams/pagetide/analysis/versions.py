"""A job's kept versions. They wait in its store, where a later event or run can erase them."""

from collections.abc import Iterator

from pagetide.engine.state.schema import ID_BYTES, page_id
from pagetide.engine.state.store import DRIVER_PREFIX, Store
from pagetide.model.outputs import Output, encode_record
from pagetide.model.versions import read_part_key

_AT_ONCE = 200


def entry(output: Output) -> dict[bytes, bytes | None]:
    place = read_part_key(output.url)
    assert place is not None, "the engine made the key"
    key = DRIVER_PREFIX + page_id(place[0]) + place[1].to_bytes(8)
    return {key: None if output.record is None else encode_record(output.record)}


def page_of_part(key: bytes) -> bytes | None:
    return key[1 : 1 + ID_BYTES] if key.startswith(DRIVER_PREFIX) else None


def stored_parts(store: Store, url: str) -> Iterator[bytes]:
    """A page's, as JSON, the oldest first."""
    start = DRIVER_PREFIX + page_id(url)
    stop = start + b"\xff"
    while entries := store.scan(start, stop, _AT_ONCE):
        yield from (value for _, value in entries)
        start = entries[-1][0] + b"\0"
