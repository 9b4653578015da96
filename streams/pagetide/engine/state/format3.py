"""The records of format 3, frozen as in format2.py. Only what differs is here."""

from datetime import datetime
from typing import Any

from msgspec import field

from pagetide.engine.state import format2
from pagetide.engine.state.format2 import (
    BaselineV2,
    ByName,
    CountedEditV2,
    ElementSampleV2,
    FetchReferenceV2,
    Frozen,
    HealthStateV2,
    RuleFaultV2,
    TrackV2,
)


class SoftErrorRunV3(Frozen):
    error: tuple[str, bool, int, str]
    digest: int
    since: float
    fetches: int = 1


class BaselineV3(BaselineV2):
    gate: int = 0


class HeadV3(Frozen):
    first_at: float
    latest_at: float = 0.0
    latest_digest: int = 0
    seq: int = 0
    good_fetches: int = 0
    verdicts: dict[str, int] = {}
    category: str | None = None
    pace_s: float = 0.0
    paces: int = 0
    baseline: BaselineV3 | None = None
    quiet_at: list[float] = []
    content_seq: int = 0
    health: HealthStateV2 = field(default_factory=HealthStateV2)
    soft_error: SoftErrorRunV3 | None = None
    body_changes: int = 0
    revealed: int = 0
    is_cooling: bool = False
    visible_streak: int = 0
    follow_up_fetch: int = 0
    site_blocks: int = 0
    has_marks: bool = False
    selectors: int = 0
    has_sent_items: bool = False
    cause: str | None = None
    destination: int = 0
    selectors_fetch: int = 0
    is_rendered: bool = False
    has_fooled_gate: bool = False
    has_watch: bool = False
    is_in_section: bool | None = None
    passage_size: int = 0
    has_waiting_passages: bool = False
    archived: int = 0
    is_authenticated: bool = False


class SnapshotV3(Frozen):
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
    spans: dict[int, tuple[int, int]] = {}
    ids: dict[int, str] = {}


class HistoryV3(Frozen):
    own: list[int]
    lists: list[int]
    born_at: list[float]
    born_fetch: list[int]
    tracks: dict[int, TrackV2] = {}
    last_id: int = 0
    absent: dict[int, list[tuple[str, int, int]]] = {}
    news_at: list[float] = []


class FieldChoiceV3(Frozen):
    title: str
    unsteady: tuple[str, ...] = ()


class ItemColumnsV3(Frozen):
    starts: list[int] = []
    stops: list[int] = []
    nodes: list[int] = []
    lists: list[int] = []
    parents: list[int] = []
    forms: list[str] = []
    kinds: list[str] = []
    choices: dict[str, FieldChoiceV3] = {}


class InventoryV3(Frozen):
    columns: ItemColumnsV3 = field(default_factory=ItemColumnsV3)
    keys: list[int] = []
    since: list[float] = []
    names: list[str] = []
    last_key: int = 0
    departed: dict[int, tuple[int, float]] = {}


class ElementStatisticsV3(Frozen):
    kind: str = "words"
    streak: int = 0
    churn: int = 0
    edited_fetch: int = 0
    edited_at: float = 0.0
    noise: str | None = None
    novelties: int = 0


class ValueStatisticsV3(Frozen):
    last_fetch: int


class SlotStatisticsV3(Frozen):
    changes: int = 0
    doubt: int = 0
    is_muted: bool = False
    last_fetch: int = 0
    last_at: float = 0.0
    longest: float = 0.0
    elements: int = 0
    has_risen: bool = False
    has_fallen: bool = False
    alerts: int = 0
    is_noticed: bool = False


class PageStatisticsV3(Frozen):
    elements: dict[int, ElementStatisticsV3] = {}
    values: dict[int, ValueStatisticsV3] = {}
    versions: list[int] = []
    slots: dict[int, SlotStatisticsV3] = {}


class ContentV3(Frozen):
    snapshot: SnapshotV3
    history: HistoryV3
    statistics: PageStatisticsV3
    scopes: dict[str, dict[int, list[str]]] = {}
    unmatched: list[str] = []
    extremes: dict[str, dict[int, list[tuple[float, float]]]] = {}
    inventory: InventoryV3 = field(default_factory=InventoryV3)
    past_links: list[tuple[int, int, int, int]] = []


class ElementSampleV3(ElementSampleV2):
    part: int = 0


class ProfileCacheV3(Frozen):
    content_seq: int
    rules: int
    title: str | None
    blocks: int
    samples: list[ElementSampleV3]
    by_interval: dict[int, int]
    changed_once: int
    linked: list[ElementSampleV3] = []


class ClicksV3(Frozen):
    latest: int = 0
    links: dict[tuple[int, int], int] = {}
    parts: dict[tuple[int, int], int] = {}


class LinksV3(Frozen):
    content_seq: int
    stays: dict[int, list[tuple[int, int, int, int]]]
    parts: dict[int, int]


class FeedbackMarkV3(Frozen):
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
    list_name: str = ""
    field: str = ""


class PendingFollowUpV3(Frozen):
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
    items: list[ByName] = []
    named: dict[int, str] = {}
    slots: tuple[int, ...] = ()


class FindingV3(Frozen):
    element: ByName
    importance: float
    reason: str
    is_return: bool = False
    key: int = 0
    names_context: bool = True
    note: str = ""
    items: list[ByName] = []
    named: dict[int, str] = {}
    tier: int = 1


class DraftV3(Frozen):
    rule: str
    findings: list[FindingV3]
    omitted: int = 0
    unjudged: int = 0
    items_omitted: int = 0


class FetchReferenceV3(FetchReferenceV2):
    name: str | None = None
    tags: tuple[str, ...] = ()
    meta: ByName | None = None


class HeldAlertsV3(Frozen):
    fetch: FetchReferenceV3
    drafts: list[DraftV3]
    due: float


class SiteChangeV3(Frozen):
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
    held: list[HeldAlertsV3] = []
    fault: RuleFaultV2 | None = None
    name: str | None = None
    tags: list[str] = []


class SiteRecordV3(Frozen):
    name: str
    pages: list[bytes] = []
    changes: list[int] = []
    serial: int = 0
    muted: list[int] = []
    told: list[tuple[int, float, float]] = []


class OutsideEditV3(Frozen):
    key: int
    replaced: list[int]
    neighbours: list[int]
    element: ByName | None = None
    slot: int = 0


class MutedElementV3(Frozen):
    slot: int
    element: ByName
    items: list[ByName] = []


class MutingV3(Frozen):
    fetch: FetchReferenceV3
    elements: list[MutedElementV3]


class TriedV3(Frozen):
    fetch: FetchReferenceV3
    fault: RuleFaultV2
    has_matched: bool


class SightingV3(Frozen):
    fetch: FetchReferenceV3
    after: float
    until: float
    fetch_interval_s: float
    edits: list[OutsideEditV3]
    drafts: list[DraftV3]
    fault: RuleFaultV2 | None = None


class SiteReportV3(Frozen):
    site: str
    url: str
    at: float = 0.0
    blocks: list[int] | None = None
    sightings: list[SightingV3] = []
    marks: list[FeedbackMarkV3] | None = None
    muting: MutingV3 | None = None
    tried: TriedV3 | None = None
    clicks: dict[tuple[int, int], int] = {}


class LedgerEntryV3(Frozen):
    number: int
    lines: list[int] = []
    items: list[int] = []
    above: list[int] = []
    sent: int = 0
    sent_lines: int = 0
    waits: dict[int, tuple[tuple[float, int], int]] = {}


class PassageLedgerV3(Frozen):
    entries: list[LedgerEntryV3] = []
    last_number: int = 0


RECORDS: dict[bytes, Any] = format2.RECORDS | {
    b"h": HeadV3,
    b"c": ContentV3,
    b"d": ProfileCacheV3,
    b"l": ClicksV3,
    b"j": LinksV3,
    b"e": list[FeedbackMarkV3],
    b"m": list[PendingFollowUpV3],
    b"o": bytes,
    b"i": PassageLedgerV3,
    b"S": SiteRecordV3,
    b"C": SiteChangeV3,
    b"E": list[FeedbackMarkV3],
    b"": SiteReportV3,
}
