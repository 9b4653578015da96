"""A rule's cooldown: after an alert, later ones are gathered into one. None is dropped."""

from msgspec import Struct
from msgspec.structs import replace

from pagetide.model.records import Alert

# Rather than drop elements, a gathered alert that reaches this many goes out early.
MOST_GATHERED = 1000


class Cooldown(Struct, array_like=True, frozen=True):
    """It ends at `until` in the page's own time, or at `due` by the driver's clock if no fetch
    comes. So an old log replays as it would have run."""

    length_s: float
    until: float
    due: float
    held: Alert | None = None


def offer(
    cooldown: Cooldown | None, alert: Alert | None, length_s: float, at: float, now: float
) -> tuple[Cooldown | None, Alert | None]:
    """A fetch at `at`, with or without an alert. Gives the cooldown and the alert to send."""
    held = _gather(cooldown.held if cooldown else None, alert)
    if cooldown and at < cooldown.until and not (held and len(held.elements) >= MOST_GATHERED):
        return replace(cooldown, held=held), None
    return Cooldown(length_s, at + length_s, now + length_s) if held else None, held


def expire(cooldown: Cooldown, now: float) -> tuple[Cooldown | None, Alert | None]:
    if now < cooldown.due:
        return cooldown, None
    length_s = cooldown.length_s
    following = Cooldown(length_s, cooldown.until + length_s, now + length_s)
    return following if cooldown.held else None, cooldown.held


def _gather(held: Alert | None, alert: Alert | None) -> Alert | None:
    if held is None or alert is None:
        return held or alert
    count = held.gathered + 1
    return replace(
        alert,
        summary=f"{count} changes, the latest: {alert.summary}",
        score=max(held.score, alert.score),
        label=None,
        elements=alert.elements + held.elements,
        elements_omitted=held.elements_omitted + alert.elements_omitted,
        gathered=count,
        items=alert.items + held.items,
        items_omitted=held.items_omitted + alert.items_omitted,
    )
