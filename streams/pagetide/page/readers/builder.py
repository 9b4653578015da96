"""Making a snapshot node by node, in document order."""

from pagetide.model.budget import Budget
from pagetide.model.errors import BadInput
from pagetide.model.limits import MAX_ELEMENTS, MAX_NAME_LENGTH, MAX_READ_CHARACTERS
from pagetide.page.snapshot import BODY, TITLE, Media, Snapshot


def too_much_text() -> BadInput:
    return BadInput("too_complex", f"it has over {MAX_READ_CHARACTERS} characters when read")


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
        if len(page.tags) + len(page.texts) > 2 * MAX_ELEMENTS or len(page.tags) > MAX_ELEMENTS:
            raise BadInput("too_complex", f"the document has over {MAX_ELEMENTS} lines or values")
        page.parents.append(parent)
        page.tags.append(tag[:MAX_NAME_LENGTH])
        page.labels.append(label)
        page.starts.append(len(page.texts))
        page.stops.append(len(page.texts))
        return len(page.tags) - 1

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

    def finish(self, extras: int = 0) -> Snapshot:
        page = self._page
        page.stops[BODY], page.extras = len(page.texts), extras
        for node in range(len(page.tags) - 1, BODY, -1):
            parent = page.parents[node]
            page.stops[parent] = max(page.stops[parent], page.stops[node])
        return page
