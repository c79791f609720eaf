"""An estimate with its uncertainty, and what may be concluded from it."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from aucopt.core.arrays import Floats

ALPHA = 0.05
# Figures that agree to this differ by rounding alone.
NOISE = 1e-12


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval and two-sided p-value against zero, NaN where none can be had.

    `units` is set if too few independent rows or groups of one class are the reason.
    """

    estimate: float
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    units: float | None = None

    def equivalence(self, margin: float) -> str:
        if math.isnan(self.low):
            return "not tested"
        if -margin < self.low and self.high < margin:
            return "equivalent"
        return "not equivalent" if self.low > margin or self.high < -margin else "inconclusive"


def t_estimate(estimate: float, variance: float, freedom: float) -> Estimate:
    """With no spread to measure noise by, only "no difference at all" can be said."""
    if not variance >= NOISE**2:
        same = variance < NOISE**2 and abs(estimate) < NOISE
        return Estimate(0.0, 0.0, 0.0, 1.0) if same else Estimate(estimate)
    error, freedom = math.sqrt(variance), min(freedom, 1e18)
    margin = float(special.stdtrit(freedom, 1 - ALPHA / 2)) * error
    p_value = 2 * float(special.stdtr(freedom, -abs(estimate) / error))
    return Estimate(estimate, estimate - margin, estimate + margin, p_value)


def corrected_t_test(values: Floats, test_to_train: float) -> Estimate:
    """Nadeau and Bengio's test for the mean of figures from overlapping splits."""
    variance = (1 / len(values) + test_to_train) * float(values.var(ddof=1))
    return t_estimate(float(values.mean()), variance, len(values) - 1)


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment. A NaN is no test, and stays NaN."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def verdict(gain: Estimate | None, adjusted_p: float) -> str:
    if gain is None or math.isnan(adjusted_p):
        return "not tested"
    if adjusted_p >= ALPHA:
        return "not detectable"
    return "better" if gain.estimate > 0 else "worse"
