"""Shells: pages that scripts draw, and that have no content of their own as they are served."""

import re

from pagetide.page.layout import Layout

# What a shell says meanwhile.
_PLEA = re.compile(
    r"javascript|^(?:loading|please wait|chargement|cargando|carregando|caricamento|wird geladen"
    r"|laden|загрузка|加载中|読み込み中)\b.{0,30}$",
    re.IGNORECASE,
)
_LONGEST_PLEA = 200
# With more blocks than this outside its landmarks, a page is not looked into.
_MOST_BLOCKS = 8


def own_texts(layout: Layout) -> list[str] | None:
    """What a page says outside its title and landmarks, without pleas. None if that is much."""
    page, texts = layout.page, list[str]()
    if page.media != "html":
        return None
    for block, text in enumerate(page.texts):
        if page.traits[block] == "title" or layout.is_in_landmark(page.firsts[block]):
            continue
        if len(texts) >= _MOST_BLOCKS:
            return None
        is_plea = len(text) <= _LONGEST_PLEA and _PLEA.search(text) and text.count(". ") < 3
        texts += [] if is_plea else [text]
    return texts
