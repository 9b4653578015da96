"""Putting an alert together from its findings, most important first."""

from datetime import datetime
from math import exp
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest

from pagetide.alerts import wording
from pagetide.alerts.finding import Finding, rank
from pagetide.alerts.headlines import headline
from pagetide.alerts.summaries import printable
from pagetide.describe.items import MOST_FIELDS
from pagetide.model.records import Alert, AlertType, Change, ItemChange, Label, Notice
from pagetide.page.text import clip
from pagetide.rules.watches import WatchSettings

_HEALTH_SCORES: dict[AlertType, float] = {"failing": 0.7, "gone": 0.9, "recovered": 0.3}


class FetchReference(Struct, array_like=True, frozen=True):
    """The fetch that an alert is about. `id` is that of its change record."""

    id: str
    url: str
    fetched_at: datetime
    seq: int
    title: str | None
    label: Label | None
    name: str | None = None
    tags: tuple[str, ...] = ()
    meta: dict[str, Any] | None = None

    @classmethod
    def of(cls, change: Change, title: str | None, watch: WatchSettings) -> "FetchReference":
        title = title and clip(title, wording.LONGEST_TITLE)
        fetch = change.id, change.url, change.fetched_at, change.seq or 0
        return cls(*fetch, title, change.label, watch.name, watch.tags, change.meta)

    def notice(self, id_: str, type_: str, site: str, summary: str) -> Notice:
        """One about this page alone."""
        notice = Notice(id_, type_, site, self.fetched_at, printable(summary), 1, [self.url])
        notice.name, notice.tags = self.name, [*self.tags]
        return notice

    def alert(self, type_: AlertType, key: str, summary: str, score: float, reason: str) -> Alert:
        """`key` is that of the rule, whose name may be empty."""
        id_, (rule, _, team) = record_id(self.id, type_, key), key.partition("@")
        return Alert(
            id_,
            self.url,
            self.fetched_at,
            self.seq,
            type_,
            summary,
            score,
            reason,
            rule or None,
            self.title,
            team=team or None,
            name=self.name,
            tags=[*self.tags],
            meta=self.meta,
        )


class Draft(Struct, array_like=True, frozen=True):
    """A content alert that is still to be worded, for the rule with this key.

    `omitted` counts findings past the cap, and `unjudged` edits past the work budget."""

    rule: str
    findings: list[Finding]
    omitted: int = 0
    unjudged: int = 0
    items_omitted: int = 0


def record_id(*parts: str | int | datetime) -> str:
    return xxh3_128_hexdigest("\n".join(map(str, parts)).encode())


def health_alert(
    fetch: FetchReference, type_: AlertType, words: tuple[str, str], key: str
) -> Alert:
    """`words` are its summary and its reason."""
    return fetch.alert(type_, key, words[0], _HEALTH_SCORES[type_], words[1])


def content_alert(fetch: FetchReference, draft: Draft) -> Alert:
    """A draft with nothing in it is of a file that has no text."""
    if draft.unjudged and not draft.findings:
        summary, reason = (
            f"{draft.unjudged:,} changes that could not be judged one by one",
            wording.unjudged(draft.unjudged),
        )
        alert = fetch.alert("content", draft.rule, summary, 0.5, reason)
        alert.elements_omitted = draft.unjudged
        return alert
    if not draft.findings:
        reason = "Its bytes differ, and it has no text to compare."
        return fetch.alert("content", draft.rule, "The file changed", 0.5, reason)
    findings = sorted(draft.findings, key=lambda f: rank(f.tier, f.element.matters, f.importance))
    omitted = draft.omitted + draft.unjudged
    top, count = findings[0], len(findings) + omitted
    # Each further element adds a little.
    highest = max(finding.importance for finding in findings)
    score = highest + (1 - highest) * 0.5 * (1 - exp(-(count - 1) / 10))
    label = _label(findings, fetch.label)
    summary = headline(findings, omitted, draft.items_omitted, label)
    alert = fetch.alert("content", draft.rule, summary, round(score, 3), top.reason)
    alert.label, alert.elements_omitted = label, omitted
    if draft.unjudged:
        alert.reason += f" {wording.unjudged(draft.unjudged)}"
    alert.elements = [finding.element for finding in findings]
    alert.items, alert.items_omitted = _items(findings), draft.items_omitted
    return alert


def _label(findings: list[Finding], of_change: Label | None) -> Label | None:
    if all(finding.element.op == "moved" for finding in findings):
        return "reordered"
    return of_change or ("reverted" if all(finding.is_return for finding in findings) else None)


def _items(findings: list[Finding]) -> list[ItemChange]:
    """Each item once, with the changed fields of all its findings."""
    items: dict[int, ItemChange] = {}
    for item in (item for finding in findings for item in finding.items):
        known = items.setdefault(item.key, item)
        if known is not item and item.op == "changed":
            fields = [*known.fields, *item.fields]
            omitted = known.fields_omitted + item.fields_omitted + len(fields[MOST_FIELDS:])
            items[item.key] = replace(known, fields=fields[:MOST_FIELDS], fields_omitted=omitted)
    return list(items.values())
