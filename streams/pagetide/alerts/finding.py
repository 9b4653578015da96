"""One element to alert on, and the order of several."""

from msgspec import Struct

from pagetide.model.records import AlertElement, ItemChange

# From here on an edit is sure to matter, and its importance sets the order.
_SURE = 0.9
# See tiers.py.
WHOLE, ORDINARY, MINOR = range(3)


class Finding(Struct, array_like=True, frozen=True):
    """One element to alert on. `key` names the edit if it is outside the page's own content, where
    other pages may show it too. It is 0 inside. `names_context` is false where the
    element's context would add nothing to a summary. `is_return` says that it undid the element's
    last change."""

    element: AlertElement
    importance: float
    reason: str
    is_return: bool = False
    key: int = 0
    names_context: bool = True
    # The figures of a condition that it meets.
    note: str = ""
    # The items that it is in or that are in it, with only the fields that it is to.
    items: list[ItemChange] = []
    # The keys of those that a summary tells it by, each with its section if that must be said.
    named: dict[int, str] = {}
    tier: int = ORDINARY


def rank(tier: int, matters: float | None, importance: float) -> tuple[bool, float, int, float]:
    """The lowest leads."""
    return tier == MINOR, -min(matters or 0, _SURE), tier, -importance
