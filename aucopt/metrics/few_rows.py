"""Intervals for a share of pairs, when few of them are in the wrong order.

The usual interval takes its variance from the sample. With a handful of wrong pairs that variance
is too small just when the estimate is too high, and with none it is zero. Newcombe's score
interval takes the variance that each possible true value would have, as Wilson's does for a share.
"""

import math
from statistics import NormalDist

from aucopt.pairs.pairs import FEWEST_UNITS

# The rows of the rarer side, times the share of wrong pairs, from which the usual interval holds.
_ENOUGH_WRONG = 4.5


def covering(
    value: float, low: float, high: float, units: float, level: float
) -> tuple[float, float]:
    """The usual interval, widened where it must be; NaN with too few independent `units`."""
    if units < FEWEST_UNITS or math.isnan(low):
        return math.nan, math.nan
    if units * min(value, 1 - value) < _ENOUGH_WRONG or high - low < 1e-12:
        z = NormalDist().inv_cdf((1 + level) / 2)
        low, high = (
            min(low, _score_end(value, 0, units, z)),
            max(high, _score_end(value, 1, units, z)),
        )
    return max(low, 0.0), min(high, 1.0)


def _score_end(value: float, end: float, units: float, z: float) -> float:
    """By bisection. The variance is Hanley and McNeil's, as if both sides had `units` rows."""
    inside, outside = value, float(end)
    for _ in range(50):
        true = (inside + outside) / 2
        shape = (1 - true) / (2 - true) + true / (1 + true)
        variance = true * (1 - true) * (1 + (units - 1) * shape) / units**2
        inside, outside = (
            (true, outside) if (value - true) ** 2 <= z**2 * variance else (inside, true)
        )
    return inside


def as_a_share(
    value: float, low: float, high: float, units: float, level: float
) -> tuple[float, float]:
    """Wilson's interval, for as many rows as would give the usual one. It leans away from an end.

    With no spread to go by, the rows are the `units`.
    """
    if math.isnan(low):
        return low, high
    spread, half = value * (1 - value), (high - low) / 2
    is_flat = half < 1e-9 or spread < 1e-9
    pull = NormalDist().inv_cdf((1 + level) / 2) ** 2 / units if is_flat else half**2 / spread
    middle = (value + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * max(spread, 0) + pull**2 / 4) / (1 + pull)
    return min(max(middle - margin, 0.0), value), max(min(middle + margin, 1.0), value)
