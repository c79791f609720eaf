"""An estimate with its uncertainty, and what may be concluded from it."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from aucopt.core.arrays import Floats

ALPHA = 0.05
# Figures that agree to this differ by rounding alone.
NOISE = 1e-12

# Two halves that train for each other agree by symmetry, so they count as one split.
_MIRRORED = 0.8


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval and two-sided p-value against zero, NaN where none can be had.

    `units` is set if too few independent rows or groups of one class are the reason. The
    standard `error` and its degrees of `freedom` are those of a t-test.
    """

    estimate: float
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    units: float | None = None
    error: float = math.nan
    freedom: float = math.inf

    def equivalence(self, margin: float) -> str:
        if math.isnan(self.low):
            return "not tested"
        if -margin < self.low and self.high < margin:
            return "equivalent"
        return "not equivalent" if self.low > margin or self.high < -margin else "inconclusive"

    def findable(self, n_tests: int) -> float:
        """The true gain that this test would detect 4 times in 5, as one of `n_tests`."""
        freedom = min(self.freedom, 1e18)
        usual, adjusted, power = special.stdtrit(
            freedom, [1 - ALPHA / 2, 1 - ALPHA / 2 / n_tests, 0.8]
        )
        return float((self.high - self.low) / (2 * usual) * (adjusted + power))

    def within(self, low: float, high: float) -> "Estimate":
        if math.isnan(self.low):
            return self
        return replace(self, low=max(self.low, low), high=min(self.high, high))


def t_estimate(estimate: float, variance: float, freedom: float) -> Estimate:
    """With no spread to measure noise by, only "no difference at all" can be said."""
    if not variance >= NOISE**2:
        same = variance < NOISE**2 and abs(estimate) < NOISE
        return Estimate(0.0, 0.0, 0.0, 1.0) if same else Estimate(estimate)
    error, freedom = math.sqrt(variance), min(freedom, 1e18)
    margin = float(special.stdtrit(freedom, 1 - ALPHA / 2)) * error
    p_value = 2 * float(special.stdtr(freedom, -abs(estimate) / error))
    return Estimate(estimate, estimate - margin, estimate + margin, p_value, None, error, freedom)


def overlap_variance(test_to_train: float) -> float:
    """What the shared rows add to the variance of a mean over splits, in units of the spread.

    It is c/(1 − c), for a correlation c between two splits' figures. Nadeau and Bengio take c to be
    the test share f, which counts only shared test rows. A row that tests in one split also trains
    in the other, and where a fit is mostly noise that makes c = 2f(1 − f). The greater one holds.
    """
    return max(test_to_train, 2 * test_to_train / (1 + test_to_train**2))


def corrected_t_test(values: Floats, test_to_train: float) -> Estimate:
    """The t-test for the mean of figures from overlapping splits of one table."""
    mean = float(values.mean())
    are_halves = _MIRRORED < test_to_train < 1 / _MIRRORED
    count = math.ceil(len(values) / 2) if are_halves else len(values)
    if count == 1 and np.abs(values).max() > NOISE:
        return Estimate(mean)
    variance = (1 / count + overlap_variance(test_to_train)) * float(values.var(ddof=1))
    return t_estimate(mean, variance, count - 1)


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


def qualified(verdict: str, flaw: str) -> str:
    """A gain over a baseline with a `flaw`, such as "did not converge", is no gain."""
    return f"no verdict (baseline {flaw})" if verdict == "better" and flaw else verdict
