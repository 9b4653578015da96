"""Hidden text that a control opens, as in an accordion or behind a tab."""

from turbohtml import Element

# Attributes by which a control names the ids, or gives the selector, of what it opens.
_BY_ID = ("aria-controls", "aria-owns")
_BY_SELECTOR = ("data-target", "data-bs-target", "href")
_CONTROLS = (
    "[aria-controls],[aria-owns],[data-target],[data-bs-target],"
    "a[data-toggle],a[data-bs-toggle],a[role=tab]"
)
_OPENER = "[aria-expanded]:not([aria-haspopup],[aria-controls])"
_POP_UP = "dialog,[role=dialog],[role=alertdialog],[role=menu],[role=listbox],[role=tooltip],.modal"
_APART = "nav,body>header,footer,[role=navigation],[role=banner],[role=contentinfo]"


def opened_ids(body: Element) -> set[str]:
    ids = set[str]()
    for control in body.select(_CONTROLS):
        if control.attr("aria-haspopup") in (None, "false"):
            ids.update(*((control.attr(name) or "").split() for name in _BY_ID))
            ids.update((control.attr(name) or "").partition("#")[2] for name in _BY_SELECTOR)
    return ids - {""}


def is_folded(element: Element, ids: set[str]) -> bool:
    """Menus and dialogs are opened by controls too, but are no part of what the page says.

    >>> page = "<button aria-controls=a>Returns</button><p id=a hidden>{0} days<p hidden>{0}".format
    >>> show(page(14), page(30))
    changed '14 days' → '30 days': matters
    """
    if element.attr("id") not in ids and element.attr("role") != "tabpanel":
        before = element.previous_sibling
        while before is not None and not isinstance(before, Element):
            before = before.previous_sibling
        if before is None:
            return False
        is_heading = (
            before.tag in ("h2", "h3", "h4", "h5", "dt") and before.select_one(_OPENER) is not None
        )
        if not (is_heading or before.matches(_OPENER)):
            return False
    return not element.matches(_POP_UP) and element.closest(_APART) is None
