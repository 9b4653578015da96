"""Storing feedback: a page's own marks, and those for all pages of a site."""

from contextlib import suppress

from msgspec.structs import replace

from pagetide.alerts.follow_ups import dismissed
from pagetide.engine.page import Page
from pagetide.engine.state.records import Records
from pagetide.engine.state.schema import (
    CONTENT,
    FOLLOW_UPS,
    HEAD,
    MARKS,
    SITE_MARKS,
    Content,
    page_id,
)
from pagetide.model.errors import BadInput
from pagetide.model.events import Feedback
from pagetide.model.profiles import GivenFeedback
from pagetide.model.urls import site_of
from pagetide.page.layout import Layout
from pagetide.rules.feedback import MOST_MARKS, FeedbackMark, new_mark
from pagetide.sites.reports import SiteReport


def apply_feedback(page: Page, feedback: Feedback) -> SiteReport | None:
    """Gives the report that tells all partitions, if the page's marks for its site have changed."""
    head, content = page.records.copy(HEAD, page.id), page.records.get(CONTENT, page.id)
    if head is None or content is None:
        raise BadInput("bad_field", "feedback needs a page that has been fetched")
    marks, layout = page.marks(head), Layout(content.snapshot)
    own = [mark for mark in marks if mark.team == feedback.team]
    if feedback.verdict == "withdrawn":
        withdrawn = _withdrawn(feedback, own, layout, content)
        kept = [mark for mark in marks if mark != withdrawn]
    else:
        new = new_mark(feedback, layout, content.history, content.inventory)
        kept = [mark for mark in marks if not (mark in own and _is_same(mark, new))] + [new]
    if len(kept) > MOST_MARKS:
        raise BadInput(
            "too_large", f"the page has {MOST_MARKS} marks; withdraw some, or use a rule"
        )
    if feedback.verdict == "noise" and head.follow_up_fetch:
        ids = {content.history.own[block] for block in new.blocks}
        pending = page.records.get(FOLLOW_UPS, page.id) or []
        page.store_follow_ups(head, dismissed(pending, ids, feedback.team))
    page.records.put(MARKS, page.id, kept or None)
    head.has_marks = bool(kept)
    page.records.put(HEAD, page.id, head)
    were, are = ([m for m in side if m.is_for_site] for side in (marks, kept))
    return None if were == are else site_marks_report(page.url, are)


def site_marks_report(url: str, marks: list[FeedbackMark]) -> SiteReport:
    return SiteReport(site_of(url), url, marks=[replace(mark, blocks=[]) for mark in marks])


def store_site_marks(records: Records, url: str, site: str, marks: list[FeedbackMark]) -> None:
    """In place of those that the page had given before. Past the cap the oldest go."""
    others = [mark for mark in records.get(SITE_MARKS, page_id(site)) or () if mark.url != url]
    ordered = sorted([*others, *marks], key=lambda mark: (mark.given_at, mark.url))
    records.put(SITE_MARKS, page_id(site), ordered[-MOST_MARKS:] or None)


def listed_feedback(marks: list[FeedbackMark], content: Content) -> list[GivenFeedback]:
    layout, ids = Layout(content.snapshot), content.history.own
    return [
        GivenFeedback(
            _path(mark, layout),
            mark.text,
            mark.verdict,
            mark.team,
            "site" if mark.is_for_site else "page",
            mark.given_at,
            bool(mark.blocks),
            (ids[mark.blocks[0]] or None) if len(mark.blocks) == 1 else None,
            mark.list_name or None,
            mark.field or None,
        )
        for mark in marks
    ]


def _is_same(first: FeedbackMark, second: FeedbackMark) -> bool:
    if first.list_name or second.list_name:
        return (first.list_name, first.field) == (second.list_name, second.field)
    return first.blocks == second.blocks and bool(first.blocks or first.text == second.text)


def _withdrawn(
    feedback: Feedback, marks: list[FeedbackMark], layout: Layout, content: Content
) -> FeedbackMark:
    """That on the element named, or else the one that is listed or was given with this path."""
    found = []
    with suppress(BadInput):
        named = new_mark(feedback, layout, content.history, content.inventory)
        found = [mark for mark in marks if _is_same(mark, named)]
    listed = feedback.list or "", feedback.field or ""
    marks = [mark for mark in marks if (mark.list_name, mark.field) == listed]
    found += [mark for mark in marks if feedback.list or _path(mark, layout) == feedback.path]
    found += [mark for mark in marks if mark.path == feedback.path]
    if not found:
        raise BadInput("bad_field", "there is no such feedback to withdraw")
    return found[0]


def _path(mark: FeedbackMark, layout: Layout) -> str:
    """Where the element is now, or where it was."""
    if not mark.blocks:
        return mark.path
    node = layout.common(layout.owner(mark.blocks[0]), layout.owner(mark.blocks[-1]))
    return layout.path(node) if node >= 0 else mark.path
