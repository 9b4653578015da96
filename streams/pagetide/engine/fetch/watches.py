"""Keeping a page's watch settings, and telling when it comes into its section or leaves it."""

from pagetide.alerts import wording
from pagetide.alerts.drafts import FetchReference, record_id
from pagetide.engine.page import Page
from pagetide.engine.state.schema import WATCH, Head
from pagetide.model.events import Fetch
from pagetide.model.records import Alert, Change, ElementChange, Notice
from pagetide.model.urls import site_of
from pagetide.page.layout import Layout
from pagetide.page.snapshot import BODY
from pagetide.page.text import clip
from pagetide.rules.watches import settings_of, stored_form
from pagetide.sites.reports import RuleFault

# Characters.
_FIRST_WORDS = 200


def take_settings(page: Page, head: Head, fetch: Fetch) -> list[RuleFault]:
    """Call it before the page's rules are asked for. Gives a mistake that is new in them."""
    known = page.stored_watch(head)
    stored = known if fetch.watch is None else stored_form(fetch.watch)
    page.watch = settings_of(stored)
    if stored == known:
        return []
    page.records.put(WATCH, page.id, stored or None)
    head.has_watch = bool(stored)
    problem = page.watch.problem
    is_new = problem and problem != settings_of(known).problem
    return [RuleFault("watch_invalid", "", None, problem)] if is_new else []


def section_news(
    page: Page, head: Head, change: Change, alerts: list[Alert]
) -> tuple[list[Alert], list[Notice]]:
    """A notice if the page has come or gone, and its health alerts without those that say so."""
    watch, was = page.watch, head.is_in_section
    if not watch.section or not head.baseline:
        return alerts, []
    is_gone = head.health.told == "gone" or (head.health.told == "failing" and was is False)
    is_in = head.is_in_section = not (watch.removed or is_gone)
    if is_in == was or (was is None and not (is_in and watch.added)):
        return alerts, []
    layout, type_ = Layout(page.content().snapshot), "page_added" if is_in else "page_removed"
    fetch, words = FetchReference.of(change, layout.page.title, watch), _first_words(layout)
    summary = wording.page_news(is_in, fetch.title or page.url, words)
    notice = fetch.notice(record_id(change.id, type_), type_, site_of(page.url), summary)
    sides = (None, words) if is_in else (words, None)
    notice.elements = [ElementChange(layout.path(BODY), "added" if is_in else "removed", *sides)]
    notice.title = fetch.title
    return [alert for alert in alerts if alert.team or alert.type == "failing"], [notice]


def _first_words(layout: Layout) -> str:
    """Of its own content, after any heading that its title has too."""
    page, words = layout.page, ""
    for block in layout.content:
        if len(words) > _FIRST_WORDS:
            break
        if words or page.texts[block] not in (page.title or ""):
            words = f"{words} {page.texts[block][: _FIRST_WORDS + 1]}".strip()
    return clip(words, _FIRST_WORDS)
