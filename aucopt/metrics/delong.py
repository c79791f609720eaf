"""DeLong's confidence interval for one AUC, and DeLong's paired test for two.

A row's *placement* is the share of the other class that the row beats. One sort gives the
placements of all rows. The AUC is the mean placement of the positives. To get the AUC's variance,
divide the variance of each class's placements by the size of the class, and add the two. For a
difference of two AUCs, do the same with the differences of the placements.
"""

import math
import warnings
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from aucopt.core.arrays import Flags, Floats, Indices
from aucopt.core.compiled import kernel
from aucopt.core.errors import check_number
from aucopt.core.ordering import sort_with_order
from aucopt.core.tensors import takes_tensors
from aucopt.core.threads import both
from aucopt.metrics.few_rows import widen_auc_interval
from aucopt.metrics.inputs import checked, positive_rows
from aucopt.metrics.many import Columns, columns_of
from aucopt.metrics.many_auc import average_auc_and_influences
from aucopt.pairs.many import pooled_units
from aucopt.pairs.pairs import FEWEST_UNITS


@dataclass(frozen=True)
class AucInterval:
    """An AUC with its variance and the ends of its confidence interval."""

    auc: float
    low: float
    high: float
    variance: float


@dataclass(frozen=True)
class AucTest:
    """The result of a paired test of whether two models have the same AUC, or other metric.

    `difference` is the first model's value minus the second's, and `p_value` is two-sided.
    """

    difference: float
    z: float
    p_value: float
    variance: float


@kernel
def _doubled_wins(ordered: Floats, order: Indices, positive: Flags) -> Indices:
    """Return for each row twice the other class's rows that it outscores, plus those it ties.

    These are DeLong's placements, kept as whole numbers.
    """
    wins = np.empty(len(order), np.int64)
    pos = neg = start = 0
    while start < len(order):
        stop, tied_pos = start, 0
        while stop < len(order) and ordered[stop] == ordered[start]:
            tied_pos += positive[order[stop]]
            stop += 1
        tied_neg = stop - start - tied_pos
        for k in range(start, stop):
            wins[order[k]] = 2 * neg + tied_neg if positive[order[k]] else 2 * pos + tied_pos
        pos, neg, start = pos + tied_pos, neg + tied_neg, stop
    return wins


def delong_variance(
    y: ArrayLike, scores: ArrayLike, subtract: ArrayLike | None = None
) -> tuple[float, float]:
    """Return the AUC of `scores` and DeLong's estimate of its variance.

    With `subtract`, a second model's scores, return the difference of the AUCs and its variance.
    """
    positive = positive_rows(y)

    def wins_of(vector: ArrayLike | None) -> Indices | int:
        if vector is None:
            return 0
        return _doubled_wins(*sort_with_order(checked(positive, vector)[1]), positive)

    wins = np.subtract(*both(lambda: wins_of(scores), lambda: wins_of(subtract), len(positive)))
    pos, neg = wins.compress(positive), wins.compress(~positive)
    n_pos, n_neg = len(pos), len(neg)
    mean = int(pos.sum()) / (2 * n_pos * n_neg)
    if min(n_pos, n_neg) < 2:
        return mean, math.nan
    variance = pos.var(ddof=1) / (4 * n_neg**2 * n_pos) + neg.var(ddof=1) / (4 * n_pos**2 * n_neg)
    return mean, float(variance)


def _count_rarer_class(positive: Flags) -> int:
    """Count the rows of the smaller class, and warn if they are too few for an interval."""
    count = np.count_nonzero(positive)
    fewer = int(min(count, len(positive) - count))
    if fewer < FEWEST_UNITS:
        warnings.warn(
            f"One class has only {fewer} row(s). Below {FEWEST_UNITS}, no interval or p-value "
            "keeps its error rate, so they are NaN.",
            stacklevel=4,
        )
    return fewer


def _pooled_sample_size(columns: Columns) -> float:
    """Return the effective sample size of a mean AUC over classes, and warn if it is too small."""
    sizes = [(each.target.n_positive, len(each.target.labels)) for each in columns.contrasts]
    rarer = np.array([min(count, total - count) for count, total in sizes], float)
    shares = np.array([each.share for each in columns.contrasts])
    if columns.average in ("micro", "samples"):
        units = min(rarer.sum(), columns.shape[0])
    else:
        units = pooled_units(rarer, shares)
    if units < FEWEST_UNITS:
        name = columns.names[columns.contrasts[rarer.argmin()].column]
        warnings.warn(
            f"{name!r} has only {rarer.min():.0f} row(s) on one side. With so few, no interval or "
            "p-value keeps its error rate, so they are NaN. Leave it out, or use average='micro'.",
            stacklevel=4,
        )
    return float(units)


def quantile(share: float, units: float) -> float:
    """Return a quantile of Student's t for a sample size of `units`; the normal if infinite."""
    if math.isinf(units):
        return NormalDist().inv_cdf(share)
    from scipy.special import stdtrit

    return float(stdtrit(units - 1, share))


@takes_tensors
def delong_interval(
    y: ArrayLike,
    scores: ArrayLike,
    level: float = 0.95,
    *,
    average: str = "macro",
    multi_class: str = "ovr",
    labels: ArrayLike | None = None,
) -> AucInterval:
    """Return the AUC with its DeLong confidence interval.

    Parameters
    ----------
    y, scores, average, multi_class, labels
        As for `roc_auc`.
    level : float, default 0.95
        The interval's coverage.

    Returns
    -------
    AucInterval
        With `auc`, `variance`, and `low` and `high`, which lie in [0, 1]. Where few pairs
        are in the wrong order they are widened, and with under 10 rows of a class they are NaN.

    Examples
    --------
    >>> found = delong_interval([0, 1] * 20, range(40))
    >>> round(found.low, 3), found.auc, round(found.high, 3)
    (0.342, 0.525, 0.708)
    """
    check_number("level", level, below=1)
    if columns := columns_of(y, scores, None, average, multi_class, labels):
        auc, influences = average_auc_and_influences(columns, scores)
        variance = float(influences @ influences)
        units = _pooled_sample_size(columns)
    else:
        positive = positive_rows(y)
        auc, variance = delong_variance(positive, scores)
        units = _count_rarer_class(positive)
    margin = quantile((1 + level) / 2, units if columns else math.inf) * math.sqrt(variance)
    low, high = widen_auc_interval(auc, auc - margin, auc + margin, units, level)
    return AucInterval(auc, low, high, variance)


@takes_tensors
def delong_test(
    y: ArrayLike,
    scores_a: ArrayLike,
    scores_b: ArrayLike,
    *,
    average: str = "macro",
    multi_class: str = "ovr",
    labels: ArrayLike | None = None,
) -> AucTest:
    """Test whether two fixed scorers have the same AUC, from their scores on the same rows.

    Parameters
    ----------
    y, scores_a, scores_b, average, multi_class, labels
        As for `roc_auc`.

    Returns
    -------
    AucTest
        With `difference` (a minus b), its `variance`, `z` and the two-sided `p_value`.

    Examples
    --------
    >>> y = [0, 1] * 20
    >>> delong_test(y, y, range(40)).p_value < 0.001
    True
    """
    if columns := columns_of(y, scores_a, None, average, multi_class, labels):
        auc_a, influences_a = average_auc_and_influences(columns, scores_a)
        auc_b, influences_b = average_auc_and_influences(columns, scores_b)
        variance = float((influences_a - influences_b) @ (influences_a - influences_b))
        units = _pooled_sample_size(columns)
        return tested_difference(auc_a - auc_b, variance, units, units)
    positive = positive_rows(y)
    difference, variance = delong_variance(positive, scores_a, scores_b)
    return tested_difference(difference, variance, _count_rarer_class(positive))


def tested_difference(
    difference: float, variance: float, fewest: float, units: float = math.inf
) -> AucTest:
    """Test a difference against zero, given its variance, and return its z and p-value.

    `fewest` is the sample size on the scarcer side of the pairs. If that is too small, z and the
    p-value are NaN. A finite `units` makes this a t-test with one degree of freedom less.
    """
    if fewest < FEWEST_UNITS:
        return AucTest(difference, math.nan, math.nan, variance)
    if variance == 0:
        z = math.copysign(math.inf, difference) if difference else 0.0
    else:
        z = difference / math.sqrt(variance)
    if math.isinf(units):
        return AucTest(difference, z, math.erfc(abs(z) / math.sqrt(2)), variance)
    from scipy.special import stdtr

    return AucTest(difference, z, 2 * float(stdtr(units - 1, -abs(z))), variance)
