"""Searching by words, where a word may be a URL in any form."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote

from pagetide.model.errors import BadInput
from pagetide.model.urls import canonical_url


def searchable(urls: Iterable[str], texts: Iterable[str | None]) -> str:
    """Each word once. A URL is there as it is keyed, and as a browser shows it."""
    whole = " ".join(
        [*(form for url in urls for form in (url, unquote(url))), *filter(None, texts)]
    )
    return " ".join(dict.fromkeys(_folded(whole).split()))


def forms(search: str) -> list[list[str]]:
    """For each word of a search, the spellings of which a text must hold one.

    >>> forms("Tea HTTP://www.Example.org:80/a/?utm_source=x#top")
    [['tea'], ['http://www.example.org:80/a/?utm_source=x#top', 'example.org/a']]
    """
    return [[*dict.fromkeys(map(_folded, (word, *_as_url(word))))] for word in search.split()]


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


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
