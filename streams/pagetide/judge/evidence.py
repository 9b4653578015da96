"""The evidence record of an edit, and the facts that it may hold.

A fact has a strength from 0 to 1, and a weight in weights.toml. Facts are of four groups:

same       nothing new is said
place      where the edit stands, and what stands there
transient  signs that the new value won't last. What only these mute is told if it lasts
audience   how the element's rate stands to that of the page's visitors
"""

from typing import Literal, NamedTuple

from pagetide.audience.resonance import NEW_AT_EVERY_FETCH

Group = Literal["same", "place", "transient", "audience"]


class Fact(NamedTuple):
    """`words` is how records name it. `is_against` fixes the sign of its weight."""

    group: Group
    words: str
    is_against: bool = True


FACTS: dict[str, Fact] = {
    "typography": Fact("same", "spacing or typography"),
    "formatting": Fact("same", "formatting"),
    "moved": Fact("same", "only moved"),
    "rearranged": Fact("same", "the same text, laid out anew"),
    "same_target": Fact("same", "a token in a link"),
    "description": Fact("same", "an image's description"),
    "age": Fact("same", "a relative time"),
    "timestamp": Fact("same", "a clock"),
    "copyright": Fact("same", "a copyright year"),
    "navigation": Fact("place", "navigation"),
    "header": Fact("place", "the site's header"),
    "footer": Fact("place", "the site's footer"),
    "aside": Fact("place", "a sidebar"),
    "dialog": Fact("place", "a dialog"),
    "consent": Fact("place", "a consent banner"),
    "outside": Fact("place", "outside the page's own content"),
    "below_footer": Fact("place", "below the footer"),
    "named": Fact("place", "named like boilerplate"),
    "named_advertisement": Fact("place", "an advertisement"),
    "menu": Fact("place", "navigation"),
    "links": Fact("place", "a link outside the content"),
    "control": Fact("place", "a control's label"),
    "target": Fact("place", "only a link's target"),
    "picture": Fact("place", "a picture among text"),
    "decoration": Fact("place", "a picture outside the content"),
    "item_detail": Fact("place", "a known item's link or picture"),
    "letter_case": Fact("place", "capital letters"),
    "reworded": Fact("place", "a small edit to a settled sentence", is_against=False),
    "sentence": Fact("place", "a sentence", is_against=False),
    "state": Fact("place", "a settled label with a new value", is_against=False),
    "settled": Fact("place", "plain text where nothing had long changed", is_against=False),
    "unmarked": Fact("place", "in nothing that is marked as boilerplate", is_against=False),
    "price": Fact("place", "a price", is_against=False),
    "notice": Fact("place", "marked up as a notice", is_against=False),
    "busy_list": Fact("place", "an item of a list that keeps changing", is_against=False),
    "churn": Fact("transient", NEW_AT_EVERY_FETCH),
    "flipping": Fact("transient", "values that keep coming back"),
    "rotating_picture": Fact("transient", "a picture that keeps changing"),
    "rolling_figure": Fact("transient", "a counter"),
    "counter": Fact("transient", "a counter"),
    "present_date": Fact("transient", "a clock"),
    "clock": Fact("transient", "a clock"),
    "timer": Fact("transient", "a timer"),
    "token": Fact("transient", "a token"),
    "alike_target": Fact("transient", "a token in a link"),
    "named_slot": Fact("transient", "named like boilerplate"),
    "advertisement": Fact("transient", "an advertisement"),
    "missed_by_visitors": Fact("audience", "gone before visitors return"),
    "paced_by_visitors": Fact("audience", "visitors return at its rate", is_against=False),
}


class Evidence(NamedTuple):
    """All that the decision knows of one edit.

    `is_content` says that it is to something a reader takes for the page's own. `recurs` says that
    it is between states that come back now and then. `fast_share` is how much of the page's own
    content changes as fast as this does.
    """

    facts: tuple[tuple[str, float], ...]
    is_content: bool = False
    stood_still: bool = False
    recurs: bool = False
    fast_share: float = 0.0
