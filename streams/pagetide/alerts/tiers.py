"""Which edits may lead an alert.

An item that came or went is told before other edits that matter as much. A minor edit is held in
the alert, but never leads where there is any other.
"""

import re

from rapidfuzz import fuzz

from pagetide.alerts.finding import MINOR, ORDINARY, WHOLE
from pagetide.alerts.named_items import is_detail, is_whole
from pagetide.change.inventory import ItemDifference
from pagetide.judge.element_edits import ElementEdit
from pagetide.page.items.names import is_id_name
from pagetide.values.numbers import read_numbers
from pagetide.values.text_edits import without_values

_LONGEST_COUNT = 120
_LONGEST_PAGER_LINK = 12
_ALIKE_WORDING = 80
# A time in seconds or as ISO 8601, a coordinate, or a hash.
_TECHNICAL = re.compile(r"\d{10,}|\d{4}-\d\d-\d\dT[\d:.+Z-]+|-?\d+\.\d{5,}|[\da-f-]{16,}")


def tier_of(change: ElementEdit, items: ItemDifference, has_turnover: bool) -> int:
    """`has_turnover` says that items came or went at this fetch."""
    if _is_minor(change, items, has_turnover) or is_detail(items, change.edits):
        return MINOR
    return WHOLE if is_whole(items, change.edits) else ORDINARY


def _is_minor(change: ElementEdit, items: ItemDifference, has_turnover: bool) -> bool:
    if change.lead.op == "moved":
        return False
    found, _ = items.difference.items_at(change.lead)
    has_come = any(each.op != "changed" for each in items.by_edit.get(change.lead, ()))
    if found.layout.page.media in ("json", "xml") and not has_come:
        name, _, value = (change.after or change.before).partition(": ")
        if is_id_name(name) or _TECHNICAL.fullmatch(value):
            return True
    return (
        has_turnover
        and _has_place_of_count(change, items, has_come)
        and _may_be_a_count(change.before, change.after)
    )


def _has_place_of_count(change: ElementEdit, items: ItemDifference, has_come: bool) -> bool:
    """Whether it stands where a count of the items would."""
    found, block = items.difference.items_at(change.lead)
    # A filter such as "Kitchen (4)" is a record whose title has the count.
    item = found.owners[block]
    if not found.is_record(item) or len(found.fields(item)) == 1:
        return not has_come or not any(map(str.isalpha, found.title(item)))
    title = found.title_field(item)
    return change.lead.op == "changed" and title is not None and title.block == block


def _may_be_a_count(before: str, after: str) -> bool:
    """
    >>> [_may_be_a_count(*texts) for texts in (("1 job", "2 jobs"), ("", "Next"), ("$1", "$2"))]
    [True, True, False]
    """
    if max(len(before), len(after)) > (_LONGEST_COUNT if before and after else _LONGEST_PAGER_LINK):
        return False
    numbers = read_numbers(f"{before} ; {after}")
    if any(number.currency for number in numbers):
        return False
    if not (before and after):
        return True
    return bool(numbers) and (
        before in after
        or after in before
        or fuzz.ratio(without_values(before), without_values(after)) >= _ALIKE_WORDING
    )
