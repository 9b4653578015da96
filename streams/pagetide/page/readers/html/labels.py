"""The part of an element's attributes that outlasts a new build of the site."""

import re
from functools import lru_cache
from itertools import islice

_PIECE = re.compile(r"[A-Za-z0-9]+")
_WORDS = re.compile(r"[a-z]+|[A-Z][a-z]+(?:[A-Z][a-z]{2,})*|[a-z]+(?:[A-Z][a-z]{2,})+|[A-Z]+")
_PLAIN_ID = re.compile(r"[A-Za-z][A-Za-z_-]{0,60}\d{0,6}", re.ASCII)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NO_VOWEL = re.compile(r"[^aeiouy]{5}", re.IGNORECASE)
# What follows these is a hash, however much it looks like a word.
_GENERATED = ("css-", "sc-", "jsx-", "svelte-", "astro-", "emotion-")
# Utility frameworks put dozens of classes on an element, and the first few tell it apart.
_MOST_NAMES = 4
_LONGEST = 200


def label(classes: str, id_: str, role: str) -> str:
    """
    >>> label("Card_price__x7Yq2 css-qwerty sm:flex", "item-4711", "")
    '#item .card-price'
    """
    names = [f"@{role.lower().split()[0][:_LONGEST]}"] if role.strip() else []
    return " ".join([*names, *_stable_names("#", id_), *_stable_names(".", classes)])


def written_id(id_: str) -> str:
    """The id, unless a build seems to have made it, or a selector would have to escape it.

    >>> [*map(written_id, ("terms", "section-2", "Price_Box", "x7Yq2", "css-abc", "a.b", "2"))]
    ['terms', 'section-2', 'Price_Box', '', '', '', '']
    """
    is_plain = _PLAIN_ID.fullmatch(id_) and not id_.startswith(_GENERATED)
    return id_ if is_plain and _stable(id_.rstrip("0123456789")) else ""


@lru_cache(maxsize=8192)
def _stable_names(sign: str, value: str) -> list[str]:
    stable = filter(None, map(_stable, value[:_LONGEST].split()))
    return [sign + name for name in islice(stable, _MOST_NAMES)]


@lru_cache(maxsize=8192)
def _stable(name: str) -> str:
    if name.startswith(_GENERATED) or ":" in name or "[" in name:
        return ""
    pieces = (p for p in _PIECE.findall(name) if _WORDS.fullmatch(p) and not _NO_VOWEL.search(p))
    return _HUMP.sub("-", "-".join(pieces)).lower()
