"""Reading a flattened HTML document into blocks."""

import re
from functools import lru_cache
from itertools import accumulate, compress

from pagetide.page.document import IMAGE_TAGS, Document
from pagetide.page.labels import labels_of
from pagetide.page.marks import IMAGE, LINK, SPAN, TEXT
from pagetide.page.snapshot import BODY, TITLE, Snapshot
from pagetide.page.text import tidy, tidy_all

# Block tags that change how their text looks, and those that only set it apart.
_LOOKS = "blockquote dd h1 h2 h3 h4 h5 h6 li option pre td textarea th".split()
BLOCK_TAGS = frozenset(
    _LOOKS
    + "address article aside body br button caption center details dialog dir div dl dt fieldset "
    "figcaption figure footer form header hgroup hr legend main marquee menu nav ol optgroup p "
    "search section select summary table tbody text tfoot thead tr ul".split()
)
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
_KINDS = dict.fromkeys(BLOCK_TAGS, _BLOCK) | dict.fromkeys(_LOOKS, _LOOK) | {"a": _LINK}
_KINDS |= dict.fromkeys(_FORMATS, _FORMAT) | dict.fromkeys(IMAGE_TAGS, _IMAGE)
_SEPARATORS = re.compile(f"[{SPAN}{LINK}{TEXT}]")


def read_blocks(document: Document) -> Snapshot:
    """One pass over every node: the hottest loop there is, hence its flat shape."""
    texts: list[str] = []
    marks: list[str] = []
    firsts: list[int] = []
    lasts: list[int] = []
    if document.title:
        texts, marks, firsts, lasts = [document.title], ["title"], [TITLE], [TITLE]
    blocks = len(texts)
    parents, tags, starts, stops = [-1, -1], ["title", "body"], [0, blocks], [blocks, blocks]
    links, images = iter(document.links), iter(document.images)

    # The open node, its children still to come, its kind, and what its text inherits.
    node, left, kind, look, style = BODY, len(document.tokens) + 1, _BLOCK, "", ""
    stack: list[tuple[int, int, int, str, str]] = []
    in_block, last_style, pictures = False, "", 0
    text: list[str] = []
    mark: list[str] = []

    for token in document.tokens:
        left -= 1
        if isinstance(token, str):
            if token and not token.isspace():
                if in_block:
                    lasts[-1] = node
                    text.append(token)
                else:
                    if text:
                        texts[-1], marks[-1] = "".join(text), "".join(mark)
                    text, mark, in_block, last_style = [token], [look], True, ""
                    texts.append("")
                    marks.append("")
                    firsts.append(node)
                    lasts.append(node)
                    blocks += 1
                if style:
                    if style != last_style:
                        mark.append(f"{SPAN}{style}{TEXT}")
                    mark.append(_squeeze(token))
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
            if kind == _BLOCK:
                in_block = False
            elif kind == _LOOK:
                in_block, look = False, tag
            elif kind == _LINK:
                if (target := next(links)) is not None:
                    style = f"{style.partition(LINK)[0]}{LINK}{_squeeze(target)}"
            elif kind == _FORMAT:
                style = _formatted(style, tag)
            elif kind == _IMAGE and (image := next(images)):
                if text:
                    texts[-1], marks[-1] = "".join(text), "".join(mark)
                text, in_block = [], False
                texts.append("")
                marks.append(_image_marks(*image, style))
                pictures += 1
                firsts.append(node)
                lasts.append(node)
                blocks += 1
        while not left:
            stops[node] = blocks
            if kind <= _LOOK:
                in_block = False
            node, left, kind, look, style = stack.pop()
    if text:
        texts[-1], marks[-1] = "".join(text), "".join(mark)
    stops[BODY] = blocks

    labels = ["", "", *labels_of(document.body)]
    snapshot = Snapshot(
        "html",
        document.title,
        tidy_all(texts),
        marks,
        firsts,
        lasts,
        parents,
        tags,
        labels,
        starts,
        stops,
        document.extras,
        document.base,
    )
    return snapshot if snapshot.texts.count("") == pictures else _without_blanks(snapshot)


def _squeeze(text: str) -> str:
    squeezed = "".join(text.split())
    if squeezed.isprintable() and squeezed.isascii():
        return squeezed
    return _SEPARATORS.sub("", tidy(squeezed))


@lru_cache(maxsize=1024)
def _formatted(style: str, tag: str) -> str:
    formats, linked, link = style.partition(LINK)
    return "".join(sorted({*formats, _FORMATS[tag]})) + linked + link


def _image_marks(source: str, alt: str, style: str) -> str:
    _, linked, link = style.partition(LINK)
    source, alt = (_SEPARATORS.sub("", tidy(part)) for part in (source, alt))
    return f"{IMAGE}{SPAN}{source}{linked}{link}{TEXT}{alt}"


def _without_blanks(page: Snapshot) -> Snapshot:
    """Drop the blocks that held only characters that draw nothing."""
    keep = [bool(t) or m.startswith(IMAGE) for t, m in zip(page.texts, page.marks, strict=True)]
    kept_before = list(accumulate(keep, initial=0))
    page.texts, page.marks = list(compress(page.texts, keep)), list(compress(page.marks, keep))
    page.firsts, page.lasts = list(compress(page.firsts, keep)), list(compress(page.lasts, keep))
    page.starts = [kept_before[block] for block in page.starts]
    page.stops = [kept_before[block] for block in page.stops]
    return page
