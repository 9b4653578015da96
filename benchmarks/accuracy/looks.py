"""Switching off every recogniser of looks, so that only a page's history can mute its noise."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from pagetide.judge import targets, word_lists
from pagetide.page import landmarks
from pagetide.values import links, text_edits

_NOTHING = re.compile("(?!)")
_BLINDED = [
    # Clocks, ages and countdowns; tokens and copyright years.
    (text_edits, "find_times", lambda text, year: []),
    (text_edits, "_VALUE", _NOTHING),
    # Tokens, versions and hosts in addresses.
    (links, "_RANDOM", _NOTHING),
    (links, "_VERSIONING", _NOTHING),
    (links, "_BUILD_FOLDER", _NOTHING),
    (targets, "picture_address", links.document_address),
    (targets, "without_tokens", links.document_address),
    # Words for counters and for cookies; class names and ids.
    (word_lists, "COUNTED", _NOTHING),
    (word_lists, "RANKED", _NOTHING),
    (word_lists, "COOKIES", _NOTHING),
    (landmarks, "_BY_NAME", {}),
]
_CACHED = [
    text_edits._split,
    text_edits._may_hold_values,
    links.document_address,
    links.without_tokens,
    landmarks.markup_of,
]


@contextmanager
def without_looks() -> Iterator[None]:
    with ExitStack() as stack:
        for cached in _CACHED:
            cached.cache_clear()
            stack.callback(cached.cache_clear)
        for module, name, blind in _BLINDED:
            stack.enter_context(patch.object(module, name, blind))
        yield
