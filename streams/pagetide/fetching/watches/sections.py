"""Which pages belong to a watch's section."""

import mimetypes
from contextlib import suppress

from ada_url import join_url
from xxhash import xxh32_intdigest

from pagetide.fetching.hosts import Scope, host_of, origin_of
from pagetide.fetching.watches.watch import Watch
from pagetide.model.errors import BadInput
from pagetide.model.urls import canonical_url
from pagetide.page import traits
from pagetide.page.body import Body
from pagetide.rules.rule import matches

# Python's own table, which is the same on every machine.
_TYPES = mimetypes.MimeTypes().types_map[True]
_UNREAD = {
    suffix for suffix, media in _TYPES.items() if media.startswith(("image", "audio", "video"))
}
_UNREAD |= {".webp", ".zip", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".tar", ".iso", ".dmg", ".exe"}


def covers(watch: Watch, url: str) -> bool:
    """A pattern that begins with a slash is for the path, on any host.

    >>> [covers(Watch(crawl=["/help/*"]), f"https://a.org/{at}") for at in ("help/x", "x/help/")]
    [True, False]
    """
    path = url.removeprefix(origin_of(url))
    return any(matches(each, path if each.startswith("/") else url) for each in watch.crawl)


def settings_hash(watch: Watch) -> int:
    return xxh32_intdigest(repr((watch.crawl, watch.depth, watch.max_pages)).encode()) or 1


def linked_pages(watch: Watch, url: str, body: bytes, content_type: str | None) -> list[str]:
    """Those of the section that a reader of the page at `url` could follow a link to, in its order.
    Only a pattern that names another host leads there."""
    try:
        page = Body(body, content_type).snapshot
    except BadInput:
        return []
    base, found = url, dict[str, None]()
    with suppress(ValueError):
        base = join_url(url, page.base or "")
    own, named = Scope([host_of(url)]), Watch(crawl=[p for p in watch.crawl if p[0] == "h"])
    for target in dict.fromkeys(link for each in page.traits for link in traits.links(each)):
        with suppress(ValueError, BadInput):
            link = canonical_url(join_url(base, target))
            suffix = "." + link.partition("?")[0].rpartition(".")[2].lower()
            if (
                covers(watch if own.includes(host_of(link)) else named, link)
                and suffix not in _UNREAD
            ):
                found[link] = None
    return [*found]
