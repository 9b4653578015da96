"""Reading a flattened HTML document into blocks."""

from functools import lru_cache
from itertools import accumulate, compress

from pagetide.model.limits import MAX_NAME_LENGTH, MAX_READ_CHARACTERS
from pagetide.page import kernel
from pagetide.page.readers.builder import too_much_text
from pagetide.page.readers.html.document import IMAGE_TAGS, Document
from pagetide.page.readers.html.facts import Fact
from pagetide.page.readers.html.labels import label, labels_of, named_elements
from pagetide.page.snapshot import BLOCK_TAGS, BODY, FACT, LOOKS, TITLE, Snapshot
from pagetide.page.text import tidy_all
from pagetide.page.traits import IMAGE, LINK, SPAN, TEXT, fact, picture, squeezed

# Tags that look alike share a letter.
_FORMATS = {
    tag: letter
    for letter, tags in {
        "b": "b strong",
        "i": "i em cite dfn var",
        "u": "u ins",
        "s": "s strike del",
        "c": "code kbd samp tt",
        "+": "big",
        "-": "small",
        "v": "sub",
        "^": "sup",
        "m": "mark",
    }.items()
    for tag in tags.split()
}
_BLOCK, _LOOK, _LINK, _FORMAT, _IMAGE, _PLAIN = range(6)
_KINDS = dict.fromkeys(BLOCK_TAGS, _BLOCK) | dict.fromkeys(LOOKS, _LOOK)
_KINDS |= {"a": _LINK, "label": _LINK}
_KINDS |= dict.fromkeys(_FORMATS, _FORMAT) | dict.fromkeys(IMAGE_TAGS, _IMAGE)


def read_blocks(document: Document) -> Snapshot:
    page = Snapshot("html", document.title, extras=document.extras, base=document.base)
    page.spans = document.spans
    if document.title:
        page.texts, page.traits = [document.title], ["title"]
        page.firsts, page.lasts = [TITLE], [TITLE]
    page.parents, page.tags, page.labels = [-1, -1], ["title", "body"], ["", ""]
    page.starts, page.stops = [0, len(page.texts)], [len(page.texts)] * 2
    pictures = (_add_blocks_compiled if kernel.compiled else _add_blocks)(page, document)
    page.stops[BODY] = len(page.texts)
    if max(map(len, page.tags)) > MAX_NAME_LENGTH:
        page.tags = [tag[:MAX_NAME_LENGTH] for tag in page.tags]
    if page.texts.count("") != pictures:
        _drop_blanks(page)
    if document.facts:
        _add_facts(page, document.facts)
    return page


def _add_blocks_compiled(page: Snapshot, document: Document) -> int:
    of_blocks = page.texts, page.traits, page.firsts, page.lasts
    try:
        return kernel.compiled.add_blocks(
            document.body,
            (*of_blocks, page.parents, page.tags, page.labels, page.starts, page.stops),
            document.links,
            document.images,
            named_elements(document.body),
            document.states,
            document.parser > 1,
            MAX_READ_CHARACTERS,
            (_KINDS, _FORMATS, _formatted, _picture, label),
        )
    except OverflowError:
        raise too_much_text() from None


def _add_blocks(page: Snapshot, document: Document) -> int:
    """Add the body's nodes and blocks, and count its pictures. This is the hottest loop there is,
    hence its flat shape. A change here needs the same in _kernel.c."""
    texts, traits, firsts, lasts = page.texts, page.traits, page.firsts, page.lasts
    parents, tags, starts, stops = page.parents, page.tags, page.starts, page.stops
    blocks = len(texts)
    links, images, states = iter(document.links), iter(document.images), document.states
    # The link or label that has just ended, with no text since.
    parts_links, ended = document.parser > 1, None
    controls: dict[int, str | int] = {}

    # The open node, its children still to come, its kind, and what its text inherits.
    node, left, kind, look, style = BODY, len(document.tokens) + 1, _BLOCK, "", ""
    stack: list[tuple[int, int, int, str, str]] = []
    in_block, last_style, pictures, room = False, "", 0, MAX_READ_CHARACTERS
    text: list[str] = []
    trait: list[str] = []

    for token in document.tokens:
        left -= 1
        if isinstance(token, str):
            if token and not token.isspace():
                ended = None
                if in_block:
                    lasts[-1] = node
                    text.append(token)
                else:
                    if text:
                        texts[-1], traits[-1] = "".join(text), "".join(trait)
                    text, trait, in_block, last_style = [token], [look], True, ""
                    texts.append("")
                    traits.append("")
                    firsts.append(node)
                    lasts.append(node)
                    blocks += 1
                if style:
                    if style != last_style:
                        if (room := room - len(style)) < 0:
                            raise too_much_text()
                        trait.append(f"{SPAN}{style}{TEXT}")
                    trait.append(squeezed(token))
                last_style = style
            elif in_block:
                text.append(token)
        else:
            stack.append((node, left, kind, look, style))
            parents.append(node)
            node = len(tags)
            tag, left = token
            tags.append(tag)
            starts.append(blocks)
            stops.append(blocks)
            kind = _KINDS.get(tag, _PLAIN)
            if states and node in states:
                style = _formatted(style, states[node])
            if kind == _BLOCK:
                in_block = False
            elif kind == _LOOK:
                in_block, look = False, tag
            elif kind == _LINK:
                if (target := next(links) if tag == "a" else None) is not None:
                    style = f"{style.partition(LINK)[0]}{LINK}{squeezed(target)}"
                controls[node] = node if target is None else target
                if parts_links and in_block and ended not in (None, controls[node]):
                    text.append(" ")
            elif kind == _FORMAT:
                style = _formatted(style, _FORMATS[tag])
            elif kind == _IMAGE and (image := next(images)):
                if (room := room - len(style)) < 0:
                    raise too_much_text()
                if text:
                    texts[-1], traits[-1] = "".join(text), "".join(trait)
                text, in_block = [], False
                texts.append("")
                traits.append(_picture(image, style))
                pictures += 1
                firsts.append(node)
                lasts.append(node)
                blocks += 1
        while not left:
            stops[node] = blocks
            if kind <= _LOOK:
                in_block = False
            elif kind == _LINK and lasts and lasts[-1] >= node:
                ended = controls[node]
            node, left, kind, look, style = stack.pop()
    if text:
        texts[-1], traits[-1] = "".join(text), "".join(trait)
    page.texts = tidy_all(texts)
    page.labels += labels_of(document.body)
    return pictures


def _picture(image: tuple[str, str], style: str) -> str:
    return picture(*image, "".join(style.partition(LINK)[1:]))


@lru_cache(maxsize=1024)
def _formatted(style: str, letters: str) -> str:
    formats, linked, link = style.partition(LINK)
    return "".join(sorted({*formats, *letters})) + linked + link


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
