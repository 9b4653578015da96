"""Waiting until a page is drawn.

It has settled when two captures in a row show the same, with no request in between and none open.
A page that never does, such as one with a clock, is taken as it is after some patience. But one
that shows a sign of being half drawn is waited for until the site's timeout, and is then a failure.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from playwright.async_api import Error

from pagetide.fetching.browser.acting import find
from pagetide.fetching.browser.capture import DrawnPage, capture, script
from pagetide.fetching.browser.doubts import Doubts, Precedent
from pagetide.fetching.browser.tab import DEPTH, Tab
from pagetide.fetching.http import Failed
from pagetide.model.times import spell_duration

_PAUSE = {"turns": 4, "turnMs": 50, "depth": DEPTH}
# A page that is new, or has less than it had, must be still for longer, and gets more patience.
_STILL, _STILL_IN_DOUBT = 1, 6
# Shares of the site's timeout, and the most seconds.
_PATIENCE, _PATIENCE_IN_DOUBT = (1 / 6, 5.0), (1 / 2, 15.0)
_LOOK_S, _LOOKS = 0.02, 50
_BLANK = "it stayed blank"


class SettledPage(NamedTuple):
    capture: DrawnPage
    precedent: Precedent


async def settle(
    tab: Tab, last: Precedent | None, has_wall: Callable[[], Awaitable[bool]]
) -> SettledPage | None:
    """None if it shows what the site's steps are for. Raises Failed."""
    traffic, timeout_s = tab.traffic, tab.site.timeout_s
    previous, events, still = None, -1, 0
    while True:
        for _ in range(_LOOKS):
            if traffic.is_idle:
                break
            await asyncio.sleep(_LOOK_S)
        try:
            means_more = await tab.page.evaluate(script("pause"), _PAUSE)
            now = await capture(tab.page.main_frame)
            is_vouched = bool(tab.site.wait_for and await find(tab, tab.site.wait_for))
        except Error as error:
            if tab.page.is_closed() or tab.spent_s > timeout_s:
                raise Failed(f"it could not be read: {error.message:.100}") from None
            previous = None  # it is on its way to another document
            await asyncio.sleep(_LOOK_S * 10)
            continue
        is_same = previous is not None and now.shown == previous.shown
        is_growing = previous is None or now.lines > previous.lines
        is_quiet = is_same and traffic.events == events and traffic.is_idle
        still = still + 1 if is_quiet else 0
        previous, events = now, traffic.events

        is_in_doubt = last is None or now.lines < last.shown.lines
        share, most_s = _PATIENCE_IN_DOUBT if is_in_doubt else _PATIENCE
        is_late = tab.spent_s > min(share * timeout_s, most_s)
        if (is_quiet or is_late) and await has_wall():
            return None
        is_still = still >= (_STILL_IN_DOUBT if is_in_doubt else _STILL) and not means_more
        is_waiting = last is None and now.spinners > 0
        if not is_late and (not is_still or is_waiting):
            continue

        troubles = traffic.troubles
        reading = await asyncio.to_thread(getattr, now, "reading")
        doubts = Doubts(last, now.shown, traffic.finished, reading.is_slight, is_vouched)
        if traffic.status >= 400 or (reading.is_gate and not any(map(doubts.counts, troubles))):
            return SettledPage(now, doubts.precedent(troubles))
        counted = [each for each in troubles if doubts.counts(each)]
        if counted and counted[0].cause and (is_late or still >= _STILL_IN_DOUBT):
            raise Failed(str(counted[0]))
        signs = {
            str(counted[0]) if counted else "": bool(counted),
            _BLANK + "".join(f", and {each}" for each in troubles[:1]): reading.is_blank,
            f"it does not show “{tab.site.wait_for}”": bool(tab.site.wait_for) and not is_vouched,
            "it still says that it is loading (see wait_for)": doubts.is_spinning,
            "it is still growing (see wait_for)": is_growing and not is_vouched,
        }
        if (sign := next((text for text, holds in signs.items() if holds), None)) is None:
            return SettledPage(now, doubts.precedent(troubles))
        if tab.spent_s > timeout_s:
            raise Failed(f"it was not drawn in {spell_duration(timeout_s)}: {sign}")
