"""Writing a tab down as HTML, with its own site's frames in their places."""

from contextlib import suppress
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import msgspec
from playwright.async_api import Error, Frame

from pagetide.fetching.browser.doubts import Shown
from pagetide.fetching.browser.shells import Reading
from pagetide.fetching.browser.traffic import is_own_frame
from pagetide.fetching.http import Failed
from pagetide.model.limits import MAX_BODY_BYTES, MIB
from pagetide.pictures.boxes import BOX_ATTRIBUTE, without_boxes

CONTENT_TYPE = "text/html; charset=utf-8"
_MOST_FRAMES, _DEEPEST_FRAME = 20, 3
_ARGUMENT = {"boxName": BOX_ATTRIBUTE, "mostCharacters": MAX_BODY_BYTES}
_HAND_UP = "(element, inner) => { element[Symbol.for('pagetide')] = inner; }"


class DrawnPage(msgspec.Struct, dict=True):
    """What capture.js gives. `roots` are the attributes of `html` and `body`."""

    head: str
    body: str
    roots: tuple[str, str]
    height: int
    text: int
    lines: int
    spinners: int

    @property
    def shown(self) -> Shown:
        return Shown(self.text, self.lines, self.spinners)

    @cached_property
    def with_boxes(self) -> bytes:
        html, body = self.roots
        head = f"<!doctype html><html{html}><head><meta charset=utf-8>{self.head}</head>"
        return f"{head}<body{body}>{self.body}</body></html>".encode(errors="replace")

    @cached_property
    def html(self) -> bytes:
        return without_boxes(self.with_boxes)

    @cached_property
    def reading(self) -> Reading:
        return Reading.of(self.html, CONTENT_TYPE)


@cache
def script(name: str) -> str:
    return files(__package__).joinpath(f"{name}.js").read_text("utf-8").rstrip().removesuffix(";")


async def capture(top: Frame) -> DrawnPage:
    """Raises Failed, or Playwright's Error if the page has gone on to another."""
    found = await _captured(top, _DEEPEST_FRAME)
    try:
        whole = msgspec.convert(found, DrawnPage | None)
    except msgspec.ValidationError:
        raise Failed("its scripts keep it from being read") from None
    if whole is None or len(whole.with_boxes) > MAX_BODY_BYTES:
        raise Failed(f"it is drawn larger than {MAX_BODY_BYTES // MIB} MiB, or too deeply nested")
    return whole


async def _captured(frame: Frame, depth: int) -> Any:
    own = [each for each in frame.child_frames if each.url and is_own_frame(each)]
    for child in own[: _MOST_FRAMES if depth else 0]:
        with suppress(Error):  # it has been taken out meanwhile
            if (inner := await _captured(child, depth - 1)) is None:
                return None
            element = await child.frame_element()
            await element.evaluate(_HAND_UP, inner)
            await element.dispose()
    return await frame.evaluate(script("capture"), _ARGUMENT)
