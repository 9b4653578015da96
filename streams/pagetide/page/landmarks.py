"""What an element's markup says that it is for.

A landmark is declared by a tag or an ARIA role. A name is only a word in a class or an id, which
authors use loosely: "recommended" may be a sidebar or the best of three plans.
"""

import re
from functools import lru_cache
from itertools import count
from typing import Literal, NamedTuple

Boilerplate = Literal["navigation", "header", "footer", "aside", "dialog", "advertisement"]
Purpose = Boilerplate | Literal["main", "article", "notice"]

_BY_TAG: dict[str, Purpose] = {
    "main": "main",
    "article": "article",
    "nav": "navigation",
    "header": "header",
    "footer": "footer",
    "aside": "aside",
    "dialog": "dialog",
}
_BY_ROLE: dict[str, Purpose] = {
    "main": "main",
    "article": "article",
    "alert": "notice",
    "status": "notice",
    "banner": "header",
    "contentinfo": "footer",
    "complementary": "aside",
    "dialog": "dialog",
    "alertdialog": "dialog",
    **dict.fromkeys(("navigation", "menu", "menubar", "menuitem", "tree", "search"), "navigation"),
}
_NAMES: dict[Purpose, str] = {
    "advertisement": "ads?|adverts?|advertis(?:ement|ing)|adsbygoogle|adslot|sponsored",
    "dialog": "(?:cookies?|consent|gdpr)-?(?:banner|bar|notice|consent|popup|modal|dialog|message)"
    "|onetrust|cookiebot|didomi|modal|popup",
    "footer": "(?:site|page|global)?footer|colophon",
    "header": "(?:site|global|main)-?header|top-?bar|announcement-?bar",
    "aside": "sidebar|newsletter|subscribe|sign-?up|related|recommended|recommendations|trending"
    "|social|share",
    "notice": "alert|notice|status|warning",
    "navigation": "nav|navbar|navigation|menu|megamenu|submenu|header|breadcrumbs?|pagination|toc"
    "|table-of-contents|skip-?(?:link|to|nav)s?"
    "|(?:lang|language|locale|country)-?(?:selector|switcher|picker|select)",
}
# A name ends in what it names, or in a word for a box. "sidebar-layout" is no sidebar.
_BOX = (
    "wrap|wrapper|container|inner|outer|area|section|block|box|bar|panel|widget|slot|unit|banner"
    "|sdk|form|list|items?|links?|buttons?|content|posts|articles|products|top|bottom|left|right"
)
_BY_NAME = {
    purpose: re.compile(rf"[#.-](?:{names})(?:-(?:{_BOX}))*(?: |$)")
    for purpose, names in _NAMES.items()
}
_ANY_NAME = re.compile(f"[#.-](?:{'|'.join(_NAMES.values())})")
_DESCRIBES_STATE = re.compile(r"[#.](?:\S*-)?(?:has|with|without|no|is)-\S*")


class Markup(NamedTuple):
    purpose: Purpose
    is_landmark: bool


def may_have_markup(tags: list[str], labels: list[str]) -> list[int]:
    """The nodes for which `markup_of` may give something."""
    named = set(filter(_has_markup, set(labels)))
    return [n for n, tag, label in zip(count(), tags, labels) if tag in _BY_TAG or label in named]


@lru_cache(maxsize=1 << 15)
def _has_markup(label: str) -> bool:
    return label.startswith("@") or _ANY_NAME.search(label) is not None


@lru_cache(maxsize=8192)
def markup_of(tag: str, label: str) -> Markup | None:
    """
    >>> markup_of("nav", ""), markup_of("div", ".plan .recommended")
    (Markup(purpose='navigation', is_landmark=True), Markup(purpose='aside', is_landmark=False))
    """
    role = label[1:].partition(" ")[0] if label.startswith("@") else ""
    if purpose := _BY_ROLE.get(role) or _BY_TAG.get(tag):
        return Markup(purpose, True)
    names = _DESCRIBES_STATE.sub("", label)
    return next((Markup(p, False) for p, name in _BY_NAME.items() if name.search(names)), None)
