"""A figure's values over time, from the change records that name its element."""

import re
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from pagetide.dashboard.shapes import Figure
from pagetide.model.records import Op
from pagetide.model.times import to_datetime
from pagetide.page.items.names import is_id_name
from pagetide.values.figures import figure_of
from pagetide.values.numbers import is_figure, read_numbers
from pagetide.values.times import find_times

_NOT_LETTERS = re.compile(r"[\W\d_]+")


class _Element(Struct):
    path: str
    op: Op
    before: str | None
    after: str | None
    element_id: int | None = None
    aspect: str = "text"
    noise: str | None = None
    item: int | None = None
    field: str | None = None


class ChangeElements(Struct):
    """As much of a change record as is needed here."""

    fetched_at: datetime
    elements: list[_Element] = []


def figures_of(changes: Iterable[tuple[ChangeElements, float | None]]) -> list[Figure]:
    """`changes` come oldest first, each with the time of the good fetch before it."""
    texts: dict[int | str, list[tuple[datetime, str]]] = {}
    latest: dict[int | str, _Element] = {}
    for change, before_at in changes:
        for element in change.elements:
            before, after = element.before or "", element.after or ""
            if element.op == "changed" and before != after and _is_charted(element):
                # The first release's records have no ids.
                latest[key := element.element_id or element.path] = element
                first = [(to_datetime(before_at), before)] if before_at else []
                texts.setdefault(key, first).append((change.fetched_at, after))
    found = ((each, _values(texts[key], each.path[:1] in "$/")) for key, each in latest.items())
    return [
        Figure(each.path, each.element_id, values, each.item, each.field)
        for each, values in found
        if values
    ]


def _is_charted(element: _Element) -> bool:
    """A record's field must be a figure and no more, so that "3 gifts" has no chart."""
    text = element.after or ""
    if element.field is None:
        return is_figure(text)
    return not is_id_name(element.field) and figure_of(text.rpartition(": ")[2]) is not None


def _values(
    texts: list[tuple[datetime, str]], is_machine_written: bool
) -> list[tuple[datetime, float]]:
    """Of the texts that are worded like the latest: its price, or else its one number that varies.
    Dates and ages are no figures."""
    read = []
    for at, text in texts:
        for time in reversed(find_times(text.lower(), at.year)):
            if time.kind != "duration":
                text = f"{text[: time.start]} ; {text[time.stop :]}"
        numbers = read_numbers(text, is_machine_written=is_machine_written)
        prices = [number.value for number in numbers if number.currency]
        wording = None if prices else _NOT_LETTERS.sub("", text).removesuffix("s")
        read.append((at, wording, prices or [number.value for number in numbers]))
    _, wording, last = read[-1]
    alike = [(at, row) for at, words, row in read if (words, len(row)) == (wording, len(last))]
    varying = [n for n in range(len(last)) if len({row[n] for _, row in alike}) > 1]
    return [(at, row[varying[0]]) for at, row in alike] if len(varying) == 1 else []
