"""Random markup, mostly malformed, for fuzzing the kernel against the readers in Python."""

import ast
import re
from pathlib import Path

from pagetide.page.readers import html

HOLE = "\ue000"
_TAGS = (
    "a a label b b em s sup span div p li h2 td tr table col pre br img source video object input "
    "button svg svg math mi g path desc foreignObject select option template frameset link meta "
    'script script style title textarea noscript iframe noembed xmp plaintext x-y:z a"b SCRIPT'
).split()
_RAW = "script script style title textarea noscript iframe xmp".split()
_ATTRIBUTES = (
    'href=/a href=/b href="" href src=/p.png src=data:x alt=A class=card id=top role=main hidden '
    "disabled type=submit type=hidden type=application/ld+json value=Go shadowrootmode=open "
    "for=top style=text-decoration:line-through colspan=2 itemprop=price itemprop=name itemscope "
    "=x / property=schema:price http-equiv=refresh aria-controls=z aria-expanded=false "
    "data-toggle=x"
).split()
# Spaces, characters that draw nothing, the separators of traits, and ones that compose.
_CHARACTERS = [
    *"ab \n\r\x1c\x85\xa0\u2003\xad\u200b\ufeff\0\1\2\3é手、\U0001f600>\"'",
    *("e\u0301", "\u1100\u1161", "&amp;", "&lt;", "&#13;", "&amp;lt;"),
]
_ODDS = (
    "<!-- --> --!> <!--> <! <? </ < <![CDATA[ ]]> <!doctype> <title>A</title> <body <html".split()
)
_FILLINGS = [
    *("1", "2", "#top", "#z", "", " ", "0;url=/a", "0;url=/b", '{"price":1}', '{"price":2}'),
    *("<p>1", "<p>2", "<!--", "<!--<script>", "-->1", "</svg>1", "</select>2", "</template>3"),
]


def _names_in_the_reader():
    """Every word of a string in the reader's source, so that an attribute which it begins to read
    is fuzzed too."""
    trees = (ast.parse(file.read_text()) for file in Path(html.__file__).parent.glob("*.py"))
    values = (n.value for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Constant))
    words = (word for value in values for word in re.findall(r"[a-z][a-z-]+", str(value)))
    return sorted({word for word in words if word.startswith("data-")})


_VARIED = [*_names_in_the_reader(), *"data-x nonce content value src href alt id type".split()]


def _text(rng):
    return "".join(rng.choices(_CHARACTERS, k=rng.randrange(5)))


def _attribute(rng, has_holes):
    if has_holes and rng.random() < 0.3:
        quote = rng.choice(['"', '"', "'", ""])
        return f"{rng.choice(_VARIED)}={quote}{HOLE}{quote}"
    return rng.choice([*_ATTRIBUTES, f'href="{_text(rng)}"', f'alt="{_text(rng)}"'])


def _piece(rng, has_holes):
    def opening(tag):
        return (
            f"<{' '.join([tag, *(_attribute(rng, has_holes) for _ in range(rng.randrange(4)))])}>"
        )

    kind, inner = rng.random(), HOLE if has_holes else _text(rng)
    if kind < 0.25:
        return _text(rng)
    if kind < 0.6:
        return opening(rng.choice(_TAGS))
    if kind < 0.75:
        return f"</{rng.choice(_TAGS)}>"
    if kind < 0.85:
        return f"{opening(tag := rng.choice(_RAW))}{inner}</{tag}>"
    if kind < 0.92:
        return f"{opening(tag := rng.choice(_TAGS))}{_piece(rng, has_holes)}</{tag}>"
    return rng.choice([*_ODDS, f"<!--{inner}-->", f"<!--{inner}-->"])


def random_page(rng, has_holes=False):
    return "".join(_piece(rng, has_holes) for _ in range(rng.randrange(2, 10 if has_holes else 40)))


def similar_pages(rng):
    """Two that differ in comments, raw text and values. They say enough for their scripts not to
    be read as data."""
    parts = f"<p>{'The ferry leaves at nine. ' * 4}</p>{random_page(rng, True)}".split(HOLE)
    fillings = [rng.choices(_FILLINGS, k=len(parts))]
    fillings.append([rng.choice([each, rng.choice(_FILLINGS)]) for each in fillings[0]])
    return ["".join(map(str.__add__, parts[:-1], each)) + parts[-1] for each in fillings]
