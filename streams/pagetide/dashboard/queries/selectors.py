"""Naming some blocks of an outline by selectors, and in a rule."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from itertools import accumulate

from pagetide.model.names import composed
from pagetide.model.profiles import Outline
from pagetide.page.snapshot import FACT, OWN_TEXT

_STEP = " > "
_LONGEST_NAME = 100


def is_html(outline: Outline) -> bool:
    return all(block.path.startswith(("body", "head")) for block in outline.blocks)


def inseparable(outline: Outline, kept: Collection[int]) -> list[int]:
    """`kept`, with the blocks that no selector can set apart from them: the other lines of their
    elements, and all that is in an element which declares one of their facts."""
    blocks = outline.blocks
    paths = {blocks[n].path for n in kept}
    declaring = tuple({blocks[n].path + _STEP for n in kept if blocks[n].tag == FACT})
    return [n for n, b in enumerate(blocks) if b.path in paths or b.path.startswith(declaring)]


def selectors_of(outline: Outline, kept: Collection[int], own_text: bool = False) -> list[str]:
    """An element whose blocks are all kept stands for them, so a list's next item is found too.
    With `own_text`, one that also holds others is narrowed to its own text, as only rules can."""
    lineages = [
        [*accumulate(b.path.split(_STEP), lambda a, b: a + _STEP + b)] for b in outline.blocks
    ]
    sizes = Counter(path for lineage in lineages for path in lineage)
    mixed = {path for n, lineage in enumerate(lineages) if n not in kept for path in lineage}
    if outline.blocks_omitted and lineages:
        mixed.update(lineages[-1])  # these go on past the outline's end
    selectors = []
    for lineage in (lineages[n] for n in sorted(kept)):
        if whole := [path for path in lineage if path not in mixed]:
            # Of the ancestors that hold the same blocks, the innermost.
            selectors.append([path for path in whole if sizes[path] == sizes[whole[0]]][-1])
        else:
            selectors.append(lineage[-1] + OWN_TEXT * own_text)
    return [by_id(outline, each) for each in dict.fromkeys(filter(None, selectors))]


def by_id(outline: Outline, path: str) -> str:
    """The same selector, from the nearest element that has an id."""
    steps = path.removesuffix(OWN_TEXT) + _STEP
    around = [(len(at), id_) for id_, at in outline.ids.items() if steps.startswith(at + _STEP)]
    return f"#{max(around)[1]}{path[max(around)[0] :]}" if around else path


def rule_of(url: str, selectors: list[str], about: str = "", text: str | None = None) -> str:
    """Its name begins with what it is `about`.

    >>> print(rule_of("https://example.org/?day=1", ["body > main"]), end="")
    [[rule]]
    name = "example.org/-day-1"
    url = "https://example.org/?day=1"
    alert = "always"
    selector = [
      "body > main",
    ]
    """
    name = name_of(
        f"{about} on " * bool(about) + re.sub(r"[^\w.:/-]+", "-", url.partition("://")[2])
    )
    listed = "".join(f"  {_toml(selector)},\n" for selector in selectors)
    which = f"text = {_toml(text)}" if text else f"selector = [\n{listed}]"
    return f'[[rule]]\nname = {_toml(name)}\nurl = {_toml(url)}\nalert = "always"\n{which}\n'


def name_of(text: str, longest: int = _LONGEST_NAME) -> str:
    """As a rule's may be."""
    kept = (
        c if c in ".:/_-" or unicodedata.category(c)[0] in "LMN" else " " for c in composed(text)
    )
    return " ".join("".join(kept).split())[:longest].rstrip("/- :") or "page"


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")
