"""Drawing an alert: the parts of the page around its change, before and after."""

from io import BytesIO
from typing import Literal

from PIL import Image, ImageDraw, ImageFont

from pagetide.model.records import Alert
from pagetide.model.times import to_datetime
from pagetide.pictures.boxes import Box
from pagetide.pictures.changes import sides_of
from pagetide.pictures.store import PictureProblem, Pictures

Side = Literal["both", "before", "after"]
_COLOURS = {"before": (200, 45, 60), "after": (20, 130, 85)}
_PAPER, _SEAM = (255, 255, 255), (205, 208, 214)
# Pixels: of the page around a mark, and of the least and the most that is shown.
_AROUND, _LEAST_WIDTH, _MOST_HEIGHT = 200, 720, 2000
_CAPTION, _GAP, _LINE, _PADDING = 40, 16, 3, 5
_TINT = 36


def marked_picture(pictures: Pictures, alert: Alert, which: Side = "both") -> bytes | None:
    """A JPEG, or None where no screenshot shows the change. Raises PictureProblem."""
    if (sides := sides_of(pictures, alert)) is None:
        return None
    pages = [_opened(pictures.image(alert.url, side.at)) for side in sides]
    marks = [
        [box if box and _is_on(page, box) else None for box in side.boxes]
        for side, page in zip(sides, pages, strict=True)
    ]
    if not (found := [box for boxes in marks for box in boxes if box]):
        return None
    left, right = _columns(found, min(page.width for page in pages))
    panels = []
    for name, side, page, own, other in zip(
        _COLOURS, sides, pages, marks, marks[::-1], strict=True
    ):
        if which in ("both", name):
            _mark(page, [box for box in own if box], _COLOURS[name])
            # Where one side lacks an element, it shows the place that the other has it in.
            places = [box for a, b in zip(own, other, strict=True) if (box := a or b)]
            strips = [page.crop((left, a, right, b)) for a, b in _rows(places, page.height)]
            caption = f"{name.capitalize()}   {to_datetime(side.at):%Y-%m-%d %H:%M} UTC"
            panels.append(_panel(strips, caption, _COLOURS[name]))
    width = sum(panel.width + _GAP for panel in panels) - _GAP
    whole = Image.new("RGB", (width, max(panel.height for panel in panels)), _PAPER)
    for n, panel in enumerate(panels):
        whole.paste(panel, (n * (panel.width + _GAP), 0))
    whole.save(file := BytesIO(), "JPEG", quality=88, subsampling=0)
    return file.getvalue()


def size_of(jpeg: bytes) -> tuple[int, int]:
    try:
        return Image.open(BytesIO(jpeg), formats=["JPEG"]).size
    except (OSError, Image.DecompressionBombError):
        raise PictureProblem("a screenshot is damaged") from None


def _opened(jpeg: bytes) -> Image.Image:
    try:
        return Image.open(BytesIO(jpeg), formats=["JPEG"]).convert("RGB")
    except (OSError, Image.DecompressionBombError):
        raise PictureProblem("a screenshot is damaged") from None


def _is_on(page: Image.Image, box: Box) -> bool:
    return -box.width < box.x < page.width and -box.height < box.y < page.height


def _columns(boxes: list[Box], width: int) -> tuple[int, int]:
    """No wider than it takes, so that it can be read on a phone.

    >>> _columns([Box(1100, 0, 100, 20)], 1280)
    (560, 1280)
    """
    left, right = min(box.x for box in boxes), max(box.x + box.width for box in boxes)
    shown = min(max(right - left + _AROUND, _LEAST_WIDTH), width)
    start = max(min((left + right - shown) // 2, width - shown), 0)
    return start, start + shown


def _rows(boxes: list[Box], height: int) -> list[tuple[int, int]]:
    """The stretches to show, from the top. The first boxes matter most, and are sure of a place.

    >>> _rows([Box(0, 3000, 9, 20), Box(0, 10, 9, 20), Box(0, 300, 9, 20)], 5000)
    [(0, 520), (2800, 3220)]
    """
    rows: list[tuple[int, int]] = []
    for box in boxes:
        top = max(min(box.y, height - _AROUND) - _AROUND, 0)
        bottom = min(box.y + box.height + _AROUND, height, top + _MOST_HEIGHT)
        met = [row for row in rows if row[0] <= bottom and top <= row[1]]
        joined = min([top, *(row[0] for row in met)]), max([bottom, *(row[1] for row in met)])
        more = sorted([*(row for row in rows if row not in met), joined])
        rows = more if sum(b - a for a, b in more) <= _MOST_HEIGHT else rows
    return rows


def _mark(page: Image.Image, boxes: list[Box], colour: tuple[int, int, int]) -> None:
    pen = ImageDraw.Draw(page, "RGBA")
    for x, y, width, height in dict.fromkeys(boxes):
        corners = x - _PADDING, y - _PADDING, x + width + _PADDING, y + height + _PADDING
        pen.rounded_rectangle(corners, _PADDING, (*colour, _TINT), colour, _LINE)


def _panel(strips: list[Image.Image], caption: str, colour: tuple[int, int, int]) -> Image.Image:
    width, top = strips[0].width, _CAPTION
    panel = Image.new("RGB", (width, top + sum(s.height + _GAP for s in strips) - _GAP), _SEAM)
    for strip in strips:
        panel.paste(strip, (0, top))
        top += strip.height + _GAP
    pen = ImageDraw.Draw(panel)
    pen.rectangle((0, 0, width - 1, panel.height - 1), outline=_SEAM)
    pen.rectangle((0, 0, width, _CAPTION - 1), colour)
    pen.text((14, _CAPTION // 2), caption, _PAPER, ImageFont.load_default(21), anchor="lm")
    return panel
