"""A fetch's way through its page, from top to bottom."""

from typing import NamedTuple

from msgspec.structs import asdict, replace
from xxhash import xxh3_64_intdigest

from pagetide.alerts import wording
from pagetide.alerts.drafts import record_id
from pagetide.engine.fetch import alerting, baselines, cooldowns, passages, selectors, watches
from pagetide.engine.fetch.baselines import FetchResult
from pagetide.engine.fetch.item_records import item_records
from pagetide.engine.fetch.screening import GateOutcome, Screened, screen
from pagetide.engine.page import Page
from pagetide.engine.state.schema import HEAD, URL, Head
from pagetide.model.events import Fetch
from pagetide.model.passages import DeletedPassage, Passage
from pagetide.model.records import Alert, Change, Comparison, ItemRecord, Notice
from pagetide.page.body import Body
from pagetide.page.media import format_of
from pagetide.sites.reports import RuleFault, SiteReport

_PACES_KEPT = 16
_FRESH_S, _INSTANT_S = 600, 0.001


class FetchOutput(NamedTuple):
    """A copy of the page's latest fetch has no change record."""

    change: Change | None = None
    alerts: list[Alert] = []
    reports: list[SiteReport] = []
    items: list[ItemRecord] = []
    gate: GateOutcome | None = None
    notices: list[Notice] = []
    passages: list[Passage | DeletedPassage] = []


def apply_fetch(page: Page, fetch: Fetch, now: float) -> FetchOutput:
    at = fetch.fetched_at.timestamp()
    body = Body(fetch.body, fetch.content_type)
    digest = xxh3_64_intdigest(b"%d %d %d" % (fetch.status, fetch.truncated, body.digest))
    head = page.records.copy(HEAD, page.id) or Head(at)

    # 1. A late fetch changes nothing, and a copy is only counted. But a fetch of this very moment
    # is not late because a clock that was ahead has dated the last one in the future.
    if now - _FRESH_S <= at <= now + 1 < head.latest_at:
        at = head.latest_at + _INSTANT_S
    if at < head.latest_at:
        return FetchOutput(
            _record(fetch, digest, head, Screened("late"), FetchResult(Comparison(kind="late")))
        )
    page.records.put(HEAD, page.id, head)
    if (at, digest) == (head.latest_at, head.latest_digest):
        head.verdicts["copy"] = head.verdicts.get("copy", 0) + 1
        return FetchOutput()
    if not head.seq:
        page.records.put(URL, page.id, page.url)
    _count_arrival(head, fetch, at, digest)
    mistakes = watches.take_settings(page, head, fetch)
    body.select(page.selectors)

    # 2. Read it, only as far as it takes to tell what it is, and in the way its baseline was read.
    # A served page and a rendered one can't be compared, so after a switch it is read as a first.
    is_other_form = _is_other_form(head, fetch)
    is_switched = is_other_form and _holds_html(page, head)
    comparable = body
    if head.baseline and not is_switched:
        comparable = body.as_read_by(head.baseline.parser, selectors.earlier(page, head))
    as_it_is = any(rule.alert == "always" and not rule.has_condition for rule in page.rules)
    known = replace(head, baseline=None) if is_switched else head
    screened = screen(fetch, comparable, known, page.content, body, as_it_is)

    # 3. Take in a good one. A new version goes through the stages in versions.py.
    redirect, tried = "", dict[RuleFault, bool]()
    if screened.kind in ("failed", "gone"):
        result = FetchResult(Comparison(kind=screened.kind))
        head.soft_error = screened.soft_error or head.soft_error
    elif screened.kind == "probe":
        result = FetchResult(baselines.probe(comparable, head.baseline))
    else:
        before = selectors.matching(page, head)
        taken = Screened("unchanged") if is_switched else screened
        result = baselines.take(page, head, comparable, taken, at)
        result = alerting.with_follow_ups(page, head, result, at)
        head.soft_error = None
        # After a 304 the content is still what an earlier fetch brought.
        head.is_authenticated = fetch.authenticated or (
            fetch.status == 304 and head.is_authenticated
        )
        if fetch.status != 304:
            if is_switched:
                result = result._replace(comparison=Comparison(kind="invisible"))
            if comparable is not body or is_switched:
                result = baselines.read_again(page, head, body, result)
            head.is_rendered ^= is_other_form
            result, tried = selectors.with_scopes(page, head, body, result, before)
        redirect = alerting.note_destination(head, fetch)
    change = _record(fetch, digest, head, screened, result)
    if change.kind == "failed":
        change.cause = wording.cause(change, fetch.error, screened.sign)
    head.cause = head.cause if change.kind == "probe" and head.soft_error else change.cause
    _count_verdict(head, change)

    # 4. Tell of it.
    result = result._replace(faults=[*result.faults, *mistakes]) if mistakes else result
    content_alerts, report = alerting.content_alerts(page, head, change, screened, result, redirect)
    alerts = alerting.health_alerts(page, head, change, screened, comparable, fetch.error)
    alerts, notices = watches.section_news(page, head, change, alerts)
    alerts += cooldowns.pass_alerts(page, head, content_alerts, at, now)
    is_good = screened.kind not in ("failed", "gone", "probe")
    items = item_records(page, head, change, result.items) if is_good else []
    reports = [*filter(None, [report]), *selectors.reports(page, change, tried)]
    rewritten = passages.passage_records(page, head, change, result.findings) if is_good else []
    if change.kind == "gone":
        rewritten = passages.erase(page.records, page.id, page.url, change.fetched_at)
        head.passage_size = 0
    return FetchOutput(change, alerts, reports, items, screened.gate, notices, rewritten)


def _is_other_form(head: Head, fetch: Fetch) -> bool:
    """Only HTML has two. Any other body is compared as ever, whichever form the baseline has."""
    if fetch.rendered == head.is_rendered or fetch.status == 304:
        return False
    return format_of(fetch.content_type, fetch.body) in ("html", "xhtml")


def _holds_html(page: Page, head: Head) -> bool:
    """A shell may have been read as the JSON in its scripts."""
    return head.baseline is not None and page.content().snapshot.media in ("html", "json")


def _count_arrival(head: Head, fetch: Fetch, at: float, digest: int) -> None:
    if head.seq and not fetch.truncated:
        head.paces = min(head.paces + 1, _PACES_KEPT)
        head.pace_s += (at - head.latest_at - head.pace_s) / head.paces
    head.seq, head.latest_at, head.latest_digest = head.seq + 1, at, digest
    head.category = fetch.category or head.category


def _count_verdict(head: Head, change: Change) -> None:
    head.verdicts[change.kind] = head.verdicts.get(change.kind, 0) + 1
    if change.body_changed:
        head.body_changes += 1
        head.revealed += bool(change.title_4k_changed)


def _record(
    fetch: Fetch, digest: int, head: Head, screened: Screened, result: FetchResult
) -> Change:
    return Change(
        record_id(fetch.url, fetch.fetched_at, digest),
        fetch.url,
        fetch.fetched_at,
        None if screened.kind == "late" else head.record_seq,
        fetch.status,
        screened.reason,
        fetch.category or head.category,
        result.title_end,
        meta=fetch.meta,
        **asdict(result.comparison),
    )
