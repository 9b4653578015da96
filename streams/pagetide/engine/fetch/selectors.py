"""Keeping what a page's selectors find up to date, and noticing when one stops finding anything."""

from msgspec.structs import replace
from xxhash import xxh32_intdigest

from pagetide.engine.fetch.baselines import FetchResult
from pagetide.engine.page import Page
from pagetide.engine.state.schema import CONTENT, Head
from pagetide.page.body import Body
from pagetide.sites.reports import RuleFault


def matching(page: Page, head: Head) -> set[str]:
    """The selectors that find something in the baseline."""
    return set(page.content().scopes) if page.selectors and head.baseline else set()


def with_scopes(
    page: Page, head: Head, body: Body, result: FetchResult, before: set[str]
) -> FetchResult:
    """After a good fetch. A class can be renamed with no visible change, and a rule can be new, so
    the selectors are run unless both the bytes and the selectors are as before."""
    selectors = xxh32_intdigest(repr(page.selectors).encode()) if page.selectors else 0
    is_same = head.selectors == selectors and result.comparison.kind == "unchanged"
    head.selectors = selectors
    if is_same or not page.selectors:
        return result
    content, scopes = page.content(), body.reader.scopes
    unmatched = [selector for selector in page.selectors if selector not in scopes]
    if (content.scopes, content.unmatched) != (scopes, unmatched):
        page.records.put(CONTENT, page.id, replace(content, scopes=scopes, unmatched=unmatched))
        head.content_seq = head.seq
    faults = [
        RuleFault("rule_unmatched", rule.name, rule.team, selector)
        for rule in page.rules
        for selector in rule.selector
        if selector in before and selector not in scopes
    ]
    return result._replace(faults=[*result.faults, *faults])
