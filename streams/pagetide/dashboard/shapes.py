"""The API's answers, which also make the OpenAPI description."""

from datetime import datetime
from typing import Generic, Literal, TypeVar

from msgspec import Struct, field

from pagetide.describe.marking import Span
from pagetide.local.backlogs import Backlog
from pagetide.model.errors import Reason
from pagetide.model.profiles import Health, Intent, OutlineItem, RevisitClass, Shape
from pagetide.model.records import (
    Alert,
    AlertType,
    Aspect,
    Change,
    Comparison,
    Kind,
    Notice,
    Op,
    Source,
)

Item = TypeVar("Item")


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
    came: while Kafka can't be reached, it stands still.

    `revision` differs whenever the records do. `warnings` say why changes may be going unseen.
    `last_fetch_at` is the time of the latest fetch, and `last_arrival_at` when the latest alert or
    notice was written. `writes` lists what this server may change.
    """

    source: str
    live: bool
    loading: bool
    records: int
    unreadable: int
    last_read_at: datetime | None
    revision: int
    warnings: list[str]
    last_fetch_at: datetime | None = None
    last_arrival_at: datetime | None = None
    writes: list[Literal["feedback", "pages"]] = []
    failing_receivers: list[Backlog] = []


class PageRow(Struct):
    """The main figures of a page's profile. `changes` counts the visible ones, and `interval_s` is
    the time watched over that. `watched` is null where this server fetches nothing. `name` and
    `tags` are those of its watch. One that awaits its first fetch has no `health`."""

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
    changes: int
    interval_s: float | None
    watched: bool | None = None
    name: str | None = None
    tags: list[str] = []
    paused: bool = False


class Selection(Struct):
    """The blocks of the outline of `as_of` that change near an interval, by their index.

    `basis` says where the interval came from: `elements` is for a page with no audience yet.
    `kept` is `near` without the muted, and with the blocks that no selector can set apart from
    them. `selectors` find the kept blocks, and `rule` is TOML that always alerts on just those; it
    is null where nothing is kept, or the page is not HTML.
    """

    as_of: datetime
    interval_s: float
    basis: Literal["audience", "elements", "chosen"]
    fixed: bool
    near: list[int]
    kept: list[int]
    selectors: list[str]
    rule: str | None


class NamedElement(Struct):
    """How a rule finds one element: by its `selector`, or in a text by the expression `text`.
    `rule` is TOML that always alerts on it."""

    name: str
    selector: str | None
    text: str | None
    rule: str
    has_figure: bool


class Raw(bytes):
    """An answer that is no JSON."""

    media_type: str


class Jpeg(Raw):
    media_type = "image/jpeg"


class Atom(Raw):
    media_type = "application/atom+xml"


class BlockBoxes(Struct):
    """For each block of the outline of `as_of`, its x, y, width and height in pixels on the
    screenshot of `at`, or null where that does not show it."""

    as_of: datetime
    at: datetime
    width: int
    height: int
    boxes: list[tuple[int, int, int, int] | None]


class Marked(Struct):
    """An element's texts and targets in spans. `muted` is why it raises no alerts today."""

    before: list[Span]
    after: list[Span]
    muted: str | None = None
    target_before: list[Span] = []
    target_after: list[Span] = []


class MarkedAlert(Alert):
    """An alert, with one entry of `marked` for each of its elements."""

    marked: list[Marked] = []


class MarkedNotice(Notice):
    """A notice, with one entry of `marked` for each of its elements."""

    marked: list[Marked] = []


class Entry(Struct):
    """An alert or a notice in brief. An alert has a `url`, and a notice a `site`."""

    id: str
    kind: Literal["alert", "notice"]
    type: str
    fetched_at: datetime
    arrived_at: datetime
    summary: str
    url: str | None
    title: str | None
    site: str | None
    rule: str | None
    team: str | None
    name: str | None = None
    tags: list[str] = []


class Neighbours(Struct):
    """The entries on either side of one, among the `total` that match. It is their `position`th,
    or null if it does not match itself."""

    newer: Entry | None
    older: Entry | None
    position: int | None
    total: int


class Filters(Struct):
    """The values that the alerts and notices have."""

    types: list[str]
    teams: list[str]
    rules: list[str]
    names: list[str]
    tags: list[str]


class Figure(Struct):
    """The values that an element has shown, each from its time on."""

    path: str
    element_id: int | None
    values: list[tuple[datetime, float]]
    item: int | None = None
    field: str | None = None


class ItemEvent(Struct):
    """An element of a change record that is in an item."""

    fetched_at: datetime
    op: Op
    field: str | None
    before: str | None
    after: str | None
    noise: str | None


class PageItem(OutlineItem):
    """An item that is on the page. `fields` are its present texts by name, and `history` is the
    latest of its `changes`, newest first."""

    fields: dict[str, str]
    changes: int
    history: list[ItemEvent]
    figures: list[Figure]


class VersionTime(Struct):
    """A kept version, by the fetch that first showed it."""

    fetched_at: datetime
    seq: int


class VersionBlock(Struct):
    """`targets` are its image and its links, as the page writes them."""

    path: str
    tag: str
    text: str
    targets: list[str]


class Version(VersionTime):
    """A page as it was. `previous_at` and `next_at` are the kept versions on either side.
    `warnings` say if it was failing or gone at the time that was asked for."""

    url: str
    title: str | None
    previous_at: datetime | None
    next_at: datetime | None
    blocks: list[VersionBlock]
    warnings: list[str] = []


class Row(Struct):
    """A block of either version, or of both. One that moved has a row at each of its places."""

    op: Op | None
    aspect: Aspect | None
    tag: str
    before: list[Span] | None
    after: list[Span] | None


class Diff(Comparison):
    """Two versions compared, with an entry of `marked` for each element. `rows` line up all of
    their blocks. `previous_at` is the version before `from_at`, and `next_at` that after `to_at`.
    """

    url: str
    from_at: datetime
    to_at: datetime
    previous_at: datetime | None
    next_at: datetime | None
    marked: list[Marked]
    rows: list[Row]
    warnings: list[str] = []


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


class RejectMessage(Struct):
    """The latest reject with this message."""

    message: str
    at: datetime
    source: Source


class RejectCount(Struct):
    """The rejects of one reason. `message` and `source` are those of the latest, and `messages`
    has the latest few that differ. In a folder, their time is that of the analysis."""

    reason: Reason
    count: int
    message: str
    source: Source
    first_at: datetime
    last_at: datetime
    messages: list[RejectMessage]
