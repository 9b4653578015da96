"""Which two screenshots an alert is about, and where its elements are on them."""

from typing import NamedTuple

from pagetide.model.records import Alert, AlertElement
from pagetide.pictures.boxes import Box, Boxes
from pagetide.pictures.store import Pictures

# A gathered alert, or one on a change that was muted at first, goes back over several versions.
_MOST_EARLIER = 8
_MOST_ELEMENTS = 60
_ROUNDING_S = 0.001


class PicturedSide(NamedTuple):
    """`boxes` has one entry for each of the alert's first elements."""

    at: float
    boxes: list[Box | None]


def sides_of(pictures: Pictures, alert: Alert) -> tuple[PicturedSide, PicturedSide] | None:
    """Before and after. None where no screenshot shows the change, so that none misleads."""
    at, elements = alert.fetched_at.timestamp(), alert.elements[:_MOST_ELEMENTS]
    times = (
        [each for each in pictures.times(alert.url) if each <= at + _ROUNDING_S] if elements else []
    )
    if len(times) < 2:
        return None
    new = Boxes(pictures.markup(alert.url, times[-1]))
    after = PicturedSide(times[-1], [_after(new, element) for element in elements])
    if not any(after.boxes) and times[-1] < at - _ROUNDING_S:
        return None

    best, most = None, -1
    for earlier in times[-2 : -2 - _MOST_EARLIER : -1]:
        old = Boxes(pictures.markup(alert.url, earlier))
        side = PicturedSide(earlier, [_before(old, element) for element in elements])
        fits = sum(
            box is not None if element.op != "added" else not old.at(element.path, element.after)
            for element, box in zip(elements, side.boxes, strict=True)
        )
        # An error page lacks what was added too, and has little else in common with the page.
        score = 2 * fits + (2 * len(old.lines & new.lines) >= len(new.lines) - len(elements))
        if score > most:
            best, most = side, score
        if score > 2 * len(elements):
            break
    return (best, after) if best and any([*best.boxes, *after.boxes]) else None


def _after(boxes: Boxes, element: AlertElement) -> Box | None:
    is_shown = element.op != "removed" and not element.declared
    return boxes.find(element.path, element.after) if is_shown else None


def _before(boxes: Boxes, element: AlertElement) -> Box | None:
    is_shown = element.op != "added" and not element.declared
    return boxes.find(element.path, element.before) if is_shown else None
