"""Keeping what a page's selectors find up to date, and noticing when one finds nothing."""

from msgspec.structs import replace
from xxhash import xxh32_intdigest

from pagetide.alerts.drafts import FetchReference
from pagetide.engine.fetch.baselines import FetchResult
from pagetide.engine.page import Page
from pagetide.engine.state.schema import CONTENT, Head
from pagetide.model.records import Change
from pagetide.page.body import Body
from pagetide.sites.reports import RuleFault, SiteReport, Tried


def matching(page: Page, head: Head) -> set[str]:
    """The selectors that find something in the baseline."""
    return set(page.content().scopes) if page.selectors and head.baseline else set()


def earlier(page: Page, head: Head) -> list[str] | None:
    """The selectors that the baseline was read with, if the rules have changed since."""
    if head.selectors == _hash(page.selectors):
        return None
    return [*page.content().scopes, *page.content().unmatched]


def with_scopes(
    page: Page, head: Head, body: Body, result: FetchResult, before: set[str]
) -> tuple[FetchResult, dict[RuleFault, bool]]:
    """After a good fetch. A class can be renamed with no visible change, and a rule can be new, so
    the selectors are run unless both the bytes and the selectors are as before.

    Also gives the selectors that have begun to match, and those that have had time to and don't."""
    is_new = head.selectors != (selectors := _hash(page.selectors))
    head.selectors = selectors
    if is_new:
        head.selectors_fetch = head.good_fetches
    is_due = head.good_fetches == head.selectors_fetch + 1
    if not is_new and (
        not page.selectors or (result.comparison.kind == "unchanged" and not is_due)
    ):
        return result, {}
    content, scopes = page.content(), body.reader.scopes
    unmatched = [selector for selector in page.selectors if selector not in scopes]
    if (content.scopes, content.unmatched) != (scopes, unmatched):
        page.records.put(CONTENT, page.id, replace(content, scopes=scopes, unmatched=unmatched))
        head.content_seq = head.seq
    faults, tried = list(result.faults), dict[RuleFault, bool]()
    # What a watch ignores may well come and go.
    for rule in (rule for rule in page.rules if rule.of_watch != "ignore"):
        for selector in rule.selector:
            name = "" if rule.of_watch == "only" else rule.name
            fault = RuleFault("rule_unmatched", name, rule.team, selector)
            if selector in body.reader.slow:
                is_known = selector in content.unmatched and not is_new
                faults += [] if is_known else [replace(fault, type="rule_too_slow")]
            elif not scopes.keys().isdisjoint(rule.selector if not name else [selector]):
                tried |= {fault: True} if is_new or selector not in before else {}
            elif selector in before:
                faults.append(fault)
            elif is_due:
                tried[fault] = False
    return result._replace(faults=faults), tried


def reports(page: Page, change: Change, tried: dict[RuleFault, bool]) -> list[SiteReport]:
    """A rule may cover many sites, so these go to a record of the selector's own. That of a watch
    is shared only by the pages of its section."""
    at, fetch = change.fetched_at.timestamp(), FetchReference.of(change, None, page.watch)
    own = {"", *(rule.name for rule in page.rules if rule.of_watch)}
    watch = f" {page.watch.section or page.url}"
    return [
        SiteReport(
            f"selector {fault.key}{watch * (fault.rule in own)}",
            change.url,
            at,
            tried=Tried(fetch, fault, has_matched),
        )
        for fault, has_matched in tried.items()
    ]


def _hash(selectors: list[str]) -> int:
    return xxh32_intdigest(repr(selectors).encode()) if selectors else 0
