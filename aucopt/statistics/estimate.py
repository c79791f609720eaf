"""An estimate with its uncertainty, the t-tests that produce one, and the verdicts that follow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy  # It loads `special` at first use, which a report that is current never makes.

from aucopt.core.arrays import Floats

ALPHA = 0.05
_UPPER_END = 1 - ALPHA / 2
# Figures that are closer than this differ by rounding alone.
NOISE = 1e-12
# A variance, and its degrees of freedom.
Variance = tuple[float, float]

# A ratio of test rows to training rows between this and its inverse is taken for 2-fold
# cross-validation. Its two folds mirror each other, so they count as one split.
_MIRRORED = 0.8


@dataclass(frozen=True)
class Estimate:
    """An estimate with its 95% interval and its two-sided p-value against zero.

    The ends and the p-value are NaN where they cannot be computed. If the reason is too few
    independent rows or groups in one class, `units` holds their number. The standard `error` and
    its degrees of `freedom` are those of a t-test.
    """

    estimate: float
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    units: float | None = None
    error: float = math.nan
    freedom: float = math.inf

    def equivalence(self, margin: float) -> str:
        """Return an equivalence verdict, by whether the interval lies within ±`margin`.

        The verdict is "equivalent" inside the margin, "not equivalent" wholly outside it,
        "inconclusive" across it, and "not tested" with no interval.
        """
        if math.isnan(self.low):
            return "not tested"
        if -margin < self.low and self.high < margin:
            return "equivalent"
        return "not equivalent" if self.low > margin or self.high < -margin else "inconclusive"

    def findable(self, n_tests: int) -> float:
        """Return the true gain that the test has 80% power to detect, among `n_tests` tests."""
        freedom = min(self.freedom, 1e18)
        usual, adjusted, power = scipy.special.stdtrit(
            freedom, [1 - ALPHA / 2, 1 - ALPHA / 2 / n_tests, 0.8]
        )
        return float((self.high - self.low) / (2 * usual) * (adjusted + power))

    def negated(self) -> "Estimate":
        """Return the estimate of the opposite difference, B − A for A − B, with its interval."""
        return replace(self, estimate=-self.estimate, low=-self.high, high=-self.low)

    def allowing_for(self, bias: float) -> "Estimate":
        """Widen the interval to cover the estimate less its bias, and raise the p-value to match.

        The estimate itself stays as it was measured.
        """
        if abs(bias) < NOISE or math.isnan(self.low):
            return self
        p_value = self.p_value
        if self.error > 0:
            least = nearest_to_zero(self.estimate, bias)
            p_value = max(p_value, t_estimate(least, self.error**2, self.freedom).p_value)
        low, high = self.low - max(bias, 0), self.high - min(bias, 0)
        return replace(self, low=low, high=high, p_value=p_value)

    def within(self, low: float, high: float) -> "Estimate":
        """Return a copy of the estimate whose interval is clipped to the range from low to high."""
        if math.isnan(self.low):
            return self
        return replace(self, low=max(self.low, low), high=min(self.high, high))


def nearest_to_zero(estimate: float, bias: float) -> float:
    """Return the value nearest to zero, in the range from an estimate to it less its bias."""
    return sorted([estimate, estimate - bias, 0.0])[1]


def t_estimate(estimate: float, variance: float, freedom: float) -> Estimate:
    """Return the t-interval and p-value for an estimate, given its variance and degrees of freedom.

    With a variance of zero there is no noise to test against. An estimate of zero then gets a
    p-value of 1, and any other gets no interval.
    """
    if not variance >= NOISE**2:
        same = variance < NOISE**2 and abs(estimate) < NOISE
        return Estimate(0.0, 0.0, 0.0, 1.0) if same else Estimate(estimate)
    error = math.sqrt(variance)
    freedom = min(freedom, 1e18)
    margin = float(scipy.special.stdtrit(freedom, 1 - ALPHA / 2)) * error
    p_value = 2 * float(scipy.special.stdtr(freedom, -abs(estimate) / error))
    return Estimate(estimate, estimate - margin, estimate + margin, p_value, None, error, freedom)


def banerjee_estimate(estimate: float, parts: Sequence[Variance]) -> Estimate:
    """Return the interval of an estimate whose variance is a sum of independent parts.

    Each part brings the t quantile of its own degrees of freedom, as Banerjee proposed. The p-value
    is that of the t-test which has the same 95% interval.
    """
    total = sum(variance for variance, _ in parts)
    positive = [(variance, freedom) for variance, freedom in parts if variance > 0]
    if len(positive) < 2:
        return t_estimate(estimate, total, positive[0][1] if positive else math.inf)
    squared = sum(
        variance / total * scipy.special.stdtrit(min(freedom, 1e9), _UPPER_END) ** 2
        for variance, freedom in positive
    )
    return t_estimate(
        estimate, total, float(scipy.special.stdtridf(_UPPER_END, math.sqrt(squared)))
    )


def nadeau_bengio(values: Floats, test_to_train: float) -> Estimate:
    """Test the mean of figures from overlapping splits, exactly as Nadeau and Bengio (2003) do."""
    variance = (1 / len(values) + test_to_train) * float(values.var(ddof=1))
    return t_estimate(float(values.mean()), variance, len(values) - 1)


def overlap_variance(test_to_train: float) -> float:
    """Return the variance that overlapping splits add to their mean, over their sample variance.

    The result is c/(1 − c), where c is the correlation between the figures of two splits. Nadeau
    and Bengio take c to be the test share f, which counts only shared test rows. But a row that is
    tested in one split also trains in the other. Where a fit is mostly noise, that makes c = 2f(1 −
    f). The greater of the two values is used.
    """
    return max(test_to_train, 2 * test_to_train / (1 + test_to_train**2))


def corrected_t_test(values: Floats, test_to_train: float) -> Estimate:
    """Test the mean of figures from overlapping splits, by a t-test with `overlap_variance`.

    `test_to_train` is the ratio of test rows to training rows. With 0, this is the plain t-test.
    """
    mean = float(values.mean())
    are_halves = _MIRRORED < test_to_train < 1 / _MIRRORED
    count = math.ceil(len(values) / 2) if are_halves else len(values)
    if count == 1 and np.abs(values).max() > NOISE:
        return Estimate(mean)
    variance = (1 / count + overlap_variance(test_to_train)) * float(values.var(ddof=1))
    return t_estimate(mean, variance, count - 1)


def holm(p_values: Floats) -> Floats:
    """Adjust p-values for multiple comparisons by Holm's method. A NaN stays NaN, uncounted."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def verdict(gain: Estimate | None, adjusted_p: float) -> str:
    """Call a gain "better", "worse", "not detectable" or "not tested", by its adjusted p-value."""
    if gain is None or math.isnan(adjusted_p):
        return "not tested"
    if adjusted_p >= ALPHA:
        return "not detectable"
    return "better" if gain.estimate > 0 else "worse"


def qualified(verdict: str, flaw: str) -> str:
    """Withdraw a verdict of "better" if the baseline has a `flaw`, such as "did not converge"."""
    return f"no verdict (baseline {flaw})" if verdict == "better" and flaw else verdict
