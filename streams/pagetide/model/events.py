"""The events that go in."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct


class Fetch(Struct, frozen=True, gc=False):
    """One fetch of a page. `body` is text, or the bytes as served. Status 0 is a network error.
    `error` says why a fetch failed, for the alert. `final_url` is where its redirects ended.
    `rendered` says that the body is the page as a browser drew it, and `picture` names its
    screenshot among the fetcher's pictures. `watch` has the page's settings from this fetch on,
    such as its name and tags; with None they stay as they were. `body_ref` names an object in the
    workers' body store, in place of a body. `meta` is a small object of the sender's own, for the
    fetch's records. `backfill` is set by `replay --backfill`. `authenticated` says that it was made
    with credentials, so that the collector tells nobody of its content."""

    url: str
    fetched_at: datetime
    body: str | bytes = ""
    status: int = 200
    content_type: str | None = None
    truncated: bool = False
    category: str | None = None
    error: str | None = None
    final_url: str | None = None
    rendered: bool = False
    picture: str | None = None
    watch: dict[str, Any] | None = None
    body_ref: str | None = None
    meta: dict[str, Any] | None = None
    backfill: Literal["archived", "end_of_archive"] | None = None
    authenticated: bool = False


class Visit(Struct, frozen=True, gc=False):
    """Someone opened a page. `visitor` is any id that stays the same for one person."""

    url: str
    visitor: str
    visited_at: datetime
    referrer: str | None = None
    user_agent: str | None = None


class Forget(Struct, frozen=True, gc=False):
    """An order to erase all that is stored of a page, or only of one of its visitors."""

    url: str
    visitor: str | None = None


class Feedback(Struct, frozen=True, gc=False):
    """Someone's word on an element: its changes are `noise`, or they always matter. `withdrawn`
    takes that back. With a `team`, it is for that team's alerts alone.

    `path` is the element's in the page's latest version. Copy `element_id` and `text` from a record
    too, where the page may have changed since. With an item's `list` and an empty `path`, it
    is about all items of that list, or with `field` too, about that field of each.
    """

    url: str
    path: str
    verdict: Literal["noise", "matters", "withdrawn"]
    given_at: datetime
    team: str | None = None
    scope: Literal["page", "site"] = "page"
    element_id: int | None = None
    text: str | None = None
    list: str | None = None
    field: str | None = None


Event = Fetch | Visit | Forget | Feedback
