"""Telling that something which used to alert is now muted.

A page reports what it has learned to mute. Its site sends the notice, and remembers the slots that
are outside the content. The site's other pages then raise neither alerts nor notices for them.
"""

from msgspec import Struct

from pagetide.alerts.drafts import FetchReference, record_id
from pagetide.alerts.findings import Findings, JudgedEdit
from pagetide.alerts.named_items import alert_items
from pagetide.alerts.summaries import more, phrase
from pagetide.model.records import ElementChange, ItemChange, Notice

MOST_SLOTS = 256
_MOST_ELEMENTS = 20


class MutedElement(Struct, array_like=True, frozen=True):
    """`slot` is 0 unless other pages may share it. `items` has the item that the element is in,
    where a whole list or a field of one is muted."""

    slot: int
    element: ElementChange
    items: list[ItemChange] = []


class Muting(Struct, array_like=True, frozen=True):
    fetch: FetchReference
    elements: list[MutedElement]


def muted_elements(findings: Findings, silenced: list[JudgedEdit]) -> list[MutedElement]:
    found = []
    for item in silenced[:_MOST_ELEMENTS]:
        side, block = findings.difference.items_at(item.change.lead)
        is_listed = item.lesson.is_common and side.is_record(side.owners[block])
        items = alert_items(findings.items, item.change.edits, 0.0, 1) if is_listed else []
        found.append(MutedElement(findings.template_slot(item), findings.as_decided(item), items))
    return found


def notice_of(muting: Muting, site: str, known: list[int]) -> Notice | None:
    """`known` are the slots that the site has told of."""
    if not (news := [each for each in muting.elements if each.slot not in known]):
        return None
    fetch, first = muting.fetch, news[0].element
    where = f"the pages of {site}" if news[0].slot else fetch.url
    summary = f"Now muted on {where} ({first.noise}): {phrase(first)}{more(len(news) - 1)}"
    notice = fetch.notice(record_id(fetch.id, "element_muted"), "element_muted", site, summary)
    notice.elements = [each.element for each in news]
    notice.items = [item for each in news for item in each.items]
    return notice
