"""Keeping a page's cooldowns, and the timers that end them when no fetch does."""

from math import ceil

from pagetide.alerts.cooldown import Cooldown, expire, offer
from pagetide.engine.page import Page
from pagetide.engine.state.records import Records
from pagetide.engine.state.schema import COOLDOWNS, ID_BYTES, TIMER, Head
from pagetide.model.records import Alert

_MOST_TIMERS = 1000


def pass_alerts(
    page: Page, head: Head, alerts: dict[str, Alert], at: float, now: float
) -> list[Alert]:
    """The alerts to send at this fetch: its own that need not wait, and those that have waited.
    `alerts` are by their rules' keys."""
    slow = {rule.key for rule in page.rules if rule.cooldown}
    sent = [alert for key, alert in alerts.items() if key not in slow]
    waiting = {key: alert for key, alert in alerts.items() if key in slow}
    if not waiting and not head.is_cooling:
        return sent
    old = page.records.get(COOLDOWNS, page.id) or {}
    lengths = {name: c.length_s for name, c in old.items()} | {
        r.key: r.cooldown for r in page.rules
    }
    new = {}
    for name in old | waiting:
        cooldown, alert = offer(old.get(name), waiting.get(name), lengths[name], at, now)
        if cooldown:
            new[name] = cooldown
        if alert:
            sent.append(alert)
    head.is_cooling = bool(new)
    store(page.records, page.id, old, new)
    return sent


def end_due(records: Records, now: float, *, end_all: bool = False) -> list[Alert]:
    """The alerts whose cooldowns have run out by the clock. Timers must have been committed."""
    sent: list[Alert] = []
    after = b""
    while timers := records.scan(TIMER, after, _MOST_TIMERS):
        for key, _ in timers:
            if not end_all and int.from_bytes(key[1:-ID_BYTES]) > now:
                return sent
            old = records.get(COOLDOWNS, id_ := key[-ID_BYTES:]) or {}
            new: dict[str, Cooldown] = {}
            for name, cooldown in old.items():
                following, alert = (None, cooldown.held) if end_all else expire(cooldown, now)
                new |= {name: following} if following else {}
                sent += [alert] if alert else []
            store(records, id_, old, new)
        after = timers[-1][0]
    return sent


def store(records: Records, id_: bytes, old: dict[str, Cooldown], new: dict[str, Cooldown]) -> None:
    if new == old:
        return
    records.put(COOLDOWNS, id_, new or None)
    were, are = (
        {TIMER + ceil(c.due).to_bytes(8) + id_ for c in side.values()} for side in (old, new)
    )
    for key in sorted(were ^ are):
        records.put_bytes(key, b"\0" if key in are else None)
