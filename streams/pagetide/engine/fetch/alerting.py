"""What a fetch has to tell: alerts that go out at once, and a report for the page's site."""

from msgspec.structs import replace
from xxhash import xxh32_intdigest

from pagetide.alerts import follow_ups, wording
from pagetide.alerts.drafts import Draft, Occasion, content_alert, health_alert
from pagetide.change.rates.history import Moment
from pagetide.engine.fetch.baselines import Taken
from pagetide.engine.fetch.screening import Screened
from pagetide.engine.page import Page
from pagetide.engine.state.schema import CONTENT, UNTOLD, Head
from pagetide.judge import soft_errors
from pagetide.model.profiles import Health
from pagetide.model.records import Alert, Change, Kind
from pagetide.page.body import Body
from pagetide.rules import routing
from pagetide.rules.rule import rule_key
from pagetide.sites import template
from pagetide.sites.reports import OutsideEdit, Sighting, SiteReport

_HEALTH: dict[Kind, Health] = {"failed": "failing", "gone": "gone"}


def health_alerts(
    page: Page, head: Head, change: Change, screened: Screened, body: Body, error: str | None
) -> list[Alert]:
    # The first bytes of a wall look like any others.
    if change.kind == "probe" and head.soft_error is not None:
        return []
    told, head.pulse = head.pulse.told, head.pulse.after(_HEALTH.get(change.kind, "ok"))
    if head.baseline is None and change.reason in ("redirect", "no_baseline") and not error:
        # A crawl is full of addresses that only lead elsewhere. They never worked as pages.
        head.pulse = replace(head.pulse, told=told)
    if screened.soft_error and change.kind != "failed":
        # It has only stayed as it was, which is no recovery. Its content alert says so.
        head.pulse = replace(head.pulse, told="ok")
        return []
    if (state := head.pulse.told) == told:
        return []
    content = page.records.get(CONTENT, page.id)
    baseline = content.snapshot if content else None
    shown = soft_errors.first_words(body.snapshot, baseline) if screened.soft_error else ""
    title, type_ = baseline.title if baseline else None, "recovered" if state == "ok" else state
    occasion, words = (
        Occasion.of(change, title),
        wording.health(type_, change, head.pulse.streak, shown, error),
    )
    # Each team that has a rule for the page must know that its changes can't be seen.
    keys = (rule_key("", team) for team in routing.by_team(page.rules))
    return [health_alert(occasion, type_, words, key) for key in keys]


def with_follow_ups(page: Page, head: Head, taken: Taken, at: float) -> Taken:
    """`taken`, with the muted changes that have now stayed long enough to be told."""
    if not 0 < head.follow_up_fetch <= head.good_fetches:
        return taken
    now, untold = Moment(at, head.good_fetches), page.records.get(UNTOLD, page.id) or []
    ripe, waiting = follow_ups.due(untold, page.content().snapshot, now)
    page.store_untold(head, waiting)
    drafts = {draft.rule: draft for draft in taken.drafts}
    outside, previous_at = list(taken.outside_edits), taken.previous_at
    for entry in ripe:
        finding = follow_ups.finding(entry, now)
        for rule in entry.rules:
            draft = drafts.get(rule) or Draft(rule, [])
            drafts[rule] = replace(draft, findings=[*draft.findings, finding])
        if finding.key and len(outside) < template.MOST_EDITS:
            outside.append(OutsideEdit(finding.key, [], [template.ANY_PAGE], finding.element))
            previous_at = min(entry.previous_at, previous_at or at)
    return taken._replace(drafts=[*drafts.values()], outside_edits=outside, previous_at=previous_at)


def content_alerts(
    page: Page, head: Head, change: Change, screened: Screened, taken: Taken
) -> tuple[dict[str, Alert], SiteReport | None]:
    """The alerts, by their rules' keys. One with anything of the page's own in it does not wait for
    the site. Nor does that of a rule which always alerts, or has a cooldown."""
    at, blocks = change.fetched_at.timestamp(), _new_blocks(head, taken)
    alerts: dict[str, Alert] = {}
    sightings: list[Sighting] = []
    if taken.drafts or taken.outside_edits or taken.faults:
        occasion, held = Occasion.of(change, page.content().snapshot.title), []
        urgent = {rule.key for rule in page.rules if rule.alert == "always" or rule.cooldown}
        for draft in taken.drafts:
            keys = [finding.key for finding in draft.findings]
            has_more = draft.omitted or draft.unjudged
            may_wait = not (screened.soft_error or draft.rule in urgent or has_more)
            if taken.outside_edits and keys and all(keys) and may_wait:
                held.append(draft)
            else:
                alerts[draft.rule] = _alert(page, occasion, draft, screened)
        window = occasion, taken.previous_at or at - head.pace_s, at, head.pace_s
        sightings += [Sighting(*window, taken.outside_edits, held)] if taken.outside_edits else []
        for fault in taken.faults:
            edit = OutsideEdit(fault.key, [], [])
            sightings.append(Sighting(*window, [edit], [], fault))
    if blocks is None and not sightings:
        return alerts, None
    return alerts, SiteReport(template.site_of(page.url), page.url, at, blocks, sightings)


def _alert(page: Page, occasion: Occasion, draft: Draft, screened: Screened) -> Alert:
    alert = content_alert(occasion, draft)
    if not draft.findings and (unread := page.content().snapshot.unread):
        alert.reason = wording.unread(unread)
    if screened.soft_error:
        alert.reason = wording.persisted(screened.soft_error.fetches)
    return alert


def _new_blocks(head: Head, taken: Taken) -> list[int] | None:
    """The hashes of the blocks outside the page's own content, unless its site has them."""
    if taken.layout is None or taken.layout.page.media != "html":
        return None
    blocks = template.block_hashes(taken.layout)
    known, head.site_blocks = head.site_blocks, xxh32_intdigest(repr(blocks).encode()) or 1
    return None if known == head.site_blocks else blocks
