"""Which browser to use, and within what bounds."""

import shutil
from importlib.util import find_spec
from typing import NamedTuple
from urllib.parse import urlsplit

from pagetide.fetching.http import Failed
from pagetide.model.limits import MIB

HOW_TO_GET_ONE = (
    "install Chromium, and pagetide with its extra [browser]; or give --browser (docs/browser.md)"
)
_SCHEMES = ("http", "https", "ws", "wss")
_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)


class NoBrowser(Failed):
    """There is none, or it does not start."""


class BrowserOptions(NamedTuple):
    """`where` is an executable or an address. `pages` may be open at a time, and a process that
    draws one may have `memory` bytes."""

    where: str | None = None
    has_sandbox: bool = True
    pages: int = 4
    memory: int = 1024 * MIB

    @property
    def is_remote(self) -> bool:
        return "://" in (self.where or "")


def has_playwright() -> bool:
    return find_spec("playwright") is not None


def system_browser() -> str | None:
    return next(filter(None, map(shutil.which, _PROGRAMS)), None)


def checked_browser(where: str) -> str:
    """Raises ValueError. An address may hold a token, and is not shown."""
    if "://" not in where:
        if (found := shutil.which(where)) is None:
            raise ValueError(f"{where} is no executable, and no address such as ws://browser:3000")
        return found
    try:
        parts = urlsplit(where)
        is_sound = parts.scheme in _SCHEMES and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound:
        raise ValueError("must be an address such as ws://browser:3000 or http://browser:9222")
    return where
