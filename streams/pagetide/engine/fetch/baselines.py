"""Storing a good fetch: the page's baseline, its content and its trend."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace
from xxhash import xxh32_intdigest

from pagetide.alerts.drafts import Draft
from pagetide.alerts.findings import Findings
from pagetide.change.difference import Difference
from pagetide.change.inventory import ItemDifference
from pagetide.change.match.edits import Edit
from pagetide.change.measures.words import no_change
from pagetide.change.rates.curve import Drift
from pagetide.change.rates.history import Moment
from pagetide.change.rates.trend import Trend
from pagetide.describe.elements import comparison_of, with_measures
from pagetide.describe.items import item_changes
from pagetide.engine import clicks
from pagetide.engine.fetch import versions
from pagetide.engine.fetch.screening import Screened
from pagetide.engine.fetch.versions import UserConfiguration
from pagetide.engine.page import Page
from pagetide.engine.state.schema import (
    CONTENT,
    DRIFT,
    FOLLOW_UPS,
    MARKS,
    TREND,
    Baseline,
    Content,
    Head,
)
from pagetide.judge.element_edits import Timing
from pagetide.model.records import Comparison, ItemChange
from pagetide.page.body import Body, is_probed
from pagetide.page.layout import Layout
from pagetide.page.snapshot import Snapshot
from pagetide.rules import feedback
from pagetide.sites.muting import MutedElement
from pagetide.sites.reports import OutsideEdit, RuleFault

# The trend is rewritten after this many quiet fetches, rather than after each.
_MOST_QUIET = 12
# After so many visible changes in a row, a gate and a fingerprint are not worth taking.
_ALWAYS_CHANGING = 3


class FetchResult(NamedTuple):
    """`layout` is that of the page's content, if this fetch rewrote it. `previous_at` is the good
    fetch before this one, if it was compared with that."""

    comparison: Comparison
    title_end: int | None = None
    layout: Layout | None = None
    drafts: list[Draft] = []
    outside_edits: list[OutsideEdit] = []
    previous_at: float | None = None
    faults: list[RuleFault] = []
    # Only where they are emitted.
    items: list[ItemChange] = []
    muted: list[MutedElement] = []
    findings: Findings | None = None


def take(page: Page, head: Head, body: Body, screened: Screened, at: float) -> FetchResult:
    """Bring `head` and the page's other records up to date with a good fetch."""
    head.good_fetches += 1
    head.has_fooled_gate |= screened.gate == "wrong"
    baseline, difference = head.baseline, screened.difference
    if baseline is None:
        return _with_warning(_first(page, head, body, at), body.snapshot, None)
    if screened.kind == "visible" and difference:
        result = _visible(page, head, baseline, body, difference, at)
        return _with_warning(result, body.snapshot, difference.old.page)
    result = FetchResult(Comparison(kind="unchanged"))
    if difference:
        result = _same_text(page, head, body, difference)
    elif screened.kind == "invisible":
        result = _same_tree(head, baseline, body)
    head.visible_streak = 0
    head.quiet_at.append(at)
    if len(head.quiet_at) >= _MOST_QUIET:
        _take_trend(page, head)
    return result


def read_again(page: Page, head: Head, body: Body, result: FetchResult) -> FetchResult:
    """Make today's reading of the body that was just taken in the baseline. What differs between
    two readings of one body is no edit."""
    known = page.content()
    difference = Difference(known.snapshot, body.snapshot, page.url, known.inventory.columns)
    items = _carry_over(page, head, body, difference)
    if marks := page.marks(head):
        page.records.put(MARKS, page.id, feedback.follow(marks, [], difference, items, {})[0])
    if difference.old.page.shown_texts != body.snapshot.shown_texts:
        trend = _take_trend(page, head)
        trend.curve.restart()
        trend.vocabulary = len(body.snapshot.words.vocabulary)
    head.baseline = _baseline(head, body)
    # An item that this fetch has already told of keeps that record.
    told = {item.key for item in result.items}
    found = _emitted(page, items, lambda: dict.fromkeys(difference.edits, 0.0))
    found = [replace(item, op="present") if item.op == "added" else item for item in found]
    found = [item for item in found if item.key not in told and item.op != "changed"]
    result = result._replace(layout=difference.new, items=result.items + found)
    return _with_warning(result, body.snapshot, known.snapshot)


def _with_warning(result: FetchResult, new: Snapshot, old: Snapshot | None) -> FetchResult:
    """Once, when a document begins to be compared as text for want of better."""
    if new.media != "text" or not new.unread or (old and old.unread):
        return result
    return result._replace(faults=[*result.faults, RuleFault("read_as_text", "", None, new.unread)])


def probe(body: Body, baseline: Baseline | None) -> Comparison:
    title = body.reader.probe_title(baseline.encoding if baseline else None)
    if baseline is None or title is None:
        return Comparison(kind="probe")
    changed = _hash(title) != baseline.title
    return Comparison(kind="probe", title_changed=changed, title_4k_changed=changed)


def _first(page: Page, head: Head, body: Body, at: float) -> FetchResult:
    trend = Trend(at, at, int.from_bytes(page.id[:4]), len(body.snapshot.words.vocabulary))
    trend.observe(at, page.settings.horizon_s)
    page.records.put(TREND, page.id, trend)
    layout = Layout(body.snapshot)
    store_content(page, head, versions.first_content(layout, body.reader.scopes))
    head.baseline = _baseline(head, body)
    return FetchResult(Comparison(kind="new"), body.reader.title_end, layout)


def _same_tree(head: Head, baseline: Baseline, body: Body) -> FetchResult:
    # The title may have slipped past the first 4 KB, or back.
    reader = body.reader
    title_end = reader.title_end if baseline.title == _hash("") else reader.title_tag_end
    probed = baseline.title if is_probed(title_end) else _hash("")
    gate = 0 if head.has_fooled_gate else reader.gate
    head.baseline = replace(baseline, digest=body.digest, probed_title=probed, gate=gate)
    same = Comparison(
        kind="invisible", title_changed=False, title_4k_changed=False, body_changed=False
    )
    return FetchResult(with_measures(same, no_change(baseline.words or 0)), title_end)


def _same_text(page: Page, head: Head, body: Body, difference: Difference) -> FetchResult:
    old, new = difference.old.page, difference.new.page
    items = []
    if (old.parents, old.tags) != (new.parents, new.tags):
        items = _emitted(page, _carry_over(page, head, body, difference), dict)
    head.visible_streak = 0
    head.baseline = _baseline(head, body)
    return FetchResult(
        comparison_of(difference, [], 0, title_4k_changed=False), body.reader.title_end, items=items
    )


def _carry_over(page: Page, head: Head, body: Body, difference: Difference) -> ItemDifference:
    items = ItemDifference(page.content().inventory, difference, head.latest_at)
    store_content(page, head, versions.carried_over(page.content(), items, body.reader.scopes))
    return items


def _emitted(
    page: Page, items: ItemDifference, matters: Callable[[], dict[Edit, float]]
) -> list[ItemChange]:
    return item_changes(items, matters()) if "items" in page.settings.emit else []


def _visible(
    page: Page, head: Head, baseline: Baseline, body: Body, difference: Difference, at: float
) -> FetchResult:
    trend = _take_trend(page, head)
    timing = timing_of(trend, at, head.good_fetches, page.settings.horizon_s)
    pending = (page.records.get(FOLLOW_UPS, page.id) or []) if head.follow_up_fetch else []
    version = versions.next_version(
        page.content(),
        pending,
        difference,
        body.reader.scopes,
        timing,
        page.model,
        page.audience(trend, at),
        UserConfiguration(page.rules, page.marks(head), page.site_marks()),
        clicks.settle(page, head),
    )
    if head.has_marks:
        page.records.put(MARKS, page.id, version.marks)
    store_content(page, head, version.content)
    page.store_follow_ups(head, version.pending)
    observe(page, trend, difference, at, version.mattered)
    head.visible_streak = min(head.visible_streak + 1, _ALWAYS_CHANGING)
    head.baseline = _baseline(head, body)
    comparison = version.comparison
    is_probed_anew = head.baseline.probed_title != baseline.probed_title
    comparison.title_4k_changed = difference.title_changed and is_probed_anew
    return FetchResult(
        comparison,
        body.reader.title_end,
        difference.new,
        version.drafts,
        version.outside_edits,
        timing.previous_at,
        [RuleFault("rule_too_slow", r.name, r.team, r.text.source) for r in version.slow if r.text],
        _emitted(page, version.items, version.findings.matters),
        version.muted,
        version.findings,
    )


def timing_of(trend: Trend, at: float, good_fetches: int, horizon_s: float) -> Timing:
    interval_s = trend.fetch_interval_s or at - trend.last_at
    return Timing(Moment(at, good_fetches), trend.last_at, trend.first_at, interval_s, horizon_s)


def observe(page: Page, trend: Trend, difference: Difference, at: float, mattered: bool) -> None:
    measures = difference.measures
    changed = measures is None or measures.words.added + measures.words.removed > 0
    trend.visible_at = at
    if changed:
        trend.summary.add(at, measures.dice if measures else None)
        old, new = (side.page.words.vocabulary for side in (difference.old, difference.new))
        drift = page.records.get(DRIFT, page.id) or Drift()
        page.records.put(DRIFT, page.id, trend.curve.change(drift, old, new))
        trend.vocabulary = len(new)
    trend.observe(at, page.settings.horizon_s, changed=changed, mattered=mattered)


def _take_trend(page: Page, head: Head) -> Trend:
    """The trend, told of the quiet fetches so far and staged for writing."""
    trend = page.trend(head)
    assert trend is not None, "a page with a baseline has a trend"
    head.quiet_at = []
    page.records.put(TREND, page.id, trend)
    return trend


def store_content(page: Page, head: Head, content: Content) -> None:
    page.records.put(CONTENT, page.id, content)
    head.content_seq = head.seq


def _baseline(head: Head, body: Body) -> Baseline:
    page, is_restless = body.snapshot, head.visible_streak >= _ALWAYS_CHANGING
    return Baseline(
        body.digest,
        0 if is_restless else body.reader.fingerprint,
        body.parser,
        None if page.media == "bytes" else len(page.words.ids),
        _hash(page.title or ""),
        _hash(page.title if page.title and is_probed(body.reader.title_end) else ""),
        body.reader.encoding,
        body.is_closed,
        0 if is_restless or head.has_fooled_gate else body.reader.gate,
    )


def _hash(title: str) -> int:
    return xxh32_intdigest(title.encode())
