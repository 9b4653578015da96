"""The records of format 2, frozen: the position, type and default of every field.

Users' data has this layout, so none of these may change, and nothing here may depend on a live
struct. Names are not stored. They say which live field a value goes to, so a field that is renamed
there is renamed here too.
"""

from datetime import datetime
from typing import Any

from msgspec import Struct, field

# A public record. It is stored with its fields' names, which schemas/baseline.json keeps.
ByName = dict[str, Any]


class Frozen(Struct, array_like=True):
    pass


class BaselineV2(Frozen):
    digest: int
    fingerprint: int
    parser: int
    words: int | None
    title: int
    probed_title: int
    encoding: str | None
    is_closed: bool


class HealthStateV2(Frozen):
    state: str = "ok"
    streak: int = 0
    told: str = "ok"
    outages: float = 0.0


class SoftErrorRunV2(Frozen):
    error: tuple[str, bool, int]
    digest: int
    since: float
    fetches: int = 1


class HeadV2(Frozen):
    first_at: float
    latest_at: float = 0.0
    latest_digest: int = 0
    seq: int = 0
    good_fetches: int = 0
    verdicts: dict[str, int] = {}
    category: str | None = None
    pace_s: float = 0.0
    paces: int = 0
    baseline: BaselineV2 | None = None
    quiet_at: list[float] = []
    content_seq: int = 0
    health: HealthStateV2 = field(default_factory=HealthStateV2)
    soft_error: SoftErrorRunV2 | None = None
    body_changes: int = 0
    revealed: int = 0
    is_cooling: bool = False
    visible_streak: int = 0
    follow_up_fetch: int = 0
    site_blocks: int = 0
    has_marks: bool = False
    selectors: int = 0


class SnapshotV2(Frozen):
    media: str
    title: str | None = None
    texts: list[str] = []
    traits: list[str] = []
    firsts: list[int] = []
    lasts: list[int] = []
    parents: list[int] = []
    tags: list[str] = []
    labels: list[str] = []
    starts: list[int] = []
    stops: list[int] = []
    extras: int = 0
    base: str | None = None
    unread: str | None = None


class TrackV2(Frozen):
    is_list: bool = False
    place: int = 0
    changes: int = 0
    first_at: float = 0.0
    last_at: float = 0.0
    intervals: float = 0.0
    intervals_s: float = 0.0
    lifetimes: float = 0.0
    lifetimes_s: float = 0.0
    recent_s: tuple[int, ...] = ()
    item_age_s: float = 0.0


class HistoryV2(Frozen):
    own: list[int]
    lists: list[int]
    born_at: list[float]
    born_fetch: list[int]
    tracks: dict[int, TrackV2] = {}
    last_id: int = 0


class ElementStatisticsV2(Frozen):
    kind: str = "words"
    streak: int = 0
    churn: int = 0
    lifetimes: tuple[int, ...] = ()
    edited_fetch: int = 0
    edited_at: float = 0.0
    noise: str | None = None
    longest_muted: float = 0.0


class ValueStatisticsV2(Frozen):
    last_fetch: int
    flips: int = 0


class PageStatisticsV2(Frozen):
    elements: dict[int, ElementStatisticsV2] = {}
    values: dict[int, ValueStatisticsV2] = {}
    versions: list[int] = []


class ContentV2(Frozen):
    snapshot: SnapshotV2
    history: HistoryV2
    statistics: PageStatisticsV2
    scopes: dict[str, dict[int, list[str]]] = {}
    unmatched: list[str] = []
    extremes: dict[str, dict[int, list[tuple[float, float]]]] = {}


class SummaryV2(Frozen):
    count: int = 0
    first_at: float = 0.0
    last_at: float = 0.0
    dice_total: float = 0.0
    dice_count: int = 0


class RateV2(Frozen):
    changed: dict[int, tuple[float, float]] = {}
    unchanged_s: float = 0.0
    intervals: int = 0


class AnchorV2(Frozen):
    born: float
    ends: float
    vocabulary: int
    dice: float = 1.0
    is_current: bool = True


class CurveV2(Frozen):
    anchors: list[AnchorV2] = []
    bins: dict[int, tuple[float, float, float, int]] = {}


class TrendV2(Frozen):
    first_at: float
    last_at: float
    seed: int
    vocabulary: int = 0
    intervals: list[float] = []
    summary: SummaryV2 = field(default_factory=SummaryV2)
    text: RateV2 = field(default_factory=RateV2)
    mattering: RateV2 = field(default_factory=RateV2)
    curve: CurveV2 = field(default_factory=CurveV2)
    visible_at: float = 0.0


class DriftV2(Frozen):
    words: bytes = b""
    masks: bytes = b""
    halvings: dict[int, int] = {}


class ElementSampleV2(Frozen):
    path: str
    text: str
    changes: int
    track: TrackV2 | None
    noise: str | None
    rule: str | None = None
    forced: bool = False


class ProfileCacheV2(Frozen):
    content_seq: int
    rules: int
    title: str | None
    blocks: int
    samples: list[ElementSampleV2]
    by_interval: dict[int, int]
    changed_once: int


class FittedV2(Frozen):
    fetches: int
    profile: ByName
    shape: str | None
    knot: ByName | None
    first_at: float
    last_at: float
    changed_at: float
    fetch_interval_s: float | None
    mattering: tuple[float, float]


class BinV2(Frozen):
    count: int = 0
    weight: float = 0.0
    total_s: float = 0.0


class GapsV2(Frozen):
    first_at: float
    faded_at: float
    returns: dict[int, BinV2] = {}
    pogo: dict[int, BinV2] = {}
    visits: float = 0.0
    watched_s: float = 0.0


class VisitCountsV2(Frozen):
    gaps: GapsV2
    last_at: float
    since: int
    visits: int = 0
    robots: int = 0
    arrivals: int = 0
    returned: float = 0.0
    visitors: int = 0


class DepartedV2(Frozen):
    hashes: bytes = b""


class CooldownV2(Frozen):
    length_s: float
    until: float
    due: float
    held: ByName | None = None


class PageContributionV2(Frozen):
    seen_at: int = 0
    units: dict[int, int] = {}
    cell: int = 0
    fetch_units: int = 0
    epoch: int = 0
    outline: int = 0
    habit: tuple[float, ...] = ()


class FeedbackMarkV2(Frozen):
    verdict: str
    team: str | None
    is_for_site: bool
    given_at: datetime
    url: str
    path: str
    text: str
    blocks: list[int] = []
    place: int = 0
    is_alone: bool = False
    is_named: bool = False
    is_container: bool = False
    signs: tuple[int, int, int] = (0, 0, 0)


class PendingFollowUpV2(Frozen):
    element: ByName
    noise: str
    kind: str
    track: int
    told: int
    shown: int
    since: tuple[float, int]
    previous_at: float
    due_fetch: int
    rules: list[str]
    is_outside: bool
    names_context: bool


class ArchiveV2(Frozen):
    changes: int = -1
    fetched_at: float = 0.0
    seq: int = 0
    runs: list[tuple[int, float]] = []
    end: int = 0
    run_versions: int = 0
    run_bytes: int = 0


class SiteRecordV2(Frozen):
    name: str
    pages: list[bytes] = []
    changes: list[int] = []
    serial: int = 0


class CountedEditV2(Frozen):
    sharers: int
    pages: int = 0
    element: ByName | None = None
    is_told: bool = False
    is_fault: bool = False


class FetchReferenceV2(Frozen):
    id: str
    url: str
    fetched_at: datetime
    seq: int
    title: str | None
    label: str | None


class FindingV2(Frozen):
    element: ByName
    importance: float
    reason: str
    is_return: bool = False
    key: int = 0
    names_context: bool = True
    note: str = ""


class DraftV2(Frozen):
    rule: str
    findings: list[FindingV2]
    omitted: int = 0
    unjudged: int = 0


class HeldAlertsV2(Frozen):
    fetch: FetchReferenceV2
    drafts: list[DraftV2]
    due: float


class RuleFaultV2(Frozen):
    type: str
    rule: str
    team: str | None
    detail: str


class SiteChangeV2(Frozen):
    after: float
    until: float
    fetched_at: datetime
    opened: float
    joined: float = 0.0
    confirmed: float = 0.0
    edits: dict[int, CountedEditV2] = {}
    urls: list[str] = []
    awaited: list[bytes] = []
    reported: list[bytes] = []
    held: list[HeldAlertsV2] = []
    fault: RuleFaultV2 | None = None


class OutsideEditV2(Frozen):
    key: int
    replaced: list[int]
    neighbours: list[int]
    element: ByName | None = None


class SightingV2(Frozen):
    fetch: FetchReferenceV2
    after: float
    until: float
    fetch_interval_s: float
    edits: list[OutsideEditV2]
    drafts: list[DraftV2]
    fault: RuleFaultV2 | None = None


class SiteReportV2(Frozen):
    site: str
    url: str
    at: float = 0.0
    blocks: list[int] | None = None
    sightings: list[SightingV2] = []
    marks: list[FeedbackMarkV2] | None = None


class PartitionTotalsV2(Frozen):
    units: dict[int, int] = {}
    cells: dict[int, int] = {}
    fetch_units: int = 0


class PublishedStatisticsV2(Frozen):
    epoch: int = 0
    shares: list[float] = []
    price: float | None = None


# By the letter of their keys. A site report has none: it is sent, and not stored.
RECORDS: dict[bytes, Any] = {
    b"u": str,
    b"h": HeadV2,
    b"c": ContentV2,
    b"t": TrendV2,
    b"a": DriftV2,
    b"d": ProfileCacheV2,
    b"g": FittedV2,
    b"n": VisitCountsV2,
    b"x": DepartedV2,
    b"k": dict[str, CooldownV2],
    b"p": PageContributionV2,
    b"e": list[FeedbackMarkV2],
    b"m": list[PendingFollowUpV2],
    b"y": ArchiveV2,
    b"z": bytes,
    b"S": SiteRecordV2,
    b"P": list[int],
    b"C": SiteChangeV2,
    b"E": list[FeedbackMarkV2],
    b"": SiteReportV2,
    b"f": int,
    b"s": PartitionTotalsV2,
    b"r": PublishedStatisticsV2,
}
