"""The API's parameters and answers, which check requests and make the OpenAPI description."""

from datetime import datetime
from typing import Annotated, Generic, Literal, TypeVar

from msgspec import Meta, Struct, field

from pagetide.model.errors import Reason
from pagetide.model.limits import MAX_URL_LENGTH
from pagetide.model.profiles import Health, Intent, RevisitClass, Shape
from pagetide.model.records import Alert, AlertType, Change, Kind, Source

Item = TypeVar("Item")
Url = Annotated[str, Meta(max_length=MAX_URL_LENGTH, description="A page's URL, in any form.")]
Sort = Literal["url", "last_change", "rate", "knot", "visitors", "peak", "class", "intent"]


class Query(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class Paging(Query, kw_only=True):
    limit: Annotated[int, Meta(ge=1, le=500, description="The most items to give.")] = 50
    offset: Annotated[int, Meta(ge=0, le=10**12, description="How many items to pass over.")] = 0


class PagesQuery(Paging, kw_only=True):
    q: Annotated[
        str, Meta(max_length=500, description="Words that the URL, title or category all hold.")
    ] = ""
    sort: Sort = "last_change"
    order: Literal["asc", "desc"] = "desc"
    class_: RevisitClass | None = field(default=None, name="class")
    intent: Intent | None = None
    health: Health | None = None


class PageQuery(Query, kw_only=True):
    url: Url


class SelectionQuery(PageQuery, kw_only=True):
    interval_s: (
        Annotated[float, Meta(ge=1, le=1e9, description="By default, the audience's peak.")] | None
    ) = None
    fixed: Annotated[bool, Meta(description="Keep what changes more slowly, or never.")] | None = (
        None
    )
    muted: Annotated[bool, Meta(description="Keep muted elements too.")] = False


class ChangesQuery(Paging, kw_only=True):
    url: Url
    kind: Kind | None = None
    alerted: bool | None = None


class AlertsQuery(Paging, kw_only=True):
    url: Url | None = None
    type: AlertType | None = None
    rule: str | None = None


class AlertQuery(Query, kw_only=True):
    id: str


class Listing(Struct, Generic[Item]):
    """`total` counts all that match. `next_offset` is null on the last page."""

    items: list[Item]
    total: int
    next_offset: int | None


class Problem(Struct):
    """What is wrong with a request."""

    error: str


class Status(Struct):
    """`loading` holds until all that was there at the start is read. `records` counts all that
    were read, and `unreadable` those of them that were left out. `last_read_at` is when the latest
    came: while Kafka can't be reached, it stands still."""

    source: str
    live: bool
    loading: bool
    records: int
    unreadable: int
    last_read_at: datetime | None


class PageRow(Struct):
    """The main figures of a page's profile."""

    url: str
    title: str | None
    category: str | None
    health: Health | None
    fetches: int
    last_change_at: datetime | None
    rate_per_day: float | None
    rate_is_lower_bound: bool
    shape: Shape | None
    knot_s: float | None
    visitors: int
    peak_s: float | None
    class_: RevisitClass | None = field(name="class")
    intent: Intent | None


class Selection(Struct):
    """The blocks of the outline of `as_of` that change near an interval, by their index.

    `basis` says where the interval came from: `elements` is for a page with no audience yet.
    `kept` is `near` without the muted. `selectors` find the kept blocks, and `rule` is TOML that
    always alerts on them; it is null where nothing is kept, or the page is not HTML.
    """

    as_of: datetime
    interval_s: float
    basis: Literal["audience", "elements", "chosen"]
    fixed: bool
    near: list[int]
    kept: list[int]
    selectors: list[str]
    rule: str | None


class Span(Struct):
    """A stretch of text. `changed` says that the other version lacks it."""

    text: str
    changed: bool


class Marked(Struct):
    """An element's `before` and `after` in spans. `muted` is why it raises no alerts today."""

    before: list[Span]
    after: list[Span]
    muted: str | None = None


class MarkedAlert(Alert):
    """An alert, with one entry of `marked` for each of its elements."""

    marked: list[Marked] = []


class MarkedChange(Change):
    """A change record, with its alerts' types by id, and an entry of `marked` for each element."""

    alerts: dict[str, AlertType] = {}
    marked: list[Marked] = []


class TimelineStep(Struct):
    """The fetches of one stretch of time by verdict, and their alerts."""

    from_at: datetime
    verdicts: dict[Kind, int]
    alerts: int


class Timeline(Struct):
    """Steps with no fetch are left out."""

    step_s: float
    steps: list[TimelineStep]


class RejectCount(Struct):
    """The rejects of one reason. `message` and `source` are those of the one read last."""

    reason: Reason
    count: int
    message: str
    source: Source
