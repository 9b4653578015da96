"""Joining a PDF page's lines into paragraphs, and putting those in reading order."""

import re
from collections.abc import Iterator
from itertools import pairwise

from pagetide.page.text import UNSPACED, mended, tidy
from pagetide.pdfium.process import PdfLine

# In heights of a line.
_MOST_LEADING = 0.7
_SIZE_TOLERANCE = 0.2
# A paragraph's line ends early only if the next word would not have fitted.
_WORD_SLACK = 3
_LEAST_WRAPPED = 25
_MOST_ORDERED = 300
_BULLET = re.compile(r"[•◦▪‣·*–-] |\(?\w{1,3}[.)] ")
_UNSPACED = re.compile(f"[{UNSPACED}]")
# PDFium's mark for a hyphen at which a word was broken.
_BROKEN = re.compile("[\x02\ufffe]\\s*")


def paragraphs(lines: list[PdfLine]) -> list[str]:
    groups = list(_grouped(lines))
    boxes = [_box(group) for group in groups]
    texts = (_joined(groups[n]) for n in _reading_order(boxes))
    return [text for text in texts if text]


def _grouped(lines: list[PdfLine]) -> Iterator[list[PdfLine]]:
    """Runs of evenly set lines, each cut where a line ends early."""
    runs: list[list[PdfLine]] = []
    for line in lines:
        if runs and _follows(runs[-1][-1], line):
            runs[-1].append(line)
        else:
            runs.append([line])
    for run in runs:
        margin, group = max(line.right for line in run), [run[0]]
        for line, following in pairwise(run):
            if not _is_wrapped(line, following, margin):
                yield group
                group = []
            group.append(following)
        yield group


def _follows(above: PdfLine, below: PdfLine) -> bool:
    height = max(above.top - above.bottom, 1.0)
    return (
        -height / 2 < above.bottom - below.top < _MOST_LEADING * height
        and abs((below.top - below.bottom) / height - 1) < _SIZE_TOLERANCE
        and _overlap(above, below)
    )


def _is_wrapped(line: PdfLine, following: PdfLine, margin: float) -> bool:
    if len(line.text) < _LEAST_WRAPPED or _BULLET.match(following.text):
        return False
    character = (line.right - line.left) / len(line.text)
    word = 1 if _UNSPACED.match(following.text) else len(following.text.partition(" ")[0])
    ends_sentence = line.text.endswith((".", "。", ":", "!", "?")) or line.text[-1].isdigit()
    # The longest line sets the margin, so it always seems full.
    if line.right >= margin and ends_sentence and not following.text[0].islower():
        return False
    return margin - line.right < (word + _WORD_SLACK) * character


def _joined(lines: list[PdfLine]) -> str:
    text = lines[0].text
    for line in lines[1:]:
        is_tight = text.endswith("-") or (_UNSPACED.match(text[-1]) and _UNSPACED.match(line.text))
        text += line.text if is_tight else f" {line.text}"
    return tidy(mended(_BROKEN.sub("", text)))


def _box(lines: list[PdfLine]) -> PdfLine:
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    return PdfLine("", left, lines[-1].bottom, right, lines[0].top)


def _overlap(first: PdfLine, second: PdfLine) -> bool:
    return first.left < second.right and second.left < first.right


def _reading_order(boxes: list[PdfLine]) -> list[int]:
    """The order of drawing, which keeps columns apart, except that nothing comes before what stands
    straight above it."""
    if len(boxes) > _MOST_ORDERED:
        return list(range(len(boxes)))
    middles = [(box.top + box.bottom) / 2 for box in boxes]
    above = [
        {m for m, other in enumerate(boxes) if middles[m] > box.top and _overlap(other, box)}
        for box in boxes
    ]
    order: list[int] = []
    waiting = list(range(len(boxes)))
    while waiting:
        ready = next((n for n in waiting if above[n].isdisjoint(waiting)), waiting[0])
        waiting.remove(ready)
        order.append(ready)
    return order
