"""Where on a screenshot an element of a record is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import turbohtml
from turbohtml import Element

from pagetide.page.text import tidy

BOX_ATTRIBUTE = "data-pagetide-box"
_BOX = re.compile(rf' {BOX_ATTRIBUTE}="[-\d ]*"'.encode())
_NUMBERS = re.compile(r"(-?\d{1,9}) (-?\d{1,9}) (\d{1,9}) (\d{1,9})")
_STEP = re.compile(r"(.+?)(?::nth-of-type\((\d+)\))?")
# Characters of a text that an element must hold. A record's text may go on into the next element.
_CLUE = 200
_LEAST_CLUE = 12


class Box(NamedTuple):
    """In pixels from the page's top left corner."""

    x: int
    y: int
    width: int
    height: int


def without_boxes(markup: bytes) -> bytes:
    return _BOX.sub(b"", markup)


class Boxes:
    """A screenshot is of the version that first had its text, and a later one may have another
    tree. So a path is believed only where its element has the text.

    >>> boxes = Boxes(b'<p data-pagetide-box="0 0 9 9">Tea<p data-pagetide-box="0 20 9 9">Cups')
    >>> boxes.find("body > p:nth-of-type(2)", "Cups").y, boxes.find("body > div", "Tea").y
    (20, 0)
    """

    def __init__(self, markup: bytes) -> None:
        tree = turbohtml.parse(markup.decode(errors="replace"), positions=False)
        self._body = tree.find("body") or Element("body")
        for element in self._body.select("[hidden],script"):
            element.clear()
        self._children: dict[Element, dict[str, list[Element]]] = {}

    @cached_property
    def lines(self) -> set[str]:
        return {_bare(each.text) for each in self._body.iter_elements() if _is_leaf(each)} - {""}

    def at(self, path: str, text: str | None) -> Box | None:
        """The box of the element at a path, if that has the text."""
        element = self._element(path)
        if element is None or not (element.tag == "img" or _shows(element, _clue(text or ""))):
            return None
        return _box_of(element)

    def find(self, path: str, text: str | None) -> Box | None:
        """Failing that, of the element with that text whose path is most like it."""
        if (box := self.at(path, text)) or not (clue := _clue(text or "")):
            return box
        steps = path.split(" > ")
        found = ((_likeness(each, steps), _box_of(each)) for each in _holders(self._body, clue))
        return max(((n, box) for n, box in found if box), default=(0, None))[1]

    def _element(self, path: str) -> Element | None:
        root, *steps = path.split(" > ")
        element = self._body
        for step in map(_STEP.fullmatch, steps):
            if element not in self._children:
                groups = self._children[element] = defaultdict(list)
                for child in _children(element):
                    groups[child.tag].append(child)
            alike = self._children[element][step[1]] if step else []
            if not step or not 0 < int(step[2] or 1) <= len(alike):
                return None
            element = alike[int(step[2] or 1) - 1]
        return element if root == "body" and steps else None


def _bare(text: str) -> str:
    return "".join(tidy(text).split())


def _clue(text: str) -> str:
    """Of a text that was cut, its first whole stretch."""
    return next(filter(None, map(_bare, text.split("…"))), "")[:_CLUE]


def _shows(element: Element, clue: str) -> bool:
    own = _bare(element.text)
    return clue in own or (len(own) >= min(_LEAST_CLUE, len(clue)) and clue.startswith(own))


def _children(element: Element) -> Iterator[Element]:
    return (child for child in element.children if isinstance(child, Element))


def _is_leaf(element: Element) -> bool:
    return next(_children(element), None) is None


def _holders(body: Element, clue: str) -> Iterator[Element]:
    """The innermost elements that hold it."""
    waiting = [body] if clue in _bare(body.text) else []
    while waiting:
        element = waiting.pop()
        inner = [child for child in _children(element) if clue in _bare(child.text)]
        waiting += inner
        if not inner and element is not body:
            yield element


def _likeness(element: Element, steps: list[str]) -> float:
    """The steps that have the same tag, less a little for each position that they are apart."""
    lineage = [element, *(each for each in element.ancestors if isinstance(each, Element))][-3::-1]
    score = 0.0
    for own, step in zip(lineage, map(_STEP.fullmatch, steps[1:]), strict=False):
        if step and own.tag == step[1] and own.parent:
            alike = [each for each in own.parent.children if getattr(each, "tag", "") == own.tag]
            score += 1 + 1 / (1 + abs(alike.index(own) + 1 - int(step[2] or 1)))
    return score


def _box_of(element: Element) -> Box | None:
    """Some elements have no box of their own, and only what is inside them has."""
    for each in (element, *element.select(f"[{BOX_ATTRIBUTE}]")[:1]):
        if found := _NUMBERS.fullmatch(each.attr(BOX_ATTRIBUTE) or ""):
            return Box(*map(int, found.groups()))
    return None
