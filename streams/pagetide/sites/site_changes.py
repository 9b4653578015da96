"""A site change: the same edits outside the own content of several pages, at about the same time.

Each edit is counted by its key. It is confirmed as the template's once enough of the pages that
share its place have made it, and is then told in one notice. Until then, alerts on nothing else
are held. One whose wait ends with an edit unconfirmed is sent, so none goes without a notice.

`now` and all that is `due` are by the driver's clock. Other times are those of fetches.
"""

from collections.abc import Mapping
from datetime import datetime
from math import ceil, inf

from msgspec import Struct
from msgspec.structs import replace

from pagetide.alerts import wording
from pagetide.alerts.drafts import Draft, FetchReference, content_alert, record_id
from pagetide.alerts.summaries import more, phrase, printable
from pagetide.model.records import Alert, ElementChange, Notice
from pagetide.model.times import DAY, HOUR, MINUTE
from pagetide.sites.reports import OutsideEdit, RuleFault, Sighting

# How long the first page to make an edit waits for others.
FIRST_WAIT_S = MINUTE
# How long a notice waits once all the pages that it expects are in: more may be on their way.
LAST_WAIT_S = 2.0
MOST_URLS = 20

_MOST_QUORUM = 10
_MOST_HELD = 20
_MOST_EDITS = 200
_MOST_TAGS = 1000
_LONGEST_HOLD_S = DAY
_LONGEST_GATHERING_S = HOUR


class CountedEdit(Struct, array_like=True, frozen=True):
    """`sharers` is the number of other pages that were known to share its place."""

    sharers: int
    pages: int = 0
    element: ElementChange | None = None
    is_told: bool = False
    is_fault: bool = False

    @property
    def is_confirmed(self) -> bool:
        return self.is_fault or self.pages >= min(
            max(ceil((self.sharers + 1) / 2), 2), _MOST_QUORUM
        )


class HeldAlerts(Struct, array_like=True, frozen=True):
    fetch: FetchReference
    drafts: list[Draft]
    due: float


class SiteChange(Struct, array_like=True, frozen=True):
    """It was made after `after` and by `until`. `awaited` are the sampled pages that share it and
    have not reported it, and `reported` those that have. `name` and `tags` are as in a notice."""

    after: float
    until: float
    fetched_at: datetime
    opened: float
    joined: float = 0.0
    confirmed: float = 0.0
    edits: dict[int, CountedEdit] = {}
    urls: list[str] = []
    awaited: list[bytes] = []
    reported: list[bytes] = []
    held: list[HeldAlerts] = []
    fault: RuleFault | None = None
    name: str | None = None
    tags: list[str] = []

    @classmethod
    def of(cls, sighting: Sighting, now: float) -> "SiteChange":
        return cls(
            sighting.after, sighting.until, sighting.fetch.fetched_at, now, fault=sighting.fault
        )

    def covers(self, sighting: Sighting, page: bytes) -> bool:
        """A page that makes the same edit again, or at another time, makes another change."""
        return (
            sighting.overlaps(self.after, self.until)
            and page not in self.reported
            and any(edit.key in self.edits for edit in sighting.edits)
        )

    @property
    def is_complete(self) -> bool:
        """Whether a notice is to be sent that waits for no page in particular."""
        return bool(self.confirmed) and not self.awaited

    @property
    def notice_due(self) -> float:
        if not self.confirmed:
            return inf
        pages = max(edit.pages for edit in self.edits.values())
        pause = max(3 * (self.joined - self.opened) / pages, FIRST_WAIT_S)
        wait = pause if self.awaited else LAST_WAIT_S
        return min(self.joined + wait, self.confirmed + _LONGEST_GATHERING_S)

    @property
    def due(self) -> float:
        return min([self.notice_due, *(held.due for held in self.held)])


def join(
    change: SiteChange,
    sighting: Sighting,
    sampled_page: bytes | None,
    sharers: Mapping[int, list[bytes]],
    now: float,
    first_wait_s: float,
) -> tuple[SiteChange, list[Alert]]:
    """Count one more page. `sharers` has the other pages for each edit that is new here."""
    edits = dict(change.edits)
    for edit in {edit.key: edit for edit in sighting.edits}.values():
        if edit.key in edits or len(edits) < _MOST_EDITS:
            edits[edit.key] = _counted(edits.get(edit.key), edit, sharers)
    reported = [*change.reported, *filter(None, [sampled_page])]
    expected = change.awaited if change.edits else {p for each in sharers.values() for p in each}
    has_news = any(edit.is_confirmed and not edit.is_told for edit in edits.values())
    held = HeldAlerts(sighting.fetch, sighting.drafts, now + _wait_s(sighting, edits, first_wait_s))
    joined = replace(
        change,
        fetched_at=min(change.fetched_at, sighting.fetch.fetched_at),
        joined=now,
        confirmed=change.confirmed or now * has_news,
        edits=edits,
        urls=sorted({*change.urls, sighting.fetch.url})[:MOST_URLS],
        awaited=sorted(set(expected).difference(reported)),
        reported=reported,
        held=[*change.held, held],
        name=sighting.fetch.name if sighting.fetch.name == change.name or not change.urls else None,
        tags=sorted({*change.tags, *sighting.fetch.tags})[:_MOST_TAGS],
    )
    return release(joined, now)


def release(change: SiteChange, now: float) -> tuple[SiteChange, list[Alert]]:
    """Drop what is confirmed from the held alerts, and send those that have waited long enough."""
    waiting = [left for held in change.held if (left := _unconfirmed(held, change.edits)).drafts]
    kept = [held for held in waiting if held.due > now][-_MOST_HELD:]
    sent = (held for held in waiting if not any(held is other for other in kept))
    alerts = [content_alert(held.fetch, draft) for held in sent for draft in held.drafts]
    return replace(change, held=kept), alerts


def tell(change: SiteChange, site: str) -> tuple[SiteChange, Notice]:
    """The notice of the edits that are confirmed and not yet told."""
    news = {key: e for key, e in change.edits.items() if e.is_confirmed and not e.is_told}
    pages = max(edit.pages for edit in news.values())
    elements = [_as_shared(edit.element, edit.pages) for edit in news.values() if edit.element]
    elements.sort(key=lambda element: -(element.matters or 0))
    id_, fault = record_id(site, change.fetched_at, *sorted(news)), change.fault
    where = f"On {pages:,} page{'s' * (pages != 1)} of {site}"
    if fault:
        summary = f"{where}: {wording.fault(fault.type, fault.rule, fault.detail)}"
        notice = Notice(id_, fault.type, site, change.fetched_at, summary, pages, change.urls)
        notice.rule, notice.team = fault.rule or None, fault.team
    else:
        summary = printable(f"{where}: {phrase(elements[0])}{more(len(elements) - 1)}")
        notice = Notice(
            id_, "site_change", site, change.fetched_at, summary, pages, change.urls, elements
        )
    notice.name, notice.tags = change.name, change.tags
    told = {key: replace(edit, element=None, is_told=True) for key, edit in news.items()}
    return replace(change, confirmed=0.0, edits=change.edits | told), notice


def without_page(change: SiteChange, page: bytes, url: str) -> SiteChange:
    return replace(
        change,
        urls=[other for other in change.urls if other != url],
        awaited=[other for other in change.awaited if other != page],
        reported=[other for other in change.reported if other != page],
        held=[held for held in change.held if held.fetch.url != url],
    )


def _counted(
    known: CountedEdit | None, edit: OutsideEdit, sharers: Mapping[int, list[bytes]]
) -> CountedEdit:
    if known is None:
        # Most edits are one page's own, so their text is kept only once a second page shows it.
        return CountedEdit(len(sharers[edit.key]), 1, is_fault=edit.element is None)
    element = None if known.is_told else known.element or edit.element
    return replace(known, pages=known.pages + 1, element=element)


def _wait_s(sighting: Sighting, edits: Mapping[int, CountedEdit], first_wait_s: float) -> float:
    """The first page waits briefly, and only if others share the place. The edit has then been
    told, so later pages can wait for a whole round of fetches."""
    round_s = min(max(1.25 * sighting.fetch_interval_s, FIRST_WAIT_S), _LONGEST_HOLD_S)

    def wait(edit: CountedEdit | None) -> float:
        if edit is None or edit.pages == 1:
            return first_wait_s if edit and edit.sharers else 0
        return round_s

    keys = (finding.key for draft in sighting.drafts for finding in draft.findings)
    return min((wait(edits.get(key)) for key in keys), default=0)


def _unconfirmed(held: HeldAlerts, edits: Mapping[int, CountedEdit]) -> HeldAlerts:
    drafts = []
    for draft in held.drafts:
        left = [f for f in draft.findings if not (f.key in edits and edits[f.key].is_confirmed)]
        drafts += [replace(draft, findings=left)] if left else []
    return replace(held, drafts=drafts)


def _as_shared(element: ElementChange, pages: int) -> ElementChange:
    """Without its context, which is that of one page."""
    evidence = [f"the same edit on {pages:,} pages", *element.evidence[:2]]
    return replace(element, evidence=evidence, context=None, element_id=None)
