"""The part of an element's attributes that outlasts a new build of the site."""

import re
from functools import lru_cache

_PIECE = re.compile(r"[A-Za-z0-9]+")
_WORDS = re.compile(r"[a-z]+|[A-Z][a-z]+(?:[A-Z][a-z]{2,})*|[a-z]+(?:[A-Z][a-z]{2,})+|[A-Z]+")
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
    for sign, value in (("#", id_), (".", classes)):
        stable = filter(None, map(_stable, value[:_LONGEST].split()))
        names += [sign + name for name in stable][:_MOST_NAMES]
    return " ".join(names)


@lru_cache(maxsize=8192)
def _stable(name: str) -> str:
    if name.startswith(_GENERATED) or ":" in name or "[" in name:
        return ""
    pieces = (p for p in _PIECE.findall(name) if _WORDS.fullmatch(p) and not _NO_VOWEL.search(p))
    return _HUMP.sub("-", "-".join(pieces)).lower()
