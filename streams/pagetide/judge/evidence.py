"""The evidence record of an edit, and the features that it may hold.

A feature has a strength from 0 to 1, and a weight in weights.toml. Features are of four groups:

same       nothing new is said
place      where the edit stands, and what stands there
transient  signs that the new value won't last. What only these mute is told if it lasts
audience   how the element's rate stands to that of the page's visitors, and what they click
"""

from typing import Literal, NamedTuple

from msgspec import Struct

from pagetide.audience.resonance import NEW_AT_EVERY_FETCH

FeatureGroup = Literal["same", "place", "transient", "audience"]


class Feature(NamedTuple):
    """`words` is how records name it. `is_against` fixes the sign of its weight."""

    group: FeatureGroup
    words: str
    is_against: bool = True


FEATURES: dict[str, Feature] = {
    "typography": Feature("same", "spacing or typography"),
    "formatting": Feature("same", "formatting"),
    "moved": Feature("same", "only moved"),
    "rearranged": Feature("same", "the same text, laid out anew"),
    "same_target": Feature("same", "a token in a link"),
    "same_picture": Feature("same", "the same picture at another address"),
    "description": Feature("same", "an image's description"),
    "age": Feature("same", "a relative time"),
    "timestamp": Feature("same", "a clock"),
    "copyright": Feature("same", "a copyright year"),
    "navigation": Feature("place", "navigation"),
    "header": Feature("place", "the site's header"),
    "footer": Feature("place", "the site's footer"),
    "aside": Feature("place", "a sidebar"),
    "dialog": Feature("place", "a dialog"),
    "consent": Feature("place", "a consent banner"),
    "outside": Feature("place", "outside the page's own content"),
    "below_footer": Feature("place", "below the footer"),
    "named": Feature("place", "named like boilerplate"),
    "named_advertisement": Feature("place", "an advertisement"),
    "menu": Feature("place", "navigation"),
    "links": Feature("place", "a link outside the content"),
    "control": Feature("place", "a control's label"),
    "target": Feature("place", "only a link's target"),
    "picture": Feature("place", "a picture among text"),
    "decoration": Feature("place", "a picture outside the content"),
    "item_detail": Feature("place", "a known item's link or picture"),
    "title_suffix": Feature("place", "the end of the title"),
    "letter_case": Feature("place", "capital letters"),
    "reworded": Feature("place", "a small edit to a settled sentence", is_against=False),
    "sentence": Feature("place", "a sentence", is_against=False),
    "state": Feature("place", "a settled label with a new value", is_against=False),
    "settled": Feature("place", "plain text where nothing had long changed", is_against=False),
    "unmarked": Feature("place", "in nothing that is marked as boilerplate", is_against=False),
    "price": Feature("place", "a price", is_against=False),
    "notice": Feature("place", "marked up as a notice", is_against=False),
    "busy_list": Feature("place", "an item of a list that keeps changing", is_against=False),
    "churn": Feature("transient", NEW_AT_EVERY_FETCH),
    "flipping": Feature("transient", "values that keep coming back"),
    "stamp": Feature("transient", "a code that keeps changing"),
    "counting": Feature("transient", "a counter"),
    "at_once": Feature("transient", "rewritten in all items at once"),
    "readdressed": Feature("transient", "a link that keeps changing its address"),
    "rotating": Feature("transient", "a link or picture that keeps changing"),
    "side_list": Feature("transient", "a busy list beside the page's subject"),
    "side_value": Feature("transient", "keeps changing beside the page's subject"),
    "counter": Feature("transient", "a counter"),
    "present_date": Feature("transient", "a clock"),
    "clock": Feature("transient", "a clock"),
    "timer": Feature("transient", "a timer"),
    "token": Feature("transient", "a token"),
    "alike_target": Feature("transient", "a token in a link"),
    "advertisement": Feature("transient", "an advertisement"),
    "missed_by_visitors": Feature("audience", "gone before visitors return"),
    "paced_by_visitors": Feature("audience", "visitors return at its rate", is_against=False),
    "clicked": Feature("audience", "it gets most of the page's clicks", is_against=False),
}


class Evidence(Struct, frozen=True, gc=False):
    """All that the decision knows of one edit.

    `is_content` says that it is to something a reader takes for the page's own. `recurs` says that
    it is between states that come back now and then. `fast_share` is how much of the page's own
    content changes as fast as this does.
    """

    features: tuple[tuple[str, float], ...]
    is_content: bool = False
    stood_still: bool = False
    recurs: bool = False
    fast_share: float = 0.0
