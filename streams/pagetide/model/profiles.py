"""The records that describe a page as it stands: profile, outline and recrawl hint."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

Shape = Literal["flat", "sloped", "knotted"]
RevisitClass = Literal["fast", "medium", "slow", "hybrid"]
Intent = Literal["dynamic", "static"]
Health = Literal["ok", "failing", "gone"]


class CurvePoint(Struct):
    """Mean Dice between versions that are about `lag_s` apart."""

    lag_s: float
    dice: float
    samples: int


class Knot(Struct):
    """Where the change curve levels off."""

    lag_s: float
    dice: float


class IntervalShare(Struct):
    """The share of elements whose mean change interval is in this range. Null bounds: never."""

    from_s: float | None
    to_s: float | None
    share: float


class ChangeProfile(Struct):
    """How the page's text changes. `intervals` counts the pairs of fetches behind the rate.

    Two fields take in every visible change, of links, images and formats too: `last_at`, and
    `observed_interval_s`, which is the time watched over their number.
    """

    count: int = 0
    last_at: datetime | None = None
    mean_interval_s: float | None = None
    mean_dice: float | None = None
    rate_per_day: float | None = None
    rate_is_lower_bound: bool = False
    intervals: int = 0
    curve: list[CurvePoint] = []
    shape: Shape | None = None
    knot: Knot | None = None
    element_intervals: list[IntervalShare] = []
    observed_interval_s: float | None = None


class TitleProbe(Struct):
    """How many changes of the body the title within the first 4 KB has revealed."""

    body_changes: int = 0
    revealed: int = 0
    share: float | None = None


class GapBin(Struct):
    """The gaps in one range. `count` never fades; `share` and `normalised` favour recent gaps."""

    from_s: float
    to_s: float
    count: int
    share: float
    normalised: float


class RevisitProfile(Struct):
    """How people come back. `per_visitor` is revisits for each visitor. Robots count only once,
    in `robots`. `peak_s` leaves pogo-sticking out, and `class` does not."""

    visits: int = 0
    visitors: int = 0
    robots: int = 0
    gaps: int = 0
    per_visitor: float | None = None
    median_interval_s: float | None = None
    pogo_share: float | None = None
    curve: list[GapBin] = []
    peak_s: float | None = None
    class_: RevisitClass | None = field(default=None, name="class")


class KnotBins(Struct):
    """Revisits observed over revisits expected, in four ranges around the knot."""

    far_before: float | None
    just_before: float | None
    just_after: float | None
    far_after: float | None


class PageResonance(Struct):
    """How the audience's peak stands to the page's knot."""

    peak_vs_knot: Literal["before", "at", "after"] | None = None
    intent: Intent | None = None
    bins: KnotBins | None = None


class _ElementProfileBase(Struct):
    """Later fields are keywords, so that OutlineBlock's own keep their positions."""

    path: str
    text: str
    changes: int
    mean_interval_s: float | None
    median_interval_s: float | None
    lifetime_s: float | None
    resonance: float | None
    muted: str | None


class ElementProfile(_ElementProfileBase, kw_only=True):
    """One block of the page. With `has_list_rate`, its intervals are those of its list.

    `mean_interval_s` counts a long silence since `last_change_at`. `lifetime_s` is how long one of
    its values, or one item of its list, stays on the page. `muted` is why its changes raise no
    alerts, or null. `click_share` is the share of the page's clicks that it gets, or its list, and
    null with too few.
    """

    has_list_rate: bool = False
    last_change_at: datetime | None = None
    click_share: float | None = None


class LinkedPart(Struct):
    """A list or a block that has links to its site."""

    path: str
    text: str
    click_share: float
    resonance: float | None


class ClickProfile(Struct):
    """The clicks on the page's links within the horizon. `parts` are the most clicked, and those
    with links that change most. It is empty with too few clicks."""

    count: int = 0
    parts: list[LinkedPart] = []


class GivenFeedback(Struct):
    """Feedback that is in force. `path` is where its element is now, if it `is_present`."""

    path: str
    text: str
    verdict: Literal["noise", "matters"]
    team: str | None
    scope: Literal["page", "site"]
    given_at: datetime
    is_present: bool
    element_id: int | None = None
    list: str | None = None
    field: str | None = None


class Profile(Struct):
    """All that is known of a page. `as_of` is the time of its latest event.

    `verdicts` counts its fetches by kind, with `copy` for those that gave no record. `elements`
    is capped: the most resonant come first and the muted last.
    """

    url: str
    as_of: datetime
    fetches: int
    title: str | None
    category: str | None
    health: Health | None
    first_fetch_at: datetime | None
    last_fetch_at: datetime | None
    fetch_interval_s: float | None
    verdicts: dict[str, int]
    change: ChangeProfile
    title_probe: TitleProbe
    revisit: RevisitProfile
    resonance: PageResonance
    elements: list[ElementProfile]
    elements_omitted: int
    v: int = 1
    feedback: list[GivenFeedback] = []
    # Why it is failing, in words.
    cause: str | None = None
    # Those of its watch.
    name: str | None = None
    tags: list[str] = []
    clicks: ClickProfile = field(default_factory=ClickProfile)


class OutlineBlock(ElementProfile):
    """A block in reading order. `role` is the part of the page that it stands in.

    One that has been edited in place has the `element_id` of change records, and if it holds a
    figure, the `context` that it belongs to. One in an item has its key, and in a record
    the name of its `field`.
    """

    tag: str
    role: Literal["content", "navigation", "aside"]
    element_id: int | None = None
    context: str | None = None
    item: int | None = None
    field: str | None = None


class OutlineItem(Struct, gc=False):
    """`key` and `list` are as in item records. `parent` is the key of the item around it. `since`
    is when it first came, or null if it was there at the first fetch."""

    key: int
    list: str
    title: str
    link: str | None
    parent: int | None
    since: datetime | None


class OutlineNews(Struct, gc=False):
    """An item or a block that came or changed `at`, and is no noise. A whole item has a `title`,
    and a block the `context` that it belongs to: its item, its row or its heading."""

    at: datetime
    op: Literal["added", "changed"]
    path: str
    text: str
    title: str | None
    context: str | None
    link: str | None
    resonance: float | None
    click_share: float | None


class Outline(Struct):
    """The page's blocks in reading order, with their rates. Long texts end in an ellipsis.
    `ids` has the paths of elements that an id names alone, by that id. `news` has the latest
    first. It is null unless the page is HTML, is not failing or gone, and needed no credentials."""

    url: str
    as_of: datetime
    title: str | None
    blocks: list[OutlineBlock]
    blocks_omitted: int
    v: int = 1
    items: list[OutlineItem] = []
    items_omitted: int = 0
    ids: dict[str, str] = {}
    news: list[OutlineNews] | None = None


class RecrawlHint(Struct):
    """When to fetch a page next. `basis` says what set the interval."""

    url: str
    next_fetch_at: datetime
    interval_s: float
    basis: Literal["rate", "never_fetched", "failing", "gone"]
    v: int = 1
