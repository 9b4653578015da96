"""Taking a site's steps in a tab."""

import asyncio
from contextlib import suppress

from playwright.async_api import Error, Locator

from pagetide.fetching.browser.tab import Tab
from pagetide.fetching.http import Failed
from pagetide.fetching.logins.steps import LoginStep

_LOOK_S = 0.1
_ACTION_MS = 2000


async def find(tab: Tab, selector: str, is_secret: bool = False) -> Locator | None:
    """The first element that is shown, in any frame. Banners often have one of their own. For a
    secret, only the frames of the site's own hosts count."""
    for frame in tab.page.frames:
        if not frame.url or (is_secret and not tab.is_trusted(frame.url)):
            continue
        found = frame.locator(selector).filter(visible=True).first
        try:
            if await found.count():
                return found
        except Error as error:
            if "selector" in error.message.lower().partition("call log")[0]:
                raise Failed(f"“{selector:.100}” in --sites is no selector") from None
    return None


async def due_steps(tab: Tab) -> tuple[LoginStep, ...]:
    """All of them if the first that is not optional has its element, or else the optional ones
    that have theirs."""
    first = next((step for step in tab.site.steps if not step.is_optional), None)
    if first and await _element(tab, first):
        return tab.site.steps
    clicks = (step for step in tab.site.steps if step.is_optional and step.action == "click")
    return tuple([step for step in clicks if await _element(tab, step)])


async def take_steps(tab: Tab, steps: tuple[LoginStep, ...]) -> None:
    """Raises Failed. Playwright's own messages would show what was to be typed."""
    pauses_s = sum(step.pause_s for step in steps)
    for step in steps:
        await asyncio.sleep(step.pause_s)
        while step.selector and not await _has_taken(tab, step) and not step.is_optional:
            if tab.spent_s > tab.site.timeout_s + pauses_s:
                raise Failed(f"{_named(tab, step)} found nothing{await _elsewhere(tab, step)}")
            await asyncio.sleep(_LOOK_S)


async def _element(tab: Tab, step: LoginStep) -> Locator | None:
    return await find(tab, step.selector, is_secret=step.action == "fill")


async def _has_taken(tab: Tab, step: LoginStep) -> bool:
    if (element := await _element(tab, step)) is None:
        return False
    with suppress(Error):  # it is covered, disabled or gone
        if step.action == "fill":
            await element.fill(step.value, timeout=_ACTION_MS)
        elif step.action == "click":
            # A form must not be sent twice, so the click is tried first and then not given up.
            await element.click(timeout=_ACTION_MS, trial=True)
            await element.click(timeout=tab.site.timeout_s * 1000, no_wait_after=True)
        return True
    return False


def _named(tab: Tab, step: LoginStep) -> str:
    return f"step {tab.site.steps.index(step) + 1} of its site, {step!r},"


async def _elsewhere(tab: Tab, step: LoginStep) -> str:
    if not await find(tab, step.selector):
        return ""
    return " that it can use" if await _element(tab, step) else " on the site's own hosts"
