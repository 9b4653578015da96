"""Putting an alert together from its findings, most important first."""

from datetime import datetime
from math import exp

from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from pagetide.alerts import wording
from pagetide.alerts.summaries import summary_of
from pagetide.model.records import Alert, AlertElement, AlertType, Change, Label
from pagetide.page.text import clip

_HEALTH_SCORES: dict[AlertType, float] = {"failing": 0.7, "gone": 0.9, "recovered": 0.3}


class FetchReference(Struct, array_like=True, frozen=True):
    """The fetch that an alert is about. `id` is that of its change record."""

    id: str
    url: str
    fetched_at: datetime
    seq: int
    title: str | None
    label: Label | None

    @classmethod
    def of(cls, change: Change, title: str | None) -> "FetchReference":
        title = title and clip(title, wording.LONGEST_TITLE)
        return cls(change.id, change.url, change.fetched_at, change.seq or 0, title, change.label)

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
        )


class Finding(Struct, array_like=True, frozen=True):
    """One element to alert on. `key` names the edit if it is outside the page's own content, where
    other pages may show it too. It is 0 inside. `names_context` is false where the
    element's context would add nothing to a summary."""

    element: AlertElement
    importance: float
    reason: str
    is_return: bool = False
    key: int = 0
    names_context: bool = True
    # The figures of a condition that it meets.
    note: str = ""


class Draft(Struct, array_like=True, frozen=True):
    """A content alert that is still to be worded, for the rule with this key.

    `omitted` counts findings past the cap, and `unjudged` edits past the work budget."""

    rule: str
    findings: list[Finding]
    omitted: int = 0
    unjudged: int = 0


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
    findings = sorted(draft.findings, key=lambda finding: -finding.importance)
    omitted = draft.omitted + draft.unjudged
    top, count = findings[0], len(findings) + omitted
    # Each further element adds a little.
    score = top.importance + (1 - top.importance) * 0.5 * (1 - exp(-(count - 1) / 10))
    label = _label(findings, fetch.label)
    summary = summary_of(top.element, count, label, with_context=top.names_context, note=top.note)
    alert = fetch.alert("content", draft.rule, summary, round(score, 3), top.reason)
    alert.label, alert.elements_omitted = label, omitted
    if draft.unjudged:
        alert.reason += f" {wording.unjudged(draft.unjudged)}"
    alert.elements = [finding.element for finding in findings]
    return alert


def _label(findings: list[Finding], of_change: Label | None) -> Label | None:
    if all(finding.element.op == "moved" for finding in findings):
        return "reordered"
    arrivals = [finding.is_return for finding in findings if finding.element.op != "removed"]
    return of_change or ("reverted" if arrivals and all(arrivals) else None)
