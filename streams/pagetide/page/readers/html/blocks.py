"""From a document's packed columns to its snapshot."""

from functools import lru_cache
from html import unescape
from itertools import accumulate, compress
from unicodedata import is_normalized

import numpy as np

from pagetide.model.limits import MAX_NAME_LENGTH
from pagetide.page.columns import as_list, looked_up
from pagetide.page.readers.html.document import Document
from pagetide.page.readers.html.facts import Fact
from pagetide.page.readers.html.labels import label, written_id
from pagetide.page.snapshot import BODY, FACT, TITLE, Snapshot
from pagetide.page.text import normalized
from pagetide.page.traits import IMAGE, SPAN, fact

_MOST_IDS = 300


def read_blocks(document: Document) -> Snapshot:
    columns, title = document.columns, document.title
    page = Snapshot("html", title, extras=document.extras, base=document.base)
    if title:
        page.texts, page.traits, page.firsts, page.lasts = [title], ["title"], [TITLE], [TITLE]
    first = len(page.texts)
    if columns.firsts:
        page.texts += _texts(columns.texts)
        page.traits += _texts(columns.traits)
    page.firsts += _numbers(columns.firsts)
    page.lasts += _numbers(columns.lasts)
    page.parents = [-1, -1, *_numbers(columns.parents)]
    page.starts = [0, first, *_numbers(columns.starts)]
    page.stops = [first, len(page.texts), *_numbers(columns.stops)]

    tags = [tag.removeprefix("_")[:MAX_NAME_LENGTH] for tag in columns.tags.decode().split("\0")]
    page.tags = ["title", "body", *looked_up(tags, np.frombuffer(columns.tag_numbers, np.intc))]
    named = list(map(_named, columns.names.split(b"\0")[:-1]))
    numbers = np.frombuffer(columns.name_numbers, np.intc)
    page.labels = ["", "", *looked_up([name for name, _, _ in named], numbers)]
    if spans := {n: span for n, (_, span, _) in enumerate(named) if span}:
        nodes = enumerate(numbers.tolist(), BODY + 1)
        page.spans = {node: spans[n] for node, n in nodes if n in spans}
    if any(ids := [id_ for _, _, id_ in named]):
        having = np.flatnonzero(np.array(ids, object).astype(bool)[numbers])[:_MOST_IDS]
        found = looked_up(ids, numbers[having])
        page.ids = dict(zip((having + BODY + 1).tolist(), found, strict=True))

    if page.texts.count("") != (b"\0" + columns.traits).count(f"\0{IMAGE}{SPAN}".encode()):
        _drop_blanks(page)
    if document.facts:
        _add_facts(page, document.facts)
    return page


def _numbers(column: bytes) -> list[int]:
    return as_list(np.frombuffer(column, np.intc))


def _texts(column: bytes) -> list[str]:
    texts = (joined := column.decode()).split("\0")
    return texts if is_normalized("NFC", joined) else list(map(normalized, texts))


@lru_cache(maxsize=1 << 14)
def _named(names: bytes) -> tuple[str, tuple[int, int] | None, str]:
    """A node's label, span and id."""
    classes, id_, role, *sizes, _ = map(unescape, names.decode().split('"'))
    if not any(sizes):
        return label(classes, id_, role), None, written_id(id_)
    columns, rows = (
        max(int(size), 1) if len(size) < 5 and size.isdecimal() else 1
        for size in map(str.strip, sizes)
    )
    return (
        label(classes, id_, role),
        (columns, rows) if columns * rows > 1 else None,
        written_id(id_),
    )


def _add_facts(page: Snapshot, facts: list[Fact]) -> None:
    """After the body, under a root of their own. Each node's label is its element's path."""
    root, first = len(page.tags), len(page.texts)
    nodes, blocks = range(root + 1, root + 1 + len(facts)), range(first, first + len(facts))
    page.parents += [-1, *[root] * len(facts)]
    page.tags += [FACT] * (1 + len(facts))
    page.labels += [facts[0].path, *(each.path for each in facts)]
    page.starts += [first, *blocks]
    page.stops += [blocks.stop, *(block + 1 for block in blocks)]
    page.texts += [each.text for each in facts]
    page.traits += [fact(each.owner) for each in facts]
    page.firsts += nodes
    page.lasts += nodes


def _drop_blanks(page: Snapshot) -> None:
    """Drop the blocks that held only characters that draw nothing."""
    keep = [bool(t) or m.startswith(IMAGE) for t, m in zip(page.texts, page.traits, strict=True)]
    kept_before = list(accumulate(keep, initial=0))
    page.texts, page.traits = list(compress(page.texts, keep)), list(compress(page.traits, keep))
    page.firsts, page.lasts = list(compress(page.firsts, keep)), list(compress(page.lasts, keep))
    page.starts = [kept_before[block] for block in page.starts]
    page.stops = [kept_before[block] for block in page.stops]
