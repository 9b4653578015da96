"""Writing HTML. Every string is escaped unless one of these made it."""

from html import escape

_VOID = ("br", "hr", "img", "meta")


class Html(str):
    pass


def tag(name: str, *children: str, **attributes: str | int) -> Html:
    """
    >>> tag("p.soft", "1 < 2", tag("b", "!"), title='"')
    '<p class="soft" title="&quot;">1 &lt; 2<b>!</b></p>'
    """
    element, *classes = name.split(".")
    named = ({"class": " ".join(classes)} if classes else {}) | attributes
    opening = "".join(f' {key.replace("_", "-")}="{escape(str(v))}"' for key, v in named.items())
    rest = "" if element in _VOID else f"{join(*children)}</{element}>"
    return Html(f"<{element}{opening}>{rest}")


def join(*parts: str) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(part) for part in parts))


def document(title: str, head: str, *body: str) -> Html:
    """A whole file, as wide as its screen."""
    viewport = Html('<meta name="viewport" content="width=device-width, initial-scale=1">')
    top = tag("head", tag("meta", charset="utf-8"), viewport, head, tag("title", title))
    return Html("<!doctype html>" + tag("html", top, tag("body", *body)))


def link(url: str | None, *children: str, **attributes: str | int) -> Html:
    """Only to a web page, since a page's links may be scripts.

    >>> link("javascript:go()", "Go"), link("https://example.org/", "Go")
    ('Go', '<a href="https://example.org/" rel="noreferrer">Go</a>')
    """
    if url and url.startswith(("http://", "https://")):
        return tag("a", *children, href=url, rel="noreferrer", **attributes)
    return join(*children)
