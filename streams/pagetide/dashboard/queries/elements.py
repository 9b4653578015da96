"""Naming one block of an outline so that a rule finds it in later versions too."""

import json
import re
from collections.abc import Sequence
from itertools import takewhile

from xxhash import xxh32_hexdigest

from pagetide.dashboard.parameters import ElementQuery
from pagetide.dashboard.queries.base import NotFound
from pagetide.dashboard.queries.selectors import by_id, is_html, name_of, rule_of
from pagetide.dashboard.shapes import NamedElement
from pagetide.model.profiles import Outline, OutlineBlock
from pagetide.values.numbers import read_numbers

_STEP = " > "
_POSITION = re.compile(r":nth-of-type\((\d+)\)")
_MEMBER = re.compile(r"\[\d+\]")
_LONGEST_ABOUT = 40


def named_element(outline: Outline, query: ElementQuery) -> NamedElement:
    block = _block(outline, query)
    path = query.path if query.path and _is_inside(block.path, query.path) else block.path
    title = next((item.title for item in outline.items if item.key == block.item), None)
    selector = _selector(outline, block, path, title)
    # A line of a text has no selector, and is known by its words up to the first figure.
    words = re.match(r"\D+|.{1,20}", block.text.removesuffix("…"))
    text = None if selector or not words else f"^{re.escape(words[0])}"
    said = " ".join(filter(None, (title, block.field))) if block.field else block.context
    label = selector[1:] if selector and re.fullmatch(r"#[\w-]+", selector) else None
    about = label or name_of(said or block.text or block.tag, _LONGEST_ABOUT)
    if not (label or block.field):
        about = f"{about} {xxh32_hexdigest((selector or text or '').encode())[:4]}"
    rule = rule_of(outline.url, [selector or ""], about, text)
    return NamedElement(about, selector, text, rule, bool(read_numbers(block.text)))


def _block(outline: Outline, query: ElementQuery) -> OutlineBlock:
    """The page may have shifted since a record gave its path."""
    blocks = outline.blocks
    in_item = [b for b in blocks if query.item is not None and b.item == query.item]
    for found in (
        [b for b in blocks if query.element_id and b.element_id == query.element_id],
        [b for b in in_item if query.field and b.field == query.field],
        [b for b in in_item or blocks if query.path and _is_inside(b.path, query.path)],
        in_item,
    ):
        if found:
            return found[0]
    raise NotFound("that element is no longer on the page")


def _is_inside(path: str, outer: str) -> bool:
    return path == outer or path.startswith((outer + _STEP, f"{outer}.", f"{outer}[", f"{outer}/"))


def _selector(outline: Outline, block: OutlineBlock, path: str, title: str | None) -> str | None:
    """A field of a list's item is found by that item's title, since its position changes."""
    own = [b for b in outline.blocks if b.item == block.item] if block.field and title else []
    start = (title or "").removesuffix("…")
    if path.startswith("$"):
        named = next((b for b in own if b.text.partition(": ")[2] == start), None)
        return _by_member(path, named, start) if named else path
    if path.startswith(("/", "(")):
        return re.sub(r"(?<=[/@])[\w.-]+:", "", path)
    if not is_html(outline):
        return None
    selector, item = by_id(outline, path), _shared([b.path.split(_STEP) for b in own])
    is_named = by_id(outline, _STEP.join(item[:-1])).split(_STEP)[0] != selector.split(_STEP)[0]
    if not item or is_named or '"' in start or not any(start in b.text for b in own):
        return selector
    first, *above = by_id(outline, _STEP.join(item[:-1])).split(_STEP)
    text = f'normalize-space(translate(., "\u00a0", " ")) = "{start}"'
    is_whole = any(b.text == title for b in own) and title == start
    test = f".//*[{text}] or .//text()[{text}]" if is_whole else f'contains(., "{start}")'
    steps = [
        f'//*[@id="{first[1:]}"]' if first.startswith("#") else "//body",
        *above,
        f"{_POSITION.sub('', item[-1])}[{test}]",
        *path.split(_STEP)[len(item) :],
    ]
    return "/".join(_POSITION.sub(r"[\1]", step) for step in steps)


def _by_member(path: str, named: OutlineBlock, title: str) -> str:
    """
    >>> block = OutlineBlock("$.plans[1].name", "", 0, None, None, None, None, None, "p", "content")
    >>> _by_member("$.plans[1].price", block, "Pro")
    '$.plans[?@.name == "Pro"].price'
    """
    shared = "".join(_shared([path, named.path]))
    if not (places := [*_MEMBER.finditer(shared)]) or path == named.path:
        return path
    start, end = places[-1].span()
    value = json.dumps(title, ensure_ascii=False)
    also = f" || @{named.path[end:]} == {title}" if title.isdecimal() and title[0] != "0" else ""
    return f"{path[:start]}[?@{named.path[end:]} == {value}{also}]{path[end:]}"


def _shared(paths: Sequence[Sequence[str]]) -> list[str]:
    """What all of them begin with."""
    columns = takewhile(lambda steps: len(set(steps)) == 1, zip(*paths, strict=False))
    return [steps[0] for steps in columns]
