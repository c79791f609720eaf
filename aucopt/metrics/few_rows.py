"""Confidence intervals for a metric between 0 and 1 that stay honest near the ends.

The usual interval takes its variance from the sample. With a handful of wrong pairs that variance
is too small just when the estimate is too high, and with none it is zero. Newcombe's score
interval takes the variance that each possible true value would have, as Wilson's does for a share.
"""

import math
from statistics import NormalDist

from aucopt.pairs.pairs import FEWEST_UNITS

# The usual interval holds if the rarer class's rows times the share of wrong pairs reach this.
_ENOUGH_WRONG = 4.5


def widen_auc_interval(
    value: float, low: float, high: float, units: float, level: float
) -> tuple[float, float]:
    """Widen an AUC's interval to cover Newcombe's score interval, if the AUC is near 0 or 1.

    `units` is the sample size of the rarer class, and `level` the coverage. With too small a
    sample, both ends are NaN.
    """
    if units < FEWEST_UNITS or math.isnan(low):
        return math.nan, math.nan
    if units * min(value, 1 - value) < _ENOUGH_WRONG or high - low < 1e-12:
        z = NormalDist().inv_cdf((1 + level) / 2)
        low = min(low, _score_interval_end(value, 0, units, z))
        high = max(high, _score_interval_end(value, 1, units, z))
    return max(low, 0.0), min(high, 1.0)


def _score_interval_end(value: float, end: float, units: float, z: float) -> float:
    """Find one end of Newcombe's score interval for an AUC, by bisection towards 0 or 1.

    The variance is Hanley and McNeil's, as if both classes had `units` rows.
    """
    inside, outside = value, float(end)
    for _ in range(50):
        true = (inside + outside) / 2
        shape = (1 - true) / (2 - true) + true / (1 + true)
        variance = true * (1 - true) * (1 + (units - 1) * shape) / units**2
        if (value - true) ** 2 <= z**2 * variance:
            inside = true
        else:
            outside = true
    return inside


def wilson_like_interval(
    value: float, low: float, high: float, units: float, level: float
) -> tuple[float, float]:
    """Turn a symmetric interval around a share into Wilson's, which leans away from 0 and 1.

    Wilson's interval needs a sample size. This takes the size at which a binomial share would have
    the given interval. If the interval has no width, or the share is 0 or 1, it takes `units`.
    """
    if math.isnan(low):
        return low, high
    spread = value * (1 - value)
    half_width = (high - low) / 2
    # In Wilson's formula, `pull` is z²/n.
    if half_width < 1e-9 or spread < 1e-9:
        pull = NormalDist().inv_cdf((1 + level) / 2) ** 2 / units
    else:
        pull = half_width**2 / spread
    middle = (value + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * max(spread, 0) + pull**2 / 4) / (1 + pull)
    return min(max(middle - margin, 0.0), value), max(min(middle + margin, 1.0), value)
