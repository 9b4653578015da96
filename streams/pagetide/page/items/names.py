"""What the name of a field says of it."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[^\W\d_][^\WA-Z\d_]*")
_TITLES = frozenset("name title headline heading label subject".split())
_IDS = frozenset("id guid uuid uid key sku isbn".split())
_LINKS = frozenset("url link href permalink uri".split())


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """
    >>> words_of("stock.SHELTER_ID"), words_of("@gisId")
    (('stock', 'shelter', 'id'), ('gis', 'id'))
    """
    return tuple(word.lower() for word in _WORD.findall(name[-100:])) or ("",)


@lru_cache(maxsize=4096)
def is_title_name(name: str) -> bool:
    """Such as `title` or `service_name`."""
    return words_of(name)[-1] in _TITLES


@lru_cache(maxsize=4096)
def is_id_name(name: str) -> bool:
    """Such as `sku`, `UniqueId` or `objectid`, but not `paid`."""
    last = words_of(name)[-1]
    return last in _IDS or (last.endswith("id") and len(last) > 5 and last[-3] not in "aeiou")


def is_link_name(name: str) -> bool:
    return words_of(name)[-1] in _LINKS
