"""An archived fetch's way, and the end of a page's archive."""

from typing import Any, Literal

from msgspec.structs import replace

from pagetide.alerts.health import HealthState
from pagetide.audience.clicks import ClickShares
from pagetide.change.difference import Difference
from pagetide.change.match.edits import NONE
from pagetide.engine import clicks
from pagetide.engine.backfill import joining
from pagetide.engine.fetch import baselines, versions
from pagetide.engine.fetch.steps import apply_fetch
from pagetide.engine.page import Page
from pagetide.engine.state.encoding import RecordType
from pagetide.engine.state.schema import (
    CONTENT,
    CONTRIBUTION,
    DRIFT,
    FOLLOW_UPS,
    HEAD,
    PAST_RECORDS,
    TREND,
    URL,
    Head,
    PageContribution,
    past_id,
)
from pagetide.model.events import Fetch
from pagetide.model.records import Kind
from pagetide.model.urls import site_of
from pagetide.page.layout import Layout
from pagetide.rules.feedback import FeedbackMark
from pagetide.sites import template
from pagetide.sites.reports import SiteReport

# `known` is from a time that the page's history covers already.
ArchivedOutcome = Literal["archived", "archived_known"]
# The past's tracks are numbered this far above the page's, so that no two have one id.
_TRACK_IDS_APART = 1 << 20


def take_archived(page: Page, fetch: Fetch, now: float) -> ArchivedOutcome:
    """No fetch is taken twice, so an archive can be sent again. Nor is one taken that is newer than
    a live fetch: the next live one would then not tell of its changes."""
    records, at = page.records, fetch.fetched_at.timestamp()
    head = records.get(HEAD, page.id)
    if head and head.archived == head.seq and at > head.latest_at:
        _apply_quietly(page.without_rules(page.id), fetch, now)
        return "archived"
    past = page.without_rules(past_id(page.id))
    known = records.get(HEAD, past.id)
    if (head and at >= head.first_at) or (known and at <= known.latest_at):
        return "archived_known"
    if _apply_quietly(past, fetch, now) == "new":
        own, content = records.get(CONTENT, page.id), past.content()
        last_id = _TRACK_IDS_APART + (own.history.last_id if own else 0)
        history = replace(content.history, last_id=last_id)
        records.put(CONTENT, past.id, replace(content, history=history))
    if known is None:
        records.put(URL, past.id, None)
        records.put(URL, page.id, page.url)
        # By this it expires, should its archive never end.
        if records.get(CONTRIBUTION, page.id) is None:
            records.put(CONTRIBUTION, page.id, PageContribution(seen_at=int(now)))
    return "archived"


def end_archive(page: Page) -> SiteReport | None:
    """Join the past to the page. The report tells its site of a page that is new to it."""
    records, past = page.records, page.without_rules(past_id(page.id))
    if (earlier := records.copy(HEAD, past.id)) is None:
        return None
    head, report = records.copy(HEAD, page.id), None
    if head and head.first_at <= earlier.latest_at:
        pass  # a live fetch has come meanwhile that is as old as the archive
    elif head and head.baseline:
        if earlier.baseline:
            _join(page, head, past, earlier)
        records.put(HEAD, page.id, joining.heads(earlier, head, head))
    else:
        moved: tuple[RecordType[Any], ...] = (CONTENT, TREND, DRIFT)
        for kind in moved:
            records.put(kind, page.id, records.get(kind, past.id))
        records.put(HEAD, page.id, joining.heads(earlier, head, earlier) if head else earlier)
        if earlier.baseline and (snapshot := page.content().snapshot).media == "html":
            blocks = template.block_hashes(Layout(snapshot))
            report = SiteReport(site_of(page.url), page.url, earlier.latest_at, blocks)
    for kind in PAST_RECORDS:
        records.put(kind, past.id, None)
    return report


def _apply_quietly(page: Page, fetch: Fetch, now: float) -> Kind | None:
    """Nobody was told of it, so nothing is left to follow up, to recover from or to call muted."""
    change = apply_fetch(page, replace(fetch, watch=None), now).change
    head = page.records.get(HEAD, page.id)
    assert head is not None, "the fetch has staged it"
    head.archived, head.site_blocks = head.seq, 0
    head.health = HealthState(head.health.state, head.health.streak)
    page.store_follow_ups(head, [])
    if head.content_seq == head.seq:
        content = page.content()
        statistics = joining.untold(content.statistics)
        page.records.put(CONTENT, page.id, replace(content, statistics=statistics))
    return change.kind if change else None


def _join(page: Page, head: Head, past: Page, earlier: Head) -> None:
    """The page's first live version is not stored. So its latest stands in, as the next version of
    the past, and what has changed in it since is not counted a second time."""
    content, known = page.content(), past.content()
    trend, old_trend = page.trend(head), past.trend(earlier)
    assert trend is not None, "a page with a baseline has a trend"
    assert old_trend is not None, "and so has its past"
    difference = Difference(known.snapshot, content.snapshot, page.url, known.inventory.columns)
    shift, horizon_s = earlier.good_fetches, page.settings.horizon_s
    timing = baselines.timing_of(old_trend, trend.first_at, shift + 1, horizon_s)
    nothing = versions.UserConfiguration((), list[FeedbackMark](), [])
    audience = past.audience(old_trend, trend.first_at)
    version = versions.next_version(
        known, [], difference, {}, timing, page.model, audience, nothing, ClickShares()
    )

    born_at = content.history.born_at
    is_visible = difference.is_visible and (
        not trend.changed_at or any(e.new != NONE and not born_at[e.new] for e in difference.edits)
    )
    digests = {each.baseline.digest for each in (head, earlier) if each.baseline}
    # The fetch that was `new` is now one more that was compared.
    kind: Kind = "unchanged" if len(digests) == 1 else "invisible"
    kind = "visible" if is_visible else kind
    head.verdicts["new"] -= 1
    head.verdicts[kind] = head.verdicts.get(kind, 0) + 1
    old_trend.curve.restart()
    if is_visible:
        baselines.observe(past, old_trend, difference, trend.first_at, version.mattered)
    else:
        old_trend.observe(trend.first_at, horizon_s)

    joined, renamed = joining.contents(version.content, content, timing, known.history.tracks)
    page.records.put(CONTENT, page.id, joined)
    clicks.rename(page, renamed)
    page.records.put(TREND, page.id, trend.after(old_trend, horizon_s))
    pending = page.records.get(FOLLOW_UPS, page.id) or []
    page.store_follow_ups(head, [joining.follow_up(each, renamed, shift) for each in pending])
    head.quiet_at, head.content_seq = [], head.seq
    head.good_fetches += shift
    head.selectors_fetch += shift
