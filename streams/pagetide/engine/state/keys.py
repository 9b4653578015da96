"""Which page or site an entry of the stored state is about."""

from pagetide.engine.state import schema
from pagetide.engine.state.schema import ID_BYTES

_TIME_BYTES = 8
# By a key's letter: where in the key the id begins.
_OF_PAGE = {kind.letter: 1 for kind in schema.PAGE_RECORDS} | {
    schema.VISITOR: 1,
    schema.PATCH: 2,
    schema.TIMER: 1 + _TIME_BYTES,
}
_OF_SITE = {kind.letter: 1 for kind in (schema.SITE, schema.SITE_PAGE, schema.SITE_CHANGE)} | {
    schema.SITE_TIMER: 1 + _TIME_BYTES
}


def page_of_key(key: bytes) -> bytes | None:
    """The page's id, or None if the entry is not one page's."""
    return key[at : at + ID_BYTES] if (at := _OF_PAGE.get(key[:1])) else None


def site_of_key(key: bytes) -> bytes | None:
    """The site's id, or None if the entry is not kept in its site's partition."""
    return key[at : at + ID_BYTES] if (at := _OF_SITE.get(key[:1])) else None
