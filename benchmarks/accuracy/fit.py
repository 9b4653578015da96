"""Fitting the features' weights to labelled fetches.

Labels are of fetches, and a fetch alerts if any one of its edits matters. So this is logistic
regression on the highest-scoring edit of each fetch, which scikit-learn does not offer. Each weight
keeps the sign of its feature, and is pulled towards a start that is the same for its whole group.
No weight that was set by hand goes in.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.accuracy.labelled import Run
from pagetide.judge.decision import BIAS, guarantee
from pagetide.judge.evidence import FEATURES

MISS_COST = 3.0
# A page's real changes weigh no more than so many, and likewise its other fetches.
MOST_OF_A_PAGE = 30
PULL = 0.1
_STARTS = {"same": 6.0, "place": 3.0, "transient": 6.0, "audience": 6.0}
_START_BIAS = 3.0
_NAMES = [BIAS, *FEATURES]


def fit(run: Run) -> dict[str, float]:
    rows, fetch_of_row, labels, costs = _examples(run)
    signs = [-1 if feature.is_against else 1 for feature in FEATURES.values()]
    start = np.array([_START_BIAS, *(_STARTS[feature.group] for feature in FEATURES.values())])
    start[1:] *= signs
    firsts = np.flatnonzero(np.diff(fetch_of_row, prepend=-1))

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        scores = rows @ weights
        best = rows[np.lexsort((-scores, fetch_of_row))[firsts]]
        margins = labels * (best @ weights)
        away = weights - start
        value = costs @ np.logaddexp(0, -margins) + PULL * away @ away
        return value, -(costs * labels * expit(-margins)) @ best + 2 * PULL * away

    bounds = [(None, None), *((None, 0) if sign < 0 else (0, None) for sign in signs)]
    fitted = (
        minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x if len(rows) else start
    )
    return {name: round(float(weight), 2) for name, weight in zip(_NAMES, fitted, strict=True)}


def _examples(run: Run) -> tuple[NDArray[np.float64], ...]:
    """Fetches that a guarantee or a notice settles say nothing of the weights, and are left out."""
    rows, fetch_of_row, labels, costs = [], [], [], []
    for page, outcomes in run.items():
        usable = [
            outcome
            for outcome in outcomes
            if outcome.evidence
            and outcome.at not in page.either
            and not any(map(guarantee, outcome.evidence))
            and (outcome.at in page.must or not outcome.in_notice)
        ]
        for label, cost in ((1, MISS_COST), (-1, 1.0)):
            alike = [outcome for outcome in usable if (outcome.at in page.must) == (label > 0)]
            for outcome in alike:
                for features in sorted({evidence.features for evidence in outcome.evidence}):
                    strengths = {BIAS: 1.0, **dict(features)}
                    rows.append([strengths.get(name, 0.0) for name in _NAMES])
                    fetch_of_row.append(len(labels))
                labels.append(label)
                costs.append(cost * min(MOST_OF_A_PAGE / len(alike), 1))
    return tuple(map(np.array, (rows, fetch_of_row, labels, costs)))
