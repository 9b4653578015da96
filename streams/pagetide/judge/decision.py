"""Decide: whether an edit matters, from its evidence record alone.

The features' weights are added up and put through the logistic function. From one half, the edit
matters. Above that score stand the guarantees, which no weights can take away.
"""

import tomllib
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from math import exp

from msgspec import Struct

from pagetide.judge.evidence import FEATURES, Evidence, FeatureGroup

BIAS = "bias"
# With this share of the content, what changes fast is the page's news.
NEWS_SHARE = 0.5
_MOST_NAMED = 3


class Decision(Struct, frozen=True, gc=False):
    """`noise` is why the edit is muted, or None, and `evidence` the features that weighed most.

    Of a muted edit, `matters_if_it_stays` says that only transient features or the audience mute
    it, and `matters_but_for_place` that only its place does.
    """

    matters: float
    noise: str | None
    evidence: tuple[str, ...]
    matters_if_it_stays: bool = False
    matters_but_for_place: bool = False


class Model:
    def __init__(self, weights: Mapping[str, float]) -> None:
        self.weights = weights
        # The cells of a table all have the same evidence.
        self._decided = lru_cache(maxsize=2048)(self._decide)

    def decide(self, evidence: Evidence) -> Decision:
        return self._decided(evidence)

    def _decide(self, evidence: Evidence) -> Decision:
        weighed = [
            (self.weights[feature] * strength, feature) for feature, strength in evidence.features
        ]

        def score(*without: FeatureGroup) -> float:
            kept = (weight for weight, feature in weighed if FEATURES[feature].group not in without)
            return 1 / (1 + exp(-self.weights[BIAS] - sum(kept)))

        promised, lasting = guarantee(evidence), score("transient", "audience")
        matters = max(lasting, 0.5) if promised else score()
        is_noise = matters < 0.5

        def rank(entry: tuple[float, str]) -> tuple[bool, bool, float]:
            """The side that won comes first, and on it the features that would mute for good."""
            weight, feature = entry
            is_needless = lasting < 0.5 and FEATURES[feature].group in ("transient", "audience")
            return (weight < 0) != is_noise, is_needless, -abs(weight)

        weighed.sort(key=rank)
        words = [FEATURES[feature].words for _, feature in weighed]
        if not is_noise and evidence.is_content and "outside" not in dict(evidence.features):
            words.insert(0, "in the page's own content")
        if promised:
            words.insert(0, promised)
        named = tuple(dict.fromkeys(words))[:_MOST_NAMED]
        if not is_noise:
            return Decision(round(matters, 3), None, named)
        return Decision(
            min(round(matters, 3), 0.499), words[0], named, lasting >= 0.5, score("place") >= 0.5
        )


def guarantee(evidence: Evidence) -> str | None:
    """The guarantee that covers an edit, in words. A count of views is muted at once, but not
    after it has stood still for weeks.

    >>> old, new = (f"{ARTICLE}<p>{n} views" for n in (412, 419))
    >>> show(old, old, old, new, hours_apart=24 * 7)
    changed '412 views' → '419 views': matters
    """
    features = dict(evidence.features)
    if not evidence.is_content or any(FEATURES[feature].group == "same" for feature in features):
        return None
    if evidence.stood_still:
        return "it had long stood still"
    if evidence.recurs:
        return "a state that returns now and then"
    if evidence.fast_share >= NEWS_SHARE and "flipping" not in features:
        return "most of the page changes this fast"
    return None


@cache
def shipped_model() -> Model:
    return Model(tomllib.loads(files(__package__).joinpath("weights.toml").read_text("utf-8")))
