"""Which records pages and sites have, and their keys.

A page's state is split by how often each part changes, because every write goes to the
changelog. A key is the record's letter and then the page's id. encoding.py makes the values.

Fields are stored by position, here and in every struct that these hold. Each format is frozen
in a module such as format3.py, and a test fails when a live struct differs from the latest.
docs/architecture.md has the steps for changing one.
"""

import struct
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace
from xxhash import xxh3_128_digest

from pagetide.alerts.cooldown import Cooldown
from pagetide.alerts.follow_ups import PendingFollowUp
from pagetide.alerts.health import HealthState
from pagetide.audience.clicks import Clicks
from pagetide.audience.departed import Departed
from pagetide.audience.links import Links, Stay
from pagetide.audience.revisits import VisitCounts
from pagetide.change.inventory import Inventory
from pagetide.change.rates.curve import Drift
from pagetide.change.rates.history import History
from pagetide.change.rates.tracks import Track
from pagetide.change.rates.trend import Fitted, Trend
from pagetide.engine.state.encoding import RecordType
from pagetide.engine.state.relative import from_relative, from_steps, to_relative, to_steps
from pagetide.judge.soft_errors import SoftErrorRun
from pagetide.judge.statistics import PageStatistics
from pagetide.page.items.find import find_items
from pagetide.page.layout import Layout
from pagetide.page.snapshot import Scope, Snapshot
from pagetide.passages.ledger import PassageLedger
from pagetide.rules.conditions import Extremes
from pagetide.rules.feedback import FeedbackMark
from pagetide.sites.reports import SiteReport, ToldEdit
from pagetide.sites.site_changes import SiteChange

ID_BYTES = 12


def page_id(url: str) -> bytes:
    return xxh3_128_digest(url.encode())[:ID_BYTES]


def past_id(page: bytes) -> bytes:
    """For the records of a page's archive while that is being loaded."""
    return page + b"<"


class Baseline(Struct, array_like=True, frozen=True):
    """As much of the last good fetch as it takes to tell that the next is no different."""

    digest: int
    fingerprint: int
    parser: int
    words: int | None
    title: int
    probed_title: int
    encoding: str | None
    is_closed: bool
    gate: int = 0


class Head(Struct, array_like=True):
    """Written at every fetch, so it is small."""

    first_at: float
    latest_at: float = 0.0
    latest_digest: int = 0
    seq: int = 0
    good_fetches: int = 0
    verdicts: dict[str, int] = {}
    category: str | None = None
    # The faded mean time between fetches of any verdict, and the weight behind it.
    pace_s: float = 0.0
    paces: int = 0
    baseline: Baseline | None = None
    # The good fetches with nothing new that the trend has yet to be told of.
    quiet_at: list[float] = []
    # The seq at which the content was last written.
    content_seq: int = 0
    health: HealthState = HealthState()
    soft_error: SoftErrorRun | None = None
    body_changes: int = 0
    revealed: int = 0
    is_cooling: bool = False
    visible_streak: int = 0
    # The good fetch at which a muted change is next due to be told, or 0.
    follow_up_fetch: int = 0
    # A hash of the blocks last reported to the page's site, or 0.
    site_blocks: int = 0
    has_marks: bool = False
    # A hash of the selectors that the content's scopes were found with, or 0 if there were none.
    selectors: int = 0
    # Whether the items topic has had all of the page's items.
    has_sent_items: bool = False
    # Why its latest fetch failed.
    cause: str | None = None
    # A hash of where the last good fetch's redirects ended, or 0 if that is not known.
    destination: int = 0
    # The good fetch at which `selectors` last changed.
    selectors_fetch: int = 0
    # Whether its baseline is the page as a browser drew it.
    is_rendered: bool = False
    # Whether the gate was ever found wrong about it. It then has none.
    has_fooled_gate: bool = False
    has_watch: bool = False
    # Whether it was last known to be in its watch's section, if it ever had one.
    is_in_section: bool | None = None
    # The size of its passages, or 0 if they have not followed its content.
    passage_size: int = 0
    has_waiting_passages: bool = False
    # How many of the fetches that `seq` counts came from an archive, and so have no record.
    archived: int = 0
    # Whether its content was fetched with credentials.
    is_authenticated: bool = False

    @property
    def record_seq(self) -> int:
        return self.seq - self.archived


class Content(Struct, array_like=True):
    """Written when the page's text or tree changes."""

    snapshot: Snapshot
    history: History
    statistics: PageStatistics
    scopes: dict[str, Scope] = {}
    # The selectors that were tried and found no element.
    unmatched: list[str] = []
    extremes: Extremes = {}
    # Formats 1 and 2 have none, so `unpack` finds their items.
    inventory: Inventory = field(default_factory=Inventory)
    past_links: list[Stay] = []


class ElementSample(Struct, array_like=True, gc=False):
    """One element that a profile may list."""

    path: str
    text: str
    changes: int
    track: Track | None
    noise: str | None
    rule: str | None = None
    forced: bool = False
    # Its part, if the page has clicks.
    part: int = 0


class ProfileCache(Struct, array_like=True):
    """What a profile needs of the content, so that publishing one does not read all of it."""

    content_seq: int
    # A hash of the rules, the feedback, the silence and the clicks that it was made with.
    rules: int
    title: str | None
    blocks: int
    samples: list[ElementSample]
    # By the bin of their mean interval, how many blocks have one; and how many changed only once.
    by_interval: dict[int, int]
    changed_once: int
    # If the page has clicks: its most clicked parts, and those with links that change most.
    linked: list[ElementSample] = []


class PageContribution(Struct, array_like=True, frozen=True):
    """A page's part in what depends on all pages, and what was last published of it."""

    # By the driver's clock, roughly.
    seen_at: int = 0
    units: dict[int, int] = {}
    cell: int = 0
    fetch_units: int = 0
    epoch: int = 0
    # A hash of what its outline was made from, and the audience's habit at that time.
    outline: int = 0
    habit: tuple[float, ...] = ()


class Archive(Struct, array_like=True, frozen=True):
    """Which of a page's versions are kept. `changes` counts the visible ones up to the latest,
    whose fetch had `fetched_at` and `seq`."""

    changes: int = -1
    fetched_at: float = 0.0
    seq: int = 0
    # For each run, the serial number of its first part and its time. `end` is the next number.
    runs: list[tuple[int, float]] = []
    end: int = 0
    run_versions: int = 0
    run_bytes: int = 0


class PartitionTotals(Struct, array_like=True):
    """The sum of one partition's page contributions."""

    units: dict[int, int] = {}
    cells: dict[int, int] = {}
    fetch_units: int = 0


class PublishedStatistics(Struct, array_like=True, frozen=True):
    """The mean curve and recrawl price that profiles of the current epoch were published with."""

    epoch: int = 0
    shares: list[float] = []
    price: float | None = None


class SiteRecord(Struct, array_like=True, frozen=True):
    """The ids of a sample of its pages, the serial numbers of its changes, and the slots of its
    template that are muted. `told` is what is left of changes that made room for later ones."""

    name: str
    pages: list[bytes] = []
    changes: list[int] = []
    serial: int = 0
    muted: list[int] = []
    told: list[ToldEdit] = []


class _ContentType(RecordType[Content]):
    """From format 2 on, its snapshot is stored in relative numbers."""

    def pack(self, value: Content) -> bytes:
        snapshot, inventory = to_relative(value.snapshot), to_steps(value.inventory)
        return super().pack(replace(value, snapshot=snapshot, inventory=inventory))

    def unpack(self, version: int, packed: bytes) -> Content:
        content = super().unpack(version, packed)
        if version > 1:
            content.snapshot = from_relative(content.snapshot)
        if version > 2:
            content.inventory = from_steps(content.inventory)
        else:
            content.inventory = Inventory.of(find_items(Layout(content.snapshot)))
        return content


# One of each for a page, where it needs one.
URL = RecordType(b"u", str)
HEAD = RecordType(b"h", Head)
CONTENT = _ContentType(b"c", Content, is_patched=True)
TREND = RecordType(b"t", Trend)
DRIFT = RecordType(b"a", Drift)
PROFILE_CACHE = RecordType(b"d", ProfileCache, is_patched=True)
FITTED = RecordType(b"g", Fitted)
COUNTS = RecordType(b"n", VisitCounts)
DEPARTED = RecordType(b"x", Departed)
COOLDOWNS = RecordType(b"k", dict[str, Cooldown])
CONTRIBUTION = RecordType(b"p", PageContribution)
MARKS = RecordType(b"e", list[FeedbackMark])
FOLLOW_UPS = RecordType(b"m", list[PendingFollowUp])
ARCHIVE = RecordType(b"y", Archive)
ARCHIVE_BASE = RecordType(b"z", bytes)
WATCH = RecordType(b"o", bytes)
PASSAGES = RecordType(b"i", PassageLedger, is_patched=True)
CLICKS = RecordType(b"l", Clicks, is_patched=True)
# Only for a page with clicks, so that publishing them does not read its content.
LINKS = RecordType(b"j", Links, is_patched=True)
PAGE_RECORDS: tuple[RecordType[Any], ...] = (
    URL,
    HEAD,
    CONTENT,
    TREND,
    DRIFT,
    PROFILE_CACHE,
    FITTED,
    COUNTS,
    DEPARTED,
    COOLDOWNS,
    CONTRIBUTION,
    FOLLOW_UPS,
    MARKS,
    ARCHIVE,
    ARCHIVE_BASE,
    WATCH,
    PASSAGES,
    CLICKS,
    LINKS,
)
PAST_RECORDS: tuple[RecordType[Any], ...] = (HEAD, CONTENT, TREND, DRIFT)

# A site's records are in the partition of its name, and its id is made from that as a page's is.
SITE = RecordType(b"S", SiteRecord)
# After the site's id, a sampled page's: the hashes of its blocks outside its own content.
SITE_PAGE = RecordType(b"P", list[int])
# After the site's id, a serial number.
SITE_CHANGE = RecordType(b"C", SiteChange)
# In every partition: the feedback for all pages of the site.
SITE_MARKS = RecordType(b"E", list[FeedbackMark])
# Not stored, but sent from a page's partition to its site's in the same encoding.
SITE_REPORT = RecordType(b"", SiteReport)

# One of each for a partition, with no id. Every store that holds anything holds VERSION.
VERSION = RecordType(b"f", int)
SUMMARY = RecordType(b"s", PartitionTotals)
PUBLISHED_STATISTICS = RecordType(b"r", PublishedStatistics)

# Plain bytes, of the format that VERSION names.
# Page id and keyed hash of a visitor: the time of their last visit, and when it arrived.
VISITOR, VISITOR_VALUE = b"v", struct.Struct("<dI")
# A page's key: the patch to its record.
PATCH = b"+"
# A serial number: the ids of pages whose profiles are still to be published.
QUEUE = b"q"
# A time and a page id: one of the page's cooldowns ends then.
TIMER = b"w"
# A time and the id of a site change: it has something to send then, or expires.
SITE_TIMER = b"W"
