"""Searching by words, where a word may be a URL in any form."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote

from pagetide.model.errors import BadInput
from pagetide.model.urls import canonical_url

_QUOTES = "\"'`´ʼ‘’‚‹›“”„«»"
_POSSESSIVE = re.compile(r"['ʼ’]s\b", re.IGNORECASE)
# The accents of Latin, Greek and Cyrillic. In other scripts a mark makes another letter.
_PLAIN = dict.fromkeys([*map(ord, _QUOTES), *range(0x300, 0x370)]) | str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
)


def searchable(urls: Iterable[str], texts: Iterable[str | None]) -> str:
    """Each word once. A URL is there as it is keyed, and as a browser shows it."""
    whole = " ".join(
        [*(form for url in urls for form in (url, unquote(url))), *filter(None, texts)]
    )
    return " ".join(dict.fromkeys(folded(whole).split()))


def forms(search: str) -> list[list[str]]:
    """For each word of a search, the spellings of which a text must hold one.

    >>> forms("Tea HTTP://www.Example.org:80/a/?utm_source=x#top")
    [['tea'], ['http://www.example.org:80/a/?utm_source=x#top', 'example.org/a']]
    """
    words = (_POSSESSIVE.sub("", word).strip(_QUOTES) for word in search.split())
    return [[*dict.fromkeys(map(folded, (word, *_as_url(word))))] for word in words if word]


def _as_url(word: str) -> list[str]:
    """Without what people vary: the scheme, `www.` and a last slash."""
    has_scheme, host = "://" in word, word.partition("/")[0]
    # A price such as 19.99 would be read as an IP address.
    if has_scheme or ("." in host and (any(map(str.isalpha, host)) or host.count(".") == 3)):
        with suppress(BadInput):
            url = canonical_url(word if has_scheme else f"https://{word}")
            if has_scheme or "@" not in host:
                return [url.partition("://")[2].removeprefix("www.").removesuffix("/")]
    return []


def folded(text: str) -> str:
    """Without case, accents and quotes.

    >>> folded("“Łódź’s” Café"), forms("“Łódź's”")
    ('lodzs cafe', [['lodz']])
    """
    if text.isascii():
        return text.lower().translate(_PLAIN)
    bare = unicodedata.normalize("NFKD", text.translate(_PLAIN)).casefold().translate(_PLAIN)
    return unicodedata.normalize("NFC", bare)
