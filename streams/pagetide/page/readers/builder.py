"""Making a snapshot node by node, in document order."""

from itertools import accumulate, compress, count

from pagetide.model.budget import Budget
from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_ELEMENTS, MAX_NAME_LENGTH, MAX_READ_CHARACTERS
from pagetide.page.snapshot import BODY, TITLE, Media, Snapshot


def too_much_text() -> BadInput:
    return BadInput("too_complex", f"it has over {MAX_READ_CHARACTERS} characters when read")


def _too_many() -> BadInput:
    return BadInput("too_complex", f"the document has over {MAX_ELEMENTS} lines or values")


class Builder:
    """`budget` is for reading the documents inside this one, such as a feed's HTML."""

    def __init__(self, media: Media, title: str | None = None) -> None:
        self.budget = Budget()
        self._characters = 0
        self._page = Snapshot(media, title, parents=[-1, -1], tags=["", ""], labels=["", ""])
        self._page.starts, self._page.stops = [0, int(bool(title))], [0, 0]
        if title:
            self.block(TITLE, title, "title")

    def node(self, parent: int, tag: str, label: str = "") -> int:
        page = self._page
        node, blocks = len(page.tags), len(page.texts)
        if node + blocks > 2 * MAX_ELEMENTS or node > MAX_ELEMENTS:
            raise _too_many()
        page.parents.append(parent)
        page.tags.append(tag[:MAX_NAME_LENGTH])
        page.labels.append(label)
        page.starts.append(blocks)
        page.stops.append(blocks)
        return node

    def block(self, node: int, text: str, traits: str = "") -> None:
        page = self._page
        self._characters += len(text) + len(traits)
        if self._characters > MAX_READ_CHARACTERS:
            raise too_much_text()
        page.texts.append(text)
        page.traits.append(traits)
        page.firsts.append(node)
        page.lasts.append(node)
        page.stops[node] = len(page.texts)

    def finish_with_lines(self, lines: list[str]) -> Snapshot:
        """A node for each line, and a block for each that has a text."""
        if len(lines) >= MAX_ELEMENTS:
            raise _too_many()
        page = self._page
        page.texts = list(filter(None, lines))
        page.traits = [""] * len(page.texts)
        page.firsts = list(compress(count(BODY + 1), lines))
        page.lasts = page.firsts.copy()
        page.parents += [BODY] * len(lines)
        page.tags += ["line"] * len(lines)
        page.labels += [""] * len(lines)
        edges = list(accumulate(map(bool, lines), initial=0))
        page.starts += edges[:-1]
        page.stops += edges[1:]
        page.stops[BODY] = edges[-1]
        return page

    def finish(self, extras: int = 0) -> Snapshot:
        page = self._page
        page.stops[BODY], page.extras = len(page.texts), extras
        parents, stops = page.parents, page.stops
        for node in range(len(page.tags) - 1, BODY, -1):
            if stops[node] > stops[parents[node]]:
                stops[parents[node]] = stops[node]
        return page
