"""The knot of a change curve: where its fall levels off."""

from collections.abc import Sequence

import numpy as np

from pagetide.model.profiles import CurvePoint, Knot, Shape

_LEAST_POINTS = 6
# With fewer changes the curve is a step or two, and any step would pass for a knot.
_LEAST_CHANGES = 3
# A curve that falls by less than this is flat.
_FLAT = 0.004
# Two segments must leave at most this share of one line's squared error...
_BETTER_FIT = 0.7
# ...and the second must be this much less steep than the first.
_LEVELLED = 0.35
_CANDIDATES = 160


def find_knot(points: Sequence[CurvePoint], changes: int) -> tuple[Shape | None, Knot | None]:
    """The best two-segment least-squares fit, weighted to match evenly spaced lags.

    >>> lags = [3600 * 2 ** (n / 4) for n in range(36)]
    >>> shape, knot = find_knot([CurvePoint(x, 1 - 0.3 * min(x / 86400, 1), 9) for x in lags], 30)
    >>> shape, round(knot.lag_s / 3600), round(knot.dice, 2)
    ('knotted', 24, 0.7)
    """
    if len(points) < _LEAST_POINTS:
        return None, None
    dices = [point.dice for point in points]
    if max(dices) - min(dices) < _FLAT:
        return "flat", None
    longest = points[-1].lag_s
    x, y = np.array([point.lag_s for point in points]) / longest, np.array(dices)
    weights = np.diff(np.concatenate((x[:1], (x[1:] + x[:-1]) / 2, x[-1:])))
    weights /= weights.sum()

    # Fit one line. Then, for each candidate, fit what a bend there adds to that line.
    centred = x - weights @ x
    along = weights * centred / (weights @ centred**2)
    slope = along @ y
    residual = y - weights @ y - slope * centred
    knots = x[1] * (x[-3] / x[1]) ** np.linspace(0, 1, _CANDIDATES)
    bends = np.minimum(x - knots[:, None], 0)
    bend_means, bend_slopes = bends @ weights, bends @ along
    bends -= bend_means[:, None] + bend_slopes[:, None] * centred
    fits, sizes = bends @ (weights * residual), bends**2 @ weights
    best = int(np.argmax(fits**2 / sizes))
    bend = fits[best] / sizes[best]
    second = slope - bend * bend_slopes[best]
    first = second + bend

    error = weights @ residual**2
    is_better = error - fits[best] * bend <= _BETTER_FIT * error
    falls = -first * knots[best] >= _FLAT and abs(second) <= -_LEVELLED * first
    if changes >= _LEAST_CHANGES and is_better and falls:
        level = weights @ y - bend * bend_means[best] + second * (knots[best] - weights @ x)
        dice = round(float(np.clip(level, 0, 1)), 4)
        return "knotted", Knot(round(float(knots[best]) * longest), dice)
    return ("sloped" if -slope >= _FLAT else "flat"), None
