"""What the dashboard may change, and the routes that do it."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict

from pagetide.dashboard.parameters import PageQuery
from pagetide.local.backlogs import Backlog
from pagetide.model.codec import checked
from pagetide.model.events import Feedback, Forget
from pagetide.pictures.store import Pictures

T = TypeVar("T")


class Watched(Struct):
    """`settings` are those of its watch that are not the default, without its headers. `every_s` is
    the interval in force, and null while it is paused. `found_by` is the listed page whose sitemap
    or links led to it. `was_watched` is only in the answer to `watch`."""

    url: str
    watched: bool
    settings: dict[str, Any] = {}
    every_s: float | None = None
    last_fetch_at: datetime | None = None
    next_fetch_at: datetime | None = None
    found_by: str | None = None
    was_watched: bool | None = None


class WatchList(Protocol):
    """`text` is a URL as people type it."""

    def listed(self) -> list[str]: ...
    def watched(self, urls: Sequence[str]) -> list[Watched]: ...
    def watch(self, text: str, settings: Mapping[str, Any]) -> Watched: ...
    def unwatch(self, text: str) -> Watched: ...
    def check(self, text: str) -> Watched: ...


class WithList(Protocol):
    def __call__(self, work: Callable[[WatchList], T], /) -> T:
        """Do something with the list, in the thread that it belongs to."""


class Actions(NamedTuple):
    """None for what is off. Their calls block, and raise BadInput or ViewProblem."""

    feedback: Callable[[Feedback | Forget], None] | None = None
    pages: WithList | None = None
    # What the parts beside the dashboard know to be wrong.
    troubles: Callable[[], list[str]] = list
    receivers: Callable[[], list[Backlog]] = list
    pictures: Pictures | None = None

    def why_not(self, route: str) -> str | None:
        if route == "feedback":
            return None if self.feedback else "this server only reads: see --allow-writes"
        return None if self.pages else "only `pagetide watch` has a list of pages to change"


class FeedbackBody(PageQuery, kw_only=True):
    """The fields of a feedback event, but for its time."""

    path: str = ""
    verdict: Literal["noise", "matters", "withdrawn"]
    team: str | None = None
    scope: Literal["page", "site"] = "page"
    element_id: int | None = None
    text: str | None = None
    list: str | None = None
    field: str | None = None


class Sent(Struct):
    """Once it is applied, the page's profile lists feedback with this time."""

    given_at: datetime


_Several = str | list[str] | None


class WatchBody(PageQuery, kw_only=True):
    """The keys of a `[[watch]]`, but for its headers. Null gives one its default."""

    name: str | UnsetType | None = UNSET
    tags: _Several | UnsetType = UNSET
    category: str | UnsetType | None = UNSET
    every: str | float | UnsetType | None = UNSET
    paused: bool | UnsetType | None = UNSET
    only: _Several | UnsetType = UNSET
    ignore: _Several | UnsetType = UNSET
    ignore_text: _Several | UnsetType = UNSET
    rule: list[dict[str, Any]] | UnsetType | None = UNSET
    render: bool | str | UnsetType | None = UNSET
    crawl: _Several | UnsetType = UNSET
    depth: int | UnsetType | None = UNSET
    max_pages: int | UnsetType | None = UNSET


class UnwatchBody(PageQuery, kw_only=True):
    """With `forget`, its history is erased too."""

    forget: bool = False


class Writes:
    def __init__(self, actions: Actions) -> None:
        self._actions = actions

    def feedback(self, body: FeedbackBody) -> Sent:
        """Mark an element, a list or a field as noise or as mattering, or take that back."""
        event = checked(Feedback(**asdict(body), given_at=(now := datetime.now(UTC))))
        assert self._actions.feedback
        assert isinstance(event, Feedback)
        self._actions.feedback(event)
        return Sent(now)

    def watch(self, body: WatchBody) -> Watched:
        """Add a page to those that are fetched unless it is one, and change the given settings."""
        given = {key: value for key, value in asdict(body).items() if value is not UNSET}
        assert self._actions.pages
        return self._actions.pages(lambda pages: pages.watch(given.pop("url"), given))

    def unwatch(self, body: UnwatchBody) -> Watched:
        """Stop fetching a page."""
        assert self._actions.pages
        assert self._actions.feedback
        answer = self._actions.pages(lambda pages: pages.unwatch(body.url))
        if body.forget:
            self._actions.feedback(Forget(answer.url))
        return answer

    def check(self, body: PageQuery) -> Watched:
        """Fetch a page as soon as its host's delay allows, also if it is paused."""
        assert self._actions.pages
        return self._actions.pages(lambda pages: pages.check(body.url))
