"""What the dashboard may change, and the routes that do it."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct
from msgspec.structs import asdict

from pagetide.dashboard.parameters import PageQuery
from pagetide.local.backlogs import Backlog
from pagetide.model.codec import checked
from pagetide.model.events import Feedback
from pagetide.pictures.store import Pictures


class WatchList(Protocol):
    def watched(self, urls: Sequence[str]) -> set[str]: ...

    def set_watched(self, text: str, is_watched: bool) -> str:
        """Gives the canonical URL."""


class Actions(NamedTuple):
    """None for what is off. Their calls block, and raise BadInput or ViewProblem."""

    feedback: Callable[[Feedback], None] | None = None
    pages: WatchList | None = None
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


class Watched(Struct):
    url: str
    watched: bool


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

    def watch(self, body: PageQuery) -> Watched:
        """Add a page to those that are fetched."""
        return self._set(body.url, True)

    def unwatch(self, body: PageQuery) -> Watched:
        """Stop fetching a page. Its history stays."""
        return self._set(body.url, False)

    def _set(self, url: str, is_watched: bool) -> Watched:
        assert self._actions.pages
        return Watched(self._actions.pages.set_watched(url, is_watched), is_watched)
