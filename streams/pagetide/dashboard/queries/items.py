"""A page's items, from its outline, each with its history from the change records."""

import re
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import asdict

from pagetide.dashboard.queries.figures import ChangeElements, figures_of
from pagetide.dashboard.shapes import Figure, ItemEvent, PageItem
from pagetide.model.profiles import Outline

_MOST_EVENTS = 20


def page_items(
    outline: Outline, changes: Sequence[tuple[ChangeElements, float | None]], words: str
) -> list[PageItem]:
    """Those whose titles have the words: the last to change first, and the rest in page order."""
    events, figures = (
        defaultdict[int | None, list[ItemEvent]](list),
        defaultdict[int | None, list[Figure]](list),
    )
    for change, _ in reversed(changes):
        for each in change.elements:
            if each.item and each.op != "moved":
                field = each.field if each.aspect == "text" else each.aspect
                event = ItemEvent(
                    change.fetched_at, each.op, field, each.before, each.after, each.noise
                )
                events[each.item].append(event)
    for figure in figures_of(changes):
        figures[figure.item].append(figure)
    fields = defaultdict[int | None, dict[str, str]](dict)
    for block in outline.blocks:
        if block.field:
            fields[block.item][block.field] = _value(block.field, block.text)
    wanted = words.casefold().split()
    items = [
        PageItem(
            **asdict(item),
            fields=fields[item.key],
            changes=len(events[item.key]),
            history=events[item.key][:_MOST_EVENTS],
            figures=figures[item.key],
        )
        for item in outline.items
        if all(word in item.title.casefold() for word in wanted)
    ]
    return sorted(items, key=lambda item: -_last_change(item, events[item.key]))


def _value(name: str, text: str) -> str:
    """A block's text may begin with its label or its keys."""
    return re.split(f"{re.escape(name.partition(' #')[0])} ?(?:: |：)", text, maxsplit=1)[-1]


def _last_change(item: PageItem, events: list[ItemEvent]) -> float:
    at = next((event.fetched_at for event in events if event.noise is None), item.since)
    return at.timestamp() if at else 0
