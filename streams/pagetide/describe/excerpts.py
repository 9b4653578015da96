"""Cutting long texts so that the edit stays in view."""

from pagetide.change.spots import spots
from pagetide.page.text import clip

MOST_CHARACTERS = 600

_CONTEXT = 60


def excerpts(before: str, after: str) -> tuple[str, str]:
    """Both texts, cut to the stretches around their differences if either is long."""
    if max(len(before), len(after)) <= MOST_CHARACTERS:
        return before, after
    found = spots(before, after) if before and after else []
    if not found:
        return clip(before, MOST_CHARACTERS), clip(after, MOST_CHARACTERS)
    return _around(before, [spot[:2] for spot in found]), _around(after, [s[2:] for s in found])


def _around(text: str, places: list[tuple[int, int]]) -> str:
    windows: list[list[int]] = []
    for start, stop in places:
        if start > _CONTEXT:
            start = (text.find(" ", start - _CONTEXT, start) + 1) or start - _CONTEXT
        else:
            start = 0
        end = text.rfind(" ", stop, stop + _CONTEXT) if stop + _CONTEXT < len(text) else len(text)
        stop = end if end >= 0 else stop + _CONTEXT
        if windows and start <= windows[-1][1] + 1:
            windows[-1][1] = stop
        else:
            windows.append([start, stop])
    shown = " … ".join(text[start:stop] for start, stop in windows)
    shown = ("… " if windows[0][0] else "") + shown + (" …" if windows[-1][1] < len(text) else "")
    return clip(shown, MOST_CHARACTERS)
