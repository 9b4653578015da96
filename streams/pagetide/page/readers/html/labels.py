"""The part of an element's attributes that outlasts a new build of the site."""

import re
from functools import lru_cache

from turbohtml import Element

_PIECE = re.compile(r"[A-Za-z0-9]+")
_WORDS = re.compile(r"[a-z]+|[A-Z][a-z]+(?:[A-Z][a-z]{2,})*|[a-z]+(?:[A-Z][a-z]{2,})+|[A-Z]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NO_VOWEL = re.compile(r"[^aeiouy]{5}", re.IGNORECASE)
# What follows these is a hash, however much it looks like a word.
_GENERATED = ("css-", "sc-", "jsx-", "svelte-", "astro-", "emotion-")
# Utility frameworks put dozens of classes on an element, and the first few tell it apart.
_MOST_NAMES = 4
_LONGEST = 200


def labels_of(body: Element) -> list[str]:
    """For each element under `body`, such as "@navigation #top .site-nav"."""
    elements = list(body.iter_elements())
    classes = [element.attr("class") for element in elements]
    by_classes = {value: label(value, None, None) for value in set(classes)}
    labels = list(map(by_classes.__getitem__, classes))
    named = named_elements(body)
    nodes = dict(zip(elements, range(len(elements)), strict=True)) if named else {}
    for element in named:
        node = nodes[element]
        labels[node] = label(classes[node], element.attr("id"), element.attr("role"))
    return labels


def named_elements(body: Element) -> list[Element]:
    """The few with an id or a role, in document order."""
    return body.select("[id],[role]")


@lru_cache(maxsize=1 << 14)
def label(classes: str | None, id_: str | None, role: str | None) -> str:
    """
    >>> label("Card_price__x7Yq2 css-qwerty sm:flex", "item-4711", None)
    '#item .card-price'
    """
    names = [f"@{role.lower().split()[0][:_LONGEST]}"] if role and role.strip() else []
    for sign, value in (("#", id_), (".", classes)):
        stable = filter(None, map(_stable, (value or "")[:_LONGEST].split()))
        names += [sign + name for name in stable][:_MOST_NAMES]
    return " ".join(names)


@lru_cache(maxsize=8192)
def _stable(name: str) -> str:
    if name.startswith(_GENERATED) or ":" in name or "[" in name:
        return ""
    pieces = (p for p in _PIECE.findall(name) if _WORDS.fullmatch(p) and not _NO_VOWEL.search(p))
    return _HUMP.sub("-", "-".join(pieces)).lower()
