"""A fetch's alerts that go out at once, and its report for the page's site."""

from msgspec.structs import replace
from xxhash import xxh32_intdigest

from pagetide.alerts import follow_ups, news, wording
from pagetide.alerts.drafts import Draft, FetchReference, content_alert, health_alert
from pagetide.change.rates.history import Moment
from pagetide.engine.fetch.baselines import FetchResult, store_content
from pagetide.engine.fetch.screening import Screened
from pagetide.engine.page import Page
from pagetide.engine.state.schema import CONTENT, FOLLOW_UPS, Head
from pagetide.judge import soft_errors
from pagetide.model.errors import BadInput
from pagetide.model.events import Fetch
from pagetide.model.profiles import Health
from pagetide.model.records import Alert, Change, Kind
from pagetide.model.urls import canonical_url, site_of
from pagetide.page.body import Body
from pagetide.rules import routing
from pagetide.rules.rule import rule_key
from pagetide.sites import template
from pagetide.sites.muting import Muting
from pagetide.sites.reports import OutsideEdit, Sighting, SiteReport
from pagetide.values.links import document_address

_HEALTH: dict[Kind, Health] = {"failed": "failing", "gone": "gone"}


def health_alerts(
    page: Page, head: Head, change: Change, screened: Screened, body: Body, error: str | None
) -> list[Alert]:
    # A partial fetch can't show that a block page is gone, so it is no recovery.
    if change.kind == "probe" and head.soft_error is not None:
        return []
    told, head.health = head.health.told, head.health.after(_HEALTH.get(change.kind, "ok"))
    if head.baseline is None and change.reason in ("redirect", "no_baseline") and not error:
        # An address that has only ever redirected is common in crawls, and is no failing page.
        head.health = replace(head.health, told=told)
    if screened.soft_error and change.kind != "failed":
        # A cut-down page is now accepted as it is. That gives a content alert, and no `recovered`.
        head.health = replace(head.health, told="ok")
        return []
    if (state := head.health.told) == told:
        return []
    content = page.records.get(CONTENT, page.id)
    baseline = content.snapshot if content else None
    shown = soft_errors.first_words(body.snapshot, baseline) if screened.soft_error else ""
    title, type_ = baseline.title if baseline else None, "recovered" if state == "ok" else state
    fetch, words = (
        FetchReference.of(change, title, page.watch),
        wording.health(type_, change, head.health.streak, shown, screened.sign, bool(baseline)),
    )
    # Each team that has a rule for the page must know that its changes can't be seen.
    keys = (rule_key("", team) for team in routing.by_team(page.rules))
    return [health_alert(fetch, type_, words, key) for key in keys]


def note_destination(head: Head, fetch: Fetch) -> str:
    """After a good fetch: a sentence, if its redirects end elsewhere than they did."""
    if not fetch.final_url:
        return ""
    try:
        final_url = canonical_url(fetch.final_url)
    except BadInput:
        return ""
    known, head.destination = (
        head.destination,
        xxh32_intdigest(document_address(final_url).encode()) or 1,
    )
    return "" if known in (0, head.destination) else wording.redirected(fetch.url, final_url)


def with_follow_ups(page: Page, head: Head, result: FetchResult, at: float) -> FetchResult:
    """`result`, with the muted changes that have now stayed long enough to be told."""
    if not 0 < head.follow_up_fetch <= head.good_fetches:
        return result
    now, pending = Moment(at, head.good_fetches), page.records.get(FOLLOW_UPS, page.id) or []
    content = page.content()
    ripe, waiting = follow_ups.due(pending, content.snapshot, now)
    if blocks := ripe and follow_ups.blocks_of(ripe, content.snapshot, content.history):
        store_content(page, head, replace(content, history=news.after_all(content.history, blocks)))
    page.store_follow_ups(head, waiting)
    drafts = {draft.rule: draft for draft in result.drafts}
    outside, previous_at = list(result.outside_edits), result.previous_at
    for entry in ripe:
        finding = follow_ups.finding(entry, now)
        for rule in entry.rules:
            draft = drafts.get(rule) or Draft(rule, [])
            drafts[rule] = replace(draft, findings=[*draft.findings, finding])
        if finding.key and len(outside) < template.MOST_EDITS:
            outside.append(OutsideEdit(finding.key, [], [template.ANY_PAGE], finding.element))
            previous_at = min(entry.previous_at, previous_at or at)
    return result._replace(
        drafts=[*drafts.values()], outside_edits=outside, previous_at=previous_at
    )


def content_alerts(
    page: Page, head: Head, change: Change, screened: Screened, result: FetchResult, redirect: str
) -> tuple[dict[str, Alert], SiteReport | None]:
    """The alerts, by their rules' keys. One with anything of the page's own in it does not wait for
    the site. Nor does that of a rule which always alerts, or has a cooldown.
    `redirect` is a sentence on where the page now ends, if that has changed."""
    at, blocks = change.fetched_at.timestamp(), _new_blocks(head, result)
    alerts: dict[str, Alert] = {}
    sightings: list[Sighting] = []
    muting = None
    if result.drafts or result.outside_edits or result.faults or result.muted:
        title = page.content().snapshot.title if head.baseline else None
        fetch, held = FetchReference.of(change, title, page.watch), []
        muting = Muting(fetch, result.muted) if result.muted else None
        urgent = {rule.key for rule in page.rules if rule.alert == "always" or rule.cooldown}
        for draft in result.drafts:
            keys = [finding.key for finding in draft.findings]
            has_more = draft.omitted or draft.unjudged
            may_wait = not (screened.soft_error or redirect or draft.rule in urgent or has_more)
            if result.outside_edits and keys and all(keys) and may_wait:
                held.append(draft)
            else:
                alert = alerts[draft.rule] = _alert(page, fetch, draft, screened)
                alert.reason = f"{redirect} {alert.reason}".strip()
        window = fetch, result.previous_at or at - head.pace_s, at, head.pace_s
        sightings += [Sighting(*window, result.outside_edits, held)] if result.outside_edits else []
        for fault in result.faults:
            edit = OutsideEdit(fault.key, [], [])
            sightings.append(Sighting(*window, [edit], [], fault))
    if blocks is None and not sightings and not muting:
        return alerts, None
    return alerts, SiteReport(site_of(page.url), page.url, at, blocks, sightings, muting=muting)


def _alert(page: Page, fetch: FetchReference, draft: Draft, screened: Screened) -> Alert:
    alert = content_alert(fetch, draft)
    snapshot = page.content().snapshot
    if not draft.findings and snapshot.media == "bytes" and snapshot.unread:
        alert.reason = wording.unread(snapshot.unread)
    if screened.soft_error:
        alert.reason = wording.persisted(screened.soft_error.fetches)
    return alert


def _new_blocks(head: Head, result: FetchResult) -> list[int] | None:
    """The hashes of the blocks outside the page's own content, unless its site has them."""
    if result.layout is None or result.layout.page.media != "html":
        return None
    blocks = template.block_hashes(result.layout)
    known, head.site_blocks = head.site_blocks, xxh32_intdigest(repr(blocks).encode()) or 1
    return None if known == head.site_blocks else blocks
