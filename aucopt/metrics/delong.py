"""DeLong's interval for one AUC and his paired test for two.

A row's placement is the share of the other class that it beats, which one sort gives for all rows.
The AUC is the mean placement of the positives. Its variance is that of each class's placements
over the class's size, summed; for two scores, the same holds of the placements' differences.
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
from aucopt.core.threads import both
from aucopt.metrics.inputs import checked, positive_rows
from aucopt.pairs.pairs import FEWEST_UNITS


@dataclass(frozen=True)
class AucInterval:
    auc: float
    low: float
    high: float
    variance: float


@dataclass(frozen=True)
class AucTest:
    """`difference` is the first AUC minus the second; `p_value` is two-sided."""

    difference: float
    z: float
    p_value: float
    variance: float


@kernel
def _doubled_wins(ordered: Floats, order: Indices, positive: Flags) -> Indices:
    """For each row, twice the rows of the other class that it beats, and once those it ties."""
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
    """The AUC of `scores`, less that of `subtract`, and its variance."""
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


def _warn_of_few_rows(positive: Flags) -> None:
    count = np.count_nonzero(positive)
    fewer = min(count, len(positive) - count)
    if fewer < 2:
        warnings.warn("DeLong's variance needs two rows of each class; it is NaN.", stacklevel=3)
    elif fewer < FEWEST_UNITS:
        warnings.warn(
            f"One class has only {fewer} rows. Below {FEWEST_UNITS}, DeLong's intervals are too "
            "narrow and his p-values too small.",
            stacklevel=3,
        )


def delong_interval(y: ArrayLike, scores: ArrayLike, level: float = 0.95) -> AucInterval:
    """The AUC with its DeLong confidence interval.

    Parameters
    ----------
    y, scores : array-like of shape (n,)
        As for `roc_auc`.
    level : float, default 0.95
        The interval's coverage.

    Returns
    -------
    AucInterval
        With `auc`, `variance`, and `low` and `high`, which are clipped to [0, 1].

    Examples
    --------
    >>> found = delong_interval([0, 1] * 20, range(40))
    >>> round(found.low, 3), found.auc, round(found.high, 3)
    (0.342, 0.525, 0.708)
    """
    check_number("level", level, below=1)
    positive = positive_rows(y)
    auc, variance = delong_variance(positive, scores)
    _warn_of_few_rows(positive)
    if variance == 0:
        warnings.warn(
            "The scores separate the classes or are all equal, so DeLong's interval has no "
            "width and understates the uncertainty.",
            stacklevel=2,
        )
    margin = NormalDist().inv_cdf((1 + level) / 2) * math.sqrt(variance)
    low, high = np.clip([auc - margin, auc + margin], 0, 1).tolist()
    return AucInterval(auc, low, high, variance)


def delong_test(y: ArrayLike, scores_a: ArrayLike, scores_b: ArrayLike) -> AucTest:
    """Test whether two fixed scorers have the same AUC, from their scores on the same rows.

    Parameters
    ----------
    y, scores_a, scores_b : array-like of shape (n,)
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
    positive = positive_rows(y)
    difference, variance = delong_variance(positive, scores_a, scores_b)
    _warn_of_few_rows(positive)
    if variance == 0:
        z = math.copysign(math.inf, difference) if difference else 0.0
    else:
        z = difference / math.sqrt(variance)
    return AucTest(difference, z, math.erfc(abs(z) / math.sqrt(2)), variance)
