"""Where screenshots are kept: a folder, or a bucket of S3's or of its like.

A page's are named by a hash of its URL and the time of their fetch, so that whoever has an alert
can find them. Beside each JPEG lies the page's HTML with its elements' boxes.
"""

import gzip
import re
import zlib
from collections import defaultdict
from contextlib import suppress
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_128_hexdigest

from pagetide.objects.store import ObjectStore, is_place

_IMAGE, _MARKUP = ".jpg", ".html.gz"
_NAME = re.compile(r"([0-9a-f]{32})/(\d{16})(\.jpg|\.html\.gz)")
_MICROSECONDS = 1_000_000


class PictureProblem(Exception):
    """Why pictures can't be kept or read, in one line."""


class Screenshot(NamedTuple):
    jpeg: bytes
    markup: bytes


def can_keep_pictures() -> bool:
    return all(map(find_spec, ("obstore", "PIL")))


def checked_place(place: str) -> str:
    """Raises ValueError."""
    if not is_place(place):
        raise ValueError("must be a folder, or a URL such as s3://bucket/pictures")
    if not can_keep_pictures():
        raise ValueError("needs pagetide's extra [pictures], which [browser] includes")
    return place


class Pictures:
    """Its calls block, and raise PictureProblem. Any thread may make them."""

    def __init__(self, place: str | Path) -> None:
        self._store = ObjectStore(place, "pictures", PictureProblem)

    def put(self, url: str, at: float, screenshot: Screenshot) -> str:
        """Gives the image's name."""
        stem = _stem(url, at)
        with self._store.using(may_create=True) as store:
            store.put(stem + _MARKUP, gzip.compress(screenshot.markup, 3, mtime=0))
            store.put(stem + _IMAGE, screenshot.jpeg)
        return stem + _IMAGE

    def times(self, url: str) -> list[float]:
        """Of a page's screenshots, the earliest first."""
        return sorted(at for _, at, name in self._list(_key(url)) if name.endswith(_IMAGE))

    def image(self, url: str, at: float) -> bytes:
        return self._get(_stem(url, at) + _IMAGE)

    def markup(self, url: str, at: float) -> bytes:
        try:
            return gzip.decompress(self._get(_stem(url, at) + _MARKUP))
        except (OSError, EOFError, zlib.error):
            raise PictureProblem("a screenshot's boxes are damaged") from None

    def erase(self, url: str, before: float) -> None:
        self._delete([name for _, at, name in self._list(_key(url)) if at <= before])

    def expire(self, before: float) -> None:
        """As with versions, each goes once the one that replaced it is older than that."""
        pages: dict[str, dict[float, list[str]]] = defaultdict(lambda: defaultdict(list))
        for key, at, name in self._list(None):
            pages[key][at].append(name)
        for names in pages.values():
            old = (at for at, replaced_at in pairwise(sorted(names)) if replaced_at <= before)
            self._delete([name for at in old for name in names[at]])

    def _list(self, key: str | None) -> list[tuple[str, float, str]]:
        """Other files are none of ours, and are left alone."""
        if self._store.folder and not self._store.folder.exists():
            return []
        with self._store.using() as store:
            found = (_NAME.fullmatch(each["path"]) for lot in store.list(key) for each in lot)
            return [(name[1], int(name[2]) / _MICROSECONDS, name[0]) for name in found if name]

    def _get(self, name: str) -> bytes:
        with self._store.using() as store:
            return bytes(store.get(name).bytes())

    def _delete(self, names: list[str]) -> None:
        for name in names:
            # Another fetcher may be erasing it too.
            with self._store.using() as store, suppress(FileNotFoundError):
                store.delete(name)


def _key(url: str) -> str:
    return xxh3_128_hexdigest(url.encode())


def _stem(url: str, at: float) -> str:
    return f"{_key(url)}/{round(at * _MICROSECONDS):016}"
